"""What a run asks, who scores it, and what each score is compared with."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import Literal, Self

from ragas_action.config.gate import GateSettings, Limits, ResourceLimits, ResourceSettings
from ragas_action.result.documents import DocumentFindings, Trailers
from ragas_action.result.metrics import MetricDefinition, MetricResult, Resource
from ragas_action.result.models import Result
from ragas_action.result.rows import ScoredRow
from ragas_action.rows import Row

Side = Literal["head", "base"]
"""The commit whose test something comes from. What comes from the base is used for this one run."""
Role = Literal["rightness", "answer", "retrieval"]
"""What a metric measures: whether the answer is right, anything else of the answer, or the passages alone."""
Samples = Mapping[str, ScoredRow]
"""The rows that have been run, by their ids in the plan. A planned row that is missing was not run."""


class Purpose(Enum):
    CHECK = auto()
    """Decide on a change. The base's test holds beside the change's own."""
    RECORD = auto()
    """Record the next baseline. The change is merged, so its own test holds."""
    INSPECT = auto()
    """Look at a few rows that were picked by hand. No limit applies to their means."""


class Sampling(Enum):
    """Where the scores come from, and so which further samples can be had."""

    LIVE = auto()
    """The application is run, and can be run again."""
    ONCE = auto()
    """The answers are given once, as by a file. The judge can still be asked again."""
    REUSED = auto()
    """Nothing that the application reads has changed, so the baseline's rows stand for the run."""
    STORED_LIVE = auto()
    """A finished run, or its shards, with the re-runs that it took."""
    STORED_ONCE = auto()
    """Finished scores, with one sample of each."""

    @property
    def has_reruns(self) -> bool:
        return self in (Sampling.LIVE, Sampling.STORED_LIVE)

    @property
    def can_ask(self) -> bool:
        """Whether any sample can still be taken."""
        return self in (Sampling.LIVE, Sampling.ONCE)


@dataclass(frozen=True)
class Suite:
    """A test as one commit has it."""

    rows: Sequence[Row] = field(repr=False)
    metrics: Mapping[str, MetricDefinition]
    rules: GateSettings = field(default_factory=GateSettings)
    resources: ResourceSettings = field(default_factory=ResourceSettings)
    target: str | None = None
    """The kind of target, or None where the rows hold their own answers."""
    is_table: bool = False
    """A table of scores has no config, so what it lacks, such as a target, was not taken away."""


@dataclass(slots=True, eq=False)
class PlannedRow:
    id: str
    """Unique in the plan. A removed row whose id now belongs to another row gets a new one."""
    row: Row
    """As the application is asked it."""
    origin: Side
    compared_with: ScoredRow | None
    unit: str
    """The rows of one group share it, since they rise and fall together."""
    tags: Sequence[str]
    critical: bool
    also_accepted: Row | None = None
    """Other expectations that the answer may meet instead, such as the reference before it was edited."""
    new_checks: Collection[str] = ()
    """The checks that must pass as on a new row, since they were edited or may fail only on a known text."""
    is_added: bool = False
    """There is a baseline, and it lacks this row."""
    excused: bool = False
    """The row may get worse: it is shown, and nothing is held against the change."""
    previous_turn: "PlannedRow | None" = field(default=None, repr=False)
    turn: int = 1
    """Its place in its conversation, and so the calls that one sample of it takes."""

    @property
    def is_strict(self) -> bool:
        """Whether it can block a change alone."""
        row = self.row
        return bool(self.critical or row.must_contain or row.must_not_contain or row.expect)


@dataclass(frozen=True)
class PlannedMetric:
    definition: MetricDefinition
    """As the result records it for the next change."""
    origin: Side
    """Also whose scorer gives its scores: that commit's judge, options and code."""
    compared_with: MetricResult | None
    """The baseline's metric, if the same scorer gave its scores."""
    role: Role
    gated: bool
    scaled_as: MetricDefinition
    """Whose scale and direction hold."""
    limits: Limits
    base_limits: Limits | None = None
    """These hold too, and also count the rows that the change removes."""

    @property
    def may_drift(self) -> bool:
        """Whether the same answer may score differently today: a model judges it, or the user's own code."""
        return self.definition.judged or self.definition.type == "python"


