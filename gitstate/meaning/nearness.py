"""How near in meaning each item is to a query."""

import numpy as np
from numpy.typing import NDArray

from gitstate.meaning import vectors
from gitstate.meaning.model import load_model
from gitstate.store.catalog.vectors import VectorTable
from gitstate.store.vault import Vault

# Unrelated texts lie below this.
_LEAST_NEARNESS = 0.25
_ROWS_AT_A_TIME = 256  # so that they are turned into floats within the processor's cache


class _Matrix:
    """The vectors in memory, as bytes. A server keeps them, and reads only those added since."""

    def __init__(self, edition: str, width: int) -> None:
        self.edition, self._last_row = edition, 0
        self.position_of: dict[int, int] = {}
        self.digests: list[int] = []
        self.positions_by_key: dict[str, list[int]] = {}
        self._values = np.zeros((0, width), np.int8)  # with room to spare
        self._lengths = np.zeros(0, np.float32)

    def read_new(self, table: VectorTable) -> None:
        for rows in table.rows_after(self._last_row):
            self._last_row, start = rows[-1][0], len(self.digests)
            rows = [row for row in rows if len(row[3]) == self._values.shape[1]]
            for position, (_, digest, key, _) in enumerate(rows, start):
                self.position_of[digest] = position
                self.digests.append(digest)
                self.positions_by_key.setdefault(key, []).append(position)
            new = np.frombuffer(b"".join(row[3] for row in rows), np.int8).reshape(-1, self._values.shape[1])
            if len(self.digests) > len(self._values):
                self._values = np.resize(self._values, (len(self.digests) * 3 // 2, new.shape[1]))
            self._values[start : len(self.digests)] = new
            self._lengths = np.append(self._lengths, np.linalg.norm(new.astype(np.float32), axis=1))

    def cosines(self, query: NDArray[np.float32], keys: list[str]) -> NDArray[np.float32]:
        """By position. Those of other projects than the `keys`, if there are any, are -1."""
        values = self._values[: len(self.digests)]
        found = np.full(len(values), -1, np.float32)
        if keys:
            own = [position for key in keys for position in self.positions_by_key.get(key, ())]
            found[own] = values[own] @ query / self._lengths[own]
            return found
        for start in range(0, len(values), _ROWS_AT_A_TIME):
            found[start : start + _ROWS_AT_A_TIME] = values[start : start + _ROWS_AT_A_TIME].astype(np.float32) @ query
        return found / self._lengths


_matrices: dict[str, _Matrix] = {}  # by store


class Nearness:
    def __init__(self, matrix: _Matrix, cosines: NDArray[np.float32], *, is_reliable: bool, missing: int) -> None:
        self._matrix, self._cosines = matrix, cosines
        self.is_reliable = is_reliable  # the model knows the query's language
        self.missing = missing  # how many items have no vector yet
        self.best = float(cosines.max(initial=0))

    def nearest(self, most: int) -> list[int]:
        """Their digests, in no order."""
        near = np.flatnonzero(self._cosines >= _LEAST_NEARNESS)
        if len(near) > most:
            near = near[np.argpartition(-self._cosines[near], most)[:most]]
        return [self._matrix.digests[position] for position in near]

    def of(self, digest: int) -> float | None:
        position = self._matrix.position_of.get(digest, len(self._cosines))
        return float(self._cosines[position]) if position < len(self._cosines) else None


def measure(vault: Vault, query: str, keys: list[str]) -> Nearness:
    model = load_model(files := vectors.files_of(vault))
    vector = model.embed(query)
    with vectors.opened(vault, files) as table:
        missing = table.missing(vault.catalog.items)
        if 0 < len(missing) <= vectors.MOST_IN_A_SEARCH:
            vectors.add(vault, table, files, missing)
            missing = []
        matrix = _matrices.get(vault.layout.home)
        if not matrix or matrix.edition != table.edition:
            matrix = _matrices[vault.layout.home] = _Matrix(table.edition, len(vector))
        matrix.read_new(table)
    is_reliable = model.knows_the_language_of(query)
    cosines = matrix.cosines(vector, keys) if is_reliable else np.zeros(0, np.float32)
    return Nearness(matrix, cosines, is_reliable=is_reliable, missing=len(missing))
