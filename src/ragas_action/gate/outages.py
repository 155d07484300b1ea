"""Keeps an outage during a push from lowering the bar.

A push cannot tell a backend that is down from a change that was merged, so it marks the scores as collapsed
and keeps their older samples. The next run can tell: after an outage, scores come back.
"""

from collections import defaultdict
from collections.abc import Sequence

from ragas_action.gate import stats
from ragas_action.gate.policy import FAR, LOSS
from ragas_action.gate.series import Series
from ragas_action.suite.plan import Plan, Samples

_COLLAPSED = 0.2
"""A mean that keeps no more than this part of its level has collapsed, whatever the answers look like."""
_TOGETHER = 0.1
"""Scores went down together, or came back together, if they are this share."""


def rows_down(all_series: Sequence[Series], samples: Samples) -> set[str]:
    """The rows that newly fail in one way with many others: with the very same answer, or with no passage."""
    alike = defaultdict[str | None, set[str]](set)
    for series in all_series:
        for pair in series.pairs:
            if pair.first > FAR or pair.same_output:
                continue
            row = samples[pair.row]
            if row.context_digests == []:
                alike[None].add(pair.row)
            elif row.response_digest and series.planned.role != "retrieval":
                alike[row.response_digest].add(pair.row)
    enough = max(2, int(_TOGETHER * len(samples)))
    return {row for rows in alike.values() if len(rows) >= enough for row in rows}


def collapsed(series: Series, down: set[str]) -> set[str]:
    """The rows whose drop may be an outage: those that are `down`, or all if the mean is almost gone."""
    pairs = series.pairs
    if not series.moved:
        return set()
    dropped = {pair.row for pair in pairs if pair.first <= stats.mean(pair.before) - FAR and pair.same_test}
    is_gone = sum(pair.first for pair in pairs) <= _COLLAPSED * sum(stats.mean(p.before) for p in pairs)
    return dropped if is_gone and not series.metric.check else dropped & down


def spoiled_reruns(series: Series, plan: Plan, samples: Samples) -> bool:
    """Whether an outage began after the first samples: a third of the rows lost much in every re-run."""
    units = set()
    for row in plan.sampled(samples, "head"):
        first, cell = row.scores.get(series.name), row.cells.get(series.name)
        again = series.scale.shares([each for each in cell.again if each is not None]) if cell else []
        if first is not None and len(again) > 1 and max(again) <= series.scale.share(first) - LOSS:
            units.add(plan.rows[row.id].unit)
    return len(units) >= max(2, len({planned.unit for planned in plan.rows.values()}) / 3)


def choose_levels(all_series: Sequence[Series]) -> None:
    """Choose what the scores that collapsed in the baseline are compared with.

    If some are back, it was an outage, and the level before it holds. If they are still as low, the collapse
    was merged, and is not this change's doing. A score that came back during the push itself was a slip, and
    says nothing about the others.
    """
    lasting = [pair for each in all_series for pair in each.pairs if pair.collapsed and not pair.was_a_slip]
    is_over = sum(pair.own - pair.latest >= FAR for pair in lasting) > _TOGETHER * len(lasting)
    for series in all_series:
        for pair in (pair for pair in series.pairs if pair.collapsed):
            if is_over or pair.was_a_slip:
                pair.before, pair.same_output = pair.before[:-1] or pair.before, False
                series.recovered = True
            else:
                pair.before, pair.is_still_down = pair.before[-1:], True
        if series.recovered:
            series.baseline = series.scale.score(stats.mean([pair.before[-1] for pair in series.pairs]))
