from dataclasses import replace

import pytest

from ragas_action.result.metrics import MetricDefinition
from tests.gate.stories import M, app, codes, gated, jitter, recorded, reruns, run

CRITICAL = {0: {"critical": True}}


def test_one_row_that_stays_broken_blocks_a_deterministic_application_after_four_reruns():
    result = gated(app([0] + [1] * 49), recorded(app([1] * 50)))

    assert (result.verdict, codes(result)) == ("fail", ["rows_broke"])
    assert (result.findings.broke, result.metrics[M].verdict, reruns(result)) == (["q0"], "fail", 4)


def test_in_a_noisy_application_more_moves_take_more_reruns():
    noisy = app([1] * 400, earlier={at: [1, 0.5 if at >= 390 else 1, 1] for at in range(400)})

    def times(moves):
        result = gated(app([0] * moves + [1] * (400 - moves)), noisy, lambda row, *_: int(row != "q0"))
        assert result.findings.broke == ["q0"]
        return result.findings.reasons[0].reruns

    assert 4 < times(1) < times(20)


def test_many_broken_rows_are_all_named_and_only_a_few_are_rerun():
    result = gated(app([0] * 60 + [1] * 40), recorded(app([1] * 100)))

    assert (result.verdict, len(result.findings.broke)) == ("fail", 60)
    assert reruns(result) <= 30


def test_rows_that_come_back_cost_one_sample_each():
    result = gated(app([0] + [1] * 49), recorded(app([1] * 50)), lambda *_: 1)

    assert (result.verdict, reruns(result)) == ("pass", 1)
    assert [(move.repeated, move.reproduced, move.reruns) for move in result.findings.fell] == [(False, 0, 1)]


@pytest.mark.parametrize(
    ("broken", "fixed", "verdict", "code"),
    [
        (7, 1, "fail", "rows_broke"),
        (3, 2, "fail", "rows_broke"),
        (2, 2, "inconclusive", "trade_off"),
        (1, 3, "pass", "gain_with_cost"),
        (10, 40, "fail", "rows_broke"),
    ],
)
def test_what_broke_is_weighed_against_what_was_fixed(broken, fixed, verdict, code):
    rest = [1] * (50 - broken - fixed)
    baseline = recorded(app([1] * broken + [0] * fixed + rest))

    result = gated(app([0] * broken + [1] * fixed + rest), baseline)

    assert (result.verdict, codes(result)[0], len(result.findings.broke)) == (verdict, code, broken)


def test_a_question_counts_once_however_many_metrics_it_drops_on():
    def scoring(first):
        return app({name: [first] + [1] * 49 for name in "abc"})

    result = gated(scoring(0.7), recorded(scoring(1)))

    assert (result.verdict, codes(result), result.findings.broke) == ("pass", ["rows_broke"], ["q0"])


def test_an_answer_that_loses_all_it_had_broke_however_little_that_was():
    baseline = recorded(app([0.4] * 50))

    assert gated(app([0.02] + [0.4] * 49), baseline).verdict == "fail"
    assert gated(app([0.14] + [0.4] * 49), baseline).verdict == "pass"


def test_a_mean_that_rose_counts_as_a_gain():
    result = gated(app([0] + [0.7] * 49), recorded(app([1] + [0.5] * 49)))

    assert (result.verdict, sorted(codes(result))) == ("pass", ["gain_with_cost", "mean_rose"])


def test_a_rise_that_does_not_last_excuses_nothing():
    assert gated(app([0, 1] + [1] * 48), recorded(app([1, 0] + [1] * 48)), lambda *_: 0).verdict == "fail"


def test_rises_are_not_rerun_when_nothing_dropped():
    assert reruns(gated(app([1] * 50), recorded(app([0] + [1] * 49)))) == 0


