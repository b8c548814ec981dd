import asyncio
import json

import pytest
from mcp import Client, MCPError, StdioServerParameters

from tests.support import GITSTATE, commit_count, committed, git


def test_definitions_are_flat_small_and_say_when_to_call(server):
    tools = {tool["name"]: tool for tool in server.request("tools/list")["tools"]}
    essentials = json.dumps([[tool["name"], tool["description"], tool["inputSchema"]] for tool in tools.values()])
    assert len(tools) == 11 and len(essentials) < 6000
    assert not any(word in essentials for word in ("anyOf", "$ref", '"null"'))
    assert "every 10 messages" in tools["save_project_state"]["description"]
    assert tools["load_project_state"]["annotations"]["readOnlyHint"]
    assert not tools["save_project_state"]["annotations"]["readOnlyHint"]
    destructive = [name for name, tool in tools.items() if tool["annotations"]["destructiveHint"]]
    assert destructive == ["restore_project_state", "manage_project"]
    assert "load_project_state" in server.greeting["instructions"]


def test_arguments_as_clients_really_send_them(server, states):
    server.save(
        2027,
        technical_decisions='["a", "b"]',
        next_actions="[WIP] one item",
        files_modified=None,
        conversation_summary='{"is": "JSON"}',
        current_focus={"parsed": ["by the client"]},
        force="false",
        base_version="null",
    )
    state = committed(states, "2027")
    assert (state["technical_decisions"], state["next_actions"]) == (["a", "b"], ["[WIP] one item"])
    assert (state["conversation_summary"], state["current_focus"]) == (
        '{"is": "JSON"}',
        '{"parsed": ["by the client"]}',
    )
    assert server.load(max_tokens="500", page=1.0, at=None).startswith("# 2027")
    assert git(states, "log", "--format=%(trailers:key=Client,valueonly)") == "tests"
    assert "focus on 🚀 cut ?" in server.save("2027", current_focus="🚀 cut \ud83d")


def test_bad_input_names_its_cause_and_changes_nothing(server, states):
    server.save("p")
    for tool, arguments, cause in (
        ("save_project_state", {}, "project_name is required"),
        ("save_project_state", {"project_name": "  "}, "empty"),
        ("save_project_state", {"project_name": ["p"]}, "project_name must be text"),
        ("save_project_state", {"project_name": "p", "focus": "x"}, 'Unknown argument "focus"'),
        ("save_project_state", {"project_name": "p", "next_actions": {"a": 1}}, "next_actions must be a list"),
        ("save_project_state", {"project_name": "p", "force": "maybe"}, "force must be true or false"),
        ("save_project_state", {"project_name": "p", "current_focus": "f", "track": "t" * 201}, "track name has 201"),
        ("load_project_state", {"track": "t"}, 'no open track "t". Its tracks: "main"'),
        ("manage_project", {"project_name": "p", "action": "close_track", "target": "main"}, "cannot be closed"),
        ("load_project_state", {"page": 0}, "no page 0"),
        ("load_project_state", {"page": 2}, "no page 2"),
        ("load_project_state", {"max_tokens": 5}, "at least 100"),
        ("list_active_projects", {"page": 1e30}, "no page"),
        ("validate_project_name", {"project_name": "q", "similarity_threshold": 70}, "from 0 to 1"),
        ("auto_save_checkpoint", {"project_name": "p"}, "trigger_type is required"),
        ("manage_project", {"project_name": "p", "action": "delete"}, "one of rename"),
        ("search_project_states", {"query": "x" * 3000}, "limit"),
        ("sync_states", {}, "No remote"),
    ):
        assert cause in server.refusal(tool, **arguments)
    assert commit_count(states) == 1


def test_prompts_resources_and_completion(server):
    for name in ("clients/acme", "acme shop", "other"):
        server.save(name, current_focus=f"focus of {name}", force=True)
    assert [prompt["name"] for prompt in server.request("prompts/list")["prompts"]] == ["resume", "handoff"]
    for prompt, text in (("resume", "focus of other"), ("handoff", "save_project_state")):
        assert text in server.request("prompts/get", {"name": prompt})["messages"][0]["content"]["text"]
    question = {"ref": {"type": "ref/prompt", "name": "resume"}, "argument": {"name": "project_name", "value": "AC"}}
    assert server.request("completion/complete", question)["completion"]["values"] == ["acme shop", "clients/acme"]
    resources = server.request("resources/list")["resources"]
    assert len(resources) == 3
    for resource in resources:
        content = server.request("resources/read", {"uri": resource["uri"]})["contents"][0]
        assert f"focus of {resource['name']}" in content["text"]


def test_protocol_errors_follow_the_negotiated_revision(server):
    assert server.request("tools/call", {"name": "purge"})["error"]["code"] == -32602
    for uri in ("gitstate://projects/none", "gitstate://projects/", "file:///none"):
        error = server.request("resources/read", {"uri": uri})["error"]
        assert (error["code"], error["data"]) == (-32002, {"uri": uri})

    async def read_statelessly():
        async with Client(StdioServerParameters(command=GITSTATE[0], args=[*GITSTATE[1:], "serve"])) as client:
            with pytest.raises(MCPError) as error:
                await client.read_resource("gitstate://projects/none")
            return client.protocol_version, error.value.code

    assert asyncio.run(read_statelessly()) == ("2026-07-28", -32602)


def test_a_list_page_is_bounded(server, store):
    for number in range(41):
        store.save(f"{number} {'long name ' * 19}", current_focus="focus " * 50, force=True)
    pages = [server.call("list_active_projects", page=page) for page in (1, 2)]
    assert len(pages[0]) <= 8000 and [page.count("\n- ") for page in pages] == [40, 1]
