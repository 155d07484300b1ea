"""`ragas-action convert`."""

import json
from pathlib import Path
from typing import Any

import click

from ragas_action import console
from ragas_action.cli.dataset_options import dataset_options, dataset_settings, describe
from ragas_action.dataset import load_dataset
from ragas_action.dataset.column_names import FIELDS
from ragas_action.rows import Row


@click.command("convert")
@click.argument("file")
@dataset_options
def command(file: str, **options: Any) -> None:
    """Print any dataset as JSONL under ragas's field names.

    What was taken for what goes to standard error.
    """
    dataset = load_dataset(dataset_settings(file, options), Path(), has_target=False)
    for row in dataset.rows:
        click.echo(_line(row).encode())  # JSONL is UTF-8, whatever the locale
    describe(dataset)


def _line(row: Row) -> str:
    """Where the console would alter a character, JSON's escapes carry it unharmed."""
    given = row.model_dump(exclude_none=True, exclude_unset=True)
    record = {name: given[name] for name in FIELDS if name in given}
    record |= {name: value for name, value in row.extra.items() if name not in record}
    line = json.dumps(record, ensure_ascii=False)
    return line if console.plain(line) == line else json.dumps(record).replace("#", "\\u0023")
