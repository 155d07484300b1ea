"""A calibration in words."""

from collections.abc import Iterator

from ragas_action.calibrate.agreement import CHANCE, Agreement, Calibration, Comparison, Disagreement
from ragas_action.calibrate.sample import LabelledRows
from ragas_action.text import count, line, score, signed

_WORDS = {0.0: "fail", 1.0: "pass"}
_MEANINGS = {
    "Spearman": "Spearman's rank correlation: 0 is chance and 1 is perfect.",
    "AUROC": "AUROC, the chance that a good row outscores a bad one: 0.5 is chance and 1 is perfect.",
}


def summary(calibration: Calibration, sample: LabelledRows) -> Iterator[str]:
    fails = calibration.rows - calibration.passes
    better = "less" if sample.labels.lower_is_better else "more"
    rule = "" if _is_pass_or_fail(sample) else f" (a label of {calibration.pass_at:g} or {better} passes)"
    yield (
        f"{count(calibration.rows, 'row')} labelled in '{line(calibration.label, 80)}': "
        f"{calibration.passes:,} pass and {fails:,} fail{rule}."
    )
    yield f"Agreement is {_MEANINGS[calibration.statistic]}"
    for name, found in calibration.metrics.items():
        yield ""
        yield from _metric(line(name, 200), found, calibration)
        if found.disagreements:
            yield "  Rows that disagree most:"
        for row in found.disagreements:
            yield from _row(row, sample)
    if calibration.comparisons:
        yield ""
    yield from map(_comparison, calibration.comparisons)


def _is_pass_or_fail(sample: LabelledRows) -> bool:
    return {*sample.labels.values} <= {0, 1} and not sample.labels.lower_is_better


def _metric(name: str, found: Agreement, calibration: Calibration) -> Iterator[str]:
    if not (estimate := found.agreement):
        yield f"{name}: too few labels to tell. {found.too_few}"
        return
    yield (
        f"{name}: {calibration.statistic} {score(estimate.value)} "
        f"(95% interval {score(estimate.low)} to {score(estimate.high)}), on {count(found.rows, 'row')}"
    )
    chance = CHANCE[calibration.statistic]
    if found.too_few:
        yield f"  Too few labels to tell how well it agrees. {found.too_few}"
    if estimate.high < chance:
        yield "  It runs against the labels. If lower is better in either, name it with --lower-is-better."
    elif estimate.low <= chance:
        yield "  It is not significantly better than chance."
    if threshold := found.threshold:
        worse = "above" if found.lower_is_better else "below"
        yield (
            f"  Suggested threshold: {threshold.score:g}. "
            f"{threshold.caught:.0%} of the rows that fail score {worse} "
            f"it, and so do {threshold.false_alarms:.0%} of those that pass."
        )


def _row(shown: Disagreement, sample: LabelledRows) -> Iterator[str]:
    row = next(row for row in sample.rows if row.id == shown.id)
    label = _WORDS[shown.label] if _is_pass_or_fail(sample) else f"{shown.label:g}"
    place = f" (line {row.line})" if row.line else ""
    yield f"    {line(row.id, 80)}{place}: label {label}, score {score(shown.score)}"
    if isinstance(row.user_input, str):
        yield f"      Q: {line(row.user_input, 100)}"
    if row.response:
        yield f"      A: {line(row.response, 100)}"


def _comparison(pair: Comparison) -> str:
    difference = pair.difference
    if difference.high < 0 or difference.low > 0:
        meaning = f"It agrees significantly {'less' if difference.high < 0 else 'more'}."
    else:
        meaning = f"No significant difference, though it may be worse by up to {score(-difference.low)}."
    return (
        f"{line(pair.metric, 200)} against {line(pair.against, 200)}: {signed(difference.value)} "
        f"({signed(difference.low)} to {signed(difference.high)}), on {count(pair.rows, 'row')}. {meaning}"
    )
