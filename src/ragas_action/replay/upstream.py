"""Sends the application's requests on, by the route that its own client would have taken."""

from collections.abc import Mapping

import aiohttp
from multidict import CIMultiDict
from yarl import URL

from ragas_action.http import open_session, proxy_variable

_ONE_HOP = {
    *("connection", "keep-alive", "te", "trailer", "transfer-encoding", "upgrade", "expect", "host"),
    *("proxy-authorization", "proxy-connection", "accept-encoding", "content-encoding", "content-length"),
}
"""Each side of the proxy has its own connection, and its own compression."""


def end_to_end(headers: Mapping[str, str]) -> CIMultiDict[str]:
    return CIMultiDict((name, value) for name, value in headers.items() if name.lower() not in _ONE_HOP)


def bypassing_proxies(env: Mapping[str, str]) -> dict[str, str]:
    """Variables that keep the application from sending its loopback requests, and keys, to a web proxy."""
    if not any(proxy_variable(name, env) for name in ("http_proxy", "https_proxy", "all_proxy")):
        return {}
    known = proxy_variable("no_proxy", env)
    hosts = known if known == "*" else f"{known},127.0.0.1".lstrip(",")
    return {"NO_PROXY": hosts, "no_proxy": hosts}


class UpstreamClient:
    """Time limits, redirects and cookies are left to the application."""

    def __init__(self, env: Mapping[str, str]) -> None:
        self._env = env
        self._sessions: dict[str, aiohttp.ClientSession] = {}

    async def send(
        self, method: str, origin: str, target: str, headers: Mapping[str, str], content: bytes
    ) -> aiohttp.ClientResponse:
        if origin not in self._sessions:
            unasked = ("Accept", "Content-Type", "User-Agent")
            self._sessions[origin] = open_session(origin, self._env, skip_auto_headers=unasked)
        return await self._sessions[origin].request(
            method,
            URL(origin + target, encoded=True),
            headers=end_to_end(headers),
            data=content or None,
            allow_redirects=False,
        )

    async def close(self) -> None:
        for session in self._sessions.values():
            await session.close()
