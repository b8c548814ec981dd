"""Commands for the remote."""

import sys
from typing import TYPE_CHECKING, cast

from gitstate.api import Store
from gitstate.cli.commands import Argument, Options, command
from gitstate.cli.output import Outcome, ask, by_store
from gitstate.stores import Stores
from gitstate.text.wording import counted, one_line
from gitstate.views import replies

if TYPE_CHECKING:
    from gitstate.sync.engine import Synced


def _outcome(synced: Synced) -> Outcome:
    from gitstate.sync.privacy import AlreadyWarned

    unsaid = [note for note in synced.notes if not isinstance(note, AlreadyWarned)]
    return Outcome(replies.synced(synced._replace(notes=unsaid)), synced)


def may_leave(names: list[str]) -> bool:
    listed = "".join(f"\n  {one_line(name)}" for name in names)
    return ask(f"This sends {counted(len(names), 'project')} to the remote, with all history:{listed}\nSend?")


@command(
    "remote",
    Argument("url", nargs="?", metavar="URL", help="an SSH or HTTPS address, or the path of a bare repository"),
    Argument("--allow-public", action="store_true", help="use it even if anyone can read it"),
    Argument("--remove", action="store_true", help="stop syncing; nothing is deleted"),
    Argument("--yes", action="store_true", help="do not ask before the projects are sent"),
)
def remote(stores: Stores, options: Options) -> Outcome:
    """Set the private remote and sync with it, or show it.

    Example: gitstate remote git@github.com:you/claude-states.git
    """
    store = stores.one()
    if options.remove:
        store.remove_remote()
    elif options.url is not None:
        stores.check_remote_is_free(options.url)
        confirm = may_leave if sys.stdin.isatty() and not options.yes else None
        synced = store.set_remote(options.url, allow_public=options.allow_public, confirm=confirm)
        return _outcome(synced)
    url = store.status().remote
    return Outcome(url or "No remote is set.", {"remote": url})


@command(
    "sync",
    Argument("--rejoin", action="store_true", help="merge with a remote whose history was rewritten or emptied"),
    Argument("--allow-secrets", action="store_true", help="push commits although they seem to hold a secret"),
)
def sync(stores: Stores, options: Options) -> Outcome:
    """Fetch, merge and push now.

    Example: gitstate sync
    """
    return by_store(stores.sync(rejoin=options.rejoin, allow_secrets=options.allow_secrets), _outcome)


@command("status")
def status(stores: Stores, _options: Options) -> Outcome:
    """Show this folder's project and track, what is not pushed, and any conflicts.

    Example: gitstate status
    """
    folder = stores.folder_status()
    text, data, code, _ = by_store(
        stores.each(Store.status), lambda each: Outcome(replies.status(each), each._asdict())
    )
    return Outcome(f"{replies.this_folder(folder)}\n{text}", cast(dict[str, object], data) | {"folder": folder}, code)


@command("merge-driver", *(Argument(side, metavar=side.upper()) for side in ("base", "ours", "theirs")), has_json=False)
def merge_driver(_: Stores, options: Options) -> Outcome:
    """Merge three state files into OURS; git runs this during your own `git pull`.

    Example: gitstate merge-driver base.json ours.json theirs.json
    """
    from gitstate.merging.driver import merge_files

    merge_files(options.base, options.ours, options.theirs)
    return Outcome("")
