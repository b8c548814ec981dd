"""git's configuration files."""

from io import BytesIO
from typing import TYPE_CHECKING

from gitstate import disk
from gitstate.errors import StoreFailure
from gitstate.git.lockfile import LockFile

if TYPE_CHECKING:
    from dulwich.config import ConfigFile, StackedConfig


def _parse(path: str) -> "ConfigFile":
    from dulwich.config import ConfigFile

    try:
        return ConfigFile.from_file(BytesIO(disk.read(path) or b""), expand_includes=False)
    except ValueError as error:
        raise StoreFailure(f"{path} is not a valid git config file. Correct it in an editor.") from error


def _flattened(config: "ConfigFile") -> dict[str, str]:
    return {
        b".".join((section[0].lower(), *section[1:], name.lower())).decode(errors="replace"): value.decode(
            errors="replace"
        )
        for section in config.sections()
        for name, value in config.items(section)
    }


def read_config(path: str) -> dict[str, str]:
    """One file's values by dotted key, with section and name in lower case."""
    return _flattened(_parse(path))


def stacked_config(path: str) -> "StackedConfig":
    """A repository's configuration over the user's and the system's."""
    from dulwich.config import StackedConfig

    try:
        return StackedConfig([_parse(path), *StackedConfig.default_backends()])
    except ValueError as error:
        raise StoreFailure(f"Your global git config is not valid: {error}") from error


def write_config(path: str, values: dict[str, str | None], lock: LockFile) -> None:
    """Set dotted keys, or remove those whose value is None."""
    with lock:
        config = _parse(path)
        for key, value in values.items():
            first, _, rest = key.encode().partition(b".")
            middle, _, name = rest.rpartition(b".")
            section = (first, middle) if middle else (first,)
            if value is not None:
                config.set(section, name, value.encode())
            elif config.has_section(section) and name in config[section]:
                config.remove(section, name)
        content = BytesIO()
        config.write_to_file(content)
        lock.replace(content.getvalue())


def user_identity(path: str) -> str:
    """`Name <email>` as the user's git would sign; empty if git has not been told."""
    config = stacked_config(path)
    try:
        name, email = (config.get(b"user", key).translate(None, b"<>\n\0").strip() for key in (b"name", b"email"))
    except KeyError:
        return ""
    return f"{name.decode(errors='replace')} <{email.decode(errors='replace')}>" if name else ""


def rewritten_url(path: str, url: str) -> str:
    """An address after the user's `url.*.insteadOf` rules."""
    from dulwich.config import apply_instead_of

    return apply_instead_of(stacked_config(path), url)
