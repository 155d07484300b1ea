import json
import mmap
import re
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path

import click

from ragas_action.cli import options
from ragas_action.cli.last_results import last_results
from ragas_action.errors import DataError
from ragas_action.project import locate
from ragas_action.report.commands import from_here, run_command
from ragas_action.report.show import print_row
from ragas_action.result.io import parse_result, read_result
from ragas_action.result.models import Result
from ragas_action.text import line

_ROWS = b',\n "rows": [\n'


@click.command("show")
@click.argument("row_id", metavar="ID")
@options.config
@click.option("--out", type=options.PATH, help="The run's reports, or a result.json.  [default: .ragas/out]")
def command(row_id: str, config: Path, out: Path | None) -> None:
    """Print one row of the last result: both answers, the passages and the judge's reasons."""
    path = out if out and out.is_file() else (out or locate(config).out) / "result.json"
    if not path.exists():
        fix = "Run `ragas-action run` first, or name the folder of a run's reports with --out."
        raise DataError("There is no result to show a row of.", where=str(path), fix=fix)
    result = _with_only(row_id, path)
    if result is None or all(row.id != row_id for row in result.rows):
        results = [read_result(path)] if path == out else last_results(path.parent)
        result = next((each for each in results if any(row.id == row_id for row in each.rows)), results[-1])
    rows = {row.id: row for row in [*result.removed_rows, *result.rows]}
    if row_id not in rows:
        raise DataError(
            f"The last result has no row '{line(row_id, 80)}'.", where=str(path), fix=_advice(row_id, result)
        )
    print_row(result, rows[row_id])


def _with_only(row_id: str, path: Path) -> Result | None:
    """The result with the rows that mention the id. Ours has one row a line, so the rest are never parsed."""
    needle = re.compile(b'"id":' + re.escape(json.dumps(row_id, ensure_ascii=False).encode(errors="replace")))
    with suppress(OSError, ValueError, DataError), path.open("rb") as file:
        data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        start = data.find(_ROWS) + len(_ROWS)
        places = (found.start() for found in needle.finditer(data, start))
        lines = [data[data.rfind(b"\n", 0, at) : data.find(b"\n", at)].rstrip(b",") for at in places]
        return parse_result(data[:start] + b",".join(lines) + b"]}", str(path))
    return None


def _advice(row_id: str, result: Result) -> str:
    if result.run.part or not result.rows:
        again = run_command(result.run, row_id, from_here) or "ragas-action run --id ID"
        return f"That run did not score every row. Run this one with `{again}`."
    near = get_close_matches(row_id, [row.id for row in result.rows], n=1)
    return (
        f"Did you mean '{line(near[0], 80)}'?"
        if near
        else "The ids are in the first column of rows.csv, beside that file."
    )
