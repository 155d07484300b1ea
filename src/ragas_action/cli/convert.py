from pathlib import Path
from typing import Any

import click

from ragas_action.cli import options, output
from ragas_action.dataset import load_dataset
from ragas_action.dataset.column_names import FIELDS
from ragas_action.rows import Row


@click.command("convert")
@click.argument("file")
@options.dataset_section
def command(file: str, **section: Any) -> None:
    """Print any dataset as JSONL under ragas's field names.

    What was taken for what goes to standard error.
    """
    dataset = load_dataset(options.dataset_settings(file, section), Path(), has_target=False)
    for row in dataset.rows:
        output.print_record(_record(row))
    output.describe(dataset)


def _record(row: Row) -> dict[str, Any]:
    given = row.model_dump(exclude_none=True, exclude_unset=True)
    record = {name: given[name] for name in FIELDS if name in given}
    if row.reference_context_grades:
        record["reference_context_ids"] = row.reference_context_grades
    return record | {name: value for name, value in row.extra.items() if name not in record}
