"""The top and the foot of every report: the verdict, what must be known to read it, and the small print."""

from collections import defaultdict
from typing import NamedTuple

from ragas_action.report.diagnosis import movement
from ragas_action.report.markup import Advice, Block, Code, name
from ragas_action.result.models import Result
from ragas_action.result.run import Usage
from ragas_action.text import count, duration, line, listing, printable, short_name

ICONS = {"pass": "✅", "inconclusive": "⚠️", "fail": "❌", "error": "🛑"}
_TITLES = {
    "pass": "passed",
    "inconclusive": "is inconclusive",
    "fail": "failed",
    "error": "could not evaluate",
}
_OUTPUT = 3000
_WITHHELD = "The application's own output is withheld here; `report: {text: show}` publishes it."


class Trouble(NamedTuple):
    stage: str
    what: Advice
    where: Code
    fix: Advice
    output: Block


class Callout(NamedTuple):
    text: str
    names: list[Code]
    more: int


def title(result: Result) -> str:
    verdict = f"Ragas check {_TITLES[result.verdict]}"
    if result.verdict == "error":
        return verdict
    if shard := result.run.shard:
        verdict = f"Ragas check is partial: shard {shard.index} of {shard.count} awaits merge"
    if not_run(result):
        joint = ", but" if result.verdict == "pass" and not shard else ";"
        return f"{verdict}{joint} the application was not run"
    if result.run.reused:
        return f"{verdict} on the baseline's scores"
    return verdict if result.baseline or shard else f"{verdict} (first run)"


def label(result: Result) -> Code:
    return name(short_name(result.run.name))


def icon(result: Result) -> str:
    return "⏳" if result.run.shard and result.verdict != "error" else ICONS[result.verdict]


def not_run(result: Result) -> bool:
    """Whether the scores are of stored answers that the change left alone, and so no test of it."""
    run = result.run
    if run.target is not None or run.config is None:
        return False
    return all(movement(row).side in ("neither", "unknown") for row in result.rows)


def context(result: Result) -> list[Advice]:
    """How this run differs from a plain comparison with the base commit."""
    if result.verdict == "error":
        return []
    run, baseline, said = result.run, result.baseline, []
    if not_run(result):
        said.append("These are the dataset's own answers. To test the change itself, set a `target`.")
    if baseline is None and not run.shard:
        if result.verdict != "pass":  # the reason of a pass says so itself
            said.append("There is no baseline yet.")
        if run.config:
            said.append("A push to the default branch, or `ragas-action baseline`, records one.")
    if run.reused:
        said.append("The change touches none of `paths`, so the application was not run.")
    if baseline and baseline.behind > 0:
        said.append(
            f"The baseline is {count(baseline.behind, 'commit')} behind the base, "
            "so a move may come from a change that is already merged."
        )
    if baseline and baseline.rejudged:
        said.append("The judge or a metric changed, so the baseline's answers were judged again.")
    if result.verdict == "inconclusive" and not run.shard:
        blocks = (
            "blocks the merge, as `gate.inconclusive` asks"
            if result.exit_code
            else "does not block the merge"
        )
        said.append(f"An inconclusive run {blocks}.")
    return [Advice(sentence) for sentence in said]


def callouts(result: Result, most: int) -> list[Callout]:
    """What the change did to the test itself."""
    changes = result.findings.changes
    named = [
        (changes.removed, f"{count(len(changes.removed), 'row')} removed"),
        (changes.edited, f"{count(len(changes.edited), 'row')} with an edited question or reference"),
        (changes.dropped_metrics, f"{count(len(changes.dropped_metrics), 'metric')} dropped"),
        (changes.incomparable, "Not compared, because the judge or the definition changed"),
        (changes.added, f"{count(len(changes.added), 'row')} added, with no baseline to compare"),
    ]
    found = [Callout(line(sentence, 200), [], 0) for sentence in changes.loosened[:most]]
    if len(changes.loosened) > most:
        found.append(Callout(f"{count(len(changes.loosened) - most, 'more limit')} loosened", [], 0))
    return found + [
        Callout(text, [name(item) for item in items[:most]], max(0, len(items) - most))
        for items, text in named
        if items
    ]


