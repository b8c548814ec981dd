"""The MCP server."""

import gc


def serve(*, offer_tools: bool = True) -> None:
    """Serve over standard input and output until the client closes them."""
    # The SDK's import creates a great many objects and frees none, so collecting during it is pure waste.
    gc.disable()
    from gitstate.server.app import run

    gc.freeze()
    gc.enable()
    gc.set_threshold(700)  # Python's usual one: unlike a command, a server lives long enough to make garbage
    run(offer_tools=offer_tools)
