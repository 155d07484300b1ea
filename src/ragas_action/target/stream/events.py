"""Splits a streamed reply into events: server-sent events, JSON lines, or the lines of Vercel's AI SDK 4."""

import json
import re
from contextlib import suppress
from typing import Any, NamedTuple

from ragas_action.dataset.column_names import words
from ragas_action.dataset.json_path import follow
from ragas_action.plumbing.sse import events_in
from ragas_action.target.reply import CallFailed

UNNAMED = "message"
TEXT_EVENTS = {UNNAMED, "response", "answer", "delta", "token", "content", "text", "chunk", "data"}
CUT = "the stream was cut off before its end"
_NAMING_MEMBERS = ("type", "event", "event_type", "kind", "stage", "phase", "role")
ERROR_NAME = re.compile(r"error|exception|fail|abort|cancel|timeout|incomplete")
_ASIDE = re.compile(
    r"\b(status|(?<!in )progress|step|think|thought|reason|tool|function|source|citation|context|meta|ping"
    r"|log|search|retriev|user|human|system)"
)
_END_MARK = re.compile(r"\s*[\[<_]+(DONE|END|EOS|EOF)[\]>_]+\s*")
_SSE_START = re.compile(r"\s*(?::.*\s+)*+(?:data|event): ?\S.*\n")
_NO_SSE_FIELD = re.compile(r"(?m)^(?!\ufeff?(?:data|event|id|retry)?(?::|[ \t\r]*$)).+")
_OBJECT_START = re.compile(r"""\s*\[?\{\s*["']\w+["']\s*:""")
_NOT_SPACE = re.compile(r"\S")
_VERCEL_LINE = re.compile(r'[0-9a-k]:(?:"|\[[{"\]]|\{["}])')
_VERCEL_NAMES = {
    **{"0": "text-part", "2": "data", "3": "error", "8": "annotations", "9": "tool-call", "a": "tool-result"},
    **{"d": "finish", "f": "start-step", "g": "reasoning", "h": "source"},
}


class Event(NamedTuple):
    name: str
    data: Any

    @property
    def content(self) -> Any:
        """The data, without the wrapping of `{"event": NAME, "data": CONTENT}`."""
        return self.data.get("data", self.data) if isinstance(self.data, dict) else self.data

    def at(self, path: str) -> Any:
        """The value at a path that starts in the data or with the event's name. None if there is none."""
        starts = [(path, self.data)]
        if path == self.name or path.startswith((f"{self.name}.", f"{self.name}[")):
            rest = path.removeprefix(self.name)
            starts += [(rest, self.content), (rest, self.data)]
        for steps, start in starts:
            with suppress(LookupError):
                if (value := follow(steps or [], start)) is not None:
                    return value
        return None


def spelled(name: str) -> str:
    """`TOOL_CALL`, `toolCall` and `tool-call` as "tool call"."""
    return " ".join(words(name))


def names_an_aside(name: str) -> bool:
    """Whether the name is that of a status line, reasoning, a tool call or the like."""
    return "answer" not in name and bool(_ASIDE.search(spelled(name)))


def named(data: Any, name: str = UNNAMED) -> Event:
    """An event under the name that its data gives, or else under `name`, which its `event:` line gave.

    `name` stays if it marks an error, an aside or a graph's state, whose data may have a `type` of its own.
    """
    if name in ("values", "updates") or ERROR_NAME.search(name.lower()) or names_an_aside(name):
        return Event(name, data)
    match data:
        case ["values" | "updates" | "messages" | "custom" as mode, dict() | list() as content]:
            return Event(mode, content)  # from LangGraph's `stream`, when it is asked for several modes
    if isinstance(data, dict):
        holder = data["obj"] if isinstance(data.get("obj"), dict) else data  # Onyx wraps each event
        name = next((holder[key] for key in _NAMING_MEMBERS if isinstance(holder.get(key), str)), name)
    return Event(name, data)


def events_of(text: str, content_type: str) -> list[Event] | None:
    """The events of a reply, or None if it is no stream. Raises CallFailed if it ends inside an event."""
    try:
        if _VERCEL_LINE.match(text):
            lines = [line.partition(":") for line in text.split("\n") if line.strip()]
            return [Event(_VERCEL_NAMES.get(code, "step"), json.loads(data)) for code, _, data in lines]
        # Many services send JSON lines as text/event-stream, or events with no content type.
        if _SSE_START.match(text) or ("event-stream" in content_type and not text.lstrip().startswith("{")):
            return _server_sent(text) or None
        return _json_lines(text, is_declared=bool(re.search("ndjson|jsonl|json-seq|stream", content_type)))
    except (ValueError, RecursionError):
        raise CallFailed(f"{CUT}, or has a line that is not JSON", text) from None


def _json_lines(text: str, *, is_declared: bool) -> list[Event] | None:
    """One event for each JSON object. A single object is a stream only if the content type says so."""
    events: list[Event] = []
    decoder, text, position = json.JSONDecoder(), text.strip(), 0
    while position < len(text) and (is_declared or text.startswith("{")):
        try:
            data, end = decoder.raw_decode(text, position)
        except (ValueError, RecursionError):
            if events or is_declared:
                raise
            return None
        events.append(named(data))
        following = _NOT_SPACE.search(text, end)
        position = following.start() if following else len(text)
    return events if is_declared or len(events) > 1 else None


def _server_sent(text: str) -> list[Event]:
    sent = list(events_in(text))
    bare = TEXT_EVENTS | {name for name, data in sent if not data.lstrip().startswith(("{", "["))}
    events: list[Event] = []
    for number, (name, data) in enumerate(sent, 1):
        if _END_MARK.fullmatch(data) or (data in ("DONE", "END") and 1 < number == len(sent)):
            events.append(Event(name if ERROR_NAME.search(name) else "done", None))
            break
        events.append(_decoded(name, data, may_be_text=name in bare))
    if events and isinstance(events[-1].data, str) and len(events) > 1 and not text.endswith(("\n", "\r")):
        raise CallFailed(CUT, text)
    if stray := _NO_SSE_FIELD.search(text):  # an error, or the rest of a piece that holds a line break
        raise CallFailed("the stream has a line that starts with no field, such as `data:`", stray[0])
    # One piece of a bare answer may begin like an object. Alone or beside objects, it is a broken one.
    texts = [event.data for event in events if isinstance(event.data, str)]
    broken = list(filter(_OBJECT_START.match, texts))
    if broken and (broken == texts or any(isinstance(event.data, dict) for event in events)):
        raise CallFailed(f"{CUT}, or has an event that is not JSON", broken[0])
    return events


def _decoded(name: str, data: str, *, may_be_text: bool) -> Event:
    """A piece of text may look like JSON, as 42 and [1] do, and is then left as it is."""
    with suppress(ValueError, RecursionError):
        match value := json.loads(data):
            case dict() | [dict() | str(), *_]:
                return named(value, name)
            case list() if not may_be_text:
                return Event(name, value)
    return Event(name, data)
