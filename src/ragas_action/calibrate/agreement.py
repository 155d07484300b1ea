"""How well each metric agrees with the labels, and which of two agrees better."""

import math
from collections import Counter
from collections.abc import Callable, Mapping
from typing import Literal

import numpy as np

from ragas_action.calibrate.sample import LabelledRows, RowScores
from ragas_action.calibrate.statistics import (
    Numbers,
    Places,
    auroc,
    auroc_interval,
    best_threshold,
    interval,
    reversals,
    spearman,
)
from ragas_action.plumbing.model import Record
from ragas_action.text import count

_FEWEST_ROWS = 20
_FEWEST_OF_A_KIND = 5
_FEWEST_GROUPS = 10
"""A bootstrap of fewer gives intervals that are too narrow."""
_WIDEST = 0.6
"""The widest useful interval, as a share of the range from chance to perfect agreement."""
_SHOWN_ROWS = 5

Statistic = Literal["Spearman", "AUROC"]
CHANCE: dict[Statistic, float] = {"Spearman": 0.0, "AUROC": 0.5}


class Estimate(Record):
    value: float
    low: float
    high: float


class Threshold(Record):
    score: float
    """The worst score that counts as a pass."""
    caught: float
    """The share of the rows labelled fail that score worse than it."""
    false_alarms: float
    """The same share of the rows labelled pass."""


class Disagreement(Record):
    id: str
    line: int | None
    label: float
    score: float


class Agreement(Record):
    rows: int
    lower_is_better: bool
    agreement: Estimate | None = None
    too_few: str = ""
    """Why the labels cannot tell how good the metric is. Empty if they can."""
    threshold: Threshold | None = None
    disagreements: list[Disagreement] = []


class Comparison(Record):
    metric: str
    against: str
    rows: int
    difference: Estimate
    """The agreement of `metric` less that of `against`, on the rows that both scored."""


class Calibration(Record):
    label: str
    rows: int
    statistic: Statistic
    pass_at: float
    """The worst label that counts as a pass."""
    passes: int
    metrics: dict[str, Agreement]
    comparisons: list[Comparison]


def calibrate(
    sample: LabelledRows, metrics: Mapping[str, RowScores], pass_at: float | None = None
) -> Calibration:
    labels = _Labels(sample, pass_at)
    agreements = {name: labels.agreement(scores) for name, scores in metrics.items()}
    measured = {name: found.agreement.value for name, found in agreements.items() if found.agreement}
    ranked = sorted(measured, key=lambda name: -measured[name])
    comparisons = [labels.comparison(name, ranked[0], metrics) for name in ranked[1:]]
    return Calibration(
        label=sample.label_column,
        rows=len(sample.rows),
        statistic=labels.statistic,
        pass_at=labels.pass_at,
        passes=int(labels.passes.sum()),
        metrics={name: agreements[name] for name in [*ranked, *agreements]},
        comparisons=list(filter(None, comparisons)),
    )


def _higher_is_better(scores: RowScores) -> Numbers:
    """The scores, negated where lower is better, and NaN where there is none."""
    return scores.sign * np.array(scores.values, dtype=np.float64)


class _Labels:
    def __init__(self, sample: LabelledRows, pass_at: float | None) -> None:
        self._sample = sample
        self._values = values = _higher_is_better(sample.labels)
        self.statistic: Statistic = "AUROC" if len(set(values)) <= 2 else "Spearman"
        if pass_at is None:
            upper = values[values > (values.min() + values.max()) / 2]
            pass_at = sample.labels.sign * float(upper.min() if upper.size else max(values[0], 1))
        self.pass_at = pass_at
        self.passes = values >= sample.labels.sign * pass_at

    def agreement(self, metric: RowScores) -> Agreement:
        scores = _higher_is_better(metric)
        scored = np.flatnonzero(~np.isnan(scores))
        found = Agreement(
            rows=len(scored),
            lower_is_better=metric.lower_is_better,
            too_few=self._too_few(scored),
            disagreements=self._disagreements(scores, scored, metric.sign),
        )
        if found.too_few:
            return found
        estimate = self._estimate(lambda rows: self._measure(scores, rows), scored)
        if self.statistic == "AUROC":  # a bootstrap sees no doubt at all where the scores split the labels
            low, high = auroc_interval(estimate.value, self.passes[scored])
            estimate = estimate.replace(low=min(low, estimate.low), high=max(high, estimate.high))
        chance = CHANCE[self.statistic]
        excess = (estimate.high - estimate.low) / (1 - chance) / _WIDEST
        needed = math.ceil(len(scored) * excess**2 / 10) * 10  # Half the width takes four times the rows.
        too_few = f"The interval is wide. Label about {needed:,} rows in all." if excess > 1 else ""
        threshold = self._threshold(scores, scored, metric.sign) if estimate.low > chance else None
        return found.replace(agreement=estimate, too_few=too_few, threshold=threshold)

    def comparison(self, name: str, against: str, metrics: Mapping[str, RowScores]) -> Comparison | None:
        first, second = _higher_is_better(metrics[name]), _higher_is_better(metrics[against])
        both = np.flatnonzero(~np.isnan(first + second))
        if self._too_few(both):
            return None
        difference = self._estimate(
            lambda rows: self._measure(first, rows) - self._measure(second, rows), both
        )
        return Comparison(metric=name, against=against, rows=len(both), difference=difference)

    def _too_few(self, rows: Places) -> str:
        if len(rows) < _FEWEST_ROWS:
            return f"It has a score for {count(len(rows), 'labelled row')}. Label at least {_FEWEST_ROWS}."
        others = len(rows) - int(np.unique(self._values[rows], return_counts=True)[1].max())
        if others < _FEWEST_OF_A_KIND:
            alike = f"All but {others}" if others else "All"
            return f"{alike} of the labels are the same. Label at least {_FEWEST_OF_A_KIND} of each kind."
        return ""

    def _measure(self, scores: Numbers, rows: Places) -> float:
        if self.statistic == "AUROC":
            return auroc(scores[rows], self._values[rows] == self._values.max())
        return float(np.nan_to_num(spearman(scores[rows], self._values[rows])))  # equal scores tell nothing

    def _estimate(self, measure: Callable[[Places], float], rows: Places) -> Estimate:
        groups = [self._sample.rows[row].group or row for row in rows]
        low, high = interval(
            lambda drawn: measure(rows[drawn]), groups if len(set(groups)) >= _FEWEST_GROUPS else list(rows)
        )
        return Estimate(value=measure(rows), low=low, high=high)

    def _threshold(self, scores: Numbers, rows: Places, sign: int) -> Threshold | None:
        scores, passes = scores[rows], self.passes[rows]
        if min(passes.sum(), (~passes).sum()) < _FEWEST_OF_A_KIND:
            return None
        score = best_threshold(scores, passes)
        caught, false_alarms = (float((scores[side] < score).mean()) for side in (~passes, passes))
        return Threshold(score=sign * score, caught=caught, false_alarms=false_alarms)

    def _disagreements(self, scores: Numbers, rows: Places, sign: int) -> list[Disagreement]:
        wrong = Counter(dict(zip(rows, reversals(scores[rows], self._values[rows]), strict=True)))
        return [
            Disagreement(
                id=self._sample.rows[row].id,
                line=self._sample.rows[row].line,
                label=self._sample.labels.sign * self._values[row],
                score=sign * scores[row],
            )
            for row, others in wrong.most_common(_SHOWN_ROWS)
            if others
        ]
