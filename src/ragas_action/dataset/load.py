"""Loading the golden set."""

from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

from ragas_action.config.dataset import DatasetSettings
from ragas_action.dataset.aliases import FIELDS, fold, meaning
from ragas_action.dataset.columns import Layout, find_layout
from ragas_action.dataset.formats import HUB, read_hub, read_object, read_path
from ragas_action.dataset.json_path import split_path
from ragas_action.dataset.records import Parsed, assign_ids, parse_rows
from ragas_action.dataset.table import Request, Table, quoted
from ragas_action.errors import DataError
from ragas_action.rows import Row


@dataclass(frozen=True)
class Dataset:
    rows: list[Row]
    source: str
    """What messages call it."""
    path: Path | None
    """The file or folder that was read."""
    columns: dict[str, str]
    """Each field that a column feeds, and that column as written."""
    notes: list[str]
    """The readings that are not obvious, as sentences for the report."""


def load_dataset(settings: DatasetSettings, root: Path, *, has_target: bool) -> Dataset:
    if settings.path.startswith(HUB):
        return _dataset(read_hub(_request(settings.path, settings)), None, settings, has_target)
    path = root / settings.path
    source = path.relative_to(root).as_posix() if path.is_relative_to(root) else settings.path
    table, path = read_path(path, _request(source, settings))
    return _dataset(table, path, settings, has_target)


def dataset_from(obj: object, settings: DatasetSettings, *, has_target: bool) -> Dataset:
    """From a DataFrame, a list of dicts, a dict of columns, or a dataset of ragas or Hugging Face."""
    table = read_object(obj, _request(f"the {type(obj).__name__}", settings))
    return _dataset(table, None, settings, has_target)


def _request(source: str, settings: DatasetSettings) -> Request:
    sides = [side for pair in settings.columns.items() for side in pair]
    mapped = {fold(name) for side in sides for name in (side, *split_path(side)[:1])}
    return Request(source, settings, lambda name: meaning(name) is not None or fold(name) in mapped)


def _dataset(table: Table, path: Path | None, settings: DatasetSettings, has_target: bool) -> Dataset:
    if not table.entries:
        fix = 'Add a row for each question, such as {"user_input": "...", "reference": "..."} in JSONL.'
        raise DataError("The dataset is empty: it has no rows.", where=table.source, fix=fix)
    layout = find_layout(table, settings.columns, "with_target" if has_target else "without_target")
    if "user_input" not in layout.feeds:
        _do_without_questions(table, layout, has_target)
    parsed = parse_rows(table, layout, settings.passage_separator)
    if "user_input" in layout.feeds:
        _check_questions(parsed, table, layout.feeds["user_input"].name)
    assign_ids(parsed)
    for row in parsed:
        if conversation := row.fields.get("conversation_id") or row.entry.conversation:
            row.fields["conversation_id"] = conversation
            row.fields.setdefault("group", conversation)
    rows = [Row(**row.fields, line=row.entry.line, extra=row.extra) for row in parsed[: settings.limit]]
    columns = {name: layout.feeds[name].name for name in FIELDS if name in layout.feeds}
    return Dataset(rows, table.source, path, columns, table.notes + layout.notes + _near_misses(layout))


def _do_without_questions(table: Table, layout: Layout, has_target: bool) -> None:
    """Stored outputs can be scored with no question, by metrics such as BLEU."""
    outputs = {"response", "retrieved_contexts", "retrieved_context_ids", "tool_calls"} & set(layout.feeds)
    fix = "Name it user_input or question, or set columns: {user_input: YOUR_COLUMN} under dataset."
    if has_target or not outputs:
        what = f"No column holds the question (user_input). The columns are {quoted(table.columns)}."
        raise DataError(what, where=table.source, fix=fix)
    layout.notes.append(f"No column was taken as the question. Is there one? {fix}")


def _check_questions(rows: list[Parsed], table: Table, column: str) -> None:
    first = rows[0]
    for row in rows:
        if "user_input" not in row.fields:
            where = table.where(row.entry, column)
            raise DataError("This row has no question.", where=where, fix="Fill it in, or delete the row.")
        if _kind(row) != _kind(first):
            raise DataError(
                f"Row {row.entry.number} is {_kind(row)}, but row {first.entry.number} is {_kind(first)}.",
                where=table.where(row.entry),
                fix="One dataset holds one kind. Move the conversations to a file and a config of their own.",
            )


def _kind(row: Parsed) -> str:
    return "a conversation" if isinstance(row.fields["user_input"], list) else "a single question"


def _near_misses(layout: Layout) -> list[str]:
    """A misspelt `refrence` would make rows not applicable, and go to the target."""
    return [
        f"The column '{column}' feeds no field. If it is meant as {near[0]}, rename it."
        for column in layout.extras
        if not meaning(column)
        and (
            near := get_close_matches(column.lower(), (*FIELDS, "ground_truth", "question"), n=1, cutoff=0.86)
        )
    ]
