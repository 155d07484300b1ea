"""The gate's two questions: which samples does it still want, and what is its decision?"""

from collections.abc import Sequence
from dataclasses import replace

from ragas_action.config.gate import GateSettings
from ragas_action.gate import figures, limits, policy, resources, rows, samples, suite_changes
from ragas_action.gate.pairing import pair_up
from ragas_action.gate.regressions import Regressions, find_regressions
from ragas_action.gate.scores import Ask, Scores
from ragas_action.gate.series import Series, mean_change
from ragas_action.result.findings import Changes, Decision, Finding, Findings
from ragas_action.result.metrics import MetricResult, Verdict
from ragas_action.result.models import Result

_GRAVEST_FIRST: tuple[Verdict, ...] = ("fail", "error", "inconclusive", "pass")
"""A regression stands, whatever a few rows without a score might have shown."""


def next_samples(scores: Scores, baseline: Result | None) -> list[Ask]:
    """Take these samples, add them to the rows, and call it again until it wants none."""
    rules = _rules(scores, baseline)
    scores = replace(scores, can_rerun=scores.can_rerun and rules.ask_again)
    if not (scores.can_rerun or scores.can_rejudge):
        return []
    all_series = pair_up(scores, baseline)
    if scores.shards == 1 and limits.too_many_unscored(all_series):
        return []
    asks = find_regressions(all_series, scores, rules, has_baseline=baseline is not None).asks
    if scores.merged and scores.can_rerun:
        asks += samples.new_levels(all_series)
    # Rows are timed last, when nothing else of this run keeps the machine busy.
    asks = asks or resources.timings_wanted(resources.measure(scores, baseline), scores)
    return list({ask[:3]: ask for ask in sorted(asks)}.values())


def decide(scores: Scores, baseline: Result | None) -> Decision:
    rules = _rules(scores, baseline)
    scores = replace(
        scores, was_rerun=scores.can_rerun or scores.was_rerun, can_rerun=False, can_rejudge=False
    )
    all_series = pair_up(scores, baseline)
    old_metrics = baseline.metrics if baseline else {}
    regressions = find_regressions(all_series, scores, rules, has_baseline=baseline is not None)
    measured = resources.measure(scores, baseline)

    found = [*regressions.findings, *limits.check_unscored(all_series)]
    for series in all_series:
        if not scores.part:
            found += limits.check_limits(series, None if scores.merged else old_metrics.get(series.name))
        found += figures.remarks(series, old_metrics.get(series.name))
        if series.still_collapsed and series.gated:
            found.append(Finding(code="baseline_collapsed", verdict="inconclusive", metric=series.name))
    found += [finding for resource in measured for finding in resource.findings()]
    if baseline:
        found += suite_changes.loosened(scores, baseline)
        if rules.tests and not scores.merged:
            found += limits.check_coverage(all_series, scores, baseline)
    found = limits.too_many_unscored(all_series) or _gravest_first(found, all_series)

    verdict = found[0].verdict if found else "pass"
    if verdict == "inconclusive" and rules.inconclusive != scores.rules.inconclusive:
        verdict = "fail"  # the result's own setting, which the change loosened, would let it through
    reach = figures.Reach(len(all_series), scores.was_rerun and rules.ask_again, rules.min_effect)
    return Decision(
        verdict=verdict,
        metrics=_metrics(all_series, old_metrics, found, regressions, reach),
        resources={each.name: resources.resource_result(each, found) for each in measured if each.values},
        findings=Findings(
            reasons=found,
            broke=rows.furthest_first([move for move in regressions.drops if move.confirmed]),
            fixed=_fixed(regressions),
            changes=suite_changes.changes(scores, baseline) if baseline else Changes(),
            slices=figures.slices(scores, all_series, found),
            fell=figures.moves(regressions.drops),
            rose=figures.moves(regressions.rises),
            flaky=figures.flaky(all_series, reruns=reach.reruns),
        ),
    )


def _rules(scores: Scores, baseline: Result | None) -> GateSettings:
    return policy.strictest(scores.rules, baseline.gate) if baseline and not scores.merged else scores.rules


def _gravest_first(found: list[Finding], all_series: Sequence[Series]) -> list[Finding]:
    """Among equals, the metric that dropped most leads."""
    change = {series.name: round(mean_change(series.pairs), 9) for series in all_series if series.moved}
    return sorted(found, key=lambda f: (_GRAVEST_FIRST.index(f.verdict), change.get(f.metric, 0.0)))


def _fixed(regressions: Regressions) -> list[str]:
    broke = {move.pair.row for move in regressions.drops if move.confirmed}
    return rows.furthest_first([m for m in regressions.rises if m.confirmed and m.pair.row not in broke])


def _metrics(
    all_series: Sequence[Series],
    old_metrics: dict[str, MetricResult],
    found: list[Finding],
    regressions: Regressions,
    reach: figures.Reach,
) -> dict[str, MetricResult]:
    """A finding on the rows as a whole belongs to each metric on which one of them broke."""
    broken = {move.series.name for move in regressions.drops if move.confirmed}
    metrics = {}
    for series in all_series:
        name = series.name
        own = (f for f in found if f.metric == name or (not f.metric and f.rows and name in broken))
        verdict: Verdict = next((finding.verdict for finding in own), "pass")
        metrics[name] = figures.metric_result(series, old_metrics.get(name), verdict, found, reach)
    return metrics
