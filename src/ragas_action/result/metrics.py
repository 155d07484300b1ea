"""A metric as a result stores it: its definition, its scale, and its figures."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, Self

from pydantic import ConfigDict, Field

from ragas_action.config.gate import Limits, ResourceLimits
from ragas_action.plumbing.model import Record

Verdict = Literal["pass", "inconclusive", "fail", "error"]
Resource = Literal["latency", "tokens", "cost"]


class MetricDefinition(Record):
    """All that the gate and the reports know of a metric."""

    type: str = ""
    scorer: str = ""
    """Digest of the definition and the judge. Scores of different scorers are never compared."""
    portless_scorer: str = ""
    """The same without a loopback address, since a judge on another port of one machine is no new judge."""
    revision: int = 0
    """Raised by a release that corrects the formula, so that nobody's change is blamed for the new scorer."""
    lower_is_better: bool = False
    scale: tuple[float, float] = (0.0, 1.0)
    limits: Limits = Field(default_factory=Limits)
    tags: list[str] = []
    """It scores only the rows with one of these; without any, all rows."""
    gate: bool = True
    """False for a metric that is only reported."""
    check: bool = False
    """A row check, such as `must_contain`: a row that reproducibly scores 0 fails the run."""
    judged: bool = False
    """A language model scores it, so the same answer may score differently next time."""
    dropped: bool = False
    """The change takes it out of the config. It is scored this once, under the base commit's settings."""
    redefined_as: str = ""
    """For such a metric, the name under which the change defines it anew."""

    def corrects(self, old: "MetricDefinition") -> bool:
        """Whether a release changed the formula. Another metric under its name is no correction."""
        return self.type == old.type and self.revision != old.revision


class MetricResult(MetricDefinition):
    model_config = ConfigDict(extra="allow")  # a stored result opens whole, with the keys of its own release

    mean: float | None = None
    scored: int = 0
    not_applicable: int = 0
    unscored: int = 0
    baseline: float | None = None
    """The baseline's mean over all its own rows."""
    delta: float | None = None
    """Current minus baseline, over the `paired` rows that both sides scored."""
    paired: int = 0
    paired_baseline: float | None = None
    paired_mean: float | None = None
    """The two means over the `paired` rows. `delta` is their difference."""
    interval: tuple[float, float] | None = None
    """The 95% interval of `delta`."""
    detectable: float | None = None
    """The smallest drop of the mean that this set can show."""
    rows_needed: int | None = None
    """The rows it would take to show a drop the size of this one; None where there are enough."""
    below_best: float = 0.0
    """How far the mean has drifted from the best level that the default branch has held."""
    improved: bool = False
    worsened: bool = False
    """Whether the whole mean moved by a statistically significant amount."""
    redefined: bool = False
    """Set on a baseline that is compared with a change which gives the metric another judge or other code."""
    verdict: Verdict = "pass"
    reason: str = ""
    """Why the verdict is not a plain pass: a clause that reads on from the metric's name ("dropped by ..."),
    with no text of the user's but names. It is for people; programs read `findings.reasons`."""


class SliceResult(Record):
    tag: str
    metric: str
    rows: int
    mean: float | None = None
    baseline: float | None = None
    delta: float | None = None
    verdict: Verdict = "pass"


class ResourceResult(Record):
    """The application's latency (p95, in seconds), or its mean tokens or US dollars for a row."""

    value: float
    baseline: float | None = None
    limits: ResourceLimits | None = None
    verdict: Verdict = "pass"


@dataclass(frozen=True)
class Scale:
    """Turns a metric's scores into shares from 0, its worst, to 1, its best."""

    worst: float
    span: float
    """From worst to best, so negative where lower is better."""

    @classmethod
    def of(cls, metric: MetricDefinition, seen: Iterable[float | None] = ()) -> Self:
        """The declared scale, widened to hold what was seen."""
        values = [*metric.scale, *(value for value in seen if value is not None)]
        low, high = min(values), max(values)
        width = high - low or 1.0
        return cls(high, -width) if metric.lower_is_better else cls(low, width)

    @property
    def width(self) -> float:
        return abs(self.span)

    def share(self, score: float) -> float:
        return (score - self.worst) / self.span

    def shares(self, scores: list[float]) -> list[float]:
        if self.worst == 0 and self.span == 1:
            return scores
        return [self.share(score) for score in scores]

    def score(self, share: float) -> float:
        return self.worst + share * self.span

    def scores(self, shares: Iterable[float]) -> list[float]:
        return [round(self.score(share), 9) for share in shares]

    def gain(self, change: float) -> float:
        """A change of score as a share of the scale, positive where it is for the better."""
        return change / self.span
