"""What the gate is given, and what it may ask for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from ragas_action.config.gate import GateSettings, ResourceSettings
from ragas_action.result.metrics import MetricDefinition
from ragas_action.result.rows import ScoredRow


@dataclass(frozen=True)
class Scores:
    """A run as the gate sees it. Its rows have the ids of the baseline's rows that they continue."""

    metrics: Mapping[str, MetricDefinition]
    rows: Sequence[ScoredRow]
    removed_rows: Sequence[ScoredRow] = ()
    rules: GateSettings = field(default_factory=GateSettings)
    resources: ResourceSettings = field(default_factory=ResourceSettings)
    target: str | None = None
    """The kind of target; None where the dataset's own answers were scored."""
    own_target: str | None = None
    """The kind that the config names. It differs from `target` while the base commit's still holds."""
    from_config: bool = False
    """It is the run of a config, and no table of scores."""
    can_rerun: bool = False
    was_rerun: bool = False
    """Its re-runs were made already, and no more can be: it is a stored run, or the shards of one."""
    can_rejudge: bool = False
    """The baseline still has its answers, and there is a judge to score them again."""
    reused: bool = False
    """The rows are the baseline's own, since nothing that the application reads has changed."""
    merged: bool = False
    """The change is on the default branch already, so its own rules hold and no longer the baseline's."""
    part: bool = False
    """The rows are a few that were picked by hand, to whose means no limit applies."""
    shards: int = 1
    """Into how many shards the run is split, if these rows are one of them."""


class Ask(NamedTuple):
    """The gate wants `samples` of this kind in all for a row's metric.

    rerun: a fresh answer, judged afresh. rejudge: the baseline's stored answer, judged afresh.
    time: the row's latency. baseline: a fresh answer for the next baseline, judged only if it is new.
    """

    kind: Literal["rerun", "rejudge", "time", "baseline"]
    row: str
    metric: str
    samples: int
