"""Data as pandas, ragas and Hugging Face really hand it over."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from ragas_action.config.settings import DatasetSettings
from ragas_action.dataset import dataset_from
from tests.dataset.files import jsonl, load, refusal
from tests.dataset.hub import serve_dataset

ROWS = [
    {"user_input": "Why?", "retrieved_contexts": ["It's a", 'b "c"'], "reference": "NA"},
    {"user_input": "How?", "retrieved_contexts": [], "reference": None},
]


def fields(dataset):
    return [row.model_dump(include=set(ROWS[0])) for row in dataset.rows]


def given(obj, **settings):
    return dataset_from(obj, DatasetSettings(path="-", **settings), has_target=False)


def test_whatever_pandas_writes_is_read_back():
    frame = pd.DataFrame(ROWS)
    frame.to_parquet("a.parquet")
    frame = pd.read_parquet("a.parquet")  # now with NumPy arrays in its cells
    frame.to_csv("a.csv")
    frame.to_excel("a.xlsx")
    frame.to_json("a.json")
    for name in ("a.parquet", "a.csv", "a.xlsx", "a.json"):
        assert fields(load(name)) == ROWS
    assert fields(given(frame)) == fields(given(ROWS)) == fields(given(frame.to_dict("list"))) == ROWS


def test_a_frames_index_and_special_values():
    cells = {
        "id": [7.0],
        "question": ["q"],
        "at": [pd.Timestamp("2024-01-02")],
        "no": [pd.NaT],
        "n": [np.int8(1)],
    }
    row = given(pd.DataFrame(cells).set_index("id")).rows[0]
    assert (row.id, row.line, row.extra) == ("7", None, {"at": "2024-01-02", "no": None, "n": 1})
    assert "the list, row 2, column 'question'" in refusal(given, [{"question": "q"}, {"reference": "r"}])
    assert "cannot be read as rows" in refusal(given, 5)


def test_ragas_datasets_in_memory_and_on_disk():
    from ragas import Dataset, EvaluationDataset, MultiTurnSample
    from ragas.messages import AIMessage, HumanMessage

    evaluation = EvaluationDataset.from_list(ROWS)
    evaluation.to_csv("a.csv")
    assert fields(given(evaluation)) == fields(load("a.csv")) == ROWS
    assert "response" not in given(evaluation).columns
    stored = Dataset(name="golden", backend="local/csv", root_dir="root", data=list(ROWS))
    stored.save()
    assert fields(given(stored)) == fields(load("root")) == ROWS
    assert load("root").path == Path.cwd() / "root/datasets/golden.csv"
    talk = EvaluationDataset(
        [MultiTurnSample(user_input=[HumanMessage(content="a"), AIMessage(content="b")])]
    )
    talk.to_csv("b.csv")
    for dataset in (given(talk), load("b.csv")):
        assert [(turn.type, turn.content) for turn in dataset.rows[0].user_input] == [
            ("human", "a"),
            ("ai", "b"),
        ]


def test_hugging_face_datasets_in_memory_and_on_disk():
    from datasets import Dataset, DatasetDict

    splits = DatasetDict(train=Dataset.from_list(ROWS[:1]), test=Dataset.from_list(ROWS))
    splits.save_to_disk("saved")
    assert "dataset.split to one of 'train', 'test'" in refusal(load, "saved")
    for dataset in (
        given(splits["test"]),
        given(splits, split="test"),
        load("saved", split="test"),
        load("saved/test"),
    ):
        assert fields(dataset) == ROWS


def test_parquet_shards_are_joined():
    Path("repo/data").mkdir(parents=True)
    for number, row in enumerate(ROWS):
        pd.DataFrame([row]).to_parquet(f"repo/data/test-0000{number}-of-00002.parquet")
    assert fields(load("repo")) == ROWS


@pytest.fixture
def from_hub(tmp_path):
    with serve_dataset("team/golden", {"test.jsonl": jsonl(*ROWS), "train.jsonl": jsonl(ROWS[0])}) as url:
        env = os.environ | {"HF_ENDPOINT": url, "HF_HOME": str(tmp_path), "HF_HUB_DISABLE_TELEMETRY": "1"}
        command = [sys.executable, "-m", "ragas_action", "convert"]
        yield lambda *args: subprocess.run([*command, *args], env=env, capture_output=True, text=True)


def test_a_dataset_on_the_hub(from_hub):
    done = from_hub("hf://team/golden", "--split", "test")
    assert done.returncode == 0, done.stderr
    assert fields(load("a.jsonl", done.stdout)) == ROWS
