"""The remote's address and branch, and the checks that it must pass before anything is sent."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from hashlib import sha256

from gitstate import disk
from gitstate.errors import BadInput, SyncFailure
from gitstate.git import refs
from gitstate.git.config import read_config
from gitstate.git.objects import Objects
from gitstate.model.addresses import parse_address, without_credentials
from gitstate.model.text import some
from gitstate.store.adoption import foreign_files
from gitstate.store.vault import Vault
from gitstate.sync.status import SYNCED, note_attempt, remote_url
from gitstate.sync.transports import open_transport
from gitstate.sync.transports.base import Advertised, Transport

_USUAL_BRANCHES = ("refs/heads/main", "refs/heads/master")
_HOSTS_WITH_TWINS = {"github.com": "github.com", "ssh.github.com": "github.com", "gitlab.com": "gitlab.com"}
_CHECKED = "gitstate.checkedremote"


def _config_path(vault: Vault) -> str:
    return f"{vault.layout.git_dir}/config"


def connect(vault: Vault, url: str) -> Transport:
    return open_transport(url, _config_path(vault), vault.settings.number("timeout"))


def upstream_key(vault: Vault) -> str:
    return f"branch.{vault.repo.branch().removeprefix('refs/heads/')}"


def configured_branch(vault: Vault) -> str | None:
    """The remote branch that the local one follows. Raises SyncFailure on a side branch, which stays private."""
    branch = vault.repo.idle_branch()
    configured = read_config(_config_path(vault)).get(f"{upstream_key(vault)}.merge")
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


def _fingerprint(url: str) -> str:
    return sha256(without_credentials(url).encode()).hexdigest()[:16]


def _check_privacy(vault: Vault, url: str) -> list[str]:
    """Raises SyncFailure if anyone can read the remote. Returns a note if that cannot be told."""
    address = parse_address(url)
    if address.scheme == "file":
        return []
    from gitstate.sync.transports.https import HttpsTransport

    twin = url
    if address.scheme == "ssh" and (host := _HOSTS_WITH_TWINS.get(address.host.lower())):
        twin = f"https://{host}/{address.path.lstrip('/')}"
    anonymous = connect(vault, twin)
    is_public = anonymous.is_public() if isinstance(anonymous, HttpsTransport) else None
    shown = without_credentials(url)
    if is_public:
        raise SyncFailure(
            f"{shown} is public: it can be read without credentials, so nothing was sent. "
            f"Make it private, or insist with `gitstate remote --allow-public {shown}`."
        )
    return [] if is_public is False else [f"Whether {shown} is private could not be checked. Make sure that it is."]


def ensure_private(vault: Vault, url: str) -> list[str]:
    """Check once for each address, however it came to be the remote."""
    if read_config(_config_path(vault)).get(_CHECKED) == _fingerprint(url):
        return []
    notes = _check_privacy(vault, url)
    with vault.locked():
        vault.repo.configure({_CHECKED: _fingerprint(url)})
    return notes


@contextmanager
def fetched_apart(vault: Vault, url: str, branch: str | None) -> Iterator[tuple[Objects, Advertised]]:
    """The remote's history in a folder of its own, removed afterwards."""
    with tempfile.TemporaryDirectory(dir=vault.layout.cache, prefix="incoming-") as folder:
        disk.make_folder(f"{folder}/pack")
        with closing(Objects(folder)) as objects, closing(connect(vault, url)) as transport:
            yield objects, transport.fetch(objects, [], lambda advertised: _tip_or_any(branch, advertised))


def set_remote(vault: Vault, url: str, *, allow_public: bool) -> tuple[list[str], list[str]]:
    """Check a remote and make it the store's. One that fails a check leaves no trace.

    Returns notes, and the commits whose whole history was downloaded for the check and kept.
    """
    url = url.strip()
    if not url or not url.isprintable() or url.startswith("-"):
        raise BadInput("Give the remote's SSH or HTTPS address, or the path of a bare repository.")
    if parse_address(url).scheme == "file" and not url.startswith("file:"):
        url = os.path.abspath(os.path.expanduser(url))
    configured = configured_branch(vault)
    is_new = _fingerprint(url) != _fingerprint(remote_url(vault))
    with fetched_apart(vault, url, configured) as (objects, advertised):
        tips = _tip_or_any(configured, advertised)
        for tip in tips:
            check_content(objects, tip, without_credentials(url))
        notes = [] if allow_public else _check_privacy(vault, url)
        # A store that has most of it would hold it twice; its sync fetches only what is missing.
        kept = [] if vault.objects.has_most_of(objects) else tips
        if kept:
            vault.objects.take_over(objects)
    if is_new:
        forget_remote(vault)
    with vault.locked():
        vault.repo.configure(
            {
                "remote.origin.url": url,
                "remote.origin.fetch": "+refs/heads/*:refs/remotes/origin/*",
                f"{upstream_key(vault)}.remote": "origin",
                f"{upstream_key(vault)}.merge": choose_branch(configured, advertised),
                "push.default": "upstream",
                "pull.rebase": "false",
                _CHECKED: _fingerprint(url),
            }
        )
    return notes, kept


def _tip_or_any(configured: str | None, advertised: Advertised) -> list[str]:
    tip = advertised.refs.get(choose_branch(configured, advertised))
    return [tip] if tip else [oid for ref, oid in advertised.refs.items() if ref.startswith("refs/heads/")][:1]


def forget_remote(vault: Vault) -> None:
    with vault.locked():
        vault.repo.configure({"remote.origin.url": None, "remote.origin.fetch": None, _CHECKED: None})
        for ref in (SYNCED, *refs.ref_names(vault.layout.git_dir, "refs/remotes/origin/")):
            refs.delete_ref(vault.layout.git_dir, ref)
    note_attempt(vault.layout, started=0, succeeded=0, failures=0, error="", notes=[])


def check_reachable(vault: Vault) -> None:
    with closing(connect(vault, remote_url(vault))) as transport:
        transport.fetch(vault.objects, [], lambda _: [])
