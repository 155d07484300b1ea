"""Reads a table of scores into a result."""

import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from types import MappingProxyType
from typing import Any

from ragas_action.config.settings import DatasetSettings
from ragas_action.dataset.cells import CellContext
from ragas_action.dataset.column_names import REFERENCE_FIELDS, fold, meaning
from ragas_action.dataset.columns import find_layout
from ragas_action.dataset.formats import read_object, read_path
from ragas_action.dataset.ids import assign_ids
from ragas_action.dataset.mapping import ColumnRef, Layout, mapped_columns, whole_columns
from ragas_action.dataset.object_columns import open_object_columns
from ragas_action.dataset.parsing import parse_field, parse_rows
from ragas_action.dataset.table import ParsedRow, ReadOptions, Table, is_blank, quoted
from ragas_action.errors import DataError
from ragas_action.result.io import read_result
from ragas_action.result.metrics import MetricDefinition, Scale
from ragas_action.result.models import Result
from ragas_action.result.rows import Cell, ScoredRow
from ragas_action.score_tables.columns import RUN_COLUMNS, ScoreColumn, is_our_spreadsheet, score_columns
from ragas_action.score_tables.definitions import Definer, ScoreOptions, kind_of
from ragas_action.text import unguard_formula

_ID_NAME = re.compile(r"(?i:(.*[\W_]|q)id)|.*[a-z]I[dD]")
_SUMMARY_HEADINGS = ("metric", "metrics", "metricname", "score", "value", "mean")
_PAIRING = ("id", "user_input")
_ROW_BY_ROW = (
    "Give the table with a row for each question and a column for each metric, as `to_pandas()` does."
)


def read_scores(
    source: object,
    options: ScoreOptions = ScoreOptions(),  # noqa: B008 - frozen
    like: Mapping[str, MetricDefinition] = MappingProxyType({}),
) -> Result:
    """From the path of a file in any dataset format, or from a DataFrame.

    A column that is one of the metrics in `like`, under any spelling, takes its name and its direction.
    """
    table = _read(source, options)
    _refuse_a_summary(table)
    ours = is_our_spreadsheet(table)
    columns = score_columns(table, Definer(options, {**(metrics_beside(source) if ours else {}), **like}))
    if not columns:
        what = f"No column holds scores. The columns are {quoted(table.columns)}."
        fix = "Give a table with a column for each metric, as ragas's `to_pandas()` does, or a result.json."
        raise DataError(what, where=table.source, fix=fix)
    if ours:
        table.columns = {column: None for column in table.columns if not RUN_COLUMNS.fullmatch(column)}
        unguard_cells(table)
    parsed = _parse(table, {scores.column for scores in columns.values()}, options.mapping)
    rows = [_row(row, index, columns, ours) for index, row in enumerate(parsed)]
    metrics = {name: column.metric for name, column in columns.items()}
    return Result(verdict="pass", metrics=metrics, rows=rows, notes=table.notes)


def _read(source: object, options: ScoreOptions) -> Table:
    name = str(source) if isinstance(source, str | Path) else f"the {type(source).__name__}"
    named = {*_SUMMARY_HEADINGS, *mapped_columns(options.mapping), *map(fold, options.chosen)}

    def known(column: str) -> bool:
        return bool(meaning(column) or kind_of(column) or _ID_NAME.fullmatch(column) or fold(column) in named)

    reading = ReadOptions(name, DatasetSettings(path=name), known, has_settings=False)
    if isinstance(source, str | Path):
        table, _ = read_path(Path(source), reading)
    else:
        table = read_object(source, reading)
    table.drop_totals(table.rows[-1:])
    if not table.rows:
        raise DataError("The table has no rows.", where=name, fix="Check the step that writes it.")
    open_object_columns(table, whole_columns(options.mapping))
    return table


def _refuse_a_summary(table: Table) -> None:
    """Raise for a table in which the names of the metrics run down a column."""
    for column in table.columns:
        is_text = isinstance(table.rows[0].cells.get(column), str)
        if meaning(column) or not is_text or any(kind_of(name) for name in table.columns if name != column):
            continue
        names = [cell for cell in table.values(column)[:50] if isinstance(cell, str) and len(cell) < 80]
        metrics = [name for name in names if kind_of(name)]
        if metrics and len(metrics) >= len(names) / 2:
            what = "The table holds means, not rows: a line for each metric."
            if len(set(names)) < len(names) and any(meaning(name) in _PAIRING for name in table.columns):
                what = f"The table has a line for each score, with the metric's name in '{column}'."
            raise DataError(what, where=table.source, fix=_ROW_BY_ROW)


