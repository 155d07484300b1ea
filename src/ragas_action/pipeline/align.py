"""Lines the baseline up with this run, so that renaming a metric or a row escapes no comparison."""

import re
from collections import defaultdict, deque
from collections.abc import Mapping, Sequence
from difflib import SequenceMatcher
from typing import TypeVar
from unicodedata import normalize

from ragas_action.result.metrics import FORMER, MetricDefinition
from ragas_action.result.models import Result
from ragas_action.result.rows import ScoredRow, question_of
from ragas_action.rows import EXPECTATIONS, Row

T = TypeVar("T")

REMOVED = " (removed)"
"""Ends the id of a baseline row that is gone, where a different row now has its id."""
_ALIKE = 0.6


def with_current_metric_names(baseline: Result, metrics: Mapping[str, MetricDefinition]) -> Result:
    """A metric is known by its scorer. One that the baseline's own change dropped is left out."""
    own = {name: metric for name, metric in baseline.metrics.items() if not metric.dropped}
    gone = {metric.scorer: name for name, metric in own.items() if name not in metrics and metric.scorer}
    new = {metric.scorer: name for name, metric in metrics.items() if name not in own}
    names = {gone[scorer]: name for scorer, name in new.items() if scorer in gone}

    kept_twice = [name for name in own if name + FORMER in metrics]

    def renamed(by_name: Mapping[str, T]) -> dict[str, T]:
        copies = {name + FORMER: by_name[name] for name in kept_twice if name in by_name}
        return {names.get(name, name): value for name, value in by_name.items()} | copies

    if not (names or kept_twice):
        return baseline.replace(metrics=own)
    return baseline.replace(
        metrics=renamed(own),
        rows=[row.replace(scores=renamed(row.scores), cells=renamed(row.cells)) for row in baseline.rows],
        history=[point.replace(means=renamed(point.means)) for point in baseline.history],
    )


def with_current_row_ids(baseline: Result, rows: Sequence[Row], *, strict: bool) -> Result:
    """Each baseline row under the id of the row that continues it.

    With `strict`, a row that now asks something else, or expects less, does not continue its former self.
    That then counts as removed, and so is asked once more as it was.
    """
    ids = _matches(baseline.rows, rows, strict=strict)
    if strict:
        by_id, tags = {row.id: row for row in rows}, {t for m in baseline.metrics.values() for t in m.tags}
        weakened = [
            old.id for old in baseline.rows if old.id in ids and _expects_less(by_id[ids[old.id]], old, tags)
        ]
        for row_id in weakened:
            del ids[row_id]
    taken = {row.id for row in rows}

    def renamed(old: ScoredRow) -> ScoredRow:
        new_id = ids.get(old.id) or (old.id + REMOVED if old.id in taken else old.id)
        return old if new_id == old.id else old.replace(id=new_id)

    return baseline.replace(rows=[renamed(old) for old in baseline.rows])


def _matches(old_rows: Sequence[Row], rows: Sequence[Row], *, strict: bool) -> dict[str, str]:
    """Old id to new: by id and question, then by question, then by id."""
    by_id = {row.id: row for row in rows}
    same_id = [(old, row) for old in old_rows if (row := by_id.get(old.id))]
    ids = {
        old.id: old.id
        for old, row in same_id
        if question_of(old) == question_of(row) or _key(old) == _key(row)
    }
    unmatched = defaultdict[str, deque[str]](deque)
    for row in rows:
        if row.id not in ids and question_of(row):
            unmatched[_key(row)].append(row.id)
    for old in old_rows if unmatched else ():
        if old.id not in ids and (waiting := unmatched.get(_key(old))):
            ids[old.id] = waiting.popleft()
    taken = set(ids.values())
    for old, row in same_id:
        if old.id not in ids and row.id not in taken and (not strict or _is_reworded(old, row)):
            ids[old.id] = row.id
    return ids


def _key(row: Row) -> str:
    """The question without its case, spacing and punctuation."""
    return re.sub(r"[\s.,;:!?¿¡'\"“”‘’。、]+", "", normalize("NFKC", question_of(row)).casefold())


def _is_reworded(old: Row, row: Row) -> bool:
    if not (question_of(old) and question_of(row)):
        return True
    # Questions from one template look alike. Their references tell them apart.
    if any(getattr(old, field) not in (None, getattr(row, field)) for field in EXPECTATIONS):
        return False
    return SequenceMatcher(None, _key(old)[:500], _key(row)[:500], autojunk=False).ratio() >= _ALIKE


def _expects_less(row: Row, old: Row, metric_tags: set[str]) -> bool:
    if metric_tags and metric_tags.intersection(old.tags).difference(row.tags):
        return True
    return any(getattr(old, field) and getattr(row, field) is None for field in EXPECTATIONS)
