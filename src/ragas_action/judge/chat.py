"""Calls the judge. A reply is checked before it is cached, and no prompt is paid for twice."""

import asyncio
import json
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Any

from pydantic import BaseModel
from pydantic_core import to_json

from ragas_action.cache import Store
from ragas_action.config.judge import JudgeSettings
from ragas_action.judge.connection import Connection
from ragas_action.judge.errors import Fault, Rejected
from ragas_action.judge.parameters import RequestParameters
from ragas_action.judge.replies import BadReply, CutOff, read_choices
from ragas_action.judge.request import JudgeReply, JudgeRequest, cached_replies, gather_all
from ragas_action.judge.sdks.transport import CHAT, Body
from ragas_action.judge.truncation import TruncationCheck
from ragas_action.judge.usage import Meter, tokens_used

_TRIES = 3
_GROWTH, _MOST_TOKENS = 4, 16_384
"""A reply that is cut off is asked for again with a `max_tokens` so many times larger, up to this."""


class Chat:
    def __init__(self, settings: JudgeSettings, connection: Connection, store: Store, meter: Meter) -> None:
        self._identity = connection.endpoint.identity
        self._connection, self._store, self._meter = connection, store, meter
        self._parameters = RequestParameters(settings)
        self._max_tokens = self._configured_max_tokens = settings.max_tokens
        self._truncation = TruncationCheck()
        self._asking: dict[str, asyncio.Task[list[JudgeReply]]] = {}
        self._n_is_tried: asyncio.Event | None = None
        """The first request with `n` goes alone, until it is answered or could have been refused."""
        self._n_timer: asyncio.Task[None] | None = None

    async def ask(self, request: JudgeRequest) -> list[JudgeReply]:
        keys = request.keys(self._identity)
        if keys[-1] in self._asking:
            return self._saved(await self._asking[keys[-1]])
        known = cached_replies(self._store, keys)
        self._saved(list(known.values()))
        if len(known) == len(keys):
            return list(known.values())
        # A task that failed stays, so that an equal request fails at no cost.
        task = self._asking[keys[-1]] = asyncio.create_task(self._fill(request, keys, known))
        replies = await task
        del self._asking[keys[-1]]
        return replies

    def _saved(self, replies: list[JudgeReply]) -> list[JudgeReply]:
        for reply in replies:
            self._meter.counts["calls_saved"] += reply.calls
            self._meter.counts["tokens_saved"] += reply.tokens
        return replies

    async def _fill(
        self, request: JudgeRequest, keys: list[str], known: dict[str, JudgeReply]
    ) -> list[JudgeReply]:
        """Get the samples that are not `known`: in one call if the server takes `n`, else in a call each."""

        def missing() -> list[str]:
            return [key for key in keys if key not in known]

        if len(missing()) > 1 and self._n_is_tried:
            await self._n_is_tried.wait()
        if len(missing()) > 1 and "n" not in self._parameters.refused:
            self._n_is_tried = self._n_is_tried or asyncio.Event()
            try:
                await self._obtain(request, missing(), known)
            finally:
                self._n_is_tried.set()
        if len(missing()) == 1:
            await self._obtain(request, missing(), known)
        elif missing():
            await gather_all(self._obtain(request, [key], known) for key in missing())
        return [known[key] for key in keys]

    async def _release_n_unless_refused(self, tried: asyncio.Event) -> None:
        await self._connection.allow_time_to_refuse()
        tried.set()

    async def _obtain(self, request: JudgeRequest, keys: list[str], known: dict[str, JudgeReply]) -> None:
        """Get a good reply for at least one of `keys`."""
        limit, complaint, tries = self._max_tokens, "", 0
        is_first, can_grow, too_large = True, True, None

        def max_tokens() -> int | None:
            """The limit to send. A first try adopts any raise that was made while it was queued."""
            nonlocal limit
            limit = self._max_tokens if is_first else limit
            return limit

        while tries < _TRIES:
            try:
                reply = await self._call(request, len(keys), max_tokens, complaint, again=not is_first)
                tokens = self._count(request.prompt, reply)
                await self._refuse_if_truncated(request, reply)
                good = read_choices(reply["choices"], request)
            except Rejected as rejected:
                if rejected.fault.kind != "too_long" or limit is None:
                    raise self._connection.give_up(rejected.fault) from None
                # vLLM counts `max_tokens` as part of the prompt. Without it, the server uses what is left.
                limit, can_grow, too_large = None, False, limit
            except CutOff:
                if not can_grow or (limit or 0) >= _MOST_TOKENS:
                    fault = Fault("cut_off", "its reply was cut off, whatever `max_tokens` was")
                    raise self._connection.give_up(fault) from None
                limit, complaint = min((limit or _MOST_TOKENS) * _GROWTH, _MOST_TOKENS), ""
            except BadReply as problem:
                complaint, tries = str(problem), tries + 1
            else:
                for index, (key, data) in enumerate(zip(keys, good, strict=False)):
                    known[key] = JudgeReply(data, calls=int(index == 0), tokens=0 if index else tokens)
                    self._store.put(key, to_json(known[key]))
                self._connection.health.delivered()
                if can_grow or too_large != self._configured_max_tokens:
                    self._remember(limit)
                return
            is_first = False
            self._meter.counts["retries"] += 1
        raise self._connection.give_up(Fault("unusable", f"its reply was unusable each time, as {complaint}"))

    def _remember(self, limit: int | None) -> None:
        """Raise `max_tokens` for later requests, as a reasoning model needs as much each time."""
        if self._max_tokens is not None:
            self._max_tokens = None if limit is None else max(self._max_tokens, limit)

    async def _call(
        self,
        request: JudgeRequest,
        samples: int,
        max_tokens: Callable[[], int | None],
        complaint: str,
        *,
        again: bool,
    ) -> dict[str, Any]:
        messages = {"messages": _messages(request, complaint)}
        suspects: set[str] = set()

        # Samples are embedded next, which would take a further round at the end of the queue.
        has_waited = bool(samples > 1 and self._n_is_tried and self._n_is_tried.is_set())

        def amend(fault: Fault, body: Body) -> bool:
            if suspect := self._parameters.suspect(
                fault, body, guess=not self._connection.health.has_succeeded
            ):
                suspects.add(suspect)
            return bool(suspect)

        def build() -> Body:
            if samples > 1 and self._n_is_tried and not self._n_timer:
                self._n_timer = asyncio.create_task(self._release_n_unless_refused(self._n_is_tried))
            return self._parameters.build(request.schema, samples, max_tokens(), suspects) | messages

        try:
            reply = await self._connection.post(CHAT, build, "choices", amend, urgent=again or has_waited)
        except Rejected as rejected:
            if rejected.fault.kind not in ("cut_off", "unusable"):
                raise
            # The model ran, and the server has withheld what it wrote.
            reason = "length" if rejected.fault.kind == "cut_off" else "stop"
            reply = {"choices": [{"finish_reason": reason}] * samples}
        self._parameters.refused |= suspects
        if len(reply["choices"]) < samples:
            self._parameters.refused.add("n")
        return reply

    def _count(self, prompt: str, reply: Body) -> int:
        tokens = tokens_used(reply, len(prompt))
        self._parameters.pays_for_cache |= tokens.cache_write > 0
        self._meter.count(self._connection.endpoint, tokens)
        return tokens.input + tokens.output

    async def _refuse_if_truncated(self, request: JudgeRequest, reply: Body) -> None:
        async def ask(prompt: str) -> Body:
            probe = await self._call(replace(request, prompt=prompt), 1, lambda: 16, "", again=True)
            self._count(prompt, probe)
            return probe

        if kept := await self._truncation.tokens_kept(request.prompt, reply, ask):
            raise Rejected(Fault("truncated", f"the server truncated the prompt to {kept:,} tokens"))


@cache
def _schema_advice(schema: type[BaseModel]) -> str:
    return f"Reply with JSON of this schema: {json.dumps(schema.model_json_schema())}"


def _messages(request: JudgeRequest, complaint: str) -> list[dict[str, str]]:
    """The prompt unchanged, after a system message with any missing schema and the last complaint."""
    advice = []
    if "JSON Schema" not in request.prompt:
        advice.append(_schema_advice(request.schema))
    if complaint:
        advice.append(f"An earlier reply was unusable, as {complaint}. Reply with one JSON object alone.")
    system = [{"role": "system", "content": "\n".join(advice)}] if advice else []
    return [*system, {"role": "user", "content": request.prompt}]
