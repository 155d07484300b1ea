import pytest

from ragas_action.result.rows import Cell
from tests.gate.stories import M, app, codes, gated, jitter, recorded, run


def test_one_unscored_row_that_cannot_matter_is_counted_and_left_out():
    result = gated(run(["failed"] + [1] * 49), run([1] * 50))
    metric = result.metrics[M]
    assert (result.verdict, metric.scored, metric.unscored, metric.paired) == ("pass", 49, 1, 49)


def test_an_unscored_row_that_could_break_the_limit_leaves_no_verdict():
    result = gated(run(["failed"] + [1] * 9, limits={"min": 0.95}))
    assert (result.verdict, result.error.stage, result.error.where) == ("error", "judge", "row q0")
    assert codes(result) == ["unscored_rows_matter"]


def test_a_regression_stands_when_the_unscored_row_could_not_save_it():
    assert gated(run(["failed"] + [0] * 19), run([1] * 20)).verdict == "fail"


@pytest.mark.parametrize(("missing", "verdict"), [(5, "pass"), (6, "error")])
def test_at_most_a_twentieth_may_be_missing(missing, verdict):
    assert gated(run(["failed"] * missing + [1] * (100 - missing))).verdict == verdict


def test_an_unscored_critical_row_leaves_no_verdict():
    head = app(["failed", *jitter(49)], rows={0: {"critical": True}})
    assert gated(head, recorded(app([1, *jitter(49, 1)]))).verdict == "error"


def test_rows_that_the_judge_refuses_on_both_sides_are_left_out():
    scores = ["refused"] * 3 + [1] * 7
    result = gated(run(scores, limits={"min": 1}), run(scores))
    assert (result.verdict, result.metrics[M].unscored) == ("pass", 3)
    assert gated(run(scores), run([1] * 10)).verdict == "error"


def test_a_gap_in_both_of_two_tables_is_left_out_but_a_judge_that_fails_twice_is_not():
    scores = ["failed"] * 3 + [1] * 7
    table = run(scores, rows={index: {"cells": {M: Cell(state="failed")}} for index in range(3)})
    assert gated(table, table).verdict == "pass"
    assert "both tables" in gated(table, run([1] * 10)).error.fix
    assert "Run again" in gated(run(scores, scorer="judge"), run(scores)).error.fix


def test_rows_that_the_baseline_failed_to_score_are_simply_unpaired():
    result = gated(run([0] * 5 + [1] * 5), run(["failed"] * 5 + [1] * 5))
    assert (result.verdict, result.metrics[M].paired) == ("pass", 5)


@pytest.mark.parametrize(
    "scores", [[], ["failed"], ["not_applicable"] * 3, ["no_claims"] * 3, ["refused"] * 3]
)
def test_a_run_that_scored_nothing_is_never_green(scores):
    assert gated(run(scores)).verdict == "error"
    assert gated(run(scores), run(scores)).verdict == "error"


@pytest.mark.parametrize("refusals", [3, 10, 50])
def test_an_application_that_starts_refusing_fails(refusals):
    result = gated(run(["no_claims"] * refusals + [1] * (50 - refusals)), run([1] * 50))
    assert result.verdict == "fail"
    assert len(result.findings.broke) == refusals


def test_refusals_that_were_there_before_are_no_regression():
    scores = ["no_claims"] * 5 + [1] * 5
    result = gated(run(scores), run(scores))
    assert (result.verdict, result.metrics[M].not_applicable) == ("pass", 5)
