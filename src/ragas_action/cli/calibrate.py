import os
from contextlib import closing
from pathlib import Path
from typing import Any

import click

from ragas_action import console
from ragas_action.cli.dataset_options import dataset_options, dataset_settings
from ragas_action.cli.options import PATH
from ragas_action.cli.progress import Progress


def _conditions(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> list[tuple[str, list[str]]]:
    pairs = [condition.partition("=") for condition in given]
    if not all(column and values for column, _, values in pairs):
        raise click.BadParameter("Write it like team=billing,support.")
    return [(column, values.split(",")) for column, _, values in pairs]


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
    type=PATH,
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
@click.option(
    "--where",
    multiple=True,
    metavar="COLUMN=A,B",
    callback=_conditions,
    help="Use only the rows with one of these values. May be repeated.",
)
@click.option("--json", "as_json", is_flag=True, help="Print the figures as JSON.")
@dataset_options
def command(
    labels: str,
    label: str | None,
    metrics: list[str],
    configs: tuple[Path, ...],
    lower_is_better: list[str],
    pass_at: float | None,
    where: list[tuple[str, list[str]]],
    as_json: bool,
    **options: Any,
) -> None:
    """Measure how well the metrics agree with your own labels."""
    from ragas_action.calibrate.agreement import calibrate
    from ragas_action.calibrate.judging import judge_sample
    from ragas_action.calibrate.sample import FileOptions, read_sample
    from ragas_action.calibrate.summary import summary

    sample = read_sample(
        dataset_settings(labels, options), FileOptions(label, metrics, lower_is_better, where)
    )
    with closing(Progress()) as progress:
        judged = judge_sample(sample, configs, metrics, os.environ, progress)
    for note in sample.notes + judged.notes:
        console.note(f"note: {note}")
    calibration = calibrate(sample, judged.scores, pass_at)
    console.say(calibration.model_dump_json(indent=2) if as_json else "\n".join(summary(calibration, sample)))
