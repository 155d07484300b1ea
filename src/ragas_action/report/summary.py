"""What stands beside the verdict: how to read it, what else changed, what is missing, and the small print."""

from collections import defaultdict
from typing import NamedTuple

from ragas_action.plumbing.word_diff import Piece, word_diff
from ragas_action.report import verdict
from ragas_action.report.commands import run_command
from ragas_action.report.markup import Advice, Block, Code, name
from ragas_action.result.metrics import MetricDefinition
from ragas_action.result.models import Result
from ragas_action.result.rows import Cell
from ragas_action.result.run import Usage
from ragas_action.text import count, duration, line, listing, money, printable, score

_OUTPUT = 3000
_WITHHELD = "The application's own output is withheld here; `report: {text: show}` publishes it."
RECORD_A_BASELINE = "A push to the default branch, or `ragas-action baseline`, records a baseline."
NO_SCORE = {
    "not_applicable": "not applicable",
    "no_claims": "the answer held nothing to check",
    "refused": "the judge refused",
    "failed": "the judge failed",
}


class ErrorView(NamedTuple):
    stage: str
    what: Advice
    where: Code
    fix: Advice
    output: Block
    run_command: Code
    """Runs the first row that went wrong, if one did."""


class Callout(NamedTuple):
    text: str
    names: list[Code]
    more: int

    def __str__(self) -> str:
        names = listing(self.names, len(self.names), total=len(self.names) + self.more)
        return f"{self.text}: {names}" if self.names else self.text


class RequestLine(NamedTuple):
    what: str
    requests: str
    before: list[Piece]
    after: list[Piece]


class Fact(NamedTuple):
    label: str
    value: str


def context(result: Result) -> list[Advice]:
    """The gate's further remarks, and how this run differs from a plain comparison with the base commit."""
    run, baseline, said = result.run, result.baseline, verdict.remarks(result)
    if verdict.scores_stored_answers(result):
        said.append("These are the dataset's own answers. To test the change itself, set a `target`.")
    if run.baseline_failed:
        said.append(
            "Look at the log of that job's last run on the default branch, mend it, and run this again."
        )
    elif baseline is None and run.config and not (run.shard or run.part):
        if result.verdict != "pass":
            said.append("With no baseline, only limits and checks apply.")
        said.append(RECORD_A_BASELINE)
    if run.not_run:
        said.append("The failure was certain, so the other rows were not run. `run --all` scores every row.")
    if run.reused:
        said.append("The change touches none of `paths`, so the application was not run.")
    if baseline and baseline.behind > 0:
        said.append(
            f"The baseline is {count(baseline.behind, 'commit')} behind the base, "
            "so a difference may come from a change that is already merged."
        )
    if result.verdict == "inconclusive" and not run.shard:
        blocks = "This blocks the merge, as `gate.inconclusive` asks."
        said.append(blocks if result.exit_code else "This does not block the merge.")
    return [Advice(line(sentence)) for sentence in said]


def suite_changes(result: Result, most: int) -> list[Callout]:
    """What the change did to the test itself."""
    changes = result.findings.changes
    named = [
        (changes.removed, f"{count(len(changes.removed), 'row')} removed"),
        (changes.edited, f"{count(len(changes.edited), 'row')} edited"),
        (changes.dropped_metrics, f"{count(len(changes.dropped_metrics), 'metric')} removed"),
        (changes.incomparable, "Not compared, because the judge or the definition changed"),
        (changes.redefined, "A new judge or definition"),
    ]
    said = [line(sentence, 200) for sentence in changes.loosened[:most]]
    if more := len(changes.loosened[most:]):
        said.append(f"{count(more, 'more limit')} loosened")
    if any(finding.code == "rule_loosened" for finding in result.findings.reasons):
        said.append("The base commit's rules still hold until this change is merged.")
    found = [Callout(sentence, [], 0) for sentence in said]
    return found + [_callout(text, items, most) for items, text in named if items]


