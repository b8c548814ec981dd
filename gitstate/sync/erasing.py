"""Applying purges on this machine, whether they were made here or arrived from the remote."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress

from gitstate import disk
from gitstate.errors import GitstateError, StoreBusy, SyncFailure
from gitstate.git import refs, trees
from gitstate.git.ancestry import is_ancestor
from gitstate.git.commits import tree_of
from gitstate.git.objects import Objects, blob_id
from gitstate.model.names import name_for, name_key
from gitstate.model.state import NAME, parse
from gitstate.model.text import counted
from gitstate.store.backups import is_our_backup, remove_backups
from gitstate.store.catching_up import Progress
from gitstate.store.following import follow
from gitstate.store.layout import folder_of
from gitstate.store.pruning import keep_reachable, keep_stashes
from gitstate.store.transaction import Transaction, write
from gitstate.store.vault import Vault
from gitstate.store.versions import tag_ref
from gitstate.sync.incoming import commit_hand_edits, integrate
from gitstate.sync.rewriting import RECORDS, Place, Rewriter, Target, target_at, with_later_names


def purge_records(objects: Objects, commit: str | None) -> dict[str, str]:
    """The blob of each purge's record, oldest first."""
    folder = trees.lookup(objects, tree_of(objects, commit), RECORDS.rstrip("/"))
    files = trees.files(objects, folder.id) if folder and folder.mode == trees.FOLDER else {}
    return {name: entry.id for name, entry in sorted(files.items()) if entry.is_file}


def _places(objects: Objects, record: str) -> list[Place]:
    try:
        places = [Place(**place) for place in json.loads(objects.read(record))["places"]]
        return [place for place in places if len(bytes.fromhex(place.commit)) == 20]
    except (ValueError, LookupError, TypeError):
        return []


def _is_undone(objects: Objects, record: str, commit: str | None) -> bool:
    """Whether a commit's history still has what a purge removed."""
    old = (place.commit for place in _places(objects, record) if objects.find(place.commit))
    return bool(commit) and any(is_ancestor(objects, each, commit or "") for each in old)


def check_not_undone(vault: Vault, tip: str) -> None:
    objects = vault.objects
    records = purge_records(objects, vault.repo.head()) | purge_records(objects, tip)
    if any(_is_undone(objects, record, tip) for record in records.values()):
        raise SyncFailure(
            "The remote holds content that was purged, so sync has stopped. Run the same `gitstate purge` again."
        )


def _marker(vault: Vault) -> str:
    return f"{vault.layout.kept}/purge-unfinished"


def is_unfinished(vault: Vault) -> bool:
    return os.path.exists(_marker(vault))


def apply_purges(vault: Vault, tip: str, progress: Progress | None = None, known: Target | None = None) -> list[str]:
    """Drop from every ref what the purges recorded in `tip` dropped, and join `tip`. Unpushed saves are kept.

    The branch moves last and the old objects go only after that, so an interrupted run can be repeated.
    """
    objects = vault.objects
    ours = purge_records(objects, vault.repo.head())
    # One that HEAD already has may have come by `git pull`, which merges it with the old history.
    records = [
        blob
        for name, blob in purge_records(objects, tip).items()
        if name not in ours or (not known and _is_undone(objects, blob, vault.repo.head()))
    ]
    if not records:
        return []
    with vault.locked():
        write(vault, commit_hand_edits)
        branch = vault.repo.branch()
        keep_stashes(vault)
        old = {ref: oid for ref in refs.ref_names(vault.layout.git_dir) if (oid := vault.repo.ref(ref))}
        new: dict[str, str | None] = dict(old)
        rewriters = []
        for record in records:
            try:
                target = known or with_later_names(
                    objects, target_at(objects, _places(objects, record)), new.get(branch)
                )
            except (LookupError, TypeError) as error:
                raise SyncFailure(
                    "The remote holds a purge record that makes no sense, so sync has stopped."
                ) from error
            if target.text or target.names:
                rewriters.append(rewriter := Rewriter(objects, target, progress))
                new = {
                    ref: (oid and kept_ref(rewriter, target, ref) and rewriter.rewritten(oid)) or None
                    for ref, oid in new.items()
                }
                objects.flush()
                scrub_files(vault, rewriter)
        if not rewriters:
            return []
        disk.replace(_marker(vault), b"")
        for ref, oid in new.items():
            if ref != branch and oid:
                vault.repo.set_ref(ref, oid)
            elif ref != branch:
                refs.delete_ref(vault.layout.git_dir, ref)

        def switch(transaction: Transaction) -> None:
            if transaction.head != old.get(branch):
                raise StoreBusy("git moved the store's branch during the purge. Run it again.")
            transaction.head = new.get(branch)
            integrate(transaction, tip)

        write(vault, switch)
        finish_purge(vault)
    return [f"Applied {counted(len(rewriters), 'purge')} from another machine."]


