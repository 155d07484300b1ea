"""The gate's findings, in words. Every report and the commit status start with `headline`.

The first line is one sentence. A figure in it is one of a table's, or counts the questions of a list.
"""

from ragas_action.report.ranking import Ranking
from ragas_action.report.tables import RISES, figures, has_dropped, limit_text, resource_lines, slice_line
from ragas_action.result.findings import Changes, Code, Finding
from ragas_action.result.metrics import MetricResult
from ragas_action.result.models import Result
from ragas_action.result.rows import ScoredRow
from ragas_action.text import LONGEST_TAG, count, line, listing, score

_TITLES = {"pass": "Passed", "inconclusive": "Inconclusive", "fail": "Blocked", "error": "Could not evaluate"}
_ABOUT_ROWS: tuple[Code, ...] = (
    "check_failed",
    "critical_row_broke",
    "rows_broke",
    "trade_off",
    "critical_row_may_have_broken",
    "rows_may_have_broken",
    "gain_with_cost",
)
_NAMED = 2
"""The first line names at most this many metrics."""
_LOOSENED = {
    "tests": "The tests for regressions were turned off.",
    "ask_again": "Rows whose scores changed are no longer re-run.",
    "inconclusive": "An inconclusive run no longer blocks the merge.",
    "target": "The target was removed, so the dataset's own answers are scored, not the application's.",
    "target.file": "The answers now come from a file, in place of a run of the application.",
}
_CAUSES: dict[Code, str] = {
    "below_min": "{metric} is {current}, below its minimum of {limit}",
    "above_max": "{metric} is {current}, above its maximum of {limit}",
    "over_max_drop": "{metric} {dropped}, more than its `max_drop` allows",
    "mean_dropped": "{metric} {dropped}",
    "mean_may_have_dropped": "{metric} {dropped}, which could be chance",
    "check_failed": "{metric} fails on {questions}",
    "critical_row_broke": "{metric} broke on {critical}",
    "critical_row_may_have_broken": "{metric} {worse} on {critical}, which could be chance",
}
"""The findings that a list or a table shows, so that only the first line needs their words."""
_REMARKS: dict[Code, str] = {
    "retrieval_slipped": "Retrieval got worse on {questions} with an answer that is no worse: {ids}",
    "not_compared": "{metric} could be compared on too few of the baseline's questions",
    "no_baseline": "the default branch's job has failed to record a baseline",
    "metric_corrected": "This release corrects {metric}, so its old scores are not used. Look at its limits",
    "judge_drifted": "{metric} now rates the baseline's own answers {value} worse, which is allowed for",
    "model_drifted": "{metric} is now {value} worse on the baseline's own requests, so the model has drifted",
    "drifted_from_best": "{metric} has drifted {value} from its best level on the default branch",
    "baseline_collapsed": "{metric} collapsed on the default branch, and is still as low",
    "outage_ignored": "{metric} collapsed in the baseline, as in an outage, so its level before that is used",
    "too_many_unscored": "{metric} has no score for {unscored} of {total}, too many to decide",
    "unscored_rows_matter": "{metric} has no score for {rows} that could change the outcome",
    "limit_without_value": "{metric} has a limit, but no row has a value for it",
    "nothing_scored": "No row has a score",
}
"""The findings that nothing else shows, so that each gets a sentence."""


def headline(result: Result) -> str:
    """Such as "Blocked: 5 questions broke on cites."."""
    return f"{title(result)}: {result.reason}" if result.reason else title(result)


def title(result: Result) -> str:
    if result.verdict == "error":
        return _TITLES["error"]
    if result.run.shard:
        return "Partial"
    reasons = result.findings.reasons
    is_trade_off = result.verdict == "inconclusive" and reasons and reasons[0].code == "trade_off"
    word = "Trade-off" if is_trade_off else _TITLES[result.verdict]
    if result.run.not_run:
        return f"{word} after {len(result.rows):,} of {len(result.rows) + result.run.not_run:,} rows"
    if result.run.part:
        return f"{word} on a part of the set"
    if result.verdict == "pass" and scores_stored_answers(result):
        return f"{word}, but the application was not run"
    return word


def scores_stored_answers(result: Result) -> bool:
    """Whether the scores are of stored answers that the change left alone, and so no test of it."""
    return result.run.target is None and result.run.config is not None and not any(map(_changed, result.rows))


