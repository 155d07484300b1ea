"""The steps of action.yml that are ours. Each returns its exit code."""

import json
import os
import secrets
import shutil
import sys
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from ragas_action.action.inputs import ActionInputs
from ragas_action.action.model_cache import model_key, model_outputs
from ragas_action.cache import CHANGE_FOLDER
from ragas_action.ci.context import CiContext
from ragas_action.ci.github.publish import publish_result
from ragas_action.ci.github.workflow_commands import WorkflowStep
from ragas_action.ci.trust import refuse_untrusted
from ragas_action.cli import running
from ragas_action.errors import ConfigError
from ragas_action.pipeline import RunOptions
from ragas_action.plumbing.collector import seldom_collecting
from ragas_action.plumbing.digest import digest
from ragas_action.result.models import Result
from ragas_action.result.run import parse_shard


def prepare(ci: CiContext, step: WorkflowStep) -> int:
    inputs = ActionInputs.of(ci)
    if inputs.mode != "publish":
        _clear_reports(inputs)
    outputs = {
        "python": sys.executable,
        "plan": json.dumps(asdict(inputs)),
        "gates": json.dumps(inputs.gates),
    }
    if inputs.mode == "run" and _may_cache(inputs, ci):
        outputs |= _cache_outputs(inputs, ci)
        outputs |= model_outputs(inputs, ci.env)
    if inputs.uploads:
        outputs |= {"upload-name": inputs.artifact, "upload-path": str(inputs.location.out)}
    if inputs.downloads:
        which = (
            {"download-pattern": f"{inputs.slug}-shard-*"}
            if inputs.mode == "merge"
            else {"download-name": inputs.slug}
        )
        outputs |= which | {"download-path": inputs.results}
    step.set_outputs(outputs)
    return 0


def evaluate(ci: CiContext, step: WorkflowStep) -> int:
    """Score, or merge the shards. A verdict fails the job only in the last step, after the reports."""
    inputs = _inputs(ci)
    if inputs.mode == "publish":
        return 0
    saved = _saved_cache(inputs, ci)
    if saved != inputs.cache:
        with suppress(OSError):  # the run itself reports a folder that cannot be written
            saved.mkdir(parents=True, exist_ok=True)
    before, models_before = _state_of(saved), model_key(inputs, ci.env)
    with seldom_collecting():
        result = _result(inputs)
    # Every entry counts against the repository's quota, so none is saved that holds nothing new.
    step.set_outputs({"cache-unchanged": json.dumps(_state_of(saved) == before)})
    if (models := model_key(inputs, ci.env)) != models_before:
        step.set_outputs({"new-model-key": models})
    if result.verdict == "error":
        if inputs.records and inputs.mode == "merge":
            running.note_failed_recording(inputs.location)
        return 0 if inputs.gates and inputs.result.exists() else 2
    if inputs.records:
        running.record(inputs.location, result)
    return 0


def publish(ci: CiContext, step: WorkflowStep) -> int:
    inputs = _inputs(ci)
    url = ci.env.get("INPUT_ARTIFACT_URL") or None
    path = inputs.result.absolute()
    return (
        0
        if publish_result(path, inputs.location, ci, artifact_url=url, accept_label=inputs.accept_label)
        else 2
    )


def _result(inputs: ActionInputs) -> Result:
    reports = running.printed_reports(inputs.location, recording=inputs.records)
    if inputs.mode == "merge":
        folder = Path(inputs.results).absolute()
        shards = sorted(folder.rglob("result.json")) or [folder / "result.json"]  # `merge` reports that one
        return running.merge(reports, shards)
    shard = parse_shard(inputs.shard) if inputs.shard else None
    return running.run(reports, RunOptions(shard=shard, recording=inputs.records))


def _inputs(ci: CiContext) -> ActionInputs:
    return ActionInputs(**json.loads(ci.env["INPUT_PLAN"]))


def _clear_reports(inputs: ActionInputs) -> None:
    """Delete the reports and the change's cache that an earlier step, job or the commit itself left."""
    state, out = inputs.location.state, inputs.location.out
    if inputs.results and Path(inputs.results).resolve().is_relative_to(out):
        raise ConfigError("The merged reports are written there.", where="results", fix="Use another folder.")
    of_a_change = inputs.cache / CHANGE_FOLDER
    for path in (state, out, inputs.cache, of_a_change):
        if path.is_symlink() or path.is_file():
            path.unlink()
    for folder in (out, of_a_change):
        if folder.exists():
            shutil.rmtree(folder)


def _saved_cache(inputs: ActionInputs, ci: CiContext) -> Path:
    return inputs.cache / CHANGE_FOLDER if ci.tests_a_change and not inputs.records else inputs.cache


def _cache_outputs(inputs: ActionInputs, ci: CiContext) -> dict[str, str]:
    """What to restore and save. A change restores its base branch's cache as well as its own.

    GitHub searches a pull request's own entries first, so under one key they would hide newer ones of main.
    """
    saved, shard = _saved_cache(inputs, ci), inputs.shard.replace("/", "of") or "all"
    scope = f"{inputs.slug}-base-"
    outputs = {}
    if saved != inputs.cache:
        # An entry is found only under the same path, and runners differ in their absolute ones.
        outputs = {
            "base-path": os.path.relpath(inputs.cache),
            "base-key": f"{scope}{shard}-",
            "base-fallback": scope,
        }
        scope = f"{inputs.slug}-change-{digest(ci.get('number') or ci.branch, size=4)}-"
    return outputs | {
        "cache-path": os.path.relpath(saved),
        "cache-key": f"{scope}{shard}-{secrets.token_hex(8)}",
        "cache-fallback": f"{scope}{shard}-\n{scope}",
    }


def _may_cache(inputs: ActionInputs, ci: CiContext) -> bool:
    """False for a fork's code in a job with secrets, since the default branch would read what it saves."""
    try:
        refuse_untrusted(inputs.location, ci)
    except ConfigError:
        return False
    return True


def _state_of(folder: Path) -> set[tuple[str, int]]:
    return {(file.name, file.stat().st_mtime_ns) for file in folder.glob("*")}
