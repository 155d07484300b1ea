"""What the application said: one reply, or a file of them."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ragas_action.dataset.cells import CellContext
from ragas_action.dataset.column_names import fold, looseness, meaning
from ragas_action.dataset.columns import find_layout
from ragas_action.dataset.formats import read_path
from ragas_action.dataset.load import read_options
from ragas_action.dataset.object_columns import open_object_columns
from ragas_action.dataset.parsing import is_readable, parse_field, parse_rows
from ragas_action.dataset.table import json_value, quoted
from ragas_action.errors import DataError
from ragas_action.rows import ANSWER_FIELDS, Answer, Message
from ragas_action.usage import TOKEN_COUNTS

_BESIDE = ("usage", "cost", "answer_extra")
_IN_A_REPLY = {"answer": "response", "context": "retrieved_contexts"}
_ONLY_IN_A_REPLY = {"result": "response", "text": "response", "sourcenodes": "retrieved_contexts"}


@dataclass(frozen=True)
class AnswerRecord:
    id: str | None
    """None unless the file gives one."""
    user_input: str | list[Message] | None
    answer: Answer


def parse_answer(reply: Mapping[str, Any]) -> Answer:
    """A field that the reply lacks is None, and one that is null or blank is empty."""
    rest = _opened(reply)
    rest.pop("id", None)
    fields = {}
    for key in sorted(rest, key=_preference):
        if (field := _field_of(key)) and field not in fields:
            try:
                fields[field] = parse_field(field, json_value(rest.pop(key)), CellContext(field))
            except DataError as error:
                raise DataError(f"The reply's {field} cannot be read. {error.what}", fix=error.fix) from None
    return Answer(**fields, **_beside_the_output(json_value(rest)))


def _field_of(key: str) -> str | None:
    """The field of the application's output that a key of its reply names."""
    meant = meaning(key) or ""
    return meant if meant in ANSWER_FIELDS else _IN_A_REPLY.get(meant) or _ONLY_IN_A_REPLY.get(fold(key))


def _preference(key: str) -> tuple[bool, bool, int, str]:
    """Sorts `response` before `answer`, and that before `result`."""
    return meaning(key) not in ANSWER_FIELDS, meaning(key) is None, looseness(key), key


def _opened(reply: Mapping[str, Any]) -> dict[str, Any]:
    """The reply's members, with those beside the text in an object such as {"output": {"answer": ...}}."""
    opened = {str(key): value for key, value in reply.items()}
    for key, value in list(opened.items()):
        if isinstance(value, dict) and _field_of(key) == "response":
            others = {str(name): member for name, member in value.items() if not _is_text(str(name))}
            opened = others | opened
    return opened


def _is_text(member: str) -> bool:
    return meaning(f"response.{member}") == "response" or member in ("role", "type")


def _beside_the_output(rest: dict[str, Any]) -> dict[str, Any]:
    """The usage, the cost and the extra fields, among which stays what only shares a name with the two."""
    fields: dict[str, Any] = dict.fromkeys(_BESIDE)
    for key, value in list(rest.items()):
        field = meaning(key)
        if field in _BESIDE and fields[field] is None and is_readable(field, value):
            fields[field] = parse_field(field, rest.pop(key), CellContext(field))
    counts = {key: value for key, value in rest.items() if fold(key) in TOKEN_COUNTS}
    if counts and fields["usage"] is None and is_readable("usage", counts):
        fields["usage"] = parse_field("usage", {key: rest.pop(key) for key in counts}, CellContext("usage"))
    extra = rest | (fields["answer_extra"] or {})
    return fields | {"answer_extra": extra or None}


def load_answers(path: Path) -> list[AnswerRecord]:
    """A file of answers in any format. In it, `answer` is always the response."""
    table, _ = read_path(path, read_options(path.name))
    if not table.rows:
        raise DataError(
            "The file holds no answers.", where=table.source, fix="Check the step that writes it."
        )
    open_object_columns(table)
    layout = find_layout(table, {}, "outputs")
    for needed in (("id", "user_input"), ANSWER_FIELDS):
        if not any(name in layout.sources for name in needed):
            fix = "Write each row with id (or user_input), response and retrieved_contexts."
            raise DataError(
                f"The file has none of the columns {quoted(needed)}.", where=table.source, fix=fix
            )
    wanted = ("id", "user_input", *ANSWER_FIELDS, *_BESIDE)
    layout.sources = {name: ref for name, ref in layout.sources.items() if name in wanted}
    records = []
    for row in parse_rows(table, layout, join_lines=True):
        extra = row.extra | row.fields.get("answer_extra", {})
        answer = Answer(**row.fields | {"answer_extra": extra or None})
        records.append(AnswerRecord(row.fields.get("id"), row.fields.get("user_input"), answer))
    return records
