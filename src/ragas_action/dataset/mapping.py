"""The user's `columns` setting: in either direction, with paths into nested cells."""

from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

from ragas_action.dataset.aliases import FIELDS, fold
from ragas_action.dataset.cells import structure
from ragas_action.dataset.json_path import follow, split_path
from ragas_action.dataset.table import Entry, Table, is_blank, quoted
from ragas_action.errors import DataError, suggest

EXTRA = "extra"
"""Stands in the place of a field, for a column that is to feed none."""
_OLD_NAMES = {
    "question": "user_input",
    "answer": "response",
    "contexts": "retrieved_contexts",
    "groundtruth": "reference",
    "groundtruths": "reference",
}
_TARGETS = {fold(name): name for name in (*FIELDS, EXTRA)}


@dataclass(frozen=True)
class Feed:
    """Where a field's values come from."""

    columns: tuple[str, ...]
    """More than one where rows spell the column differently."""
    steps: tuple[str, ...] = ()
    together: bool = False
    """The columns are the members of one object, as counts of tokens are."""

    @property
    def name(self) -> str:
        return ".".join((self.columns[0], *self.steps))

    def value(self, entry: Entry) -> Any:
        if self.together:
            return {
                name: entry.cells[name] for name in self.columns if not is_blank(entry.cells.get(name))
            } or None
        for column in self.columns:
            if not is_blank(value := entry.cells.get(column)):
                return _follow(value, self.steps)
        return None


def _follow(value: Any, steps: tuple[str, ...]) -> Any:
    try:
        return follow(steps, value, lambda inner: None if is_blank(inner) else structure(inner))
    except LookupError:
        return None


def read_mapping(columns: dict[str, str], table: Table) -> tuple[dict[str, Feed], set[str]]:
    """The fields that the user mapped, and the columns that are to feed none."""
    feeds: dict[str, Feed] = {}
    extras: set[str] = set()
    for left, right in columns.items():
        field, feed = _pair(left, right, table)
        if field == EXTRA:
            extras.update(feed.columns)
        elif feeds.setdefault(field, feed) != feed:
            what = f"dataset.columns gives {field} two columns, {quoted([feeds[field].name, feed.name])}."
            raise DataError(what, where=table.source, fix="Keep one of them.")
    return feeds, extras


def _pair(left: str, right: str, table: Table) -> tuple[str, Feed]:
    """Where both directions fit, ragas's own (field to column) is the one meant."""
    readings = [
        (field, path)
        for names in (_TARGETS, _OLD_NAMES)
        for name, path in ((left, right), (right, left))
        if (field := names.get(fold(name)))
    ]
    for field, path in readings:
        if feed := _find(path, table):
            return field, feed
    if fold(left) not in _TARGETS and fold(right) not in _TARGETS:
        unknown = right if _find(left, table) else left
        if not readings or get_close_matches(unknown, FIELDS, cutoff=0.8):
            what = f"dataset.columns has '{left}: {right}', and neither side is a ragas field."
            raise DataError(what, where=table.source, fix=suggest(unknown, FIELDS))
    path = readings[0][1]
    near = get_close_matches(path, list(table.columns), n=1)
    fix = f"Did you mean '{near[0]}'?" if near else f"The columns are {quoted(table.columns)}."
    raise DataError(f"dataset.columns names '{path}', which the data lacks.", where=table.source, fix=fix)


def _find(path: str, table: Table) -> Feed | None:
    if path in table.columns:
        return Feed((path,))
    for column, *steps in ([path], split_path(path) or [path]):
        if found := tuple(name for name in table.columns if fold(name) == fold(column)):
            feed = Feed(found, tuple(steps))
            return (
                feed if not steps or any(_leads_somewhere(feed, entry) for entry in table.entries) else None
            )
    return None


def _leads_somewhere(feed: Feed, entry: Entry) -> bool:
    try:
        return feed.value(entry) not in (None, [])
    except DataError:
        return False
