"""The local judge with its real model, which is downloaded from Hugging Face."""

import json
import os
import subprocess
import sys

import pytest

from ragas_action.result.io import read_result

pytestmark = pytest.mark.rig

PASSAGE = (
    "The island ferry leaves pier 4 at ten. A return ticket costs 12 euros. Dogs are not allowed on deck."
)
ANSWERS = {
    "right": "You pay 12 euros for a return ticket.",
    "number": "A return ticket costs 15 euros.",
    "negation": "Dogs are allowed on deck.",
    "invented": "The ferry has a cinema.",
}


def test_the_real_model_is_downloaded_and_finds_what_is_wrong(tmp_path):
    rows = [{"id": name, "response": text, "retrieved_contexts": [PASSAGE]} for name, text in ANSWERS.items()]
    (tmp_path / "rows.json").write_text(json.dumps(rows))
    (tmp_path / "ragas.yml").write_text("dataset: rows.json\nmetrics: [local_faithfulness]\n")
    env = {**os.environ, "HF_HUB_CACHE": str(tmp_path / "hub")}
    command = [sys.executable, "-m", "ragas_action", "run"]
    done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "Downloaded 369 of 369 MB." in done.stderr and "non-commercial" in done.stderr

    right, *wrong = read_result(tmp_path / ".ragas/out/result.json").rows
    found = {row.id: row.cells["local_faithfulness"].evidence[0] for row in (right, *wrong)}
    assert {name: (item.source, item.reason) for name, item in found.items()} == {
        "right": ("supports", "A return ticket costs 12 euros."),
        "number": ("contradicts", "A return ticket costs 12 euros."),
        "negation": ("contradicts", "Dogs are not allowed on deck."),
        "invented": ("closest", "The island ferry leaves pier 4 at ten."),
    }
    assert max(row.scores["local_faithfulness"] for row in wrong) < 0.6 < right.scores["local_faithfulness"]
