from ragas_action.config.gate import Limits
from ragas_action.report import rows_to_rerun, something_moved, worst_rows
from ragas_action.result.findings import Changes, Findings, Move
from ragas_action.result.metrics import MetricResult
from ragas_action.result.rows import Cell
from tests.report import stories
from tests.report.stories import decided, row, rows


def scored(number, score, **fields):
    return row(number, scores={"f": score}, **{"cells": {}} | fields)


def compared(head, base, metric=None, verdict="fail"):
    metrics = {"f": metric or MetricResult()}
    return decided(head, base, verdict, metrics=metrics, blamed=["f"])


def ids(result):
    return [worst.id for worst in worst_rows(result, 9)]


def test_a_worst_row_has_its_line_scores_and_cause():
    (worst,) = worst_rows(stories.failing(), 1)
    assert (worst.id, worst.line, str(worst.scores[0])) == ("q0", 1, "context_recall 1.00 → 0.00")
    assert worst.cause == "Passage 1 is no longer retrieved, and the answer changed."


def test_a_long_passage_that_was_lost_is_quoted_from_what_the_question_needs():
    old = row(0, retrieved_contexts=["Other things come first here. " * 9 + row(0).reference])
    result = decided([row(0, "retrieval")], [old], "fail", broke=["q0"])
    assert worst_rows(result, 1)[0].clues[-1].text == "The tent can be returned within 30 days."


def test_none_from_a_python_metric_counts_as_the_worst():
    head = [scored(0, None, cells={"f": Cell(state="not_applicable", fingerprint="x")})]
    (worst,) = worst_rows(compared(head, [scored(0, 1)], MetricResult(type="python")), 9)
    assert str(worst.scores[0]) == "f 1.00 → no score, which counts as the worst"


def test_critical_rows_lead_and_falls_that_did_not_repeat_are_left_out():
    head = [scored(0, 0.0), scored(1, 0.2), scored(2, 0.4), scored(3, 0.5, critical=True), scored(4, 1.0)]
    result = compared(head, [scored(number, 1.0) for number in range(5)])
    findings = Findings(fell=[Move(row="q0", metric="f", repeated=False)])
    assert ids(result.model_copy(update={"findings": findings})) == ["q3", "q1", "q2"]


def test_where_lower_is_better_a_rise_is_what_is_worse():
    head, base = [scored(0, 0.1), scored(1, 0.9)], [scored(0, 0.5), scored(1, 0.5)]
    assert ids(compared(head, base, MetricResult(lower_is_better=True))) == ["q1"]


def test_a_broken_limit_with_no_fall_names_the_lowest_rows():
    same = [scored(0, 0.6), scored(1, 1.0), scored(2, 0.1)]
    for base in (same, None):
        assert ids(compared(same, base, MetricResult(limits=Limits(min=0.9)), "fail")) == ["q2", "q0"]


def test_a_new_refusal_is_a_fall():
    result = compared(
        [scored(0, None, cells={"f": Cell(state="no_claims")}), scored(1, 1)], [scored(0, 1), scored(1, 1)]
    )
    (worst,) = worst_rows(result, 9)
    assert (worst.id, worst.fault, str(worst.scores[0])) == ("q0", "declined", "f 1.00 → refusal")


def test_a_row_that_the_application_failed_on_says_why():
    result = compared([scored(0, 0.0, failure="It took over 60 s.")], [scored(0, 1.0)])
    assert worst_rows(result, 1)[0].cause.endswith("The application gave no answer: It took over 60 s.")


def test_errors_and_passing_first_runs_blame_no_row():
    assert ids(stories.error()) == ids(stories.first_run()) == []


def test_the_rows_that_the_gate_blames_are_named_with_a_wrong_number_first():
    head, base = rows({0: "retrieval", 1: "retrieval", 2: "retrieval"}, 3), rows(count=3)
    assert ids(decided(head, base, "fail", broke=["q1", "q0"])) == ["q0", "q1"]


def test_a_drop_is_measured_on_the_scale_that_the_scores_really_have():
    head, base = [scored(0, 89.9), scored(1, 50)], [scored(0, 90), scored(1, 80)]
    assert ids(compared(head, base, MetricResult(scale=(0, 5)))) == ["q1"]


def test_rows_to_rerun_got_worse_or_fail_a_check_and_still_exist():
    assert rows_to_rerun(stories.own_checks()) == ["q4", "q8"]
    assert rows_to_rerun(stories.changed_test()) == []


def test_only_a_pass_with_nothing_new_has_not_moved():
    assert not something_moved(decided(rows(), rows()))
    assert not something_moved(compared([scored(0, 0.901)], [scored(0, 0.9)], verdict="pass"))
    assert something_moved(decided(rows(count=39), rows(), changes=Changes(removed=["q39"])))
    assert not something_moved(decided(rows({1: "generation"}), rows({2: "generation"})))
    assert all(something_moved(story()) for story in stories.STORIES.values())
