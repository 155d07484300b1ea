"""The questions that users asked, from a log or an export of Langfuse, LangSmith or OpenTelemetry."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ragas_action.dataset.cells import CellContext, references, structure
from ragas_action.dataset.column_names import fold, looseness, meaning
from ragas_action.dataset.formats import read_path, read_text
from ragas_action.dataset.formats.json_yaml import json_values
from ragas_action.dataset.json_path import follow, split_path
from ragas_action.dataset.load import read_options
from ragas_action.dataset.logged_messages import UserTurn, user_turn_in
from ragas_action.dataset.mapping import mapped_columns
from ragas_action.dataset.table import is_blank, json_value
from ragas_action.errors import DataError

_TRACE_IDS = ("traceid", "contexttraceid")
_PARENT_IDS = ("parentspanid", "parentid", "parentrunid", "parentobservationid")
_KINDS = ("type", "runtype", "spanid", "contextspanid")
_STARTS = ("starttimeunixnano", "starttime", "timestamp")
# Where OpenInference, Langfuse, OpenLLMetry, Vercel's AI SDK and OpenTelemetry keep a span's input.
_INPUT_ATTRIBUTES = (
    "input.value",
    "langfuse.trace.input",
    "langfuse.observation.input",
    "traceloop.entity.input",
    "ai.prompt",
    "gen_ai.retrieval.query.text",
    "gen_ai.input.messages",
    "gen_ai.prompt",
)
_NUMBERED_MESSAGE = re.compile(r"(?:gen_ai\.prompt|llm\.input_messages)\.(\d+)\.(?:message\.)?(role|content)")
_EVENT = re.compile(r"gen_ai\.(?:(\w+)\.message|choice)")
_EVENT_NAMES = ("eventname", "attributeseventname", "name")
_EVENT_TEXTS = ("body", "attributes.gen_ai.event.content", "attributes.content")
_SPEAKERS = ("role", "sender", "speaker", "author")
_NOT_USERS = ("assistant", "ai", "bot", "model", "system", "tool")
_DEPTH = 12


@dataclass(frozen=True)
class LoggedQuestion:
    question: str
    history: list[dict[str, str]] = field(default_factory=list)
    reference: str | None = None
    """Only from a field that names a right answer, such as `expected_output`. Never what was answered."""


@dataclass(frozen=True)
class Log:
    questions: list[LoggedQuestion]
    without_question: int
    """Traces, records and lines in which none was found."""


def read_log(path: Path, columns: Mapping[str, str]) -> Log:
    """One question for each trace: that of its root, or else of the first span that has one."""
    records = list(_with_events_joined(_records(path, columns)))
    traces: dict[object, list[dict[str, Any]]] = defaultdict(list)
    known = {trace for record in records if (trace := _first(record, _TRACE_IDS))}
    for index, record in enumerate(records):
        own = _first(record, ("id",))  # a trace of Langfuse has the id that its observations name
        traces[_first(record, _TRACE_IDS) or (own if own in known else index)].append(record)
    asked = [_questions(spans, columns) for spans in traces.values()]
    if not any(asked):
        raise DataError(
            "No question was found in this file.",
            where=str(path),
            fix="Name the field that holds it, like --columns user_input=request.body.text. "
            "OpenTelemetry records prompts only when capturing message content is turned on.",
        )
    return Log([question for questions in asked for question in questions], asked.count([]))


def _records(path: Path, columns: Mapping[str, str]) -> Iterator[dict[str, Any]]:
    options = read_options(str(path), mapped=mapped_columns(dict(columns)))
    suffix = path.suffix.lower()
    if suffix not in (".json", ".jsonl", ".ndjson", ".log"):
        yield from (row.cells for row in read_path(path, options)[0].rows)
        return
    text = read_text(path, options)
    try:
        values = [value for _, value in json_values(text, options)]
    except DataError:
        if suffix == ".json":
            raise
        values = [_logged_object(line) for line in text.split("\n") if line.strip()]
    for value in values:
        yield from list(_records_in(value, columns, _DEPTH)) or [{}]


def _logged_object(line: str) -> Any:
    """The JSON object in a line of a log, after any prefix such as the time. None if there is none."""
    with suppress(ValueError, RecursionError):
        return json.JSONDecoder().raw_decode(line, line.index("{"))[0]
    return None


def _records_in(value: Any, columns: Mapping[str, str], depth: int) -> Iterator[dict[str, Any]]:
    """The spans and the requests, through whatever wraps them, such as `resourceSpans` or `data`."""
    if isinstance(value, dict) and depth:
        record = _flattened(value)
        if _EVENT.fullmatch(_first(record, _EVENT_NAMES)) or _user_turn(record, columns):
            yield record
            return
        if _first(record, _TRACE_IDS):
            yield record
        value = list(value.values())
    if isinstance(value, list) and depth:
        for item in value:
            yield from _records_in(item, columns, depth - 1)


def _with_events_joined(records: Iterable[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """OpenTelemetry logs each message of a model call as an event. Join them into one span."""
    calls: dict[str, list[dict[str, Any]]] = {}
    for record in records:
        event = _EVENT.fullmatch(_first(record, _EVENT_NAMES))
        if not event:
            yield record
            continue
        role, span = event[1], _first(record, ("spanid",))
        if not role:  # The model's reply ends the call.
            calls.pop(span, None)
            continue
        if span not in calls:
            calls[span] = []
            trace = _first(record, _TRACE_IDS).removeprefix("0x")
            ids = {"trace_id": _first(record, _TRACE_IDS), "parent_id": span} if trace.strip("0") else {}
            yield ids | {"timestamp": _first(record, ("timeunixnano", *_STARTS)), "messages": calls[span]}
        calls[span].append({"role": role, "content": _event_text(record)})


def _event_text(event: dict[str, Any]) -> Any:
    body = next(filter(None, map(event.get, _EVENT_TEXTS)), None)
    if isinstance(body, dict) and "content" not in body:
        body = _from_otlp(body)
    is_object = isinstance(body, dict) or str(body).startswith("{")
    return _at("body.content", {"body": body}) if is_object else body


def _flattened(span: dict[str, Any]) -> dict[str, Any]:
    """The span with its attributes and context as fields, named as in Phoenix's exports."""
    flat = dict(span)
    for name in ("attributes", "context"):
        members = span.get(name)
        if _is_otlp(members):
            members = _from_otlp({"kvlistValue": {"values": members}})
        if isinstance(members, dict):
            flat |= {f"{name}.{key}": value for key, value in members.items()}
    return flat


