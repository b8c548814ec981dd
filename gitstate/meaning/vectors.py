"""Keeping a vector for each item. They are derived data in a file of their own, made off the store's lock."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

import numpy as np

from gitstate.errors import NoMeaning
from gitstate.meaning.files import ModelFiles, installed
from gitstate.meaning.model import load_model
from gitstate.session import Progress
from gitstate.store.catalog import CatalogFailure
from gitstate.store.catalog.database import discard_catalog
from gitstate.store.catalog.vectors import VectorTable
from gitstate.store.vault import Vault

# A search makes this many itself, which spares each save's upkeep the loading of the model.
MOST_IN_A_SEARCH = 30
_BATCH = 200


def files_of(vault: Vault) -> ModelFiles:
    return installed(vault.layout, vault.settings.text("meaningModel"))


@contextmanager
def opened(vault: Vault, files: ModelFiles) -> Iterator[VectorTable]:
    if vault.read_only:
        raise NoMeaning("The vectors cannot be used while the store cannot be written.")
    try:
        with closing(VectorTable(vault.layout.vectors, files.identity)) as table:
            yield table
    except CatalogFailure as error:
        discard_catalog(vault.layout.vectors)
        raise NoMeaning(f"The vectors could not be read ({error}), and will be made again.") from error


def add(vault: Vault, table: VectorTable, files: ModelFiles, digests: list[int]) -> None:
    """A text in a language that the model lacks gets an empty one."""
    model, rows = load_model(files), []
    for digest, key, text in vault.catalog.items.texts(digests):
        vector = model.embed(text) if model.knows_the_language_of(text) else np.zeros(0)
        # A byte for each number, scaled to the largest: the length is one, so no scale needs keeping.
        rows.append((digest, key, np.round(vector * 127 / np.abs(vector).max(initial=1e-9)).astype(np.int8).tobytes()))
    if not vault.catalog.file.was_replaced():  # a purge may have erased these texts meanwhile
        table.add(rows)


def catch_up(vault: Vault, progress: Progress | None, *, force: bool) -> None:
    with vault.layout.lock("vectors") as turn, opened(vault, files := files_of(vault)) as table:
        missing = table.missing(vault.catalog.items)
        if (not force and len(missing) <= MOST_IN_A_SEARCH) or not turn.acquire(float("inf") if force else 0):
            return
        if not vault.catalog.is_behind():
            table.keep_only(vault.catalog.items.digests_after(0))
        missing = table.missing(vault.catalog.items)
        for start in range(0, len(missing), _BATCH):
            if vault.catalog.file.was_replaced() or not vault.settings.is_on("meaning") or files != files_of(vault):
                return
            add(vault, table, files, missing[start : start + _BATCH])
            if progress:
                progress(start, len(missing))
        table.missing(vault.catalog.items)  # which notes that none is
