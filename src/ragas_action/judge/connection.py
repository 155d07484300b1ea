"""One endpoint on the openai SDK: paced, retried, and with a deadline on every request."""

import asyncio
import random
import time
from collections.abc import Callable, Mapping
from contextlib import nullcontext, suppress
from typing import Any

import httpx2
import openai
from pydantic_core import from_json, to_json

from ragas_action.errors import JudgeError, UserError
from ragas_action.judge.errors import FILTERED, TOO_LONG, Fault, Rejected, Unscored, fatal_error, read_fault
from ragas_action.judge.providers import NO_KEY, Endpoint
from ragas_action.judge.rate_limit import RateLimiter
from ragas_action.judge.usage import CHARACTERS_A_TOKEN, Meter

Body = Mapping[str, Any]

_STRIKES = {"passing": 1, "overloaded": 1, "unreachable": 1, "timeout": 2, "throttled": 0}
_STRIKES_A_REQUEST = 6
_STRIKES_AT_THE_START = 7
"""Over all requests, while none has succeeded. Nothing listening counts threefold."""
_LOST_IN_A_ROW = 20
_LOST_AT_THE_START = 3
_SILENT_ROUNDS = 4
"""Timeouts, one after another with no reply between, that end the run: more than one request can cause."""
_PATIENCE = 120.0
"""Seconds of nothing but 429s after which the run ends."""


