import sys
from pathlib import Path

import click

from ragas_action.cli import options, running
from ragas_action.pipeline import RunOptions
from ragas_action.project import locate
from ragas_action.result.io import read_result


@click.command("baseline")
@click.argument("result_file", metavar="[RESULT]", type=options.PATH, required=False)
@options.config
@options.dataset
@options.out
@options.name
def command(
    result_file: Path | None, config: Path, dataset: Path | None, out: Path | None, name: str | None
) -> None:
    """Record the baseline: RESULT, or a run made now with four samples of each row."""
    location = locate(config, name)
    if result_file:
        result = read_result(result_file)
    else:
        result = running.run(
            running.printed_reports(location, out, recording=True), RunOptions(recording=True), dataset
        )
        if result.verdict == "error":
            sys.exit(2)
    running.record(location, result)
