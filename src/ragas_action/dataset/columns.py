"""Which column feeds which field. A reading that is not obvious is noted, and a real doubt is an error."""

from dataclasses import dataclass, field
from string import digits
from typing import Any, Literal

from ragas_action.dataset.aliases import FIELDS, REFERENCE_FIELDS, TOKEN_COUNTS, fold, looseness, meaning
from ragas_action.dataset.cells import Reading
from ragas_action.dataset.fields import parse_field
from ragas_action.dataset.mapping import Feed, read_mapping
from ragas_action.dataset.table import Table, is_blank, quoted
from ragas_action.errors import DataError
from ragas_action.rows import ANSWER_FIELDS

Use = Literal["with_target", "without_target", "outputs"]
"""`outputs` is a file that the application or ragas wrote, in which `answer` is always the response."""
_ORDINARY_WORDS = {"history": "a list of messages", "usage": "counts of tokens", "cost": "numbers"}


@dataclass
class Layout:
    feeds: dict[str, Feed]
    extras: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    deepeval: bool = False


def find_layout(table: Table, mapping: dict[str, str], use: Use) -> Layout:
    feeds, kept = read_mapping(mapping, table)
    layout = Layout(feeds, deepeval=_is_deepeval(table))
    named: dict[str, list[str]] = {}
    for column in _unused(table, layout):
        if column not in kept and (meant := meaning(column)):
            named.setdefault(meant, []).append(column)
    if "messages" in named and "user_input" not in named | feeds and use != "outputs":
        named["user_input"] = named.pop("messages")
    for name in FIELDS:
        if name in named and name not in feeds and name not in _ORDINARY_WORDS:
            feeds[name] = _surest(named[name], name, table)
    if "answer" in named:
        _place_answer(named["answer"], "context" in named, table, layout, use)
    if "context" in named:
        _place_context(named["context"], table, layout, use)
    _place_ordinary_words(named, kept, table, layout, use)
    for column in _unused(table, layout):
        if column in kept or _may_stay(column, table, layout):
            layout.extras.append(column)
    return layout


def _place_ordinary_words(
    named: dict[str, list[str]], kept: set[str], table: Table, layout: Layout, use: Use
) -> None:
    """`history`, `usage` and `cost` may be about the question's subject, so what they hold decides."""
    found = {name: _surest(named[name], name, table) for name in _ORDINARY_WORDS if name in named}
    if counts := tuple(name for name in table.columns if fold(name) in TOKEN_COUNTS and name not in kept):
        found.setdefault("usage", Feed(counts, together=True))
    has_answers = use != "with_target" and any(name in layout.feeds for name in ANSWER_FIELDS)
    for name, feed in found.items():
        if name in layout.feeds or (name != "history" and not has_answers):
            continue
        filled = [value for entry in table.entries if not is_blank(value := feed.value(entry))]
        if not filled or any(_can_be(name, value) for value in filled):
            layout.feeds[name] = feed
        else:
            layout.notes.append(
                f"The column '{feed.name}' is an extra one, since it does not hold {_ORDINARY_WORDS[name]}."
            )


def _can_be(name: str, value: Any) -> bool:
    try:
        parse_field(name, value, Reading(name))
    except DataError:
        return False
    return True


def _unused(table: Table, layout: Layout) -> list[str]:
    used = {column for feed in layout.feeds.values() for column in feed.columns}
    # An application may read these under the dataset's own names.
    for name in layout.feeds.keys() & {"history", "conversation_id"}:
        used -= set(layout.feeds[name].columns) - {name}
    # A path takes one part of a column. The rest stays, unless the part is a reference.
    partly = {feed.columns[0] for feed in layout.feeds.values() if feed.steps}
    secret = {layout.feeds[name].columns[0] for name in REFERENCE_FIELDS if name in layout.feeds}
    return [
        column
        for column in table.columns
        if column not in used or (column in partly - secret and not meaning(column))
    ]


def _is_deepeval(table: Table) -> bool:
    names = set(map(fold, table.columns))
    return bool(names & {"input", "turns", "scenario"}) and bool(
        names & {"actualoutput", "expectedoutput", "expectedoutcome", "retrievalcontext"}
    )


