from contextlib import nullcontext
from pathlib import Path

import click

from ragas_action import console
from ragas_action.cli import options, output
from ragas_action.config.settings import DatasetSettings
from ragas_action.dataset.add import GoldenFile, NewQuestions
from ragas_action.dataset.column_names import meaning
from ragas_action.dataset.logs import Log, read_log
from ragas_action.dataset.writers import locked
from ragas_action.project import load_project, locate
from ragas_action.text import count, line

_LISTED = 10


@click.command("add")
@click.argument("file", type=options.PATH)
@options.config
@options.dataset
@options.pairs(
    "--columns", "--column", metavar="FIELD=PATH", help="Where FILE has the user_input or the reference."
)
@click.option("--tag", "tags", multiple=True, help="Give the new rows this tag. May be repeated.")
@click.option("--limit", "-n", type=click.IntRange(1), help="Add only this many, the most often asked first.")
@click.option("--dry-run", is_flag=True, help="Print the new rows as JSONL, and change nothing.")
def command(
    file: Path,
    config: Path,
    dataset: Path | None,
    columns: list[tuple[str, str]],
    tags: tuple[str, ...],
    limit: int | None,
    dry_run: bool,
) -> None:
    """Append the new questions of a log or a trace export to the golden set.

    FILE is JSON, JSONL, CSV or Parquet, from your own logs, Langfuse, LangSmith or OpenTelemetry.
    What the application answered is never taken for the right answer.
    """
    mapping = {meaning(field) or field: path for field, path in columns}
    if mapping.keys() - {"user_input", "reference"}:
        raise click.BadParameter("Write user_input=PATH or reference=PATH.", param_hint="--columns")
    location = locate(config)
    if dataset and not location.path.exists():
        configured, settings, root = None, DatasetSettings(path=str(dataset)), Path()
    else:
        configured = load_project(location, dataset).config
        settings, root = configured.dataset, location.root
    log = read_log(file, mapping)
    with nullcontext() if dry_run or settings.is_remote else locked(root / settings.path):
        golden = GoldenFile(settings, root, has_target=bool(configured and configured.target))
        selection = golden.select(log.questions)
        new = selection.new[:limit]
        records = golden.records(new, tags)
        if dry_run:
            for record in records:
                output.print_record(record)
        elif new:
            for row, asked in zip(golden.append(records, new)[:_LISTED], new, strict=False):
                console.say(f"{row.id}  {line(asked.question, 90)}")
    tell = console.note if dry_run else console.say
    tell(f"{'Would add' if dry_run else 'Added'} {count(len(new), 'question')} to {golden.dataset.source}.")
    for sentence in _skipped(log, selection, len(new)):
        tell(sentence)
    if new:
        if blank := sum(asked.reference is None for asked in new):
            tell(f"Write the reference of {count(blank, 'new row')}: until then, some metrics skip it.")
        if configured and not configured.target:
            tell("The config has no target, so give each new row its answer: a row without one scores worst.")
        tell("Read the new rows before you commit them. Users' questions may hold personal data.")


def _skipped(log: Log, selection: NewQuestions, added: int) -> list[str]:
    reasons = (
        (selection.known, "question", "that the golden set already has"),
        (selection.follow_ups, "follow-up question", "whose earlier turns need a column named history"),
        (len(selection.new) - added, "question", "past --limit"),
        (log.without_question, "record", "with no question"),
    )
    return [f"Skipped {count(number, noun)} {why}." for number, noun, why in reasons if number]
