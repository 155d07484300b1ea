"""The gate's coded findings, in words. Every report and the commit status start with `headline`."""

from ragas_action.result.findings import Changes, Code, Decision, Finding
from ragas_action.result.metrics import MetricResult
from ragas_action.result.models import Result
from ragas_action.result.rows import ScoredRow
from ragas_action.text import count, decimals, duration, line, listing, money, score

_TITLES = {"pass": "Passed", "inconclusive": "Inconclusive", "fail": "Blocked", "error": "Could not evaluate"}
_ABOUT_ROWS: tuple[Code, ...] = ("rows_broke", "rows_may_have_broken", "trade_off", "gain_with_cost")
_REMARKS: tuple[Code, ...] = (
    "drifted_from_best",
    "judge_drifted",
    "model_drifted",
    "outage_ignored",
    "metric_corrected",
    "check_known_to_fail",
)
_IN_EVERY_HEADLINE: tuple[Code, ...] = ("resource_rose", "resource_over_limit", "out_of_date")
_CLAUSES = 2
_NAMED = 3
_LOOSENED = {
    "tests": "The tests for regressions were turned off.",
    "ask_again": "Rows whose scores changed are no longer re-run.",
    "inconclusive": "An inconclusive run no longer blocks the merge.",
    "target": "The target was removed, so the dataset's own answers are scored, not the application's.",
    "target.file": "The answers now come from a file, in place of a run of the application.",
}


def headline(result: Result) -> str:
    """Such as "Blocked: 5 questions broke on cites (in 16 of 16 re-runs), 1 was fixed."."""
    return f"{title(result)}: {result.reason}" if result.reason else title(result)


def title(result: Result) -> str:
    if result.verdict == "error":
        return _TITLES["error"]
    if result.run.shard:
        return "Partial"
    reasons = result.findings.reasons
    is_trade_off = result.verdict == "inconclusive" and reasons and reasons[0].code == "trade_off"
    word = "Trade-off" if is_trade_off else _TITLES[result.verdict]
    if result.run.part:
        return f"{word} on a part of the set"
    return (
        f"{word}, but the application was not run" if result.verdict == "pass" and not_run(result) else word
    )


def not_run(result: Result) -> bool:
    """Whether the scores are of stored answers that the change left alone, and so no test of it."""
    return result.run.target is None and result.run.config is not None and not any(map(_changed, result.rows))


def _changed(row: ScoredRow) -> bool:
    old = row.before
    return old is not None and (old.response_digest, old.context_digests) != (
        row.response_digest,
        row.context_digests,
    )


def remarks(result: Result) -> list[str]:
    """A sentence for each finding that informs, and that the headline leaves out."""
    told = [finding for finding in result.findings.reasons if finding.code in _REMARKS]
    clauses = [_with_subject(each, result.metrics) for each in told if each.code != "metric_corrected"]
    if corrected := [finding.metric for finding in told if finding.code == "metric_corrected"]:
        clauses.append(
            f"This release corrects {listing(corrected, 8)}: the old scores are not used, and any limits may "
            "need a look"
        )
    return [f"{line(clause)}." for clause in clauses if clause not in result.reason]


def reason(decision: Decision, *, has_baseline: bool) -> str:
    """The sentence that follows the title."""
    findings = decision.findings.reasons
    causes = [finding for finding in findings if finding.verdict == decision.verdict != "pass"]
    causes = causes or [finding for finding in findings if finding.verdict == "inconclusive"]
    if decision.verdict == "error":
        return f"{_with_subject(causes[0], decision.metrics)}."
    rows = next((finding for finding in findings if finding.code in _ABOUT_ROWS), None)
    clauses = [_questions(rows, decision)] if rows and (causes or rows.code == "gain_with_cost") else []
    others = [cause for cause in causes if cause.code not in (*_ABOUT_ROWS, *_IN_EVERY_HEADLINE)]
    if rows and rows.verdict != "pass":  # a mean that dropped says the same as the questions that broke
        others = [cause for cause in others if cause.verdict == "fail" and cause.code != "mean_dropped"]
    # A failed check names the cause, where a count of questions only shows its extent.
    is_cause = bool(others) and others[0].code in ("check_failed", "critical_row_broke")
    if is_cause or (rows and rows.verdict != decision.verdict):
        clauses = _first_few(others, decision) + clauses
    else:
        clauses += _first_few(others, decision)
    if not (clauses or causes):
        clauses = [_all_is_well(decision, has_baseline), *_test_changed(decision.findings.changes)]
        drift = [finding for finding in findings if finding.code in ("model_drifted", "drifted_from_best")]
        clauses += [_with_subject(finding, decision.metrics) for finding in drift[:1]]
    if causes and not has_baseline and any(cause.code in ("below_min", "above_max") for cause in causes):
        clauses[-1] += ", on a first run with no baseline"
    clauses += [out_of_date(finding.rows) for finding in findings if finding.code == "out_of_date"]
    clauses += [_resource(finding) for finding in findings if finding.code == "resource_over_limit"]
    rises = [_resource(finding) for finding in findings if finding.code == "resource_rose"]
    return f"{'; '.join(clauses)}." + (f" Also, {' and '.join(rises)}." if rises else "")


