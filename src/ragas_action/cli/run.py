import sys
import webbrowser
from pathlib import Path

import click

from ragas_action import console
from ragas_action.cli import options, running
from ragas_action.cli.last_results import forget_whole_result, keep_whole_result, last_results
from ragas_action.pipeline import RunOptions, Selection
from ragas_action.project import locate
from ragas_action.report import rows_to_rerun
from ragas_action.result.run import parse_shard
from ragas_action.text import count


@click.command("run")
@options.config
@options.dataset
@options.baseline
@options.out
@options.name
@click.option("--id", "ids", multiple=True, metavar="ID", help="Run only this row. May be repeated.")
@click.option(
    "--tag", "tags", multiple=True, metavar="TAG", help="Run only the rows with this tag. May be repeated."
)
@click.option(
    "--failed", is_flag=True, help="Run only the rows that got worse or failed a check in the last run."
)
@click.option("--limit", type=click.IntRange(min=1), metavar="N", help="Run only the first N rows.")
@click.option(
    "--all", "finish", is_flag=True, help="Score every row, even where a failure is certain sooner."
)
@click.option("--open", "opens", is_flag=True, help="Open report.html in the browser.")
@click.option("--shard", metavar="I/N", help="Score only this part of the rows, for `merge`.")
def command(
    config: Path,
    dataset: Path | None,
    baseline: Path | None,
    out: Path | None,
    name: str | None,
    ids: tuple[str, ...],
    tags: tuple[str, ...],
    failed: bool,
    limit: int | None,
    finish: bool,
    opens: bool,
    shard: str | None,
) -> None:
    """Score the golden set, compare it with the baseline, and write the reports."""
    reports = running.printed_reports(locate(config, name), out)
    if shard and (ids or tags or failed or limit):
        raise click.UsageError("--shard cannot be combined with --id, --tag, --failed or --limit.")
    if failed:
        results = last_results(reports.folder)
        for result in results:
            ids += tuple(row_id for row_id in rows_to_rerun(result) if row_id not in ids)
        if results[0].error and not ids:
            raise click.UsageError("The last run could not evaluate, so run the whole set again.")
        if not (ids or tags):
            console.say("No row got worse or failed a check in the last run.")
            if results[0].run.part:
                rows = count(len(results[0].rows), "row")
                console.say(f"That run had only {rows}: run the whole set to see the rest.")
            return
    selection = Selection(ids, tags, limit) if ids or tags or limit else None
    if selection:
        keep_whole_result(reports.folder)
    else:
        forget_whole_result(reports.folder)
    chosen = RunOptions(
        baseline=baseline or True,
        shard=parse_shard(shard) if shard else None,
        selection=selection,
        finish=finish,
    )
    result = running.run(reports, chosen, dataset)
    if opens:
        webbrowser.open((reports.folder / "report.html").absolute().as_uri())
    sys.exit(result.exit_code)
