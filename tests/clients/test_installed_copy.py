"""gitstate as users get it: built, installed outside the checkout, and driven by the official clients."""

import asyncio
import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters
from uv import find_uv_bin

from tests.clients.conftest import NODE
from tests.installing import download_environment, uv
from tests.support import IS_THOROUGH, ROOT, Server, assert_healthy, commit_count, git

PROJECT = {"project_name": "my-web-app"}
SESSIONS = [
    [
        ["save_project_state", PROJECT | {"current_focus": "登录", "next_actions": ["Write tests"]}],
        ["auto_save_checkpoint", PROJECT | {"trigger_type": "decision", "context": "Use cookies"}],
        ["save_project_state", {"project_name": "my-webapp"}],
    ],
    [
        ["load_project_state", PROJECT],
        ["list_active_projects", {}],
        ["get_project_summary", PROJECT],
        ["validate_project_name", {"project_name": "my-webapp"}],
    ],
]
PROTOCOLS = {"legacy": "2025-11-25", "auto": "2026-07-28"}


async def python_flow(command, mode, environment):
    replies = []
    for session in SESSIONS:
        async with Client(StdioServerParameters(command=command, args=["serve"], env=environment), mode=mode) as client:
            replies += [client.protocol_version, len((await client.list_tools()).tools)]
            for name, arguments in session:
                result = await client.call_tool(name, arguments)
                replies.append([result.is_error, result.content[0].text])
    return replies


@pytest.mark.parametrize("source", ["wheel", "git"] if IS_THOROUGH else ["wheel"])
def test_both_clients_on_both_protocols_without_git(tmp_path, source, node):
    checkout = tmp_path / "checkout"
    shutil.copytree(ROOT / "gitstate", checkout / "gitstate", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, checkout)
    if source == "wheel":
        uv("build", "--wheel", checkout)
        [package] = checkout.glob("dist/*.whl")
    else:
        git(checkout, "init", "-q")
        git(checkout, "add", "-A")
        git(checkout, "commit", "-qm", "Release")
        package = f"git+{checkout.as_uri()}"
    uv("venv", venv := tmp_path / "installed copy")
    uv("pip", "install", "--compile-bytecode", "--python", venv, package)
    command = shutil.which("gitstate", path=venv / Path(sys.executable).parent.name)

    for client in ("python", "typescript"):
        for mode, protocol in PROTOCOLS.items():
            states = tmp_path / f"{client}-{mode}"
            environment = dict(os.environ, PATH=os.path.dirname(command), GITSTATE_HOME=str(states))
            if client == "python":
                replies = asyncio.run(python_flow(command, mode, environment))
            else:
                flow = [node, NODE / "flow.js", command, mode, json.dumps(SESSIONS)]
                replies = json.loads(subprocess.run(flow, env=environment, stdout=subprocess.PIPE, check=True).stdout)
            assert replies[:2] == [protocol, 11]
            failed, texts = zip(*(reply for reply in replies if isinstance(reply, list)), strict=True)
            assert failed == (False, False, True, False, False, False, False)
            assert all(text in texts[3] for text in ("登录", "Write tests", "Use cookies")) and "% similar" in texts[6]
            assert commit_count(states) == 2
            assert_healthy(states)


def test_the_desktop_bundle_validates_and_serves(tmp_path, node):
    subprocess.run([sys.executable, ROOT / "hooks/desktop/build.py", bundle := tmp_path / "gitstate.mcpb"], check=True)
    with zipfile.ZipFile(bundle) as archive:
        archive.extractall(unpacked := tmp_path / "un packed")
    subprocess.run(
        [node, NODE / "node_modules/@anthropic-ai/mcpb/dist/cli/cli.js", "validate", unpacked / "manifest.json"],
        check=True,
    )
    config = json.loads((unpacked / "manifest.json").read_text())["server"]["mcp_config"]
    command = [
        {"uv": find_uv_bin()}[config["command"]],
        *(each.replace("${__dirname}", str(unpacked)) for each in config["args"]),
    ]
    with Server(command, env=download_environment()) as server:
        server.save("p", current_focus="from the bundle")
        assert "from the bundle" in server.load("p")
        server.process.stdin.close()
        server.process.stdin = None
        assert server.process.wait() == 0


@pytest.mark.skipif(os.name != "posix", reason="needs sh")
def test_the_plugin_runs_from_its_own_folder_through_uv(tmp_path):
    for name in ("gitstate", "hooks"):
        shutil.copytree(ROOT / name, tmp_path / "plug in" / name)
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, tmp_path / "plug in")
    (tools := tmp_path / "bin").mkdir()
    (tools / "uv").symlink_to(find_uv_bin())
    environment = download_environment() | {
        "PATH": f"{tools}:/usr/bin:/bin",
        "CLAUDE_PLUGIN_DATA": str(tmp_path / "data"),
    }
    run = subprocess.run(
        ["sh", tmp_path / "plug in/hooks/run", "serve", "--help"], env=environment, capture_output=True
    )
    assert b"Run the MCP server" in run.stdout and (tmp_path / "data/.venv").is_dir()
