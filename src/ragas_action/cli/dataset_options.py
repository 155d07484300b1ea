"""For the commands that take a dataset and no config: the keys of the `dataset` section, as options."""

import json
from collections.abc import Callable
from typing import Any, TypeVar

import click
from pydantic import ValidationError

from ragas_action import console
from ragas_action.config.settings import DatasetSettings
from ragas_action.dataset import Dataset

F = TypeVar("F", bound=Callable[..., Any])


def dataset_options(command: F) -> F:
    for name, field in reversed(DatasetSettings.model_fields.items()):
        if name not in ("path", "columns"):
            command = click.option(f"--{name.replace('_', '-')}", help=field.description)(command)
    about = "Take a column for a ragas field, as dataset.columns does. May be repeated."
    return click.option(
        "--columns", "--column", "columns", multiple=True, metavar="FIELD=COLUMN", help=about
    )(command)


def dataset_settings(path: str, options: dict[str, Any]) -> DatasetSettings:
    given = {name: value for name, value in options.items() if value is not None and name != "columns"}
    for name in {"delimiter", "passage_separator"} & set(given):
        given[name] = given[name].replace("\\t", "\t").replace("\\n", "\n")
    pairs = [pair.partition("=") for pair in options["columns"]]
    if not all(left and right for left, _, right in pairs):
        raise click.BadParameter("Write it like reference=answer.", param_hint="--columns")
    try:
        return DatasetSettings(path=path, columns={left: right for left, _, right in pairs}, **given)
    except ValidationError as error:
        first = error.errors()[0]
        raise click.BadParameter(first["msg"], param_hint=str(first["loc"][0])) from None


def json_line(record: dict[str, Any]) -> bytes:
    """UTF-8, whatever the locale. Where the console would alter a character, JSON's escapes carry it."""
    line = json.dumps(record, ensure_ascii=False)
    return (line if console.plain(line) == line else json.dumps(record).replace("#", "\\u0023")).encode()


def describe(dataset: Dataset) -> None:
    """Say what was taken for what."""
    if renamed := [f"'{column}' as {field}" for field, column in dataset.columns.items() if column != field]:
        console.note(f"Read {', '.join(renamed)}.")
    for note in dataset.notes:
        console.note(f"note: {note}")
