"""Connections as git's `http.*` settings and variables ask for them: the proxy, the certificates and the headers."""

import ipaddress
import os
import ssl
from contextlib import suppress
from fnmatch import fnmatchcase
from urllib.parse import unquote, urlsplit

import truststore
import urllib3
from dulwich.client import default_user_agent_string
from urllib3.contrib.socks import SOCKSProxyManager

from gitstate.git.config import Config, is_true

_USUAL_PORTS = {"http": 80, "https": 443}
_USUAL_PROXY_PORT = 1080
_VARIABLES = {
    "sslcainfo": "GIT_SSL_CAINFO",
    "sslcapath": "GIT_SSL_CAPATH",
    "sslcert": "GIT_SSL_CERT",
    "sslkey": "GIT_SSL_KEY",
    "useragent": "GIT_HTTP_USER_AGENT",
}


def _closeness(pattern: str, url: str) -> tuple[int, int, bool] | None:
    """How closely the address in `http.<address>.*` matches a URL; None if it does not."""
    if not pattern:
        return 0, 0, False
    try:
        wanted, real = urlsplit(pattern), urlsplit(url)
        ports = [each.port or _USUAL_PORTS.get(each.scheme) for each in (wanted, real)]
    except ValueError:
        return None
    host, real_host, path = wanted.hostname or "", real.hostname or "", wanted.path.rstrip("/")
    is_a_match = (
        (wanted.scheme, ports[0]) == (real.scheme, ports[1])
        and (host == real_host or (host.count(".") == real_host.count(".") and fnmatchcase(real_host, host)))
        and f"{real.path}/".startswith(f"{path}/")
        and wanted.username in (None, real.username)
    )
    return (len(host), len(path), bool(wanted.username)) if is_a_match else None


class HttpSettings:
    def __init__(self, config: Config, url: str) -> None:
        self._config, self._url = config, url

    def all(self, name: str) -> list[str]:
        """A value is passed over once one for a closer address has been seen."""
        values, closest = [], (0, 0, False)
        for key, value in self._config.values:
            if key.startswith("http.") and key.endswith(f".{name}"):
                closeness = _closeness(key.removesuffix(f".{name}").removeprefix("http").removeprefix("."), self._url)
                if closeness and closeness >= closest:
                    closest = closeness
                    values.append(value)
        return values

    def get(self, name: str) -> str | None:
        return os.environ.get(_VARIABLES.get(name, "")) or next(reversed(self.all(name)), None)

    def is_on(self, name: str) -> bool:
        """For a setting that is on by default."""
        value = self.get(name)
        return value is None or is_true(value)

    def path(self, name: str) -> str | None:
        value = self.get(name)
        return os.path.expanduser(value) if value else None

    def proxy(self) -> str:
        """Empty for none. A setting wins over the variables, and one in lower case over one in capitals."""
        address = urlsplit(self._url)
        names = ("https_proxy", "HTTPS_PROXY") if address.scheme == "https" else ("http_proxy",)
        choices = [self._config.get("remote.origin.proxy"), self.get("proxy")]
        choices += map(os.environ.get, (*names, "all_proxy", "ALL_PROXY"))
        proxy = next((choice for choice in choices if choice is not None), "")
        exceptions = os.environ.get("no_proxy", os.environ.get("NO_PROXY", ""))
        is_exempt = any(_covers(each, address.hostname or "") for each in exceptions.replace(",", " ").split())
        if not proxy or exceptions == "*" or is_exempt:
            return ""
        return proxy if "://" in proxy else f"http://{proxy}"

    def tls(self, *, is_anonymous: bool) -> ssl.SSLContext:
        file, folder = self.path("sslcainfo"), self.path("sslcapath")
        # Git for Windows names a bundle in its own config, and ignores it when told to use the system's store.
        if (file or folder) and self.get("sslbackend") != "schannel":
            context = ssl.create_default_context(cafile=file, capath=folder)
            context.verify_flags &= ~ssl.VERIFY_X509_STRICT  # curl accepts certificates that this refuses
        else:
            context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        if "GIT_SSL_NO_VERIFY" in os.environ or not self.is_on("sslverify"):
            context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
            urllib3.disable_warnings(urllib3.exceptions.InsecureRequestWarning)
        if not is_anonymous and (certificate := self.path("sslcert")):
            context.load_cert_chain(certificate, self.path("sslkey"), password="")
        return context

    def headers(self, *, is_anonymous: bool) -> dict[str, str]:
        extra: dict[str, str] = {}
        for line in () if is_anonymous else self.all("extraheader"):  # one may carry a token
            name, _, value = line.partition(":")
            extra = extra | {name: value.strip()} if line else {}
        return {"User-Agent": self.get("useragent") or default_user_agent_string()} | extra


def _covers(exception: str, host: str) -> bool:
    """Whether an entry of `no_proxy` is for this host."""
    try:
        number = ipaddress.ip_address(host)
    except ValueError:
        return f".{host}".endswith(f".{exception.strip('.').lower()}")
    with suppress(ValueError):
        return number in ipaddress.ip_network(exception, strict=False)
    return False


def new_pool(settings: HttpSettings, *, is_anonymous: bool) -> urllib3.PoolManager:
    context, headers = settings.tls(is_anonymous=is_anonymous), settings.headers(is_anonymous=is_anonymous)
    if not (proxy := settings.proxy()):
        return urllib3.PoolManager(headers=headers, ssl_context=context)
    address = urlsplit(proxy)
    host = address.netloc.rpartition("@")[2]
    if not address.port:
        host += f":{443 if address.scheme == 'https' else _USUAL_PROXY_PORT}"
    user, password = unquote(address.username or ""), unquote(address.password or "")
    if address.scheme.startswith("socks"):
        scheme = "socks4" if address.scheme == "socks" else address.scheme
        return SOCKSProxyManager(
            f"{scheme}://{host}", user or None, password or None, headers=headers, ssl_context=context
        )
    return urllib3.ProxyManager(
        f"{address.scheme}://{host}",
        headers=headers,
        proxy_headers=urllib3.make_headers(proxy_basic_auth=f"{user}:{password}") if user else None,
        proxy_ssl_context=truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT) if address.scheme == "https" else None,
        ssl_context=context,
    )
