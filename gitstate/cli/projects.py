"""Commands that save, read and manage projects."""

from typing import TYPE_CHECKING

from gitstate.api import Store
from gitstate.cli.commands import NAME, PAGE, TRACK, VERSION_HELP, Argument, Options, command
from gitstate.cli.output import Outcome
from gitstate.errors import BadInput
from gitstate.model.patch import Unmatched
from gitstate.model.state import COMPLETED, FILES, KINDS, PROSE, RETIRED
from gitstate.projects.project import Project
from gitstate.stores import Stores
from gitstate.text.wording import quoted
from gitstate.views import replies
from gitstate.views.briefing import DEFAULT_TOKENS

if TYPE_CHECKING:
    from gitstate.projects.saving import Saved


def saved(result: Saved) -> Outcome:
    return Outcome(replies.saved(result), result)


def _repeated(flag: str, argument: str, meaning: str) -> Argument:
    """`argument` is the one of `Store.save` that it fills."""
    metavar = "PATH" if argument == FILES.key else "TEXT"
    return Argument(flag, action="append", dest=argument, metavar=metavar, help=f"{meaning} (repeatable)")


def _as_data(project: Project) -> dict[str, object]:
    """The state's own `version` is the format's, so the project's goes under another key."""
    return project.state | {"commit": project.version, "track": project.track, "warnings": project.warnings}


@command(
    "save",
    NAME,
    *(Argument(field.option.flag, dest=field.key, metavar="TEXT", help=field.option.help) for field in PROSE),
    *(_repeated(kind.option.flag, kind.adding_argument, kind.option.help) for kind in KINDS),
    *(_repeated(each.option.flag, each.key, each.option.help) for each in (COMPLETED, RETIRED)),
    _repeated("--reopen", "reopen", "bring back a completed or retired item"),
    TRACK,
    Argument("--force", action="store_true", help="create the project although its name resembles another"),
)
def save(stores: Stores, options: Options) -> Outcome:
    """Save a project's state; what you leave out is kept.

    Example: gitstate save my-web-app --focus "Login flow" --next "Write tests"
    """
    arguments = {name: value for name, value in vars(options).items() if name not in ("name", "run", "json", "store")}
    result = stores.on(Store.save, options.name, **arguments)
    return saved(result)._replace(code=int(any(isinstance(note, Unmatched) for note in result.notes)))


@command(
    "load",
    Argument("name", nargs="?", metavar="NAME", help="the project (default: this folder's)"),
    Argument("--at", metavar="VERSION", help=VERSION_HELP),
    TRACK,
    Argument("--max-tokens", type=int, default=DEFAULT_TOKENS, metavar="N", help="the size of a page"),
    PAGE,
)
def load(stores: Stores, options: Options) -> Outcome:
    """Show a project as a new thread would get it; with --json, all of it.

    Example: gitstate load my-web-app
    """
    if options.json:
        return Outcome("", _as_data(stores.on(Store.load, options.name, at=options.at, track=options.track)))
    return Outcome(
        stores.on(
            Store.briefing,
            options.name,
            at=options.at,
            track=options.track,
            max_tokens=options.max_tokens,
            page=options.page,
        )
    )


@command(
    "list",
    Argument("--archived", action="store_true", help="list the archived projects instead"),
    Argument("--page", type=int, metavar="N", help="one page instead of all"),
)
def list_projects(stores: Stores, options: Options) -> Outcome:
    """List projects, latest first.

    Example: gitstate list
    """
    listing = stores.projects(page=options.page, archived=options.archived)
    return Outcome(replies.listing(listing, archived=options.archived), listing)


@command("summary", NAME, TRACK)
def summary(stores: Stores, options: Options) -> Outcome:
    """Show a project in a few lines.

    Example: gitstate summary my-web-app
    """
    if options.json:
        return Outcome("", _as_data(stores.on(Store.peek, options.name, track=options.track)))
    return Outcome(stores.on(Store.summary, options.name, track=options.track))


@command(
    "tracks",
    Argument("name", nargs="?", metavar="NAME", help="the project (default: this folder's)"),
    Argument("--close", metavar="TRACK", help="close a track; its plan and backlog go to the main track's backlog"),
)
def tracks(stores: Stores, options: Options) -> Outcome:
    """List a project's lines of work, or close one.

    Example: gitstate tracks my-web-app --close fix-login
    """
    if options.close is None:
        listing = stores.on(Store.tracks, options.name)
        return Outcome(replies.tracks(listing), listing)
    if not (name := options.name or stores.folder_status().project):
        raise BadInput("This folder has no project. Name the project whose track to close.")
    return saved(stores.on(Store.close_track, name, options.close))


@command("validate", NAME, Argument("--threshold", type=float, metavar="0..1", help="similarity that blocks a name"))
def validate(stores: Stores, options: Options) -> Outcome:
    """Check a name against the names in use and in history; exit 1 if a save would be blocked.

    Example: gitstate validate billing
    """
    result = stores.validate(options.name, options.threshold)
    return Outcome(
        replies.validation(result), result._asdict() | {"is_allowed": result.is_allowed}, int(not result.is_allowed)
    )


