"""What `gitstate status` says of a store, without asking its remote."""

from typing import NamedTuple

from gitstate.store.vault import Vault
from gitstate.sync.status import read_attempts, remote_url, unpushed
from gitstate.text.addresses import without_credentials
from gitstate.text.times import format_time


class Status(NamedTuple):
    home: str
    projects: int
    remote: str
    automatic: bool
    unpushed: int
    last_sync: str
    error: str
    retry_in: float
    conflicts: list[str]
    notes: list[str]


def status(vault: Vault) -> Status:
    attempts = read_attempts(vault.layout)
    return Status(
        vault.layout.home,
        sum(vault.catalog.projects.counts().values()),
        without_credentials(remote_url(vault)) if vault.settings.has_remote else "",
        vault.settings.syncs_itself,
        len(unpushed(vault)),
        format_time(attempts.succeeded) if attempts.succeeded else "",
        attempts.error,
        attempts.retry_in,
        vault.catalog.projects.conflicted(),
        list(attempts.notes),
    )
