"""Loading the golden set."""

from collections.abc import Iterator, Set
from dataclasses import dataclass
from pathlib import Path

from ragas_action.config.settings import DatasetSettings
from ragas_action.dataset import promptfoo
from ragas_action.dataset.column_names import FIELDS, fold, meaning
from ragas_action.dataset.columns import find_layout
from ragas_action.dataset.extras import notes_on_unused
from ragas_action.dataset.formats import HUB, read_hub, read_object, read_path
from ragas_action.dataset.ids import assign_ids
from ragas_action.dataset.mapping import Layout, mapped_columns, whole_columns
from ragas_action.dataset.object_columns import open_object_columns
from ragas_action.dataset.parsing import parse_rows
from ragas_action.dataset.table import ParsedRow, RawRow, ReadOptions, Table, is_blank, quoted
from ragas_action.errors import DataError
from ragas_action.rows import Message, Row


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
    guessed: frozenset[str] = frozenset()
    """The fields whose column could be taken for another field once the file or the config changes."""


def load_dataset(settings: DatasetSettings, root: Path, *, has_target: bool) -> Dataset:
    table, path = read_golden_table(settings, root)
    return dataset_of(table, path, settings, has_target=has_target)


def dataset_from(obj: object, settings: DatasetSettings, *, has_target: bool) -> Dataset:
    """From a DataFrame, a list of dicts, a dict of columns, or a dataset of ragas or Hugging Face."""
    if isinstance(obj, Dataset):
        return obj
    table = read_object(obj, read_options(f"the {type(obj).__name__}", settings))
    return dataset_of(_in_columns(table, settings), None, settings, has_target=has_target)


def read_golden_table(
    settings: DatasetSettings, root: Path, original: Path | None = None
) -> tuple[Table, Path | None]:
    """The cells of a golden set, and the file or folder that holds them. It may be a copy of `original`."""
    if settings.path.startswith(HUB):
        return _in_columns(read_hub(read_options(settings.path, settings)), settings), None
    path = root / settings.path
    source = path.relative_to(root).as_posix() if path.is_relative_to(root) else settings.path
    table, path = read_path(path, read_options(source, settings))
    names_files = promptfoo.is_promptfoo(table)
    _in_columns(table, settings)
    if names_files:
        promptfoo.read_named_files(table, (original or path).parent, root)
    return table, path


def read_options(
    source: str, settings: DatasetSettings | None = None, mapped: Set[str] = frozenset()
) -> ReadOptions:
    """A file of answers or a log has no `settings`, though the user may have `mapped` some of its columns."""
    names = mapped_columns(settings.columns) if settings else mapped

    def is_known(name: str) -> bool:
        return bool(meaning(name)) or name == "vars" or fold(name) in names

    return ReadOptions(source, settings or DatasetSettings(path=source), is_known, settings is not None)


def _in_columns(table: Table, settings: DatasetSettings) -> Table:
    """Give each field a column of its own, by opening assertions and objects."""
    whole = whole_columns(settings.columns)
    if promptfoo.is_promptfoo(table):
        promptfoo.read_assertions(table, whole)
    open_object_columns(table, whole)
    return table


def dataset_of(table: Table, path: Path | None, settings: DatasetSettings, *, has_target: bool) -> Dataset:
    """Decide what each column is, parse the cells, check the rows and give each an id."""
    if not table.rows:
        fix = 'Add a row for each question, such as {"user_input": "...", "reference": "..."} in JSONL.'
        raise DataError("The dataset is empty: it has no rows.", where=table.source, fix=fix)
    layout = find_layout(table, settings.columns, "with_target" if has_target else "without_target")
    if "user_input" not in layout.sources:
        _do_without_questions(table, layout, has_target)
    if table.header and len(table.rows) > 1:
        table.drop_totals(row for row in table.rows if _may_be_a_total(row, layout))
    parsed = parse_rows(table, layout, settings.passage_separator, join_lines=True)
    _unwrap_single_messages(parsed)
    if "user_input" in layout.sources:
        _check_questions(parsed, table, layout.sources["user_input"].name)
    assign_ids(parsed)
    rows = [as_row(row) for row in parsed[: settings.limit]]
    if not has_target:
        rows = list(with_recorded_histories(rows))
    columns = {name: layout.sources[name].name for name in FIELDS if name in layout.sources}
    notes = [*table.notes, *layout.notes, *notes_on_unused(layout, has_target)]
    return Dataset(rows, table.source, path, columns, notes, frozenset(layout.guessed))


def _may_be_a_total(row: RawRow, layout: Layout) -> bool:
    """False for a search for the word "mean", which has gold ids, and for "2+3" with the tag `sum`."""
    question, ids = layout.sources.get("user_input"), layout.sources.get("reference_context_ids")
    has_digits = question is not None and any(map(str.isdigit, str(question.value(row))))
    has_ids = ids is not None and not is_blank(ids.value(row))
    return not has_digits and not has_ids


def as_row(row: ParsedRow) -> Row:
    """The row. A turn of a conversation is in that conversation's group, unless it names its own."""
    fields = row.fields
    if conversation := fields.get("conversation_id") or row.raw.conversation:
        fields = {"conversation_id": conversation, "group": conversation} | fields
    return Row(**fields, line=row.raw.line, extra=row.extra)


def with_recorded_histories(rows: list[Row]) -> Iterator[Row]:
    """Give each follow-up the stored earlier turns, which the judge needs to understand it."""
    earlier: dict[str, list[Message]] = {}
    for row in rows:
        if not (row.conversation_id and isinstance(row.user_input, str) and row.response is not None):
            yield row
            continue
        turns = row.history or earlier.get(row.conversation_id, [])
        said = [Message(type="human", content=row.user_input), Message(type="ai", content=row.response)]
        earlier[row.conversation_id] = turns + said
        yield row.model_copy(update={"sent_history": turns}) if turns and not row.history else row


def _do_without_questions(table: Table, layout: Layout, has_target: bool) -> None:
    """Raise for a table with no questions, unless it has outputs that a metric such as BLEU can score."""
    outputs = {"response", "retrieved_contexts", "retrieved_context_ids", "tool_calls"} & set(layout.sources)
    fix = "Name it user_input or question, or set columns: {user_input: YOUR_COLUMN} under dataset."
    if has_target or not outputs:
        what = f"No column holds the question (user_input). The columns are {quoted(table.columns)}."
        raise DataError(what, where=table.source, fix=fix)
    layout.notes.append(f"No column was taken as the question. Is there one? {fix}")


def _check_questions(rows: list[ParsedRow], table: Table, column: str) -> None:
    first = rows[0]
    for row in rows:
        if "user_input" not in row.fields:
            where = table.where(row.raw, column)
            raise DataError("This row has no question.", where=where, fix="Fill it in, or delete the row.")
        if _kind(row) != _kind(first):
            raise DataError(
                f"Row {row.raw.number} is {_kind(row)}, but row {first.raw.number} is {_kind(first)}.",
                where=table.where(row.raw),
                fix="One dataset holds one kind. Move the conversations to a file and a config of their own.",
            )


def _kind(row: ParsedRow) -> str:
    return "a conversation" if isinstance(row.fields["user_input"], list) else "a single question"


def _unwrap_single_messages(rows: list[ParsedRow]) -> None:
    """Make the rows plain questions, if each conversation is only one message of the user."""
    chats = [row.fields for row in rows if isinstance(row.fields.get("user_input"), list)]
    if all([turn.type for turn in chat["user_input"]] == ["human"] for chat in chats):
        for chat in chats:
            chat["user_input"] = chat["user_input"][0].content
