"""The samples that make a result fit to be the next baseline. A sample is one run of the application."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from ragas_action.gate import stats
from ragas_action.gate.asks import Ask
from ragas_action.gate.policy import DOUBTFUL, FAR, SAMPLES_KEPT, SAMPLES_WANTED, TOLERANCE
from ragas_action.gate.series import Pair, Series
from ragas_action.result.rows import ScoredRow
from ragas_action.suite.plan import Plan, Samples, Sampling

_COLLAPSED = 0.2
"""A mean that keeps no more than this part of its level has collapsed, as if a backend were down."""
_WENT_EMPTY = 0.2
"""So have the rows that newly got no answer or no passage, if they are this share of all."""


def new_levels(all_series: Sequence[Series]) -> Iterator[Ask]:
    """After a merge, a score outside its past range is re-run until it comes back or has a new level."""
    for series in all_series:
        for pair in series.moved:
            if _left_its_range(pair) and len(pair.reruns) < SAMPLES_WANTED - 1:
                yield Ask("rerun", pair.row, series.name, len(pair.reruns) + 1)


class Carried(NamedTuple):
    earlier: list[float]
    collapsed: bool = False


def carried(
    plan: Plan, samples: Samples, all_series: Sequence[Series]
) -> Iterator[tuple[tuple[str, str], Carried]]:
    """Each cell's `earlier` samples: the baseline's where they still apply, else its own re-runs."""
    # A file of answers in which none changed was only read again, and is no new sample.
    ran = plan.target is not None and plan.sampling is not Sampling.REUSED
    if plan.target == "file":
        ran = ran and any(not pair.same_output for series in all_series for pair in series.pairs)
    for series in all_series:
        name, pairs = series.name, [pair for pair in series.pairs if pair.planned.origin == "head"]
        shifted, collapsed = _has_shifted(series), _collapsed(series, pairs, samples)
        for row, _ in series.unscored:  # a row that the judge failed on keeps its past
            old = plan.rows[row.id].compared_with
            if old and series.baseline is not None and name in old.cells:
                latest = [score] if (score := old.scores.get(name)) is not None else []
                yield (row.id, name), Carried([*old.cells[name].earlier, *latest][1 - SAMPLES_KEPT :])
        for pair in pairs:
            assert pair.planned.compared_with
            was_collapsed = pair.collapsed and not series.recovered and pair.change < FAR
            if was_collapsed:
                earlier = pair.planned.compared_with.cells[name].earlier
            elif pair.row in collapsed:
                earlier = _scores(series, pair.before)
            elif not pair.same_test or (not pair.same_output and _starts_afresh(pair, shifted, plan)):
                earlier = _scores(series, pair.after[1:])
            else:
                earlier = _scores(series, pair.before if ran and not pair.replayed else pair.before[:-1])
            yield (
                (pair.row, name),
                Carried(earlier[1 - SAMPLES_KEPT :], was_collapsed or pair.row in collapsed),
            )


def missing(plan: Plan, samples: Samples, kept: Mapping[tuple[str, str], Carried]) -> list[Ask]:
    """The further samples that a new baseline needs, beside those that it keeps from the last."""
    asks = []
    for row in plan.sampled(samples, "head"):
        for name, cell in row.cells.items():
            earlier, collapsed = kept.get((row.id, name), Carried([]))
            wanted = SAMPLES_WANTED - 1 - len(earlier)
            if (
                cell.state in ("scored", "empty", "no_claims")
                and len(cell.further) < wanted
                and not collapsed
            ):
                asks.append(Ask("baseline", row.id, name, wanted))
    return asks


def _scores(series: Series, shares: Sequence[float]) -> list[float]:
    return [round(series.scale.score(share), 9) for share in shares]


def _left_its_range(pair: Pair) -> bool:
    after = pair.after
    return max(after) < min(pair.before) - TOLERANCE or min(after) > max(pair.before) + TOLERANCE


def _starts_afresh(pair: Pair, shifted: bool, plan: Plan) -> bool:
    """Samples from before a change that was merged would pin it on the next one."""
    if shifted or plan.target is None:
        return True
    is_sure = len(pair.after) >= SAMPLES_WANTED or abs(pair.first - stats.mean(pair.before)) >= 2 * FAR
    return plan.target != "file" and is_sure and _left_its_range(pair)


def _has_shifted(series: Series) -> bool:
    changed = ((pair.unit, stats.clipped_change(pair.before, pair.after[:5])) for pair in series.pairs)
    return bool(series.moved) and abs(stats.z_score(changed)) >= -DOUBTFUL


def _collapsed(series: Series, pairs: Sequence[Pair], samples: Samples) -> set[str]:
    """The rows whose drop looks like an outage. The next run shows whether it was: see `pairing`."""
    if not series.moved or series.metric.check:
        return set()
    dropped = {pair.row for pair in pairs if pair.first <= stats.mean(pair.before) - FAR}
    if sum(pair.first for pair in pairs) <= _COLLAPSED * sum(stats.mean(pair.before) for pair in pairs):
        return dropped

    def is_empty(row: ScoredRow | None) -> bool:
        return row is not None and series.name in row.cells and row.cells[series.name].state == "empty"

    emptied = {
        pair.row
        for pair in pairs
        if pair.row in dropped and is_empty(samples[pair.row]) and not is_empty(pair.planned.compared_with)
    }
    return emptied if len(emptied) >= _WENT_EMPTY * len(pairs) else set()
