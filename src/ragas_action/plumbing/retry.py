"""Tries again after a failure that may pass, and reads how long a server asks us to wait."""

import math
import random
import time
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC
from email.utils import parsedate_to_datetime
from typing import Any, NoReturn, TypeVar

from tenacity import AsyncRetrying, RetryCallState, Retrying, retry_if_exception_type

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


def retry(attempt: Callable[[], T], backoff: Backoff, sleep: Callable[[float], Any] = time.sleep) -> T:
    """Call `attempt` until it does not raise Transient. Pass a `sleep` to announce or interrupt a pause."""
    return Retrying(sleep=sleep, **_policy(backoff))(attempt)


async def retry_async(attempt: Callable[[], Awaitable[T]], backoff: Backoff) -> T:
    """The same as `retry`, for a coroutine."""

    async def once() -> T:  # tenacity awaits only a coroutine function, and not a lambda's result
        return await attempt()

    return await AsyncRetrying(**_policy(backoff))(once)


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


def _policy(backoff: Backoff) -> dict[str, Any]:
    def wait(state: RetryCallState) -> float:
        asked = _failure(state).wait
        return backoff.pause(state.attempt_number) if asked is None else asked

    def stop(state: RetryCallState) -> bool:
        is_late = (state.seconds_since_start or 0) + state.upcoming_sleep > backoff.deadline
        return is_late or state.attempt_number >= (_failure(state).attempts or backoff.attempts)

    def give_up(state: RetryCallState) -> NoReturn:
        raise _failure(state).error from None

    return {
        "retry": retry_if_exception_type(Transient),
        "wait": wait,
        "stop": stop,
        "retry_error_callback": give_up,
    }


def _failure(state: RetryCallState) -> Transient:
    failure = state.outcome and state.outcome.exception()
    assert isinstance(failure, Transient)
    return failure
