"""What the tests work on: each row's samples before and after, from 0 (worst) to 1 (best)."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from ragas_action.gate import stats
from ragas_action.gate.policy import FAR, SAMPLES_WANTED, TOLERANCE, VISIBLE
from ragas_action.plumbing.digest import digest
from ragas_action.result.metrics import MetricDefinition, Scale
from ragas_action.result.rows import ScoredRow
from ragas_action.suite.plan import PlannedMetric, PlannedRow

_SELDOM = 0.12
"""Of real faithfulness scores, about one row in twenty flips. Of hit-or-miss scores, a third or more do."""


@dataclass(slots=True, eq=False)
class Pair:
    """One row's samples on one metric."""

    planned: PlannedRow
    own: float
    """This run's first sample."""
    first: float
    """The same, or its score against other accepted expectations if that is better."""
    replayed: bool
    reruns: Sequence[float | None] = ()
    """None where the judge gave no score."""
    rejudged: Sequence[float | None] = ()
    """The baseline's latest answer, scored again now."""
    resent: Sequence[float | None] = ()
    """The score of today's reply to the baseline's request."""
    before: Sequence[float] = ()
    """The baseline's samples, the latest last. Empty for a score that the baseline lacks."""
    latest: float = 0.0
    """The score of the answer that the baseline holds."""
    same_output: bool = False
    """The metric read the same of the application on both sides."""
    same_answer: bool = False
    same_test: bool = True
    """Both sides were scored against the same golden fields."""
    both_scored: bool = False
    """Neither side is a refusal, which has no score and counts as the worst here."""
    was_a_slip: bool = False
    """The baseline's answer scored far below a re-run that was made at the time."""
    collapsed: bool = False
    """The baseline's latest sample fell together with many others, as in an outage."""
    is_still_down: bool = False
    """It collapsed, and nothing shows that an outage was the cause."""

    @property
    def row(self) -> str:
        return self.planned.id

    @property
    def unit(self) -> str:
        return self.planned.unit

    @property
    def can_gain(self) -> bool:
        """A rise may come from an easier test or an outage's end, and a removed row's is of no use."""
        return self.same_test and not self.is_still_down and self.planned.origin == "head"

    @property
    def is_settled(self) -> bool:
        """Whether no further sample could show a change: the baseline's own answer was replayed."""
        return self.planned.excused or (self.replayed and self.same_output)

    @property
    def change(self) -> float:
        """From the baseline's latest sample to this run's first."""
        return 0.0 if self.same_output or self.planned.excused else self.first - self.before[-1]

    @property
    def after(self) -> list[float]:
        return [self.first, *(sample for sample in self.reruns if sample is not None)]


@dataclass(eq=False)
class Series:
    """One metric over all rows."""

    name: str
    planned: PlannedMetric
    scale: Scale
    baseline: float | None
    """The baseline's own mean, where it can be compared."""
    scores: list[float] = field(default_factory=list)
    not_applicable: int = 0
    left_out: int = 0
    """Rows that the judge refuses on both sides, or that the base commit's scorer could not score."""
    unscored: list[tuple[ScoredRow, float]] = field(default_factory=list)
    """Each row that the judge failed on, with the share that it had in the baseline, or 0."""
    pairs: list[Pair] = field(default_factory=list)
    unpaired: list[Pair] = field(default_factory=list)
    """The rows that the baseline has no score for."""
    judge_drift: float = 0.0
    """How much more the judge now gives the baseline's answers, where that is significant."""
    model_drift: float = 0.0
    """How much more the replies to the baseline's own requests score today, where that is significant."""
    recovered: bool = False
    """Whether scores that collapsed in the baseline are compared with their level before that."""
    failures_moved: bool = False
    """Whether what looked like an outage in the baseline goes on, on other rows."""

    @property
    def metric(self) -> MetricDefinition:
        return self.planned.definition

    @property
    def gated(self) -> bool:
        return self.planned.gated

    def is_strict(self, pair: Pair) -> bool:
        """Whether a lasting drop of this score blocks alone."""
        return self.planned.definition.check or pair.planned.critical

    @cached_property
    def new(self) -> list[Pair]:
        """The unpaired rows that must pass all the same: added critical rows, or for a check all."""
        if self.metric.check:
            return self.unpaired
        return [pair for pair in self.unpaired if pair.planned.critical and pair.planned.is_added]

    @cached_property
    def moved(self) -> list[Pair]:
        return [pair for pair in self.pairs if abs(pair.change) > TOLERANCE]

    @cached_property
    def slices(self) -> dict[str, list[Pair]]:
        tagged = defaultdict(list)
        for pair in self.pairs:
            for tag in pair.planned.tags:
                tagged[tag].append(pair)
        return dict(sorted(tagged.items()))

    @cached_property
    def noisy_baseline(self) -> bool:
        return any(varies(pair.before) for pair in self.pairs)

    @cached_property
    def seldom_flips(self) -> bool:
        """Whether few rows have baseline samples that lie most of the scale apart. One sample may flip."""
        flipping = sum(len(p.before) < 2 or max(p.before) - min(p.before) > 1 - FAR for p in self.pairs)
        return flipping <= max(2, _SELDOM * len(self.pairs))

    @cached_property
    def noisy(self) -> bool:
        return self.noisy_baseline or any(varies(pair.after) for pair in self.pairs + self.new if pair.reruns)

    @cached_property
    def is_deterministic(self) -> bool:
        """Whether enough samples show that a change of score is no matter of chance."""
        return not self.noisy and all(len(pair.before) >= SAMPLES_WANTED for pair in self.moved)


def varies(samples: Sequence[float]) -> bool:
    return max(samples) - min(samples) > VISIBLE


def shuffled(unit: str) -> str:
    """A key that sorts the units into a random order, which is the same on every run."""
    return digest(unit, size=4)


def mean_change(pairs: Sequence[Pair]) -> float:
    return stats.mean([pair.change for pair in pairs]) if pairs else 0.0
