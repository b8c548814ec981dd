"""Standard input and output for the SDK, without the three hand-offs to worker threads that its own make per call."""

import asyncio
import json
import os
import sys
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import suppress

from gitstate.text.wording import well_formed


def _well_formed(line: str) -> str:
    """JavaScript escapes half an emoji as a lone surrogate, for which the SDK would reject the whole save."""
    if "\\ud" in line or "\\uD" in line:
        with suppress(ValueError, RecursionError):
            return well_formed(json.dumps(json.loads(line), ensure_ascii=False))
    return line


class Lines:
    """Read ahead without limit, so that a client that writes before it reads cannot deadlock with `Output`."""

    def __init__(self) -> None:
        self._lines: asyncio.Queue[str] = asyncio.Queue()
        threading.Thread(target=self._read, args=[asyncio.get_running_loop()], daemon=True).start()

    def _read(self, loop: asyncio.AbstractEventLoop) -> None:
        try:
            with open(os.dup(0), encoding="utf-8", errors="replace", newline="\n") as stream:
                for line in stream:
                    loop.call_soon_threadsafe(self._lines.put_nowait, _well_formed(line))
        finally:
            loop.call_soon_threadsafe(self._lines.put_nowait, "")

    async def __aiter__(self) -> AsyncIterator[str]:
        while line := await self._lines.get():
            yield line
        # The SDK cancels running calls at the end of input. Those already read get to finish and answer.
        for _ in range(100):
            await asyncio.sleep(0)


class Output:
    def __init__(self, after_reply: Callable[[], None]) -> None:
        self._after_reply = after_reply
        self._stream = open(os.dup(1), "wb")  # noqa: SIM115 (open for the life of the process)
        os.dup2(2, 1)  # a stray print must not reach the client
        sys.stdout = sys.stderr

    async def write(self, text: str) -> None:
        self._stream.write(text.encode(errors="replace"))

    async def flush(self) -> None:
        self._stream.flush()
        self._after_reply()
