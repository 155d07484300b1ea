"""Requests to the user's service: repeated while it is busy, and bounded in time and size."""

import asyncio
import re
import time
from collections.abc import Mapping
from concurrent.futures import Future
from dataclasses import dataclass
from threading import Event, Thread
from typing import Any

import requests
import urllib3

from ragas_action.http import SameOriginSession
from ragas_action.retry import Backoff, Transient, retry, retry_after
from ragas_action.target.reply import MAX_REPLY_BYTES, TOO_LARGE, CallFailed

_BUSY = {429: 12, 502: 6, 503: 6, 504: 6}
"""The attempts that each status gets."""
_STREAM_START = re.compile(rb"\s*(?:data|event): ?\S.*\n")
_STREAM_END = re.compile(rb"(?:^|\n)data: ?\[DONE\]\s*$")


@dataclass(frozen=True)
class HttpResponse:
    status: int
    headers: Mapping[str, str]
    body: bytes
    seconds: float

    @property
    def is_stream(self) -> bool:
        return "text/event-stream" in self.headers.get("Content-Type", "") or bool(
            _STREAM_START.match(self.body)
        )


class HttpClient:
    def __init__(self, method: str, headers: Mapping[str, str], timeout: float) -> None:
        self._method, self._headers, self._timeout = method, headers, timeout
        self._idle: list[requests.Session] = []

    async def request(self, url: str, body: Any) -> HttpResponse:
        """Raises CallFailed if the service cannot be reached, hangs or stays busy."""
        session = self._idle.pop() if self._idle else SameOriginSession()
        outcome: Future[HttpResponse] = Future()
        outcome.set_running_or_notify_cancel()
        abandoned = Event()

        def work() -> None:
            deadline = time.monotonic() + self._timeout
            backoff = Backoff(attempts=6, longest=15, deadline=self._timeout)
            try:
                outcome.set_result(
                    retry(
                        lambda: self._once(session, url, body, deadline, abandoned), backoff, abandoned.wait
                    )
                )
            except Exception as error:
                outcome.set_exception(error)

        Thread(
            target=work, daemon=True
        ).start()  # a pool's threads would hold up the exit until they time out
        try:
            return await asyncio.wrap_future(outcome)
        finally:
            abandoned.set()
            if outcome.done():
                self._idle.append(session)

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()

    def _once(
        self, session: requests.Session, url: str, body: Any, deadline: float, abandoned: Event
    ) -> HttpResponse:
        session.cookies.clear()  # a chat session would carry one row into the next
        start, content = time.monotonic(), bytearray()
        try:
            if abandoned.is_set():
                raise TimeoutError
            timeout = max(deadline - start, 0.01)
            with session.request(
                self._method, url, headers=self._headers, json=body, timeout=timeout, stream=True
            ) as reply:
                while piece := reply.raw.read1(1 << 16, decode_content=True):
                    content += piece
                    if len(content) > MAX_REPLY_BYTES:
                        raise CallFailed(TOO_LARGE, attempts=1)
                    if _STREAM_END.search(content[-32:]):
                        break
                    if time.monotonic() > deadline or abandoned.is_set():
                        raise TimeoutError
        except (requests.Timeout, urllib3.exceptions.ReadTimeoutError, TimeoutError):
            failure = f"the service did not answer within {self._timeout:g} s (target.timeout)"
            raise CallFailed(failure, attempts=2, timed_out=True) from None
        except (OSError, ValueError, urllib3.exceptions.HTTPError) as error:
            raise Transient(
                CallFailed("the connection to the service failed", str(error), attempts=1)
            ) from None
        if (status := reply.status_code) in _BUSY:
            busy = CallFailed(
                f"the service answered HTTP {status}", content.decode(errors="replace"), attempts=1
            )
            raise Transient(busy, wait=retry_after(reply.headers) or None, attempts=_BUSY[status])
        return HttpResponse(status, reply.headers, bytes(content), time.monotonic() - start)