def request_lines(result: Result, quote: int) -> list[RequestLine]:
    """What changed in the application's requests to its model."""
    lines = []
    for change in result.replay.changes if result.replay else []:
        is_quoted = quote and result.run.text != "withheld"
        before, after = word_diff(change.before, change.after, quote) if is_quoted else ([], [])
        lines.append(RequestLine(line(change.what, 80), count(change.requests, "request"), before, after))
    return lines


def error_view(result: Result) -> ErrorView | None:
    """Why the run could not evaluate."""
    if result.verdict != "error":
        return None
    if (error := result.error) is None:
        return ErrorView("", Advice(line(result.reason)), Code(), Advice(), Block(), Code())
    hidden = error.stage == "target" and result.run.text == "withheld"
    return ErrorView(
        stage=line(error.stage, 40),
        what=Advice(line(error.what, 1500)),
        where=Code(line(error.where, 300)),
        fix=Advice(line(f"{error.fix} {_WITHHELD}" if hidden else error.fix, 1500)),
        output=Block(printable(error.output[-_OUTPUT:]).strip()),
        run_command=run_command(result.run, error.row) if error.row else Code(),
    )


def unscored(result: Result, most: int) -> list[Callout]:
    """The rows without a score, by cause. A row that a metric does not apply to lacks nothing."""
    gaps = defaultdict(list)
    for row in result.rows:
        for metric, value in row.scores.items():
            if value is None and (why := _why_unscored(row.cells.get(metric), result.metrics.get(metric))):
                gaps[why].append((row.id, metric))
    found = []
    for why, cells in gaps.items():
        ids, metrics = (list(dict.fromkeys(column)) for column in zip(*cells, strict=True))
        found.append(
            _rows(f"{listing(list(map(name, metrics)), 3)}: {line(why, 200).rstrip('.')}", ids, most)
        )
    return sorted(found, key=lambda callout: -len(callout.names) - callout.more)[:most]


def _why_unscored(cell: Cell | None, metric: MetricDefinition | None) -> str:
    """Empty where the metric does not apply to the row."""
    if cell is None:
        return "" if metric and metric.check else "no score was given"
    if cell.state == "not_applicable":
        return ""
    return cell.cause or NO_SCORE.get(cell.state, "no score was given")


def flaky(result: Result, most: int) -> list[Callout]:
    """The rows whose samples on the default branch disagree, by metric."""
    rows = defaultdict(list)
    for move in result.findings.flaky:
        rows[move.metric].append(move.row)
    return [_rows(name(metric), ids, most) for metric, ids in list(rows.items())[:most]]


def _rows(text: str, ids: list[str], most: int) -> Callout:
    return _callout(f"{text} ({count(len(ids), 'row')})", ids, most)


def _callout(text: str, items: list[str], most: int) -> Callout:
    return Callout(text, [name(item) for item in items[:most]], len(items[most:]))


def footer(result: Result) -> str:
    """Size and spending, on one line."""
    usage, replay = result.usage, result.replay
    parts = [count(len(result.rows), "row")] if result.rows else []
    if replay and (replay.live or replay.replayed):
        parts.append(f"application's model calls: {replay.live:,} live, {replay.replayed:,} replayed")
    if usage.calls or usage.embedding_calls:
        parts.append(f"judge: {_paid(usage)}")
    elif result.run.judge:
        parts.append("no judge calls")
    if usage.calls_saved:
        parts.append(f"{count(usage.calls_saved, 'judge call')} reused at no cost")
    return " · ".join(parts)


def _paid(usage: Usage) -> str:
    tokens = usage.input_tokens + usage.output_tokens + usage.embedding_tokens
    amounts = {"call": usage.calls, "embedding call": usage.embedding_calls, "token": tokens}
    paid = [count(amount, noun) for noun, amount in amounts.items() if amount]
    return ", ".join([*paid, "price unknown" if usage.cost is None else money(usage.cost)])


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