def kept_ref(rewriter: Rewriter, target: Target, ref: str) -> bool:
    is_projects_tag = any(ref.startswith(tag_ref(name, "")) for name in target.names)
    return not is_projects_tag and not (ref.startswith("refs/tags/") and rewriter.scrub_text(ref) != ref)


def loose_files(vault: Vault) -> Iterator[str]:
    """The files outside history that can hold saved text: set-aside copies, adopted originals, notes and strays."""
    layout = vault.layout
    tracked = trees.files(vault.objects, tree_of(vault.objects, vault.repo.head()))
    bookkeeping = (layout.journal, layout.ready_marker)
    for root in (layout.home, layout.kept):
        for parent, folders, names in os.walk(root):
            folders[:] = [name for name in folders if name not in (".git", "claims", "damaged")]
            for path in (f"{parent}/{name}" for name in names if not is_our_backup(name)):
                entry = tracked.get(relative := os.path.relpath(path, layout.home).replace(os.sep, "/"))
                # Those go with history: a project's hand edits are committed first.
                is_committed = entry and (folder_of(relative) or entry.id == blob_id(disk.read(path)))
                if not is_committed and not os.path.islink(path) and path not in bookkeeping:
                    yield path


def scrubbed_file(vault: Vault, rewriter: Rewriter, path: str, data: bytes) -> bytes | None:
    """None if the whole file must go."""
    relative = os.path.relpath(path, vault.layout.home).replace(os.sep, "/")
    if not rewriter.keys:
        return None if rewriter.scrub_text(relative) != relative else rewriter.scrub_bytes(data)
    # Copies are filed under the project's folder, and readable ones name it.
    folder = (
        os.path.dirname(relative)
        .removeprefix(".git/gitstate-kept/")
        .removeprefix("adopted/")
        .removeprefix("set-aside/")
    )
    owners = [name_for(folder, "")] if folder else []
    with suppress(GitstateError):
        owners.append(parse(data)[NAME])
    return None if rewriter.keys.intersection(map(name_key, owners)) else data


def scrub_files(vault: Vault, rewriter: Rewriter) -> None:
    for path in list(loose_files(vault)):
        data = disk.read(path) or b""
        if (scrubbed := scrubbed_file(vault, rewriter, path, data)) is None:
            disk.remove(path)
            with suppress(OSError):
                os.removedirs(os.path.dirname(path))
        elif scrubbed != data:
            disk.replace(path, scrubbed)


def finish_purge(vault: Vault) -> None:
    """Destroy the old objects and everything derived from them."""
    if not is_unfinished(vault):
        return
    layout = vault.layout
    with vault.locked():
        keep_reachable(vault)
        disk.remove_tree(f"{layout.kept}/damaged")
        remove_backups(vault)
        vault.discard_catalog()
        for name in disk.names_in(layout.cache):
            if not name.endswith(("lock", ".request")) and os.path.isfile(path := f"{layout.cache}/{name}"):
                disk.remove(path)
        if not vault.unfinished:
            disk.replace(layout.journal, b"\n")
        disk.remove(_marker(vault))
        follow(vault)
