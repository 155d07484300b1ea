"""One job, from its spec to its last event."""

import json
import os
import tempfile
from collections import ChainMap
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from ragas_action import console
from ragas_action.errors import ConfigError, UserError, suggest
from ragas_action.evalhub import outcome
from ragas_action.evalhub.callback import Callback
from ragas_action.evalhub.destination import Destination, find_destination
from ragas_action.evalhub.spec import Identity, JobSpec, Parameters, find_spec, parse, read_spec
from ragas_action.evalhub.translate import DATA_FOLDERS, find_dataset, translate
from ragas_action.pipeline import Reports, RunOptions, attempt, evaluate
from ragas_action.project import Location, project_from
from ragas_action.redact import Redactor
from ragas_action.report import Report, print_summary
from ragas_action.result.models import Result

RESULTS = "results.jsonl"
_QUIET = ("WARN", "WARNING", "ERROR", "CRITICAL")


def run_job(
    given: Path | None, out: Path | None, env: Mapping[str, str], progress: Callable[[str, int, int], None]
) -> int:
    """The exit code: 0 for a job that finished, whatever its scores, and otherwise 2."""
    path = find_spec(given, env)
    written = read_spec(path)
    callback = Callback(parse(Identity, written, path), env)
    if not (folder := _writable_folder()):
        nowhere = ConfigError("No folder can be written.", fix="Mount a writable volume at /tmp.")
        callback.failed(str(nowhere))
        raise nowhere
    job = _RunningJob(path, env, callback, Location(folder / path.name), out, progress)
    result = attempt(
        lambda: job.run(parse(JobSpec, written, path)), job.location, ChainMap(job.secrets, dict(env))
    )
    if result.error is None:
        return 0
    cause = str(UserError(result.error.what, where=result.error.where, fix=result.error.fix))
    if job.kept:  # scores that were written stay as they are; an earlier job's do not
        console.note(f"error: {cause}\nThe results are kept in {job.kept}.")
    else:
        job.keep(result)
    callback.failed(cause)
    return 2


@dataclass
class _RunningJob:
    path: Path
    env: Mapping[str, str]
    callback: Callback
    location: Location
    out: Path | None
    progress: Callable[[str, int, int], None]
    kept: Path | None = None
    """Where the results lie, once they do."""
    secrets: dict[str, str] = field(default_factory=dict)
    """The environment with the job's own keys, for hiding them in an error."""

    def run(self, spec: JobSpec) -> Result:
        self._enter("initializing")
        self._name_what_is_unused(spec)
        destination = find_destination(spec, self.env, self.callback.base)
        self._enter("loading_data")
        config, self.env = translate(spec, find_dataset(spec.parameters.data_path, self.path), self.env)
        self.secrets.update(self.env)
        if self._log_level == "DEBUG":
            console.note(Redactor(self.env)(f"The job's config: {json.dumps(config)}"))
        project = project_from(config, self.location)
        self._enter("running_evaluation")
        options = RunOptions(baseline=False, progress=None if self._log_level in _QUIET else self.progress)
        result = evaluate(project, self.env, options)
        if result.error:
            return result
        self._enter("post_processing")
        self.keep(result)
        event = outcome.scores(result, spec.primary_score.metric)
        if destination:
            self._enter("persisting_artifacts")
            event["artifacts"] = self._push(result, destination)
        self.callback.completed(event, outcome.gaps(result))
        return result

    def keep(self, result: Result) -> None:
        if result.error:
            print_summary(Report(result))
        else:
            console.say(outcome.summary(result))
        reports = Reports(self.location, self.out)
        reports.deliver(result)
        folder = reports.folder
        if os.access(folder, os.W_OK | os.X_OK):
            outcome.write_results(result, folder / RESULTS)
            self.kept = folder.absolute()
            console.say(f"Reports: {self.kept}")

    def _push(self, result: Result, destination: Destination) -> dict[str, str]:
        from ragas_action.evalhub.registry import push

        # A folder of its own, since jobs that run at once may share the working folder.
        with tempfile.TemporaryDirectory(dir=self.kept) as scratch:
            (folder := Path(scratch, "artifact")).mkdir()
            outcome.write_results(result, folder / RESULTS)
            artifacts = push(folder, destination)
        console.say(f"Pushed: {artifacts['oci_reference']}")
        return artifacts

    def _enter(self, phase: str) -> None:
        if self.callback.base and self._log_level not in _QUIET:
            console.note(f"Phase: {phase}")
        self.callback.running(phase)

    def _name_what_is_unused(self, spec: JobSpec) -> None:
        for name in spec.parameters.model_extra or ():
            console.note(f"warning: parameters.{name} is not used. {suggest(name, Parameters.model_fields)}")
        if spec.experiment_name and self.env.get("MLFLOW_TRACKING_URI"):
            console.note("warning: This adapter writes no MLflow run.")

    @property
    def _log_level(self) -> str:
        return self.env.get("LOG_LEVEL", "").strip().upper()


def _writable_folder() -> Path | None:
    """The working folder; where that is read-only, EvalHub's scratch volume or a temporary one."""
    for folder in (Path.cwd(), DATA_FOLDERS[-1]):
        with suppress(ConfigError):
            Location(folder / "job.json").prepare_state()
            _provide_temporary_folder(folder / ".ragas")
            return folder
    try:
        return Path(tempfile.mkdtemp(prefix="ragas-job-"))
    except OSError:
        return None


def _provide_temporary_folder(spare: Path) -> None:
    """Use `spare` if there is no temporary folder, without which ragas cannot be imported."""
    try:
        tempfile.gettempdir()
    except OSError:
        tempfile.tempdir = str(spare)
