"""Making a purge, here and on the remote."""

from typing import NamedTuple

from gitstate import disk
from gitstate.errors import BadInput, NotFound, StoreFailure, SyncFailure
from gitstate.git import trees
from gitstate.git.commits import tree_of
from gitstate.git.packing import store_pending
from gitstate.git.trees import Entry
from gitstate.model.names import name_key
from gitstate.model.triggers import Trigger
from gitstate.projects.versions import family_of
from gitstate.purge import erasing
from gitstate.purge.moved import signposts_for
from gitstate.purge.records import with_record
from gitstate.purge.rewriting import Rewriter, Target, rewriter_for
from gitstate.purge.survey import PurgePlan, Survey, survey, traces_for
from gitstate.session import Progress, Session
from gitstate.store.catalog.database import discard_catalog
from gitstate.store.indexer import Need, advance
from gitstate.store.partial import make_whole
from gitstate.store.purges import MARKER, purge_records
from gitstate.store.vault import Vault
from gitstate.store.write import write
from gitstate.store.write.transaction import Transaction
from gitstate.sync.engine import send, sync_turn, with_remote
from gitstate.sync.exchange import Exchange, Options, connected
from gitstate.sync.status import unpushed
from gitstate.sync.transports.base import Update
from gitstate.text.wording import counted, some

SHORTEST_TEXT = 4
_NOTHING = PurgePlan(0, [], 0, [], [])


class Purged(NamedTuple):
    plan: PurgePlan
    remote: str
    notes: list[str]


def _check_request(text: str | None, name: str | None) -> None:
    if (text is None) == (name is None):
        raise BadInput("Give either a text or a project to purge.")
    if text is not None and (len(text.strip()) < SHORTEST_TEXT or text.strip() in MARKER or "\0" in text):
        raise BadInput(f"The text to purge must have at least {SHORTEST_TEXT} characters, and not be part of {MARKER}.")


def _target(vault: Vault, text: str | None, name: str | None) -> Target:
    if text is not None:
        return Target(text.strip())
    try:
        return Target(names=tuple(family_of(vault, name or "").names))
    except NotFound:  # the remote or an interrupted purge may still hold it
        return Target(names=(name or "",))


def _check_names_stay_distinct(vault: Vault, text: str) -> None:
    scrubbed: dict[str, str] = {}
    for name in {name_key(name): name for name in vault.catalog.projects.every_name()}.values():
        if (twin := scrubbed.setdefault(name_key(name.replace(text, MARKER)), name)) != name:
            raise BadInput(
                f"The projects {some([twin, name])} would end up with one name. Purge one with --project instead."
            )


def _check_can_be_purged(vault: Vault, target: Target, progress: Progress) -> None:
    if not make_whole(vault):
        raise StoreFailure(
            "The store is a shallow or partial clone, so a purge would miss part of its history. Nothing was changed. "
            "Set its remote and run `gitstate sync` first."
        )
    advance(vault, Need(history=True), progress)
    if target.text:
        _check_names_stay_distinct(vault, target.text)


def _nothing_matches(vault: Vault, target: Target) -> NotFound:
    if vault.catalog.chores.handoffs_stamp():  # the indexes may have it from a hand-off that has since been replaced
        vault.discard_catalog()
        discard_catalog(vault.layout.vectors)
    hint = " The text must match exactly, case too." if target.text else ""
    return NotFound(f"Nothing in the store matches, so nothing was erased.{hint}")


def plan_purge(vault: Vault, session: Session, text: str | None, name: str | None) -> PurgePlan:
    """Fetches, but changes nothing that a user can see. Raises NotFound if there is nothing to remove."""
    _check_request(text, name)
    remote_refs = {}
    if vault.settings.has_remote:
        with sync_turn(vault), connected(vault, session, Options(is_purging=True)) as exchange:
            if vault.is_partial:
                exchange.pull()
            else:
                exchange.fetch()
            remote_refs = exchange.rewritable_refs()
    _check_can_be_purged(vault, target := _target(vault, text, name), session.progress)
    plan = survey(vault, target, traces_for(vault, target), remote_refs, session.progress).plan
    if plan.is_empty:
        raise _nothing_matches(vault, target)
    return plan


def _with_record(scratch: Transaction, rewritten: str | None, plan: PurgePlan, signposts: dict[str, Entry]) -> str:
    """The purge's record on top of the rewritten history. Stored, but no ref is moved."""
    objects = scratch.vault.objects
    number = len(purge_records(objects, scratch.head)) + 1
    scratch.head = rewritten
    tree = with_record(objects, tree_of(objects, scratch.head), number, plan.places)
    scratch.commit_tree(trees.edit(objects, tree, signposts), [scratch.head], "Purge", Trigger.PURGE)
    store_pending(objects)
    return scratch.head or ""


