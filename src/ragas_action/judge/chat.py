"""Calls the judge. A reply is checked before it is cached, and no prompt is paid for twice."""

import asyncio
import json
from collections.abc import Callable
from typing import Any

from pydantic_core import to_json

from ragas_action.cache import Store
from ragas_action.config.judge import JudgeSettings
from ragas_action.judge.connection import Body, Connection
from ragas_action.judge.errors import FILTERED, TOO_LONG, Fault, Rejected, Unscored
from ragas_action.judge.parameters import RequestParameters
from ragas_action.judge.replies import BadReply, read_reply
from ragas_action.judge.request import JudgeReply, JudgeRequest, cached_replies
from ragas_action.judge.tasks import gather_all
from ragas_action.judge.usage import Meter, tokens_in

_TRIES = 3
_MORE_ROOM = 4
_MOST_ROOM = 16_384


class CutOff(BadReply):
    pass


class Chat:
    def __init__(
        self, settings: JudgeSettings, identity: str, connection: Connection, store: Store, meter: Meter
    ) -> None:
        self._identity = identity
        self._connection = connection
        self._store = store
        self._meter = meter
        self._parameters = RequestParameters(settings)
        self._room = self._least_room = settings.max_tokens
        self._asking: dict[str, asyncio.Task[list[JudgeReply]]] = {}
        self._trying_n = asyncio.Lock()
        self._knows_n = False

    async def ask(self, request: JudgeRequest) -> list[JudgeReply]:
        keys = request.keys(self._identity)
        if keys[-1] in self._asking:
            return self._saved(await self._asking[keys[-1]])
        known = cached_replies(self._store, keys)
        self._saved(list(known.values()))
        if len(known) == len(keys):
            return list(known.values())
        # A task that failed stays, so that an equal question fails at no cost.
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
        """All missing samples in one call where the server takes `n`, else in a call each."""

        def missing() -> list[str]:
            return [key for key in keys if key not in known]

        if len(missing()) > 1 and not self._knows_n:
            async with self._trying_n:
                if not self._knows_n and self._parameters.takes_n:
                    await self._obtain(request, missing(), known)
                self._knows_n = True
        if len(missing()) > 1 and self._parameters.takes_n:
            await self._obtain(request, missing(), known)
        if len(missing()) == 1:
            await self._obtain(request, missing(), known)
        elif missing():
            await gather_all(self._obtain(request, [key], known) for key in missing())
        return [known[key] for key in keys]

    async def _obtain(self, request: JudgeRequest, keys: list[str], known: dict[str, JudgeReply]) -> None:
        """Get a good reply for at least one of `keys`."""
        room, complaint, tries = self._room, "", 0
        can_grow = True
        problem: BadReply | None = None

        def latest_room() -> int | None:
            """A first try takes the room that others have needed while it waited its turn."""
            nonlocal room
            if can_grow and not problem:
                room = self._room
            return room

        while tries < _TRIES:
            try:
                choices, tokens = await self._call(
                    request, len(keys), latest_room, complaint, again=bool(problem)
                )
            except Unscored as unscored:
                if unscored.cause != TOO_LONG or room in (None, self._least_room):
                    raise
                # The room that was added does not fit beside the prompt. The server knows how much does.
                room, can_grow = None, False
                continue
            good, problem = _read_choices(choices, request)
            for index, (key, data) in enumerate(zip(keys, good, strict=False)):
                known[key] = JudgeReply(data, calls=int(index == 0), tokens=0 if index else tokens)
                self._store.put(key, to_json(known[key]))
            if good:
                self._connection.delivered()
                # A reasoning model needs as much each time. None is all the room that there is.
                self._room = self._room and room and max(self._room, room)
                return
            self._meter.counts["retries"] += 1
            if not isinstance(problem, CutOff):
                complaint, tries = str(problem), tries + 1
            elif can_grow and (room or 0) < _MOST_ROOM:
                room, complaint = min((room or _MOST_ROOM) * _MORE_ROOM, _MOST_ROOM), ""
            else:
                raise self._connection.lose(
                    Fault("cut_off", "its reply was cut off, however much room it had")
                )
        raise self._connection.lose(Fault("unusable", f"its reply was unusable each time, as {complaint}"))

    async def _call(
        self,
        request: JudgeRequest,
        samples: int,
        room: Callable[[], int | None],
        complaint: str,
        *,
        again: bool,
    ) -> tuple[list[Any], int]:
        messages = {"messages": _messages(request, complaint)}
        suspects: set[str] = set()

        def amend(fault: Fault, body: Body) -> bool:
            if suspect := self._parameters.suspect(fault, body, guess=not self._connection.has_succeeded):
                suspects.add(suspect)
            return bool(suspect)

        try:
            reply = await self._connection.post(
                "/chat/completions",
                lambda: self._parameters.parameters(request.schema, samples, room(), suspects) | messages,
                expect="choices",
                amend=amend,
                again=again,
            )
        except Rejected as rejected:
            raise self._connection.lose(rejected.fault) from None
        self._parameters.refused |= suspects
        if len(reply["choices"]) < samples:
            self._parameters.refused.add("n")
        used = {
            "input_tokens": tokens_in(reply, "prompt_tokens", len(request.prompt)),
            "output_tokens": tokens_in(reply, "completion_tokens", len(str(reply["choices"]))),
        }
        self._meter.counts.update(used, calls=1)
        return reply["choices"], sum(used.values())


def _messages(request: JudgeRequest, complaint: str) -> list[dict[str, str]]:
    """ragas's prompt, unchanged. Only where it gives no schema, or on a second try, is anything added."""
    advice = []
    if "JSON Schema" not in request.prompt:
        advice.append(f"Reply with JSON of this schema: {json.dumps(request.schema.model_json_schema())}")
    if complaint:
        advice.append(f"An earlier reply was unusable, as {complaint}. Reply with one JSON object alone.")
    system = [{"role": "system", "content": "\n".join(advice)}] if advice else []
    return [*system, {"role": "user", "content": request.prompt}]


def _read_choices(choices: list[Any], request: JudgeRequest) -> tuple[list[dict[str, Any]], BadReply | None]:
    good, problem = [], None
    for choice in choices:
        try:
            data = read_reply(_content(choice), request.schema)
            request.check(data)
            good.append(data)
        except BadReply as error:
            problem = error
    return good, problem


def _content(choice: Any) -> str:
    message = choice.get("message") or {} if isinstance(choice, dict) else None
    if not isinstance(message, dict):
        raise BadReply("it held no message")
    if choice.get("finish_reason") in ("content_filter", "refusal") or message.get("refusal"):
        raise Unscored("refused", FILTERED)
    if choice.get("finish_reason") in ("length", "max_tokens"):
        raise CutOff("it was cut off")
    content = message.get("content")
    if isinstance(content, list):
        return "".join(str(part.get("text", "")) for part in content if isinstance(part, dict))
    return str(content or "")
