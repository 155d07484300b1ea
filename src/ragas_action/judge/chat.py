"""Calls the judge. A reply is checked before it is cached, and no prompt is paid for twice."""

import asyncio
from dataclasses import replace
from typing import Any

from pydantic_core import to_json

from ragas_action.cache import Store
from ragas_action.config.judge import JudgeSettings
from ragas_action.judge.connection import Connection
from ragas_action.judge.errors import Fault
from ragas_action.judge.parameters import Draft, Parameters
from ragas_action.judge.replies import read_choices
from ragas_action.judge.request import JudgeReply, JudgeRequest, cached_replies, gather_all
from ragas_action.judge.sdks.transport import CHAT, Body
from ragas_action.judge.truncation import TruncationCheck
from ragas_action.judge.usage import Meter, tokens_used
from ragas_action.usage import Tokens

_TOKENS_FOR_A_PROBE = 16
"""Only the usage of a probe's reply is read, so it may be as short as servers allow."""


class Chat:
    def __init__(self, settings: JudgeSettings, connection: Connection, store: Store, meter: Meter) -> None:
        self._connection, self._store, self._meter = connection, store, meter
        self._parameters = Parameters(settings, set(settings.unsupported), settings.max_tokens)
        self._truncation = TruncationCheck()
        self._asking: dict[str, asyncio.Task[list[JudgeReply]]] = {}

    async def ask(self, request: JudgeRequest) -> list[JudgeReply]:
        """A reply for each sample: from an equal request that is under way, the cache, or the judge."""
        keys = request.keys(self._connection.endpoint.identity)
        if keys[-1] in self._asking:
            return self._count_as_saved(await self._asking[keys[-1]])
        known = cached_replies(self._store, keys)
        self._count_as_saved(list(known.values()))
        if len(known) == len(keys):
            return list(known.values())
        # A task that failed stays, so that an equal request fails at no cost.
        task = self._asking[keys[-1]] = asyncio.create_task(self._fill(request, keys, known))
        replies = await task
        del self._asking[keys[-1]]
        return replies

    def _count_as_saved(self, replies: list[JudgeReply]) -> list[JudgeReply]:
        for reply in replies:
            self._meter.counts["calls_saved"] += reply.calls
            self._meter.counts["tokens_saved"] += reply.tokens
        return replies

    async def _fill(
        self, request: JudgeRequest, keys: list[str], known: dict[str, JudgeReply]
    ) -> list[JudgeReply]:
        """Get the samples that are not `known`: in one call if the server takes `n`, else in a call each."""
        if "n" not in self._parameters.refused:
            known |= await self._obtain(request, [key for key in keys if key not in known])
        for single in await gather_all(self._obtain(request, [key]) for key in keys if key not in known):
            known |= single
        return [known[key] for key in keys]

    async def _obtain(self, request: JudgeRequest, keys: list[str]) -> dict[str, JudgeReply]:
        """Get and cache a usable reply for at least one of `keys`."""
        draft = Draft(self._parameters, request, samples=len(keys))
        try:
            (first, *further), tokens = await self._connection.run(lambda: self._until_usable(draft))
        except Fault as fault:
            raise self._connection.give_up(fault) from None
        draft.keep_max_tokens()
        replies = [JudgeReply(first, 1, tokens.input + tokens.output)]
        replies += [JudgeReply(data, 0, 0) for data in further]
        by_key = dict(zip(keys, replies, strict=False))
        for key, reply in by_key.items():
            self._store.put(key, to_json(reply))
        return by_key

    async def _until_usable(self, draft: Draft) -> tuple[list[dict[str, Any]], Tokens]:
        """Send the draft, and amend it after each fault, until a reply has usable choices. Return those."""
        while True:
            try:
                reply, tokens = await self._send(draft)
                await self._truncation.check(draft.request, reply, self._probe)
                return read_choices(reply["choices"], draft.request), tokens
            except Fault as fault:
                if not draft.amend(fault, is_first=not self._connection.health.has_succeeded):
                    raise
                if fault.kind != "rejected":
                    self._meter.counts["retries"] += 1

    async def _probe(self, request: JudgeRequest) -> Body:
        brief = replace(self._parameters, max_tokens=_TOKENS_FOR_A_PROBE)
        reply, _ = await self._send(Draft(brief, request, samples=1))
        return reply

    async def _send(self, draft: Draft) -> tuple[Body, Tokens]:
        with self._meter.paying():
            reply = await self._connection.send(CHAT, draft.body(), expect="choices")
        tokens = tokens_used(reply, len(draft.request.prompt))
        self._meter.count(self._connection.endpoint, tokens)
        draft.learn_from(reply, tokens)
        return reply, tokens
