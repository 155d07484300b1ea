"""Tells one request's trouble from an endpoint that is down, and says why a run is waiting."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import contextmanager

from ragas_action import console, text
from ragas_action.judge.errors import Fault
from ragas_action.judge.rate_limit import RateLimiter
from ragas_action.plumbing.retry import Backoff

STRIKES = {"transient": 1, "overloaded": 1, "unreachable": 1, "timeout": 2, "throttled": 0}
"""The faults that are worth another attempt, and what each counts towards giving up."""
_OUTAGE = 20
"""Different requests that fail, with no reply between, before the fault is taken to be the server's."""
_STRIKES_WHILE_DOWN = 7
"""More than one request has, so that a row that breaks the server does not end the run."""
_STRIKES_FOR_A_WRONG_ADDRESS = 3
"""A server that has never been reached is more likely misspelt than restarting."""
_PROBES_AT_THE_START, _PROBES_IN_AN_OUTAGE = Backoff(first=0.2, longest=1), Backoff(first=0.5, longest=8)
_LOST_IN_A_ROW, _LOST_AT_THE_START = 20, 3
"""Requests that are given up, with no usable reply between, before the run ends."""
_SILENT_ROUNDS = 4
"""Timeouts, one after another with no reply between, that end the run: more than one request can cause."""
_PATIENCE = 120.0
"""Seconds of nothing but 429s after which the run ends, unless one request may take longer."""
_SAY_WHY_AFTER, _SAY_SLOW_AFTER, _SAY_AGAIN_AFTER = 3, 20, 30
"""Seconds: of silence with a known cause, of silence with none, and between two notes in the log."""


class Health:
    """Before its first reply, and in an outage, an endpoint that fails gets one request at a time."""

    def __init__(self, limiter: RateLimiter, deadline: float) -> None:
        self.has_succeeded = False
        self._limiter = limiter
        self._patience = max(_PATIENCE, deadline)
        self._failing: set[int] = set()
        self._awaited = self._strikes = self._lost = self._silent_rounds = 0
        self._round_ended = 0.0
        self._throttled_since: float | None = None
        self._last_reply = time.monotonic()
        self._last_fault: Fault | None = None

    @property
    def in_outage(self) -> bool:
        return self.has_succeeded and len(self._failing) >= _OUTAGE

    @contextmanager
    def awaiting_reply(self) -> Iterator[None]:
        """Wrap a request with all its attempts. Silence is counted only while there is one."""
        if not self._awaited:
            self._last_reply = time.monotonic()
        self._awaited += 1
        try:
            yield
        finally:
            self._awaited -= 1

    def answered(self) -> None:
        self.has_succeeded, self._last_reply = True, time.monotonic()
        self._strikes = self._silent_rounds = 0
        self._throttled_since = self._last_fault = None
        self._failing.clear()

    def delivered(self) -> None:
        """Note that a reply was usable, which ends a series of lost requests."""
        self._lost = 0

    def is_hopeless_after_loss(self) -> bool:
        """Count a request that was given up, and return whether the run should end."""
        self._lost += 1
        if self.has_succeeded:
            return self._lost >= _LOST_IN_A_ROW
        return not self._limiter.active and (self._lost >= _LOST_AT_THE_START or not self._limiter.has_queue)

    def is_hopeless_after(self, fault: Fault, request: int, started: float, wait: float) -> bool:
        """Count a failed attempt, slow the limiter to suit, and return whether the run should end."""
        now, self._last_fault = time.monotonic(), fault
        if fault.kind == "throttled":
            self._throttled_since = self._throttled_since or now
            self._limiter.throttled(wait)
            return now + wait - self._throttled_since > self._patience
        if fault.kind == "timeout":
            if started >= self._round_ended:
                self._silent_rounds, self._round_ended = self._silent_rounds + 1, now
            self._limiter.timed_out()
        else:
            self._failing.add(request)
        if fault.kind == "overloaded" and (self.has_succeeded or self._limiter.active > 1):
            self._limiter.overloaded()
        if self.in_outage or not self.has_succeeded:
            self._probe_later(fault)
        return self._silent_rounds >= _SILENT_ROUNDS or self._strikes >= _STRIKES_WHILE_DOWN

    def _probe_later(self, fault: Fault) -> None:
        if self._limiter.active == 1:  # else a request in flight may yet succeed
            is_wrong_address = fault.kind == "unreachable" and not self.has_succeeded
            self._strikes += _STRIKES_FOR_A_WRONG_ADDRESS if is_wrong_address else STRIKES[fault.kind]
        probes = _PROBES_IN_AN_OUTAGE if self.has_succeeded else _PROBES_AT_THE_START
        self._limiter.suspend(probes.pause(self._strikes) if fault.wait is None else fault.wait)

    async def explain_waits(self, section: str) -> None:
        """Log why the run is waiting, whenever no reply has come for a while. It runs until cancelled."""
        while True:
            await asyncio.sleep(0.5)
            if self._awaited and (reason := self._reason(time.monotonic() - self._last_reply)):
                console.note(f"Waiting for the {section}: {reason}.")
                await asyncio.sleep(_SAY_AGAIN_AFTER)

    def _reason(self, silence: float) -> str:
        if silence < _SAY_WHY_AFTER:
            return ""
        if fault := self._last_fault:
            cause = "its rate limit is reached (HTTP 429)" if fault.kind == "throttled" else fault.summary
            asked = f", and it asks for a pause of {text.duration(fault.wait)}" if fault.wait else ""
            return f"{cause}{asked}. The run will try again"
        if self._limiter.is_paused:
            return "its headers say that the rate limit is used up. The run goes on when that is renewed"
        return f"no reply has come for {text.duration(silence)}" if silence >= _SAY_SLOW_AFTER else ""
