import os
import sys
from pathlib import Path

import click

from ragas_action.cli import options
from ragas_action.cli.running import conclude
from ragas_action.errors import UserError
from ragas_action.pipeline import compare, open_project, records
from ragas_action.pipeline.delivery import spared
from ragas_action.project import locate
from ragas_action.result.io import read_result


@click.command("merge")
@click.argument("results", metavar="RESULT...", type=options.PATH, nargs=-1, required=True)
@options.config
@options.baseline
@options.out
@options.name
def command(
    results: tuple[Path, ...], config: Path, baseline: Path | None, out: Path | None, name: str | None
) -> None:
    """Join the shards of a run, then gate."""
    location = locate(config, name)
    baseline = spared(baseline, out or location.out)
    results = tuple(spared(path, out or location.out) for path in results)
    project = None
    try:
        project = open_project(location, os.environ) if location.path.exists() else None
        result = compare.merge([(str(path), read_result(path)) for path in results], baseline)
    except UserError as error:
        result = records.failure(location, os.environ, error)
    conclude(result, location, project, out)
    sys.exit(result.exit_code)
