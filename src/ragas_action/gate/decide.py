"""The gate's questions: which samples does it still want, and what is its decision?"""

from collections.abc import Collection, Iterator
from functools import cached_property

from ragas_action.gate import figures, limits, resources, rows, samples
from ragas_action.gate.asks import Ask
from ragas_action.gate.pairing import pair_up
from ragas_action.gate.regressions import Regressions, find_regressions
from ragas_action.gate.series import Series, mean_change
from ragas_action.result.findings import Decision, Finding, Findings
from ragas_action.result.metrics import MetricResult, Verdict
from ragas_action.result.rows import Cell
from ragas_action.suite import changes
from ragas_action.suite.plan import Plan, Purpose, Samples, Sampling

_GRAVEST_FIRST: tuple[Verdict, ...] = ("fail", "error", "inconclusive", "pass")
"""A regression stands, whatever a few rows without a score might have shown."""


class Gate:
    """The gate's view of a run at one moment. Make a new one after adding samples."""

    def __init__(self, plan: Plan, taken: Samples, unavailable: Collection[str] = ()) -> None:
        """`unavailable` has the rows that were asked for and could not be run."""
        self.plan, self.samples, self._unavailable = plan, taken, unavailable

    def next_samples(self) -> list[Ask]:
        """The samples to take next. When there are none, the decision is final."""
        plan = self.plan
        if first := [key for key in plan.rows if key not in self.samples and key not in self._unavailable]:
            return [Ask("first", key) for key in first]
        if not plan.sampling.can_ask or (plan.shards == 1 and limits.too_many_unscored(self._series)):
            return []
        asks = list(self._regressions.asks)
        is_recording = plan.purpose is Purpose.RECORD and plan.sampling is Sampling.LIVE
        if is_recording:
            asks += samples.new_levels(self._series)
        # Rows are timed last, when nothing else of this run keeps the machine busy.
        asks = asks or resources.timings_wanted(self._resources, plan, self.samples)
        if is_recording and plan.rules.tests and not asks:
            asks = samples.missing(plan, self.samples, self._carried)
        return list({ask[:3]: ask for ask in sorted(asks)}.values())

    def with_samples(self, row: str, metric: str, cell: Cell) -> Cell:
        """The cell as the next baseline keeps it, with the baseline's samples that still apply and its
        own.
        """
        earlier, collapsed = self._carried.get((row, metric)) or (cell.earlier, cell.collapsed)
        if not cell.further and (earlier, collapsed) == (cell.earlier, cell.collapsed):
            return cell
        further = [sample for sample in cell.further if sample is not None]
        return cell.replace(earlier=[*earlier, *further], further=[], collapsed=collapsed)

    def decide(self) -> Decision:
        plan, regressions = self.plan, self._regressions
        found = limits.too_many_unscored(self._series) or self._gravest_first(self._findings())
        verdict = found[0].verdict if found else "pass"
        if verdict == "inconclusive" and plan.rules.inconclusive != plan.head.rules.inconclusive:
            verdict = "fail"  # the result records the head's setting, by which it would exit 0
        broke = [move for move in regressions.drops if move.confirmed]
        broken_rows = {move.pair.row for move in broke}
        fixed = [move for move in regressions.rises if move.confirmed and move.pair.row not in broken_rows]
        return Decision(
            verdict=verdict,
            metrics={series.name: self._metric_result(series, found) for series in self._series},
            resources={each.name: each.result(found) for each in self._resources if each.values},
            findings=Findings(
                reasons=found,
                broke=rows.furthest_first(broke),
                fixed=rows.furthest_first(fixed),
                changes=changes.edits(plan, self.samples),
                slices=figures.slices(plan.sampled(self.samples, "head"), self._series, found),
                fell=figures.moves(regressions.drops),
                rose=figures.moves(regressions.rises),
                flaky=figures.flaky(self._series, reruns=plan.sampling.has_reruns),
            ),
        )

    @cached_property
    def _series(self) -> list[Series]:
        return pair_up(self.plan, self.samples)

    @cached_property
    def _carried(self) -> dict[tuple[str, str], samples.Carried]:
        return dict(samples.carried(self.plan, self.samples, self._series))

    @cached_property
    def _regressions(self) -> Regressions:
        return find_regressions(self._series, self.plan)

    @cached_property
    def _resources(self) -> list[resources.Measured]:
        return resources.measure(self.plan, self.samples)

    def _findings(self) -> Iterator[Finding]:
        old_metrics = self.plan.baseline.metrics if self.plan.baseline else {}
        yield from self._regressions.findings
        yield from limits.check_unscored(self._series)
        for series in self._series:
            yield from limits.check_limits(series)
            yield from figures.remarks(series, old_metrics.get(series.name))
            if series.still_collapsed and series.gated:
                yield Finding(code="baseline_collapsed", verdict="inconclusive", metric=series.name)
        for resource in self._resources:
            yield from resource.findings()
        yield from changes.loosened_rules(self.plan)
        yield from limits.check_coverage(self._series, self.plan, self.samples)

    def _gravest_first(self, found: Iterator[Finding]) -> list[Finding]:
        """The findings in order. Among those with one verdict, the metric that dropped most leads."""
        change = {series.name: round(mean_change(series.pairs), 9) for series in self._series if series.moved}
        return sorted(found, key=lambda f: (_GRAVEST_FIRST.index(f.verdict), change.get(f.metric, 0.0)))

    def _metric_result(self, series: Series, found: list[Finding]) -> MetricResult:
        """A finding on the rows as a whole belongs to each metric on which one of them broke."""
        broke_here = any(move.confirmed and move.series is series for move in self._regressions.drops)
        own = (f for f in found if f.metric == series.name or (broke_here and f.rows and not f.metric))
        verdict: Verdict = next((finding.verdict for finding in own), "pass")
        return figures.metric_result(series, self.plan, verdict, found)
