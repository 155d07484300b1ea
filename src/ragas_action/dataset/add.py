"""Adds the questions of a log to the golden set."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unicodedata import category, normalize

from ragas_action.config.settings import DatasetSettings
from ragas_action.dataset.append import cannot_append, has_fixed_columns, write_with_rows
from ragas_action.dataset.ids import question_id
from ragas_action.dataset.json_path import split_path
from ragas_action.dataset.load import Dataset, dataset_of, read_golden_table
from ragas_action.dataset.logs import LoggedQuestion
from ragas_action.dataset.table import Table
from ragas_action.dataset.writers import check_writable, replace_file, write_dataset
from ragas_action.errors import DataError
from ragas_action.rows import Message, Row
from ragas_action.text import unguard_formula


@dataclass(frozen=True)
class NewQuestions:
    new: list[LoggedQuestion]
    """The most often asked first."""
    known: int
    follow_ups: int
    """Left out, since the file has no column for their earlier turns."""


class GoldenFile:
    """A golden set that rows can be added to, or that they will start."""

    def __init__(self, settings: DatasetSettings, root: Path, *, has_target: bool) -> None:
        self._settings = settings.model_copy(update={"limit": None})
        self._root, self._has_target = root, has_target
        if "://" in settings.path:
            fix = "Keep the golden set in the repository. `ragas-action convert` writes it as JSONL."
            raise DataError("Rows can be added only to a file.", where=settings.path, fix=fix)
        path = root / settings.path
        self._is_new = not path.exists() or (path.is_file() and not path.stat().st_size)
        if self._is_new:
            check_writable(path)
            columns = {field: field for field in ("id", "user_input", "reference", "history", "tags")}
            self._table, self.dataset = Table(settings.path), Dataset([], settings.path, path, columns, [])
        else:
            self._table, self.dataset = self._load(self._settings, None)
        self._path = self.dataset.path or root
        self._columns = dict(self.dataset.columns)
        if not has_fixed_columns(self._table, self._path):
            self._columns = {"reference": "reference", "history": "history", "tags": "tags"} | self._columns
        self._examples = {name: self._table.first(name) for name in self._columns.values()}
        self._in_messages = any(isinstance(row.user_input, list) for row in self.dataset.rows)

    def _load(self, settings: DatasetSettings, original: Path | None) -> tuple[Table, Dataset]:
        table, path = read_golden_table(settings, self._root, original)
        return table, dataset_of(table, path, settings, has_target=self._has_target)

    def select(self, logged: Iterable[LoggedQuestion]) -> NewQuestions:
        """Those of the logged questions that the golden set lacks, each once."""
        known = set(map(_key_of_row, self.dataset.rows))
        # The turns of a conversation in the golden set, with what was asked before each.
        earlier: dict[str, tuple[str, ...]] = {}
        for row in self.dataset.rows:
            if row.conversation_id:
                earlier[row.conversation_id] = earlier.get(row.conversation_id, ()) + _key_of_row(row)
                known.add(earlier[row.conversation_id])
        first: dict[tuple[str, ...], LoggedQuestion] = {}
        counts: Counter[tuple[str, ...]] = Counter()
        for asked in logged:
            before = [turn["content"] for turn in asked.history if turn["role"] == "user"]
            key = _key([*before, asked.question])
            counts[key] += 1
            if key not in first or (asked.reference and not first[key].reference):
                first[key] = asked
        new = [first[key] for key, _ in counts.most_common() if key not in known]
        holds_turns = self._in_messages or "history" in self._columns
        fitting = [asked for asked in new if holds_turns or not asked.history]
        return NewQuestions(fitting, len(first) - len(new), len(new) - len(fitting))

    def records(self, new: Sequence[LoggedQuestion], tags: Sequence[str]) -> list[dict[str, Any]]:
        """The rows as the file will hold them, under its own column names."""
        for field, is_needed in (("user_input", True), ("tags", tags)):
            if is_needed and field not in self._columns:
                raise DataError(f"No column holds {field}.", where=self.dataset.source, fix="Add the column.")
        records = []
        for asked, row_id in zip(new, self._ids(new), strict=True):
            fields: dict[str, Any] = {
                "id": row_id,
                "user_input": asked.question,
                "reference": asked.reference,
            }
            if self._in_messages:
                fields["user_input"] = [*asked.history, {"role": "user", "content": asked.question}]
            else:
                fields["history"] = asked.history or None
            fields["tags"] = list(tags) or None
            record: dict[str, Any] = {}
            for field, value in fields.items():
                if field in self._columns and (value is not None or self._shows_blank(field)):
                    self._put(record, self._columns[field], value)
            records.append(record)
        return records

    def _shows_blank(self, field: str) -> bool:
        """A blank reference shows where to write one."""
        return field == "reference" and field in self.dataset.columns and "." not in self._columns[field]

    def _ids(self, new: Sequence[LoggedQuestion]) -> list[str | int]:
        """The next numbers if the file's ids are numbers, and otherwise digests of the questions."""
        column = self._columns.get("id", "")
        given = [cell for cell in self._table.values(column) if cell not in (None, "")]
        if given and all(str(cell).isdecimal() for cell in given):
            start, width = max(map(int, given)) + 1, min(len(str(cell)) for cell in given)
            numbers = range(start, start + len(new))
            return [number if isinstance(given[-1], int) else f"{number:0{width}}" for number in numbers]
        ids: list[str | int] = []
        taken = {row.id for row in self.dataset.rows}  # a reworded question keeps the id of its old words
        for asked in new:
            row_id = question_id("\n".join([*(turn["content"] for turn in asked.history), asked.question]))
            while row_id in taken:
                row_id = question_id(row_id)
            taken.add(row_id)
            ids.append(row_id)
        return ids

    def _put(self, record: dict[str, Any], column: str, value: Any) -> None:
        """Under the column's name, or nested as the file nests it."""
        example = self._examples.get(column)
        if column.startswith("assert.") and self._table.header:
            record["__expected"] = f"factuality: {value}"
        elif column.startswith("assert."):
            record["assert"] = [{"type": "factuality", "value": value}]
        else:
            if isinstance(value, str) and isinstance(example, list):
                value = _shaped_like(example, value)
            is_flat = column in self._table.columns and column not in self._table.opened
            first, *steps = [column] if is_flat else split_path(column)
            record[first] = _with_value(record.get(first), steps, value)

    def append(self, records: Sequence[dict[str, Any]], new: Sequence[LoggedQuestion]) -> list[Row]:
        """The file is replaced only once a copy has been read back, with its old rows as they were."""
        if self._is_new:
            write_dataset(self._path, records)
            return self._rows_at(self._path)
        if not self._path.is_file():
            raise cannot_append(self._table, "the golden set is a folder")
        before = self.dataset.rows
        with TemporaryDirectory() as folder:
            draft = Path(folder, self._path.name)
            write_with_rows(self._path, self._table, records, draft, self._settings.encoding)
            after = self._rows_at(draft)
            kept, added = after[: len(before)], after[len(before) :]
            questions = [_key([asked.question]) for asked in new]
            if kept != before or [_key_of_row(row)[-1:] for row in added] != questions:
                raise cannot_append(self._table, "the file would not read back with the new rows at its end")
            replace_file(self._path, draft.read_bytes())
        return added

    def _rows_at(self, path: Path) -> list[Row]:
        """The file's rows, or none if it cannot be read."""
        is_in_folder = (self._root / self._settings.path).is_dir()
        place = {"path": str(path.absolute()), "split": None if is_in_folder else self._settings.split}
        try:
            return self._load(self._settings.model_copy(update=place), self._path)[1].rows
        except DataError:
            return []


