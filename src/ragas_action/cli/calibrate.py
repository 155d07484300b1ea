import os
from pathlib import Path
from typing import Any

import click

from ragas_action import console
from ragas_action.calibrate.agreement import calibrate
from ragas_action.calibrate.judging import judge_sample
from ragas_action.calibrate.sample import FileOptions, read_sample
from ragas_action.calibrate.summary import summary
from ragas_action.cli import options, output


def _names(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> list[str]:
    return [name.strip() for names in given for name in names.split(",") if name.strip()]


@click.command("calibrate")
@click.argument("labels")
@click.option("--label", metavar="COLUMN", help="The column of labels, where it is not obvious.")
@click.option(
    "--metric",
    "metrics",
    multiple=True,
    metavar="NAME",
    callback=_names,
    help="Measure only this column of scores, or this metric. May be repeated.",
)
@click.option(
    "--config",
    "configs",
    type=options.PATH,
    multiple=True,
    help="Score the rows with this config's judge. Give two to compare them.  [default: ragas.yml]",
)
@click.option(
    "--lower-is-better",
    multiple=True,
    metavar="COLUMN",
    callback=_names,
    help="A column of labels or scores in which lower is better. May be repeated.",
)
@click.option("--pass-at", type=float, help="The worst rating that passes.  [default: above the middle]")
@options.pairs("--where", metavar="COLUMN=A,B", help="Use only the rows with one of these values.")
@click.option("--json", "as_json", is_flag=True, help="Print the figures as JSON.")
@options.dataset_section
def command(
    labels: str,
    label: str | None,
    metrics: list[str],
    configs: tuple[Path, ...],
    lower_is_better: list[str],
    pass_at: float | None,
    where: list[tuple[str, str]],
    as_json: bool,
    **section: Any,
) -> None:
    """Measure how well the metrics agree with your own labels."""
    settings = options.dataset_settings(labels, section)
    sample = read_sample(settings, FileOptions(label, metrics, lower_is_better, where))
    with output.progress() as progress:
        scores = judge_sample(sample, configs, metrics, os.environ, progress)
    for note in sample.notes:
        console.note(f"note: {note}")
    calibration = calibrate(sample, scores, pass_at)
    console.say(calibration.model_dump_json(indent=2) if as_json else "\n".join(summary(calibration, sample)))
