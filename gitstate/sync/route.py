"""Where fetches come from and pushes go, after git's `insteadOf`, `pushInsteadOf` and `pushurl`."""

from gitstate.git.config import Config
from gitstate.store.vault import Vault
from gitstate.sync.transports import open_transport
from gitstate.sync.transports.base import Transport


class Route:
    def __init__(self, vault: Vault, url: str | None = None) -> None:
        """For the store's remote, or for an address that is to become it."""
        self.config = config = Config(vault.layout.git_dir, url)
        self.timeout = vault.settings.number("timeout")
        urls, push_urls = config.all("remote.origin.url") or [""], config.all("remote.origin.pushurl")
        if url is not None and url != urls[0]:
            urls, push_urls = [url], []
        self.url = urls[0]  # as the user wrote it
        self.fetch_url = config.rewritten(self.url)
        # By each address that pushes go to, the one that the user wrote.
        self.push_urls = {config.rewritten(each): each for each in push_urls} or {
            self._for_pushing(each): each for each in urls
        }

    def _for_pushing(self, url: str) -> str:
        rewritten = self.config.rewritten(url, "pushinsteadof")
        return self.config.rewritten(url) if rewritten == url else rewritten

    def open(self, url: str | None = None) -> Transport:
        """By default, where fetches come from."""
        return open_transport(url or self.fetch_url, self.config, self.timeout)
