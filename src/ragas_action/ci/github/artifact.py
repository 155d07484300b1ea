"""The result that gets published: read, stripped of what must not be shown, and never missing."""

import shlex
from pathlib import Path
from typing import Any, Literal, get_origin

from pydantic import BaseModel

from ragas_action.ci.context import CiContext
from ragas_action.config.settings import ReportSettings
from ragas_action.errors import DataError
from ragas_action.privacy import Redactor, apply_text_policy
from ragas_action.project import Location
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
    result = apply_text_policy(result, settings.text, public=ci.may_be_public)
    return _with_run(result, name=result.run.name or location.name)


def could_not_evaluate(error: DataError, location: Location) -> Result:
    return Result(
        verdict="error", reason=error.what, error=Problem.of(error), run=RunInfo(name=location.name)
    )


def redacted(result: Result, redact: Redactor) -> Result:
    """Done before rendering too, since a credential that has been escaped or cut short no longer matches."""
    text = result.model_dump_json(exclude_defaults=True)
    return result if redact(text) == text else _with_run(_each_string(result, redact), name=result.run.name)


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
    return _with_run(
        result,
        name=location.name,
        config=config,
        commit=ci.get("workflow_run", "head_sha"),
        command=shlex.join(["ragas-action", "run", "--config", config]),
        text="withheld" if result.run.text == "withheld" else shown,
    )


def _with_run(result: Result, **facts: object) -> Result:
    return result.model_copy(update={"run": result.run.model_copy(update=facts)})


def _each_string(value: Any, redact: Redactor) -> Any:
    if isinstance(value, BaseModel):
        fields = type(value).model_fields
        free = (name for name in value.model_fields_set if get_origin(fields[name].annotation) is not Literal)
        return value.model_copy(update={name: _each_string(getattr(value, name), redact) for name in free})
    if isinstance(value, dict):
        return {redact(key): _each_string(item, redact) for key, item in value.items()}
    if isinstance(value, list):
        return [_each_string(item, redact) for item in value]
    return redact(value) if isinstance(value, str) else value
