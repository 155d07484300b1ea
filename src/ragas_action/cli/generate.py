import asyncio
import os
from collections import Counter
from pathlib import Path

import click

from ragas_action import console, text
from ragas_action.cli import options, output
from ragas_action.dataset import write_dataset
from ragas_action.documents.folders import find_documents, none_found, read_documents
from ragas_action.generate import defaults
from ragas_action.generate.draft import MODEL_WRITTEN, Json
from ragas_action.generate.generator import Generator
from ragas_action.judge.providers import judge_endpoint
from ragas_action.result.run import Usage


@click.command("generate")
@click.argument("docs", nargs=-1, required=True, type=options.PATH)
@click.option(
    "-n",
    "--rows",
    "count",
    type=click.IntRange(1, 10_000),
    default=50,
    show_default=True,
    help="How many rows to draft.",
)
@click.option("--out", type=options.PATH, help="A new file.  [default: the golden set's path, if it is free]")
@click.option("--model", help="The model that writes the rows.  [default: the config's judge]")
@click.option("--dry-run", is_flag=True, help="Show the calls and the cost, and send nothing.")
@options.config
def command(
    docs: tuple[Path, ...], count: int, out: Path | None, model: str | None, dry_run: bool, config: Path
) -> None:
    """Draft a golden set from Markdown, text, HTML, PDF and Word files.

    DOCS are files or folders. A model writes the rows, so review them before you rely on them.
    """
    project = defaults.project_or_default(config)
    out = defaults.choose_output(project, out)
    judge = judge_endpoint(defaults.choose_model(project, model, os.environ), os.environ)
    documents = read_documents(find_documents(docs, _warn), _warn)
    if not documents:
        raise none_found(", ".join(map(str, docs[:3])))
    generator = Generator(project, os.environ, judge, documents)

    needed = asyncio.run(generator.forecast(count))
    console.say(
        f"Read {text.count(len(documents), 'document')}. The model is {judge.model} at {judge.place}."
    )
    console.say(f"Expected: about {_spending(needed)}.")
    generator.meter.refuse_if_over(needed)
    if dry_run:
        return
    if needed.calls and judge.lacks_key:
        raise judge.missing_key()
    with output.progress() as progress:
        rows = asyncio.run(generator.generate(count, lambda done: progress("Drafting", done, count)))
    defaults.check_new(out)
    write_dataset(out, rows)
    _summarize(generator, rows, count, out)


def _warn(warning: str) -> None:
    console.note(f"warning: {warning}")


def _spending(usage: Usage) -> str:
    cost = "at an unknown price" if usage.cost is None else text.money(usage.cost)
    return f"{text.count(usage.calls, 'call')}, {usage.input_tokens + usage.output_tokens:,} tokens, {cost}"


def _summarize(generator: Generator, rows: list[Json], count: int, out: Path) -> None:
    project, shown = generator.project, os.path.relpath(out)
    for cause, times in Counter(generator.failures).most_common(3):
        _warn(f"{text.count(times, 'call')} gave no row. {cause}")
    if len(rows) < count:
        _warn(f"The documents gave only {len(rows):,} different rows of the {count:,} asked for.")
    sources, refusals = len({row["tags"][0] for row in rows}), sum("expect" in row for row in rows)
    console.say(f"Spent: {_spending(generator.meter.usage())}.")
    console.say(
        f"Wrote {text.count(len(rows), 'row')} from {text.count(sources, 'document')} to {shown}, "
        f"with {text.count(refusals, 'question')} that the documents do not answer."
    )
    console.say(
        f"A model wrote them. Review each row, correct or delete it, and remove its `{MODEL_WRITTEN}` tag."
    )
    golden = project.config.dataset.path
    if out.resolve() != (project.location.root / golden).resolve():
        console.say(f"Then copy the good rows into your golden set, or use this file: `dataset: {shown}`.")
    else:
        console.say(f"Then run `ragas-action {'run' if project.location.path.exists() else 'init'}`.")
