"""Whether anyone can read the remote. Nothing is sent to one that is public, or before a doubt has been told."""

import subprocess
import time
from collections.abc import Callable
from contextlib import suppress
from hashlib import sha256

from gitstate.errors import SyncFailure
from gitstate.store.vault import Vault
from gitstate.sync.route import Route
from gitstate.sync.status import note_attempt, read_attempts
from gitstate.text.addresses import parse_address, without_credentials

# Called with a warning before anything is sent. None where nobody is there to read it.
type Warn = Callable[[str], None] | None

# In the store's config: the route that may be pushed to, and the one that may be public.
ACCEPTED, MAY_BE_PUBLIC = "gitstate.checkedremote", "gitstate.publicremote"

_CHECK_AGAIN_SECONDS = 3600
_PATIENCE_FOR_ANOTHER_CHECK = 3
# Hosts that serve a repository under one path by SSH and by HTTPS.
_HTTPS_TWINS = {
    "github.com": "github.com",
    "ssh.github.com": "github.com",
    "gitlab.com": "gitlab.com",
    "altssh.gitlab.com": "gitlab.com",
    "bitbucket.org": "bitbucket.org",
    "altssh.bitbucket.org": "bitbucket.org",
    "codeberg.org": "codeberg.org",
    "gitea.com": "gitea.com",
    "gitee.com": "gitee.com",
}


class AlreadyWarned(str):
    """A note that `warn` was given too, so that it need not be shown a second time."""


def fingerprint(route: Route) -> str:
    addresses = dict.fromkeys(map(without_credentials, [route.url, *route.push_urls]))
    return sha256("\n".join(addresses).encode()).hexdigest()[:16]


def _is_http(url: str) -> bool:
    return parse_address(url).scheme in ("https", "http")


def _twin(route: Route, url: str) -> str | None:
    """The HTTPS address of an SSH one."""
    from gitstate.sync.transports.ssh import SshTransport

    address = parse_address(url)
    if address.scheme != "ssh":
        return None
    host = address.host.lower()
    if host not in _HTTPS_TWINS and url in route.push_urls:
        with suppress(OSError, subprocess.TimeoutExpired):
            host = SshTransport(url, route.config, route.timeout).real_host()
    return f"https://{_HTTPS_TWINS[host]}/{address.path.lstrip('/')}" if host in _HTTPS_TWINS else None


def _way_in_for_anyone(route: Route, push_url: str) -> str | None:
    """The HTTPS address at which the repository could be read without an account."""
    if _is_http(push_url):
        return push_url
    written = route.push_urls[push_url]
    url = written if _is_http(written) else _twin(route, push_url) or _twin(route, written)
    if url is None:
        return route.fetch_url if _is_http(route.fetch_url) else None
    # A rule that sends HTTPS over SSH is for this user alone; everyone else goes by the address itself.
    return route.config.rewritten(url) if _is_http(route.config.rewritten(url)) else url


def _doubts(vault: Vault, route: Route, timeout: float) -> list[str]:
    """Raises SyncFailure if anyone can read a repository that pushes go to. Names each that cannot be checked."""
    doubts, may_answer_later = [], False
    for push_url in route.push_urls:
        if parse_address(push_url).scheme == "file":
            continue
        from gitstate.sync.transports.https import HttpsTransport

        url = _way_in_for_anyone(route, push_url)
        is_public = HttpsTransport(url, route.config, timeout).is_public() if url else None
        if url and is_public:
            raise SyncFailure(
                f"{without_credentials(url)} is public: it can be read without credentials, so nothing was sent. "
                f"Make it private, or insist with `gitstate remote --allow-public {without_credentials(route.url)}`."
            )
        if is_public is None:
            doubts.append(f"Whether {without_credentials(push_url)} is private could not be checked.")
            may_answer_later |= url is not None
    note_attempt(vault.layout, privacy_checked=0 if may_answer_later else time.time())
    return doubts


def check_new_route(vault: Vault, route: Route, warn: Warn) -> list[str]:
    """Returns the warnings that were given."""
    doubts = _doubts(vault, route, route.timeout)
    if doubts and warn is None:
        raise SyncFailure(f"{' '.join(doubts)} Nothing was sent. If it is private, run `gitstate sync` once.")
    warnings: list[str] = [AlreadyWarned(f"{doubt} Make sure that it is.") for doubt in doubts]
    if warnings and warn:
        warn(" ".join(warnings))
    return warnings


def check_before_push(vault: Vault, route: Route, warn: Warn) -> list[str]:
    """However the address came to be the remote. One that passed is checked again hourly: it can be made public."""
    if route.config.get(MAY_BE_PUBLIC) == fingerprint(route):
        return []
    if route.config.get(ACCEPTED) != fingerprint(route):
        warnings = check_new_route(vault, route, warn)
        vault.configure({ACCEPTED: fingerprint(route)})
        return warnings
    if not 0 <= time.time() - read_attempts(vault.layout).privacy_checked < _CHECK_AGAIN_SECONDS:
        _doubts(vault, route, min(route.timeout, _PATIENCE_FOR_ANOTHER_CHECK))
    return []
