"""Sends the application's requests on, by the route that its own client would have taken."""

import ssl
from collections.abc import Mapping
from contextlib import suppress
from functools import cache, cached_property
from urllib.request import proxy_bypass_environment  # type: ignore[attr-defined]

import aiohttp
import certifi
from multidict import CIMultiDict
from yarl import URL

_CERTIFICATE_FILES = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "NODE_EXTRA_CA_CERTS")
_ONE_HOP = {
    *("connection", "keep-alive", "te", "trailer", "transfer-encoding", "upgrade", "expect", "host"),
    *("proxy-authorization", "proxy-connection", "accept-encoding", "content-encoding", "content-length"),
}
"""Each side of the proxy has its own connection, and its own compression."""


def end_to_end(headers: Mapping[str, str]) -> CIMultiDict[str]:
    return CIMultiDict((name, value) for name, value in headers.items() if name.lower() not in _ONE_HOP)


def bypassing_proxies(env: Mapping[str, str]) -> dict[str, str]:
    """Variables that keep the application from sending its loopback requests, and keys, to a web proxy."""
    if not _proxies(env).keys() & {"http", "https", "all"}:
        return {}
    known = _proxies(env).get("no", "")
    return dict.fromkeys(
        ("NO_PROXY", "no_proxy"), known if known == "*" else f"{known},127.0.0.1".lstrip(",")
    )


def _proxies(env: Mapping[str, str]) -> dict[str, str]:
    schemes = ("http", "https", "all", "no")
    named = {name: env.get(f"{name}_proxy") or env.get(f"{name.upper()}_PROXY") for name in schemes}
    return {name: value for name, value in named.items() if value}


class UpstreamClient:
    """Time limits, redirects and cookies are left to the application."""

    def __init__(self, env: Mapping[str, str]) -> None:
        self._env = env
        self._proxy_for = cache(self._find_proxy)

    @cached_property
    def _session(self) -> aiohttp.ClientSession:
        """Built on the event loop that first uses it."""
        return aiohttp.ClientSession(
            # Idle connections are closed before the five seconds at which many servers close them.
            connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=4),
            timeout=aiohttp.ClientTimeout(),
            cookie_jar=aiohttp.DummyCookieJar(),
            skip_auto_headers=("Accept", "Content-Type", "User-Agent"),
            max_field_size=1 << 16,
        )

    async def send(
        self, method: str, origin: str, target: str, headers: Mapping[str, str], content: bytes
    ) -> aiohttp.ClientResponse:
        return await self._session.request(
            method,
            URL(origin + target, encoded=True),
            headers=end_to_end(headers),
            data=content or None,
            allow_redirects=False,
            proxy=self._proxy_for(origin),
            ssl=self._certificates if origin.startswith("https") else True,
        )

    async def close(self) -> None:
        await self._session.close()

    def _find_proxy(self, origin: str) -> str | None:
        proxies, (scheme, _, host) = _proxies(self._env), origin.partition("://")
        proxy = proxies.get(scheme) or proxies.get("all")
        if not proxy or proxy_bypass_environment(host, proxies):
            return None
        return proxy if "://" in proxy else f"http://{proxy}"

    @cached_property
    def _certificates(self) -> ssl.SSLContext:
        context = ssl.create_default_context()
        for path in filter(None, [certifi.where(), *map(self._env.get, _CERTIFICATE_FILES)]):
            with suppress(OSError):  # another client's variable may be stale; a server then fails the check
                context.load_verify_locations(path)
        return context
