"""SSH through the user's own `ssh`, chosen and called as git would, so that their keys, agent and config all apply."""

import os
import re
import shlex
import shutil
from functools import cached_property
from typing import NamedTuple
from urllib.parse import unquote

from gitstate.sync.transports.programs import output_of
from gitstate.sync.transports.protocol import PipeTransport

_ADVICE = {
    "Host key verification failed": "Connect once with ssh in a terminal, and check the host's key",
    "Permission denied": "The host did not accept your SSH key; a key with a passphrase must be in your agent",
}
_VARIANTS = ("ssh", "plink", "putty", "tortoiseplink", "simple")


class _Command(NamedTuple):
    words: list[str]
    variables: dict[str, str]
    program: str  # as the user wrote it, which tells what options it takes


def _shell() -> str | None:
    """The one that git would use. On Windows that comes with git."""
    if os.name == "posix":
        return "/bin/sh"
    git = shutil.which("git")
    folders = [os.path.join(os.path.dirname(os.path.dirname(git)), each) for each in ("usr/bin", "bin")] if git else []
    return shutil.which("sh", path=os.pathsep.join([*folders, os.environ.get("PATH", "")]))


def command_from(line: str, shell: str | None) -> _Command:
    """A shell command line that more arguments can follow. Without a shell, quotes and variables are still read."""
    words, variables = shlex.split(line), {}
    while len(words) > 1 and re.match(r"\w+=", words[0]):
        name, _, value = words.pop(0).partition("=")
        variables[name] = os.path.expandvars(value)
    if shell:
        return _Command([shell, "-c", f'{line} "$@"', "ssh"], {}, words[0])
    return _Command([os.path.expandvars(os.path.expanduser(word)) for word in words], variables, words[0])


class SshTransport(PipeTransport):
    @cached_property
    def _command(self) -> _Command:
        if (line := os.environ.get("GIT_SSH_COMMAND") or self.config.get("core.sshcommand")) and line.strip():
            try:
                return command_from(line, _shell())
            except ValueError as error:
                raise self.failure(f"your SSH command is not valid: {error}") from error
        program = os.environ.get("GIT_SSH") or "ssh"
        return _Command([program], {}, program)

    @cached_property
    def _destination(self) -> str:
        user = unquote(self.address.user.partition(":")[0])
        destination = (f"{user}@" if user else "") + self.address.host.strip("[]")
        if destination.startswith("-"):
            raise self.failure("a host's name cannot start with a hyphen")
        return destination

    def _settings(self) -> str | None:
        """What `ssh -G` says of the host, without connecting. None if the program is not OpenSSH."""
        words, variables, _ = self._command
        return output_of([*words, "-G", self._destination], self.folder, self.timeout, variables=variables)

    @cached_property
    def _variant(self) -> str:
        name = re.split(r"[/\\]", self._command.program)[-1].lower().removesuffix(".exe")
        for variant in (os.environ.get("GIT_SSH_VARIANT") or self.config.get("ssh.variant"), name):
            if variant in _VARIANTS:
                return variant
        return "simple" if self._settings() is None else "ssh"

    def real_host(self) -> str:
        """The host's name, if the address has an alias from the user's SSH config."""
        settings = self._settings() if self._variant == "ssh" else None
        found = re.search(r"(?m)^hostname (\S+)", settings or "")
        return (found[1] if found else self.address.host).lower()

    def _options(self) -> list[str]:
        port = self.address.port
        if self._variant == "ssh":
            quiet = ["-x", "-o", "BatchMode=yes", "-o", f"ConnectTimeout={int(self.timeout) + 1}"]
            return [*quiet, "-p", port] if port else quiet
        if self._variant != "simple":
            return ["-batch", "-P", port] if port else ["-batch"]
        if port:
            raise self.failure(f"{self._command.program} is not known to take a port. Set ssh.variant in git's config")
        return []

    def _command_for(self, service: str) -> tuple[list[str], dict[str, str]]:
        path = unquote(self.address.path) if "://" in self.url else self.address.path
        # Always in single quotes, as git does: restricted shells accept nothing else.
        path = re.sub("['!]", r"'\\\g<0>'", re.sub("^/~", "~", path))
        program = self.config.get(f"remote.origin.{service.replace('-', '')}") or f"git-{service}"
        words, variables, _ = self._command
        return [*words, *self._options(), self._destination, f"{program} '{path}'"], variables

    def _explain(self, error: Exception) -> str:
        said = super()._explain(error)
        return " ".join([said, *(advice for sign, advice in _ADVICE.items() if sign in said)])
