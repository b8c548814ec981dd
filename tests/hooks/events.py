import json

from tests.support import SAMPLES

EVENTS = SAMPLES / "claude-code-events"
SAVE_TOOL = "mcp__gitstate__save_project_state"


def event(sample, folder, **fields):
    text = (EVENTS / f"{sample}.json").read_text().replace("/home/user/project", folder.as_posix())
    return json.dumps(json.loads(text) | {"session_id": "one"} | fields)
