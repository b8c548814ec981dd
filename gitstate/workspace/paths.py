"""The paths that a save is sent, made relative to the root of the project's folder."""

import os
from collections.abc import Sequence
from functools import cache

from gitstate.disk import is_within
from gitstate.model.state import State
from gitstate.session import Session
from gitstate.store.vault import Vault
from gitstate.workspace.folders import Folder, places_around


def relative_paths(vault: Vault, session: Session, state: State, own: Folder | None, paths: Sequence[str]) -> list[str]:
    """`own` is the caller's folder, if that is the project's. A path outside the project's folders stays as it is."""
    links = {*state.saved_from, *state.linked_to}

    @cache
    def root_around(parent: str) -> str | None:
        places = places_around(vault, parent)
        if own and (same := [place for place in places if place.folder.local == own.local]):
            return same[0].folder.root  # in this worktree or in another
        if linked := [place for place in places if not links.isdisjoint(place.identities)]:
            return linked[0].folder.root
        return own.root if own and is_within(parent, own.root) else None

    def relative(path: str) -> str:
        if "\0" in path or "://" in path:
            return path
        whole = os.path.expanduser(path)
        if not os.path.isabs(whole):
            whole = _from_a_subfolder(session, own, path)
        if not whole:
            return os.path.normpath(path).replace(os.sep, "/") + ("/" if path.endswith("/") else "")
        parent, name = os.path.split(os.path.normpath(whole))
        root = root_around(parent := os.path.realpath(parent))
        return os.path.relpath(os.path.join(parent, name), root).replace(os.sep, "/") if root else path

    return list(map(relative, paths))


def _from_a_subfolder(session: Session, own: Folder | None, path: str) -> str:
    """The absolute form of a path that is relative to where the caller stands; empty if it is relative to the root."""
    here = session.present_folder or session.folder
    if not own or not here or here == own.root or not is_within(here := os.path.realpath(here), own.root):
        return ""
    is_here, is_at_the_root = (os.path.lexists(os.path.join(start, path)) for start in (here, own.root))
    is_explicit = path.startswith(("./", "../")) and not is_at_the_root
    return os.path.join(here, path) if is_explicit or (is_here and (session.is_person or not is_at_the_root)) else ""
