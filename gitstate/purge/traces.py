"""A quick pass over all stored objects for a text, so that a walk through history reads only those that have it."""

from typing import NamedTuple

from gitstate.git.objects import BLOB, COMMIT, TAG, Objects
from gitstate.purge.scrubbing import Scrubber, has_digests


class Traces(NamedTuple):
    """An object that is in neither set was stored later, or cannot be read."""

    scrubber: Scrubber  # it has seen every holder
    holders: set[str]  # blobs, commits and tags
    others: set[str]  # blobs
    in_another_case: list[str]  # of those
    with_digests: set[str]  # likewise


def traces_of(objects: Objects, text: str, earlier: Traces | None = None) -> Traces:
    """The blobs in which an `earlier` pass found the text in no case at all are not read again."""
    known = earlier.others.difference(earlier.in_another_case) if earlier else set()
    traces = Traces(scrubber := Scrubber(text), set(), known, [], set(earlier.with_digests if earlier else ()))
    lowered = text.encode().lower()
    for oid, kind, data in objects.contents((BLOB, COMMIT, TAG), known):
        if kind == BLOB:
            holds = scrubber.might_hold_the_text(data) and scrubber.changes(data)
            (traces.holders if holds else traces.others).add(oid)
            if not holds and lowered in (lower := data.lower()) and lower.count(lowered) > data.count(text.encode()):
                traces.in_another_case.append(oid)
            if not holds and has_digests(data):
                traces.with_digests.add(oid)
        else:
            message = data.decode(errors="replace").partition("\n\n")[2]
            if scrubber.message(message, holds_content=False) != message:
                traces.holders.add(oid)
    return traces


def blobs_to_leave(objects: Objects, traces: Traces) -> set[str]:
    """Those with neither the text nor a digest of an item that had it."""
    if not traces.holders or not traces.with_digests:
        return traces.others
    to_leave = traces.others - traces.with_digests
    for oid, _, data in objects.contents([BLOB], known=to_leave):
        if oid in traces.others and not traces.scrubber.might_hold_a_digest(data):
            to_leave.add(oid)
    return to_leave
