"""A table of scores, such as ragas's `to_pandas()` gives, as a result that the gate can compare."""

import re
from pathlib import Path
from typing import Any

from ragas_action.config.dataset import DatasetSettings
from ragas_action.dataset.aliases import REFERENCE_FIELDS, fold, meaning
from ragas_action.dataset.columns import find_layout
from ragas_action.dataset.formats import read_object, read_path
from ragas_action.dataset.mapping import Feed
from ragas_action.dataset.records import Parsed, assign_ids, parse_rows
from ragas_action.dataset.score_columns import ScoreColumn, is_our_spreadsheet, kind_of, score_columns
from ragas_action.dataset.table import Entry, Request, Table, is_blank, quoted
from ragas_action.errors import DataError
from ragas_action.result.models import Result
from ragas_action.result.rows import Cell, ScoredRow

_ID_NAME = re.compile(r"(?i:(.*[\W_]|q)id)|.*[a-z]I[dD]")
_NOT_EXTRA = re.compile(r"line|moved|problem|seconds|.*_(baseline|delta)")
_GUARDED = re.compile(r"^'(?=\s*[=+\-@＝＋－＠])")


def read_scores(source: object) -> Result:
    """From the path of a file in any dataset format, or from a DataFrame."""
    table = _read(source)
    columns = score_columns(table)
    if not columns:
        what = f"No column holds scores. The columns are {quoted(table.columns)}."
        fix = "Give a table with a column for each metric, as ragas's `to_pandas()` does, or a result.json."
        raise DataError(what, where=table.source, fix=fix)
    ours = is_our_spreadsheet(table)
    if ours:
        _unguard(table)
    parsed = _parse(table, columns)
    rows = [_row(row, index, columns, ours) for index, row in enumerate(parsed)]
    metrics = {name: column.metric for name, column in columns.items()}
    return Result(verdict="pass", metrics=metrics, rows=rows, notes=table.notes)


def _read(source: object) -> Table:
    name = str(source) if isinstance(source, str | Path) else f"the {type(source).__name__}"
    request = Request(
        name,
        DatasetSettings(path=name),
        lambda column: bool(meaning(column) or kind_of(column) or _ID_NAME.fullmatch(column)),
        has_settings=False,
    )
    table = (
        read_path(Path(source), request)[0]
        if isinstance(source, str | Path)
        else read_object(source, request)
    )
    if table.entries and _is_a_total(table.entries[-1]):
        table.notes.append(f"The last row, {table.entries.pop().place}, was left out as a total or a mean.")
    if not table.entries:
        raise DataError("The table has no rows.", where=name, fix="Check the step that writes it.")
    return table


def _is_a_total(entry: Entry) -> bool:
    """Its only text is a label such as `Average`."""
    texts = [
        cell for cell in entry.cells.values() if isinstance(cell, str) and re.search(r"[^\W\d_]{2}", cell)
    ]
    return len(texts) == 1 and fold(texts[0]) in ("total", "sum", "mean", "average", "avg", "overall")


def _unguard(table: Table) -> None:
    """rows.csv puts an apostrophe before text that a spreadsheet would take for a formula."""
    table.columns = {column: None for column in table.columns if not _NOT_EXTRA.fullmatch(column)}
    for entry in table.entries:
        entry.cells.update(
            {name: _GUARDED.sub("", cell) for name, cell in entry.cells.items() if isinstance(cell, str)}
        )


def _parse(table: Table, columns: dict[str, ScoreColumn]) -> list[Parsed]:
    table.columns = {column: None for column in table.columns if column not in columns}
    layout = find_layout(table, {}, "outputs")
    if not {"id", "user_input"} & set(layout.feeds):
        layout.feeds["id"] = Feed((_id_column(table),))
    parsed = parse_rows(table, layout)
    for row in parsed:
        if not {"id", "user_input"} & set(row.fields):
            fix = "Fill one in, or delete the row if it is a total or a mean."
            raise DataError("This row has no id and no question.", where=table.where(row.entry), fix=fix)
    assign_ids(parsed)
    return parsed


def _id_column(table: Table) -> str:
    """With no `id` and no question, one column such as `task_id` may pair the rows."""
    named = [column for column in table.columns if _ID_NAME.fullmatch(column)]
    distinct = [column for column in named if len(set(map(str, table.values(column)))) == len(table.entries)]
    if not named:
        what = "The table has no id and no question, so its rows cannot be paired with those of the other."
        raise DataError(what, where=table.source, fix="Add a column named id or user_input.")
    column = (distinct or named)[0]
    table.notes.append(f"Rows are paired by '{column}'.")
    return column


def _row(row: Parsed, index: int, columns: dict[str, ScoreColumn], ours: bool) -> ScoredRow:
    scores: dict[str, float | None] = {}
    cells = {}
    for name, column in columns.items():
        scores[name] = column.values[index]
        if scores[name] is None:
            cells[name] = _why_missing(row, column, ours)
            if cells[name].state == "empty":
                scores[name] = column.metric.scale[column.metric.lower_is_better]
    return ScoredRow(**row.fields, line=row.entry.line, extra=row.extra, scores=scores, cells=cells)


def _why_missing(row: Parsed, column: ScoreColumn, ours: bool) -> Cell:
    """ragas gives NaN for an empty answer too, which would lift the mean if it were left out.

    In rows.csv such a row already has its worst score, and a blank answer is one that was withheld.
    """
    needs = column.kind.needs if column.kind else ()
    written = set(map(meaning, row.entry.cells))
    for field in needs:
        if field in REFERENCE_FIELDS and field in written and field not in row.fields:
            return Cell(state="not_applicable", cause=f"The row has no {field}.")
    for field in needs:
        if (
            not ours
            and field in row.fields
            and _is_empty(row.fields[field])
            and field not in REFERENCE_FIELDS
        ):
            return Cell(
                state="empty",
                cause="The answer is empty." if field == "response" else "Nothing was retrieved.",
            )
    return Cell(state="failed", cause="The table has no score here.")


def _is_empty(value: Any) -> bool:
    return all(map(is_blank, value)) if isinstance(value, list) else is_blank(value)
