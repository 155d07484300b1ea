from difflib import get_close_matches
from pathlib import Path

import click

from ragas_action.cli import options
from ragas_action.cli.last_results import last_results
from ragas_action.errors import DataError
from ragas_action.project import locate
from ragas_action.report.commands import from_here, run_command
from ragas_action.report.show import print_row
from ragas_action.result.io import read_result
from ragas_action.result.models import Result
from ragas_action.text import line


@click.command("show")
@click.argument("row_id", metavar="ID")
@options.config
@click.option("--out", type=options.PATH, help="The run's reports, or a result.json.  [default: .ragas/out]")
def command(row_id: str, config: Path, out: Path | None) -> None:
    """Print one row of the last result: both answers, the passages and the judge's reasons."""
    out = out or locate(config).out
    path = out if out.is_file() else out / "result.json"
    if not path.exists():
        fix = "Run `ragas-action run` first, or name the folder of a run's reports with --out."
        raise DataError("There is no result to show a row of.", where=str(path), fix=fix)
    results = [read_result(out)] if out.is_file() else last_results(out)
    for result in reversed(results):
        for row in [*result.rows, *result.removed_rows]:
            if row.id == row_id:
                print_row(result, row)
                return
    what = f"The last result has no row '{line(row_id, 80)}'."
    raise DataError(what, where=str(path), fix=_advice(row_id, results[-1]))


def _advice(row_id: str, result: Result) -> str:
    if result.run.part or not result.rows:
        again = run_command(result.run, row_id, from_here) or "ragas-action run --id ID"
        return f"That run did not score every row. Run this one with `{again}`."
    if near := get_close_matches(row_id, [row.id for row in result.rows], n=1):
        return f"Did you mean '{line(near[0], 80)}'?"
    return "The ids are in the first column of rows.csv, beside that file."
