"""result.json: the one record of a run, and so also a baseline."""

from typing import TYPE_CHECKING, Any, Literal

from pydantic import Field

from ragas_action.config.gate import GateSettings
from ragas_action.plumbing.model import Record
from ragas_action.result.documents import DocumentFindings, Trailers
from ragas_action.result.findings import Findings
from ragas_action.result.metrics import MetricResult, Resource, ResourceResult, Verdict
from ragas_action.result.rows import ScoredRow
from ragas_action.result.run import BaselineInfo, HistoryPoint, Problem, ReplayInfo, RunInfo, Usage

if TYPE_CHECKING:
    import pandas as pd


class Result(Record):
    format: Literal[1] = 1
    verdict: Verdict
    reason: str = ""
    """One sentence, in plain words, that gives the verdict's reason."""
    error: Problem | None = None
    metrics: dict[str, MetricResult] = {}
    resources: dict[Resource, ResourceResult] = {}
    findings: Findings = Field(default_factory=Findings)
    documents: DocumentFindings = Field(default_factory=DocumentFindings)
    trailers: Trailers = Field(default_factory=Trailers)
    gate: GateSettings = Field(default_factory=GateSettings)
    run: RunInfo = Field(default_factory=RunInfo)
    baseline: BaselineInfo | None = None
    """What this run was compared with; None on a first run."""
    usage: Usage = Field(default_factory=Usage)
    replay: ReplayInfo | None = None
    notes: list[str] = []
    """What the reader should know, such as which column was taken for which field."""
    history: list[HistoryPoint] = []
    """The baselines before this run, oldest first."""
    against: "Result | None" = None
    """In a shard only: its part of the baseline, so that `merge` needs neither git nor a judge."""
    removed_rows: list[ScoredRow] = []
    """Rows that the change takes out of the golden set. They are asked this once, and count in no mean."""
    rows: list[ScoredRow] = []

    @property
    def exit_code(self) -> int:
        if self.verdict == "inconclusive":
            return 1 if self.gate.inconclusive == "fail" and not self.run.shard else 0
        return {"pass": 0, "fail": 1, "error": 2}[self.verdict]

    def with_run(self, **facts: object) -> "Result":
        """A copy with other values in `run`."""
        return self.replace(run=self.run.replace(**facts))

    def assert_passed(self) -> None:
        """Fail a test, with the reason, wherever the command would not exit 0."""
        __tracebackhide__ = True
        if self.exit_code:
            more = (self.error.where, self.error.fix, self.error.output) if self.error else ()
            raise AssertionError("\n".join([f"{self.verdict}: {self.reason}", *filter(None, more)]))

    def to_pandas(self) -> "pd.DataFrame":
        """One line a row: its id, its fields, its extra columns, and a column for each metric."""
        import pandas as pd

        own: Any = {
            "line",
            "extra",
            "scores",
            "cells",
            "before",
            "seconds_again",
            "fingerprint",
            "question_digest",
            "response_digest",
            "context_digests",
        }
        frame = pd.DataFrame(
            {"id": row.id} | row.extra | row.model_dump(exclude=own, exclude_defaults=True) | row.scores
            for row in self.rows
        )
        return frame.astype({name: float for name in self.metrics if name in frame})

    def __repr__(self) -> str:
        return f"<Result {self.verdict}: {self.reason}>"

    __str__ = __repr__
