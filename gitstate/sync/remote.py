"""The remote's address and branch, and the checks that it must pass before anything is sent."""

import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

from gitstate import disk
from gitstate.errors import BadInput, SyncFailure
from gitstate.git import refs
from gitstate.git.ancestry import is_ancestor
from gitstate.git.config import read_config
from gitstate.git.objects import Objects
from gitstate.projects.adoption import foreign_files
from gitstate.store.indexer import Need, advance
from gitstate.store.vault import Vault
from gitstate.sync import privacy
from gitstate.sync.route import Route
from gitstate.sync.status import ONCE_PUSHED, SYNCED, note_attempt, remote_url
from gitstate.sync.transports.base import Advertised
from gitstate.text.addresses import parse_address, without_credentials
from gitstate.text.wording import some

# Given the names of the projects that would leave the machine, returns whether they may.
type Confirm = Callable[[list[str]], bool]

_USUAL_BRANCHES = ("refs/heads/main", "refs/heads/master")


def upstream_key(vault: Vault) -> str:
    return f"branch.{vault.repo.branch().removeprefix('refs/heads/')}"


def configured_branch(vault: Vault) -> str | None:
    """The remote branch that the local one follows. Raises SyncFailure on a side branch, which stays private."""
    branch = vault.repo.idle_branch()
    configured = read_config(f"{vault.layout.git_dir}/config").get(f"{upstream_key(vault)}.merge")
    if not configured and branch not in _USUAL_BRANCHES:
        raise SyncFailure(f"The store is on {branch}, which has no upstream. Run `git switch main` there.")
    return configured


def choose_branch(configured: str | None, advertised: Advertised) -> str:
    candidates = (configured, *_USUAL_BRANCHES, advertised.default_branch)
    existing = (ref for ref in candidates if ref and ref in advertised.refs and refs.is_valid_ref(ref))
    return next(existing, configured or _USUAL_BRANCHES[0])


def check_content(objects: Objects, tip: str, shown: str) -> None:
    if foreign := foreign_files(objects, tip):
        raise SyncFailure(
            f"{shown} holds files that are not project states ({some(foreign, 3)}). Use an empty repository."
        )


@contextmanager
def fetched_apart(vault: Vault, route: Route, branch: str | None) -> Iterator[tuple[Objects, Advertised]]:
    """The remote's history in a folder of its own, removed afterwards."""
    with tempfile.TemporaryDirectory(dir=vault.layout.cache, prefix="incoming-") as folder:
        disk.make_folder(f"{folder}/pack")
        with closing(Objects(folder)) as objects, closing(route.open()) as transport:
            yield objects, transport.fetch(objects, [], lambda advertised: _tip_or_any(branch, advertised))


def _as_typed(vault: Vault, url: str) -> str:
    url = url.strip()
    if not url or not url.isprintable() or url.startswith("-"):
        raise BadInput("Give the remote's SSH or HTTPS address, or the path of a bare repository.")
    is_a_path = parse_address(url).scheme == "file" and not url.startswith("file:")
    is_a_short_name = Route(vault, url).fetch_url != url  # one that an `insteadOf` rule expands
    return os.path.abspath(os.path.expanduser(url)) if is_a_path and not is_a_short_name else url


def _names_in_history(vault: Vault) -> list[str]:
    """Archived and deleted projects leave too."""
    advance(vault, Need(all_files=True))
    return vault.catalog.projects.every_name(former=False)


def set_remote(
    vault: Vault, url: str, *, allow_public: bool, warn: privacy.Warn, confirm: Confirm | None
) -> tuple[list[str], list[str]]:
    """Check a remote and make it the store's. One that fails a check leaves no trace.

    Returns notes, and the commits whose whole history was downloaded for the check and kept.
    """
    url, old_url = _as_typed(vault, url), remote_url(vault)
    route, configured = Route(vault, url), configured_branch(vault)
    is_new = without_credentials(url) != without_credentials(old_url)
    with fetched_apart(vault, route, configured) as (objects, advertised):
        tips = _tip_or_any(configured, advertised)
        for tip in tips:
            check_content(objects, tip, without_credentials(url))
        notes = [] if allow_public else privacy.check_new_route(vault, route, warn)
        if is_new and confirm and (names := _names_in_history(vault)) and not confirm(names):
            raise BadInput("The remote was not set, and nothing was sent.")
        # A store that has most of it would hold it twice; its sync fetches only what is missing.
        kept = [] if vault.objects.has_most_of(objects) else tips
        if kept:
            vault.objects.take_over(objects)
    if is_new:
        forget_remote(vault)
    fingerprint = privacy.fingerprint(route)
    values: dict[str, str | None] = {} if url == old_url else {"remote.origin.url": url}
    values |= {
        "remote.origin.fetch": "+refs/heads/*:refs/remotes/origin/*",
        f"{upstream_key(vault)}.remote": "origin",
        f"{upstream_key(vault)}.merge": choose_branch(configured, advertised),
        "push.default": "upstream",
        "pull.rebase": "false",
        privacy.ACCEPTED: fingerprint,
        privacy.MAY_BE_PUBLIC: fingerprint if allow_public else None,
    }
    vault.configure(values)
    return notes, kept


def _tip_or_any(configured: str | None, advertised: Advertised) -> list[str]:
    tip = advertised.refs.get(choose_branch(configured, advertised))
    return [tip] if tip else [oid for ref, oid in advertised.refs.items() if ref.startswith("refs/heads/")][:1]


def remember_as_pushed(vault: Vault, commit: str) -> None:
    """What has been on one remote may go to the next without another look for secrets."""
    with vault.locked():
        earlier = vault.repo.ref(ONCE_PUSHED)
        if not earlier or is_ancestor(vault.objects, earlier, commit):
            vault.repo.set_ref(ONCE_PUSHED, commit)


def forget_remote(vault: Vault) -> None:
    with vault.locked():
        if seen := vault.repo.ref(SYNCED):
            remember_as_pushed(vault, seen)
        keys = ["remote.origin.url", "remote.origin.pushurl", "remote.origin.fetch"]
        vault.repo.configure(dict.fromkeys([*keys, privacy.ACCEPTED, privacy.MAY_BE_PUBLIC]))
        disk.remove(f"{vault.layout.git_dir}/refs/remotes/origin/HEAD")  # a clone's, which names one of those
        for ref in (SYNCED, *refs.ref_names(vault.layout.git_dir, "refs/remotes/origin/")):
            refs.delete_ref(vault.layout.git_dir, ref)
    note_attempt(vault.layout, started=0, succeeded=0, failures=0, error="", notes=[], tags_sent="")


def check_reachable(vault: Vault) -> None:
    with closing(Route(vault).open()) as transport:
        transport.fetch(vault.objects, [], lambda _: [])
