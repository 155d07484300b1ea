"""Requests to one endpoint: within its rate limit, retried, and each with a deadline."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from itertools import count
from typing import Any, TypeVar

from pydantic_core import to_json

from ragas_action.errors import UserError
from ragas_action.judge.errors import ABOUT_THE_REQUEST, Fault, fatal_error, read_response
from ragas_action.judge.health import STRIKES, Health
from ragas_action.judge.providers import Endpoint
from ragas_action.judge.rate_limit import RateLimiter
from ragas_action.judge.sdks import open_transport
from ragas_action.judge.sdks.transport import Body
from ragas_action.judge.usage import Meter
from ragas_action.plumbing.retry import Backoff
from ragas_action.usage import CHARACTERS_A_TOKEN

T = TypeVar("T")

_SHORTEST_PAUSE = 0.05
"""Seconds, so that a `Retry-After` of 0 does not make a busy loop."""
_STRIKES_A_REQUEST = 6
_SECONDS_TO_REFUSE, _SECONDS_TO_REFUSE_LOCALLY = 1.0, 0.1
"""A wrong key or parameter is refused without running the model, in little more than a round trip."""


class Connection:
    def __init__(
        self, endpoint: Endpoint, meter: Meter, quote: Callable[[Fault], str], host: RateLimiter | None = None
    ) -> None:
        """`quote` makes a server's message safe to show.

        `host` is the limiter of another model on the same server. Each request takes a place there too.
        """
        self.endpoint = endpoint
        self.limiter = RateLimiter(endpoint.settings.deadline, endpoint.settings.concurrency)
        self.health = Health(self.limiter, endpoint.settings.deadline)
        self._meter, self._quote, self._host = meter, quote, host
        self._transport = open_transport(endpoint)
        self._numbers = count()
        self._early_deadlines: set[asyncio.Timeout] = set()
        self._explaining = asyncio.create_task(self.health.explain_waits(endpoint.section))
        meter.on_stop.append(self.limiter.release_all)

    async def close(self) -> None:
        self._explaining.cancel()
        await self._transport.close()

    async def run(self, attempt: Callable[[], Awaitable[T]]) -> T:
        """Run `attempt`, which calls `send`, when the limiter has a place. Repeat it after passing faults.

        Raises the Fault that repeating did not cure, or the UserError that has ended the run.
        """
        number, strikes, failures = next(self._numbers), 0, 0
        with self.health.awaiting_reply():
            while True:
                # Retries go first, so that a lasting fault shows before every row has met it.
                goes_first = failures > 0 and self.health.has_succeeded and not self.health.in_outage
                at_host = self._host.place(urgent=True) if self._host else nullcontext()
                async with self.limiter.place(urgent=goes_first), at_host:
                    started = time.monotonic()
                    try:
                        result = await attempt()
                        self.health.delivered()
                        return result
                    except Fault as fault:
                        failures += 1
                        pause = Backoff().pause(failures) if fault.wait is None else fault.wait
                        self._raise_unless_passing(fault, number, started, pause)
                        strikes += 0 if self.health.in_outage else STRIKES[fault.kind]
                        if strikes >= _STRIKES_A_REQUEST:
                            raise
                self._meter.counts["retries"] += 1
                with suppress(TimeoutError):  # the pause ends early if the run is stopped
                    await asyncio.wait_for(self._meter.stopped.wait(), max(pause, _SHORTEST_PAUSE))

    async def send(self, path: str, body: Body, *, expect: str) -> dict[str, Any]:
        """Send the body once, and return the reply, which holds the list `expect`. Raises Fault."""
        if self._meter.error:
            raise self._meter.error
        timeout, started = self.endpoint.settings.deadline, time.monotonic()
        is_early = not self.health.has_succeeded
        try:
            async with asyncio.timeout(timeout) as deadline:
                with self._before_any_reply(deadline) if is_early else nullcontext():
                    response = await self._transport.post(path, body)
        except TimeoutError:
            raise Fault("timeout", f"it did not answer within {timeout:g} s") from None
        reply = read_response(response.status_code, response.headers, response.content, expect)
        self.limiter.succeeded(time.monotonic() - started, was_early=is_early)
        max_tokens = body.get("max_tokens") or body.get("max_completion_tokens") or 0
        self.limiter.obey(response.headers, len(to_json(body)) // CHARACTERS_A_TOKEN + max_tokens)
        self.health.answered()
        return reply

    def give_up(self, fault: Fault) -> Exception:
        """The error for a request that is given up. It ends the run if nothing is coming through."""
        is_the_rows_fault = fault.kind in ("filtered", "too_long")
        if not is_the_rows_fault and self.health.is_hopeless_after_loss():
            return self._end_run(fault)
        return fault.unscored(self.endpoint.section)

    def _end_run(self, fault: Fault) -> UserError:
        return self._meter.stop(fatal_error(fault, self.endpoint, self._quote(fault)))

    def _raise_unless_passing(self, fault: Fault, number: int, started: float, pause: float) -> None:
        if self._meter.error:
            raise self._meter.error
        if fault.kind == "rejected" and not self.health.has_succeeded:
            self.limiter.suspend(0)  # the server may reject every request, so they go one by one
        if fault.kind in ABOUT_THE_REQUEST:
            raise fault
        if fault.kind not in STRIKES or self.health.is_hopeless_after(fault, number, started, pause):
            raise self._end_run(fault)

    @contextmanager
    def _before_any_reply(self, deadline: asyncio.Timeout) -> Iterator[None]:
        """Wrap a request that is sent before any has succeeded. If it is not refused, let others start.

        The server may answer them one by one, so each reply renews the deadlines of the rest.
        """
        opening = asyncio.create_task(self._open_unless_refused())
        self._early_deadlines.add(deadline)
        try:
            yield
        finally:
            opening.cancel()
            self._early_deadlines.remove(deadline)
        for other in self._early_deadlines:
            if not other.expired():
                other.reschedule(asyncio.get_running_loop().time() + self.endpoint.settings.deadline)

    async def _open_unless_refused(self) -> None:
        seconds = _SECONDS_TO_REFUSE_LOCALLY if self.endpoint.is_loopback else _SECONDS_TO_REFUSE
        steps = 10  # so that time in which this process is busy does not count
        for _ in range(steps):
            await asyncio.sleep(seconds / steps)
        if self._meter.budget.max_cost is None:  # else the cost of a call must be known first
            self.limiter.open_early()
