import os
from typing import Any

import click

from ragas_action import console
from ragas_action.cli import options, output
from ragas_action.project import locate
from ragas_action.scaffold.init import plan_scaffold, write_scaffold


@click.command("init")
@click.argument("dataset", required=False)
@click.option("--force", is_flag=True, help="Replace the workflow, the target and the metrics.")
@click.option(
    "--judge",
    type=click.Choice(["openai", "local"]),
    help="By default the config's own, or openai. local needs no key, and scores English text on the CPU.",
)
@options.dataset_section
def command(dataset: str | None, force: bool, judge: str | None, **section: Any) -> None:
    """Write a ragas.yml and a workflow that fit the dataset.

    With no DATASET, it takes a golden set that lies below this folder, or writes a small one to start from.
    To draft one from documents, use `generate` first.
    """
    settings = options.dataset_settings(dataset or ".", section)
    scaffold = plan_scaffold(locate("ragas.yml"), settings, os.environ, search=not dataset, judge=judge)
    write_scaffold(scaffold, force=force)
    output.describe(scaffold.dataset)
    for path in scaffold.files:
        console.say(f"Wrote {os.path.relpath(path)}")
    console.say("\nNext:")
    for number, step in enumerate(scaffold.advice, 1):
        console.say(f"{number}. {step}")
