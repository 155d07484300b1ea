"""The result that gets published: read, stripped of what must not be shown, and never missing."""

import shlex
from pathlib import Path

from ragas_action.baseline import head_commit
from ragas_action.ci.context import CiContext
from ragas_action.ci.github.event import ScoredCommit
from ragas_action.config.settings import ReportSettings
from ragas_action.errors import DataError
from ragas_action.privacy import apply_text_policy
from ragas_action.project import Location
from ragas_action.redact import Redactor
from ragas_action.result.io import read_result
from ragas_action.result.models import Result
from ragas_action.result.run import Problem, RunInfo

MAX_ARTIFACT_BYTES = 128 << 20


def load(path: Path, location: Location, ci: CiContext, settings: ReportSettings) -> Result:
    if not path.exists():
        raise DataError(
            "The run left no result.",
            where=location.relative(path),
            fix="It stopped early or did not start: see its log. If it wrote elsewhere, name that file.",
        )
    result = _artifact(path, location, ci, settings) if ci.event == "workflow_run" else read_result(path)
    _check_commit(result, location, ci)
    result = apply_text_policy(result, settings.text, public=ci.may_be_public)
    return result.with_run(name=result.run.name or location.name)


def could_not_evaluate(error: DataError, location: Location) -> Result:
    return Result(
        verdict="error", reason=error.what, error=Problem.of(error), run=RunInfo(name=location.name)
    )


def redacted(result: Result, redact: Redactor) -> Result:
    """The result without this job's credentials, which may differ from those of the job that scored."""
    if error := result.error:
        texts = {field: redact(getattr(error, field)) for field in ("what", "where", "fix", "output")}
        result = result.model_copy(
            update={"error": error.model_copy(update=texts), "reason": redact(result.reason)}
        )
    return redact.in_record(result).with_run(name=result.run.name)


def _check_commit(result: Result, location: Location, ci: CiContext) -> None:
    """Raise if the result is of another commit, as when a killed run has left an earlier one's file."""
    scored, current = result.run.commit, {ci.commit, ScoredCommit.of(ci).sha}
    if (
        ci.event not in ("", "workflow_run")
        and scored
        and scored not in current
        and scored != head_commit(location, ci.env)
    ):
        raise DataError(
            f"The result is of another commit, {scored[:7]}.",
            fix="The run of this commit stopped early or did not start: see its log.",
        )


def _artifact(path: Path, location: Location, ci: CiContext, settings: ReportSettings) -> Result:
    """Another workflow's result. A fork wrote it, so what it says of itself is replaced by what we know."""
    if path.is_symlink() or not path.is_file() or path.stat().st_size > MAX_ARTIFACT_BYTES:
        raise DataError(
            f"The artifact's result is not a plain file of at most {MAX_ARTIFACT_BYTES >> 20} MiB.",
            where=path.name,
            fix="Upload the result.json that `ragas-action run` wrote. `report.text: hide` makes it smaller.",
        )
    result = read_result(path)
    if result.run.shard:
        what = "The artifact holds one shard, which has no verdict."
        raise DataError(what, where=path.name, fix="Upload the result of `ragas-action merge`.")
    config = location.relative(location.path)
    shown = "opted_in" if settings.text == "show" else "kept"
    return result.with_run(
        name=location.name,
        config=config,
        commit=ci.get("workflow_run", "head_sha"),
        command=shlex.join(["ragas-action", "run", "--config", config]),
        text="withheld" if result.run.text == "withheld" else shown,
    )
