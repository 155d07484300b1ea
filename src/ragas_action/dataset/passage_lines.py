"""Tables that have a line for each question and passage, as qrels and the logs of a retriever do."""

from collections import defaultdict
from typing import Any

from ragas_action.dataset.cells import GRADE_KEYS, ID_KEYS, grade, succeeds
from ragas_action.dataset.column_names import fold
from ragas_action.dataset.literals import opens_a_list
from ragas_action.dataset.mapping import ColumnRef, Layout
from ragas_action.dataset.table import ParsedRow, Table, is_blank
from ragas_action.errors import DataError

_GOLD_IDS = "reference_context_ids"
_GOLD = ("reference_contexts", _GOLD_IDS)
_PASSAGE_FIELDS = ("retrieved_contexts", "retrieved_context_ids", *_GOLD)
_QUESTION_IDS = ("queryid", "questionid", "qid")


def joined_lines(lines: list[ParsedRow], table: Table, layout: Layout) -> list[ParsedRow]:
    """Join the lines of one question into one row, where each holds one passage and no fields disagree."""
    passages = [name for name in _PASSAGE_FIELDS if name in layout.sources]
    cells = (layout.sources[name].value(line.raw) for line in lines for name in passages)
    if "conversation_id" in layout.sources or any(map(_is_several, cells)):
        return lines
    question_id, passage_id = _column(layout, _QUESTION_IDS), _column(layout, ID_KEYS)
    questions = defaultdict(list)
    for line in lines:
        key = line.fields.get("id") or line.extra.get(question_id) or line.fields.get("user_input")
        questions[repr(key or line.raw.number)].append(line)
    repeats = len(questions) < len(lines)
    # Only lines that repeat a question show that a column such as `score` or `label` is about the passage.
    grades, rank = _column(layout, GRADE_KEYS if repeats else ("relevance",)), _column(layout, ("rank",))
    is_gold = not layout.sources.keys() & {"response", "retrieved_contexts", "retrieved_context_ids"}
    has_grades = bool(grades) and any(succeeds(grade, cell) for cell in table.values(grades))
    is_graded = is_gold and has_grades and bool(passages or passage_id)
    if is_graded:
        _apply_grades(lines, grades, passage_id, table, layout)
    if not (repeats and (passages or is_graded)):
        return lines
    # With no such column, lines that differ in an extra one, such as the tenant, are separate tests.
    extras_vary = bool(question_id or passage_id or rank or is_graded)
    rows = [_joined(run, rank) for group in questions.values() for run in _runs(group, extras_vary)]
    if len(rows) < len(lines):
        layout.notes.append(
            f"Lines with one question and one passage each were joined, so {len(lines):,} became "
            f"{len(rows):,}. To keep them apart, give each an `id` of its own."
        )
    return sorted(rows, key=lambda row: row.raw.number)


def _column(layout: Layout, names: tuple[str, ...]) -> str:
    return next((column for name in names for column in layout.unused if fold(column) == name), "")


def _is_several(cell: Any) -> bool:
    return isinstance(cell, list | dict) or (isinstance(cell, str) and opens_a_list(cell))


def _apply_grades(lines: list[ParsedRow], column: str, ids: str, table: Table, layout: Layout) -> None:
    """Give each line's passage its grade. A passage with the grade 0 is not gold."""
    ids = "" if _GOLD_IDS in layout.sources else ids
    for line in lines:
        try:
            given = grade(line.extra.pop(column, None))
            if isinstance(given, float):
                raise DataError("This could be a grade or a retriever's score.")
        except DataError as error:
            fix = f"Grades are whole numbers. If the column holds none, set columns: {{{column}: extra}}."
            raise DataError(error.what, where=table.where(line.raw, column), fix=fix) from None
        if not is_blank(own := line.extra.pop(ids, None)):
            line.fields[_GOLD_IDS] = [str(own).strip()]
        line.fields[_GOLD_IDS] = dict.fromkeys(line.fields.get(_GOLD_IDS, ()), given)
        if given <= 0:
            line.fields.pop("reference_contexts", None)
    if ids:
        layout.sources[_GOLD_IDS] = ColumnRef((ids,))
    layout.extras = [name for name in layout.extras if name not in (column, ids)]
    layout.notes.append(f"The column '{column}' was taken as each passage's grade, where 0 is not relevant.")


def _runs(lines: list[ParsedRow], extras_vary: bool) -> list[list[ParsedRow]]:
    """One question's lines, split wherever one repeats the first passage or disagrees in another field."""
    runs = [lines[:1]]
    for line in lines[1:]:
        first = runs[-1][0]
        is_new = any(line.fields.get(name) != first.fields.get(name) for name in _PASSAGE_FIELDS)
        others = {name: value for name, value in line.fields.items() if name not in _PASSAGE_FIELDS}
        if is_new and _agree(first.fields, others) and (extras_vary or _agree(first.extra, line.extra)):
            runs[-1].append(line)
        else:
            runs.append([line])
    return runs


def _agree(first: dict[str, Any], other: dict[str, Any]) -> bool:
    return all(first[name] == value for name, value in other.items() if value and first.get(name))


def _joined(lines: list[ParsedRow], rank: str) -> ParsedRow:
    raw = lines[0].raw
    if all(str(line.extra.get(rank)).isdecimal() for line in lines):
        lines = sorted(lines, key=lambda line: int(line.extra[rank]))
    fields: dict[str, Any] = {}
    for line in lines:
        for name, value in line.fields.items():
            if name == _GOLD_IDS:
                fields.setdefault(name, {}).update(value)
            elif name in _PASSAGE_FIELDS:
                listed = fields.setdefault(name, [])
                listed += [item for item in value if name not in _GOLD or item not in listed]
            else:
                fields[name] = fields.get(name) or value
    extra = {}
    for name in lines[0].extra:
        cells = [line.extra.get(name) for line in lines]
        extra[name] = cells[0] if all(is_blank(cell) or cell == cells[0] for cell in cells) else cells
    return ParsedRow(raw, fields, extra)
