"""The steps of action.yml that are ours: `python -I -m ragas_action.action STEP`, in install.py's Python."""

import json
import os
import shutil
import sys
import time
from contextlib import suppress
from dataclasses import asdict
from functools import partial
from pathlib import Path

from ragas_action import console
from ragas_action.action import caches
from ragas_action.action.inputs import ActionInputs
from ragas_action.action.install import FIX, Home, InstallError
from ragas_action.cache import CHANGE_FOLDER
from ragas_action.ci.context import CiContext
from ragas_action.ci.github.publish import publish_result
from ragas_action.ci.github.workflow_commands import WorkflowStep
from ragas_action.ci.trust import refuse_untrusted
from ragas_action.cli import running
from ragas_action.errors import ConfigError, UserError
from ragas_action.pipeline import RunOptions
from ragas_action.plumbing import packages
from ragas_action.plumbing.collector import collect_seldom
from ragas_action.result.models import Result
from ragas_action.result.run import parse_shard


def main(name: str) -> int:
    """Run one step, and return its exit code."""
    collect_seldom()
    home = Home(Path(sys.prefix).parent, os.environ)
    if home.has("core"):
        packages.install_with(partial(install_group, home))
    ci = CiContext.from_env(os.environ)
    step = WorkflowStep(ci)
    try:
        if name == "prepare":
            step.set_outputs(_prepare(ActionInputs.of(ci), ci))
            return 0
        inputs = ActionInputs(**json.loads(ci.env["INPUT_PLAN"]))
        if name == "evaluate":
            return _evaluate(inputs, ci, step)
        url, label = ci.env.get("INPUT_ARTIFACT_URL"), inputs.accept_label
        usable = publish_result(inputs.result, inputs.location, ci, artifact_url=url, accept_label=label)
        return 0 if usable else 2
    except UserError as error:
        step.annotate("error", step.redact(str(error)))
        return 2


def install_group(home: Home, group: str) -> None:
    if home.has(group):
        return
    started = time.monotonic()
    try:
        home.install(group)
    except InstallError as error:
        raise UserError(f"The packages for {group} could not be installed: {error}", fix=FIX) from None
    console.note(f"Installed the packages for {group} in {time.monotonic() - started:.1f} s.")


def _prepare(inputs: ActionInputs, ci: CiContext) -> dict[str, str]:
    """Clear the way for the run, and return the outputs that direct the other steps."""
    if inputs.mode != "publish":
        _clear_reports(inputs)
    outputs = {
        "python": sys.executable,
        "plan": json.dumps(asdict(inputs)),
        "gates": json.dumps(inputs.gates),
    }
    if inputs.mode == "run":
        # A fork's code in a job with secrets gets no cache: the default branch would read what it saves.
        with suppress(ConfigError):
            refuse_untrusted(inputs.location, ci)
            outputs |= caches.cache_outputs(inputs, ci) | caches.model_outputs(inputs, ci.env)
    if inputs.uploads:
        outputs |= {"upload-name": inputs.artifact, "upload-path": str(inputs.location.out)}
    if inputs.downloads and inputs.mode == "merge":
        outputs |= {"download-pattern": f"{inputs.slug}-shard-*", "download-path": inputs.results}
    elif inputs.downloads:
        outputs |= {"download-name": inputs.slug, "download-path": inputs.results}
    return outputs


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


def _evaluate(inputs: ActionInputs, ci: CiContext, step: WorkflowStep) -> int:
    """Score, or merge the shards. A verdict fails the job only in the last step, after the reports."""
    if inputs.mode == "publish":
        return 0
    saved = caches.saved_folder(inputs, ci)
    with suppress(OSError):  # the run itself reports a folder that cannot be written
        saved.mkdir(parents=True, exist_ok=True)
    before, models_before = _state_of(saved), caches.model_key(inputs, ci.env)
    result = _result(inputs)
    # Every entry counts against the repository's quota, so none is saved that holds nothing new.
    step.set_outputs({"cache-unchanged": json.dumps(_state_of(saved) == before)})
    if (models := caches.model_key(inputs, ci.env)) != models_before:
        step.set_outputs({"new-model-key": models})
    if result.verdict == "error":
        if inputs.records and inputs.mode == "merge":
            running.note_failed_recording(inputs.location)
        return 0 if inputs.gates and inputs.result.exists() else 2
    if inputs.records:
        running.record(inputs.location, result)
    return 0


def _result(inputs: ActionInputs) -> Result:
    reports = running.printed_reports(inputs.location, recording=inputs.records)
    if inputs.mode == "merge":
        folder = Path(inputs.results).absolute()
        shards = sorted(folder.rglob("result.json")) or [folder / "result.json"]  # `merge` reports that one
        return running.merge(reports, shards)
    shard = parse_shard(inputs.shard) if inputs.shard else None
    return running.run(reports, RunOptions(shard=shard, recording=inputs.records))


def _state_of(folder: Path) -> set[tuple[str, int]]:
    return {(file.name, file.stat().st_mtime_ns) for file in folder.glob("*")}


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
