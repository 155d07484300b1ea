"""Requests to one endpoint: within its rate limit and the budget, retried, and each with a deadline."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import nullcontext, suppress
from itertools import count
from typing import Any

from pydantic_core import to_json

from ragas_action.errors import UserError
from ragas_action.judge.errors import Fault, Rejected, fatal_error, read_response
from ragas_action.judge.health import STRIKES, Health
from ragas_action.judge.providers import Endpoint
from ragas_action.judge.rate_limit import RateLimiter
from ragas_action.judge.sdks import open_transport
from ragas_action.judge.sdks.transport import Body, RawResponse
from ragas_action.judge.usage import Meter
from ragas_action.plumbing.retry import Backoff
from ragas_action.usage import CHARACTERS_A_TOKEN

Amend = Callable[[Fault, Body], bool]

_SHORTEST_PAUSE = 0.05
"""Seconds, so that a `Retry-After` of 0 does not make a busy loop."""
_STRIKES_A_REQUEST = 6
_ABOUT_THE_REQUEST = ("rejected", "filtered", "too_long", "cut_off", "unusable")
_SECONDS_TO_REFUSE, _SECONDS_TO_REFUSE_LOCALLY = 1.0, 0.1
"""A wrong key or parameter is refused without running the model, in little more than a round trip."""


class Connection:
    def __init__(
        self,
        endpoint: Endpoint,
        meter: Meter,
        quote: Callable[[Fault], str],
        shared: RateLimiter | None = None,
    ) -> None:
        """`quote` makes a server's message safe to show. `shared` is the judge's limiter, on its server."""
        self.endpoint = endpoint
        self.limiter = shared or RateLimiter(endpoint.settings.deadline, endpoint.settings.concurrency)
        self.health = Health(self.limiter, endpoint.settings.deadline, owns_limiter=not shared)
        self._meter, self._quote, self._owns_limiter = meter, quote, not shared
        self._transport = open_transport(endpoint)
        self._numbers = count()
        self._pending = 0
        self._watcher: asyncio.Task[None] | None = None
        self._early_deadlines: set[asyncio.Timeout] = set()
        meter.on_stop.append(self.limiter.release_all)

    async def close(self) -> None:
        if self._watcher:
            self._watcher.cancel()
        await self._transport.close()

    async def post(
        self, path: str, build: Callable[[], Body], expect: str, amend: Amend, *, urgent: bool = False
    ) -> dict[str, Any]:
        """Send a request until it succeeds, and return the reply, which holds the list `expect`.

        `build` makes the body just before each attempt, so that it uses what other requests have learnt.
        A rejected request is sent again at once for as long as `amend` says that its next body will differ.
        """
        self._watcher = self._watcher or asyncio.create_task(
            self.health.explain_waits(self.endpoint.section, lambda: self._pending > 0)
        )
        number, strikes, failures = next(self._numbers), 0, 0
        self._pending += 1
        try:
            while True:
                # Retries go first, so that a lasting fault shows before every row has met it.
                is_retry = failures > 0 and self.health.has_succeeded
                goes_first = (urgent or is_retry) and not self.health.in_outage
                async with self.limiter.place(urgent=goes_first or not self._owns_limiter):
                    started = time.monotonic()
                    outcome = await self._send_amending(path, build, expect, amend)
                    if not isinstance(outcome, Fault):
                        return outcome
                    failures += 1
                    wait = Backoff().pause(failures) if outcome.wait is None else outcome.wait
                    self._raise_unless_transient(outcome, number, started, wait)
                if not self.health.in_outage:
                    strikes += STRIKES[outcome.kind]
                if strikes >= _STRIKES_A_REQUEST:
                    raise self.give_up(outcome)
                self._meter.counts["retries"] += 1
                with suppress(TimeoutError):  # the pause ends early if the run is stopped
                    await asyncio.wait_for(self._meter.stopped.wait(), max(wait, _SHORTEST_PAUSE))
        finally:
            self._pending -= 1

    def give_up(self, fault: Fault) -> Exception:
        """The error for a request that is given up. It ends the run if nothing is coming through."""
        is_the_rows_fault = fault.kind in ("filtered", "too_long")
        if not is_the_rows_fault and self.health.is_hopeless_after_loss():
            return self._end_run(fault)
        return fault.unscored(self.endpoint.section)

    async def allow_time_to_refuse(self) -> None:
        seconds = _SECONDS_TO_REFUSE_LOCALLY if self.endpoint.is_loopback else _SECONDS_TO_REFUSE
        for _ in range(10):  # in steps, so that time in which this process is busy does not count
            await asyncio.sleep(seconds / 10)

    def _end_run(self, fault: Fault) -> UserError:
        return self._meter.stop(fatal_error(fault, self.endpoint, self._quote(fault)))

    def _raise_unless_transient(self, fault: Fault, number: int, started: float, wait: float) -> None:
        if self._meter.error:
            raise self._meter.error
        if fault.kind in _ABOUT_THE_REQUEST:
            if fault.kind == "rejected" and self._owns_limiter and not self.health.has_succeeded:
                self.limiter.suspend(0)
            raise Rejected(fault)
        if fault.kind not in STRIKES or self.health.is_hopeless_after(fault, number, started, wait):
            raise self._end_run(fault)

    async def _send_amending(
        self, path: str, build: Callable[[], Body], expect: str, amend: Amend
    ) -> dict[str, Any] | Fault:
        while not self._meter.error:
            body = build()
            outcome = await self._send(path, body, expect)
            if not (isinstance(outcome, Fault) and outcome.kind == "rejected" and amend(outcome, body)):
                return outcome
        raise self._meter.error

    async def _send(self, path: str, body: Body, expect: str) -> dict[str, Any] | Fault:
        timeout, started = self.endpoint.settings.deadline, time.monotonic()
        is_early = self._owns_limiter and not self.health.has_succeeded
        try:
            with self._meter.paying() if self.endpoint.section == "judge" else nullcontext():
                async with asyncio.timeout(timeout) as deadline:
                    sending = self._transport.post(path, body)
                    response = await (self._before_any_reply(sending, deadline) if is_early else sending)
        except TimeoutError:
            return Fault("timeout", f"it did not answer within {timeout:g} s")
        outcome = response if isinstance(response, Fault) else read_response(*response, expect)
        if isinstance(response, Fault) or isinstance(outcome, Fault):
            return outcome
        if self._owns_limiter:
            seconds = time.monotonic() - started
            # A slow one among the first has queued behind the others, which the window already allows for.
            if not (is_early and self.health.has_succeeded and seconds > timeout / 4):
                self.limiter.succeeded(seconds)
            max_tokens = body.get("max_tokens") or body.get("max_completion_tokens") or 0
            self.limiter.obey(response.headers, len(to_json(body)) // CHARACTERS_A_TOKEN + max_tokens)
        self.health.answered()
        return outcome

    async def _before_any_reply(
        self, sending: Awaitable[RawResponse | Fault], deadline: asyncio.Timeout
    ) -> RawResponse | Fault:
        """Await a request that is sent before any has succeeded. If it is not refused, let others start.

        The server may answer them one by one, so each reply renews the deadlines of the rest.
        """
        opening = asyncio.create_task(self._open_unless_refused())
        self._early_deadlines.add(deadline)
        try:
            response = await sending
        finally:
            opening.cancel()
            self._early_deadlines.remove(deadline)
        for other in self._early_deadlines:
            if not other.expired():
                other.reschedule(asyncio.get_running_loop().time() + self.endpoint.settings.deadline)
        return response

    async def _open_unless_refused(self) -> None:
        await self.allow_time_to_refuse()
        if self._meter.budget.max_cost is None:  # else the cost of a call must be known first
            self.limiter.open_early()
