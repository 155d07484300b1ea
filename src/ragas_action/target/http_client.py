"""One request to the user's service: retried when it is busy, bounded in time and size."""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import count
from threading import Event
from typing import Any
from urllib.parse import urljoin, urlsplit

import requests
import urllib3

from ragas_action.target.reply import MAX_REPLY_BYTES, TOO_LARGE

_TRIES = {429: 12, 502: 6, 503: 6, 504: 6}
_TRIES_TO_CONNECT = 6
_FIRST_PAUSE, _LONGEST_PAUSE = 0.25, 15.0


class NoReply(Exception):
    def __init__(self, failure: str, output: str = "") -> None:
        self.failure = failure
        self.output = output


@dataclass(frozen=True)
class Received:
    status: int
    headers: Mapping[str, str]
    body: bytes
    seconds: float

    @property
    def busy(self) -> bool:
        return self.status in _TRIES


class _Session(requests.Session):
    def get_redirect_target(self, resp: requests.Response) -> str | None:
        """Follow a redirect only within the origin, so that no header goes to another host."""
        target = super().get_redirect_target(resp)
        keeps_method = resp.status_code in (307, 308) or resp.request.method == "GET"
        same_origin = target and urlsplit(urljoin(resp.url, target))[:2] == urlsplit(resp.url)[:2]
        return target if same_origin and keeps_method else None


class Endpoint:
    """A connection for one thread."""

    def __init__(self, method: str, headers: Mapping[str, str], timeout: float, stop: Event) -> None:
        self.session = _Session()
        self._method, self._headers, self._timeout, self._stop = method, headers, timeout, stop

    def request(self, url: str, body: Any) -> Received:
        deadline = time.monotonic() + self._timeout
        for tries in count(1):
            pause = min(_FIRST_PAUSE * 2 ** (tries - 1), _LONGEST_PAUSE)
            try:
                received = self._once(url, body, deadline)
            except (requests.Timeout, urllib3.exceptions.ReadTimeoutError, TimeoutError):
                raise NoReply(
                    f"the service did not answer within {self._timeout:g} s (target.timeout)"
                ) from None
            except (OSError, ValueError, urllib3.exceptions.HTTPError) as error:
                if tries >= _TRIES_TO_CONNECT or not self._pause(pause, deadline):
                    raise NoReply("the connection to the service failed", str(error)) from None
                continue
            asked = received.headers.get("Retry-After", "")
            pause = max(pause, float(asked) if asked.isdecimal() else 0)
            if tries >= _TRIES.get(received.status, 1) or not self._pause(pause, deadline):
                break
        return received

    def _pause(self, seconds: float, deadline: float) -> bool:
        """Wait, and say whether another try is still wanted."""
        return time.monotonic() + seconds < deadline and not self._stop.wait(seconds)

    def _once(self, url: str, body: Any, deadline: float) -> Received:
        self.session.cookies.clear()  # a chat session would carry one row into the next
        start, content = time.monotonic(), bytearray()
        with self.session.request(
            self._method,
            url,
            headers=self._headers,
            json=body,
            timeout=max(deadline - start, 0.01),
            stream=True,
        ) as reply:
            while piece := reply.raw.read1(1 << 16, decode_content=True):
                content += piece
                if len(content) > MAX_REPLY_BYTES:
                    raise NoReply(TOO_LARGE)
                if time.monotonic() > deadline or self._stop.is_set():
                    raise TimeoutError
        return Received(reply.status_code, reply.headers, bytes(content), time.monotonic() - start)
