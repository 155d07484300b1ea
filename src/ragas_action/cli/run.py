import re
import sys
from pathlib import Path

import click

from ragas_action.cli import options
from ragas_action.cli.running import conclude, evaluated
from ragas_action.pipeline import Request
from ragas_action.pipeline.delivery import spared
from ragas_action.project import locate


def _shard(_: click.Context, __: click.Parameter, written: str | None) -> tuple[int, int] | None:
    if written is None:
        return None
    parts = re.fullmatch(r"(\d{1,4})/(\d{1,4})", written.strip())
    if not parts or not 1 <= int(parts[1]) <= int(parts[2]):
        raise click.BadParameter("write I/N, with I from 1 to N, such as 1/4")
    return int(parts[1]), int(parts[2])


@click.command("run")
@options.config
@options.dataset
@options.baseline
@options.out
@options.name
@click.option(
    "--shard", metavar="I/N", callback=_shard, help="Score only this part of the rows, for `merge`."
)
def command(
    config: Path,
    dataset: Path | None,
    baseline: Path | None,
    out: Path | None,
    name: str | None,
    shard: tuple[int, int] | None,
) -> None:
    """Score, compare, gate, and write the reports."""
    location = locate(config, name)
    baseline = spared(baseline, out or location.out)
    result, project = evaluated(location, Request(baseline=baseline or True, shard=shard), dataset)
    conclude(result, location, project, out)
    sys.exit(result.exit_code)
