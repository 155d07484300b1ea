from dataclasses import replace

import pytest

from ragas_action.suite.plan import Purpose
from tests.gate.stories import app, codes, gated, recorded


def using(count=20, resources=None, **fields):
    return app([1] * count, rows=dict.fromkeys(range(count), fields), resources=resources)


def tokens(amount):
    return {"input_tokens": amount - 10, "output_tokens": 10}


def test_a_large_rise_is_told_with_no_limit():
    result = gated(using(seconds=1.2, usage=tokens(900)), recorded(using(seconds=0.2, usage=tokens(300))))

    assert result.verdict == "pass"
    assert [(each.code, each.metric) for each in result.findings.reasons] == [
        ("resource_rose", "latency"),
        ("resource_rose", "tokens"),
    ]
    assert (result.resources["tokens"].baseline, result.resources["tokens"].value) == (300, 900)


@pytest.mark.parametrize(("amount", "verdict"), [(360, "pass"), (361, "fail")])
def test_a_limit_on_the_rise_blocks(amount, verdict):
    limit = {"tokens": {"max_increase": 0.2}}

    result = gated(using(usage=tokens(amount), resources=limit), recorded(using(usage=tokens(300))))

    assert result.verdict == result.resources["tokens"].verdict == verdict


def test_a_maximum_holds_on_a_first_run():
    result = gated(using(cost=0.02, resources={"cost": {"max": 0.01}}))

    assert (result.verdict, codes(result), result.resources["cost"].verdict) == (
        "fail",
        ["resource_over_limit"],
        "fail",
    )


def test_slow_rows_are_measured_again_before_they_are_blamed():
    head, baseline = (
        using(seconds=3, resources={"latency": {"max_increase": 0.5}}),
        recorded(using(seconds=1)),
    )

    slow, unlucky = gated(head, baseline), gated(head, baseline, seconds=lambda _: 1.1)

    assert (slow.verdict, slow.rows[0].seconds_again) == ("fail", [3, 3, 3])
    assert (unlucky.verdict, unlucky.rows[0].seconds_again) == ("pass", [1.1])


def test_a_few_milliseconds_are_never_a_rise():
    head = using(seconds=0.009, resources={"latency": {"max_increase": 0.5}})

    assert codes(gated(head, recorded(using(seconds=0.001)))) == []


def test_removing_the_limit_does_not_excuse_the_change_that_breaks_it():
    baseline = recorded(using(usage=tokens(300), resources={"tokens": {"max_increase": 0.2}}))

    assert gated(using(usage=tokens(900)), baseline).verdict == "fail"


def test_a_limit_on_what_the_application_does_not_report_is_never_green():
    result = gated(using(resources={"tokens": {"max": 500}}))

    assert (result.verdict, result.error.where) == ("error", "resources.tokens")


def test_a_slow_start_on_the_default_branch_does_not_raise_the_bar():
    limit = {"latency": {"max_increase": 0.5}}
    cold = app([1] * 20, rows={n: {"seconds": 5 if n < 8 else 0.1} for n in range(20)}, resources=limit)
    baseline = gated(replace(cold, purpose=Purpose.RECORD), seconds=lambda _: 0.1)

    assert gated(using(seconds=0.6, resources=limit), baseline).verdict == "fail"
    assert gated(cold, baseline, seconds=lambda _: 0.1).verdict == "pass"


@pytest.mark.parametrize("limit", [{"tokens": {"max_increase": 0.2}}, None])
@pytest.mark.parametrize("reporting", [0, 2])
def test_an_application_that_stops_reporting_its_tokens_is_not_green(limit, reporting):
    baseline = recorded(using(usage=tokens(300), resources={"tokens": {"max_increase": 0.2}}))
    head = app([1] * 20, rows={n: {"usage": tokens(300)} for n in range(reporting)}, resources=limit)

    assert gated(head, baseline).verdict in ("fail", "error")


def test_deleting_the_rows_that_became_costly_hides_no_rise():
    limit = {"tokens": {"max_increase": 0.2}}
    head = app(
        [1] * 20, rows={n: {"usage": tokens(300 if n < 15 else 3000)} for n in range(20)}, resources=limit
    )
    head = replace(head, rows=head.rows[:15], removed_rows=head.rows[15:])

    assert gated(head, recorded(using(usage=tokens(300), resources=limit))).verdict == "fail"