def _with_value(holder: dict[str, Any] | None, steps: list[str], value: Any) -> Any:
    """A copy of the object, or a new one, that has the value at this path."""
    if not steps:
        return value
    first, *rest = steps
    if first.isdecimal():
        return [_with_value(None, rest, value)]
    members = holder if isinstance(holder, dict) else {}
    return members | {first: _with_value(members.get(first), rest, value)}


def _shaped_like(example: Any, text: str) -> Any:
    """The text in the lists and objects that hold the file's own texts, such as [{"text": ...}]."""
    if isinstance(example, list) and example:
        return [_shaped_like(example[-1], text)]
    if isinstance(example, dict) and (key := next((k for k in ("content", "text") if k in example), None)):
        speaker = {name: example[name] for name in ("role", "type") if name in example}
        return speaker | {key: _shaped_like(example[key], text)}
    return text


def _key_of_row(row: Row) -> tuple[str, ...]:
    asked = row.user_input or ""
    turns = [Message(type="human", content=asked)] if isinstance(asked, str) else asked
    return _key(turn.content for turn in [*(row.history or []), *turns] if turn.type == "human")


def _key(questions: Iterable[str]) -> tuple[str, ...]:
    """Letter case, spaces and the punctuation around words do not make a question new."""
    keys = []
    for question in questions:
        words = normalize("NFKC", unguard_formula(question)).casefold().replace("’", "'").split()
        keys.append(" ".join(filter(None, map(_bare, words))))
    return tuple(keys)


def _bare(word: str) -> str:
    """The word without the punctuation around it, but for what belongs to C#, 5% and -3."""
    return word.strip("".join(mark for mark in word if category(mark).startswith("P") and mark not in "#%-"))