def metrics_beside(source: object) -> Mapping[str, MetricDefinition]:
    """The metrics of the result.json beside a rows.csv, which does not say which way is better."""
    with suppress(DataError):
        if isinstance(source, str | Path):
            return read_result(Path(source).with_name("result.json")).metrics
    return {}


def unguard_cells(table: Table) -> None:
    """Remove the apostrophes that rows.csv puts before text that looks like a formula."""
    for row in table.rows:
        row.cells.update(
            {name: unguard_formula(cell) for name, cell in row.cells.items() if isinstance(cell, str)}
        )


def _parse(table: Table, scores: set[str], mapping: dict[str, str]) -> list[ParsedRow]:
    table.columns = {column: None for column in table.columns if column not in scores}
    layout = find_layout(table, mapping, "outputs")
    if not layout.sources.keys() & _PAIRING:
        layout.sources["id"] = ColumnRef((_id_column(table),))
    _ignore_the_unreadable(table, layout)
    parsed = parse_rows(table, layout)
    for row in parsed:
        if not row.fields.keys() & _PAIRING:
            fix = "Fill one in, or delete the row if it is a total or a mean."
            raise DataError("This row has no id and no question.", where=table.where(row.raw), fix=fix)
    assign_ids(parsed)
    return parsed


def _ignore_the_unreadable(table: Table, layout: Layout) -> None:
    """Drop the columns that cannot be parsed. A comparison needs only the one that pairs the rows."""
    needed = next(name for name in _PAIRING if name in layout.sources)
    for name, ref in list(layout.sources.items()):
        if name == needed:
            continue
        try:
            for row in table.rows:
                parse_field(name, ref.value(row), CellContext(ref.name))
        except DataError as error:
            del layout.sources[name]
            table.notes.append(f"The column '{ref.name}' was ignored. {error.what}")


def _id_column(table: Table) -> str:
    """The column, such as `task_id`, that pairs the rows of a table with no `id` and no question."""
    named = [column for column in table.columns if _ID_NAME.fullmatch(column)]
    distinct = [column for column in named if len(set(map(str, table.values(column)))) == len(table.rows)]
    if not named:
        what = "The table has no id and no question, so its rows cannot be paired with those of the other."
        fix = "Name the column that tells them apart, like --columns id=COLUMN."
        if len(table.rows) == 1:
            what, fix = "The table holds means, not rows, so it cannot be paired row by row.", _ROW_BY_ROW
        raise DataError(what, where=table.source, fix=fix)
    column = (distinct or named)[0]
    table.notes.append(f"Rows are paired by '{column}'.")
    return column


def _row(row: ParsedRow, index: int, columns: dict[str, ScoreColumn], ours: bool) -> ScoredRow:
    scores: dict[str, float | None] = {}
    cells = {}
    for name, column in columns.items():
        scores[name] = column.values[index]
        if scores[name] is None:
            cells[name] = _why_missing(row, column, ours)
            if cells[name].state == "empty":
                scores[name] = Scale.of(column.metric).worst
    return ScoredRow(**row.fields, line=row.raw.line, extra=row.extra, scores=scores, cells=cells)


def _why_missing(row: ParsedRow, column: ScoreColumn, ours: bool) -> Cell:
    """The cell for a blank score. ragas gives NaN for an empty answer too, which must count as worst.

    In rows.csv such a row already has its worst score, and a blank answer is one that was withheld.
    """
    needs = column.kind.needs if column.kind else ()
    written = {meaning(name) for name, cell in row.raw.cells.items() if _is_empty(cell) or cell == "[]"}
    for field in needs:
        if field in REFERENCE_FIELDS and field in written and field not in row.fields:
            return Cell(state="not_applicable", cause=f"The row has no {field}.")
    given = [field for field in needs if field in row.fields and field not in REFERENCE_FIELDS]
    if not ours and (blank := [field for field in given if _is_empty(row.fields[field])]):
        cause = "The answer is empty." if blank[0] == "response" else "Nothing was retrieved."
        return Cell(state="empty", cause=cause)
    return Cell(state="failed", cause="The table has no score here.")


def _is_empty(value: Any) -> bool:
    return all(map(is_blank, value)) if isinstance(value, list) else is_blank(value)
