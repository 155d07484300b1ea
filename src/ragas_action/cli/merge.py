import sys
from pathlib import Path

import click

from ragas_action.cli import options, running
from ragas_action.project import locate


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
    sys.exit(running.merge(running.printed_reports(locate(config, name), out), results, baseline).exit_code)
