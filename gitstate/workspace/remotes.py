"""A working repository's remotes, by the identities that every clone of it has in common."""

import os
import re
from hashlib import sha256

from gitstate.errors import GitstateError
from gitstate.store.layout import Layout
from gitstate.store.settings import remembered

_SSH_SECONDS = 2


def remotes_of(layout: Layout, common_dir: str) -> tuple[list[str], list[str]]:
    """The spellings of `origin`, and those of the other remotes. They are remembered in a cache file."""
    ssh_config = os.path.expanduser("~/.ssh/config")
    name = f"remotes-{sha256(os.fsencode(common_dir)).hexdigest()[:16]}"
    sources = [f"{common_dir}/config", *map(os.path.realpath, (ssh_config, os.path.expanduser("~/.gitconfig")))]
    found = remembered(layout, name, sources, lambda: _read(common_dir, ssh_config))
    return found.get("origin", "").splitlines(), found.get("others", "").splitlines()


def _read(common_dir: str, ssh_config: str) -> dict[str, str]:
    from gitstate.git.config import Config, read_config
    from gitstate.text.addresses import repository_identity

    try:
        own, config = read_config(f"{common_dir}/config"), Config(common_dir)
    except GitstateError:
        return {"origin": "", "others": ""}

    def spellings(url: str) -> list[str]:
        """As written too: the host behind a name may be only this machine's way round a firewall."""
        rewritten = config.rewritten(url)
        urls = (_without_alias(rewritten, ssh_config), rewritten, url)
        return list(dict.fromkeys(filter(None, map(repository_identity, urls))))

    urls = [url for key, url in own.items() if re.fullmatch(r"remote\..*\.url", key)]
    origin = own.get("remote.origin.url") or next(iter(urls), "")
    others = [spelling for url in urls if url != origin for spelling in spellings(url)]
    return {"origin": "\n".join(spellings(origin)), "others": "\n".join(others)}


def _without_alias(url: str, ssh_config: str) -> str:
    """`ssh -G` prints the settings for a host, and connects to nothing."""
    from gitstate.text.addresses import parse_address

    address = parse_address(url)
    if address.scheme != "ssh" or not os.path.isfile(ssh_config):
        return url
    import subprocess

    command = ["ssh", "-G", "-F", ssh_config, "--", address.host]
    try:
        answer = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_SSH_SECONDS).stdout
    except OSError, ValueError, subprocess.TimeoutExpired:
        return url
    host = re.search(r"(?m)^hostname (\S+)", answer.decode(errors="replace"))
    return f"ssh://{host[1]}/{address.path}" if host else url
