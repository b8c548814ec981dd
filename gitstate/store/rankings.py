"""What is costly to work out about a large project's decisions and facts, kept in the cache folder.

Each hook is a new process, so it has nothing in memory. A file counts only while the checksum of its inputs holds.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from hashlib import sha256
from itertools import islice
from typing import TYPE_CHECKING

from gitstate import disk
from gitstate.store.layout import Layout
from gitstate.text.wording import STANDARD_PAGE, tokens
from gitstate.version import __version__

if TYPE_CHECKING:
    from gitstate.text.likeness import WordIndex

# Fewer texts are ranked about as quickly as a file is read and written.
FEWEST_TO_KEEP = 200
_MOST_ADDED_UNKEPT = 50


def _checksum(texts: Iterable[str]) -> str:
    return sha256("\0".join((__version__, *texts)).encode()).hexdigest()


class Rankings:
    def __init__(self, layout: Layout, project_key: str) -> None:
        self._start = f"{layout.cache}/rankings-{_checksum([project_key])[:16]}"

    def word_index(self, lasting: Sequence[str], others: Sequence[str] = ()) -> WordIndex:
        """Of the `lasting` texts and then the `others`. Saves mostly append, and then only the new texts are read."""
        from gitstate.text.likeness import WordIndex

        if len(lasting) < FEWEST_TO_KEEP:
            return WordIndex([*lasting, *others])
        kept = disk.read_cache(path := f"{self._start}-words.json")
        holders, lengths = kept.get("holders", {}), kept.get("lengths", [])
        if kept.get("checksum") != _checksum(lasting[: len(lengths)]):
            holders, lengths = {}, []
        if len(lasting) - len(lengths) > _MOST_ADDED_UNKEPT:
            index = WordIndex(lasting[len(lengths) :], holders, lengths)
            holders, lengths = index.holders, index.lengths
            disk.write_cache(path, {"checksum": _checksum(lasting), "holders": holders, "lengths": lengths})
        return WordIndex([*lasting[len(lengths) :], *others], holders, lengths)

    def order(
        self, track: str, texts: Sequence[str], other_inputs: Iterable[str], compute: Callable[[], Iterator[int]]
    ) -> Iterator[int]:
        """The positions that `compute` gives. As many are kept as a session's first page can hold."""
        if len(texts) < FEWEST_TO_KEEP:
            yield from compute()
            return
        path, checksum = f"{self._start}-order-{_checksum([track])[:8]}.json", _checksum([*texts, *other_inputs])
        if (kept := disk.read_cache(path)).get("checksum") == checksum:
            yield from kept["first"]
            yield from islice(compute(), len(kept["first"]), None)
            return
        positions, first, room = compute(), [], float(STANDARD_PAGE)
        while room > 0 and (position := next(positions, None)) is not None:
            first.append(position)
            room -= tokens(texts[position])
        disk.write_cache(path, {"checksum": checksum, "first": first})
        yield from first
        yield from positions
