"""Lines the baseline up with the head's test, so that renaming a metric or a row escapes no comparison."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from difflib import SequenceMatcher
from typing import TypeVar

from ragas_action.dataset import sendable_columns
from ragas_action.plumbing.digest import digest
from ragas_action.result.metrics import MetricDefinition
from ragas_action.result.models import Result
from ragas_action.result.rows import ScoredRow, bare, question_of
from ragas_action.rows import EXPECTATIONS, Row
from ragas_action.suite.plan import Suite

T = TypeVar("T")

_REWORDED = 0.6
"""Two questions under one id are the same one if this share of their letters match."""
_LETTERS_COMPARED = 500
"""Matching takes quadratic time."""


def with_head_names(baseline: Result, metrics: Mapping[str, MetricDefinition]) -> Result:
    """The baseline with each renamed metric, which is known by its scorer, under its new name.

    A metric that the baseline's own change dropped is left out.
    """
    own = {name: metric for name, metric in baseline.metrics.items() if not metric.dropped}
    gone = {metric.scorer: name for name, metric in own.items() if name not in metrics and metric.scorer}
    new = {metric.scorer: name for name, metric in metrics.items() if name not in own}
    renames = {gone[scorer]: name for scorer, name in new.items() if scorer in gone}
    return _with_metrics(baseline, {renames.get(name, name): name for name in own})


def with_old_definitions(baseline: Result, restored: Mapping[str, MetricDefinition]) -> Result:
    """The baseline with each metric that the change redefines also under the name of its old definition."""
    sources = {name: name for name in baseline.metrics}
    for name, metric in restored.items():
        if metric.redefined_as:
            sources.setdefault(name, metric.redefined_as)  # a shard's baseline has it already
    return _with_metrics(baseline, sources)


def _with_metrics(baseline: Result, sources: Mapping[str, str]) -> Result:
    """The baseline with just these metrics. `sources` gives the name that each has in it now."""

    def picked(by_name: Mapping[str, T]) -> dict[str, T]:
        return {name: by_name[source] for name, source in sources.items() if source in by_name}

    if all(name == source for name, source in sources.items()):
        return baseline.replace(metrics=picked(baseline.metrics))
    return baseline.replace(
        metrics=picked(baseline.metrics),
        rows=[row.replace(scores=picked(row.scores), cells=picked(row.cells)) for row in baseline.rows],
        history=[point.replace(means=picked(point.means)) for point in baseline.history],
    )


def with_plan_ids(baseline: Result, head: Suite, *, can_ask: bool) -> Result:
    """The baseline with each row under the id of the head's row that continues it, or else an unused id."""
    continued_by = _match_rows(baseline, head, can_ask=can_ask)
    head_ids = {row.id for row in head.rows}
    rows = []
    for old in baseline.rows:
        unused_id = f"{old.id} (removed)" if old.id in head_ids else old.id
        key = continued_by.get(old.id, unused_id)
        rows.append(old if key == old.id else old.replace(id=key))
    return baseline.replace(rows=rows)


def _match_rows(baseline: Result, head: Suite, *, can_ask: bool) -> dict[str, str]:
    """For a baseline's id, the id of the row that continues it: by id and question, by question, then by id.

    A row does not continue its former self if the application is now sent something else, or if it expects
    less. That one then counts as removed, and is asked once more as it was. Where it cannot be, it is paired.
    """
    by_id = {row.id: row for row in head.rows}
    old_turns, turns = _earlier_turns(baseline.rows), _earlier_turns(head.rows)
    metric_tags = {tag for metric in baseline.metrics.values() for tag in metric.tags}
    withheld = unaskable(baseline.rows)

    def continues(old: Row, row: Row) -> bool:
        if not can_ask or old.id in withheld:
            return True
        is_sent_the_same = old_turns.get(old.id) == turns.get(row.id) and _keeps_its_columns(old, row)
        return is_sent_the_same and not _expects_less(row, old, metric_tags)

    same_id = [(old, by_id[old.id]) for old in baseline.rows if old.id in by_id]
    ids = {}
    for old, row in same_id:
        if old_turns.get(old.id) == turns.get(row.id) and _asks_the_same(old, row) and continues(old, row):
            ids[old.id] = row.id

    unmatched = defaultdict[tuple[str | None, str], list[Row]](list)
    for row in head.rows:
        if row.id not in ids and _asked(row):
            unmatched[turns.get(row.id), _bare_question(row)].append(row)
    for old in [old for old in baseline.rows if old.id not in ids]:
        candidates = unmatched[old_turns.get(old.id), _bare_question(old)]
        if successor := next((row for row in candidates if continues(old, row)), None):
            candidates.remove(successor)
            ids[old.id] = successor.id

    taken = set(ids.values())
    trusts_ids = not (can_ask or head.is_table)
    for old, row in same_id:
        is_free = old.id not in ids and row.id not in taken
        if is_free and (trusts_ids or _is_reworded(old, row)) and continues(old, row):
            ids[old.id] = row.id
    return ids


def unaskable(rows: Sequence[Row]) -> set[str]:
    """The ids of the rows that cannot be asked, since their question or an earlier turn's is withheld."""
    ids, conversations = set(), set()
    for row in rows:
        if not row.user_input or (row.conversation_id and row.conversation_id in conversations):
            ids.add(row.id)
            conversations.add(row.conversation_id)
    return ids


def _earlier_turns(rows: Sequence[Row]) -> dict[str, str]:
    """For each row that follows others in a conversation, a digest of their questions."""
    found: dict[str, str] = {}
    so_far: dict[str, str] = {}
    for row in rows:
        if conversation := row.conversation_id:
            if conversation in so_far:
                found[row.id] = so_far[conversation]
            so_far[conversation] = digest(so_far.get(conversation), _bare_question(row))
    return found


def _keeps_its_columns(old: Row, row: Row) -> bool:
    """Whether the application is still sent all that it was, such as the locale. A column may be added."""
    if old.history and old.history != row.history:
        return False
    return old.extra == row.extra or sendable_columns(old).items() <= sendable_columns(row).items()


def _asked(row: Row) -> str:
    """The row's question, or its digest where that is withheld, as on both sides of a `compare`."""
    withheld = row.question_digest if isinstance(row, ScoredRow) else None
    return question_of(row) or withheld or ""


def _asks_the_same(old: Row, row: Row) -> bool:
    return _asked(old) == _asked(row) or _bare_question(old) == _bare_question(row)


def _bare_question(row: Row) -> str:
    return bare(_asked(row))


def _is_reworded(old: Row, row: Row) -> bool:
    if not (question_of(old) and question_of(row)):
        return True
    # Questions from one template look alike. Their references tell them apart.
    if any(getattr(old, field) not in (None, getattr(row, field)) for field in EXPECTATIONS):
        return False
    before, after = (_bare_question(each)[:_LETTERS_COMPARED] for each in (old, row))
    return SequenceMatcher(None, before, after, autojunk=False).ratio() >= _REWORDED


def _expects_less(row: Row, old: Row, metric_tags: set[str]) -> bool:
    """Whether the row lost an expectation, or a tag that brought it under a metric."""
    if metric_tags and metric_tags.intersection(old.tags).difference(row.tags):
        return True
    return any(getattr(row, field) is None and getattr(old, field) for field in EXPECTATIONS)
