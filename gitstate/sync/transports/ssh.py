"""SSH through the user's own `ssh`, so that their keys, agent, config and known hosts all apply."""

import os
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


class _Vendor(SSHVendor):
    def __init__(self, program: list[str]) -> None:
        self._program = program
        self.process: subprocess.Popen[bytes] | None = None
        self.errors = tempfile.TemporaryFile()  # noqa: SIM115 (a pipe could fill and block; closed by the transport)

    def run_command(self, host: str, command: bytes, *_: Any, **__: Any) -> SubprocessWrapper:
        # A session of its own has no terminal, so not even a jump host can prompt.
        self.process = subprocess.Popen(
            [*self._program, "--", host, os.fsdecode(command)],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self.errors,
            env=without_prompts(),
            start_new_session=True,
        )
        return SubprocessWrapper(self.process)


class SshTransport(ProtocolTransport):
    _vendor: _Vendor | None = None

    def _client(self) -> tuple[GitClient, str]:
        self.close()
        command = os.environ.get("GIT_SSH_COMMAND")
        with suppress(KeyError):
            command = command or stacked_config(self.config_path).get(b"core", b"sshCommand").decode()
        program, *own_options = map(os.path.expanduser, shlex.split(command or "ssh", posix=os.name != "nt"))
        user, port = self.address.user.partition(":")[0], self.address.port
        options = ["-x", "-o", "BatchMode=yes", "-o", f"ConnectTimeout={int(self.timeout) + 1}"]
        options += ["-l", user] * bool(user) + ["-p", port] * bool(port)
        self._vendor = _Vendor([program, *own_options, *options])
        client = SSHGitClient(self.address.host.strip("[]"), vendor=self._vendor, report_activity=self.alive)
        return client, self.address.path

    def _explain(self, error: Exception) -> str:
        if isinstance(error, FileNotFoundError) and self._vendor and not self._vendor.process:
            return f"the program {error.filename or 'ssh'} is not installed"
        said = ""
        if self._vendor:
            self._vendor.errors.seek(0)
            said = self._vendor.errors.read().decode(errors="replace").strip()[-300:]
        advice = [advice for sign, advice in _ADVICE.items() if sign in said]
        return " ".join([said or super()._explain(error), *advice])

    def close(self) -> None:
        vendor, self._vendor = self._vendor, None
        if vendor and vendor.process and vendor.process.poll() is None:
            if sys.platform == "win32":
                vendor.process.kill()
            else:
                with suppress(ProcessLookupError):
                    os.killpg(vendor.process.pid, signal.SIGKILL)
            vendor.process.wait()
        if vendor:
            vendor.errors.close()
