import os
import shlex
import sys
from pathlib import Path

import click

from ragas_action.cli import options
from ragas_action.cli.running import conclude
from ragas_action.errors import UserError
from ragas_action.pipeline import compare, records
from ragas_action.pipeline.delivery import spared
from ragas_action.project import locate


@click.command("compare")
@click.argument("base", type=options.PATH)
@click.argument("head", type=options.PATH)
@options.out
def command(base: Path, head: Path, out: Path | None) -> None:
    """Gate HEAD against BASE: two results, or two tables of ragas scores."""
    location = locate("ragas.yml")
    base, head = (spared(side, out or location.out) for side in (base, head))
    again = shlex.join(["ragas-action", "compare", location.relative(base), location.relative(head)])
    try:
        result = compare.compare(base, head, again)
    except UserError as error:
        result = records.failure(location, os.environ, error, again)
    conclude(result, location, None, out)
    sys.exit(result.exit_code)
