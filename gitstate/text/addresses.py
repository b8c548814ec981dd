"""Addresses of git remotes."""

import re
from typing import NamedTuple

_URL = (
    r"(?i)(?P<scheme>[a-z][a-z+]+)://(?:(?P<user>[^/]*)@)?(?P<host>\[[^\]]*\]|[^/:]*)"
    r"(?::(?P<port>[0-9]{0,5}))?(?P<path>/.*)?"
)
_SCP = r"(?:(?P<user>[^/@]*)@)?(?P<host>\[[^\]]*\]|[^/\\:]{2,}):(?!//)(?P<path>.*)"


class Address(NamedTuple):
    scheme: str  # ssh, https, http, file, or one that gitstate does not speak
    user: str  # with any password
    host: str
    port: str
    path: str


def parse_address(url: str) -> Address:
    if found := re.fullmatch(_URL, url):
        scheme = found["scheme"].lower().removeprefix("git+").removesuffix("+git")
        return Address(scheme, found["user"] or "", found["host"], found["port"] or "", found["path"] or "")
    if found := re.fullmatch(_SCP, url):
        return Address("ssh", found["user"] or "", found["host"], "", found["path"])
    return Address("file", "", "", "", url)


def without_credentials(url: str) -> str:
    """Safe to show. Over HTTP the user name goes too: it is often the token."""
    return re.sub(r"(?i)(ssh://[^/:@]*):.*@", r"\1@", re.sub(r"(?i)(https?://).*@", r"\1", url))


def repository_identity(url: str) -> str:
    """The same for the SSH and HTTPS spellings of one repository; empty for a path, which names nothing elsewhere."""
    address = parse_address(without_credentials(url))
    if not address.host:
        return ""
    path = address.path.partition("?")[0].strip("/").removesuffix(".git")
    return f"{address.host.lower().removeprefix('ssh.').removeprefix('www.')}/{path.lower()}"
