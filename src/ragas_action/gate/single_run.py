"""The tests where rows cannot be re-run: a file of answers, two tables of scores, or `ask_again: false`."""

from collections.abc import Iterable, Sequence

from ragas_action.gate import policy, stats
from ragas_action.gate.means import MeanTest
from ragas_action.gate.pairing import Pair, Series, mean_change
from ragas_action.gate.policy import SAMPLES_WANTED, TOLERANCE, VISIBLE


def check_means(all_series: Sequence[Series], min_effect: float) -> list[MeanTest]:
    moved = [series for series in all_series if series.moved]
    gated = [series for series in moved if series.gated]
    slices = [(series, tag) for series in gated for tag in series.slices]
    dropped = _significant([(series, None) for series in gated], -1, policy.RISK_SINGLE_RUN)
    dropped += _significant(slices, -1, policy.RISK_SINGLE_RUN_SLICES)
    rose = _significant([(series, None) for series in moved], 1, policy.RISK_SINGLE_RUN)
    plain = VISIBLE if is_deterministic(all_series) else policy.COLLAPSE
    tests = []
    for series, tag in [*((series, None) for series in moved), *slices]:
        pairs = series.pairs if tag is None else series.slices[tag]
        change, changed = mean_change(pairs), [pair for pair in pairs if not pair.same_output]
        if abs(change) < max(min_effect - TOLERANCE, TOLERANCE):
            continue
        lasting = mean_change([pair for pair in pairs if not is_flaky(pair)]) if tag is None else 0.0
        if change > 0:
            if (series, tag) in rose or lasting >= plain - TOLERANCE:
                tests.append(MeanTest(series, tag, "rose", change, changed))
        elif series.gated and ((series, tag) in dropped or -lasting >= plain - TOLERANCE):
            tests.append(MeanTest(series, tag, "dropped", change, changed))
        elif series.gated and tag is None and -change >= VISIBLE - TOLERANCE and _is_doubtful(pairs):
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


def _is_doubtful(pairs: Sequence[Pair]) -> bool:
    """With no re-run to clear it, less evidence leaves a doubt."""
    return stats.z_score((pair.unit, pair.change) for pair in pairs) <= -1.64


def _significant(
    means: Sequence[tuple[Series, str | None]], direction: int, risk: float
) -> list[tuple[Series, str | None]]:
    families = [
        (mean, family)
        for mean in means
        for family in _families(mean[0].pairs if mean[1] is None else mean[0].slices[mean[1]], direction)
        if family
    ]
    is_low = stats.significantly_low([family for _, family in families], risk)
    return [mean for (mean, _), low in zip(families, is_low, strict=True) if low]


def _families(pairs: Sequence[Pair], direction: int) -> list[stats.Alternatives]:
    """Three views of the rows: their changes, their clipped changes, and their new lows."""
    moved = [pair for pair in pairs if abs(pair.change) > TOLERANCE]
    changes = stats.by_unit((pair.unit, pair.change) for pair in moved)
    clipped = stats.by_unit((pair.unit, stats.clipped_change([0], [pair.change])) for pair in moved)
    families = [
        {unit: [direction * value, -direction * value] for unit, value in view.items()}
        for view in (changes, clipped)
    ]
    return [*families, _outliers(pairs)] if direction < 0 else families


def _outliers(pairs: Sequence[Pair]) -> stats.Alternatives:
    """By how much each sample lies below all the others. A drop that was merged is among those others."""
    units: stats.Alternatives = {}
    for pair in pairs:
        if len(pair.before) >= SAMPLES_WANTED:
            samples = [*pair.before, pair.before[-1] + pair.change]
            lowest, next_lowest = sorted(samples)[:2]
            gaps = [-((next_lowest - lowest) ** 2) * (sample == lowest) for sample in samples]
            if any(gaps):
                others = units.get(pair.unit, [0.0] * len(gaps))
                units[pair.unit] = [a + b for a, b in zip(others[::-1], gaps[::-1], strict=False)][::-1]
    return units
