import csv

import pytest
from click.testing import CliRunner

from ragas_action.cli import main
from ragas_action.result.io import read_result

BASE = [0.5 + number % 5 / 20 for number in range(30)]
NOISE = [(-1) ** number / 20 for number in range(30)]


@pytest.fixture
def compare(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, shift in [("main", None), ("same", 0.003), ("up", 0.2), ("down", -0.3)]:
        scores = (
            BASE if shift is None else [old + shift + noise for old, noise in zip(BASE, NOISE, strict=True)]
        )
        with (tmp_path / f"{name}.csv").open("w", newline="") as file:
            rows = [(f"Question <b>{number}?", score, 1 - score) for number, score in enumerate(scores)]
            csv.writer(file).writerows([("user_input", "faithfulness", "leak"), *rows])
    return lambda words: CliRunner().invoke(main, ["compare", *words.split()])


def test_candidates_stand_side_by_side_with_what_is_more_than_chance(compare, tmp_path):
    done = compare("main.csv same.csv up.csv down.csv --lower-is-better leak")
    text = " ".join(done.stdout.split())
    assert done.exit_code == 1
    assert "up.csv: Passed" in text
    assert "down.csv: Blocked" in text
    assert "faithfulness 0.600 0.603 (+0.003) 0.800 (+0.200) better 0.300 (−0.300) worse" in text
    assert "leak (lower is better) 0.400 0.397 (−0.003) 0.200 (−0.200) better 0.700 (+0.300) worse" in text
    out = tmp_path / ".ragas/out"
    page = (out / "report.html").read_text()
    assert 'href="candidates/3/report.html"' in page
    assert "Question &lt;b&gt;" in page
    own = (out / "candidates/3/report.html").read_text()
    assert '<a href="../../report.html">← All candidates</a> · <b>down.csv</b> against main.csv' in own
    verdicts = [read_result(out / folder / "result.json").verdict for folder in (".", "candidates/2")]
    assert verdicts == ["fail", "pass"]


def test_one_candidate_gets_the_ordinary_report_on_the_chosen_columns(compare, tmp_path):
    done = compare("main.csv down.csv --columns faithfulness")
    assert (done.exit_code, done.stdout.split(":")[0]) == (1, "Blocked")
    result = read_result(tmp_path / ".ragas/out/result.json")
    assert list(result.metrics) == ["faithfulness"]
    assert result.run.command == "ragas-action compare main.csv down.csv --columns faithfulness"


def test_a_candidate_that_cannot_be_read_is_never_green_and_hides_no_other(compare):
    done = compare("main.csv gone.csv up.csv --columns faithfulness")
    assert done.exit_code == 2
    assert "gone.csv: Could not compare." in done.stdout
    assert "0.800 (+0.200) better" in done.stdout


def test_a_report_of_the_last_comparison_can_be_the_next_ones_input(compare):
    compare("main.csv up.csv same.csv --columns faithfulness")
    done = compare(".ragas/out/candidates/1/result.json main.csv up.csv --columns faithfulness")
    assert "faithfulness 0.800 0.600 (−0.200) worse 0.800 (0.000)" in " ".join(done.stdout.split())
    assert "Its content is kept as" in done.stderr
