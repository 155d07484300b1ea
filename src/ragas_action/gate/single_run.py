"""The tests where rows cannot be re-run: a file of answers, two tables of scores, or `ask_again: false`."""

from collections.abc import Callable, Iterable, Sequence

from ragas_action.gate import stats
from ragas_action.gate.means import MeanTest
from ragas_action.gate.moves import Move
from ragas_action.gate.policy import LOSS, RISK_SINGLE_RUN, SAMPLES_WANTED, TOLERANCE, VISIBLE
from ragas_action.gate.questions import Questions, finding, strict_failures
from ragas_action.gate.series import Pair, Series, mean_change
from ragas_action.result.findings import Finding

Mean = tuple[Series, str | None]
"""A metric over all rows, or over those with a tag."""

_RISK_SLICES, _RISK_SMALL_STEPS = 0.007, 0.002
"""Beside RISK_SINGLE_RUN: for all slices, and for a second look at every mean with each change clipped."""
_RISK_DOUBT = 0.13
"""With no re-run to clear it, a visible drop that chance gives this seldom is inconclusive."""
_DETERMINISTIC = 0.9
"""Where this share of the rows is identical on every metric, a visible drop needs no test."""
_COLLAPSE = 0.4
"""A drop of a mean that never needs a test."""
_EMPHASIS = 3
"""Cubing a new low makes one broken row (1) outweigh eight that slipped by half (1/8 each), as noise does."""


def tests_by_permuting(all_series: Sequence[Series], min_effect: float) -> list[MeanTest]:
    """A test for each mean that moved in a way that matters."""
    whole: list[Mean] = [(series, None) for series in all_series if series.moved]
    gated = [mean for mean in whole if mean[0].gated]
    slices: list[Mean] = [(series, tag) for series, _ in gated for tag in series.slices]
    chance = _chances(gated, _changes, _new_lows)
    dropped = _rare(chance, RISK_SINGLE_RUN)
    dropped |= _rare(_chances(slices, _changes, _new_lows), _RISK_SLICES)
    dropped |= _rare(_chances(gated + slices, _small_steps), _RISK_SMALL_STEPS)
    rose = _rare(_chances(whole, _rises), RISK_SINGLE_RUN)
    needs_no_test = (VISIBLE if stand_still(all_series) else _COLLAPSE) - TOLERANCE
    tests = []
    for mean in whole + slices:
        (series, tag), pairs = mean, _pairs(mean)
        change, changed = mean_change(pairs), [pair for pair in pairs if not pair.same_output]
        if abs(change) < max(min_effect - TOLERANCE, TOLERANCE):
            continue
        steady = 0.0  # the change without the flaky rows. A slice is too small to do without a test.
        if tag is None:
            steady = sum(pair.change for pair in pairs if not is_flaky(pair)) / len(pairs)
        if change > 0 and (mean in rose or steady >= needs_no_test):
            tests.append(MeanTest(series, tag, "rose", change, changed))
        elif change < 0 and series.gated and (mean in dropped or -steady >= needs_no_test):
            tests.append(MeanTest(series, tag, "dropped", change, changed))
        elif -change >= VISIBLE - TOLERANCE and chance.get(mean, 1) <= _RISK_DOUBT:
            tests.append(MeanTest(series, tag, "doubtful", change, changed))
    return tests