@command(
    "checkpoint",
    NAME,
    Argument("trigger", metavar="TRIGGER", help="file_change, decision, milestone, message_count, or any word"),
    Argument("context", nargs="?", metavar="CONTEXT", help="what happened"),
    TRACK,
)
def checkpoint(stores: Stores, options: Options) -> Outcome:
    """Note a moment of work.

    Example: gitstate checkpoint my-web-app milestone "Login works end to end"
    """
    return saved(stores.on(Store.checkpoint, options.name, options.trigger, options.context, track=options.track))


@command(
    "log",
    Argument("name", nargs="?", metavar="NAME", help="the project (default: all)"),
    Argument("--since", metavar="VERSION", help="only what came after a date, such as friday, or a version"),
    Argument("-n", "--limit", type=int, default=20, metavar="N", help="versions on a page (default 20)"),
    PAGE,
)
def log(stores: Stores, options: Options) -> Outcome:
    """Show what each version added, finished or retired.

    Example: gitstate log my-web-app --since yesterday
    """
    history = stores.history(options.name, since=options.since, page=options.page, size=options.limit)
    return Outcome(replies.history(history, None), history)


@command(
    "diff",
    NAME,
    Argument("start", nargs="?", metavar="FROM", help=f"{VERSION_HELP} (default: ~1)"),
    Argument("end", nargs="?", metavar="TO", help="a version (default: the current state)"),
)
def diff(stores: Stores, options: Options) -> Outcome:
    """Compare two versions by field and item.

    Example: gitstate diff my-web-app '~1'
    """
    difference = stores.on(Store.diff, options.name, options.start, options.end)
    return Outcome(replies.difference(difference), difference)


@command(
    "search",
    Argument("query", nargs="+", metavar="QUERY", help="words or a question"),
    Argument("--project", metavar="NAME", help="search only this project"),
    PAGE,
)
def search(stores: Stores, options: Options) -> Outcome:
    """Search every project and its past.

    Example: gitstate search why did we drop JWT
    """
    results = stores.search(" ".join(options.query), options.project, page=options.page)
    return Outcome(replies.results(results), results)


@command(
    "tag",
    NAME,
    Argument("label", metavar="LABEL"),
    Argument("--at", default="~0", metavar="VERSION", help=VERSION_HELP),
)
def tag(stores: Stores, options: Options) -> Outcome:
    """Give the current version a label to load it by.

    Example: gitstate tag my-web-app before-refactor
    """
    version = stores.on(Store.tag, options.name, options.label, options.at)
    return Outcome(f"Tagged version {version} as {quoted(options.label)}.", {"version": version, "tag": options.label})


@command("restore", NAME, Argument("at", metavar="VERSION", help=VERSION_HELP))
def restore(stores: Stores, options: Options) -> Outcome:
    """Make an earlier version the current one, as a new commit.

    Example: gitstate restore my-web-app '~1'
    """
    return saved(stores.on(Store.restore, options.name, options.at))


@command("rename", Argument("old", metavar="OLD"), Argument("new", metavar="NEW"))
def rename(stores: Stores, options: Options) -> Outcome:
    """Rename a project; the old name still reaches it.

    Example: gitstate rename my-web-app storefront
    """
    return saved(stores.rename(options.old, options.new))


@command("merge", Argument("source", metavar="SOURCE"), Argument("target", metavar="TARGET"))
def merge(stores: Stores, options: Options) -> Outcome:
    """Move everything in one project into another.

    Example: gitstate merge my-webapp my-web-app
    """
    return saved(stores.merge(options.source, options.target))


@command("archive", NAME)
def archive(stores: Stores, options: Options) -> Outcome:
    """Hide a project from the list.

    Example: gitstate archive my-web-app
    """
    return saved(stores.on(Store.archive, options.name))


@command("unarchive", NAME)
def unarchive(stores: Stores, options: Options) -> Outcome:
    """Bring an archived project back to the list.

    Example: gitstate unarchive my-web-app
    """
    return saved(stores.on(Store.unarchive, options.name))


@command("delete", NAME)
def delete(stores: Stores, options: Options) -> Outcome:
    """Remove a project but keep its history, so that restore brings it back.

    Example: gitstate delete my-web-app
    """
    return saved(stores.on(Store.delete, options.name))


@command("link", NAME)
def link(stores: Stores, options: Options) -> Outcome:
    """Make a project this folder's, in every clone of its repository.

    Example: gitstate link my-web-app
    """
    result = stores.on(Store.link, options.name)
    return Outcome(replies.linked(result), result)


@command("unlink")
def unlink(stores: Stores, _: Options) -> Outcome:
    """End the link that gives this folder its project.

    Example: gitstate unlink
    """
    result = stores.on(Store.unlink, None)
    return Outcome(replies.linked(result), result)
