"""Tries again after a failure that may pass, and reads how long a server asks us to wait."""

import asyncio
import math
import random
import time
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC
from email.utils import parsedate_to_datetime
from typing import TypeVar

T = TypeVar("T")


class Transient(Exception):
    """Raised by an attempt that is worth repeating. `error` is raised in its place when no attempt is left.

    `wait` replaces the backoff's next pause, and `attempts` its limit, for this kind of failure.
    """

    def __init__(self, error: Exception, *, wait: float | None = None, attempts: int | None = None) -> None:
        super().__init__(error)
        self.error, self.wait, self.attempts = error, wait, attempts


@dataclass(frozen=True)
class Backoff:
    """Pauses that double from `first` to `longest` seconds."""

    attempts: int = 5
    first: float = 0.25
    longest: float = 8
    jitter: float = 0.2
    """The share by which a pause varies, so that clients that failed together do not return together."""
    deadline: float = math.inf
    """Seconds from the first attempt. No pause is begun that would end later."""

    def pause(self, failures: int) -> float:
        doubled: float = min(self.first * 2 ** min(failures - 1, 64), self.longest)
        return doubled * random.uniform(1 - self.jitter, 1 + self.jitter)

    def next_pause(self, failure: Transient, failures: int, started: float) -> float:
        """The seconds to wait before another attempt. Raises the failure's error if there is to be none."""
        pause = self.pause(failures) if failure.wait is None else failure.wait
        is_late = time.monotonic() - started + pause > self.deadline
        if is_late or failures >= (failure.attempts or self.attempts):
            raise failure.error from None
        return pause


def retry(attempt: Callable[[], T], backoff: Backoff, sleep: Callable[[float], object] = time.sleep) -> T:
    """Call `attempt` until it does not raise Transient. Pass a `sleep` to announce or interrupt a pause."""
    started, failures = time.monotonic(), 0
    while True:
        try:
            return attempt()
        except Transient as failure:
            failures += 1
            sleep(backoff.next_pause(failure, failures, started))


async def retry_async(attempt: Callable[[], Awaitable[T]], backoff: Backoff) -> T:
    """The same as `retry`, for a coroutine."""
    started, failures = time.monotonic(), 0
    while True:
        try:
            return await attempt()
        except Transient as failure:
            failures += 1
            await asyncio.sleep(backoff.next_pause(failure, failures, started))


def retry_after(headers: Mapping[str, str]) -> float | None:
    """The seconds that `retry-after-ms` or `Retry-After` asks for, as a number or as a date."""
    named = {name.lower(): value for name, value in headers.items()}
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        with suppress(KeyError, ValueError):
            if 0 <= (number := float(named[name].removesuffix("s"))) < math.inf:
                return number * unit
    with suppress(KeyError, ValueError, OverflowError):
        date = parsedate_to_datetime(named["retry-after"])
        return max(0.0, date.replace(tzinfo=date.tzinfo or UTC).timestamp() - time.time())
    return None
