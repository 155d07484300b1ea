import os
import sys
from pathlib import Path

import click

from ragas_action import console
from ragas_action.baseline import record_baseline
from ragas_action.ci.context import Runner
from ragas_action.cli import options
from ragas_action.cli.running import conclude, evaluated
from ragas_action.pipeline import Request, open_project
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
    """Record the baseline: RESULT, or a run made now with its samples topped up."""
    location = locate(config, name)
    if result_file:
        result = read_result(result_file)
    else:
        result, project = evaluated(location, Request(recording=True), dataset)
        conclude(result, location, project, out)
        if result.verdict == "error":
            sys.exit(2)
    console.say(record_baseline(open_project(location, os.environ), result, Runner.from_env(os.environ)))
