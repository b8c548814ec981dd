import io
import json
import sys

import pytest

from gitstate import hooks
from tests.hooks.events import event
from tests.support import work_repository


@pytest.fixture
def project(home):
    return work_repository(home / "code/shop", "git@example.com:me/shop.git")


@pytest.fixture
def fire(monkeypatch, capsys, project):
    def run(sample, folder=project, arguments=(), **fields):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(event(sample, folder, **fields).encode())))
        assert hooks.main(list(arguments)) == 0
        output = capsys.readouterr().out
        if not output.startswith("{"):
            return output
        answer = json.loads(output)["hookSpecificOutput"]
        assert answer.keys() <= {"hookEventName", "additionalContext", "permissionDecision", "permissionDecisionReason"}
        return answer.get("additionalContext") or answer["permissionDecision"]

    return run


@pytest.fixture
def work(fire, project):
    def turn(folder=project, file="app.py"):
        fire("PostToolUse-Write", folder, tool_input={"file_path": str(folder / file)})
        fire("Stop", folder)

    return turn
