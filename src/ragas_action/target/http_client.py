"""Requests to the user's service: repeated while it is busy, and bounded in time and size."""

import asyncio
import re
import time
from collections.abc import Mapping
from functools import partial
from typing import Any
from urllib.parse import urljoin

import aiohttp
from requests.utils import requote_uri
from yarl import URL

from ragas_action.config.target import TargetSettings
from ragas_action.plumbing.http import open_session, origin_of
from ragas_action.plumbing.retry import Backoff, Transient, retry_after, retry_async
from ragas_action.target.reply import MAX_REPLY_BYTES, TOO_LARGE, CallFailed

_BUSY = {429: 12, 502: 6, 503: 6, 504: 6}
"""The attempts that each status gets."""
_MOST_REDIRECTS = 10
_STREAM_END = re.compile(rb"(?:^|\n)data: ?\[DONE\]\s*$")
_FEWEST_TO_GIVE_UP = 3


class HttpClient:
    def __init__(
        self, method: str, headers: Mapping[str, str], settings: TargetSettings, env: Mapping[str, str]
    ) -> None:
        self._method, self._headers, self._timeout, self._env = method, headers, settings.timeout, env
        self._session: aiohttp.ClientSession | None = None
        self._most_lost = max(settings.concurrency, _FEWEST_TO_GIVE_UP)
        self.lost_in_succession = 0
        """The requests that got no reply, or found the service busy to the end."""

    async def request(self, url: str, body: Any) -> tuple[str, str, float]:
        """The text, content type and seconds of a successful reply. Raises CallFailed for any other."""
        if self.lost_in_succession >= self._most_lost:
            raise CallFailed("the service had stopped answering, so the row was not sent", attempts=1)
        deadline = asyncio.get_running_loop().time() + self._timeout
        backoff = Backoff(attempts=6, longest=15, deadline=self._timeout)
        try:
            reply, text, seconds = await retry_async(partial(self._attempt, url, body, deadline), backoff)
        except CallFailed:
            self.lost_in_succession += 1
            raise
        self.lost_in_succession = 0
        if reply.status >= 400:
            raise CallFailed(f"the service answered HTTP {reply.status}", text)
        if reply.status >= 300:
            failure = f"the service redirects with HTTP {reply.status}: put the new address in the config"
            raise CallFailed(failure, f"Location: {reply.headers.get('Location')}", attempts=1)
        return text, reply.headers.get("Content-Type", "").lower(), seconds

    async def close(self) -> None:
        if self._session:
            await self._session.close()
            self._session = None

    async def _attempt(
        self, url: str, body: Any, deadline: float
    ) -> tuple[aiohttp.ClientResponse, str, float]:
        start = time.monotonic()
        try:
            async with asyncio.timeout_at(deadline), await self._send(url, body) as reply:
                text = await _read(reply)
        except TimeoutError:
            failure = f"the service did not answer within {self._timeout:g} s (target.timeout)"
            raise CallFailed(failure, attempts=2, timed_out=True) from None
        except aiohttp.ClientPayloadError:
            raise CallFailed("the service's reply was cut off before its end") from None
        except (aiohttp.ClientError, OSError, ValueError) as error:
            failed = CallFailed("the connection to the service failed", _cause(error), attempts=1)
            raise Transient(failed) from None
        if (status := reply.status) in _BUSY:
            busy = CallFailed(f"the service answered HTTP {status}", text, attempts=1)
            raise Transient(busy, wait=retry_after(reply.headers) or None, attempts=_BUSY[status])
        return reply, text, time.monotonic() - start

    async def _send(self, url: str, body: Any) -> aiohttp.ClientResponse:
        """Send the request, and follow the redirects that keep its origin and its method.

        Any other redirect is returned, so that the headers and the row reach no other server.
        """
        self._session = self._session or open_session(url, self._env)
        for _ in range(_MOST_REDIRECTS):
            address = URL(requote_uri(url), encoded=True)  # yarl's own quoting would undo a %2F in the query
            reply = await self._session.request(
                self._method, address, headers=self._headers, json=body, allow_redirects=False
            )
            keeps_method = reply.status in (307, 308) or (
                self._method == "GET" and reply.status in (301, 302, 303)
            )
            target = urljoin(url, reply.headers.get("Location"))
            if not keeps_method or origin_of(target) != origin_of(url):
                return reply
            reply.release()
            url = target
        raise CallFailed("the service redirects in a circle", attempts=1)


async def _read(reply: aiohttp.ClientResponse) -> str:
    """The body, up to a `[DONE]`, after which some services leave the connection open."""
    content = bytearray()
    async for piece in reply.content.iter_any():
        content += piece
        if len(content) > MAX_REPLY_BYTES:
            raise CallFailed(TOO_LARGE, attempts=1)
        if _STREAM_END.search(content[-32:]):
            break
    return content.decode("utf-8-sig", errors="replace")


def _cause(error: Exception) -> str:
    """Why a connection failed, in words that hold no web proxy's login."""
    if isinstance(error, aiohttp.ClientHttpProxyError):
        return f"The web proxy answered HTTP {error.status}."
    if isinstance(error, aiohttp.InvalidURL | aiohttp.NonHttpUrlClientError):
        return "The address of the service, or of the web proxy, is not valid."
    if isinstance(error, aiohttp.ClientConnectorError) and isinstance(error.os_error, ConnectionRefusedError):
        return f"{error.host}:{error.port} refused the connection."
    return str(error)
