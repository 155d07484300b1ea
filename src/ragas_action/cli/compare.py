import os
import shlex
import sys
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

import click

from ragas_action import pipeline
from ragas_action.ci.context import CiContext
from ragas_action.cli import options
from ragas_action.cli.running import printed_reports
from ragas_action.project import Location, locate
from ragas_action.report import Report
from ragas_action.report.candidates import Candidate, print_candidates, write_candidates
from ragas_action.result.models import Result
from ragas_action.score_tables import ScoreOptions
from ragas_action.text import line

_COLUMNS = (
    "Compare only these scores (NAME,NAME), or take a column for a field (FIELD=COLUMN). May be repeated."
)


@click.command("compare")
@click.argument("base", type=options.PATH)
@click.argument("heads", metavar="HEAD [MORE]...", type=options.PATH, nargs=-1, required=True)
@click.option("--columns", "--column", "columns", multiple=True, help=_COLUMNS)
@click.option("--lower-is-better", multiple=True, metavar="NAME", help="A score that should be low.")
@click.option("--higher-is-better", multiple=True, metavar="NAME", help="A score that should be high.")
@options.out
def command(base: Path, heads: Sequence[Path], out: Path | None, **given: Sequence[str]) -> None:
    """Gate HEAD, and any more candidates, against BASE. Each is a result or a table of ragas scores."""
    location = locate("ragas.yml")
    if len(heads) == 1:
        reports = printed_reports(location, out)
        result = _compared(location, reports.spare(base), reports.spare(heads[0]), given)
        reports.deliver(result)
    else:
        result = _side_by_side(pipeline.Reports(location, out), [base, *heads], given)
    sys.exit(result.exit_code)


def _side_by_side(reports: pipeline.Reports, paths: list[Path], given: Mapping[str, Sequence[str]]) -> Result:
    """Compare each later path with the first. The gravest result is returned, and has the top reports."""
    base_name, *names = _names(paths)
    folders = [reports.folder / "candidates" / str(number) for number in range(1, len(paths))]
    own_reports = [pipeline.Reports(reports.location, folder) for folder in folders]
    for each in [reports, *own_reports]:
        paths = [each.spare(path) for path in paths]
    candidates = []
    for name, head, own in zip(names, paths[1:], own_reports, strict=True):
        result = _compared(reports.location, paths[0], head, given)
        own.deliver(result)
        candidates.append(Candidate(name, Report(result), own.folder / "report.html"))
    gravest = max((each.report.result for each in candidates), key=lambda result: result.exit_code)
    reports.deliver(gravest)
    write_candidates(base_name, candidates, reports.folder / "report.html")
    print_candidates(base_name, candidates, reports.folder / "report.html")
    return gravest


def _compared(location: Location, base: Path, head: Path, given: Mapping[str, Sequence[str]]) -> Result:
    words = ["ragas-action", "compare", location.relative(base), location.relative(head)]
    for key, values in given.items():
        for value in values:
            words += [f"--{key.replace('_', '-')}", value]
    again, ci = shlex.join(words), CiContext.from_env(os.environ)
    work = partial(pipeline.compare, base, head, ci, options=ScoreOptions(**given), command=again)
    return pipeline.attempt(work, location, os.environ, again)


def _names(paths: list[Path]) -> list[str]:
    """The shortest that tell the files apart: their names, their folders, or their paths as typed."""
    choices = ([path.name for path in paths], [path.parent.name for path in paths])
    distinct = (names for names in choices if all(names) and len(set(names)) == len(names))
    return [line(name, 80) for name in next(distinct, map(str, paths))]