def out_of_date(rows: list[str]) -> str:
    if len(rows) == 1:
        return "1 question is out of date, as this change edits the text that it rests on"
    return f"{len(rows):,} questions are out of date, as this change edits the text that they rest on"


def _first_few(causes: list[Finding], decision: Decision) -> list[str]:
    """One clause for each kind of cause, for its gravest metric."""
    kinds: dict[Code, list[Finding]] = {}
    for cause in causes:
        kinds.setdefault(cause.code, []).append(cause)
    clauses = []
    for first, *rest in list(kinds.values())[:_CLAUSES]:
        more = sorted({cause.metric for cause in rest} - {first.metric})
        also = f", and likewise {listing(more, 2)}" if more else ""
        clauses.append(_with_subject(first, decision.metrics) + also)
    return clauses


def _questions(finding: Finding, decision: Decision) -> str:
    worse, better = count(len(finding.rows), "question"), len(decision.findings.fixed)
    if finding.code == "gain_with_cost":
        gains = f"{count(better, 'question')} got better" if better else _gains(decision)
        return f"{gains}, at the cost of {len(finding.rows):,} that got worse"
    verb = "broke" if finding.code == "rows_broke" else "got worse"
    how = _reruns(finding) or (" (not re-run)" if finding.code == "rows_may_have_broken" else "")
    told = _on_which_metrics(f"{worse} {verb}", finding, decision) + how
    if gone := len(set(finding.rows).intersection(decision.findings.changes.removed)):
        told += f", {'' if gone == len(finding.rows) else f'{gone:,} of '}which this change removes"
    if better:
        return f"{told}, {better:,} {'was' if better == 1 else 'were'} fixed"
    return f"{told}, while {gains}" if (gains := _gains(decision)) else told


def _on_which_metrics(questions: str, finding: Finding, decision: Decision) -> str:
    """The metrics are the cause where they are few. One whose whole mean dropped leads."""
    rows = set(finding.rows)
    fell = {move.metric for move in decision.findings.fell if move.row in rows and move.repeated is not False}
    names = [name for name, metric in decision.metrics.items() if name in fell and not metric.check]
    if not 0 < len(names) <= _NAMED:
        return questions
    dropped = (f.metric for f in decision.findings.reasons if f.code == "mean_dropped" and f.tag is None)
    # A mean has no `delta` where only rows that the change deletes dropped.
    if lead := next((name for name in dropped if name in names and decision.metrics[name].delta), None):
        metric = decision.metrics[lead]
        before, after = metric.paired_baseline or 0.0, metric.paired_mean or 0.0
        change = f"from {_number(before, after)} to {_number(after, before)}"
        return f"{lead} {_dropped(metric)} {change}; {questions}"
    return f"{questions} on {listing(names)}"


def _test_changed(changes: Changes) -> list[str]:
    """A pass is worth less where the change has edited the test, so the first line says so."""
    rows = len(changes.edited) + len(changes.removed)
    clauses = [f"this change edits or removes {count(rows, 'golden row')}"] if rows else []
    if added := len(changes.added_right + changes.added_wrong):
        outcome = f"{len(changes.added_right):,} answered rightly and {len(changes.added_wrong):,} wrongly"
        clauses.append(f"it adds {count(added, 'question')}, {outcome}")
    if changes.redefined:
        clauses.append(f"the judge or the code of {listing(changes.redefined, 2)} changed")
    if changes.incomparable:
        clauses.append(f"{listing(changes.incomparable, 2)} could not be compared")
    return clauses


def _gains(decision: Decision) -> str:
    gains = {name: metric.delta or 0 for name, metric in decision.metrics.items() if metric.improved}
    if len(gains) > _CLAUSES:
        return f"{len(gains)} metrics improved"
    return " and ".join(f"{name} improved by {_number(abs(delta))}" for name, delta in gains.items())


def _all_is_well(decision: Decision, has_baseline: bool) -> str:
    metrics, findings = decision.metrics.values(), decision.findings
    compared = max(metric.paired for metric in metrics)
    if not compared:
        scored = f"scored {count(max(metric.scored for metric in metrics), 'question')}"
        if any(metric.limits.min is not None or metric.limits.max is not None for metric in metrics):
            scored += " within the limits"
        lacking = "none of them comparable yet" if has_baseline else "with no baseline to compare with yet"
        return scored if findings.changes.removed else f"{scored}, {lacking}"
    questions = count(compared, "question")
    if not (findings.fell or findings.rose or any(metric.delta or metric.detectable for metric in metrics)):
        return f"no score changed on {questions}"
    small = next((f for f in findings.reasons if f.code == "rows_broke"), None)
    worse = f"{len(small.rows):,} got a little worse" if small else "no significant drop"
    if gains := _gains(decision):
        return f"{gains} over {questions}, and {worse}" if small else f"{gains} over {questions}"
    seen = [metric.detectable for metric in metrics if metric.gate and metric.detectable]
    sizes = " to ".join(dict.fromkeys(map(score, (min(seen), max(seen))))) if seen else ""
    reach = f" (a mean drop of {sizes} would have shown)" if sizes else ""
    return f"of {questions}, {worse}{reach}" if small else f"{worse} on {questions}{reach}"


