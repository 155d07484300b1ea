"""The gate's questions: which samples does it still want, and what is its decision?"""

from collections.abc import Collection, Iterator
from functools import cached_property

from ragas_action.gate import figures, limits, moves, resources, stages
from ragas_action.gate.asks import Ask, merged
from ragas_action.gate.history import NextBaseline
from ragas_action.gate.pairing import pair_up
from ragas_action.gate.regressions import Regressions
from ragas_action.gate.series import Series, mean_change
from ragas_action.result.findings import Decision, Finding, Findings
from ragas_action.result.metrics import MetricResult, Verdict
from ragas_action.suite import changes
from ragas_action.suite.plan import Plan, Purpose, Samples, Sampling

_GRAVEST_FIRST: tuple[Verdict, ...] = ("fail", "error", "inconclusive", "pass")
"""A regression stands, whatever a few rows without a score might have shown."""


class Gate:
    """The gate's view of a run at one moment. Make a new one after adding samples."""

    def __init__(self, plan: Plan, samples: Samples, unavailable: Collection[str] = ()) -> None:
        """`unavailable` has the rows that were asked for and could not be run."""
        self.plan, self.samples, self._unavailable = plan, samples, unavailable

    def next_samples(self) -> list[Ask]:
        """The samples to take next. When there are none, the decision is final."""
        plan, waiting = self.plan, self._waiting
        if waiting and not (self.samples and stages.may_have_failed(self._regressions)):
            return self._first_samples()
        if not plan.sampling.can_ask or (plan.shards == 1 and limits.too_many_unscored(self._series)):
            return self._first_samples()
        asks = self.next_baseline.new_levels() if self._records_live else []
        asks = asks or self._regressions.asks()
        if waiting and not asks:
            return [] if stages.has_failed(self._regressions) else self._first_samples()
        # Rows are timed last, when nothing else of this run keeps the machine busy.
        return merged(asks or resources.timings_wanted(self._resources, plan, self.samples))

    def spare_samples(self) -> list[Ask]:
        """The further samples that the next baseline should have. It can do without them."""
        return list(self.next_baseline.lacking()) if self._records_live and self.plan.rules.tests else []

    @cached_property
    def next_baseline(self) -> NextBaseline:
        return NextBaseline(self._series, self.plan, self.samples)

    @property
    def _records_live(self) -> bool:
        return self.plan.purpose is Purpose.RECORD and self.plan.sampling is Sampling.LIVE

    @property
    def not_run(self) -> int:
        """How many of the head's rows have no sample."""
        return sum(self.plan.rows[key].origin == "head" for key in self._waiting)

    def blamed(self) -> list[tuple[str, str]]:
        """The row and the metric of each score that broke, the worst first."""
        broke = self._regressions.broke()
        broke.sort(key=lambda move: (not move.confirmed, -move.size, move.pair.row))
        return [(move.pair.row, move.series.name) for move in broke]

    def decide(self) -> Decision:
        """The verdict on the samples so far, which is that of the gravest finding."""
        plan, regressions = self.plan, self._regressions
        found = limits.too_many_unscored(self._series) or self._gravest_first(self._findings())
        verdict = found[0].verdict if found else "pass"
        if verdict == "inconclusive" and plan.rules.inconclusive != plan.head.rules.inconclusive:
            verdict = "fail"  # the result records the head's setting, by which it would exit 0
        broke = moves.furthest_first(regressions.broke())
        fixed = moves.furthest_first(regressions.fixed())
        rows = [] if self.not_run else plan.sampled(self.samples, "head")  # some rows' means are not shown
        return Decision(
            verdict=verdict,
            metrics={series.name: self._metric_result(series, found) for series in self._series},
            resources={each.name: each.result(found) for each in self._resources if each.values},
            findings=Findings(
                reasons=found,
                broke=broke,
                fixed=[row for row in fixed if row not in broke],
                changes=changes.edits(plan, self.samples),
                slices=figures.slices(rows, self._series, found),
                fell=figures.moves(regressions.drops),
                rose=figures.moves(regressions.rises),
                flaky=figures.flaky(self._series, reruns=plan.sampling.has_reruns),
            ),
        )

    @cached_property
    def _series(self) -> list[Series]:
        return pair_up(self.plan, self.samples)

    @cached_property
    def _waiting(self) -> list[str]:
        """The rows that have not been run, and still could be."""
        return [key for key in self.plan.rows if key not in self.samples and key not in self._unavailable]

    def _first_samples(self) -> list[Ask]:
        rows = stages.next_rows(self.plan, self._waiting, self._series) if self._waiting else []
        return [Ask("first", key) for key in rows]

    @cached_property
    def _regressions(self) -> Regressions:
        return Regressions(self._series, self.plan)

    @cached_property
    def _resources(self) -> list[resources.Measured]:
        return resources.measure(self.plan, self.samples)

    def _findings(self) -> Iterator[Finding]:
        old_metrics = self.plan.baseline.metrics if self.plan.baseline else {}
        yield from self._regressions.findings()
        if slipped := self._regressions.slipped():
            yield Finding(code="retrieval_slipped", verdict="pass", rows=slipped)
        if out_of_date := self.plan.documents.out_of_date:
            yield Finding(code="out_of_date", verdict="fail", rows=[stale.id for stale in out_of_date])
        yield from changes.loosened_rules(self.plan)
        if self.not_run:  # it stopped early, and the mean of some rows is held to no limit
            return
        yield from limits.check_unscored(self._series)
        for series in self._series:
            yield from limits.check_limits(series)
            yield from figures.remarks(series, old_metrics.get(series.name))
            is_mostly_down = sum(pair.is_still_down for pair in series.pairs) > len(series.pairs) / 2
            if series.gated and (is_mostly_down or series.failures_moved):
                yield Finding(code="baseline_collapsed", verdict="inconclusive", metric=series.name)
        for resource in self._resources:
            yield from resource.findings()
        yield from limits.check_coverage(self._series, self.plan, self.samples)

    def _gravest_first(self, found: Iterator[Finding]) -> list[Finding]:
        """The findings in order. Among those with one verdict, the metric that dropped most leads."""
        change = {series.name: round(mean_change(series.pairs), 9) for series in self._series if series.moved}
        return sorted(found, key=lambda f: (_GRAVEST_FIRST.index(f.verdict), change.get(f.metric, 0.0)))

    def _metric_result(self, series: Series, found: list[Finding]) -> MetricResult:
        """The metric's figures, and the verdict of its gravest finding.

        A finding on the rows as a whole belongs to each metric on which one of them broke.
        """
        broke_here = any(move.confirmed and move.series is series for move in self._regressions.drops)

        def belongs(finding: Finding) -> bool:
            if finding.metric:
                return finding.metric == series.name
            is_on_answers = finding.code not in ("retrieval_slipped", "out_of_date")
            return broke_here and is_on_answers and bool(finding.rows)

        verdict: Verdict = next((finding.verdict for finding in found if belongs(finding)), "pass")
        return figures.metric_result(series, self.plan, verdict, found, is_whole=not self.not_run)
