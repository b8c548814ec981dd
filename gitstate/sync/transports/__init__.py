"""The ways to reach a remote. Each has a deadline, and none ever prompts."""

import os

from gitstate.errors import SyncFailure
from gitstate.git.config import Config
from gitstate.sync.transports.base import Transport
from gitstate.text.addresses import parse_address, without_credentials


def open_transport(url: str, config: Config, timeout: float) -> Transport:
    """`url` is the address after any `insteadOf` rule."""
    scheme = parse_address(url).scheme
    policy = config.get(f"protocol.{scheme}.allow") or config.get("protocol.allow")
    allowed = os.environ.get("GIT_ALLOW_PROTOCOL")
    is_allowed = policy != "never" if allowed is None else scheme in allowed.split(":")
    if not is_allowed:
        raise SyncFailure(f"Your git config or GIT_ALLOW_PROTOCOL does not allow {scheme} remotes.")
    if scheme == "file":
        from gitstate.sync.transports.local import LocalTransport

        return LocalTransport(url, config, timeout)
    if scheme == "ssh":
        from gitstate.sync.transports.ssh import SshTransport

        return SshTransport(url, config, timeout)
    if scheme in ("https", "http"):
        from gitstate.sync.transports.https import HttpsTransport

        return HttpsTransport(url, config, timeout)
    raise SyncFailure(f"{without_credentials(url)} is not an SSH or HTTPS address, nor the path of a bare repository.")