def metric_reason(name: str, decision: Decision) -> str:
    """A clause that reads on from the metric's name; empty for a plain pass."""
    metric = decision.metrics[name]
    own = (f for f in decision.findings.reasons if f.metric == name and f.verdict == metric.verdict != "pass")
    if finding := next(own, None):
        return _predicate(finding, metric)
    if rows := [move.row for move in decision.findings.fell if move.metric == name and move.repeated]:
        return f"{_dropped(metric)} on {count(len(rows), 'question')} in every re-run"
    if name in decision.findings.changes.incomparable:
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


def _with_subject(finding: Finding, metrics: dict[str, MetricResult]) -> str:
    if finding.code == "nothing_scored":
        return "No row has a score"
    if finding.code == "not_compared" and not finding.metric:
        return "the application was not run, since this change removes its `target`"
    if finding.code == "no_baseline":
        return "there is no baseline to compare with, since the default branch's job fails to record one"
    if finding.code == "baseline_collapsed":
        return f"{finding.metric} collapsed on the default branch, and is still as low"
    if finding.code == "limit_without_value" and finding.metric not in metrics:
        return f"`resources.{finding.metric}` sets a limit, but the figure is known for no row"
    return f"{finding.metric} {_predicate(finding, metrics.get(finding.metric, MetricResult()))}"


def _predicate(finding: Finding, metric: MetricResult) -> str:
    value, limit, rows = finding.value or 0.0, finding.limit or 0.0, count(len(finding.rows), "question")
    tagged = f" on the questions tagged {line(finding.tag, 40)}" if finding.tag is not None else ""
    dropped = f"{_dropped(metric)} by {_number(value, limit)}{tagged}"
    critical = count(len(finding.rows), "critical question")
    match finding.code:
        case "below_min":
            return f"is {_number(value, limit)}, below its minimum of {limit:g}"
        case "above_max":
            return f"is {_number(value, limit)}, above its maximum of {limit:g}"
        case "over_max_drop":
            return f"{dropped}, more than the {limit:g} allowed"
        case "mean_dropped":
            return f"{dropped}, more than chance explains"
        case "mean_may_have_dropped":
            return f"{dropped}, which could be chance"
        case "critical_row_broke":
            return f"broke on {critical}{_reruns(finding)}"
        case "critical_row_may_have_broken":
            return f"{_dropped(metric)} on {critical}, which could be chance"
        case "check_failed":
            return f"fails on {rows}{_reruns(finding)}"
        case "check_known_to_fail":
            return f"is known to fail on {rows}, as on the baseline"
        case "not_compared" if finding.setting:
            changed = count(int(limit - value), "changed answer")
            return (
                f"has a new judge or definition, and the baseline holds no answers to compare {changed} with"
            )
        case "not_compared":
            return f"could be compared on only {value:,.0f} of the baseline's {count(int(limit), 'question')}"
        case "judge_drifted":
            return f"now rates the baseline's own answers {_number(value)} worse, which is allowed for"
        case "model_drifted":
            return f"is now {_number(value)} worse on the baseline's own requests, so the model has drifted"
        case "drifted_from_best":
            return f"has drifted {_number(value)} from its best level on the default branch"
        case "outage_ignored":
            return "collapsed in the baseline, as in an outage, so it is compared with its level before that"
        case "too_many_unscored":
            return f"has no score for {len(finding.rows):,} of {count(int(limit), 'row')}, too many to decide"
        case "unscored_rows_matter":
            return f"has no score for {count(len(finding.rows), 'row')} that could change the outcome"
        case "limit_without_value":
            return "has a limit, but no row has a value for it"
        case _:
            return f"{_dropped(metric)} on {rows}"


def _resource(finding: Finding) -> str:
    value, limit = finding.value or 0.0, finding.limit or 0.0
    subject, verb, shown = {
        "latency": ("latency (p95)" if finding.setting else "median latency", "is", duration),
        "tokens": ("tokens per question", "are", "{:,.0f}".format),
        "cost": ("cost per question", "is", money),
    }[finding.metric]
    if finding.setting == "max":
        return f"{subject} {verb} {shown(value)}, above the maximum of {shown(limit)}"
    times = (
        "" if not limit else f" {value / limit:.1f}x" if value >= 2 * limit else f" {value / limit - 1:.0%}"
    )
    return f"{subject} rose{times}, from {shown(limit)} to {shown(value)}"


def _reruns(finding: Finding) -> str:
    return f" (in {finding.reruns} of {count(finding.reruns, 're-run')})" if finding.reruns else ""


def _dropped(metric: MetricResult) -> str:
    return "worsened" if metric.lower_is_better else "dropped"


def _number(value: float, unlike: float = 0.0) -> str:
    return score(value, decimals((value, unlike)))
