"""HTTPS, with credentials from the address, the environment or the user's git credential helper."""

import os
import shutil
import subprocess
from functools import cached_property
from urllib.parse import unquote

import urllib3
from dulwich.client import (
    GitClient,
    HTTPUnauthorized,
    Urllib3HttpGitClient,
    default_urllib3_manager,
    get_credentials_from_store,
)
from dulwich.errors import GitProtocolError, NotGitRepository

from gitstate.git.config import stacked_config
from gitstate.sync.transports.base import without_prompts
from gitstate.sync.transports.protocol import ProtocolTransport

_HOST_TOKENS = {"github.com": ("GH_TOKEN", "GITHUB_TOKEN"), "gitlab.com": ("GITLAB_TOKEN",)}
_LOOPBACK = ("localhost", "127.0.0.1", "[::1]")


class HttpsTransport(ProtocolTransport):
    def _new_pool(self) -> urllib3.PoolManager:
        if self.address.scheme == "http" and self.address.host not in _LOOPBACK:
            raise self.failure("plain HTTP would expose your states and your password. Use https")
        pool = default_urllib3_manager(stacked_config(self.config_path), base_url=self.shown, timeout=self.timeout + 1)
        assert isinstance(pool, urllib3.PoolManager)
        pool.connection_pool_kw["retries"] = urllib3.Retry(total=None, connect=0, read=0, other=0, redirect=3)
        if authorities := os.environ.get("GIT_SSL_CAINFO"):
            pool.connection_pool_kw["ca_certs"] = pool.connection_pool_kw["ca_certs"] or authorities
        return pool

    @cached_property
    def _signed_in(self) -> Urllib3HttpGitClient:
        pool = self._new_pool()
        user, password = self._credentials()
        self.secrets.append(password or "")
        return Urllib3HttpGitClient(
            self.shown, pool_manager=pool, username=user, password=password, report_activity=self.alive
        )

    def _client(self, service: str) -> tuple[GitClient, str]:
        return self._signed_in, self.address.path

    def _credentials(self) -> tuple[str | None, str | None]:
        user, _, password = map(unquote, self.address.user.partition(":"))
        if password:
            return user, password
        for variable in ("GITSTATE_TOKEN", *_HOST_TOKENS.get(self.address.host.lower(), ())):
            if token := os.environ.get(variable):
                return user or os.environ.get("GITSTATE_USERNAME") or "x-access-token", token.strip()
        return self._from_helper(user) or (user or None, None)

    def _from_helper(self, user: str) -> tuple[str, str] | None:
        if not (git := shutil.which("git")):
            # Helpers are git's programs. Without git, only its plain credentials file can be read.
            return next(iter(get_credentials_from_store(self.address.scheme, self.address.host, user or None)), None)
        answer = subprocess.run(
            [git, "--git-dir", os.path.dirname(self.config_path), "credential", "fill"],
            input=f"url={self.url}\n\n".encode(),
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=without_prompts(),
            timeout=self.timeout * 0.9,
            start_new_session=True,
            check=False,
        )
        fields = dict(line.partition("=")[::2] for line in answer.stdout.decode(errors="replace").splitlines())
        return (fields.get("username", ""), fields["password"]) if "password" in fields else None

    def is_public(self) -> bool | None:
        """Whether the repository can be read without credentials; None if that cannot be told."""
        pool = self._new_pool()
        pool.headers = {"User-agent": pool.headers["User-agent"]}  # `http.extraHeader` may carry a token
        try:
            Urllib3HttpGitClient(self.shown, pool_manager=pool).get_refs(self.address.path.encode(), protocol_version=0)
        except (HTTPUnauthorized, NotGitRepository):
            return False
        except (GitProtocolError, OSError) as error:
            return False if "resp 403" in str(error) else None
        finally:
            pool.clear()
        return True

    def _explain(self, error: Exception) -> str:
        if isinstance(error, HTTPUnauthorized):
            cause = "the user name or password was refused" if any(self.secrets) else "no credentials were found"
            return f"authentication failed (HTTP 401): {cause}. Use a git credential helper, or set GITSTATE_TOKEN"
        if isinstance(error, NotGitRepository):
            return "there is no such repository, or your account cannot see it (HTTP 404)"
        if isinstance(error, subprocess.TimeoutExpired):
            return "timed out waiting for the git credential helper"
        if "resp 403" in str(error):
            return "access was denied (HTTP 403). Check that your token may write to the repository"
        return str(getattr(error.__cause__, "reason", None) or error)

    def close(self) -> None:
        if client := self.__dict__.pop("_signed_in", None):
            client.pool_manager.clear()
