"""What the commands that end in a verdict do. The command line and the action both call these."""

import os
import shlex
import signal
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from types import FrameType

from ragas_action import console, pipeline
from ragas_action.baseline import note_failure, record_baseline
from ragas_action.ci.context import CiContext
from ragas_action.cli.progress import Progress
from ragas_action.errors import BaselineError, CancelledError, UserError
from ragas_action.pipeline import Reports, RunOptions, open_project
from ragas_action.project import Location
from ragas_action.report import badge_svg, print_summary, trend_svg
from ragas_action.result.io import read_result
from ragas_action.result.models import Result


def printed_reports(location: Location, out: Path | None = None, *, recording: bool = False) -> Reports:
    def announce(result: Result, folder: Path | None) -> None:
        print_summary(result, folder and folder / "report.html", recording=recording)

    return Reports(location, out, announce)


def run(reports: Reports, options: RunOptions, dataset: Path | None = None) -> Result:
    location = reports.location
    options = replace(options, baseline=reports.spare(options.baseline))
    with closing(Progress()) as progress, _terminated_gently():
        options = replace(options, command=_reproduction(location, dataset, options), progress=progress)
        announce = reports.announce

        def after_progress(result: Result, folder: Path | None) -> None:
            progress.close()
            if announce:
                announce(result, folder)

        reports = replace(reports, announce=after_progress, keep_old=options.selection is not None)
        result = pipeline.run_and_report(
            lambda: open_project(location, os.environ, dataset), os.environ, options, reports
        )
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
    project, pictures = open_project(location, os.environ), {"badge.svg": badge_svg, "trend.svg": trend_svg}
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
    if threading.current_thread() is not threading.main_thread():
        yield
        return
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
    config, chosen = location.relative(location.path), options.selection
    baseline = options.baseline if isinstance(options.baseline, Path) else None
    # A report names no path outside the repository, and a file's bare name would not be found.
    is_inside = baseline and baseline.resolve().is_relative_to(location.repository or location.root)
    given: list[tuple[str, object]] = [
        ("--config", config != "ragas.yml" and config),
        ("--name", location.label),
        ("--dataset", dataset and location.relative(dataset)),
        ("--baseline", baseline and is_inside and location.relative(baseline)),
    ]
    if chosen:
        given += [*(("--id", each) for each in chosen.ids), *(("--tag", tag) for tag in chosen.tags)]
        given.append(("--limit", chosen.limit))
    return shlex.join(["ragas-action", "run", *(str(word) for pair in given if pair[1] for word in pair)])
