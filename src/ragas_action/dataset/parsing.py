"""A table's rows as parsed fields."""

from collections import Counter
from typing import Any

from ragas_action.dataset.cells import CellContext
from ragas_action.dataset.column_names import fold
from ragas_action.dataset.columns import Layout
from ragas_action.dataset.fields import parse_field
from ragas_action.dataset.passage_lines import joined_lines
from ragas_action.dataset.table import ParsedRow, RawRow, Table
from ragas_action.errors import DataError


def parse_rows(
    table: Table, layout: Layout, separator: str | None = None, *, join_lines: bool = False
) -> list[ParsedRow]:
    """Parse each row's fields. What is noticed in the cells is added to the layout's notes."""
    contexts = {
        name: CellContext(ref.name, _separator(ref.name, layout, separator), _unfed_ids(name, layout))
        for name, ref in layout.sources.items()
    }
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
        rows.append(
            ParsedRow(raw, fields, {name: cell for name, cell in raw.cells.items() if name in extras})
        )
    layout.notes += [note for context in contexts.values() for note in context.notes]
    if join_lines:
        rows = joined_lines(rows, table, layout)
    for row in rows:
        _split_grades(row.fields)
    _refuse_repeated_ids(rows, table)
    _unify_tags(rows)
    return rows


def _split_references(fields: dict[str, Any]) -> None:
    """Make the first of all the right answers `reference`, and the rest `other_references`."""
    references = list(dict.fromkeys([*fields.pop("reference", []), *fields.pop("other_references", [])]))
    if references:
        fields["reference"] = references[0]
    if references[1:]:
        fields["other_references"] = references[1:]


def _split_grades(fields: dict[str, Any]) -> None:
    """Keep as gold the ids with a grade above 0, and their grades unless all are 1."""
    grades = {name: grade for name, grade in fields.pop("reference_context_ids", {}).items() if grade > 0}
    if grades:
        fields["reference_context_ids"] = list(grades)
    if set(grades.values()) - {1}:
        fields["reference_context_grades"] = grades


def _unfed_ids(passages_field: str, layout: Layout) -> str | None:
    ids_field = f"{passages_field.removesuffix('s')}_ids"
    return None if ids_field in layout.sources else ids_field


def _separator(column: str, layout: Layout, chosen: str | None) -> str | None:
    by_deepeval = layout.deepeval and fold(column) in ("context", "retrievalcontext")
    return "|" if chosen is None and by_deepeval else chosen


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
