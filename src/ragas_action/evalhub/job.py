"""One job, from its spec to its last event."""

import json
import os
import tempfile
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ragas_action import console
from ragas_action.errors import ConfigError, UserError, suggest
from ragas_action.evalhub import outcome
from ragas_action.evalhub.callback import Callback
from ragas_action.evalhub.destination import Destination, find_destination
from ragas_action.evalhub.spec import Identity, JobSpec, Parameters, find_spec, parse, read_spec
from ragas_action.evalhub.translate import DATA_FOLDERS, find_dataset, translate
from ragas_action.pipeline import Request, evaluate, records
from ragas_action.pipeline.delivery import deliver
from ragas_action.privacy import Redactor
from ragas_action.project import Location, project_from
from ragas_action.report import print_summary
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
    job = _Job(path, env, callback, Location(folder / path.name), out, progress)
    try:
        result = job.run(parse(JobSpec, written, path))
    except UserError as error:
        result = job.stopped(error)
    except KeyboardInterrupt:
        result = job.stopped(UserError("The job was cancelled."))
    except Exception as bug:
        console.show_bug(bug, job.env)
        result = job.stopped(
            UserError(f"ragas-action itself failed ({type(bug).__name__}); see the job's log.")
        )
    if result.error is None:
        return 0
    callback.failed(str(UserError(result.error.what, where=result.error.where, fix=result.error.fix)))
    return 2


@dataclass
class _Job:
    path: Path
    env: Mapping[str, str]
    callback: Callback
    location: Location
    out: Path | None
    progress: Callable[[str, int, int], None]
    kept: Path | None = None
    """Where the results lie, once they do."""

    def run(self, spec: JobSpec) -> Result:
        self._enter("initializing")
        self._name_what_is_unused(spec)
        destination = find_destination(spec, self.env, self.callback.base)
        self._enter("loading_data")
        config, self.env = translate(spec, find_dataset(spec.parameters.data_path, self.path), self.env)
        if self._log_level == "DEBUG":
            console.note(Redactor(self.env)(f"The job's config: {json.dumps(config)}"))
        project = project_from(config, self.location)
        self._enter("running_evaluation")
        request = Request(baseline=False, progress=None if self._log_level in _QUIET else self.progress)
        result = outcome.despite_one_bad_reply(evaluate(project, self.env, request))
        if result.error:
            self._keep(result)
            return result
        self._enter("post_processing")
        self._keep(result)
        event = outcome.scores(result, spec.primary_score.metric)
        if destination:
            self._enter("persisting_artifacts")
            event["artifacts"] = self._push(result, destination)
        self.callback.completed(event, outcome.gaps(result))
        return result

    def stopped(self, error: UserError) -> Result:
        """Say so. Scores that were written stay as they are; an earlier job's do not."""
        result = records.failure(self.location, self.env, error)
        if self.kept:
            console.note(Redactor(self.env)(f"error: {error}\nThe results are kept in {self.kept}."))
        else:
            self._keep(result)
        return result

    def _keep(self, result: Result) -> None:
        if result.error:
            print_summary(result)
        else:
            console.say(outcome.summary(result))
        folder = deliver(result, self.location, None, self.out)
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
        with suppress(OSError):
            Location(folder / "job.json").prepare_state()
            _provide_temporary_folder(folder / ".ragas")
            return folder
    try:
        return Path(tempfile.mkdtemp(prefix="ragas-job-"))
    except OSError:
        return None


def _provide_temporary_folder(spare: Path) -> None:
    """ragas cannot be imported without one, and a pod with a read-only root may mount none."""
    try:
        tempfile.gettempdir()
    except OSError:
        tempfile.tempdir = str(spare)
