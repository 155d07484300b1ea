"""A model's reply: whether it is whole, what it says, and what it cost."""

import json
import struct
from base64 import b64decode
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from ragas_action.plumbing.sse import DONE, events_in
from ragas_action.replay.request import ModelRequest
from ragas_action.replay.upstream import Received
from ragas_action.usage import CHARACTERS_A_TOKEN, Tokens, list_cost, read_tokens

_LAST_EVENTS = ("message_stop", "response.completed", "response.incomplete", "message-end")
_LAST_MEMBERS = ("done", "is_finished", "amazon-bedrock-invocationMetrics")
_TEXT_MEMBERS = ("content", "text", "arguments", "response", "partial_json", "generation")
_TOOL_ARGUMENTS = ("input", "args", "arguments")
_FRAME_START, _FRAME_END = 12, 4
"""A frame of AWS's event streams has two lengths and a checksum before its headers, and a checksum last."""


@dataclass(frozen=True)
class ModelResponse:
    content: bytes
    content_type: str
    first_seconds: float
    """How long its first byte took."""
    seconds: float
    text: str
    """What the model wrote."""
    input_tokens: int
    output_tokens: int
    cost: float | None
    is_whole: bool
    """A stream that broke off, or that holds an error, has status 200 too."""

    @staticmethod
    def parse(request: ModelRequest, origin: str, received: Received) -> "ModelResponse":
        parts, has_ended = _parts(received.content_type, bytes(received.content))
        parts = [part for part in parts if isinstance(part, dict)]
        has_ended = has_ended or any(map(_is_last, parts[-2:]))
        has_failed = any(
            part.get("error") or part.get("type") == "error" or part.get("status") == "failed"
            for part in parts
        )
        text = _text(parts) if request.kind == "generation" else ""
        estimate = Tokens(len(request.text) // CHARACTERS_A_TOKEN, len(text) // CHARACTERS_A_TOKEN)
        tokens = Tokens() if request.kind == "count" else read_tokens(*parts) or estimate
        return ModelResponse(
            content=received.as_asked(bytes(received.content)),
            content_type=received.content_type,
            first_seconds=received.first_seconds,
            seconds=received.seconds,
            text=text,
            input_tokens=tokens.input,
            output_tokens=tokens.output,
            cost=list_cost(tokens, request.model, origin, request.tier),
            is_whole=bool(parts) and has_ended and not has_failed and not received.is_cut,
        )


def _parts(content_type: str, content: bytes) -> tuple[list[Any], bool]:
    """The reply or its events as JSON values, and whether the format itself shows that it has ended."""
    if "amazon.eventstream" in content_type:
        return list(_aws_events(content)), False
    if "event-stream" in content_type:
        events = [data for _, data in events_in(content.decode(errors="replace"))]
        return list(map(_json, events)), DONE in events[-1:]
    whole = None if "ndjson" in content_type else _json(content)
    if whole is None:
        return list(map(_json, content.splitlines())), False
    return (whole if isinstance(whole, list) else [whole]), True


def _aws_events(content: bytes) -> Iterator[Any]:
    start = 0
    while start + _FRAME_START <= len(content):
        length, headers = struct.unpack_from(">II", content, start)
        event = _json(content[start + _FRAME_START + headers : start + length - _FRAME_END])
        with suppress(KeyError, TypeError, ValueError):  # InvokeModel wraps the model's own event
            event = _json(b64decode(event["bytes"]))
        yield event
        start += max(length, _FRAME_START)


def _json(text: str | bytes) -> Any:
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    return None


def _is_last(event: dict[str, Any]) -> bool:
    choices = event.get("choices") or event.get("candidates")
    reasons = (
        choice.get("finish_reason") or choice.get("finishReason")
        for choice in (choices if isinstance(choices, list) else ())
        if isinstance(choice, dict)
    )
    return event.get("type") in _LAST_EVENTS or any(map(event.get, _LAST_MEMBERS)) or any(reasons)


def _text(parts: list[dict[str, Any]]) -> str:
    """Some streams end with the whole reply once more, which then stands for them."""
    whole = parts[-1].get("response") if parts else None
    return "".join(_written(whole if isinstance(whole, dict) else parts))


def _written(value: Any, name: str = "") -> Iterator[str]:
    if name in _TOOL_ARGUMENTS and value and isinstance(value, dict):
        yield json.dumps(value, ensure_ascii=False)
    elif name in _TEXT_MEMBERS and isinstance(value, str):
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from _written(item)
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from _written(item, key)
