"""The columns that feed no field: which of them a row keeps, and which an application may see."""

import re
from difflib import get_close_matches
from functools import lru_cache
from string import digits
from typing import Any

from ragas_action.dataset.column_names import (
    ACTUAL,
    FIELDS,
    GOLDEN_FIELDS,
    REFERENCE_FIELDS,
    RIGHT_PASSAGE,
    fold,
    has_any,
    holder_meaning,
    meaning,
    words,
)
from ragas_action.dataset.mapping import EXTRA, ColumnRef, Layout, entry
from ragas_action.dataset.table import Table, is_blank, quoted
from ragas_action.rows import ANSWER_FIELDS, Row

_MOST_NAMED = 40
_GOLDEN_PREFIXES = ("reference", "groundtruth", "expected", "rubric")
_GOLDEN_NAME = re.compile(
    r"(gold|golden|gt|correct|ideal|relevant) .*|(.* )?(answers?|truths?|solutions?|gold|gt)( \d+| text)?"
    r"|assert(ions?)?|evidence|supporting facts|grading notes"
)
_ID_FIELDS = ("reference_context_ids", "retrieved_context_ids")
# How a column's name ends, the golden field that it may be meant for, and the application's field.
_ENDINGS = (
    ("source|file|url|doc|document|(doc|document|chunk|passage|source) id", *_ID_FIELDS),
    ("context|passage|chunk|snippet|excerpt|evidence|citation", "reference_contexts", "retrieved_contexts"),
    ("answer|response|output|reply|completion|solution|^label", "reference", "response"),
    ("tool|tool call", "reference_tool_calls", "tool_calls"),
    ("category|topic|type|difficulty", "tags", "tags"),
    ("qid|query id|question id", "id", "id"),
)


def free_columns(table: Table, layout: Layout) -> list[str]:
    """The columns that no field uses up."""
    spent = set()
    for field, ref in layout.sources.items():
        if field in ("history", "conversation_id"):  # An application may read these under the file's names.
            spent |= {field} & set(ref.columns)
        elif not ref.steps or _path_uses_up(field, ref, table):
            spent |= set(ref.columns)
    return [column for column in table.columns if column not in spent]


def _path_uses_up(field: str, ref: ColumnRef, table: Table) -> bool:
    """Whether a field that takes one part of a column leaves nothing of it for other uses."""
    is_named = meaning(ref.columns[0]) is not None
    # Passages give their ids and still their text, and a member such as `gold_ids` is withheld anyway.
    if field.endswith("_ids") and (is_named or _is_withheld(ref, table)):
        return False
    return is_named or field in REFERENCE_FIELDS


def _is_withheld(ref: ColumnRef, table: Table) -> bool:
    """Whether names keep the path's value from the application. A text or a list would be sent whole."""
    column = ref.columns[0]
    holds_objects = all(isinstance(cell, dict) or is_blank(cell) for cell in table.values(column))
    return _gives_answer_away(column) or (holds_objects and _gives_answer_away(ref.name))


def extra_columns(table: Table, layout: Layout) -> list[str]:
    """The free columns that go to the target and the reports. A note names each that is left out."""
    extras = []
    for column in free_columns(table, layout):
        if column in layout.declared:
            extras.append(column)
        elif _is_second_reference(column, table, layout):
            layout.notes.append(
                f"The column '{column}' was left out, since it seems to hold a reference. "
                f"To keep it, set columns: {entry(column, EXTRA)}."
            )
        elif column not in layout.sources:
            extras.append(column)
        elif column not in layout.sources[column].columns:
            layout.notes.append(
                f"The column '{layout.sources[column].name}' was taken as {column}, not '{column}'."
            )
    return extras


def _is_second_reference(column: str, table: Table, layout: Layout) -> bool:
    """Whether the column has a name such as `reference_2`, or repeats the reference in most rows."""
    if meaning(column.rstrip(digits)) in (*REFERENCE_FIELDS, "answer"):
        return True
    if "reference" not in layout.sources:
        return False
    pairs = zip(table.values(column), table.values(layout.sources["reference"].columns[0]), strict=True)
    repeats = [_holds(cell, reference) for cell, reference in pairs if reference and not is_blank(reference)]
    return repeats.count(True) > len(repeats) / 2


def _holds(cell: Any, reference: Any) -> bool:
    if cell == reference:
        return True
    members = list(cell.values()) if isinstance(cell, dict) else cell
    return isinstance(members, list) and any(_holds(member, reference) for member in members)


def notes_on_unused(layout: Layout, has_target: bool) -> list[str]:
    """Name each column that feeds no field, with the mapping that would use it."""
    if not (unused := layout.unused):
        return []
    mappings = [entry(_likely_field(name, layout) or "FIELD", name) for name in unused[:_MOST_NAMED]]
    notes = [
        f"No built-in metric reads {quoted(unused, _MOST_NAMED)}. To use one, set columns: "
        f"{' or '.join(mappings)}. With {entry(unused[0], EXTRA)}, a column is not named here."
    ]
    withheld = [name for name in layout.extras if _gives_answer_away(name) and not _is_plainly_golden(name)]
    if withheld and has_target:
        notes.append(
            f"The application is not sent {quoted(withheld)}, which may give the answer away. "
            "Rename a column that it needs."
        )
    return notes


def _likely_field(column: str, layout: Layout) -> str | None:
    """The field to suggest for a column. A mere guess is never for a field that has its column."""
    if meaning(column) in FIELDS:
        return meaning(column)
    near = get_close_matches(column.lower(), (*FIELDS, "ground_truth", "question"), n=1, cutoff=0.86)
    field = meaning(near[0]) if near else _field_by_ending(column, layout)
    return None if field in layout.sources else field


def _field_by_ending(column: str, layout: Layout) -> str | None:
    """Only the end of a name says what the column holds: `source_url` has ids, and `source_language` not."""
    said = words(column)
    for ending, golden, output in _ENDINGS:
        if re.search(rf"\b({ending})s?( text)?$", " ".join(said)):
            is_beside_retrieved = output.startswith("retrieved") and "retrieved_contexts" in layout.sources
            is_output = is_beside_retrieved or has_any(said, f"{ACTUAL} model system app retrieved retrieval")
            return output if is_output and not has_any(said, RIGHT_PASSAGE) else golden
    return None


def sendable_columns(row: Row) -> dict[str, Any]:
    """The extra columns that an application may see: no answer, reference or check, at any depth."""
    return {name: _sendable(value) for name, value in row.extra.items() if not _gives_answer_away(name)}


def _sendable(value: Any) -> Any:
    """The value without members that give the answer away. A list stays whole: it holds other turns."""
    if not isinstance(value, dict):
        return value
    return {name: _sendable(member) for name, member in value.items() if not _gives_answer_away(name)}


@lru_cache(maxsize=4096)
def _gives_answer_away(column: str) -> bool:
    """Whether a column is by its name an answer, a reference or a check."""
    member = column.rpartition(".")[2]
    is_suggestive = _GOLDEN_NAME.fullmatch(" ".join(words(member))) is not None
    return is_suggestive or _is_plainly_golden(column) or _is_plainly_golden(member)


def _is_plainly_golden(column: str) -> bool:
    """Whether anybody would take the column for an answer, a reference or a check."""
    holder = column.rpartition(".")[0]
    return (
        meaning(column) in (*ANSWER_FIELDS, *GOLDEN_FIELDS, "answer")
        or fold(column).startswith(_GOLDEN_PREFIXES)
        or holder_meaning(holder) not in (None, "user_input")
    )
