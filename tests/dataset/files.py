"""Writes a file into the working folder and loads it."""

import csv
import io
import json
from pathlib import Path

import pytest

from ragas_action.config.settings import DatasetSettings
from ragas_action.dataset import load_dataset
from ragas_action.errors import DataError


def jsonl(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def csv_of(*rows):
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue()


def load(name, content=None, *, has_target=False, **settings):
    if content is not None:
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return load_dataset(DatasetSettings(path=name, **settings), Path.cwd(), has_target=has_target)


def load_rows(*rows, **settings):
    return load("set.jsonl", jsonl(*rows), **settings)


def refusal(loader, *args, **settings):
    """The message, which always says what to do."""
    with pytest.raises(DataError) as caught:
        loader(*args, **settings)
    assert caught.value.fix
    return str(caught.value)


def pairs(dataset):
    return [(row.user_input, row.reference) for row in dataset.rows]
