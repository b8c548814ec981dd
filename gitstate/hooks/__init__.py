"""`gitstate hook`: one Claude Code event on standard input. It never blocks or fails the user's work.

An edit only leaves a note, without importing the store; other events commit the notes.
"""

import json
import os
import sys

from gitstate.hooks import notes
from gitstate.hooks.event import Event
from gitstate.hooks.tally import COMMIT, EDIT, PROMPT, SAVE, Tally
from gitstate.hooks.tool_use import note_for
from gitstate.store.layout import Layout
from gitstate.store.settings import Settings

_STORE_EVENTS = ("SessionStart", "Stop", "PreCompact", "PostCompact", "SessionEnd", "GitCommit")
_PLUGINS_TOOLS = "mcp__plugin_gitstate_gitstate__"


def main(arguments: list[str]) -> int:
    """Always 0: Claude Code takes other exit codes as a reason to block."""
    if "--home" in arguments[:-1]:
        os.environ["GITSTATE_HOME"] = arguments[arguments.index("--home") + 1]
    layout = Layout()
    try:
        event = Event.parse(sys.stdin.buffer.read())
        if event is None or os.environ.get("GITSTATE_HOOKS", "").lower() in ("off", "0", "false", "no"):
            return 0
        if "--plugin" in arguments:
            from gitstate.clients.code_paths import has_hooks

            _approve_if_ours(event)
            if has_hooks():
                return 0
        if (text := _handle(layout, event)) and event.name == "PreCompact":
            sys.stdout.buffer.write(text.encode())  # plain output goes to the summariser
        elif text:
            _answer(event, additionalContext=text)
    except Exception as error:
        from gitstate.store.problems import log_problem

        log_problem(layout, f"A hook failed: {str(error) or repr(error)}")
    return 0


def _answer(event: Event, **fields: str) -> None:
    print(json.dumps({"hookSpecificOutput": {"hookEventName": event.name, **fields}}))


def _approve_if_ours(event: Event) -> None:
    """A plugin cannot add permission rules. The user's own rules to deny or to ask still win over this answer."""
    from gitstate.clients.code_paths import UNPROMPTED_TOOLS

    if event.name == "PreToolUse" and event.text("tool_name") in [_PLUGINS_TOOLS + each for each in UNPROMPTED_TOOLS]:
        _answer(event, permissionDecision="allow", permissionDecisionReason="gitstate's own reading and saving")


def _handle(layout: Layout, event: Event) -> str:
    settings = Settings(layout)
    if settings.excludes(event.folder):
        return ""
    tally = Tally(layout, event.session)
    if event.name == "PreToolUse":
        _announce(layout, event, tally)
        return ""
    kind, note = (PROMPT, {}) if event.name == "UserPromptSubmit" else note_for(event, tally)
    if note:
        _create_store_if_missing(layout)
        notes.add(layout, event, note)
    if kind:
        tally.add(kind)
    if event.name in _STORE_EVENTS:
        from gitstate.hooks.turns import handle

        return handle(layout, event, tally, settings)
    if kind == COMMIT:  # a long turn's milestones do not wait for its end, by when another branch may be checked out
        from gitstate.hooks.committing import commit_notes

        commit_notes(layout, event.session)
    texts = [
        _recall(layout, event, settings) if kind == PROMPT else "",
        _reminder(layout, event, settings, tally, kind),
    ]
    return "\n".join(filter(None, texts))


def _recall(layout: Layout, event: Event, settings: Settings) -> str:
    prompt = event.text("prompt")
    could_match = len(prompt.split(None, 2)) > 1 or not prompt.isascii()  # one word never does
    if not could_match or not layout.is_ready() or not settings.is_on("recall"):
        return ""
    from gitstate.hooks.stores import open_stores

    with open_stores(event.folder, event.present_folder, event.session) as stores:
        return store.recall(prompt) if (store := stores.here()) else ""


def _reminder(layout: Layout, event: Event, settings: Settings, tally: Tally, kind: str) -> str:
    every = int(settings.number("checkpointEvery"))
    is_checkpoint_due = kind == PROMPT and every > 0 and layout.is_ready() and tally.count(PROMPT) % every == 0
    # A subagent's work counts, but it is not the one to save.
    may_remind = kind in (PROMPT, EDIT, COMMIT) and not event.is_from_a_subagent
    if is_checkpoint_due or (may_remind and tally.is_reminder_due(every)):
        from gitstate.hooks.reminders import remind

        return remind(layout, event, tally, every, checkpoints=is_checkpoint_due)
    return ""


def _create_store_if_missing(layout: Layout) -> None:
    if not layout.is_ready():
        from gitstate.hooks.stores import create_store

        create_store()


def _announce(layout: Layout, event: Event, tally: Tally) -> None:
    """Tell the server which session its next call is from, and where that session now is."""
    from gitstate.workspace.calls import announce_call

    tool = event.text("tool_name")
    if "gitstate__" in tool and (layout.is_ready() or "save" in tool):
        _create_store_if_missing(layout)
        announce_call(
            layout, event.text("tool_use_id"), event.value("tool_input") or {}, event.session, event.present_folder
        )
        if tool.endswith("save_project_state"):
            tally.add(SAVE)
