"""Keeps an outage during a push from lowering the bar.

A push cannot tell a backend that is down from a change that was merged, so it marks the scores as collapsed
and keeps their older samples. The next run can tell: after an outage, scores come back.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from ragas_action.gate import stats
from ragas_action.gate.policy import FAR, LOSS
from ragas_action.gate.series import Pair, Series
from ragas_action.result.rows import ScoredRow
from ragas_action.suite.plan import Plan, Purpose, Samples

_COLLAPSED = 0.2
"""A mean that keeps no more than this part of its level has collapsed, whatever the answers look like."""
_TOGETHER = 0.1
"""Scores went down together, or came back together, if they are this share."""
_UNUSUAL = 0.005
"""Failures that come and go are an outage if chance brings so many of them less often than this."""


def rows_down(all_series: Sequence[Series], samples: Samples) -> set[str]:
    """The rows that newly fail in one way with many others: with the very same answer, or with no passage."""
    alike = defaultdict[str | None, set[str]](set)
    for series in all_series:
        for pair in series.pairs + series.unpaired:
            if pair.first > FAR or pair.same_output:
                continue
            way = _way_of_failing(samples[pair.row])
            if way is None or series.planned.role != "retrieval":
                alike[way].add(pair.row)
    enough = max(2, int(_TOGETHER * len(samples)))
    return {row for rows in alike.values() if len(rows) >= enough for row in rows}


def collapsed(series: Series, down: set[str]) -> dict[str, Sequence[float]]:
    """For each row whose drop may be an outage, the samples that show its level without that.

    These are the rows that are `down`, or all that dropped if the mean is almost gone. A row with no older
    samples is held against its own re-runs, since a first baseline may meet a cold start.
    """
    usual = {pair: pair.before for pair in series.pairs} if series.moved else {}
    usual |= {pair: pair.after[1:] for pair in series.unpaired if len(pair.after) > 1}
    levels = {pair: stats.mean(samples) for pair, samples in usual.items()}
    dropped = [pair for pair, level in levels.items() if pair.first <= level - FAR and pair.same_test]
    is_gone = sum(pair.first for pair in usual) <= _COLLAPSED * sum(levels.values())
    if series.metric.check or not is_gone:
        dropped = [pair for pair in dropped if pair.row in down]
        if dropped and _fails_this_often(len(dropped), usual):
            dropped = [pair for pair in dropped if pair.reruns and max(pair.after) <= FAR]
    return {pair.row: usual[pair] for pair in dropped}


def _fails_this_often(failures: int, usual: Mapping[Pair, Sequence[float]]) -> bool:
    """Whether so many failures are ordinary for an application with these samples of its rows.

    One that declines now and then does so in the same words each time. To leave those samples out would
    raise the bar with every push, until no change could meet it.
    """
    slips = 0
    for pair, samples in usual.items():
        best = max(pair.first, *samples)
        slips += sum(sample <= min(FAR, best - FAR) for sample in samples)
    rate = slips / sum(map(len, usual.values()))
    return rate > 0 and stats.chance_of_at_least(failures, len(usual), rate) > _UNUSUAL


def spoiled_reruns(series: Series, plan: Plan, samples: Samples) -> bool:
    """Whether an outage began after the first samples: a third of the rows lost much in every re-run."""
    units = set()
    for row in plan.sampled(samples, "head"):
        first, cell = row.scores.get(series.name), row.cells.get(series.name)
        again = series.scale.shares([each for each in cell.again if each is not None]) if cell else []
        if first is not None and len(again) > 1 and max(again) <= series.scale.share(first) - LOSS:
            units.add(plan.rows[row.id].unit)
    return len(units) >= max(2, len({planned.unit for planned in plan.rows.values()}) / 3)


def choose_levels(all_series: Sequence[Series], plan: Plan, samples: Samples) -> None:
    """Choose what the scores that collapsed in the baseline are compared with.

    If some are back, it was an outage, and the level before it holds. If they are still as low, the collapse
    was merged, and is not this change's doing. A score that came back during the push itself was a slip, and
    says nothing about the others. If other rows now fail in their place, only the latest samples show how
    often the application fails.
    """
    lasting = [pair for each in all_series for pair in each.pairs if pair.collapsed and not pair.was_a_slip]
    is_over = sum(pair.own - pair.latest >= FAR for pair in lasting) > _TOGETHER * len(lasting)
    for series in all_series:
        series.failures_moved = _failures_moved(series, plan, samples)
        if series.failures_moved:
            for pair in series.pairs:
                pair.before, pair.is_still_down = pair.before[-1:], pair.collapsed
            continue
        for pair in (pair for pair in series.pairs if pair.collapsed):
            if is_over or pair.was_a_slip:
                pair.before, pair.same_output = pair.before[:-1] or pair.before, False
                series.recovered = True
            else:
                pair.before, pair.is_still_down = pair.before[-1:], True
        if series.recovered:
            series.baseline = series.scale.score(stats.mean([pair.before[-1] for pair in series.pairs]))


def _failures_moved(series: Series, plan: Plan, samples: Samples) -> bool:
    """Whether other rows now fail by chance in place of those that collapsed, in the same way and as often.

    It is chance if their re-runs come back. With no re-runs a pull request may have broken them, so
    only a second push settles it.
    """
    back = [pair for pair in series.pairs if pair.collapsed and pair.first > FAR]
    ways = {_way_of_failing(old) for pair in back if (old := pair.planned.compared_with)}
    fell = [pair for pair in series.pairs if pair.first <= FAR < pair.latest]
    fell = [pair for pair in fell if _way_of_failing(samples[pair.row]) in ways]
    fewer, more = sorted([len(back), len(fell)])
    if fewer < 2 or stats.chance_of_at_least(more, fewer + more, 0.5) <= _UNUSUAL:
        return False
    if tried := [pair for pair in fell if pair.reruns]:
        return sum(max(pair.after) > FAR for pair in tried) > len(tried) / 2
    return plan.purpose is Purpose.RECORD


def _way_of_failing(row: ScoredRow) -> str | None:
    """What the rows of one outage share: their answer's digest, or None where they got no passage.

    A row with no digest is like no other, so its id stands in.
    """
    return None if row.context_digests == [] else row.response_digest or row.id
