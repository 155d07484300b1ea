"""Options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click
from pydantic import ValidationError

from ragas_action.config.settings import DatasetSettings

F = TypeVar("F", bound=Callable[..., Any])

PATH = click.Path(path_type=Path)

config = click.option("--config", type=PATH, default="ragas.yml", show_default=True, help="The config file.")
name = click.option(
    "--name", help="Keeps this run's comment and baseline apart from others of the same config."
)
out = click.option("--out", type=PATH, help="Where the reports go.  [default: .ragas/out]")
dataset = click.option("--dataset", type=PATH, help="Use this golden set in place of the config's.")
baseline = click.option("--baseline", type=PATH, help="Compare with this result.json, not the stored one.")


def pairs(*names: str, metavar: str, help: str) -> Callable[[F], F]:
    """An option that is given as LEFT=RIGHT, any number of times. Its value is a list of those pairs."""

    def split(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> list[tuple[str, str]]:
        parts = [item.partition("=") for item in given]
        if not all(left and right for left, _, right in parts):
            raise click.BadParameter(f"Write it as {metavar}.")
        return [(left, right) for left, _, right in parts]

    return click.option(
        *names, multiple=True, callback=split, metavar=metavar, help=f"{help} May be repeated."
    )


def dataset_section(command: F) -> F:
    """The keys of the `dataset` section as options, for the commands that take a dataset and no config."""
    for key, field in reversed(DatasetSettings.model_fields.items()):
        if key not in ("path", "columns"):
            command = click.option(f"--{key.replace('_', '-')}", help=field.description)(command)
    about = "Take a column for a ragas field, as dataset.columns does."
    return pairs("--columns", "--column", metavar="FIELD=COLUMN", help=about)(command)


def dataset_settings(path: str, section: dict[str, Any]) -> DatasetSettings:
    """The settings that the options of `dataset_section` give."""
    given = {key: value for key, value in section.items() if value is not None}
    given["columns"] = dict(given["columns"])
    for key in given.keys() & {"delimiter", "passage_separator"}:
        given[key] = given[key].replace("\\t", "\t").replace("\\n", "\n")
    try:
        return DatasetSettings(path=path, **given)
    except ValidationError as error:
        first = error.errors()[0]
        raise click.BadParameter(first["msg"], param_hint=str(first["loc"][0])) from None
