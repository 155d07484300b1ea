import pytest

from tests.gate.stories import M, codes, gated, jitter, run


def test_a_first_run_applies_its_minimum():
    good, bad = (gated(run([1, score], limits={"min": 0.8})) for score in (0.6, 0.5))
    assert (good.verdict, bad.verdict, codes(bad)) == ("pass", "fail", ["below_min"])
    assert (bad.findings.reasons[0].value, bad.findings.reasons[0].limit) == (0.75, 0.8)


def test_a_perfect_context_precision_meets_a_minimum_of_one():
    assert gated(run([0.9999999999] * 3, limits={"min": 1})).verdict == "pass"


def test_a_near_miss_shows_enough_digits_to_be_believed():
    assert "is 0.7999, below" in gated(run([0.7999], limits={"min": 0.8})).reason


def test_a_maximum_holds_where_lower_is_better():
    result = gated(run([0.3, 0.4], limits={"max": 0.2}, lower_is_better=True))
    assert (result.verdict, codes(result)) == ("fail", ["above_max"])


@pytest.mark.parametrize(("allowed", "verdict"), [(0.1, "pass"), (0.09, "fail")])
@pytest.mark.parametrize(("lower_is_better", "score"), [(False, 2.9), (True, 3.1)])
def test_max_drop_is_applied_as_written_in_the_metrics_own_units(allowed, verdict, lower_is_better, score):
    metric = {"scale": (1, 5), "lower_is_better": lower_is_better}
    result = gated(run([score] * 2, limits={"max_drop": allowed}, **metric), run([3, 3], **metric))
    assert result.verdict == verdict
    assert result.metrics[M].delta == pytest.approx(score - 3)


def test_a_loose_limit_does_not_switch_the_tests_off():
    head = run([score - 0.1 for score in jitter(20)], limits={"max_drop": 0.5})
    assert gated(head, run(jitter(20, 1))).verdict == "fail"


def test_with_the_tests_off_only_the_limits_apply():
    off = {"gate": {"tests": False}}
    assert gated(run([0] * 20, **off), run([1] * 20, **off)).verdict == "pass"


def test_a_limit_that_the_baseline_itself_broke_may_be_lowered():
    assert gated(run([0.7] * 5, limits={"min": 0.6}), run([0.7] * 5, limits={"min": 0.8})).verdict == "pass"


def test_a_limit_on_a_metric_that_scored_nothing_is_an_error():
    scores = {M: [1, 1], "context_recall": ["not_applicable"] * 2}
    assert gated(run(scores)).verdict == "pass"
    result = gated(run(scores, limits={"min": 0.5}))
    assert codes(result) == ["limit_without_value"]
    assert [result.verdict, *(m.verdict for m in result.metrics.values())] == ["error", "pass", "error"]
