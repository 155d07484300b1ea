import os
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path

import click

from ragas_action import pipeline
from ragas_action.ci.context import CiContext
from ragas_action.cli import options
from ragas_action.cli.running import printed_reports
from ragas_action.project import locate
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
    reports = pipeline.Reports(location, out) if heads[1:] else printed_reports(location, out)
    own = [pipeline.Reports(location, reports.folder / "candidates" / str(n + 1)) for n in range(len(heads))]
    names, paths = _names([base, *heads]), [base, *heads]
    for each in [reports, *own]:
        paths = [each.spare(path) for path in paths]
    flags = [word for key, values in given.items() for value in values for word in (_flag(key), value)]

    def compared(head: Path) -> Result:
        again = shlex.join(["ragas-action", "compare", *map(location.relative, (paths[0], head)), *flags])

        def work() -> Result:
            ci = CiContext.from_env(os.environ)
            return pipeline.compare(paths[0], head, ci, options=ScoreOptions(**given), command=again)

        return pipeline.attempt(work, location, os.environ, again)

    results = [compared(head) for head in paths[1:]]
    gravest = max(results, key=lambda result: result.exit_code)
    reports.deliver(gravest)
    if heads[1:]:
        candidates, page = [], reports.folder / "report.html"
        for name, result, each in zip(names[1:], results, own, strict=True):
            each.deliver(result)
            candidates.append(Candidate(name, result, each.folder / "report.html"))
        write_candidates(names[0], candidates, page)
        print_candidates(names[0], candidates, page)
    sys.exit(gravest.exit_code)


def _flag(key: str) -> str:
    return f"--{key.replace('_', '-')}"


def _names(paths: list[Path]) -> list[str]:
    """The shortest that tell the files apart: their names, their folders, or their paths as typed."""
    choices = ([path.name for path in paths], [path.parent.name for path in paths])
    distinct = (names for names in choices if all(names) and len(set(names)) == len(names))
    return [line(name, 80) for name in next(distinct, map(str, paths))]
