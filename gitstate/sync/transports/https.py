"""HTTPS, with credentials from the address, the environment or the user's git credential helper."""

import html
import netrc
import os
import re
import shutil
import subprocess
from contextlib import closing, suppress
from functools import cached_property
from typing import Any
from urllib.parse import unquote

import urllib3
from dulwich.client import GitClient, Urllib3HttpGitClient, get_credentials_from_store

from gitstate.sync.transports.base import LONGEST_TRANSFER
from gitstate.sync.transports.http_pool import HttpSettings, new_pool
from gitstate.sync.transports.programs import output_of
from gitstate.sync.transports.protocol import ProtocolTransport
from gitstate.text.addresses import parse_address
from gitstate.text.wording import one_line

_HOST_TOKENS = {"github.com": ("GH_TOKEN", "GITHUB_TOKEN"), "gitlab.com": ("GITLAB_TOKEN",)}
_LOOPBACK = ("localhost", "127.0.0.1", "[::1]")
_MOST_READ_OF_A_PAGE = 65536


class _NotGit(Exception):
    """The host answered with an error, or with a page for people."""

    def __init__(self, response: urllib3.BaseHTTPResponse) -> None:
        self.status = response.status
        self.source = (response.get_redirect_location() or response.url or "").partition("/info/refs")[0]
        is_a_page = "html" in response.headers.get("Content-Type", "")
        with closing(response):
            words = response.read(_MOST_READ_OF_A_PAGE).decode(errors="replace")
        if is_a_page:
            words = html.unescape(re.sub(r"(?is)<(script|style)\b.*?(?:</\1>|\Z)|<[^<>]*>", " ", words))
        self.words = one_line(" ".join(words.split()), 300 if is_a_page else 800)


class _GitOnlyPool(urllib3.PoolManager):
    """Raises _NotGit before dulwich sees such an answer, because dulwich drops what the host said."""

    def __init__(self, pool: urllib3.PoolManager, timeout: float, *, follows_redirects: bool) -> None:
        super().__init__(headers=pool.headers)
        self._pool, self._timeout, self._follows_redirects = pool, timeout, follows_redirects

    def request(self, method: str, url: str, *arguments: Any, **options: Any) -> urllib3.BaseHTTPResponse:
        # The transport's deadline knows how long an upload may take. This only frees a thread that it abandoned.
        options["timeout"] = self._timeout + 1 if method == "GET" else self._timeout * LONGEST_TRANSFER
        options["retries"] = urllib3.Retry(total=None, connect=0, read=0, other=0, redirect=5)
        response = self._pool.request(method, url, *arguments, redirect=self._follows_redirects, **options)
        if response.status != 200 or not response.headers.get("Content-Type", "").startswith("application/x-git-"):
            raise _NotGit(response)
        return response

    def clear(self) -> None:
        self._pool.clear()


class HttpsTransport(ProtocolTransport):
    def _new_pool(self, *, is_anonymous: bool) -> _GitOnlyPool:
        settings = HttpSettings(self.config, self.url)
        if settings.get("pinnedpubkey") and not is_anonymous:
            raise self.failure("http.pinnedPubkey is set, which gitstate cannot check. Use SSH or http.sslCAInfo")
        pool = new_pool(settings, is_anonymous=is_anonymous)
        return _GitOnlyPool(pool, self.timeout, follows_redirects=is_anonymous or settings.is_on("followredirects"))

    @cached_property
    def _signed_in(self) -> Urllib3HttpGitClient:
        if self.address.scheme == "http" and self.address.host not in _LOOPBACK:
            raise self.failure("plain HTTP would expose your states and your password. Use https")
        pool = self._new_pool(is_anonymous=False)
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
        return self._from_helper(user) or self._from_netrc(user) or (user or None, None)

    def _from_helper(self, user: str) -> tuple[str, str] | None:
        if not (git := shutil.which("git")):
            # Helpers are git's programs. Without git, only its plain credentials file can be read.
            return next(iter(get_credentials_from_store(self.address.scheme, self.address.host, user or None)), None)
        command = [git, "--git-dir", self.config.git_dir, "credential", "fill"]
        answer = output_of(command, self.folder, self.timeout * 0.9, f"url={self.url}\n\n") or ""
        fields = dict(line.split("=", 1) for line in answer.splitlines() if "=" in line)
        return (fields.get("username", ""), fields["password"]) if "password" in fields else None

    def _from_netrc(self, user: str) -> tuple[str, str] | None:
        with suppress(OSError, netrc.NetrcParseError):
            entry = netrc.netrc(os.path.expanduser("~/.netrc")).authenticators(self.address.host)
            if entry and user in ("", entry[0]):
                return entry[0], entry[2]
        return None

    def is_public(self) -> bool | None:
        """Whether the repository can be read without credentials; None if that cannot be told."""
        try:
            with self._new_pool(is_anonymous=True) as pool:
                listing = f"{self.shown.rstrip('/')}/info/refs?service=git-upload-pack"
                pool.request("GET", listing, preload_content=False).close()
        except _NotGit as answer:
            # A 403 or a sign-in page can come from a rate limit or a web filter, and so proves nothing.
            return False if answer.status in (401, 404) else None
        except urllib3.exceptions.HTTPError, OSError, ValueError:
            return None
        return True

    def _explain(self, error: Exception) -> str:
        if isinstance(error, subprocess.TimeoutExpired):
            return "timed out waiting for the git credential helper"
        if not isinstance(error, _NotGit):
            return str(getattr(error.__cause__, "reason", None) or error)
        said = f'. It said: "{error.words}"' if error.words else ""
        source = parse_address(error.source)
        # Credentials do not follow a redirect to another host.
        if error.status != 200 and source.host and (source.host, source.port) != (self.address.host, self.address.port):
            return f"it redirects to {error.source}. If you trust that, set it with `gitstate remote`"
        if error.status == 401:
            cause = "the user name or password was refused" if any(self.secrets) else "no credentials were found"
            return (
                f"authentication failed (HTTP 401): {cause}{said}. Use a git credential helper, or set GITSTATE_TOKEN"
            )
        if error.status == 403:
            return "access was denied (HTTP 403)" + (said or ". Check that your token may write to the repository")
        if error.status == 404:
            return f"there is no such repository, or your account cannot see it (HTTP 404){said}"
        if error.status == 200:
            return f"the answer is not git's; a sign-in page or a proxy may be in the way{said}"
        return f"the request failed (HTTP {error.status}){said}"

    def close(self) -> None:
        if client := self.__dict__.pop("_signed_in", None):
            client.pool_manager.clear()
