"""What a transport starts: ssh, git and credential helpers. None can prompt, and none outlives gitstate."""

import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import closing, suppress
from typing import Any

_NO_PROMPTS = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
}
# Set when git runs one of our hooks. They describe the user's repository, not the store.
_OF_ANOTHER_REPOSITORY = ("GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE")

if sys.platform == "win32":
    import win32api
    import win32con
    import win32job

    _APART = subprocess.CREATE_NO_WINDOW

    def _tie_to_this_process(child: subprocess.Popen[bytes]) -> Callable[[], None]:
        """Windows ends a job's processes when its last handle closes."""
        job: Any = win32job.CreateJobObject(None, "")  # type: ignore[func-returns-value]
        limits = win32job.QueryInformationJobObject(job, win32job.JobObjectExtendedLimitInformation)
        limits["BasicLimitInformation"]["LimitFlags"] |= win32job.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
        win32job.SetInformationJobObject(job, win32job.JobObjectExtendedLimitInformation, limits)
        with suppress(win32api.error):  # it has ended already
            access = win32con.PROCESS_SET_QUOTA | win32con.PROCESS_TERMINATE
            win32job.AssignProcessToJobObject(job, win32api.OpenProcess(access, False, child.pid))
        return lambda: job.Close()

else:
    _APART = 0

    def _tie_to_this_process(child: subprocess.Popen[bytes]) -> Callable[[], None]:
        """A shell waits on a pipe from this process, which closes however this process ends, SIGKILL included."""
        watcher = subprocess.Popen(
            ["/bin/sh", "-c", f"read nothing; kill -KILL -{child.pid}"],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )

        def end() -> None:
            if child.poll() is None:
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(child.pid, signal.SIGKILL)
            watcher.kill()
            watcher.communicate()

        return end


class Program:
    """A running program with pipes to and from it. Closing it ends it, and whatever it started."""

    def __init__(self, command: list[str], folder: str, variables: dict[str, str] | None = None) -> None:
        inherited = {name: value for name, value in os.environ.items() if name not in _OF_ANOTHER_REPOSITORY}
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115 (a pipe could fill and block)
        # A session of its own has no terminal, so not even a jump host can prompt.
        self.process = subprocess.Popen(
            command,
            bufsize=0,
            cwd=folder,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._errors,
            env=inherited | _NO_PROMPTS | (variables or {}),
            start_new_session=True,
            creationflags=_APART,
        )
        self._end = _tie_to_this_process(self.process)

    def complaints(self) -> str:
        self._errors.seek(0)
        return self._errors.read().decode(errors="replace").strip()

    def close(self) -> None:
        if not self._errors.closed:
            self._errors.close()
            self._end()
            self.process.wait()


def output_of(
    command: list[str], folder: str, timeout: float, given: str = "", variables: dict[str, str] | None = None
) -> str | None:
    """None if the program fails. Raises subprocess.TimeoutExpired."""
    with closing(Program(command, folder, variables)) as program:
        output = program.process.communicate(given.encode(), timeout)[0]
        return None if program.process.returncode else output.decode(errors="replace")
