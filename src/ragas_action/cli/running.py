"""What the commands that end in a verdict have in common."""

import os
import shlex
import signal
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from types import FrameType

from ragas_action import console
from ragas_action.cli.progress import Progress
from ragas_action.errors import UserError
from ragas_action.pipeline import Request, evaluate, open_project, records
from ragas_action.pipeline.delivery import claim_state, deliver
from ragas_action.project import Location, Project
from ragas_action.report import print_summary
from ragas_action.result.models import Result


def evaluated(
    location: Location, request: Request, dataset: Path | None = None
) -> tuple[Result, Project | None]:
    """A result whatever happens, so that an earlier run's reports never stand for this one."""
    request = replace(request, command=_reproduction(location, dataset, request))
    project = None
    try:
        project = open_project(location, os.environ, dataset)
        claim_state(location)
        with closing(Progress()) as progress, _terminated_gently():
            return evaluate(project, os.environ, replace(request, progress=progress)), project
    except UserError as error:
        cause = error
    except KeyboardInterrupt:
        cause = UserError("The run was cancelled.", fix="Run it again: what was paid for is kept.")
    except Exception as bug:
        console.show_bug(bug, os.environ)
        cause = UserError(
            f"ragas-action itself failed ({type(bug).__name__}).", fix="Please report it, with the log."
        )
    return records.failure(location, os.environ, cause, request.command), project


def conclude(result: Result, location: Location, project: Project | None, out: Path | None) -> None:
    try:
        folder = deliver(result, location, project, out)
    finally:
        print_summary(result)
    if folder.is_dir():
        console.say(f"Reports: {os.path.relpath(folder)}")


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


def _reproduction(location: Location, dataset: Path | None, request: Request) -> str:
    config = location.relative(location.path)
    options = {
        "--config": config != "ragas.yml" and config,
        "--name": location.label,
        "--dataset": dataset and location.relative(dataset),
        "--baseline": isinstance(request.baseline, Path) and location.relative(request.baseline),
    }
    return shlex.join(
        ["ragas-action", "run", *(word for pair in options.items() if pair[1] for word in map(str, pair))]
    )
