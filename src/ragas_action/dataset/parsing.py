"""A table's rows as parsed fields."""

from collections import Counter
from collections.abc import Callable
from typing import Any

from ragas_action.dataset import cells, conversations
from ragas_action.dataset.cells import CellContext
from ragas_action.dataset.column_names import fold, is_deepeval
from ragas_action.dataset.mapping import Layout
from ragas_action.dataset.passage_lines import joined_lines
from ragas_action.dataset.table import ParsedRow, RawRow, Table, is_blank
from ragas_action.errors import DataError
from ragas_action.rows import ANSWER_FIELDS

_PARSERS: dict[str, Callable[[Any, CellContext], Any]] = {
    "id": cells.label,
    "user_input": conversations.user_input,
    "response": cells.response,
    "retrieved_contexts": cells.passages,
    "retrieved_context_ids": cells.labels,
    "tool_calls": conversations.tool_calls,
    "messages": conversations.messages,
    "usage": cells.usage,
    "cost": cells.amount,
    "answer_extra": cells.members,
    "reference": cells.references,
    "other_references": cells.phrases,
    "reference_contexts": cells.passages,
    "reference_context_ids": cells.graded_ids,
    "reference_tool_calls": conversations.expected_calls,
    "reference_topics": cells.labels,
    "rubrics": cells.rubrics,
    "must_contain": cells.phrases,
    "must_not_contain": cells.phrases,
    "expect": cells.expectation,
    "history": conversations.history,
    "conversation_id": cells.label,
    "tags": cells.labels,
    "group": cells.label,
    "critical": cells.flag,
}


def parse_field(field: str, value: Any, context: CellContext) -> Any:
    """The field's value. A blank answer is an empty one, and a blank golden cell is None."""
    if is_blank(value):
        if field not in ANSWER_FIELDS:
            return None
        return "" if field == "response" else []
    parsed = _PARSERS[field](value, context)
    # An empty list of expected calls is a real expectation: that no tool is called.
    if field in ANSWER_FIELDS or field in ("reference_tool_calls", "cost"):
        return parsed
    if field == "reference_contexts":
        parsed = [passage for passage in parsed if not is_blank(passage)]
    return parsed if parsed and not is_blank(parsed) else None


def is_readable(field: str, value: Any) -> bool:
    return cells.succeeds(parse_field, field, value, CellContext(field))


def parse_rows(
    table: Table, layout: Layout, separator: str | None = None, *, join_lines: bool = False
) -> list[ParsedRow]:
    """Parse each row's fields. What is noticed in the cells is added to the layout's notes."""
    contexts = {name: _context(name, table, layout, separator) for name in layout.sources}
    extras = set(layout.extras)
    rows = []
    for raw in table.rows:
        fields = {}
        for name, ref in layout.sources.items():
            try:
                value = parse_field(name, ref.value(raw), contexts[name])
            except DataError as error:
                raise DataError(error.what, where=table.where(raw, ref.name), fix=error.fix) from None
            if value is not None:
                fields[name] = value
        _split_references(fields)
        extra = {name: cell for name, cell in raw.cells.items() if name in extras}
        rows.append(ParsedRow(raw, fields, extra))
    layout.notes += [note for context in contexts.values() for note in sorted(context.notes)]
    if join_lines:
        rows = joined_lines(rows, table, layout)
    for row in rows:
        _split_grades(row.fields)
    _refuse_repeated_ids(rows, table)
    _unify_tags(rows)
    return rows


def _context(field: str, table: Table, layout: Layout, separator: str | None) -> CellContext:
    column, ids_field = layout.sources[field].name, f"{field.removesuffix('s')}_ids"
    if separator is None and is_deepeval(table.columns) and fold(column) in ("context", "retrievalcontext"):
        separator = "|"
    return CellContext(column, separator, None if ids_field in layout.sources else ids_field)


def _split_references(fields: dict[str, Any]) -> None:
    """Make the first of all the right answers `reference`, and the rest `other_references`."""
    references = [*fields.pop("reference", []), *fields.pop("other_references", [])]
    if references:
        fields["reference"], *others = dict.fromkeys(references)
        if others:
            fields["other_references"] = others


def _split_grades(fields: dict[str, Any]) -> None:
    """Keep as gold the ids with a grade above 0, and their grades unless all are 1."""
    grades = {name: grade for name, grade in fields.pop("reference_context_ids", {}).items() if grade > 0}
    if grades:
        fields["reference_context_ids"] = list(grades)
        if set(grades.values()) != {1}:
            fields["reference_context_grades"] = grades


def _unify_tags(rows: list[ParsedRow]) -> None:
    """Give tags that differ only in case, such as `Billing` and `billing`, their commoner spelling."""
    tagged = [row.fields for row in rows if "tags" in row.fields]
    counts = Counter(tag for fields in tagged for tag in fields["tags"])
    spelling = {tag.casefold(): tag for tag in sorted(counts, key=lambda tag: (counts[tag], tag))}
    for fields in tagged:
        fields["tags"] = list(dict.fromkeys(spelling[tag.casefold()] for tag in fields["tags"]))


def _refuse_repeated_ids(rows: list[ParsedRow], table: Table) -> None:
    first: dict[str, RawRow] = {}
    for row in rows:
        if "id" in row.fields and first.setdefault(row.fields["id"], row.raw) is not row.raw:
            raise DataError(
                f"The id '{row.fields['id'][:80]}' is already that of {first[row.fields['id']].place}.",
                where=table.where(row.raw),
                fix="Give each row an id of its own: rows are paired with the baseline's by id.",
            )
