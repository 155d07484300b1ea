"""Assembles a result, once, from the scores and the gate's decision."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from ragas_action import target
from ragas_action.baseline import head_commit, is_committed, uncommitted
from ragas_action.errors import UserError
from ragas_action.gate import Gate
from ragas_action.pipeline.prepare import PreparedRun
from ragas_action.pipeline.sampling import Sampler
from ragas_action.privacy import apply_text_policy
from ragas_action.project import Location
from ragas_action.redact import Redactor
from ragas_action.report import verdict
from ragas_action.result.findings import Decision, Findings
from ragas_action.result.metrics import Verdict
from ragas_action.result.models import Result
from ragas_action.result.rows import Scored, ScoredRow
from ragas_action.result.run import BaselineInfo, HistoryPoint, Problem, ReplayInfo, RunInfo, Usage
from ragas_action.rows import ANSWER_FIELDS
from ragas_action.suite.plan import Purpose, Samples, Sampling, Side
from ragas_action.version import VERSION

HISTORY = 100
"""How many earlier baselines' means a result keeps, for the chart of the trend."""


@dataclass(frozen=True)
class Circumstances:
    """All that a result records beside its scores and their verdict."""

    run: RunInfo
    baseline: BaselineInfo | None = None
    usage: Usage = Usage.model_construct()  # noqa: RUF009  (it is frozen)
    notes: Sequence[str] = ()
    replay: ReplayInfo | None = None
    problem: Problem | None = None
    """Why the run stopped before it had all its scores."""


def result_of(run: PreparedRun, gate: Gate, sampler: Sampler, seconds: float) -> Result:
    """The result of a run that has ended, with only the text that may be kept."""
    setup, plan, application = run.setup, gate.plan, sampler.application
    problem, notes, usage = sampler.ending()
    is_reused, old = plan.sampling is Sampling.REUSED, plan.baseline
    location, path = setup.project.location, run.dataset_path
    info = _run_info(location, run.ci.env, run.options.command).replace(
        dataset=path and location.relative(path),
        dataset_committed=path is not None and is_committed(location, run.ci, path),
        judge=setup.judge and setup.judge.model,
        embeddings=setup.embeddings and setup.embeddings.model,
        target=plan.target,
        text="withheld" if is_reused and old and old.run.text == "withheld" else "kept",
        reused=is_reused,
        shard=run.shard,
        baseline_failed=plan.baseline_failed,
        not_run=0 if problem else gate.not_run,
        part=plan.purpose is Purpose.INSPECT,
        uncommitted=uncommitted(setup.project, run.ci),
        seconds=round(seconds, 2),
    )
    rejudged = bool(old and old.run.has_answers and any(metric.redefined for metric in old.metrics.values()))
    info_of_baseline = run.found.info.replace(rejudged=rejudged) if run.found else None
    notes = [*run.notes, *notes, *(application.notes() if application else ()), *_replay_hint(run, gate)]
    replay = application.replay_info() if application else None
    if is_reused and old and old.replay:  # the answers are the baseline's, and so are their recordings
        replay = ReplayInfo(recordings=old.replay.recordings)
    result = assemble(gate, Circumstances(info, info_of_baseline, usage, notes, replay, problem))
    return apply_text_policy(result, setup.project.config.report.text, public=run.ci.may_be_public)


def assemble(gate: Gate, given: Circumstances) -> Result:
    """The result of what the gate has seen.

    A shard, and a run that ended in an error, get their means but no findings: those take all the rows.
    """
    plan, baseline = gate.plan, gate.plan.baseline
    is_whole = not (given.problem or given.run.shard)
    decision = gate.decide() if is_whole else Gate(plan.alone(), gate.samples).decide()
    if not is_whole:
        decision = _undecided(decision, "error" if given.problem else "inconclusive")
    found = decision.findings
    loosened = [verdict.loosened(finding) for finding in found.reasons if finding.code == "rule_loosened"]
    result = Result(
        verdict=decision.verdict,
        metrics=decision.metrics,
        resources=decision.resources,
        findings=found.replace(changes=found.changes.replace(loosened=loosened)),
        documents=plan.documents,
        trailers=plan.trailers,
        gate=plan.head.rules,
        run=given.run,
        baseline=given.baseline,
        usage=given.usage,
        replay=given.replay,
        notes=list(given.notes),
        history=_history_after(baseline) if baseline else [],
        against=baseline if given.run.shard and not given.problem else None,
        removed_rows=_rows(gate, "base", decision, is_whole=is_whole),
        rows=_rows(gate, "head", decision, is_whole=is_whole),
    )
    return _with_reasons(result, given.problem or _problem(result, gate.samples))


def _with_reasons(result: Result, problem: Problem | None) -> Result:
    """The result with its verdict, and each metric's, in words."""
    if problem:
        reason = problem.what
    elif shard := result.run.shard:
        reason = f"this is shard {shard.index} of {shard.count}; `merge` gives the verdict."
    else:
        reason = verdict.reason(result)
    metrics = {
        name: m.replace(reason=verdict.metric_reason(name, result)) for name, m in result.metrics.items()
    }
    return result.replace(reason=reason, error=problem, metrics=metrics)


