"""A table's rows as parsed fields, each with its id."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any
from unicodedata import normalize

from ragas_action.dataset.aliases import REFERENCE_FIELDS, fold, meaning
from ragas_action.dataset.cells import Reading
from ragas_action.dataset.columns import Layout
from ragas_action.dataset.fields import parse_field
from ragas_action.dataset.table import Entry, Table
from ragas_action.digest import digest
from ragas_action.errors import DataError

_GOLDEN = (*REFERENCE_FIELDS, "rubrics")
_DESCRIPTIVE = ("must_contain", "must_not_contain", "expect", "history", "conversation_id")


@dataclass(frozen=True, slots=True)
class Parsed:
    entry: Entry
    fields: dict[str, Any]
    """Only those that have a value."""
    extra: dict[str, Any]


def parse_rows(table: Table, layout: Layout, separator: str | None = None) -> list[Parsed]:
    """Adds to the layout's notes what was noticed in the cells."""
    readings = {
        name: Reading(feed.name, _separator(feed.name, layout, separator))
        for name, feed in layout.feeds.items()
    }
    extras = set(layout.extras)
    rows = []
    for entry in table.entries:
        fields = {}
        for name, feed in layout.feeds.items():
            try:
                value = parse_field(name, feed.value(entry), readings[name])
            except DataError as error:
                raise DataError(error.what, where=table.where(entry, feed.name), fix=error.fix) from None
            if value is not None:
                fields[name] = value
        if references := list(
            dict.fromkeys([*fields.pop("reference", []), *fields.pop("other_references", [])])
        ):
            fields["reference"], *others = references
            if others:
                fields["other_references"] = others
        rows.append(
            Parsed(entry, fields, {name: cell for name, cell in entry.cells.items() if name in extras})
        )
    if (
        "reference" in layout.feeds
        and "other_references" not in layout.feeds
        and any("other_references" in row.fields for row in rows)
    ):
        layout.notes.append(
            f"Where '{layout.feeds['reference'].name}' holds several references, each is a right answer, "
            "and the best match counts."
        )
    layout.notes += [note for reading in readings.values() for note in reading.notes]
    _refuse_repeated_ids(rows, table)
    _unify_tags(rows)
    return rows


def _separator(column: str, layout: Layout, chosen: str | None) -> str | None:
    by_deepeval = layout.deepeval and fold(column) in ("context", "retrievalcontext")
    return "|" if chosen is None and by_deepeval else chosen


def _unify_tags(rows: list[Parsed]) -> None:
    """`Billing` and `billing` are one slice, under the commoner spelling."""
    tagged = [row.fields for row in rows if "tags" in row.fields]
    counts = Counter(tag for fields in tagged for tag in fields["tags"])
    spelling = {tag.casefold(): tag for tag in sorted(counts, key=lambda tag: (counts[tag], tag))}
    for fields in tagged:
        fields["tags"] = list(dict.fromkeys(spelling[tag.casefold()] for tag in fields["tags"]))


def _refuse_repeated_ids(rows: list[Parsed], table: Table) -> None:
    first: dict[str, Entry] = {}
    for row in rows:
        if "id" in row.fields and first.setdefault(row.fields["id"], row.entry) is not row.entry:
            raise DataError(
                f"The id '{row.fields['id'][:80]}' is already that of {first[row.fields['id']].place}.",
                where=table.where(row.entry),
                fix="Give each row an id of its own: rows are paired with the baseline's by id.",
            )


def assign_ids(rows: list[Parsed]) -> None:
    """Give each row that has no id one that neither the file's order nor an answer can change."""
    taken = {row.fields["id"] for row in rows if "id" in row.fields}
    alike = defaultdict(list)
    for row in rows:
        if "id" not in row.fields:
            alike[_question_digest(row)].append(row)
    for stem, askers in alike.items():
        if len(askers) == 1 and stem not in taken:
            askers[0].fields["id"] = stem
            continue
        counts: dict[str, int] = defaultdict(int)
        for row in sorted(askers, key=_other_columns):
            name = f"{stem}-{_golden_digest(row, size=3)}"
            while "id" not in row.fields or row.fields["id"] in taken:
                counts[name] += 1
                row.fields["id"] = name if counts[name] == 1 else f"{name}-{counts[name]}"
            taken.add(row.fields["id"])


def _question_digest(row: Parsed) -> str:
    question = row.fields.get("user_input")
    if isinstance(question, list):
        # The other turns are the agent's, which a change edits.
        question = "\n".join(message.content for message in question if message.type == "human")
    if question is None:
        return _golden_digest(row, size=6)
    return digest(" ".join(normalize("NFC", question).split()), size=6)


def _golden_digest(row: Parsed, size: int) -> str:
    """Baselines hold these ids, so what goes into the digest must never change."""
    golden = {name: row.fields[name] for name in _GOLDEN if name in row.fields}
    if "other_references" in row.fields:
        golden["reference"] = "\n".join([golden["reference"], *row.fields["other_references"]])
    if calls := golden.get("reference_tool_calls"):
        golden["reference_tool_calls"] = [{"name": call.name, "args": call.args or {}} for call in calls]
    return digest(golden, size=size)


def _other_columns(row: Parsed) -> str:
    """Orders rows that are otherwise alike. Fractions are left out: those are scores or times."""
    cells = row.extra | {name: row.fields.get(name) for name in ("tags", "group", "critical")}
    cells |= {name: cell for name, cell in row.entry.cells.items() if meaning(name) in _DESCRIPTIVE}
    return repr(sorted((name, repr(cell)) for name, cell in cells.items() if not isinstance(cell, float)))
