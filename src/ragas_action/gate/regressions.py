"""Runs the tests for regressions, and says what they found or which samples they still want."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from ragas_action.gate import means, policy, rows, single_run, stats
from ragas_action.gate.asks import Ask
from ragas_action.gate.means import MeanTest
from ragas_action.gate.rows import DROP, RISE, FarMove
from ragas_action.gate.series import Series
from ragas_action.result.findings import Finding
from ragas_action.suite.plan import Plan


@dataclass
class Regressions:
    means: list[MeanTest] = field(default_factory=list)
    drops: list[FarMove] = field(default_factory=list)
    rises: list[FarMove] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    asks: list[Ask] = field(default_factory=list)
    """While there are any, the findings are not final."""


def find_regressions(all_series: Sequence[Series], plan: Plan) -> Regressions:
    """Checks apply like limits, so they hold even where the tests are turned off."""
    rules, has_baseline = plan.rules, plan.baseline is not None
    tested = [series for series in all_series if rules.tests and not series.metric.check]
    gated = [series for series in all_series if series.gated and (rules.tests or series.metric.check)]
    found = Regressions(
        drops=rows.far_moves(gated, DROP, has_baseline=has_baseline),
        rises=rows.far_moves(gated, RISE, has_baseline=has_baseline),
    )
    if plan.sampling.has_reruns:
        found.means = means.check_means(tested, plan, rules.min_effect)
        _with_reruns(found, all_series, plan)
    else:
        found.means = single_run.check_means(tested, rules.min_effect)
        _without_reruns(found, all_series)
    for test in found.means:
        found.asks += test.asks(plan)
        found.findings += test.findings()
    if plan.can_rejudge and not found.asks:
        found.asks += [ask for move in found.drops if move.confirmed for ask in move.asks_to_rejudge()]
    return found


def _with_reruns(found: Regressions, all_series: Sequence[Series], plan: Plan) -> None:
    is_shard = plan.shards > 1
    # Once a mean has failed the run, rows are re-run only to name those that broke.
    decided = not is_shard and any(test.outcome == "dropped" for test in found.means)
    most = policy.FEW_RERUNS if decided else policy.MOST_RERUNS
    found.asks += rows.confirm(found.drops, all_series, plan, most=most)
    drops = [move for move in found.drops if move.confirmed]
    # Rises are re-run only where there will be something to weigh them against.
    traded = (move for move in drops if move.is_weighed)
    if is_shard or any(move.reruns >= min(most, 8) or not found.asks for move in traded):
        found.asks += rows.confirm(found.rises, all_series, plan, most=most)
    found.findings += rows.untraded(drops) + rows.weigh(drops, _gain(found))
    found.means = [kept for test in found.means if (kept := _beside_rows(test, drops))]
    if lost := [move for move in found.drops if move.unscorable]:
        found.findings.append(rows.finding("unscored_rows_matter", "error", lost, lost[0].series.name))


def _beside_rows(test: MeanTest, drops: Sequence[FarMove]) -> MeanTest | None:
    """A doubtful drop is no news where the rows that broke explain it, and no chance where nothing is."""
    if test.outcome != "doubtful":
        return test
    explained = sum(move.size for move in drops if move.series is test.series) / len(test.series.pairs)
    if -test.change - explained < policy.VISIBLE - policy.TOLERANCE:
        return None
    return replace(test, outcome="dropped") if test.series.is_deterministic else test


def _gain(found: Regressions) -> float:
    """The confirmed rises; for a mean that rose by more than chance, all that its rows gained."""
    rises = (move for move in found.rises if move.confirmed and not move.series.metric.check)
    gains = stats.by_unit((move.series.name, move.size) for move in rises)
    for test in found.means:
        if test.outcome == "rose" and test.series.gated:
            broke = {move.pair.row for move in found.drops if move.confirmed and move.series is test.series}
            pairs = (pair for pair in test.pairs if not (pair.row in broke or not pair.can_gain))
            gained = sum(pair.first - stats.mean(pair.before) for pair in pairs)
            gains[test.series.name] = max(gains.get(test.series.name, 0.0), gained)
    return sum(gains.values())


def _without_reruns(found: Regressions, all_series: Sequence[Series]) -> None:
    """One sample cannot tell a broken row from noise, unless the other rows stood still."""
    drops = [move for move in found.drops if not single_run.is_flaky(move.pair)]

    def stand_alone(moves: Sequence[FarMove]) -> bool:
        return single_run.is_deterministic(all_series, apart_from={move.pair.row for move in moves})

    traded = [move for move in drops if move.is_weighed]
    critical = [move for move in traded if move.pair.planned.critical]
    doubted = set() if stand_alone(critical) else set(critical)
    for move in drops:
        move.confirmed = move.is_never_traded and move not in doubted
    found.findings += rows.untraded([move for move in drops if move.confirmed])
    if doubted:
        name = critical[0].series.name
        found.findings.append(rows.finding("critical_row_may_have_broken", "inconclusive", critical, name))
    loss = sum(move.size for move in traded) - sum(move.size for move in found.rises)
    if loss < policy.LOSS - policy.TOLERANCE:
        return
    if any(test.outcome == "dropped" for test in found.means) and stand_alone(traded + found.rises):
        for move in traded + found.rises:
            move.confirmed = True
        found.findings.append(rows.finding("rows_broke", "fail", traded))
    elif stand_alone([]):
        found.findings.append(rows.finding("rows_may_have_broken", "inconclusive", traded))
