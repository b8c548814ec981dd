"""Writes a store with something of everything, and describes one. It uses only the documented API, so that any release
can run it: python rich_store.py FOLDER
"""

import json
import subprocess
import sys
from pathlib import Path

from gitstate import Store

QUERIES = ("JWT", "数据库", "step 7", "vanished")


def write(folder):
    remote, code = folder / "origin.git", folder / "code"
    subprocess.run(["git", "init", "-q", "--bare", remote], check=True)
    code.mkdir()
    with (
        Store(folder / "store", background=False, folder=code) as here,
        Store(folder / "other", background=False) as there,
    ):
        steps = [f"step {number}." for number in range(80)]
        here.save("shop", current_focus="login", technical_decisions=["Use JWT", "Key hush-hush"], next_actions=steps)
        here.tag("shop", "v1")
        here.save("shop", completed_actions=steps[:70], retired_decisions=["JWT"], files_modified=["a.py"])
        here.save("shop", next_actions=[*steps[72:], "long " * 100], conversation_summary="Two\nlines")
        here.checkpoint("shop", "decision", "使用数据库")
        here.link("shop")
        here.keep_handoff("shop", "reply", "The last words")
        for name in ("数据/分析", "old name", "absorbed", "shelved", "removed", "secret project"):
            here.save(name, technical_decisions=[f"{name} vanished or not"], force=True)
        here.rename("old name", "renamed")
        here.merge("absorbed", "renamed")
        here.archive("shelved")
        here.delete("removed")
        here.set_remote(str(remote))
        here.purge(text="hush-hush")
        here.purge(project_name="secret project")
        here.upkeep()
        there.set_remote(str(remote))
        there.save("shop", current_focus="theirs")
        there.sync()
        here.save("shop", current_focus="ours")
        here.sync()
    edited = folder / "store/renamed/current_state.json"
    edited.write_text(json.dumps(json.loads(edited.read_bytes()) | {"mine": {"kept": [1]}}))


def describe(folder):
    with Store(folder / "store", background=False, folder=folder / "code") as store:
        names = [each.name for archived in (False, True) for each in store.projects(archived=archived).projects]
        versions = {name: store.history(name, size=100).versions for name in [*names, "removed"]}
        description = {
            "projects": {name: store.load(name) for name in names},
            "history": {
                name: [each._replace(changes=sorted(change.text for change in each.changes)) for each in history]
                for name, history in versions.items()
            },
            "past": [store.load("shop", at=at).state for at in ("v1", "~2", versions["shop"][-2].version)],
            "deleted": store.load("removed", at="~1").state,
            "former names": [store.load(name).name for name in ("old name", "absorbed")],
            "found": [{repr(hit[:3]): hit for hit in store.search(query).hits} for query in QUERIES],
            "folder": store.folder_project(),
            "unpushed": store.status().unpushed,
        }
    return json.loads(json.dumps(description))


if __name__ == "__main__":
    write(Path(sys.argv[1]))
    print(json.dumps(describe(Path(sys.argv[1]))))