def _changed(row: ScoredRow) -> bool:
    old = row.before or row
    return (old.response_digest, old.context_digests) != (row.response_digest, row.context_digests)


def reason(result: Result) -> str:
    """The sentence that follows the title: the verdict's main cause."""
    findings, ranking = result.findings.reasons, Ranking(result)
    if result.verdict == "pass":
        return f"{_why_it_passed(result, ranking)}."
    causes = [each for each in findings if each.verdict == findings[0].verdict and each.code != "out_of_date"]
    said = [_main_cause(causes, result, ranking)] if causes else []
    if stale := len(result.documents.out_of_date):
        said.append(f"{count(stale, 'question')} {'is' if stale == 1 else 'are'} out of date")
    return f"{', and '.join(said)}."


def remarks(result: Result) -> list[str]:
    """A sentence for each finding that neither the first line, a list nor a table tells."""
    codes = _REMARKS.keys() - {"retrieval_slipped"} if result.verdict == "fail" else _REMARKS.keys()
    said = (sentence(each, result) for each in result.findings.reasons if each.code in codes)
    return [f"{text}." for text in said if text not in result.reason]


def _main_cause(causes: list[Finding], result: Result, ranking: Ranking) -> str:
    """The questions that broke say most, unless so many did that only the mean's drop was confirmed."""
    of_rows = next((cause for code in _ABOUT_ROWS for cause in causes if cause.code == code), None)
    of_mean = next((cause for cause in causes if cause.code == "mean_dropped" and cause.tag is None), None)
    if not (of_rows and ranking.broken):
        return sentence(causes[0], result)
    worse = count(len(ranking.broken), "question")
    if of_rows.metric and len(of_rows.rows) == len(ranking.broken):
        return sentence(of_rows, result)
    if of_rows.code == "trade_off":
        return f"{worse} got worse, and {len(ranking.better) or 'others'} got better"
    if of_rows.verdict != "fail":
        return f"{worse} got worse, which could be chance"
    is_counted = all(ranked.is_confirmed for ranked in ranking.broken)
    if of_mean and not is_counted and has_dropped(result.metrics[of_mean.metric]):
        return sentence(of_mean, result)
    faults = {ranked.fault for ranked in ranking.broken}
    if len(faults) == 1 and (word := faults.pop()):
        return f"{count(len(ranking.broken), 'answer')} {'is' if len(ranking.broken) == 1 else 'are'} {word}"
    names = list(dict.fromkeys(ranked.shifts[0].name for ranked in ranking.broken))
    return f"{worse} broke on {listing(names)}" if len(names) <= _NAMED else f"{worse} broke"


def _why_it_passed(result: Result, ranking: Ranking) -> str:
    """What the change gained and cost, and the first thing that makes the pass worth less."""
    news = _gain_and_cost(result, ranking)
    if edits := _test_edits(result.findings.changes):
        return f"{news}, and {edits}" if news else edits
    news = news or _no_news(result)
    if accepted := len(result.trailers.accepted):
        return f"{news}, apart from {count(accepted, 'accepted question')}"
    for finding in result.findings.reasons:
        if finding.code == "resource_rose":
            return f"{news}, but {sentence(finding, result)}"
        if finding.code == "model_drifted":
            return f"{news}, but the model has drifted"
    return news


def _gain_and_cost(result: Result, ranking: Ranking) -> str:
    better, worse = len(ranking.better), len(ranking.broken)
    gain = f"{count(better, 'question')} got better" if better else ""
    if ranking.improved and not (better and worse):
        name = ranking.improved[0]
        shown = figures(result, name)
        gain = f"{name} improved from {shown.baseline} to {shown.current}"
    if gain and worse:
        return f"{gain} and {worse:,} got worse"
    return f"{count(worse, 'question')} got a little worse" if worse else gain


def _no_news(result: Result) -> str:
    metrics, findings = result.metrics.values(), result.findings
    if not any(metric.paired for metric in metrics):
        return (
            "no score can be compared yet" if result.baseline else "there is no baseline to compare with yet"
        )
    if not (findings.fell or findings.rose or any(metric.delta or metric.detectable for metric in metrics)):
        return "no score changed"
    return "no significant drop" if result.gate.tests else "no limit or check failed"


