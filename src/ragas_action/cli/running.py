"""What the commands that end in a verdict do. The command line and the action both call these."""

import os
import shlex
import signal
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from types import FrameType

from ragas_action import console, pipeline
from ragas_action.baseline import note_failure, record_baseline
from ragas_action.ci.context import CiContext
from ragas_action.cli import output
from ragas_action.errors import BaselineError, CancelledError, UserError
from ragas_action.pipeline import Reports, RunOptions, Selection, open_project
from ragas_action.project import Location
from ragas_action.report import Report, badge_svg, print_summary, trend_svg
from ragas_action.result.io import read_result
from ragas_action.result.models import Result


def printed_reports(location: Location, out: Path | None = None, *, recording: bool = False) -> Reports:
    def announce(report: Report, folder: Path | None) -> None:
        print_summary(report, folder and folder / "report.html", recording=recording)

    return Reports(location, out, announce)


def run(reports: Reports, options: RunOptions, dataset: Path | None = None) -> Result:
    location = reports.location
    options = replace(options, baseline=reports.spare(options.baseline))
    options = replace(options, command=_reproduction(location, dataset, options))
    reports = replace(reports, keep_old=options.selection is not None)

    def evaluated() -> Result:
        with output.progress() as progress:
            project = reports.claim(open_project(location, os.environ, dataset))
            return pipeline.evaluate(project, os.environ, replace(options, progress=progress))

    with _terminated_gently():
        result = pipeline.conclude(evaluated, reports, os.environ, options.command)
    if options.recording and result.error and result.error.stage != CancelledError.stage:
        note_failed_recording(location)
    return result


def merge(reports: Reports, results: Sequence[Path], baseline: Path | None = None) -> Result:
    location, baseline = reports.location, reports.spare(baseline)
    paths = [reports.spare(path) for path in results]

    def merged() -> Result:
        project = reports.claim(open_project(location, os.environ)) if location.path.exists() else None
        parts = [(str(path), read_result(path)) for path in paths]
        text = project.config.report.text if project else "auto"
        return pipeline.merge(parts, CiContext.from_env(os.environ), text, baseline)

    return pipeline.conclude(merged, reports, os.environ)


def record(location: Location, result: Result) -> None:
    project = open_project(location, os.environ)
    pictures = {"badge.svg": badge_svg, "trend.svg": trend_svg}
    try:
        console.say(record_baseline(project, result, CiContext.from_env(os.environ), pictures))
    except BaselineError:
        note_failed_recording(location)
        raise


def note_failed_recording(location: Location) -> None:
    with suppress(UserError):  # the change that mends a broken config is a first run
        note_failure(open_project(location, os.environ), CiContext.from_env(os.environ))


@contextmanager
def _terminated_gently() -> Iterator[None]:
    """Take SIGTERM and a closed terminal like Ctrl-C, so that the application is stopped with us."""
    heeded = [end for end in (signal.SIGTERM, signal.SIGHUP) if signal.getsignal(end) != signal.SIG_IGN]
    before = {end: signal.signal(end, _interrupt) for end in heeded}
    try:
        yield
    finally:
        for end, handler in before.items():
            signal.signal(end, handler)


def _interrupt(_: int, frame: FrameType | None) -> None:
    """Raising SIGINT would not do: a script's background job ignores it."""
    handler = signal.getsignal(signal.SIGINT)
    (handler if callable(handler) else signal.default_int_handler)(signal.SIGINT, frame)


def _reproduction(location: Location, dataset: Path | None, options: RunOptions) -> str:
    """The command that repeats this run, from the top of the repository."""
    words = ["ragas-action", "run"]
    if (config := location.relative(location.path)) != "ragas.yml":
        words += ["--config", config]
    if location.label:
        words += ["--name", location.label]
    if dataset:
        words += ["--dataset", location.relative(dataset)]
    # A report names no path outside the repository, and a file's bare name would not be found.
    if isinstance(options.baseline, Path) and options.baseline.resolve().is_relative_to(location.top):
        words += ["--baseline", location.relative(options.baseline)]
    chosen = options.selection or Selection()
    for row_id in chosen.ids:
        words += ["--id", row_id]
    for tag in chosen.tags:
        words += ["--tag", tag]
    if chosen.limit:
        words += ["--limit", str(chosen.limit)]
    return shlex.join(words)
