"""The tests where rows cannot be re-run: a file of answers, two tables of scores, or `ask_again: false`."""

from collections.abc import Callable, Iterable, Sequence

from ragas_action.gate import policy, stats
from ragas_action.gate.means import MeanTest
from ragas_action.gate.policy import SAMPLES_WANTED, TOLERANCE, VISIBLE
from ragas_action.gate.series import Pair, Series, mean_change

Mean = tuple[Series, str | None]
"""A metric over all rows, or over those with a tag."""


def check_means(all_series: Sequence[Series], min_effect: float) -> list[MeanTest]:
    whole: list[Mean] = [(series, None) for series in all_series if series.moved]
    gated = [mean for mean in whole if mean[0].gated]
    slices: list[Mean] = [(series, tag) for series, _ in gated for tag in series.slices]
    chance = _chances(gated, _changes, _new_lows)
    significant = {mean for mean in gated if chance[mean] <= policy.RISK_SINGLE_RUN}
    for means, views, risk in (
        (slices, (_changes, _new_lows), policy.RISK_SINGLE_RUN_SLICES),
        (gated + slices, (_small_steps,), policy.RISK_SMALL_STEPS),
    ):
        significant |= {mean for mean, p in _chances(means, *views).items() if p <= risk}
    rose = {mean for mean, p in _chances(whole, _rises).items() if p <= policy.RISK_SINGLE_RUN}
    plain = (VISIBLE if is_deterministic(all_series) else policy.COLLAPSE) - TOLERANCE
    tests = []
    for mean in whole + slices:
        (series, tag), pairs = mean, _pairs(mean)
        change, changed = mean_change(pairs), [pair for pair in pairs if not pair.same_output]
        lasting = sum(pair.change for pair in pairs if not is_flaky(pair)) / len(pairs) if tag is None else 0
        if abs(change) < max(min_effect - TOLERANCE, TOLERANCE):
            continue
        if change > 0 and (mean in rose or lasting >= plain):
            tests.append(MeanTest(series, tag, "rose", change, changed))
        elif change < 0 and series.gated and (mean in significant or -lasting >= plain):
            tests.append(MeanTest(series, tag, "dropped", change, changed))
        elif -change >= VISIBLE - TOLERANCE and chance.get(mean, 1) <= policy.RISK_DOUBT:
            tests.append(MeanTest(series, tag, "doubtful", change, changed))
    return tests


def is_deterministic(all_series: Sequence[Series], apart_from: Iterable[str] = ()) -> bool:
    """Whether nearly all rows are identical on every metric."""
    rows = {pair.row for series in all_series for pair in series.pairs}.difference(apart_from)
    moved = rows & {pair.row for series in all_series for pair in series.moved}
    return len(rows) - len(moved) >= policy.DETERMINISTIC * len(rows) - TOLERANCE


def is_flaky(pair: Pair) -> bool:
    """Whether the baseline's samples go back and forth. One step may be a change that was merged."""
    steps = (abs(later - earlier) for earlier, later in zip(pair.before, pair.before[1:], strict=False))
    return sum(step >= policy.LOSS - TOLERANCE for step in steps) >= 2


def _pairs(mean: Mean) -> Sequence[Pair]:
    series, tag = mean
    return series.pairs if tag is None else series.slices[tag]


def _chances(
    means: Sequence[Mean], *views: Callable[[Sequence[Pair]], stats.Alternatives]
) -> dict[Mean, float]:
    """How often chance makes any of these means look as low as each does, in the view that shows it best."""
    families = [(mean, family) for mean in means for view in views if (family := view(_pairs(mean)))]
    chances = dict.fromkeys(means, 1.0)
    for (mean, _), p in zip(families, stats.p_values([family for _, family in families]), strict=True):
        chances[mean] = min(chances[mean], p)
    return chances


def _either_way(changes: Iterable[tuple[str, float]]) -> stats.Alternatives:
    return {
        unit: [-change, change] for unit, change in stats.by_unit(changes).items() if abs(change) > TOLERANCE
    }


def _changes(pairs: Sequence[Pair]) -> stats.Alternatives:
    return _either_way((pair.unit, pair.change) for pair in pairs)


def _rises(pairs: Sequence[Pair]) -> stats.Alternatives:
    return _either_way((pair.unit, -pair.change) for pair in pairs)


def _small_steps(pairs: Sequence[Pair]) -> stats.Alternatives:
    return _either_way((pair.unit, stats.clipped_change([0], [pair.change])) for pair in pairs)


def _new_lows(pairs: Sequence[Pair]) -> stats.Alternatives:
    """By how much each sample lies below all the others. A drop that was merged is among those others."""
    units: stats.Alternatives = {}
    for pair in pairs:
        if len(pair.before) >= SAMPLES_WANTED:
            samples = [*pair.before, pair.before[-1] + pair.change]
            lowest, next_lowest = sorted(samples)[:2]
            gaps = [-((next_lowest - lowest) ** 3) * (sample == lowest) for sample in samples]
            if any(gaps):
                others = units.get(pair.unit, [0.0] * len(gaps))
                units[pair.unit] = [a + b for a, b in zip(others[::-1], gaps[::-1], strict=False)][::-1]
    return units