class Connection:
    def __init__(
        self,
        endpoint: Endpoint,
        meter: Meter,
        limiter: RateLimiter,
        quote: Callable[[Fault], str],
        *,
        guest: bool = False,
    ) -> None:
        """`quote` makes a server's message safe to show. A `guest` shares the judge's limiter."""
        self.endpoint = endpoint
        self.limiter = limiter
        self.has_succeeded = False
        self._meter = meter
        self._quote = quote
        self._guest = guest
        self._early_strikes = 0
        self._lost = 0
        self._silent_rounds = 0
        self._round_ended = 0.0
        self._throttled_since: float | None = None
        self._client = open_client(endpoint)
        meter.on_stop.append(limiter.release_all)

    async def close(self) -> None:
        await self._client.close()

    async def post(
        self,
        path: str,
        build: Callable[[], Body],
        expect: str,
        *,
        amend: Callable[[Fault, Body], bool] | None = None,
        again: bool = False,
    ) -> dict[str, Any]:
        """A reply that holds the list `expect`. The body is built late, to use what has been learnt.

        A rejected request keeps its place for as long as `amend` says that its next body will differ.
        """
        strikes = tries = 0
        while True:
            # Second tries go first, so that a lasting fault shows before every row has met it.
            await self.limiter.enter(urgent=self._guest or (self.has_succeeded and (again or tries > 0)))
            try:
                while True:
                    if self._meter.error:
                        raise self._meter.error
                    body = build()
                    outcome = await self._send(path, body, expect)
                    if not isinstance(outcome, Fault):
                        return outcome
                    if not (outcome.kind == "rejected" and amend and amend(outcome, body)):
                        break
                backoff = min(0.25 * 2**tries, 8) * random.uniform(0.8, 1.2)
                wait = backoff if outcome.wait is None else outcome.wait
                self._weigh(outcome, wait)
            finally:
                self.limiter.leave()
            strikes, tries = strikes + _STRIKES[outcome.kind], min(tries + 1, 8)
            if strikes >= _STRIKES_A_REQUEST:
                raise self.lose(outcome)
            self._meter.counts["retries"] += 1
            with suppress(TimeoutError):
                await asyncio.wait_for(self._meter.stopped.wait(), max(wait, 0.05))

    def lose(self, fault: Fault) -> Exception:
        """Give up on one request, and on the run when nothing comes through any more."""
        self._lost += 1
        if self.has_succeeded:
            is_hopeless = self._lost >= _LOST_IN_A_ROW
        else:
            is_hopeless = self._lost >= _LOST_AT_THE_START or self._guest or not self.limiter.has_queue
        if is_hopeless:
            return self.end_run(fault)
        return Unscored("failed", f"The {self.endpoint.section} failed: {fault.summary}.")

    def delivered(self) -> None:
        """A reply was usable."""
        self._lost = 0

    def end_run(self, fault: Fault) -> UserError:
        return self._meter.stop(fatal_error(fault, self.endpoint, self._quote(fault)))

    async def _send(self, path: str, body: Body, expect: str) -> dict[str, Any] | Fault:
        timeout = self.endpoint.settings.timeout
        content = to_json(body)
        started = time.monotonic()
        try:
            with self._meter.paying() if self.endpoint.section == "judge" else nullcontext():
                async with asyncio.timeout(timeout):
                    response = await self._client.post(path, content=content, cast_to=httpx2.Response)
        except TimeoutError:
            if started >= self._round_ended:
                self._silent_rounds, self._round_ended = self._silent_rounds + 1, time.monotonic()
            return Fault("timeout", f"it did not answer within {timeout:g} s")
        except openai.APIStatusError as error:
            return read_fault(error.status_code, error.response.headers, error.response.text)
        except openai.APIConnectionError as error:
            reason = str(error.__cause__ or "")
            if "Cannot connect" in reason or "Connection timeout" in reason:
                return Fault("unreachable", "no connection could be made", reason)
            return Fault("passing", "the connection was dropped")
        try:
            reply: dict[str, Any] = from_json(response.content)
        except ValueError:
            reply = {}
        if not (isinstance(reply, dict) and isinstance(reply.get(expect), list) and reply[expect]):
            return Fault("passing", f"its reply held no `{expect}`", response.text)
        self.has_succeeded, self._throttled_since, self._silent_rounds = True, None, 0
        if not self._guest:
            self.limiter.succeeded(time.monotonic() - started)
            room = body.get("max_tokens") or body.get("max_completion_tokens") or 0
            self.limiter.heed(response.headers, len(content) // CHARACTERS_A_TOKEN + room)
        return reply

    def _weigh(self, fault: Fault, wait: float) -> None:
        """Raise unless the request is worth sending again, and tell the limiter."""
        if self._meter.error:
            raise self._meter.error
        match fault.kind:
            case "fatal":
                raise self.end_run(fault)
            case "filtered" | "too_long":
                raise Unscored("refused", FILTERED if fault.kind == "filtered" else TOO_LONG)
            case "rejected":
                if not self._guest:
                    self.limiter.failed(0)
                raise Rejected(fault)
            case "throttled":
                self._throttled_since = self._throttled_since or time.monotonic()
                if time.monotonic() + wait - self._throttled_since > _PATIENCE:
                    raise self.end_run(fault)
                self.limiter.throttled(wait)
                return
            case "timeout" if self._silent_rounds >= _SILENT_ROUNDS:
                raise self.end_run(fault)
            case "timeout":
                self.limiter.timed_out()
            case "overloaded" if self.has_succeeded:
                self.limiter.overloaded()
        if not self.has_succeeded:
            self._early_strikes += 3 if fault.kind == "unreachable" else _STRIKES[fault.kind]
            if self._early_strikes >= _STRIKES_AT_THE_START:
                raise self.end_run(fault)
            self.limiter.failed(max(wait, 0.2 * self._early_strikes))


def open_client(endpoint: Endpoint) -> openai.AsyncOpenAI:
    try:
        # aiohttp costs a fraction of the default transport's time for each request.
        transport = openai.DefaultAioHttpClient(
            limits=httpx2.Limits(max_connections=0, keepalive_expiry=4), follow_redirects=False
        )
    except (ValueError, ImportError, httpx2.InvalidURL):
        raise JudgeError(
            "A proxy in the environment is not an http or https address.",
            where=endpoint.section,
            fix="Correct or unset HTTP_PROXY, HTTPS_PROXY, ALL_PROXY and NO_PROXY.",
        ) from None
    withheld: dict[str, Any] = dict.fromkeys(endpoint.withheld_headers, openai.omit)
    return openai.AsyncOpenAI(
        base_url=endpoint.url,
        api_key=endpoint.key or NO_KEY,
        default_headers=withheld | endpoint.headers,
        default_query=endpoint.query,
        max_retries=0,
        timeout=httpx2.Timeout(None, connect=10),
        http_client=transport,
    )
