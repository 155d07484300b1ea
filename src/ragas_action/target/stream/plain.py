"""Finds the response in a stream of no known protocol, by the config's path or by the usual keys."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from textwrap import shorten
from typing import Any

from ragas_action.target.reply import CallFailed
from ragas_action.target.stream.events import ERROR_NAME, TEXT_EVENTS, UNNAMED, Event, names_an_aside, spelled
from ragas_action.target.stream.protocols import text_of

TEXT_PATHS = (
    *("response", "answer", "answer_piece", "delta.text", "delta.content", "delta", "token.text", "token"),
    *("content", "text", "chunk", "data", "output", "result"),
)
_ANSWERING = re.compile(rf"\b({'|'.join(sorted(TEXT_EVENTS))}|assistant|ai\b|stream|output|item|generat)")
_PIECE = re.compile("token|delta|chunk|piece", re.IGNORECASE)
_CLOSING = re.compile(r"\b(final|done|end|complete|finish|result|replace)")
_WITHDRAWING = re.compile(r"\b(reset|replace|retract|clear)")
_LABELS = re.compile(r"(?i)(^|_)(type|event|kind|role|model|object|status|name)$|id$")
"""Members that hold no answer, and are not offered as its path."""
_WRITERS = ("channel", "step", "node", "agent", "name", "source", "author", "sender")
"""Members that say which part of an application wrote a text."""
_SAME_DIGIT = (
    "the stream repeats one digit, which may be the answer again or its next digit "
    "(name its pieces `delta` or `token`; a function can yield strings)"
)
_SHOWN_EVENTS, _SHOWN_CHARACTERS, _DEEPEST_PATH = 10, 300, 6


@dataclass
class _Text:
    """The pieces that the events of one name hold at one path."""

    name: str
    path: str
    pieces: list[str] = field(default_factory=list)

    @property
    def are_tokens(self) -> bool:
        return bool(_PIECE.search(f"{self.name} {self.path}"))

    @cached_property
    def whole(self) -> str:
        pieces = _unquoted(self.pieces) if self.name == self.path else self.pieces
        return joined(pieces, are_tokens=self.are_tokens)


def plain_response(events: Sequence[Event], path: str | None) -> str | None:
    """The response, or None if no event has text. Raises CallFailed if it is not clear which text it is."""
    if not path or all(event.at(path) is None for event in events):
        events = _named_by_writer(events)
    spoken = [event for event in events if not _is_aside(event)]
    if path and all(event.at(path) is None for event in spoken):
        spoken = list(events)  # the config asks for an event that is otherwise left out
    if not (texts := _texts_in(spoken, path)):
        return None
    match events[-1].data:
        case {"message": str(said), **others} if not others and path != "message":
            if ERROR_NAME.search(said.lower()):
                raise CallFailed("the stream reported an error", said)
    match [text for text in texts if text.whole.strip() not in ("", "[DONE]")]:
        case []:
            return ""
        case [only] if path or _is_the_answer(only, spoken):
            is_joined = not any(only.whole in piece for piece in only.pieces)
            if is_joined and re.fullmatch(r"(\d)\1+", only.whole) and not only.are_tokens:
                raise CallFailed(_SAME_DIGIT, f"The answer is {only.whole[0]} or {only.whole}.", attempts=1)
            return only.whole
        case [streamed, last] if _is_final(last) or repeats(streamed.whole, last.whole):
            return last.whole
    raise unreadable(events, "it is not clear which events of the stream hold the response")


def _texts_in(events: Sequence[Event], path: str | None) -> list[_Text]:
    """The texts at `path`, or else under the usual keys, less those that a later event withdraws."""
    texts: dict[tuple[str, str], _Text] = {}
    for event in events:
        if _WITHDRAWING.search(spelled(event.name)):
            texts.clear()
        for key in [path] if path else _usual_paths(event):
            piece = text_of(event.at(key)) if path or key == "content" else event.at(key)
            if isinstance(piece, str):
                texts.setdefault((event.name, key), _Text(event.name, key)).pieces.append(piece)
                break
    return list(texts.values())


def _is_the_answer(text: _Text, events: Sequence[Event]) -> bool:
    """Whether the only text under a usual key can be taken for the response."""
    if not _ANSWERING.search(spelled(text.name)) and not _CLOSING.search(spelled(text.name)):
        return False
    if len(text.pieces) > 1 or text.path in ("response", "answer"):
        return True
    # One "result": "ok" is not the answer if several other events have text under an unknown key.
    others = _text_paths_in([event for event in events if event.at(text.path) is None])
    return all(times == 1 for times in others.values())


def _is_final(text: _Text) -> bool:
    return len(text.pieces) == 1 and (text.path == "answer" or "final" in text.name.lower())


def _named_by_writer(events: Sequence[Event]) -> Sequence[Event]:
    """Name each event after its step, node or channel, if several of those wrote text."""
    texts = [event for event in events if not _is_aside(event) and any(map(event.at, _usual_paths(event)))]
    for key in _WRITERS:
        if len({writer for event in texts if isinstance(writer := event.at(key), str)}) > 1:
            return [
                event if _is_aside(event) else Event(str(event.at(key) or event.name), event.data)
                for event in events
            ]
    return events


def _usual_paths(event: Event) -> Sequence[str]:
    if isinstance(event.data, dict):
        return [path for path in TEXT_PATHS if path.partition(".")[0] in event.data]
    return [event.name] if _ANSWERING.search(spelled(event.name)) else []


def _is_aside(event: Event) -> bool:
    """Whether its name, its status or a flag such as `"thinking": true` sets it apart from the answer."""
    labels = [event.name]
    if isinstance(event.data, dict):
        labels += [key for key, value in event.data.items() if value is True and "think" in key.lower()]
        if event.name == UNNAMED:
            labels.append(str(event.data.get("status")))
    return any(map(names_an_aside, labels))


def _unquoted(pieces: list[str]) -> list[str]:
    """Bare events, decoded if each is a JSON string."""
    with suppress(ValueError):
        if all(piece.startswith('"') for piece in pieces):
            return [json.loads(piece) for piece in pieces]
    return pieces


def joined(pieces: list[str], *, are_tokens: bool) -> str:
    """The pieces in a row; or the last, if each is the whole text so far, or the last is all of it again."""
    pieces = [piece for piece in pieces if piece]
    # A model may write 11 as 1 and 1. But 42 and 42 is the answer twice, unless they are known to be tokens.
    if len(set(pieces)) <= 1 and all(piece.isdigit() and (are_tokens or len(piece) == 1) for piece in pieces):
        return "".join(pieces)
    changes = [(before, after) for before, after in pairwise(pieces) if before != after]
    mostly_grows = 2 * sum(repeats(before, after) for before, after in changes) > len(changes)
    if not changes or mostly_grows or repeats("".join(pieces[:-1]), pieces[-1]):
        return pieces[-1]
    return "".join(pieces)


def repeats(before: str, after: str) -> bool:
    """Whether `after` is `before` once more, perhaps with more text or with citations between its words."""
    before = before.strip()
    if len(after) < len(before) or not before:
        return False
    earlier, later = re.findall(r"\w+", before), re.findall(r"\w+", after)
    if not earlier or not after.lstrip().startswith(before[0]):
        return False
    remaining = iter(later)
    return after.lstrip().startswith(before) or all(word in remaining for word in earlier)


def unreadable(events: Sequence[Event], why: str) -> CallFailed:
    """A failure that shows one event of each shape, and the paths that may be the response's."""
    shapes: dict[tuple[str, ...], Event] = {}
    for event in events:
        shapes.setdefault((event.name, *(event.data if isinstance(event.data, dict) else ())), event)
    lines = ["Its events include:"]
    for name, data in list(shapes.values())[:_SHOWN_EVENTS]:
        line = f"{name}: {json.dumps(data, ensure_ascii=False)}"[: 2 * _SHOWN_CHARACTERS]
        lines.append(shorten(line, _SHOWN_CHARACTERS, break_on_hyphens=False))  # half a key escapes redaction
    if paths := likely_paths(events):
        lines.append("Write the one of these that holds the answer under target.http:")
        lines += [f"  response: {json.dumps(path) if path[0] == '[' else path}" for path in paths]
    failure = f"{why} (set target.http.response; a function can yield strings)"
    return CallFailed(failure, "\n".join(lines), attempts=1)


def likely_paths(events: Sequence[Event]) -> list[str]:
    """The three paths at which the events hold text most often."""
    return [path for path, _ in _text_paths_in(events).most_common(3) if path]


def _text_paths_in(events: Sequence[Event]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for event in events:
        if not _is_aside(event):
            start = "" if event.name == UNNAMED and not isinstance(event.data, str) else event.name
            counts.update(path.lstrip(".") for path in _text_paths(event.data, start, _DEEPEST_PATH))
    return counts


def _text_paths(value: Any, path: str, depth: int) -> Iterator[str]:
    if isinstance(value, str) and value:
        yield path
    elif isinstance(value, list) and value and depth:
        yield from _text_paths(value[-1], f"{path}[-1]", depth - 1)
    elif isinstance(value, dict) and depth:
        for key, member in value.items():
            if not _LABELS.search(key):
                yield from _text_paths(member, f"{path}.{key}", depth - 1)
