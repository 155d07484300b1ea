"""`ragas-action convert`."""

from pathlib import Path
from typing import Any

import click

from ragas_action.cli.dataset_options import dataset_options, dataset_settings, describe, json_line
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
        click.echo(json_line(_record(row)))
    describe(dataset)


def _record(row: Row) -> dict[str, Any]:
    given = row.model_dump(exclude_none=True, exclude_unset=True)
    record = {name: given[name] for name in FIELDS if name in given}
    if row.reference_context_grades:
        record["reference_context_ids"] = row.reference_context_grades
    return record | {name: value for name, value in row.extra.items() if name not in record}
