"""Search by meaning, with a small local embedding model. Its libraries are imported only once it is turned on."""

from importlib.util import find_spec
from typing import TYPE_CHECKING

from gitstate.errors import NoMeaning
from gitstate.session import Progress
from gitstate.store.vault import Vault

if TYPE_CHECKING:
    from gitstate.meaning.nearness import Nearness

_LIBRARIES = ("numpy", "onnxruntime", "tokenizers", "huggingface_hub")


def check_libraries() -> None:
    if missing := [name for name in _LIBRARIES if not find_spec(name)]:
        raise NoMeaning(
            f"Search by meaning needs the extra gitstate[meaning], and {missing[0]} is not installed. "
            'Install gitstate again with it, such as by `pip install ".[meaning]"` in its clone.'
        )


def prepare_model(vault: Vault, name: str) -> None:
    """Download the model unless it is here, and check that it works. Raises NoMeaning."""
    check_libraries()
    from gitstate.meaning.files import fetch, remember
    from gitstate.meaning.model import load_model

    files = fetch(name)
    load_model(files).embed("A first text")
    remember(vault.layout, name, files)


def check_model(vault: Vault) -> None:
    """Raises NoMeaning."""
    check_libraries()
    from gitstate.meaning.model import load_model
    from gitstate.meaning.vectors import files_of

    load_model(files_of(vault))


def nearness_to(vault: Vault, query: str, keys: list[str]) -> Nearness:
    """Of all projects' items, or of those with one of the `keys`. Raises NoMeaning."""
    check_libraries()
    from gitstate.meaning.nearness import measure

    return measure(vault, query, keys)


def make_vectors(vault: Vault, progress: Progress | None, *, force: bool) -> None:
    """For upkeep. Without `force`, a few that are missing are left to the next search. Raises NoMeaning."""
    check_libraries()
    from gitstate.meaning.vectors import catch_up

    catch_up(vault, progress, force=force)