def row_findings(
    drops: Sequence[Move], rises: Sequence[Move], tests: Sequence[MeanTest], questions: Questions
) -> list[Finding]:
    """The findings on single rows, whose moves it also confirms.

    One sample cannot tell a broken row from noise, unless the other rows stood still.
    """
    all_series, far = questions.all_series, [*drops, *rises]
    is_plain = questions.too_many_broke(drops) and stand_still(all_series, far, in_words=True)
    drops = [move for move in drops if is_plain or not is_flaky(move.pair)]
    compared = [move for move in drops if move.pair.before and not move.series.metric.check]
    critical = [move for move in compared if move.is_strict]
    doubted = [] if stand_still(all_series, critical) else critical
    for move in drops:
        move.confirmed = move.is_strict and move not in doubted
    found = strict_failures([move for move in drops if move.confirmed])
    if doubted:
        found.append(finding("critical_row_may_have_broken", "inconclusive", doubted, doubted[0].series.name))
    weighed = [*compared, *rises]
    if not any(each.verdict == "fail" for each in questions.weigh(weighed)):
        return found
    if is_plain or (any(test.outcome == "dropped" for test in tests) and stand_still(all_series, weighed)):
        for move in weighed:
            move.confirmed = True
        found.append(finding("rows_broke", "fail", compared))
    elif stand_still(all_series):
        found.append(finding("rows_may_have_broken", "inconclusive", compared))
    return found


def _rare(chances: dict[Mean, float], risk: float) -> set[Mean]:
    return {mean for mean, chance in chances.items() if chance <= risk}


def stand_still(
    all_series: Sequence[Series], apart_from: Sequence[Move] = (), *, in_words: bool = False
) -> bool:
    """Whether nearly all other rows have the baseline's scores, and with `in_words` its very answers.

    An outage's answers say nothing of the usual words, and on a row that fails anyway an outage is not seen.
    """
    pairs = [pair for series in all_series for pair in series.pairs]
    rows = {pair.row for pair in pairs}.difference(move.pair.row for move in apart_from)
    moved = {pair.row for series in all_series for pair in series.moved}
    if in_words:  # a row that was mended is no noise either, though its older samples were as good
        rows -= {pair.row for pair in pairs if pair.change >= LOSS - TOLERANCE}
        unknown = {pair.row for pair in pairs if pair.collapsed or max(pair.latest, pair.first) <= TOLERANCE}
        moved |= {pair.row for pair in pairs if not pair.same_answer} - unknown
    return len(rows - moved) >= _DETERMINISTIC * len(rows) - TOLERANCE


def is_flaky(pair: Pair) -> bool:
    """Whether the baseline's samples go back and forth. One step may be a change that was merged."""
    steps = (abs(later - earlier) for earlier, later in zip(pair.before, pair.before[1:], strict=False))
    return sum(step >= LOSS - TOLERANCE for step in steps) >= 2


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
    """Each unit's change, which chance would as likely have turned the other way."""
    sums = stats.by_unit(changes)
    return {unit: [-change, change] for unit, change in sums.items() if abs(change) > TOLERANCE}


def _changes(pairs: Sequence[Pair]) -> stats.Alternatives:
    return _either_way((pair.unit, pair.change) for pair in pairs)


def _rises(pairs: Sequence[Pair]) -> stats.Alternatives:
    return _either_way((pair.unit, -pair.change) for pair in pairs)


def _small_steps(pairs: Sequence[Pair]) -> stats.Alternatives:
    return _either_way((pair.unit, stats.clipped_change([0], [pair.change])) for pair in pairs)


def _new_lows(pairs: Sequence[Pair]) -> stats.Alternatives:
    """For each row, how far each of its samples lies below all the others, or 0 where it does not.

    If nothing changed, this run's sample is no likelier than another to be the lowest. A drop that was
    merged is among the others, so it is not counted again.
    """
    units: stats.Alternatives = {}
    for pair in pairs:
        if len(pair.before) >= SAMPLES_WANTED:
            samples = [*pair.before, pair.before[-1] + pair.change]
            lowest, next_lowest = sorted(samples)[:2]
            gap = (next_lowest - lowest) ** _EMPHASIS
            gaps = [-gap if sample == lowest else 0.0 for sample in samples]
            if any(gaps):
                others = units.get(pair.unit, [0.0] * len(gaps))
                runs = min(len(others), len(gaps))  # a group's rows are summed over the last runs of them all
                units[pair.unit] = [a + b for a, b in zip(others[-runs:], gaps[-runs:], strict=True)]
    return units
