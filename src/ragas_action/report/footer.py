"""The small print of a report: what was run, and what the judge cost."""

from typing import NamedTuple

from ragas_action.report.markup import Code, name
from ragas_action.result.models import Result
from ragas_action.result.run import Usage
from ragas_action.text import count, duration, line, money, score


class Fact(NamedTuple):
    label: str
    value: str


def footer(result: Result) -> str:
    """Size and spending, on one line."""
    parts = [count(len(result.rows), "row") if result.rows else "", _model_calls(result)]
    usage = result.usage
    parts.append(_paid(usage) or ("no judge calls" if result.run.judge else ""))
    if usage.calls_saved:
        parts.append(f"{count(usage.calls_saved, 'judge call')} reused at no cost")
    return " · ".join(filter(None, parts))


def facts(result: Result) -> list[Fact]:
    run, baseline, usage = result.run, result.baseline, result.usage
    scores = usage.scores_reused + usage.scores_computed
    reach = [f"{key} {score(each.detectable)}" for key, each in result.metrics.items() if each.detectable]
    found = [
        Fact("Smallest drop that would show", line(", ".join(reach))),
        Fact("Commit", name((run.commit or "")[:7])),
        Fact("Baseline", name(((baseline and baseline.commit) or "")[:7])),
        Fact("Baseline from", line(baseline.source, 200) if baseline else ""),
        Fact("Dataset", Code(line(run.dataset or "", 200))),
        Fact("Judge", name(run.judge or "")),
        Fact("Embeddings", name(run.embeddings or "")),
        Fact("Scores reused", f"{usage.scores_reused:,} of {scores:,}" if scores else ""),
        Fact("Retried requests", f"{usage.retries:,}" if usage.retries else ""),
        Fact("Time", duration(run.seconds) if run.seconds else ""),
        Fact("ragas-action", line(run.version, 40)),
    ]
    return [fact for fact in found if fact.value]


def _paid(usage: Usage) -> str:
    calls = [(usage.calls, "call"), (usage.embedding_calls, "embedding call")]
    if not any(number for number, _ in calls):
        return ""
    tokens = usage.input_tokens + usage.output_tokens + usage.embedding_tokens
    paid = [count(number, noun) for number, noun in [*calls, (tokens, "token")] if number]
    return f"judge: {', '.join(paid)}, {'price unknown' if usage.cost is None else money(usage.cost)}"


def _model_calls(result: Result) -> str:
    replay = result.replay
    if replay is None or not (replay.live or replay.replayed):
        return ""
    return f"application's model calls: {replay.live:,} live, {replay.replayed:,} replayed"
