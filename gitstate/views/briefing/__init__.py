"""What a load gives: Markdown for a model, in pages that fit a budget of tokens.

`sections` words what there is to say, `choice` puts the decisions and facts in order of need, and `pages` fits them.
"""

from collections.abc import Mapping

from gitstate.errors import BadInput
from gitstate.model.items import NOTHING
from gitstate.model.marks import day_of
from gitstate.model.state import State, Track
from gitstate.model.tracks import track_label
from gitstate.projects.loading import Loaded
from gitstate.text.times import age, parse_time
from gitstate.text.wording import one_line, shortened
from gitstate.views.briefing.pages import Page, paged
from gitstate.views.briefing.sections import Sections

DEFAULT_TOKENS = 4000
FEWEST_TOKENS = 100
_WEEK = 7 * 86400


def version_and_ages(version: str, state: State, track: Track) -> str:
    """The focus and the plan each age from their own last save."""
    fields = (("focus", track.focus, track.focus_origin), ("plan", track.actions, track.plan_origin))
    ages = {
        noun: age(origin["time"]) if "time" in origin else f"{age(state.last_saved)} or earlier"
        for noun, value, origin in fields
        if value
    }
    if state.has_only_notes and not track.last_saved:
        said = f"only hooks' notes, the last {age(state.updated)}" if state.track != Track() else "nothing saved yet"
    elif len(set(ages.values())) > 1:
        said = ", ".join(f"{noun} saved {how_long}" for noun, how_long in ages.items())
    else:
        said = f"saved {next(iter(ages.values()), age(track.last_saved or state.last_saved))}"
    said += _oldest_action(state, track)
    return f"{version or 'none'}, {said}{', archived' if state.is_archived else ''}"


def _oldest_action(state: State, track: Track) -> str:
    """A plan that is only added to, or resent unread, is fresh in name only."""
    oldest = min(filter(None, (day_of(state, action) for action in track.actions)), default="")
    added, saved = parse_time(f"{oldest}T12:00Z"), parse_time(track.plan_origin.get("time", ""))
    return f"; the oldest action is from {oldest}" if added and saved and saved - added > _WEEK else ""


def briefing(
    loaded: Loaded, max_tokens: int = DEFAULT_TOKENS, page: int = 1, first_page: Mapping[str, int] = NOTHING
) -> Page:
    """With the `extents` of the first page that the caller really got, the later pages hold just the rest."""
    if max_tokens < FEWEST_TOKENS:
        raise BadInput(f"max_tokens must be at least {FEWEST_TOKENS}, not {max_tokens}.")
    state, version, _ = loaded.snapshot
    leading = state.part(state.leader_of(loaded.track))
    title = shortened(one_line(state.name), max_tokens / 8) + loaded.name_suffix
    first_header = header = f"# {title}\nVersion {version_and_ages(version, state, leading.track)}.\n"
    if page > 1 and (state.tracks or loaded.track):  # the first page says more about it
        header += f"Track: {shortened(one_line(track_label(loaded.track)), max_tokens / 12)}.\n"
    return paged(first_header, header, Sections(loaded), max_tokens, page, first_page)
