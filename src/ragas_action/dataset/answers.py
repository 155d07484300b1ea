"""What the application said: one reply, or a file of them."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ragas_action.dataset.cells import CellContext
from ragas_action.dataset.column_names import fold, looseness, meaning
from ragas_action.dataset.columns import find_layout
from ragas_action.dataset.fields import parse_field
from ragas_action.dataset.formats import read_path
from ragas_action.dataset.load import read_options
from ragas_action.dataset.object_columns import open_object_columns
from ragas_action.dataset.parsing import parse_rows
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


def parse_answer(record: Mapping[str, Any]) -> Answer:
    """A field that the reply lacks is None, and one that is null or blank is empty."""
    record = _opened(record)
    keys: dict[str, str] = {}
    for (_, _, field), key in sorted((rank, key) for key in record if (rank := _rank(str(key)))):
        keys.setdefault(field, key)
    fields = {}
    for field, key in keys.items():
        try:
            fields[field] = parse_field(field, json_value(record[key]), CellContext(field))
        except DataError as error:
            raise DataError(f"The reply's {field} cannot be read. {error.what}", fix=error.fix) from None
    rest = {str(key): json_value(value) for key, value in record.items() if key not in keys.values()}
    rest.pop("id", None)
    return Answer(**fields, **_beside_the_output(rest))


def _opened(record: Mapping[str, Any]) -> dict[str, Any]:
    """`{"output": {"answer": ..., "contexts": ...}}` gives both, and loses no other member."""
    opened = dict(record)
    for key, value in record.items():
        if isinstance(value, dict) and (rank := _rank(str(key))) and rank[-1] == "response":
            others = {name: member for name, member in value.items() if not _is_text(str(name))}
            opened = others | opened
    return opened


def _is_text(member: str) -> bool:
    return meaning(f"response.{member}") == "response" or member in ("role", "type")


def _beside_the_output(rest: dict[str, Any]) -> dict[str, Any]:
    """The usage and the cost. What only shares a name with them stays among the extra fields."""
    offers = [(name, value, [key]) for key, value in rest.items() if (name := meaning(key)) in _BESIDE]
    counts = {key: value for key, value in rest.items() if fold(key) in TOKEN_COUNTS}
    fields: dict[str, Any] = {}
    for name, value, keys in [*offers, ("usage", counts or None, list(counts))]:
        with suppress(DataError):
            if name and fields.get(name) is None:
                fields[name] = parse_field(name, value, CellContext(name))
                rest = {key: value for key, value in rest.items() if key not in keys}
    return fields | {"answer_extra": rest | (fields.get("answer_extra") or {}) or None}


def _rank(key: str) -> tuple[int, int, str] | None:
    """How loosely a key names an answer field, and that field."""
    meant = meaning(key) or ""
    if meant in ANSWER_FIELDS:
        return 0, looseness(key), meant
    if meant in _IN_A_REPLY:
        return 1, looseness(key), _IN_A_REPLY[meant]
    return (2, 0, _ONLY_IN_A_REPLY[fold(key)]) if fold(key) in _ONLY_IN_A_REPLY else None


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