def _is_otlp(attributes: Any) -> bool:
    return isinstance(attributes, list) and all(isinstance(a, dict) and "key" in a for a in attributes)


def _from_otlp(value: Any) -> Any:
    """The plain value of one that OTLP wraps in the name of its type: {"stringValue": "..."}."""
    if not isinstance(value, dict) or len(value) != 1:
        return None
    [inner] = value.values()
    items = inner.get("values") if isinstance(inner, dict) else None
    if not isinstance(items, list):
        return inner
    if items and _is_otlp(items):
        return {str(item["key"]): _from_otlp(item.get("value")) for item in items}
    return [_from_otlp(item) for item in items]


def _first(record: dict[str, Any], names: tuple[str, ...]) -> str:
    """The record's first value under any of these folded names, as text. Empty if it has none."""
    found = [value for key, value in record.items() if fold(key) in names and not is_blank(value)]
    return str(found[0]) if found else ""


def _questions(spans: list[dict[str, Any]], columns: Mapping[str, str]) -> list[LoggedQuestion]:
    """The questions of one trace. Its root comes first, since a later span may hold a rewritten one."""
    in_order = sorted(spans, key=lambda span: _first(span, _STARTS))
    roots = [span for span in in_order if not _first(span, _PARENT_IDS)]
    # Langfuse has a record of the whole trace, which names no other as its trace.
    whole = [span for span in roots if not _first(span, _TRACE_IDS)]
    # The lines of a plain log are no spans, and each is a question, though several may share a trace.
    is_plain = not any(_first(span, _KINDS) for span in roots)
    for candidates in (whole, roots, in_order):
        found = [(span, turn) for span in candidates if (turn := _user_turn(span, columns))]
        if found:
            kept = found if is_plain and candidates is roots else found[:1]
            return [LoggedQuestion(*turn, _reference(span, columns)) for span, turn in kept]
    return []


def _user_turn(record: dict[str, Any], columns: Mapping[str, str]) -> UserTurn | None:
    if "user_input" in columns:
        if _first(record, _SPEAKERS).casefold() in _NOT_USERS:  # in a log with a line for each message
            return None
        return user_turn_in(_at(columns["user_input"], record))
    attributes = {name.removeprefix("attributes."): value for name, value in record.items()}
    numbered: dict[int, dict[str, Any]] = defaultdict(dict)
    for name, value in attributes.items():
        if match := _NUMBERED_MESSAGE.fullmatch(name):
            numbered[int(match[1])][match[2]] = value
    inputs = [*map(attributes.get, _INPUT_ATTRIBUTES), [numbered[number] for number in sorted(numbered)]]
    found = (user_turn_in(value) for value in inputs if value)
    return next(filter(None, found), None) or user_turn_in(attributes, is_record=True)


def _at(path: str, record: dict[str, Any]) -> Any:
    """The value at a path, whose first steps may be one name with dots, as `attributes.input.value` is."""
    steps = split_path(path)
    for end in range(len(steps), 0, -1):
        with suppress(LookupError, DataError):
            return follow(steps[end:], record[".".join(steps[:end])], structure)
    return None


def _reference(record: dict[str, Any], columns: Mapping[str, str]) -> str | None:
    named = sorted((name for name in record if meaning(name) == "reference"), key=looseness)
    for name in [columns["reference"]] if "reference" in columns else named:
        with suppress(DataError):
            value = _at(name, record)
            is_encoded = isinstance(value, str) and value.startswith(('{"', '"'))
            if texts := references(json_value(structure(value) if is_encoded else value), CellContext(name)):
                return texts[0]
    return None
