"""Estimates a run's calls and tokens, by standing in for the judge while ragas makes its real prompts."""

import re
import struct
from typing import Any, Literal, get_args, get_origin

from pydantic import BaseModel
from pydantic_core import to_json

from ragas_action.judge.embeddings import vector_key
from ragas_action.judge.request import JudgeReply, JudgeRequest, cached_replies
from ragas_action.scoring.backend import Context
from ragas_action.scoring.ragas.replies import COUNTED, prompt_input
from ragas_action.usage import CHARACTERS_A_TOKEN, Tokens

_REASON = "A judge's reason for a verdict is usually one sentence, of about as many words as this one has."
_ANY_VECTOR = struct.pack("<f", 1)


class DryRun:
    def __init__(self, context: Context) -> None:
        self._setup, self._store, self._meter = context.setup, context.cache.texts, context.meter
        self._seen: set[str] = set()

    async def ask(self, request: JudgeRequest) -> list[JudgeReply]:
        judge, settings = self._setup.judge, self._setup.project.config.judge
        assert judge and settings
        keys = request.keys(judge.identity)
        cached = list(cached_replies(self._store, keys).values())
        if len(cached) == len(keys):
            return cached
        data = _likely_reply(request)
        if keys[-1] not in self._seen:
            self._seen.add(keys[-1])
            read, written = (len(text) // CHARACTERS_A_TOKEN for text in (request.prompt, to_json(data)))
            missing = len(keys) - len(cached)
            samples_per_call = [1] * missing if "n" in settings.unsupported else [missing]
            for samples in samples_per_call:
                self._meter.count(judge, Tokens(read, samples * written))
        return [JudgeReply(data, 0, 0)] * len(keys)

    async def embed(self, text: str) -> bytes:
        embeddings = self._setup.embeddings
        assert embeddings
        key = vector_key(embeddings.identity, text)
        if key not in self._seen and not self._store.get(key):
            self._seen.add(key)
            self._meter.count(embeddings, Tokens(len(text) // CHARACTERS_A_TOKEN))
        return _ANY_VECTOR


def _likely_reply(request: JudgeRequest) -> dict[str, Any]:
    """Make up a reply of the right shape and a likely size, with a claim for each sentence."""
    given = prompt_input(request.prompt)
    text = given.get("answer") or given.get("response") or given.get("text") or "One topic. And another."
    if request.schema.__name__ in COUNTED:
        _, in_prompt = COUNTED[request.schema.__name__]
        items = given[in_prompt]
    elif isinstance(text, list):
        items = text
    else:
        items = re.split(r"(?<=[.!?])\s+", text)
    reply: dict[str, Any] = _filled(request.schema, "", items)
    return reply


def _filled(annotation: Any, name: str, items: list[str]) -> Any:
    """Make a value of this type for the field `name`. Each list in it has an entry for each item."""
    if get_origin(annotation) is list:
        return [_filled(get_args(annotation)[0], name, [item]) for item in items]
    if get_origin(annotation) is Literal:
        return get_args(annotation)[0]
    if issubclass(annotation, BaseModel):
        return {key: _filled(field.annotation, key, items) for key, field in annotation.model_fields.items()}
    if annotation is str:
        return _REASON if name in ("reason", "feedback") else items[0]
    return annotation(0)
