"""Reads a file of labelled rows, with any scores that it already holds."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ragas_action.calibrate.labels import column_named, label_column, label_in, read_labels
from ragas_action.config.settings import DatasetSettings
from ragas_action.dataset.column_names import fold, meaning
from ragas_action.dataset.columns import find_layout
from ragas_action.dataset.ids import assign_ids
from ragas_action.dataset.load import Dataset, as_row, read_golden_table, with_recorded_histories
from ragas_action.dataset.mapping import Layout
from ragas_action.dataset.parsing import parse_rows
from ragas_action.dataset.table import Table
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


@dataclass(frozen=True, kw_only=True)
class LabelledRows(Dataset):
    """The rows that have a label."""

    label_column: str
    labels: RowScores
    stored: dict[str, RowScores]
    """The scores that the file holds."""


@dataclass(frozen=True)
class FileOptions:
    """What the user has said about the file."""

    label: str | None = None
    metrics: Sequence[str] = ()
    lower_is_better: Sequence[str] = ()
    where: Sequence[tuple[str, str]] = ()


def read_sample(settings: DatasetSettings, given: FileOptions) -> LabelledRows:
    table, path = read_golden_table(settings, Path.cwd())
    table.drop_totals(table.rows[-1:])
    _keep_matching(table, given.where)
    own = _own_columns(table)
    if given.label:
        column = column_named(given.label, table, "--label")
    else:
        column = label_column(table, own + _columns_of(given.metrics, table))
    every_row, labels = table.rows, read_labels(table, column)
    places = [place for place, label in enumerate(labels) if label is not None]
    if not places:
        what = f"No row has a label in '{column}'."
        raise DataError(what, where=table.source, fix="Write pass, fail or a number there.")
    if blank := len(labels) - len(places):
        table.notes.append(f"Left out {count(blank, 'row')} with no label.")
    places = places[: settings.limit]
    table.rows = [every_row[place] for place in places]
    stored = _stored_scores(table, column, given, path)
    table.columns = {name: None for name in table.columns if name != column and name not in own}
    layout = find_layout(table, settings.columns, "outputs")
    if "conversation_id" in layout.sources or any(row.conversation for row in every_row):
        table.rows = every_row  # A follow-up's earlier turns may have no label.
        turns = _rows(table, layout, settings)
        rows = [turns[place] for place in places]
        if given.where:
            table.notes.append("A follow-up has only those of its earlier turns that meet --where.")
    else:
        rows = _rows(table, layout, settings)
    is_harm = fold(column) in map(fold, given.lower_is_better)
    return LabelledRows(
        rows=rows,
        source=table.source,
        path=path,
        columns={field: source.name for field, source in layout.sources.items()},
        notes=table.notes + layout.notes,
        label_column=column,
        labels=RowScores([labels[place] for place in places], is_harm),
        stored=stored,
    )


def _keep_matching(table: Table, where: Sequence[tuple[str, str]]) -> None:
    for name, values in where:
        column = column_named(name, table, "--where")
        wanted = {value.strip().casefold() for value in values.split(",")}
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


def _stored_scores(table: Table, label: str, given: FileOptions, path: Path | None) -> dict[str, RowScores]:
    ours = is_our_spreadsheet(table)
    if given.metrics:
        columns = _columns_of(given.metrics, table)
    elif ours:
        columns = spreadsheet_metrics(table)
    else:
        columns = [name for name in table.columns if not meaning(name) and _looks_like_scores(name, table)]
    if not (columns := [column for column in columns if column != label]):
        return {}
    known = metrics_beside(path) if ours else {}
    higher = [column for column in columns if column not in known and not kind_of(column)]
    found = score_columns(table, Definer(ScoreOptions(columns, given.lower_is_better, higher), known))
    return {name: RowScores(scores.values, scores.metric.lower_is_better) for name, scores in found.items()}


def _looks_like_scores(column: str, table: Table) -> bool:
    """Whether the column is named after a metric, or holds fractions from 0 to 1."""
    if kind_of(column):
        return True
    with suppress(ValueError):
        numbers = {label_in(cell) or 0 for cell in table.values(column)}
        return bool(numbers - {0, 1}) and min(numbers) >= 0 and max(numbers) <= 1
    return False


def _rows(table: Table, layout: Layout, settings: DatasetSettings) -> list[Row]:
    unguard_cells(table)
    parsed = parse_rows(table, layout, settings.passage_separator)
    assign_ids(parsed)
    return list(with_recorded_histories([as_row(row) for row in parsed]))
