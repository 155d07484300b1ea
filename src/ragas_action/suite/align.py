"""Lines the baseline up with the head's test, so that renaming a metric or a row escapes no comparison."""

import re
from collections import defaultdict, deque
from collections.abc import Mapping, Sequence
from difflib import SequenceMatcher
from typing import TypeVar
from unicodedata import normalize

from ragas_action.result.metrics import MetricDefinition
from ragas_action.result.models import Result
from ragas_action.result.rows import ScoredRow, question_of
from ragas_action.rows import EXPECTATIONS, Row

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
    return with_metrics(baseline, {renames.get(name, name): name for name in own})


def with_metrics(baseline: Result, sources: Mapping[str, str]) -> Result:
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


def plan_ids(baseline: Result, rows: Sequence[Row], *, strict: bool) -> list[str]:
    """For each row of the baseline, the id of the head's row that continues it, or else an unused id.

    With `strict`, a row that now asks something else, or expects less, does not continue its former self.
    That one then counts as removed, and so is asked once more as it was.
    """
    by_id = {row.id: row for row in rows}
    matches = _matches(baseline.rows, by_id, strict=strict)
    metric_tags = {tag for metric in baseline.metrics.values() for tag in metric.tags}

    def plan_id(old: ScoredRow) -> str:
        row = matches.get(old.id)
        if row and not (strict and _expects_less(row, old, metric_tags)):
            return row.id
        return f"{old.id} (removed)" if old.id in by_id else old.id

    return [plan_id(old) for old in baseline.rows]


def _matches(old_rows: Sequence[Row], by_id: Mapping[str, Row], *, strict: bool) -> dict[str, Row]:
    """The head's row for each old id: found by id and question, then by question, then by id."""
    same_id = [(old, by_id[old.id]) for old in old_rows if old.id in by_id]
    matches = {old.id: row for old, row in same_id if _asks_the_same(old, row)}
    unmatched = defaultdict[str, deque[Row]](deque)
    for row in by_id.values():
        if row.id not in matches and question_of(row):
            unmatched[_bare_question(row)].append(row)
    if unmatched:
        for old in old_rows:
            if old.id not in matches and (candidates := unmatched.get(_bare_question(old))):
                matches[old.id] = candidates.popleft()
    taken = {row.id for row in matches.values()}
    for old, row in same_id:
        if old.id not in matches and row.id not in taken and (not strict or _is_reworded(old, row)):
            matches[old.id] = row
    return matches


def _asks_the_same(old: Row, row: Row) -> bool:
    return question_of(old) == question_of(row) or _bare_question(old) == _bare_question(row)


def _bare_question(row: Row) -> str:
    """The question without its case, spacing and punctuation."""
    return re.sub(r"[\s.,;:!?¿¡'\"“”‘’。、]+", "", normalize("NFKC", question_of(row)).casefold())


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
