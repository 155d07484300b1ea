"""Puts an answer together from a service's server-sent events."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import pairwise, takewhile
from typing import Any, NamedTuple

from ragas_action.dataset.json_path import follow
from ragas_action.sse import DONE, events_in
from ragas_action.target.reply import CallFailed

_TEXT_PATHS = (
    *("response", "answer", "choices[0].delta.content", "choices[0].text", "delta.text", "delta.content"),
    *("delta", "token.text", "token", "content", "text", "chunk", "data"),
)
_TEXT_EVENTS = {"message", "response", "answer", "delta", "token", "content", "text", "chunk", "data"}
_ASIDE = re.compile(
    "status|progress|step|think|thought|reason|tool|function|source|citation|context|meta|ping|log"
)


class Event(NamedTuple):
    name: str
    """The `type` in its data, or else the event's own name."""
    data: Any

    def at(self, path: str) -> Iterator[Any]:
        """The value at a path, which starts in the data or at the event's name."""
        for start in (self.data, {self.name: self.data}):
            with suppress(LookupError):
                if (value := follow(path, start)) is not None:
                    yield value
                    return


def read_stream(text: str, paths: Mapping[str, str]) -> dict[str, Any]:
    """One record, as the service would have sent it without streaming. `paths` say where events hold what."""
    sent = takewhile(lambda event: event[1].strip() != DONE, events_in(text))
    events = [_decoded(name, data) for name, data in sent]
    record: dict[str, Any] = {}
    for name, data in events:
        if name == "error" or (isinstance(data, dict) and data.get("error")):
            raise CallFailed("the service's stream reported an error", str(data))
        if isinstance(data, dict):
            record |= {key: value for key, value in data.items() if _is_a_field(key, value)}
        if name not in _TEXT_EVENTS and (name == "usage" or isinstance(data, list)):
            record[name] = record.get(name, data) if isinstance(data, dict) else data
    if "response" not in paths and (response := _response(events)) is not None:
        record["response"] = response
    for field, path in paths.items():
        values = [value for event in events for value in event.at(path)]
        if not values:
            raise CallFailed(f"no event of the stream has anything at {path} (target.http.{field})", text)
        record[field] = _gathered(field, values)
    return record


def _decoded(name: str, data: str) -> Event:
    """A bare token may look like JSON, as 42 and [1] do, so among text only an object is decoded."""
    with suppress(ValueError, RecursionError):
        value = json.loads(data)
        if isinstance(value, dict):
            return Event(kind if isinstance(kind := value.get("type"), str) else name, value)
        if name not in _TEXT_EVENTS:
            return Event(name, value)
    return Event(name, data)


def _is_a_field(key: str, value: Any) -> bool:
    return value is not None and key not in (*_TEXT_PATHS, "choices", "type")


def _response(events: Sequence[Event]) -> str | None:
    spoken = [event for event in events if not _ASIDE.search(event.name.lower())]
    objects = [event for event in spoken if isinstance(event.data, dict)]
    for path in _TEXT_PATHS:
        pieces = [value for event in objects for value in event.at(path) if isinstance(value, str)]
        if any(pieces):
            return _joined(pieces)
    pieces = [data for name, data in spoken if name in _TEXT_EVENTS and isinstance(data, str)]
    with suppress(ValueError, RecursionError):
        if all(piece.startswith('"') for piece in pieces):
            pieces = [json.loads(piece) for piece in pieces]
    return _joined(pieces) if pieces else None


def _gathered(field: str, values: list[Any]) -> Any:
    if field == "response":
        return _joined([value for value in values if isinstance(value, str)])
    if field in ("usage", "cost"):
        return values[-1]
    # Events with one item each add up. A list is the whole of it, and a later one replaces it.
    lists = [value for value in values if isinstance(value, list)]
    return next(filter(None, reversed(lists)), []) if lists else values


def _joined(pieces: list[str]) -> str:
    """Some services send the whole text so far with each event, or once more with the last."""
    pieces = [piece for piece in pieces if piece]
    if len(pieces) > 2:
        grows = pieces[-1] != pieces[0] and all(
            after.startswith(before) for before, after in pairwise(pieces)
        )
        if grows or pieces[-1].strip() == "".join(pieces[:-1]).strip():
            return pieces[-1]
    return "".join(pieces)
