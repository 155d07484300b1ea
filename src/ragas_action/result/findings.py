"""What the gate decided, as a result stores it."""

from dataclasses import dataclass
from typing import Literal

from pydantic import Field

from ragas_action.plumbing.model import Record
from ragas_action.result.metrics import MetricResult, Resource, ResourceResult, SliceResult, Verdict

Code = Literal[
    "below_min",
    "above_max",
    "over_max_drop",
    "mean_dropped",
    "mean_may_have_dropped",
    "mean_rose",
    "rows_broke",
    "rows_may_have_broken",
    "retrieval_slipped",
    "trade_off",
    "gain_with_cost",
    "critical_row_broke",
    "critical_row_may_have_broken",
    "out_of_date",
    "check_failed",
    "check_known_to_fail",
    "resource_over_limit",
    "resource_rose",
    "not_compared",
    "no_baseline",
    "metric_corrected",
    "judge_drifted",
    "model_drifted",
    "drifted_from_best",
    "baseline_collapsed",
    "outage_ignored",
    "rule_loosened",
    "too_many_unscored",
    "unscored_rows_matter",
    "limit_without_value",
    "nothing_scored",
]


class Finding(Record):
    """One thing that the gate found. `report/verdict.py` puts it into words."""

    code: Code
    verdict: Verdict
    """What it alone would make of the run."""
    metric: str = ""
    """The metric or the resource; empty for a finding about the whole run."""
    tag: str | None = None
    setting: str = ""
    """The key of the config that it is about."""
    rows: list[str] = []
    value: float | None = None
    limit: float | None = None
    """What `value` was held against: a limit, or the baseline's figure."""
    reruns: int = 0
    """How many re-runs of each of `rows` gave the same outcome."""


class Move(Record):
    """A cell that moved far, or that is known to flip."""

    row: str
    metric: str
    repeated: bool | None = None
    """Whether the move held when the row was asked again; None if it was not asked. A move that stays
    within what the baseline's own samples show did not hold."""
    reruns: int = 0
    reproduced: int = 0
    """How often the row was re-run, and in how many of those the move showed again."""


class Changes(Record):
    """What the change did to the test itself."""

    added: list[str] = []
    added_right: list[str] = []
    added_wrong: list[str] = []
    """The added rows that are answered rightly, and wrongly."""
    removed: list[str] = []
    edited: list[str] = []
    """Rows whose question or reference changed."""
    dropped_metrics: list[str] = []
    loosened: list[str] = []
    """One plain sentence for each limit or rule that became easier to pass."""
    incomparable: list[str] = []
    """Metrics whose baseline came from another judge or definition."""
    redefined: list[str] = []
    """Metrics with another judge or definition that could be compared all the same."""


class Findings(Record):
    """All that the gate found beyond each metric's own line."""

    reasons: list[Finding] = []
    """The gravest first."""
    broke: list[str] = []
    fixed: list[str] = []
    """The rows with a score that reproducibly dropped, the worst first, and those with one that rose."""
    changes: Changes = Field(default_factory=Changes)
    slices: list[SliceResult] = []
    fell: list[Move] = []
    rose: list[Move] = []
    flaky: list[Move] = []
    """Cells whose samples on the default branch disagree."""


@dataclass(frozen=True)
class Decision:
    """What the gate returns. It holds no sentence: the `reason` of each metric is still empty."""

    verdict: Verdict
    metrics: dict[str, MetricResult]
    resources: dict[Resource, ResourceResult]
    findings: Findings