@dataclass(frozen=True)
class Guard:
    """A gated metric of the baseline. Unless most of its scores are compared, the change needs accepting."""

    name: str
    compared_as: str | None
    """The planned metric that has its scorer."""
    is_redefined: bool = False
    has_stand_in: bool = False
    """The head's scorer has scored the baseline's answers, so the base's is only a check on that one."""


@dataclass(frozen=True)
class Plan:
    purpose: Purpose
    sampling: Sampling
    head: Suite
    """The change's own test, which the result records."""
    baseline: Result | None
    """With its rows and metrics under the plan's ids and names."""
    rows: Mapping[str, PlannedRow] = field(repr=False)
    metrics: Mapping[str, PlannedMetric]
    rules: GateSettings
    resources: Mapping[Resource, Sequence[ResourceLimits]]
    """The limits in force."""
    guards: Sequence[Guard] = ()
    lost: Collection[str] = ()
    """The removed rows that the application should answer once more, but whose questions are withheld."""
    target: str | None = None
    target_origin: Side = "head"
    needs_target: bool = False
    """The baseline ran the application, so a run that does not has compared nothing."""
    baseline_failed: bool = False
    """There is no baseline because recording one failed, so this is no first run."""
    documents: DocumentFindings = field(default_factory=DocumentFindings)
    trailers: Trailers = field(default_factory=Trailers)
    may_stop_early: bool = False
    """The rest of the rows may be left out once a failure is certain."""
    shards: int = 1
    """Into how many runs the rows are split. A shard takes every sample that the whole may need."""

    @property
    def can_rejudge(self) -> bool:
        """Whether the baseline's answers can be scored again."""
        return self.sampling.can_ask and self.baseline is not None and self.baseline.run.has_answers

    @property
    def can_resend(self) -> bool:
        """Whether the baseline's model calls were recorded, so that they can be made again."""
        replay = self.baseline.replay if self.baseline else None
        is_live_check = self.purpose is Purpose.CHECK and self.sampling is Sampling.LIVE
        return is_live_check and bool(replay and replay.recordings)

    def scored_by(self, side: Side) -> list[str]:
        return [name for name, metric in self.metrics.items() if metric.origin == side]

    def rows_from(self, origin: Side) -> dict[str, PlannedRow]:
        """The head's rows, or those that it removes, by id and in the plan's order."""
        return {key: row for key, row in self.rows.items() if row.origin == origin}

    def metrics_of(self, planned: PlannedRow) -> list[str]:
        """The metrics that score a row. A removed row gets only those that it can be compared on."""
        if planned.origin == "head" or not (planned.compared_with and self.baseline):
            return list(self.metrics)
        names = [name for name in self.metrics if name in planned.compared_with.scores]
        if self.baseline.run.has_references:
            return names
        # A user's function may read any of the fields that the baseline withholds.
        return [name for name in names if self.metrics[name].definition.type != "python"]

    def must_be_answered(self, planned: PlannedRow) -> bool:
        """Whether a missing answer counts against the change.

        A file need not answer the rows that are gone, and the base's target need not work any more.
        """
        is_gone_from_file = self.target == "file" and planned.origin == "base"
        return self.target_origin == "head" and not is_gone_from_file

    def sampled(self, samples: Samples, origin: Side) -> list[ScoredRow]:
        """The samples of the head's rows, or of those that it removes, in the plan's order."""
        return [samples[key] for key in self.rows_from(origin) if key in samples]

    def alone(self) -> Self:
        """The plan with nothing to compare with, for a run whose means are all that can be told."""
        rows = {key: replace(row, compared_with=None) for key, row in self.rows.items()}
        metrics = {name: replace(metric, compared_with=None) for name, metric in self.metrics.items()}
        return replace(self, baseline=None, rows=rows, metrics=metrics, guards=())

    def only(self, ids: Collection[str], *, with_removed: bool) -> Self:
        """The plan for these rows of the head's, as for a shard or for `run --id`."""
        head_ids = {row.id for row in self.head.rows}

        def is_kept(key: str) -> bool:
            return key in ids or (with_removed and key not in head_ids)

        baseline = self.baseline
        if baseline:
            baseline = baseline.replace(rows=[old for old in baseline.rows if is_kept(old.id)])
        rows = {key: row for key, row in self.rows.items() if is_kept(key)}
        return replace(self, rows=rows, baseline=baseline)
