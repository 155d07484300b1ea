"""Puts the decision into a result."""

from ragas_action.gate import figures
from ragas_action.gate.causes import Cause, number, worst
from ragas_action.gate.changes import changes, with_before
from ragas_action.gate.columns import Column, columns_of
from ragas_action.gate.gaps import outside_error, problem_with
from ragas_action.gate.weighing import Weighing, can_ask, readings
from ragas_action.result.findings import Changes, Findings
from ragas_action.result.metrics import MetricResult, Verdict
from ragas_action.result.models import Result
from ragas_action.text import count


def decide(head: Result, base: Result | None) -> Result:
    """A copy of `head` with its verdict and findings, in place of any from an earlier decision."""
    columns = columns_of(head, base)
    all_readings = readings(head, columns)
    reading = all_readings[0]
    error = stopped = outside_error(head)
    blamed = set(head.metrics)
    if not stopped:
        error, blamed = problem_with(columns, all_readings) or (None, set())
    findings = Findings(
        changes=changes(head, base, whole=not stopped and head.run.shard is None),
        slices=figures.slices(head, columns, reading),
        fell=figures.moves(reading.tracks, "fell"),
        rose=figures.moves(reading.tracks, "rose"),
        flaky=figures.flaky(reading.tracks, asked=base is not None and can_ask(base)),
    )
    metrics = _metrics(columns, reading, blamed, findings.changes)
    if error:
        verdict, reason = "error", error.what
    elif cause := worst(_furthest_first(reading)):
        verdict, reason = cause.verdict, _sentence(cause, metrics)
    elif not any(track.pairs for track in reading.tracks):
        verdict, reason = _nothing_compared(metrics, base, findings.changes)
    else:
        verdict, reason = "pass", _all_is_well(head, metrics, reading)
    decided = {"verdict": verdict, "reason": reason, "error": error, "metrics": metrics, "findings": findings}
    return head.model_copy(update=decided | {"rows": with_before(head, base)})


def _metrics(
    columns: list[Column], reading: Weighing, blamed: set[str], changed: Changes
) -> dict[str, MetricResult]:
    metrics = {}
    for column, track in zip(columns, reading.tracks, strict=False):
        name = column.name
        cause = worst([cause for cause in reading.causes if cause.metric == name])
        if name in blamed:
            gap = (
                f"has no score for {count(len(column.missing), 'row')}"
                if column.missing
                else "was not settled"
            )
            cause = Cause("error", name, gap)
        elif not cause and name in changed.incomparable:
            cause = Cause("pass", name, "was not compared, since its judge or definition changed")
        elif not cause and not column.scores:
            cause = Cause("pass", name, "has no row that it could score")
        elif not cause and column.baseline is not None and not track.pairs:
            cause = Cause("pass", name, "was not compared, since none of its rows is as in the baseline")
        found = figures.figures(column, track, len(columns)) | {
            "verdict": cause.verdict if cause else "pass",
            "reason": cause.clause if cause else "",
            "improved": name in reading.improved,
            "worsened": name in reading.worsened,
        }
        metrics[name] = column.metric.model_copy(update=found)
    return metrics


def _furthest_first(reading: Weighing) -> list[Cause]:
    """So that the metric that fell most leads the report."""
    change = {track.metric: track.change for track in reading.tracks if not track.refusals}
    return sorted(reading.causes, key=lambda cause: change[cause.metric])


def _sentence(cause: Cause, metrics: dict[str, MetricResult]) -> str:
    others = [name for name, m in metrics.items() if m.verdict == cause.verdict and name != cause.metric]
    also = f"; {others[0]} also needs a look" if others else ""
    if len(others) > 1:
        also = f"; {len(others)} other metrics also need a look"
    return f"{cause.metric} {cause.clause}{also}."


def _nothing_compared(
    metrics: dict[str, MetricResult], base: Result | None, changed: Changes
) -> tuple[Verdict, str]:
    rows = count(max(metric.scored for metric in metrics.values()), "row")
    limited = any(
        metric.limits.min is not None or metric.limits.max is not None for metric in metrics.values()
    )
    if base is None:
        return (
            "pass",
            f"Scored {rows}{' within the limits' if limited else ''}, with no baseline to compare with yet.",
        )
    if not changed.incomparable:
        return "inconclusive", f"The baseline has no score to compare with any of the {rows} scored here."
    why = "the baseline came from another judge or definition"
    if limited:
        return "pass", f"Scored {rows} within the limits, and compared nothing, since {why}."
    return "inconclusive", f"Scored {rows} and compared nothing, since {why}."


def _all_is_well(head: Result, metrics: dict[str, MetricResult], reading: Weighing) -> str:
    rows = count(len({pair.row for track in reading.tracks for pair in track.pairs}), "row")
    if not any(track.moved for track in reading.tracks):
        return f"No score changed on the {rows} compared with the baseline."
    if not head.gate.tests:
        return f"No limit is broken over {rows}, and the tests for regressions are turned off."
    gains = [f"{name} improved by {number(abs(m.delta or 0))}" for name, m in metrics.items() if m.improved]
    if len(gains) > 2:
        gains = [f"{len(gains)} metrics improved"]
    if gains:
        return f"{' and '.join(gains)} over {rows}, and nothing got measurably worse."
    return f"Nothing got measurably worse over the {rows} compared with the baseline."
