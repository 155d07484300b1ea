"""Sends the application's requests on, by the route that its own client would have taken."""

import json
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import aiohttp
from aiohttp import web
from multidict import CIMultiDict
from yarl import URL

from ragas_action.plumbing.http import open_session, proxy_variable

_ONE_HOP = {
    *("connection", "keep-alive", "te", "trailer", "transfer-encoding", "upgrade", "expect", "host"),
    *("proxy-authorization", "proxy-connection", "accept-encoding", "content-encoding", "content-length"),
}
"""Each side of the proxy has its own connection, and its own compression."""
LEFT_TO_THE_APPLICATION = ("Accept", "Content-Type", "User-Agent")
"""Headers that aiohttp would add by itself."""
_MAX_KEPT_BYTES = 64 << 20
_USAGE_EVENT = re.compile(rb'(?m)^data:(?=.*"choices": ?\[\])(?=.*"usage": ?\{).*\n')


def end_to_end(headers: Mapping[str, str]) -> CIMultiDict[str]:
    return CIMultiDict((name, value) for name, value in headers.items() if name.lower() not in _ONE_HOP)


def bypassing_proxies(env: Mapping[str, str]) -> dict[str, str]:
    """Variables that keep the application from sending its loopback requests, and keys, to a web proxy."""
    if not any(proxy_variable(name, env) for name in ("http_proxy", "https_proxy", "all_proxy")):
        return {}
    known = proxy_variable("no_proxy", env)
    hosts = known if known == "*" else f"{known},127.0.0.1".lstrip(",")
    return {"NO_PROXY": hosts, "no_proxy": hosts}


@dataclass
class Received:
    """A reply, as far as it has come."""

    status: int = 0
    content_type: str = ""
    content: bytearray = field(default_factory=bytearray)
    first_seconds: float = 0.0
    seconds: float = 0.0
    is_cut: bool = False
    """The upstream broke off, or `content` is only the start of a huge reply."""
    has_added_usage: bool = False
    """The proxy asked for the stream's usage, and the application did not."""

    def as_asked(self, lines: bytes) -> bytes:
        """Whole lines of the reply, without the event that only the proxy asked for."""
        return _USAGE_EVENT.sub(b"", lines) if self.has_added_usage else lines


class UpstreamClient:
    """Time limits, redirects and cookies are left to the application."""

    def __init__(self, env: Mapping[str, str]) -> None:
        self._env = env
        self._sessions: dict[str, aiohttp.ClientSession] = {}

    async def relay(
        self, request: web.BaseRequest, url: URL, content: bytes, received: Received
    ) -> web.StreamResponse:
        """Send the request to `url`, and pass the reply back piece by piece. `received` gets a copy."""
        start, origin = time.monotonic(), str(url.origin())
        async with await self._send_asking_usage(request, url, content, received) as reply:
            received.status, received.content_type = reply.status, reply.headers.get("Content-Type", "")
            received.first_seconds = time.monotonic() - start
            response = web.StreamResponse(status=reply.status, headers=end_to_end(reply.headers))
            if "Content-Encoding" not in reply.headers and not received.has_added_usage:
                response.content_length = reply.content_length
            if (location := reply.headers.get("Location", "")).startswith(f"{origin}/"):
                # Or the client would take it for another origin, and drop its key.
                response.headers["Location"] = f"http://{request.host}{location.removeprefix(origin)}"
            try:
                await response.prepare(request)
                unsent = b""
                async for piece in reply.content.iter_any():
                    received.seconds = time.monotonic() - start
                    received.is_cut |= len(received.content) > _MAX_KEPT_BYTES
                    if not received.is_cut:
                        received.content += piece
                    unsent += piece
                    end = unsent.rfind(b"\n") + 1 if received.has_added_usage else len(unsent)
                    await response.write(received.as_asked(unsent[:end]))
                    unsent = unsent[end:]
                await response.write_eof(unsent)
            except (aiohttp.ClientError, OSError) as error:
                received.is_cut |= isinstance(error, aiohttp.ClientPayloadError)
                if request.transport:
                    request.transport.close()  # so that the application sees it break off too
            return response

    async def close(self) -> None:
        for session in self._sessions.values():
            await session.close()

    async def _send_asking_usage(
        self, request: web.BaseRequest, url: URL, content: bytes, received: Received
    ) -> aiohttp.ClientResponse:
        """Send the request, and ask a stream for its usage, which LangChain stops doing behind a proxy."""
        if url.path.endswith("/chat/completions") and (asking := _asking_usage(content)):
            reply = await self._send(request, url, asking)
            if reply.status not in (400, 422):  # with which a server refuses a field that it does not know
                received.has_added_usage = True
                return reply
            reply.close()
        return await self._send(request, url, content)

    async def _send(self, request: web.BaseRequest, url: URL, content: bytes) -> aiohttp.ClientResponse:
        origin = str(url.origin())
        if origin not in self._sessions:
            self._sessions[origin] = open_session(
                origin, self._env, skip_auto_headers=LEFT_TO_THE_APPLICATION
            )
        return await self._sessions[origin].request(
            request.method,
            url,
            headers=end_to_end(request.headers),
            data=content or None,
            allow_redirects=False,
        )


def _asking_usage(content: bytes) -> bytes | None:
    """The body of a streamed request that does not ask for its usage, changed so that it does."""
    try:
        body: Any = json.loads(content)
    except (ValueError, RecursionError):
        return None
    if not isinstance(body, dict) or body.get("stream") is not True or body.get("stream_options"):
        return None
    return json.dumps(body | {"stream_options": {"include_usage": True}}).encode()
