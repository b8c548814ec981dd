"""The server's handlers: tools, prompts, resources and completion."""

import asyncio
import logging
import os
from contextlib import suppress
from functools import partial
from typing import Any, cast
from urllib.parse import quote, unquote

from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server

from gitstate import __version__
from gitstate.api import Store
from gitstate.errors import BadInput, GitstateError, NotFound, SyncFailure
from gitstate.model.names import name_key
from gitstate.server.arguments import read_arguments
from gitstate.server.stdio import Lines, Output
from gitstate.server.tools import INSTRUCTIONS, TOOLS, Tool
from gitstate.stores import Stores
from gitstate.text.wording import harmless, quoted
from gitstate.workspace.calls import join_session, take_announcement
from gitstate.workspace.folders import is_in_a_repository

Context = ServerRequestContext[Any]

_RESOURCES = "gitstate://projects/"
_RESOURCE_NOT_FOUND = -32002
_LAST_WITH_RESOURCE_NOT_FOUND = "2025-11-25"  # later revisions of the protocol count it as invalid parameters
_DESKTOP = "claude-ai"  # as it names itself
_MOST_COMPLETIONS = 100
_RETRY_SECONDS = 20
_PROMPTS = {
    "resume": "Carry on with a project from its saved state",
    "handoff": "Save everything that the next thread will need",
}
_RESUME = "Carry on with this project. Say in two lines where it stands, then start on the first next action.\n\n{}"
_HANDOFF = (
    "This thread is about to end. Call save_project_state for {} with the current focus, each new rule, decision, fact "
    "and open issue, the files changed, what was completed or no longer holds, the whole remaining plan in order, and "
    "a summary of where things stand. Then tell me the version that was saved."
)


def _definition(name: str, tool: Tool) -> types.Tool:
    schema: dict[str, Any] = {
        "type": "object",
        "properties": {key: each.schema() for key, each in tool.parameters.items()},
    }
    if required := [key for key, each in tool.parameters.items() if each.required]:
        schema["required"] = required
    hints = {
        "read_only_hint": tool.is_read_only,
        "destructive_hint": tool.is_destructive,
        "open_world_hint": tool.uses_network,
    }
    return types.Tool(
        name=name,
        title=tool.title,
        description=tool.description,
        input_schema=schema,
        annotations=types.ToolAnnotations.model_validate(hints),
        _meta={"anthropic/alwaysLoad": True} if tool.is_always_loaded else None,
    )


def _working_folder() -> str | None:
    """A client that names no folder starts its servers anywhere, such as in System32."""
    if named := os.environ.get("CLAUDE_PROJECT_DIR"):
        return named
    with suppress(OSError):
        return os.getcwd() if is_in_a_repository(os.getcwd()) else None
    return None


