"""Next actions as Taskwarrior's tasks, and back.

`task import` replaces a task whole. So the tasks last read from Taskwarrior are kept, and an export holds only those
that are new or whose status has changed here, each with all that it had there.
"""

import json
import uuid
from typing import Any

from gitstate.model.items import Items
from gitstate.model.names import name_key
from gitstate.model.patch import Patch
from gitstate.model.redact import redact
from gitstate.model.state import ACTIONS, COMPLETED, MAIN, State
from gitstate.text.wording import one_line

type Task = dict[str, Any]
type Tasks = dict[str, Task]  # by uuid

_NAMESPACE = uuid.UUID("6f1d7c5e-52b0-4c0a-9d53-7b1f3a9e8c24")
_CLOSED = ("completed", "deleted")
# An attribute that Taskwarrior keeps: the status last sent, and a count that shows whether that export arrived.
_SENT = "gitstate_sent"
_COMPUTED = ("id", "urgency", "modified", "end")


def _ids(state: State, action: str) -> list[str]:
    """An action's id under each name that its project has had, the first name first."""
    return [str(uuid.uuid5(_NAMESPACE, f"{name_key(name)}\n{action}")) for name in reversed(state.names)]


def _actions_of(state: State, tasks: Tasks) -> dict[str, str]:
    """By uuid, the action of each of the project's tasks. One finished long ago is known by its description."""
    names = set(map(one_line, state.names))
    described = [str(task.get("description")) for task in tasks.values() if str(task.get("project")) in names]
    actions = list(described)
    for part in state.parts().values():
        actions += [*part.track.completed.recent, *part.track.retired.recent, *part.track.backlog, *part.track.actions]
    return {each: action for action in actions for each in _ids(state, action) if each in tasks}


def _planned(state: State) -> Items:
    return Items(action for part in state.parts().values() for action in part.track.actions)


def _status_on(part: State, action: str) -> str | None:
    if action in part.track.actions:
        return "pending"
    if part.track.completed.among([action]):
        return "completed"
    return "deleted" if action in part.track.backlog or part.track.retired.among([action]) else None


def _status_here(state: State, action: str) -> str | None:
    """An action that several tracks have is one task, which is open for as long as any of them plans it."""
    statuses = {_status_on(part, action) for part in state.parts().values()}
    return next((status for status in ("pending", *_CLOSED) if status in statuses), None)


def _status_there(task: Task) -> str:
    return str(task["status"]) if task.get("status") in _CLOSED else "pending"


def _tasks_to_send(state: State, known: Tasks) -> list[Task]:
    actions = _actions_of(state, known)
    with_a_task = set(actions.values())
    tasks: list[Task] = [
        {
            "uuid": _ids(state, action)[0],
            "description": one_line(redact(action), 100_000),  # an older save may still hold a secret
            "project": one_line(state.name),
            "status": "pending",
            "tags": ["gitstate"],
        }
        for action in _planned(state)
        if action not in with_a_task
    ]
    for each, action in actions.items():
        here, there = _status_here(state, action), _status_there(known[each])
        if here and (here == "pending") != (there == "pending"):
            kept = {key: value for key, value in known[each].items() if key not in _COMPUTED}
            count = str(kept.get(_SENT, "")).partition(" ")[2]
            tasks.append(kept | {"status": here, _SENT: f"{here} {int(count) + 1 if count.isdecimal() else 1}"})
    return tasks


def _was_changed_there(before: Task, task: Task) -> bool:
    if _SENT in task and task[_SENT] != before.get(_SENT):
        return _status_there(task) != str(task[_SENT]).partition(" ")[0]
    return (_status_there(task), task.get("end")) != (_status_there(before), before.get("end"))


def export_tasks(states: list[State], known: Tasks) -> str:
    tasks = [task for state in states for task in _tasks_to_send(state, known)]
    return "[\n" + ",\n".join(json.dumps(task, ensure_ascii=False) for task in tasks) + "\n]\n"


def changes_from(state: State, track: str, tasks: Tasks, known: Tasks) -> Patch:
    """What was finished, deleted or opened again in Taskwarrior since `known` was read from it, for one track."""
    by_status: dict[str, list[str]] = {"completed": [], "deleted": [], "pending": []}
    for each, action in _actions_of(state, tasks).items():
        there = _status_there(tasks[each])
        has_changed = _was_changed_there(known.get(each, {}), tasks[each])
        here = _status_here(state, action)
        holders = [name for name, part in state.parts().items() if here and _status_on(part, action) == here]
        is_this_tracks = track in (holders if there != "pending" else holders[-1:] or [MAIN])
        if is_this_tracks and has_changed and here != there and (here, there) != ("completed", "deleted"):
            by_status[there].append(action)
    return Patch(
        removed={COMPLETED: by_status["completed"]},
        shelved=by_status["deleted"],
        added={ACTIONS: by_status["pending"]},
    )


def tasks_to_keep(states: list[State], tasks: Tasks, known: Tasks) -> Tasks:
    """gitstate's own tasks. A filtered export leaves the others known; one with none of ours starts afresh."""
    ours = {each: tasks[each] for state in states for each in _actions_of(state, tasks)}
    return known | ours if ours else {}