def _test_edits(changes: Changes) -> str:
    counted = {"edits": changes.edited, "removes": changes.removed}
    said = [f"{verb} {count(len(rows), 'question')}" for verb, rows in counted.items() if rows]
    if changes.added:
        said.append(f"adds {count(len(changes.added), 'question')}{right_and_wrong(changes)}")
    if not said and (names := changes.redefined + changes.incomparable):
        said.append(f"redefines {listing(names) if len(names) <= _NAMED else 'several metrics'}")
    return f"this change {listing(said)}" if said else ""


def right_and_wrong(changes: Changes) -> str:
    """How the new questions are answered, to follow their count."""
    right, wrong = len(changes.added_right), len(changes.added_wrong)
    return f" ({right:,} answered rightly, {wrong:,} wrongly)" if right or wrong else ""


def metric_reason(name: str, result: Result) -> str:
    """A clause that reads on from the metric's name; empty for a plain pass."""
    metric = result.metrics[name]
    for finding in result.findings.reasons:
        if finding.metric == name and finding.verdict == metric.verdict != "pass":
            return sentence(finding, result).removeprefix(f"{name} ")
    if rows := [move.row for move in result.findings.fell if move.metric == name and move.repeated]:
        return f"got worse on {count(len(rows), 'question')}"
    if name in result.findings.changes.incomparable:
        return "was not compared, since its judge or definition changed"
    return "" if metric.scored or metric.unscored else "applies to no row"


def loosened(finding: Finding) -> str:
    """A sentence on a rule that the change makes easier to pass."""
    setting, metric = finding.setting, finding.metric
    if setting == "critical":
        return f"The critical mark was taken off {count(len(finding.rows), 'row')}."
    if setting == "gate":
        return f"{metric} is now only reported."
    if finding.limit is None:
        return _LOOSENED[setting]
    rule = f"The {setting} of {metric}" if metric else f"`gate.{setting}`"
    if finding.value is None:
        return f"{rule}, {finding.limit:g}, was removed."
    return f"{rule} went from {finding.limit:g} to {finding.value:g}."


def sentence(finding: Finding, result: Result) -> str:
    """One finding, with no full stop."""
    if finding.code in RISES:
        return _of_resource(finding, result)
    if finding.code == "not_compared" and not finding.metric:
        return "the application was not run, since this change removes its `target`"
    if finding.code == "not_compared" and finding.setting:
        return (
            f"{finding.metric} has a new judge or definition, and the old one could not check the new answers"
        )
    metric, rows = result.metrics.get(finding.metric, MetricResult()), len(finding.rows)
    worse = "worsened" if metric.lower_is_better else "dropped"
    return (
        (_CAUSES | _REMARKS)
        .get(finding.code, "{questions} got worse")
        .format(
            metric=finding.metric,
            current=figures(result, finding.metric).current,
            limit=limit_text(finding.limit or 0),
            value=score(finding.value),
            worse=worse,
            dropped=worse + _drop(finding, result),
            questions=count(rows, "question"),
            critical=count(rows, "critical question"),
            ids=listing([line(row, 40) for row in finding.rows[:5]], total=rows),
            rows=count(rows, "row"),
            unscored=f"{rows:,}",
            total=count(int(finding.limit or 0), "row"),
        )
    )


def _drop(finding: Finding, result: Result) -> str:
    """The words after "dropped". A table shows no drop that is due to refusals or to removed rows."""
    metric = result.metrics.get(finding.metric, MetricResult())
    for part in result.findings.slices:
        if (part.tag, part.metric) == (finding.tag, finding.metric) and has_dropped(metric, part):
            tagged = slice_line(part)
            tag = line(part.tag, LONGEST_TAG)
            return f" from {tagged.baseline} to {tagged.current} on the questions tagged {tag}"
    if finding.tag is not None:
        return f" on the questions tagged {line(finding.tag, LONGEST_TAG)}"
    if has_dropped(metric):
        shown = figures(result, finding.metric)
        return f" from {shown.baseline} to {shown.current}"
    return " once refusals, missing scores and removed rows are counted"


def _of_resource(finding: Finding, result: Result) -> str:
    shown = resource_lines(result).get(finding.metric)
    if shown is None:  # the figure is known only of rows that the change removes
        return f"{finding.metric} rose"
    if finding.setting == "max":
        return f"{shown.name.lower()} reached {shown.current}, which is over the limit"
    over = ", which is over the limit" if finding.setting else ""
    return f"{shown.name.lower()} rose from {shown.baseline} to {shown.current}{over}"
