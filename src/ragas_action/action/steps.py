"""The steps of action.yml that are ours. Each returns its exit code."""

import json
import os
import secrets
import shutil
import sys
from dataclasses import asdict
from pathlib import Path

from ragas_action import cli
from ragas_action.action.inputs import Plan
from ragas_action.ci.context import Runner
from ragas_action.ci.github.workflow_commands import Job
from ragas_action.ci.trust import refuse_untrusted
from ragas_action.errors import ConfigError
from ragas_action.result.io import read_result


def prepare(runner: Runner, job: Job) -> int:
    plan = Plan.of(runner)
    if plan.mode != "publish":
        _clear_reports(plan)
    outputs = {"python": sys.executable, "plan": json.dumps(asdict(plan)), "gates": json.dumps(plan.gates)}
    if plan.mode == "run" and _may_cache(plan, runner):
        own = f"{plan.slug}-{plan.shard.replace('/', 'of') or 'all'}-"
        outputs |= {
            # An entry is found only under the same path, and runners differ in their absolute ones.
            "cache-path": os.path.relpath(plan.cache),
            "cache-key": own + secrets.token_hex(8),
            "cache-fallback": f"{own}\n{plan.slug}-",
        }
    if plan.uploads:
        outputs |= {"upload-name": plan.artifact, "upload-path": str(plan.location.out)}
    if plan.downloads:
        which = (
            {"download-pattern": f"{plan.slug}-shard-*"}
            if plan.mode == "merge"
            else {"download-name": plan.slug}
        )
        outputs |= which | {"download-path": plan.results}
    job.set_outputs(outputs)
    return 0


def evaluate(runner: Runner, job: Job) -> int:
    """Fails only for what the last step would not: the verdict waits until the reports are out."""
    plan = _plan(runner)
    if plan.mode == "publish":
        return 0
    before = _state_of(plan.cache)
    code = _merge(plan) if plan.mode == "merge" else _run(plan)
    # Every entry counts against the repository's quota, so none is saved that holds nothing new.
    job.set_outputs({"cache-unchanged": json.dumps(_state_of(plan.cache) == before)})
    if code != 2:
        return 0
    return 0 if plan.gates and plan.result.exists() and read_result(plan.result).verdict == "error" else 2


def publish(runner: Runner, job: Job) -> int:
    plan = _plan(runner)
    url = runner.env.get("INPUT_ARTIFACT_URL", "")
    options = (f"--artifact-url={url}", f"--accept-label={plan.accept_label}")
    return _command(plan, "publish", *options, str(plan.result.absolute()))


def _run(plan: Plan) -> int:
    if plan.shard:
        return _command(plan, "run", f"--shard={plan.shard}")
    return _command(plan, "baseline" if plan.records else "run")


def _merge(plan: Plan) -> int:
    folder = Path(plan.results).absolute()
    shards = sorted(folder.rglob("result.json")) or [folder / "result.json"]  # `merge` reports that one
    code = _command(plan, "merge", *map(str, shards))
    return _command(plan, "baseline", str(plan.result)) if plan.records and code != 2 else code


def _command(plan: Plan, name: str, *args: str) -> int:
    try:
        cli.main([name, f"--config={plan.config}", f"--name={plan.name}", *args], prog_name="ragas-action")
    except SystemExit as end:
        return int(end.code or 0)
    return 0


def _plan(runner: Runner) -> Plan:
    return Plan(**json.loads(runner.env["INPUT_PLAN"]))


def _clear_reports(plan: Plan) -> None:
    """What an earlier step, an earlier job or the commit itself left there must not pass for this run's."""
    state, out = plan.location.state, plan.location.out
    if plan.results and Path(plan.results).resolve().is_relative_to(out):
        raise ConfigError("The merged reports are written there.", where="results", fix="Use another folder.")
    for path in (state, out, plan.cache):
        if path.is_symlink() or path.is_file():
            path.unlink()
    if out.exists():
        shutil.rmtree(out)


def _may_cache(plan: Plan, runner: Runner) -> bool:
    """What a job with secrets saves, the default branch reads. `run` reports the refusal itself."""
    try:
        refuse_untrusted(plan.location, runner)
    except ConfigError:
        return False
    return True


def _state_of(folder: Path) -> set[tuple[str, int]]:
    return {(file.name, file.stat().st_mtime_ns) for file in folder.glob("*")}
