"""Each row's scores against the baseline, and which of them deserve a look."""

from typing import NamedTuple

from ragas_action.result.metrics import MetricResult
from ragas_action.result.models import Result
from ragas_action.result.rows import ScoredRow
from ragas_action.text import score

NOTABLE = 0.1
"""The share of a metric's scale by which a row must move to be named."""
VISIBLE = 0.005
"""The same, for a metric that did not pass: there every fall that two decimals can show is a cause."""


class Shift(NamedTuple):
    metric: str
    before: float | None
    after: float | None
    """None where the answer became a refusal."""
    size: float
    """How far it moved, or lies from the best score, as a share of the scale."""
    repeated: bool | None = None
    flaky: bool = False

    @property
    def doubtful(self) -> bool:
        return self.repeated is False or (self.flaky and not self.repeated)


class Suspect(NamedTuple):
    row: ScoredRow
    shifts: list[Shift]
    """The weightiest first."""


def span(metric: MetricResult) -> float:
    return abs(metric.scale[1] - metric.scale[0]) or 1.0


def gain(metric: MetricResult, before: float, after: float) -> float:
    """The change for the better, as a share of the scale."""
    return (before - after if metric.lower_is_better else after - before) / span(metric)


def baseline_score(row: ScoredRow, metric: str) -> float | None:
    return row.before.scores.get(metric) if row.before else None


def refuses(row: ScoredRow, metric: str) -> bool:
    return metric in row.cells and row.cells[metric].state == "no_claims"


def moved_rows(result: Result, *, rose: bool = False) -> list[Suspect]:
    """The rows that got worse, or better, the weightiest first."""
    findings = result.findings
    repeated = {(move.row, move.metric): move.repeated for move in (findings.rose if rose else findings.fell)}
    flaky = {(move.row, move.metric) for move in findings.flaky}
    found = []
    for row in result.rows:
        shifts = []
        for name, metric in result.metrics.items():
            before, after, cell = baseline_score(row, name), row.scores.get(name), (row.id, name)
            if before is None or before == after or (after is None and not refuses(row, name)):
                continue
            size = (-1.0 if after is None else gain(metric, before, after)) * (1 if rose else -1)
            if round(size, 9) >= (NOTABLE if rose or metric.verdict == "pass" else VISIBLE):
                shifts.append(Shift(name, before, after, size, repeated.get(cell), cell in flaky))
        found.append(Suspect(row, shifts))
    return _ranked(result, found)


def better_rows(result: Result) -> list[Suspect]:
    """The rows that got better, and worse on no metric."""
    risen = moved_rows(result, rose=True)
    fallen = {suspect.row.id for suspect in moved_rows(result)} if risen else set()
    return [suspect for suspect in risen if suspect.row.id not in fallen]


def low_rows(result: Result) -> list[Suspect]:
    """The rows with the poorest scores: on the failing metrics, if any fails."""
    failing = {name: metric for name, metric in result.metrics.items() if metric.verdict == "fail"}
    found = []
    for row in result.rows:
        shifts = []
        for name, metric in (failing or result.metrics).items():
            if (after := row.scores.get(name)) is not None:
                size = gain(metric, after, metric.scale[0 if metric.lower_is_better else 1])
                if size >= (VISIBLE if failing else NOTABLE):
                    shifts.append(Shift(name, None, after, size))
        found.append(Suspect(row, shifts))
    return _ranked(result, found)


def _ranked(result: Result, found: list[Suspect]) -> list[Suspect]:
    """First what is no likely noise, on a metric that did not pass, in a critical row or a failing slice."""
    failing = {(part.tag, part.metric) for part in result.findings.slices if part.verdict == "fail"}

    def weight(shift: Shift) -> tuple[bool, bool, float]:
        return not shift.doubtful, result.metrics[shift.metric].verdict != "pass", shift.size

    def order(suspect: Suspect) -> tuple[object, ...]:
        row, shifts = suspect
        believed, blamed, size = weight(shifts[0])
        sliced = any((tag, shifts[0].metric) in failing for tag in row.tags)
        total = sum(shift.size for shift in shifts)
        return not believed, not blamed, not row.critical, not sliced, -size, -total, row.line or 0, row.id

    suspects = [Suspect(row, sorted(shifts, key=weight, reverse=True)) for row, shifts in found if shifts]
    return sorted(suspects, key=order)


def new_score(value: float | None) -> str:
    """Of a row that is named for its drop, where no score means that the answer became a refusal."""
    return "refusal" if value is None else score(value)
