"""Reads a file of labelled rows, with any scores that it already holds."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ragas_action.calibrate.labels import column_named, label_in, read_labels
from ragas_action.config.settings import DatasetSettings
from ragas_action.dataset.column_names import fold, meaning
from ragas_action.dataset.columns import find_layout
from ragas_action.dataset.ids import assign_ids
from ragas_action.dataset.load import as_row, read_golden_table, with_recorded_histories
from ragas_action.dataset.parsing import parse_rows
from ragas_action.dataset.table import RawRow, Table
from ragas_action.errors import DataError
from ragas_action.rows import Row
from ragas_action.score_tables import ScoreOptions
from ragas_action.score_tables.columns import (
    RUN_COLUMNS,
    is_our_spreadsheet,
    score_columns,
    spreadsheet_metrics,
)
from ragas_action.score_tables.definitions import Definer, kind_of, spelling
from ragas_action.score_tables.read import metrics_beside, unguard_cells
from ragas_action.text import count


@dataclass(frozen=True)
class RowScores:
    """One metric's scores, or the labels, for each row of a sample."""

    values: Sequence[float | None]
    lower_is_better: bool

    @property
    def sign(self) -> int:
        return -1 if self.lower_is_better else 1


@dataclass(frozen=True)
class LabelledRows:
    source: str
    rows: list[Row]
    """Only those that have a label."""
    column: str
    labels: RowScores
    stored: dict[str, RowScores]
    notes: list[str]


@dataclass(frozen=True)
class FileOptions:
    """What the user has said about the file."""

    label: str | None = None
    metrics: Sequence[str] = ()
    lower_is_better: Sequence[str] = ()
    where: Sequence[tuple[str, Sequence[str]]] = ()


def read_sample(settings: DatasetSettings, selection: FileOptions) -> LabelledRows:
    table, path = read_golden_table(settings, Path.cwd())
    table.drop_totals(table.rows[-1:])
    _keep_matching(table, selection.where)
    every_row = table.rows
    own = _own_columns(table)
    labels = read_labels(table, selection.label, own + _columns_of(selection.metrics, table))
    labelled = [pair for pair in zip(table.rows, labels.values, strict=True) if pair[1] is not None]
    if not labelled:
        what = f"No row has a label in '{labels.column}'."
        raise DataError(what, where=table.source, fix="Write pass, fail or a number there.")
    if blank := len(table.rows) - len(labelled):
        table.notes.append(f"Left out {count(blank, 'row')} with no label.")
    table.rows, values = [list(side[: settings.limit]) for side in zip(*labelled, strict=True)]
    is_harm = fold(labels.column) in map(fold, selection.lower_is_better)
    stored = _stored_scores(table, labels.column, selection, path)
    for column in [labels.column, *own]:
        table.columns.pop(column, None)
    rows = _rows(table, every_row, settings)
    return LabelledRows(table.source, rows, labels.column, RowScores(values, is_harm), stored, table.notes)


def _keep_matching(table: Table, where: Sequence[tuple[str, Sequence[str]]]) -> None:
    for name, values in where:
        column, wanted = column_named(name, table, "--where"), {value.strip().casefold() for value in values}
        table.rows = [row for row in table.rows if str(row.cells.get(column)).strip().casefold() in wanted]
    if not table.rows:
        what = "No row meets --where." if where else "The file has no rows."
        raise DataError(what, where=table.source, fix="Give some rows, each with a label.")


def _own_columns(table: Table) -> list[str]:
    """What `run` wrote into rows.csv besides the rows' own fields."""
    if not is_our_spreadsheet(table):
        return [column for column in table.columns if kind_of(column) and not meaning(column)]
    of_the_run = [column for column in table.columns if RUN_COLUMNS.fullmatch(column) and not meaning(column)]
    return [*spreadsheet_metrics(table), *of_the_run]


def _columns_of(metrics: Sequence[str], table: Table) -> list[str]:
    return [column for column in table.columns if spelling(column) in map(spelling, metrics)]


def _stored_scores(
    table: Table, label: str, selection: FileOptions, path: Path | None
) -> dict[str, RowScores]:
    ours = is_our_spreadsheet(table)
    if selection.metrics:
        columns = _columns_of(selection.metrics, table)
    elif ours:
        columns = spreadsheet_metrics(table)
    else:
        columns = [name for name in table.columns if not meaning(name) and _looks_like_scores(name, table)]
    if not (columns := [column for column in columns if column != label]):
        return {}
    known = metrics_beside(path) if ours else {}
    higher = [column for column in columns if column not in known and not kind_of(column)]
    found = score_columns(table, Definer(ScoreOptions(columns, selection.lower_is_better, higher), known))
    return {name: RowScores(scores.values, scores.metric.lower_is_better) for name, scores in found.items()}


def _looks_like_scores(column: str, table: Table) -> bool:
    """Whether the column is named after a metric, or holds fractions from 0 to 1."""
    if kind_of(column):
        return True
    with suppress(ValueError):
        numbers = {label_in(cell) or 0 for cell in table.values(column)}
        return bool(numbers - {0, 1}) and min(numbers) >= 0 and max(numbers) <= 1
    return False


def _rows(table: Table, every_row: list[RawRow], settings: DatasetSettings) -> list[Row]:
    """The table's rows. A follow-up gets its earlier turns from `every_row`, since they may have no label."""
    labelled = set(map(id, table.rows))
    layout = find_layout(table, settings.columns, "outputs")
    if "conversation_id" in layout.sources or any(row.conversation for row in every_row):
        table.rows = every_row
    unguard_cells(table)
    parsed = parse_rows(table, layout, settings.passage_separator)
    assign_ids(parsed)
    table.notes += layout.notes
    rows = with_recorded_histories([as_row(row) for row in parsed])
    return [row for row, raw in zip(rows, table.rows, strict=True) if id(raw) in labelled]
