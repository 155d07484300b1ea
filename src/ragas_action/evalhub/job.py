"""One job, from its spec to its last event."""

import tempfile
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ragas_action import console
from ragas_action.errors import ConfigError, UserError, suggest
from ragas_action.evalhub import outcome
from ragas_action.evalhub.callback import Callback
from ragas_action.evalhub.destination import find_destination
from ragas_action.evalhub.spec import Identity, JobSpec, Parameters, find_spec, parse, read_spec
from ragas_action.evalhub.translate import DATA_FOLDERS, find_dataset, translate
from ragas_action.pipeline import Reports, RunOptions, attempt, evaluate
from ragas_action.project import Location
from ragas_action.redact import Redactor
from ragas_action.report import Report, print_summary
from ragas_action.result.models import Result

_QUIET = ("WARN", "WARNING", "ERROR", "CRITICAL")


def run_job(
    given: Path | None, out: Path | None, env: Mapping[str, str], progress: Callable[[str, int, int], None]
) -> int:
    """The exit code: 0 for a job that finished, whatever its scores, and otherwise 2."""
    path = find_spec(given, env)
    written = read_spec(path)
    callback = Callback(parse(Identity, written, path), env)
    location = Location(_writable_folder() / path.name)
    job = _Job(path, dict(env), callback, Reports(location, out), progress)
    result = attempt(lambda: job.run(parse(JobSpec, written, path)), location, job.env)
    if result.error is None:
        return 0
    cause = str(UserError(result.error.what, where=result.error.where, fix=result.error.fix))
    if job.has_results:
        console.note(f"error: {cause}\nThe results are kept in {job.reports.folder.absolute()}.")
    else:
        print_summary(Report(result))
        with suppress(OSError):  # The error takes the place of an earlier job's results, where it can.
            job.write(result)
    callback.failed(cause)
    return 2


@dataclass
class _Job:
    spec_path: Path
    env: dict[str, str]
    """It gains the job's own keys, which an error then hides."""
    callback: Callback
    reports: Reports
    progress: Callable[[str, int, int], None]
    has_results: bool = False

    def run(self, spec: JobSpec) -> Result:
        self._enter("initializing")
        self.reports.location.prepare_state()
        for name in spec.parameters.model_extra or ():
            console.note(f"warning: parameters.{name} is not used. {suggest(name, Parameters.model_fields)}")
        if spec.experiment_name and self.env.get("MLFLOW_TRACKING_URI"):
            console.note("warning: This adapter writes no MLflow run.")
        destination = find_destination(spec, self.env, self.callback.base)
        self._enter("loading_data")
        dataset = find_dataset(spec.parameters.data_path, self.spec_path)
        project, keys = translate(spec, dataset, self.reports.location, self.env)
        self.env |= keys
        if self._log_level == "DEBUG":
            config = project.config.model_dump_json(exclude_defaults=True)
            console.note(Redactor(self.env)(f"The job's config: {config}"))
        self._enter("running_evaluation")
        options = RunOptions(baseline=False, progress=None if self._log_level in _QUIET else self.progress)
        result = evaluate(project, self.env, options)
        if result.error:
            return result
        self._enter("post_processing")
        console.say(outcome.summary(result))
        self.write(result)
        event = outcome.scores(result, spec.primary_score.metric)
        if destination:
            from ragas_action.evalhub.registry import push  # It needs the evalhub extra.

            self._enter("persisting_artifacts")
            event["artifacts"] = push(result, destination, self.reports.folder)
            console.say(f"Pushed: {event['artifacts']['oci_reference']}")
        self.callback.completed(event, outcome.gaps(result))
        return result

    def write(self, result: Result) -> None:
        self.reports.deliver(result)
        outcome.write_results(result, self.reports.folder)
        self.has_results = True
        console.say(f"Reports: {self.reports.folder.absolute()}")

    def _enter(self, phase: str) -> None:
        if self.callback.base and self._log_level not in _QUIET:
            console.note(f"Phase: {phase}")
        self.callback.running(phase)

    @property
    def _log_level(self) -> str:
        return self.env.get("LOG_LEVEL", "").strip().upper()


def _writable_folder() -> Path:
    """The working folder; where that is read-only, EvalHub's scratch volume or a temporary one."""
    for folder in (Path.cwd(), DATA_FOLDERS[-1]):
        with suppress(ConfigError):
            Location(folder / "job.json").prepare_state()
            _provide_temporary_folder(folder / ".ragas")
            return folder
    with suppress(OSError):
        return Path(tempfile.mkdtemp(prefix="ragas-job-"))
    return Path.cwd()  # The job then fails on it, and tells EvalHub why.


def _provide_temporary_folder(spare: Path) -> None:
    """Use `spare` if there is no temporary folder, without which ragas cannot be imported."""
    try:
        tempfile.gettempdir()
    except OSError:
        tempfile.tempdir = str(spare)
