"""Fills in the parts of a result that are neither scores nor the gate's findings."""

from collections.abc import Mapping
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from ragas_action.baseline import head_commit, uncommitted
from ragas_action.digest import digest
from ragas_action.errors import MissingKeyError, UserError
from ragas_action.privacy import Redactor, withhold_text
from ragas_action.project import Location
from ragas_action.result.models import Result
from ragas_action.result.rows import ScoredRow
from ragas_action.result.run import HistoryPoint, Problem, RunInfo
from ragas_action.rows import Row
from ragas_action.scoring.inputs import Outcome
from ragas_action.version import VERSION

if TYPE_CHECKING:
    from ragas_action.pipeline.prepare import Job

HISTORY = 100
_NO_SECRETS = (
    "GitHub gives no secrets to forks and Dependabot, and the changed rows need the judge. A maintainer can "
    "review the change and push it to a branch of this repository, or accept it with the accept label."
)


def scored_row(
    row: Row, outcomes: Mapping[str, Outcome], seconds: float | None, failure: str | None
) -> ScoredRow:
    said = (row.response, row.tool_calls, row.messages, isinstance(row.user_input, list) and row.user_input)
    passages = row.retrieved_contexts or row.retrieved_context_ids or row.retrieved_contexts
    return ScoredRow(
        **{field: getattr(row, field) for field in Row.model_fields},
        scores={name: outcome.value for name, outcome in outcomes.items()},
        cells={name: outcome.cell for name, outcome in outcomes.items()},
        response_digest=digest(*said, size=6),
        context_digests=None if passages is None else [digest(passage, size=6) for passage in passages],
        seconds=seconds and round(seconds, 3),
        failure=failure,
    )


def begun(job: "Job") -> Result:
    """The result before it has rows or a verdict."""
    setup, location, config = job.setup, job.setup.project.location, job.setup.project.config
    facts = {
        "dataset": job.dataset_path and location.relative(job.dataset_path),
        "judge": setup.judge and setup.judge.model,
        "embeddings": setup.embeddings and setup.embeddings.model,
        "target": config.target and config.target.kind,
        "text": "opted_in" if config.report.text == "show" else "kept",
        "reused": job.is_untouched,
        "shard": job.shard,
        "uncommitted": uncommitted(setup.project, job.runner),
    }
    return Result(
        verdict="error",
        metrics=setup.definitions,
        gate=config.gate,
        run=_run_info(location, job.request.command).model_copy(update=facts),
        baseline=job.base_info,
        notes=job.notes,
        history=history_after(job.base) if job.base else [],
    )


def reused(job: "Job") -> Result:
    """The baseline's scores as this run's own."""
    assert job.base
    names = job.setup.metrics
    rows = [
        row.model_copy(
            update={
                "scores": {name: row.scores.get(name) for name in names},
                "cells": {
                    name: cell.model_copy(update={"again": []})
                    for name, cell in row.cells.items()
                    if name in names
                },
                "seconds": None,
            }
        )
        for row in job.base.rows
    ]
    result = begun(job).model_copy(update={"rows": rows})
    return withhold_text(result) if job.base.run.text == "withheld" else result


def history_after(base: Result) -> list[HistoryPoint]:
    means = {name: metric.mean for name, metric in base.metrics.items()}
    return [*base.history, HistoryPoint(commit=base.run.commit, created=base.run.created, means=means)][
        -HISTORY:
    ]


def finished(job: "Job", result: Result, seconds: float) -> Result:
    result = result.model_copy(update={"run": result.run.model_copy(update={"seconds": round(seconds, 2)})})
    return result if job.setup.keep_text else withhold_text(result)


def problem(job: "Job", error: UserError, output: str = "") -> Problem:
    if isinstance(error, MissingKeyError) and job.runner.lacks_secrets:
        error = MissingKeyError(error.what, where=error.where, fix=_NO_SECRETS)
    return _problem(error, job.setup.redact, output)


def failure(location: Location, env: Mapping[str, str], error: UserError, command: str = "") -> Result:
    """The result of a run that could not even begin."""
    return stopped(Result(verdict="error", run=_run_info(location, command)), _problem(error, Redactor(env)))


def stopped(result: Result, cause: Problem) -> Result:
    return result.model_copy(update={"verdict": "error", "reason": cause.what, "error": cause})


def _problem(error: UserError, redact: Redactor, output: str = "") -> Problem:
    texts = {"what": error.what, "where": error.where, "fix": error.fix, "output": output}
    return Problem(stage=error.stage, **{key: redact(text) for key, text in texts.items()})


def _run_info(location: Location, command: str) -> RunInfo:
    return RunInfo(
        name=location.name,
        config=location.relative(location.path),
        commit=head_commit(location),
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        version=VERSION,
        command=command,
    )