def failure(location: Location, env: Mapping[str, str], error: UserError, command: str = "") -> Result:
    """The result of a run that could not even begin."""
    problem = Problem.of(error, Redactor(env))
    return Result(verdict="error", reason=problem.what, error=problem, run=_run_info(location, env, command))


def _undecided(decision: Decision, outcome: Verdict) -> Decision:
    metrics = {name: metric.replace(verdict=outcome) for name, metric in decision.metrics.items()}
    resources = {name: each.replace(verdict="pass") for name, each in decision.resources.items()}
    return Decision(outcome, metrics, resources, Findings())


def _problem(result: Result, samples: Samples) -> Problem | None:
    """What to do where the gate found too many scores missing to decide."""
    if result.verdict != "error":
        return None
    cause, what = result.findings.reasons[0], verdict.reason(result)
    if cause.metric and cause.metric not in result.metrics:
        fix = "Have the application return `usage` and `cost` with each answer, or turn `target.replay` on."
        if cause.metric == "latency":
            fix = "Latency is known only for a target that is run."
        return Problem(stage="target", what=what, where=f"resources.{cause.metric}", fix=fix)
    row = samples[cause.rows[0]] if cause.rows else None
    if not row:
        fix = "Check that the rows have the fields that the metrics read, and that the application answers."
        return Problem(stage="judge", what=what, fix=fix)
    cell = row.cells.get(cause.metric)
    where = f"row {row.id}" + (f" ({cell.cause.rstrip('.')})" if cell and cell.cause else "")
    fix = "Score those rows again, or take them, or that column, out of both tables."
    if result.metrics[cause.metric].scorer:
        fix = "Run again: only the missing scores are paid for. If they stay missing, see their cause."
    return Problem(stage="judge", what=what, where=where, fix=fix, row=row.id)


def _replay_hint(run: PreparedRun, gate: Gate) -> list[str]:
    """Advice to turn replay on, where many answers were only worded anew."""
    settings, plan = run.setup.project.config.target, gate.plan
    if not settings or plan.purpose is Purpose.RECORD:
        return []
    broke = {row for row, _ in gate.blamed()}  # such an answer is no mere rewording
    others = {key: row for key, row in gate.samples.items() if key not in broke}
    pairs = [(row, old) for key, row in others.items() if (old := plan.rows[key].compared_with)]
    reworded = sum(
        a.response_digest != b.response_digest and a.context_digests == b.context_digests for a, b in pairs
    )
    hint = target.replay_hint(settings, changed=reworded, total=len(pairs))
    return [hint] if hint else []


def _history_after(baseline: Result) -> list[HistoryPoint]:
    means = {name: metric.mean for name, metric in baseline.metrics.items()}
    latest = HistoryPoint(commit=baseline.run.commit, created=baseline.run.created, means=means)
    return [*baseline.history, latest][-HISTORY:]


def _rows(gate: Gate, origin: Side, decision: Decision, *, is_whole: bool) -> list[ScoredRow]:
    """The rows as the result keeps them: beside their baseline's side, and with their samples so far."""
    plan = gate.plan
    rows = plan.sampled(gate.samples, origin)
    if not is_whole:
        return rows
    shared = [name for name, metric in plan.metrics.items() if metric.compared_with]
    outages = {finding.metric for finding in decision.findings.reasons if finding.code == "outage_ignored"}
    return [
        row.replace(
            before=_before(row, old, shared, outages) if (old := plan.rows[row.id].compared_with) else None,
            cells=gate.next_baseline.cells_of(row),
        )
        for row in rows
    ]


def _before(row: ScoredRow, old: ScoredRow, metrics: Sequence[str], outages: set[str]) -> Scored:
    """The baseline's side of a row: the scores that were compared with its own, and the text that differs."""
    scores: dict[str, float | None] = {}
    cells = {}
    for name in metrics:
        score, before, cell = row.scores.get(name), old.scores.get(name), old.cells.get(name)
        if cell and cell.collapsed and cell.earlier and name in outages:
            scores[name] = cell.earlier[-1]
            continue
        own = row.cells.get(name)
        unchanged = bool(cell and own and cell.fingerprint and cell.fingerprint == own.fingerprint)
        scores[name] = score if unchanged and None not in (score, before) else before
        if cell and not unchanged:
            cells[name] = cell
    answer = {
        field: value for field in ANSWER_FIELDS if (value := getattr(old, field)) != getattr(row, field)
    }
    return Scored(
        scores=scores,
        cells=cells,
        response_digest=old.response_digest,
        context_digests=old.context_digests,
        reference=old.reference if old.reference != row.reference else None,
        **answer,
    )


def _run_info(location: Location, env: Mapping[str, str], command: str) -> RunInfo:
    return RunInfo(
        name=location.name,
        config=location.relative(location.path),
        commit=head_commit(location, env),
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        version=VERSION,
        command=command,
    )