def _surest(columns: list[str], name: str, table: Table) -> Feed:
    """The column with the surest name, joined by those that fill only the rows it lacks."""
    best, *others = sorted(columns, key=looseness)
    chosen = [best]
    for other in others:
        shared = [(e, own) for e in table.entries if other in e.cells for own in chosen if own in e.cells]
        rivals = looseness(other) == looseness(best)
        clash = any(_differ(entry.cells[own], entry.cells[other]) for entry, own in shared)
        if rivals and clash:
            what = f"Both {quoted([best])} and {quoted([other])} could be the {name}."
            raise DataError(what, where=table.source, fix=f"Choose one: columns: {{{name}: {best}}}.")
        if not shared or rivals:
            chosen.append(other)
    return Feed(tuple(chosen))


def _differ(one: Any, other: Any) -> bool:
    return not is_blank(one) and not is_blank(other) and bool(one != other)


def _place_answer(columns: list[str], has_context: bool, table: Table, layout: Layout, use: Use) -> None:
    feeds = layout.feeds
    free = [name for name in ("response", "reference") if name not in feeds]
    if not free or (use == "outputs" and "response" in feeds):
        return _join_if_apart(columns, table, layout)
    feed = _surest(columns, free[0], table)
    if use == "outputs" or free == ["response"]:
        feeds["response"] = feed
        return None
    beside_passages = len(free) == 2 and (has_context or "retrieved_contexts" in feeds)
    if beside_passages and use == "with_target":
        raise DataError(
            f"'{feed.name}' could be the right answer, or what the application once said.",
            where=table.source,
            fix=f"Set columns: {{reference: {feed.name}}} for the first, or {{response: {feed.name}}}.",
        )
    taken, other = ("response", "reference") if beside_passages else ("reference", "response")
    feeds[taken] = feed
    hint = f" If it is the {other}, set columns: {{{other}: {feed.name}}}." if other in free else ""
    layout.notes.append(f"The column '{feed.name}' was taken as the {taken}.{hint}")
    return None


def _join_if_apart(columns: list[str], table: Table, layout: Layout) -> None:
    """Rows that say `answer` where the others say `response`."""
    feed = layout.feeds["response"]
    apart = [
        c for c in columns if not any(c in e.cells and feed.columns[0] in e.cells for e in table.entries)
    ]
    if not feed.steps:
        layout.feeds["response"] = Feed((*feed.columns, *apart))


def _place_context(columns: list[str], table: Table, layout: Layout, use: Use) -> None:
    """Passages beside an answer were retrieved for it. Without one they are the right passages."""
    feeds = layout.feeds
    answered = use == "outputs" or "response" in feeds
    retrieved = answered and "retrieved_contexts" not in feeds and not layout.deepeval
    taken, other = "retrieved_contexts", "reference_contexts"
    if not retrieved:
        taken, other = other, taken
    if taken in feeds:
        return
    feeds[taken] = feed = _surest(columns, taken, table)
    if not (layout.deepeval and other in feeds) and use != "outputs":
        hint = (
            f"columns: {{{other}: {feed.name}}}" if other not in feeds else f"columns: {{{feed.name}: extra}}"
        )
        layout.notes.append(f"The column '{feed.name}' was taken as {taken}. If it is not, set {hint}.")


def _may_stay(column: str, table: Table, layout: Layout) -> bool:
    """Whether a column that feeds no field may go to the target and the reports."""
    meant = meaning(column)
    numbered = meaning(column.rstrip(digits))
    if numbered in (*REFERENCE_FIELDS, "answer") or _repeats_reference(column, table, layout):
        layout.notes.append(
            f"The column '{column}' was left out, since it seems to hold a reference. "
            f"To keep it, set columns: {{{column}: extra}}."
        )
        return False
    if meant in layout.feeds and column not in layout.feeds[meant].columns:
        layout.notes.append(f"The column '{layout.feeds[meant].name}' was taken as {meant}, not '{column}'.")
    return column not in FIELDS or (column in _ORDINARY_WORDS and column not in layout.feeds)


def _repeats_reference(column: str, table: Table, layout: Layout) -> bool:
    if (feed := layout.feeds.get("reference")) is None:
        return False
    pairs = [(entry.cells.get(feed.columns[0]), entry.cells.get(column)) for entry in table.entries]
    repeats = [_holds(cell, reference) for reference, cell in pairs if reference and not is_blank(reference)]
    return sum(repeats) > len(repeats) / 2


def _holds(cell: Any, reference: Any) -> bool:
    if cell == reference:
        return True
    members = cell.values() if isinstance(cell, dict) else cell if isinstance(cell, list) else ()
    return any(_holds(member, reference) for member in members)
