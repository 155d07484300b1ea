"""The demo, with the real embedding model."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from ragas_action import run

pytestmark = pytest.mark.rig

EXAMPLE = Path(__file__).parents[2] / "examples/handbook"


@pytest.mark.parametrize(
    ("config", "metric"), [("ragas.yml", "passage_recall"), ("ragas.judge.yml", "correctness")]
)
def test_the_gate_blocks_the_mistake(tmp_path, judge, config, metric):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    env = os.environ | {"PATH": path, "OPENAI_BASE_URL": judge.url, "OPENAI_API_KEY": "stand-in"}
    demo = subprocess.run([EXAMPLE / "demo.sh", config, tmp_path], env=env, capture_output=True, text=True)
    assert demo.returncode == 0, demo.stdout[-2000:] + demo.stderr[-2000:]
    assert "\nBlocked: " in demo.stdout
    assert "Expected passages" in demo.stdout
    assert "<details" not in demo.stdout
    result = json.loads((tmp_path / "pull-request/result.json").read_text())
    assert result["metrics"][metric]["verdict"] == "fail"
    assert result["metrics"][metric]["delta"] < -0.1
    new_fare = json.loads((tmp_path / "new-fare/result.json").read_text())
    assert [row["id"] for row in new_fare["documents"]["out_of_date"]] == ["ferry-3"]
    assert "docs/ferry.md now says “An adult return ticket costs 26 crowns" in demo.stdout
    assert bool(judge.chat_requests) == (config == "ragas.judge.yml")


def test_a_smaller_chunk_that_keeps_the_answers_costs_no_recall(tmp_path):
    shutil.copytree(EXAMPLE, tmp_path, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".ragas"))
    search = tmp_path / "app/search.py"
    search.write_text(search.read_text().replace("CHUNK_SIZE = 400", "CHUNK_SIZE = 200"))
    result = run(tmp_path / "ragas.yml")
    assert max(len(passage) for row in result.rows for passage in row.retrieved_contexts) <= 200
    assert result.metrics["passage_recall"].mean > 0.99
