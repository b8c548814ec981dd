"""One self-contained HTML page of all projects and their history."""

import json
import os
from base64 import b64encode
from collections.abc import Sequence
from hashlib import sha256
from importlib.resources import files
from string import Template

from gitstate.text.times import now
from gitstate.views.report.data import Shown, store_data

__all__ = ["Shown", "report"]

# In this order, because each uses those before it.
_SCRIPTS = ("elements", "commands", "marks", "timeline", "project", "overview", "search", "navigation")


def _file(path: str) -> str:
    return files(__name__).joinpath(path).read_text("utf-8")


def report(stores: Sequence[Shown]) -> str:
    """Saved text reaches the page only as JSON, and the script puts it only in text nodes."""
    data = {
        "written": now(),
        "shell": "powershell" if os.name == "nt" else "sh",
        "stores": list(map(store_data, stores)),
    }
    script = "\n".join(['"use strict";', *(_file(f"scripts/{name}.js") for name in _SCRIPTS)])
    return Template(_file("page.html")).substitute(
        style=_file("page.css"),
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
        data=json.dumps(data, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c"),
    )