@pytest.mark.parametrize(
    "options", [{}, {"target": "file"}, {"target": "http", "gate": {"ask_again": False}}]
)
def test_nothing_is_rerun_where_it_cannot_or_may_not_be(options):
    assert reruns(gated(run([0, 1, 1], **options), run([1] * 3, **options))) == 0


def test_against_one_baseline_sample_a_lone_lasting_drop_amid_noise_may_be_luck():
    def verdict(broken):
        """Twelve rows are unlucky at first, and twelve were unlucky in the baseline."""
        head = app([0] * 12 + [1] * 12 + [0] * broken + [1] * 24)
        baseline = app([1] * 12 + [0] * 12 + [1] * (broken + 24))

        def answer(row, metric, draw):
            at = int(row[1:])
            return int(not (24 <= at < 24 + broken or (12 <= at < 24 and draw % 2)))

        return gated(head, baseline, answer).verdict

    assert (verdict(1), verdict(5)) == ("pass", "fail")


def test_against_one_baseline_sample_a_deterministic_application_is_held_to_every_row():
    assert gated(app([0] + [1] * 49), app([1] * 50)).verdict == "fail"


def test_a_rerun_that_the_judge_failed_on_is_replaced_but_not_for_ever():
    head, baseline = app([0] + [1] * 49), recorded(app([1] * 50))

    assert gated(head, baseline, lambda row, metric, draw: None if draw == 2 else 0).verdict == "fail"
    assert gated(head, baseline, lambda *_: None).verdict == "error"


@pytest.mark.parametrize("score", [0, 0.67])
def test_a_critical_row_is_never_traded(score):
    result = gated(app([score] + [1] * 29, rows=CRITICAL), recorded(app([1] + [0] * 29, rows=CRITICAL)))

    assert (result.verdict, codes(result)[0]) == ("fail", "critical_row_broke")


def test_a_critical_row_that_cannot_be_rerun_is_never_a_plain_pass():
    assert gated(run([0] + [1] * 49, rows=CRITICAL), run([1] * 50)).verdict == "fail"
    assert gated(run([0, *jitter(49)], rows=CRITICAL), run([1, *jitter(49, 1)])).verdict == "inconclusive"


def test_a_new_refusal_counts_as_the_worst_score():
    result = gated(app(["no_claims"] * 2 + [1] * 48), recorded(app([1] * 50)))

    assert (result.verdict, result.findings.broke, result.metrics[M].mean) == ("fail", ["q0", "q1"], 1)


def test_a_judge_that_now_marks_down_the_baselines_own_answer_excuses_the_row():
    head, baseline = app([0] + [1] * 49, judged=True), recorded(app([1] * 50, judged=True))

    assert gated(head, baseline).verdict == "fail"
    assert gated(head, baseline, rejudge=lambda *_: 0).verdict == "pass"


@pytest.mark.parametrize("make", [app, run])
def test_a_failed_check_blocks_on_a_first_run_and_a_new_row_but_not_where_it_is_known(make):
    def checked(scores):
        return make({"must_contain": scores}, check=True)

    assert codes(gated(checked([0, 1]))) == ["check_failed"]
    assert gated(checked([1, 1, 0]), recorded(checked([1, 1]))).findings.broke == ["q2"]
    known = gated(checked([0, 1]), recorded(checked([0, 1])))
    assert (known.verdict, codes(known)) == ("pass", ["check_known_to_fail"])


def test_a_check_that_fails_only_now_and_then_does_not_block():
    assert gated(app([0, 1], check=True), None, lambda row, metric, draw: int(draw % 3 > 0)).verdict == "pass"


def test_a_metric_that_is_only_reported_blocks_nothing_unless_this_change_made_it_so():
    def reported(scores):
        return replace(app(scores), metrics={M: MetricDefinition(gate=False)})

    result = gated(reported([0] * 20), recorded(reported([1] * 20)))

    assert (result.verdict, reruns(result), result.metrics[M].delta) == ("pass", 0, -1)
    assert gated(reported([0] * 20), recorded(app([1] * 20))).verdict == "fail"
