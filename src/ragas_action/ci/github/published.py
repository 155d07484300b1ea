"""The result that gets published: read, stripped of what must not be shown."""

import shlex
from pathlib import Path

from ragas_action.baseline import head_commit
from ragas_action.ci.context import CiContext
from ragas_action.ci.github.event import ScoredCommit
from ragas_action.config.settings import ReportSettings
from ragas_action.errors import DataError
from ragas_action.privacy import apply_text_policy
from ragas_action.project import Location
from ragas_action.result.io import read_result
from ragas_action.result.models import Result

MAX_ARTIFACT_BYTES = 128 << 20


def load(path: Path, location: Location, ci: CiContext, settings: ReportSettings) -> Result:
    if not path.exists():
        raise DataError(
            "The run left no result.",
            where=location.relative(path),
            fix="It stopped early or did not start: see its log. If it wrote elsewhere, name that file.",
        )
    if ci.event == "workflow_run":
        result = _artifact(path, location, ci)
    else:
        result = read_result(path)
        _check_commit(result, location, ci)
    return apply_text_policy(result, settings.text, public=ci.may_be_public)


def _check_commit(result: Result, location: Location, ci: CiContext) -> None:
    """Raise if the result is of another commit, as when a killed run has left an earlier one's file."""
    scored, current = result.run.commit, (ci.commit, ScoredCommit.of(ci).sha, head_commit(location, ci.env))
    if ci.event and scored and scored not in current:
        raise DataError(
            f"The result is of another commit, {scored[:7]}.",
            fix="The run of this commit stopped early or did not start: see its log.",
        )


def _artifact(path: Path, location: Location, ci: CiContext) -> Result:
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
    return result.with_run(
        name=location.name,
        config=config,
        commit=ci.get("workflow_run", "head_sha"),
        command=shlex.join(["ragas-action", "run", "--config", config]),
        text="withheld" if result.run.text == "withheld" else "kept",
    )
