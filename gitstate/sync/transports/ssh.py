"""SSH through the user's own `ssh`, so that their keys, agent, config and known hosts all apply."""

import os
import re
import shlex
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from typing import Any

from dulwich.client import GitClient, SSHGitClient, SSHVendor, SubprocessWrapper

from gitstate.git.config import stacked_config
from gitstate.sync.transports.base import without_prompts
from gitstate.sync.transports.protocol import ProtocolTransport

_ADVICE = {
    "Host key verification failed": "Connect once with ssh in a terminal, and check the host's key",
    "Permission denied": "The host did not accept your SSH key; a key with a passphrase must be in your agent",
}


class _Connection(SSHVendor):
    """One `ssh` process, started at once and handed to dulwich when it asks for one."""

    def __init__(self, command: list[str]) -> None:
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115 (a pipe could fill and block)
        # A session of its own has no terminal, so not even a jump host can prompt.
        self._process = subprocess.Popen(
            command,
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._errors,
            env=without_prompts(),
            start_new_session=True,
        )

    def run_command(self, *_: Any, **__: Any) -> SubprocessWrapper:
        return SubprocessWrapper(self._process)

    def complaints(self) -> str:
        self._errors.seek(0)
        return self._errors.read().decode(errors="replace").strip()[-300:]

    def close(self) -> None:
        if self._process.poll() is None:
            if sys.platform == "win32":
                self._process.kill()
            else:
                with suppress(ProcessLookupError):
                    os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()
        self._errors.close()


class SshTransport(ProtocolTransport):
    _current: _Connection | None = None
    _for_push: _Connection | None = None

    def _connect(self, service: str) -> _Connection:
        command = os.environ.get("GIT_SSH_COMMAND")
        with suppress(KeyError):
            command = command or stacked_config(self.config_path).get(b"core", b"sshCommand").decode()
        program, *options = map(os.path.expanduser, shlex.split(command or "ssh", posix=os.name != "nt"))
        user, port = self.address.user.partition(":")[0], self.address.port
        options += ["-x", "-o", "BatchMode=yes", "-o", f"ConnectTimeout={int(self.timeout) + 1}"]
        options += ["-l", user] * bool(user) + ["-p", port] * bool(port)
        # Always in single quotes, as git does: restricted shells accept nothing else.
        path = re.sub("['!]", r"'\\\g<0>'", re.sub("^/~", "~", self.address.path))
        try:
            return _Connection([program, *options, "--", self.address.host.strip("[]"), f"git-{service} '{path}'"])
        except FileNotFoundError:
            raise self.failure(f"the program {program} is not installed") from None

    def expect_push(self) -> None:
        self._for_push = self._connect("receive-pack")

    def _client(self, service: str) -> tuple[GitClient, str]:
        if self._current:
            self._current.close()
        if service == "receive-pack" and self._for_push:
            self._current, self._for_push = self._for_push, None
        else:
            self._current = self._connect(service)
        return SSHGitClient(self.address.host, vendor=self._current, report_activity=self.alive), self.address.path

    def _explain(self, error: Exception) -> str:
        said = self._current.complaints() if self._current else ""
        advice = [advice for sign, advice in _ADVICE.items() if sign in said]
        return " ".join([said or super()._explain(error), *advice])

    def close(self) -> None:
        for connection in filter(None, (self._current, self._for_push)):
            connection.close()
        self._current = self._for_push = None
