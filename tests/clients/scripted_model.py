"""Runs Claude Code against a scripted stand-in for the model's API. Meant for a loopback-only network namespace.

python scripted_model.py CLAUDE PLAN_JSON prints, for each run in the plan, the requests that the model received.
A run is its arguments and the model's replies. A reply is a text, or a tool's name and input.
"""

import fcntl
import json
import os
import socket
import struct
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

_SET_INTERFACE_FLAGS, _UP = 0x8914, 1
# In place of a reply: the next one reports that the context is full, which makes the client compact by itself.
CONTEXT_IS_FULL = "(the context is full)"


class Model(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.send_response(200)
        if "count_tokens" in self.path:
            self.end_headers()
            self.wfile.write(b'{"input_tokens": 10}')
            return
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        self.server.requests.append(request)
        reply, usage = self.server.reply_to(request), {"input_tokens": 10, "output_tokens": 1}
        if reply == CONTEXT_IS_FULL:
            reply, usage = self.server.reply_to(request), usage | {"input_tokens": 985_000}
        if isinstance(reply, str):
            block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": reply}
        else:
            block = {"type": "tool_use", "id": f"toolu_{os.urandom(4).hex()}", "name": reply[0], "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(reply[1])}
        message = {"id": f"msg_{os.urandom(4).hex()}", "type": "message", "role": "assistant", "content": []}
        for kind, fields in {
            "message_start": {"message": message | {"model": request["model"], "usage": usage}},
            "content_block_start": {"index": 0, "content_block": block},
            "content_block_delta": {"index": 0, "delta": delta},
            "content_block_stop": {"index": 0},
            "message_delta": {
                "delta": {"stop_reason": "end_turn" if isinstance(reply, str) else "tool_use"},
                "usage": usage,
            },
            "message_stop": {},
        }.items():
            self.wfile.write(f"event: {kind}\ndata: {json.dumps({'type': kind} | fields)}\n\n".encode())


def start_loopback():
    with socket.socket() as control:
        fcntl.ioctl(control, _SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", _UP))


@contextmanager
def model(reply_to):
    """Gives the variables that send the client to it, and the list of the requests that it receives."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Model) as server:
        server.reply_to, server.requests = reply_to, []
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        variables = {
            "ANTHROPIC_API_KEY": "stand-in",
            "ANTHROPIC_BASE_URL": f"http://127.0.0.1:{server.server_port}",
            # On a busy machine the client would otherwise send its first request before the server has started.
            "CLAUDE_CODE_MCP_STARTUP_WAIT_MS": "30000",
            "MCP_CONNECT_TIMEOUT_MS": "30000",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }
        yield variables, server.requests
        server.shutdown()


def run(claude, arguments, replies):
    with model(lambda _: replies.pop(0) if replies else "Done.") as (variables, requests):
        command, environment = [claude, *arguments], os.environ | variables
        subprocess.run(command, env=environment, stdin=subprocess.DEVNULL, stdout=sys.stderr, check=True, timeout=60)
        return requests


if __name__ == "__main__":
    start_loopback()
    print(json.dumps([run(sys.argv[1], *each) for each in json.loads(sys.argv[2])]))
