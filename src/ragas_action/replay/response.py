"""A model's reply: whether it is whole, and how many tokens it took."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from ragas_action.replay.request import ModelRequest
from ragas_action.sse import DONE, events_in
from ragas_action.usage import CHARACTERS_A_TOKEN, Tokens, read_tokens

_LAST_EVENTS = ("message_stop", "response.completed", "response.incomplete", "message-end")


@dataclass(frozen=True)
class ModelResponse:
    content_type: str
    content: bytes
    seconds: float
    usage: Tokens
    is_whole: bool = True
    """A stream that broke off, or that holds an error, has status 200 too."""

    @staticmethod
    def parse(request: ModelRequest, content_type: str, content: bytes, seconds: float) -> "ModelResponse":
        text = content.decode(errors="replace")
        if "event-stream" in content_type:
            pieces = [data for _, data in events_in(text)]
        else:
            pieces = text.splitlines() if "ndjson" in content_type else [text]
        parts = [part for piece in pieces if isinstance(part := _json(piece), dict)]
        has_ended = pieces == [text] or DONE in pieces[-1:] or any(map(_is_last, parts[-2:]))
        has_failed = any(
            part.get("error") or part.get("type") == "error" or part.get("status") == "failed"
            for part in parts
        )
        is_whole = bool(parts) and has_ended and not has_failed
        return ModelResponse(content_type, content, seconds, _usage(request, parts), is_whole)


def _json(text: str) -> Any:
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
    return event.get("type") in _LAST_EVENTS or event.get("done") is True or any(reasons)


def _usage(request: ModelRequest, parts: list[dict[str, Any]]) -> Tokens:
    """The counts that the reply states. A stream may state none, and they are then estimated."""
    written = 0 if request.is_embedding else sum(map(len, _written(parts)))
    return read_tokens(*parts) or Tokens(
        len(request.text) // CHARACTERS_A_TOKEN, written // CHARACTERS_A_TOKEN
    )


def _written(value: Any, name: str = "") -> Iterator[str]:
    if isinstance(value, str) and name in ("content", "text", "arguments", "response"):
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from _written(item)
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from _written(item, key)