class Handlers:
    """Calls run on the event loop, one after another in the order sent. Only a sync gets a thread."""

    def __init__(self, stores: Stores) -> None:
        self._stores = stores
        self._warnings_given: set[str] = set()
        self._layout = stores.layout
        # This goes stale at /clear, so it holds only until a hook says whose call is next.
        if session := os.environ.get("CLAUDE_CODE_SESSION_ID"):
            join_session(self._layout, stores.session, session)

    def _note_client(self, context: Context) -> None:
        session = self._stores.session
        if client := context.session.client_params:
            session.client = client.client_info.name
        if session.client == _DESKTOP:
            session.folder = None

    def _note_caller(self, context: Context, params: types.CallToolRequestParams) -> None:
        self._note_client(context)
        call_id = str((params.meta or {}).get("claudecode/toolUseId") or "")
        with suppress(OSError):
            if announced := take_announcement(self._layout, call_id, params.arguments or {}):
                name, self._stores.session.present_folder = announced
                join_session(self._layout, self._stores.session, name)

    async def list_tools(self, _: Context, __: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[_definition(name, tool) for name, tool in TOOLS.items()])

    async def call_tool(self, context: Context, params: types.CallToolRequestParams) -> types.CallToolResult:
        self._note_caller(context, params)
        if (tool := TOOLS.get(params.name)) is None:
            message = f"There is no tool {quoted(params.name)}. The tools are {', '.join(TOOLS)}."
            raise MCPError(types.INVALID_PARAMS, message)
        try:
            arguments = read_arguments(tool.parameters, params.arguments or {})
            if tool.uses_network:
                text = await asyncio.to_thread(self._call_apart, tool)
            else:
                text = tool.call(self._stores.current(), **arguments)
            is_error = False
        except GitstateError as error:
            text, is_error = harmless(str(error)), True
        except Exception as error:
            logging.getLogger(__name__).exception("%s failed", params.name)
            text, is_error = f"gitstate failed unexpectedly: {error!r}. Run `gitstate doctor`.", True
        return types.CallToolResult(content=[types.TextContent(type="text", text=text)], is_error=is_error)

    def _call_apart(self, tool: Tool) -> str:
        """With stores of its own, so that saves do not wait for the network."""
        with Stores(client=self._stores.session.client, warn=self._warn) as stores:
            return tool.call(stores.current())

    def _warn(self, warning: str) -> None:
        """A tool can speak only in its reply, so the call stops there, and the next one goes ahead."""
        if warning not in self._warnings_given:
            self._warnings_given.add(warning)
            raise SyncFailure(f"{warning} Nothing was sent. Ask the user, and if it is private, sync again.")

    def _briefing(self, name: str | None, not_found: int = types.INVALID_PARAMS, data: object = None) -> str:
        try:
            return self._stores.current().on(Store.briefing, name)
        except (NotFound, BadInput) as error:
            raise MCPError(not_found, str(error), data) from error
        except GitstateError as error:
            raise MCPError(types.INTERNAL_ERROR, str(error)) from error

    async def list_prompts(self, _: Context, __: object) -> types.ListPromptsResult:
        argument = types.PromptArgument(name="project_name", description="Default: the current project", required=False)
        prompts = [types.Prompt(name=name, description=text, arguments=[argument]) for name, text in _PROMPTS.items()]
        return types.ListPromptsResult(prompts=prompts)

    async def get_prompt(self, context: Context, params: types.GetPromptRequestParams) -> types.GetPromptResult:
        self._note_client(context)
        if params.name not in _PROMPTS:
            raise MCPError(types.INVALID_PARAMS, f"There is no prompt {quoted(params.name)}.")
        name = (params.arguments or {}).get("project_name")
        if params.name == "resume":
            text = _RESUME.format(self._briefing(name))
        else:
            text = _HANDOFF.format(f"the project {quoted(name)}" if name else "the project that we are working on")
        message = types.PromptMessage(role="user", content=types.TextContent(type="text", text=text))
        return types.GetPromptResult(description=_PROMPTS[params.name], messages=[message])

    async def complete(self, _: Context, params: types.CompleteRequestParams) -> types.CompleteResult:
        if isinstance(params.ref, types.PromptReference) and params.ref.name not in _PROMPTS:
            raise MCPError(types.INVALID_PARAMS, f"There is no prompt {quoted(params.ref.name)}.")
        typed = name_key(params.argument.value)
        known = self._stores.current().projects().projects if params.argument.name == "project_name" else []
        names = [project.name for project in known if typed in name_key(project.name)]
        names.sort(key=lambda name: not name_key(name).startswith(typed))
        completion = types.Completion(
            values=names[:_MOST_COMPLETIONS], total=len(names), has_more=len(names) > _MOST_COMPLETIONS
        )
        return types.CompleteResult(completion=completion)

    async def list_resources(
        self, _: Context, params: types.PaginatedRequestParams | None
    ) -> types.ListResourcesResult:
        cursor = (params and params.cursor) or "1"
        if not (cursor.isdecimal() and len(cursor) < 6 and int(cursor)):
            raise MCPError(types.INVALID_PARAMS, "The cursor is not one that this server gave.")
        listing = self._stores.current().projects(page=int(cursor))
        resources = [
            types.Resource(
                uri=_RESOURCES + quote(each.name, safe=""),
                name=each.name,
                description=each.current_focus,
                mime_type="text/markdown",
            )
            for each in listing.projects
        ]
        return types.ListResourcesResult(
            resources=resources, next_cursor=str(listing.page + 1) if listing.page < listing.pages else None
        )

    async def list_resource_templates(self, _: Context, __: object) -> types.ListResourceTemplatesResult:
        template = types.ResourceTemplate(
            uri_template=_RESOURCES + "{project_name}", name="project", mime_type="text/markdown"
        )
        return types.ListResourceTemplatesResult(resource_templates=[template])

    async def read_resource(
        self, context: Context, params: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult:
        self._note_client(context)
        has_own_code = context.protocol_version <= _LAST_WITH_RESOURCE_NOT_FOUND
        not_found, data = _RESOURCE_NOT_FOUND if has_own_code else types.INVALID_PARAMS, {"uri": params.uri}
        name = unquote(params.uri.removeprefix(_RESOURCES))
        if not params.uri.startswith(_RESOURCES) or not name.strip():
            raise MCPError(not_found, f"There is no resource {quoted(params.uri)}.", data)
        text = self._briefing(name, not_found, data)
        return types.ReadResourceResult(
            contents=[types.TextResourceContents(uri=params.uri, text=text, mime_type="text/markdown")]
        )


async def _retry_syncs(stores: Stores) -> None:
    """Saves made offline go out once the network is back, even if no call comes."""
    while True:
        await asyncio.sleep(_RETRY_SECONDS)
        with suppress(GitstateError):
            stores.current().each(Store.retry_sync)


def _after_a_reply(stores: Stores) -> None:
    try:
        stores.finish_postponed()
    except Exception:  # the next call meets the same fault, and has someone to tell
        logging.getLogger(__name__).exception("Updating the catalog failed")


async def _serve(server: Server[Any], stores: Stores) -> None:
    retrying = asyncio.create_task(_retry_syncs(stores))
    output = Output(partial(_after_a_reply, stores))
    async with stdio_server(cast(Any, Lines()), cast(Any, output)) as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())
    retrying.cancel()


def run(*, offer_tools: bool) -> None:
    with Stores(client="mcp", folder=_working_folder(), wait_for_history=False, postpone=True) as stores:
        handlers = Handlers(stores)
        server: Server[Any] = Server("gitstate", version=__version__)
        if offer_tools:
            server = Server(
                "gitstate",
                version=__version__,
                instructions=INSTRUCTIONS,
                on_list_tools=handlers.list_tools,
                on_call_tool=handlers.call_tool,
                on_list_prompts=handlers.list_prompts,
                on_get_prompt=handlers.get_prompt,
                on_completion=handlers.complete,
                on_list_resources=handlers.list_resources,
                on_list_resource_templates=handlers.list_resource_templates,
                on_read_resource=handlers.read_resource,
            )
        asyncio.run(_serve(server, stores))