def trouble(result: Result) -> Trouble | None:
    """Why the run could not evaluate."""
    if result.verdict != "error":
        return None
    if (error := result.error) is None:
        return Trouble("", Advice(line(result.reason)), Code(), Advice(), Block())
    hidden = error.stage == "target" and result.run.text == "withheld"
    return Trouble(
        stage=line(error.stage, 40),
        what=Advice(line(error.what, 1500)),
        where=Code(line(error.where, 300)),
        fix=Advice(line(f"{error.fix} {_WITHHELD}" if hidden else error.fix, 1500)),
        output=Block(printable(error.output[-_OUTPUT:]).strip()),
    )


_STATES = {
    "not_applicable": "not applicable",
    "no_claims": "nothing to check",
    "refused": "the judge refused",
    "failed": "the judge failed",
}


class Fact(NamedTuple):
    label: str
    value: str


def unscored(result: Result, most: int) -> list[Callout]:
    """The rows without a score, by cause."""
    rows: dict[str, dict[str, None]] = defaultdict(dict)
    metrics: dict[str, dict[str, None]] = defaultdict(dict)
    for row in result.rows:
        for metric in (metric for metric, value in row.scores.items() if value is None):
            cell = row.cells.get(metric)
            why = (cell and (cell.cause or _STATES.get(cell.state))) or "no score was given"
            rows[why][row.id] = metrics[why][metric] = None
    commonest = sorted(rows, key=lambda why: -len(rows[why]))[:most]
    named = {why: listing([name(metric) for metric in metrics[why]], 3) for why in commonest}
    return [_rows(f"{named[why]}: {line(why, 200).rstrip('.')}", list(rows[why]), most) for why in commonest]


def flaky(result: Result, most: int) -> list[Callout]:
    """The rows whose samples on the default branch disagree, by metric."""
    rows = defaultdict(list)
    for move in result.findings.flaky:
        rows[move.metric].append(move.row)
    return [_rows(name(metric), ids, most) for metric, ids in list(rows.items())[:most]]


def _rows(text: str, ids: list[str], most: int) -> Callout:
    return Callout(f"{text} ({count(len(ids), 'row')})", [name(row) for row in ids[:most]], len(ids[most:]))


def _spent(usage: Usage) -> str:
    calls = [(usage.calls, "judge call"), (usage.embedding_calls, "embedding call")]
    if not any(number for number, _ in calls):
        return ""
    tokens = usage.input_tokens + usage.output_tokens + usage.embedding_tokens
    paid = [count(number, noun) for number, noun in [*calls, (tokens, "token")] if number]
    return ", ".join([*paid, _cost(usage.cost)])


def _saved(usage: Usage) -> str:
    saved = [(usage.calls_saved, "call"), (usage.tokens_saved, "token")]
    return ", ".join(count(number, noun) for number, noun in saved if number)


def _cost(dollars: float | None) -> str:
    if dollars is None:
        return "price unknown"
    return "under $0.01" if 0 < dollars < 0.01 else f"${dollars:,.2f}"


def _latency(result: Result) -> str:
    """How long the application took to answer a row."""
    times = sorted(row.seconds for row in result.rows if row.seconds is not None)
    if not times or result.run.reused:
        return ""
    median, slow = times[len(times) // 2], times[len(times) * 95 // 100]
    return f"median latency {duration(median)}, p95 {duration(slow)}"


def footer(result: Result) -> str:
    """Size, latency and spending, on one line."""
    spent, saved = _spent(result.usage), _saved(result.usage)
    parts = [
        count(len(result.rows), "row") if result.rows else "",
        _latency(result),
        f"spent {spent}" if spent else "no judge calls" if result.run.judge else "",
        saved and f"saved {saved}",
    ]
    return " · ".join(filter(None, parts))


def facts(result: Result) -> list[Fact]:
    run, baseline, usage = result.run, result.baseline, result.usage
    scores = usage.scores_reused + usage.scores_computed
    found = [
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
