import json

import pytest
from click.testing import CliRunner

from ragas_action.cli import main
from ragas_action.result.io import write_result
from tests.report import stories


@pytest.fixture
def show(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(result, *args):
        if result:
            write_result(result, tmp_path / ".ragas/out/result.json")
        return CliRunner().invoke(main, ["show", *args])

    return run


def test_a_row_has_both_answers_the_passages_and_the_reasons(show):
    out = show(stories.failing(), "q0").stdout
    assert out.startswith("Row q0 · line 1")
    assert "Answer\n  Baseline\n    The tent can be returned within 30 days." in out
    assert "  This run\n    The tent can be returned within 14 days." in out
    assert "1. [lost] The tent can be returned within 30 days. Keep your receipt." in out
    assert "Expected passages\n  1. [not retrieved]" in out
    assert "Unsupported claim: The tent can be returned within 14 days. (Judge: No passage says so.)" in out
    assert "answer_relevancy (same as on the baseline)" in out
    assert out.endswith("Run it again: ragas-action run --id q0\n")


@pytest.mark.parametrize("key", ['a "b"\\', "é😀", "-x", "a.*"])
def test_an_awkward_id_is_found_also_where_other_rows_mention_it(show, key):
    rows = [
        stories.row(0, extra={"id": key}),
        stories.row(1, id=key),
        stories.row(2, response=f'"id":"{key}"'),
    ]
    assert show(stories.decided(rows), "--", key).stdout.startswith(f"Row {key} · line 2")


def test_a_result_that_another_program_laid_out_is_read(show, tmp_path):
    for indent in (None, 1, 2):
        (tmp_path / "r.json").write_text(json.dumps(stories.failing().model_dump(mode="json"), indent=indent))
        assert show(None, "q4", "--out", "r.json").stdout.startswith("Row q4")


def test_removed_withheld_and_follow_up_rows_say_what_they_are(show):
    assert "removes this row" in show(stories.changed_test(), "q0").stdout
    assert "holds no answers" in show(stories.withheld(), "q0").stdout
    assert "Earlier turns\n  User: Do you sell tents?" in show(stories.conversation(), "q0").stdout


def test_a_missing_result_or_row_says_what_to_do(show, tmp_path):
    (tmp_path / "empty.json").touch()
    refusals = [
        (show(None, "q0"), "Run `ragas-action run` first"),
        (show(None, "q0", "--out", "empty.json"), "This is not a result"),
        (show(stories.failing(), "q100"), "Did you mean 'q10'?"),
        (show(stories.failing(), "zebra"), "first column of rows.csv"),
        (show(stories.error(), "q0"), "`ragas-action run --id q0`"),
    ]
    for done, advice in refusals:
        assert (done.exit_code, advice in done.stderr) == (2, True), done.stderr
