"""Finds how many requests an endpoint takes at once, and keeps to its rate limits."""

import asyncio
import math
import re
import resource
import sys
from collections import deque
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager

MOST_AT_ONCE = 512
_OPENING = 32
_PROBE_AFTER = 32
"""Clean replies between tries at a wider window, so that at most 1 request in 33 is turned away."""
_ROUNDS_LEFT_TO_PROBE = 4
"""Nearer to the end of the queue, a request that is turned away would be the last to finish."""
_QUEUEING = 4
"""Replies this many times slower than at their best show that the server is queueing them."""
_REPLIES_AVERAGED = 10
_LONGEST_PAUSE = 60.0
_UNITS = {"ms": 0.001, "s": 1.0, "m": 60.0, "h": 3600.0, "": 1.0}


class RateLimiter:
    """A window of requests in flight. One goes alone first, so that a wrong key costs one request.

    The window then doubles with each round of replies until the server objects or slows down,
    and from there is widened in small, doubling steps.
    """

    def __init__(self, timeout: float, concurrency: int | None) -> None:
        self.active = 0
        self._slow, self._quick = timeout / 2, timeout / 4
        """Seconds. A slow reply narrows the window. Only a quick one widens it, since it may double."""
        self._most = min(concurrency or MOST_AT_ONCE, _sockets_allowed())
        self._opening = concurrency or _OPENING
        self._window = 1
        self._has_reply = self._has_refusal = self._is_suspended = self._is_released = False
        self._is_doubling = True
        self._is_on_edge = True
        """The window has grown, or a request was turned away, since the last reply."""
        self._clean_replies = 0
        self._step = 1
        self._typical_seconds = self._best_seconds = math.inf
        self._allowance = math.inf
        """How many more requests may start before `_refill` fires."""
        self._refill: asyncio.TimerHandle | None = None
        self._waiting: deque[asyncio.Future[None]] = deque()

    @property
    def has_queue(self) -> bool:
        return bool(self._waiting)

    @property
    def is_paused(self) -> bool:
        return self._allowance < 1

    @asynccontextmanager
    async def place(self, *, urgent: bool = False) -> AsyncIterator[None]:
        """Hold a place in the window. An urgent request goes to the front of the queue."""
        turn = asyncio.get_running_loop().create_future()
        self._waiting.insert(0 if urgent else len(self._waiting), turn)
        self._admit()
        await turn
        try:
            yield
        finally:
            self.active -= 1
            self._admit()

    def open_early(self) -> None:
        """Widen the window before the first reply, since the first request has not been refused."""
        if not (self._has_reply or self._has_refusal):
            self._window = min(_OPENING, self._most)
            self._admit()

    def succeeded(self, seconds: float, *, was_early: bool = False) -> None:
        """Resize the window after a reply. A request `was_early` if it was sent before the first reply."""
        if self._is_suspended:
            self._is_suspended, self._allowance = False, math.inf
        if not self._has_reply:
            self._open(seconds)
        elif seconds < self._quick or not was_early:  # else it queued, which `_open` has allowed for
            self._resize(seconds)

    def throttled(self, wait: float) -> None:
        """After a 429, narrow the window to the other requests in flight. With none, pause them all."""
        self.overloaded()
        if self.active == 1:
            self._is_doubling = True
            self._allow(0, wait)

    def overloaded(self) -> None:
        """Narrow the window if it has just grown or this refusal follows another. One may be chance."""
        if self._is_on_edge:
            self._narrow(self.active - 1)
        self._is_on_edge = self._has_refusal = True

    def timed_out(self) -> None:
        if self._has_reply:
            self._narrow(self.active // 2)

    def suspend(self, wait: float) -> None:
        """Send one request at a time until one succeeds. Reorder the queue, in case a row is at fault."""
        self._is_suspended = self._has_refusal = True
        self._allow(0, wait)
        self._waiting.rotate(len(self._waiting) // 3)

    def obey(self, headers: Mapping[str, str], tokens_each: int) -> None:
        """Send no more than the rate-limit headers allow."""
        allowances = []
        for unit, cost in (("requests", 1), ("tokens", tokens_each)):
            remaining = headers.get(f"x-ratelimit-remaining-{unit}", "")
            reset = parse_duration(headers.get(f"x-ratelimit-reset-{unit}", ""))
            if remaining.isdecimal() and reset:
                allowances.append((int(remaining) // cost - (self.active - 1), reset))
        if allowances:
            self._allow(*min(allowances))
        if (limit := headers.get("x-ratelimit-limit-requests", "")).isdecimal() and int(limit):
            self._most = min(self._most, int(limit))
            self._window = min(self._window, self._most)

    def release_all(self) -> None:
        """Let every waiting request through, to learn that the run has stopped."""
        self._is_released = True
        self._admit()

    def _open(self, seconds: float) -> None:
        """Set the window from the first reply: to no more than would be in time if taken one by one."""
        self._has_reply, self._typical_seconds = True, seconds
        wanted = max(self._opening, self._window + 1) if self._is_doubling else self._window
        in_time = int(self._slow / seconds) if seconds else wanted
        self._window = max(1, min(wanted, self._most, in_time))

    def _resize(self, seconds: float) -> None:
        self._is_on_edge = self._is_doubling
        self._typical_seconds += (seconds - self._typical_seconds) / _REPLIES_AVERAGED
        self._best_seconds = min(self._best_seconds, self._typical_seconds)
        is_queueing = self._typical_seconds >= self._best_seconds * _QUEUEING
        if seconds > self._slow:
            self._narrow(self._window - 1)
        elif self._waiting and seconds < self._quick and not is_queueing:
            self._widen()

    def _widen(self) -> None:
        self._clean_replies += 1
        has_settled = self._clean_replies >= max(self._window, _PROBE_AFTER)
        if self._is_doubling:
            self._window += 1
        elif has_settled and len(self._waiting) > _ROUNDS_LEFT_TO_PROBE * self._window:
            self._window += self._step
            self._is_on_edge = True
            self._clean_replies, self._step = 0, min(self._step * 2, self._most)
        self._window = min(self._window, self._most)

    def _narrow(self, window: int) -> None:
        self._window = max(1, min(self._window, window))
        self._is_doubling, self._clean_replies, self._step = False, 0, 1

    def _allow(self, requests: int, seconds: float) -> None:
        if self._refill:
            self._refill.cancel()
        self._allowance = requests
        self._refill = asyncio.get_running_loop().call_later(min(seconds, _LONGEST_PAUSE), self._refilled)

    def _refilled(self) -> None:
        self._allowance = math.inf
        self._admit()

    def _admit(self) -> None:
        window = 1 if self._is_suspended else self._window
        while self._waiting and (self._is_released or (self.active < window and not self.is_paused)):
            turn = self._waiting.popleft()
            if not turn.cancelled():
                turn.set_result(None)
                self.active += 1
                self._allowance -= 1


def parse_duration(text: str) -> float:
    """Seconds in `6m0s`, `20ms` or `1.5`; zero for anything else."""
    part = r"(\d+(?:\.\d+)?)(ms|s|m|h|$)"
    if not re.fullmatch(f"(?:{part})+", text):
        return 0.0
    return sum(float(number) * _UNITS[unit] for number, unit in re.findall(part, text))


def _sockets_allowed() -> int:
    """Half of the files that this process may open."""
    files = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    return sys.maxsize if files == resource.RLIM_INFINITY else max(1, files // 2)