def _replace_remote(exchange: Exchange, rewriter: Rewriter, tip: str) -> list[str]:
    old = {ref: oid for ref, oid in exchange.rewritable_refs().items() if ref != exchange.branch}
    new = rewriter.tips(old)
    exchange.vault.objects.flush()
    updates = {ref: Update(old.get(ref), new.get(ref)) for ref in old | new if old.get(ref) != new.get(ref)}
    exchange.push(tip, updates)
    exchange.prune()
    others = [ref for ref in exchange.advertised.refs if ref.startswith("refs/") and not ref.endswith("^{}")]
    others = [ref for ref in others if ref not in exchange.rewritable_refs()]
    return [f"These refs on the remote are the host's own, and may still hold it: {some(others)}"] if others else []


def _erase(vault: Vault, session: Session, exchange: Exchange | None, target: Target) -> tuple[Purged, Survey]:
    """The remote is changed first, and only if nobody pushed since it was fetched.

    From then on this machine is like any other that finds a purge on the remote, so a crash loses nothing.
    """
    write(vault, session, Transaction.commit_hand_edits)
    signposts = signposts_for(vault, target.names)
    _check_can_be_purged(vault, target, session.progress)
    traces, scratch = traces_for(vault, target), Transaction(vault, session)
    rewriter = rewriter_for(vault.objects, target, session.progress, traces)
    # With a remote, unpushed saves stay out of this: they may hold another secret, which is still to be purged.
    start = exchange.tip if exchange and exchange.tip else scratch.head
    rewritten = start and rewriter.rewritten(start)
    store_pending(vault.objects)
    remote_refs = exchange.rewritable_refs() if exchange else {}
    before = survey(vault, target, traces, remote_refs, session.progress, is_clean=rewriter.found_nothing_in)
    plan = before.plan
    if plan.is_empty:
        return Purged(_NOTHING, "", []), before
    tip = _with_record(scratch, rewritten, plan, signposts)
    if exchange is None or exchange.tip is None:
        erasing.apply_own_purge(vault, session, target, rewriter, tip)
        return Purged(plan, "", []), before
    notes = _replace_remote(exchange, rewriter, tip)
    erasing.apply_own_purge(vault, session, target, rewriter, tip)
    exchange.remember(tip)
    return Purged(plan, exchange.transport.shown, notes), before


def _look_again(vault: Vault, target: Target, before: Survey, progress: Progress) -> list[str]:
    """Raises StoreFailure if the content is still there. Returns notes on where a purge does not reach."""
    traces = traces_for(vault, target, before.traces)
    left = survey(vault, target, traces, {}, progress, may_be_in_paths=before.is_in_a_path).plan
    if not left.is_empty:
        raise StoreFailure(
            f"History was rewritten, but it is still in {counted(left.versions, 'version')} and "
            f"{counted(left.other_copies, 'other place')}. It may have been saved again meanwhile. Run the purge again."
        )
    if not traces:
        return []
    notes = ["It is also there in other capitals, which a purge leaves. Purge each."] if traces.in_another_case else []
    if before.is_in_a_signature:
        notes.append("It is also part of an author's or a machine's name in commits, which a purge leaves.")
    if target.text in (disk.read(f"{vault.layout.git_dir}/config") or b"").decode(errors="replace"):
        notes.append("It is also in the store's .git/config, which a purge leaves.")
    return notes


def purge(vault: Vault, session: Session, text: str | None, name: str | None) -> Purged:
    _check_request(text, name)
    target = _target(vault, text, name)
    # Taking the turn finishes an interrupted purge, and pulling applies those that reached the remote.
    was_pending = False
    if erasing.is_unfinished(vault):
        was_pending = not survey(vault, target, traces_for(vault, target), {}, session.progress).plan.is_empty

    def erase_everywhere(exchange: Exchange) -> tuple[Purged, Survey]:
        nonlocal target, was_pending
        was_pending |= any(map(target.is_the_same_as, exchange.purged))
        target = _target(vault, text, name)  # the pull may have brought new names
        return _erase(vault, session, exchange, target)

    with sync_turn(vault):
        if vault.settings.has_remote:
            purged, before = with_remote(vault, session, erase_everywhere, Options(is_purging=True))
        else:
            purged, before = _erase(vault, session, None, target)
        if purged.plan.is_empty and not was_pending:
            raise _nothing_matches(vault, target)
        if purged.plan.is_empty:
            purged.notes.append("An earlier purge of this was finished.")
        purged.notes.extend(_look_again(vault, target, before, session.progress))
        if unpushed(vault):
            try:
                with_remote(vault, session, send, Options())
            except SyncFailure as error:
                purged.notes.append(f"Your later saves are still to be pushed. {error}")
        return purged
