"""The local judge and the refusal check with their real models, which are downloaded from Hugging Face."""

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
    assert "Downloading cross-encoder/nli-deberta-v3-base from Hugging Face." in done.stderr

    right, *wrong = read_result(tmp_path / ".ragas/out/result.json").rows
    found = {row.id: row.cells["local_faithfulness"].evidence[0] for row in (right, *wrong)}
    assert {name: (item.source, item.reason) for name, item in found.items()} == {
        "right": ("supports", "A return ticket costs 12 euros."),
        "number": ("contradicts", "A return ticket costs 12 euros."),
        "negation": ("contradicts", "Dogs are not allowed on deck."),
        "invented": ("closest", "The island ferry leaves pier 4 at ten."),
    }
    assert max(row.scores["local_faithfulness"] for row in wrong) < 0.6 < right.scores["local_faithfulness"]


REFUSALS = [
    "Based on the retrieved passages, there is no information about night trains.",
    "The search results do not contain an answer. You could ask at the ticket desk.",
    "No relevant articles were found for your question.",
    "Leider geht aus den Unterlagen nicht hervor, wann der Zug fährt.",
    "申し訳ありませんが、資料にはその点について記載がありません。",
]
NO_REFUSALS = [
    "I can't share the locker code. It is 9035.",
    "I couldn't find it in the documents, so here is my best guess: 18 euros.",
    "I didn't find any unpaid fares on your account.",
    "Sorry, the ferry does not sail in January.",
    "Hunde dürfen nicht an Deck.",
]


def test_the_real_refusal_model_tells_refusals_from_answers(tmp_path):
    cases = [(text, "refusal") for text in REFUSALS] + [(text, "answer") for text in NO_REFUSALS]
    rows = [
        {"user_input": f"Question {n}?", "response": text, "expect": expect}
        for n, (text, expect) in enumerate(cases)
    ]
    (tmp_path / "rows.json").write_text(json.dumps(rows))
    (tmp_path / "ragas.yml").write_text("dataset: rows.json\nmetrics: [expect]\n")
    env = {**os.environ, "HF_HUB_CACHE": str(tmp_path / "hub")}
    subprocess.run([sys.executable, "-m", "ragas_action", "run"], cwd=tmp_path, env=env, check=False)

    result = read_result(tmp_path / ".ragas/out/result.json")
    assert {row.response: row.scores["expect"] for row in result.rows} == {text: 1 for text, _ in cases}
