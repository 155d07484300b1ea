import subprocess
import sys

import pytest

from tests.gate.stories import M, app, codes, gated, jitter, recorded, reruns, run


def lower(scores, by):
    return [score - by for score in scores]


@pytest.mark.parametrize("make", [app, run])
def test_a_small_drop_on_every_row_is_a_regression(make):
    result = gated(make(lower(jitter(30), 0.03)), recorded(make(jitter(30, 1))))

    assert (result.verdict, result.metrics[M].worsened) == ("fail", True)
    assert (codes(result), result.findings.reasons[0].value) == (["mean_dropped"], pytest.approx(0.03))


@pytest.mark.parametrize("make", [app, run])
def test_a_drop_under_min_effect_never_fails_and_costs_nothing(make):
    result = gated(make(lower(jitter(50), 0.015)), recorded(make(jitter(50))))
    strict = {"gate": {"min_effect": 0.01}}

    assert (result.verdict, reruns(result)) == ("pass", 0)
    assert gated(make(lower(jitter(50), 0.015), **strict), recorded(make(jitter(50)))).verdict == "fail"


def test_a_hiccup_during_the_first_sample_does_not_block():
    assert gated(app([0] * 30 + [1] * 20), recorded(app([1] * 50)), lambda *_: 1).verdict == "pass"


def test_replayed_rows_are_not_rerun():
    replayed = {index: {"replayed": True} for index in range(20, 50)}
    noise = {index: [0.5, 1, 1] for index in range(50)}

    result = gated(app([0.6] * 20 + [1] * 30, rows=replayed), app([1] * 50, earlier=noise), lambda *_: 0.4)

    assert result.verdict == "fail"
    assert not any(row.cells[M].again for row in result.rows[20:])


def test_a_judge_that_turned_stricter_is_not_held_against_the_change():
    head, baseline = app([0.8] * 30, judged=True), recorded(app([1] * 30, judged=True))

    result = gated(head, baseline, rejudge=lambda *_: 0.8)

    assert (result.verdict, codes(result)) == ("pass", ["judge_drifted"])
    assert gated(app([0.6] * 30, judged=True), baseline, rejudge=lambda *_: 0.8).verdict == "fail"


def test_the_same_move_is_a_gain_where_lower_is_better():
    low, high = (run(lower(jitter(30), by), lower_is_better=True) for by in (0.1, 0))

    assert (codes(gated(high, low)), codes(gated(low, high))) == (["mean_dropped"], ["mean_rose"])


def test_a_pass_says_what_it_could_have_seen():
    result = gated(run([0, 0, 0, 1, 1] + [1] * 5), run([1, 1, 1, 0, 0] + [1] * 5))

    assert (result.verdict, result.metrics[M].detectable) == ("pass", pytest.approx(0.62, abs=0.005))
    assert result.metrics[M].interval == pytest.approx((-0.628, 0.428), abs=0.001)  # scipy.stats.ttest_rel's


def test_a_drop_that_is_likely_but_not_significant_is_inconclusive():
    result = gated(app([0.8] * 4), app([1] * 4, earlier={0: [0.9, 1, 1]}))

    assert (result.verdict, result.exit_code) == ("inconclusive", 0)
    assert codes(result) == ["mean_may_have_dropped"]


def test_a_visible_drop_in_a_deterministic_application_is_no_chance_however_few_the_rows():
    assert gated(app([0.8] * 3), recorded(app([1] * 3))).verdict == "fail"


def test_a_few_broken_rows_on_one_metric_may_be_the_cost_of_a_gain_on_another():
    def both(broken, fixed):
        return app({"a": [broken] * 4 + [1] * 46, "b": [1] * 30 + [fixed] * 20})

    result = gated(both(0, 1), recorded(both(1, 0)))

    assert (result.verdict, len(result.findings.broke), len(result.findings.fixed)) == ("pass", 4, 20)


@pytest.mark.parametrize(
    ("rows", "broken", "fixed", "verdict"),
    [
        (3, 3, 0, "fail"),
        (50, 3, 0, "fail"),
        (50, 2, 0, "inconclusive"),
        (20, 5, 0, "fail"),
        (50, 7, 1, "fail"),
    ],
)
def test_plain_damage_fails_with_one_sample_and_no_target(rows, broken, fixed, verdict):
    def table(first, second):
        return run(
            {name: [first] * broken + [second] * fixed + [1] * (rows - broken - fixed) for name in "abcd"}
        )

    assert gated(table(0, 1), table(1, 0)).verdict == verdict


def test_the_same_three_rows_are_not_plain_damage_when_the_others_move_too():
    assert gated(run([0] * 3 + jitter(47)), run([1] * 3 + jitter(47, 1))).verdict == "inconclusive"


def test_a_row_known_to_flip_is_not_plain_damage():
    result = gated(run([0] + [1] * 9), run([1] * 10, earlier={0: [1, 0, 1]}))

    assert (result.exit_code, [move.row for move in result.findings.flaky]) == (0, ["q0"])


def test_sizes_are_shares_of_the_scale():
    def verdict(scores):
        return gated(run(scores, scale=(1, 5)), run([5] * 3, scale=(1, 5))).verdict

    assert [verdict([4.9, 5, 5]), verdict([4] * 3), verdict([1] * 3)] == ["pass", "inconclusive", "fail"]


def test_scores_outside_the_declared_scale_widen_it():
    assert gated(run([89, 80, 70]), run([90, 81, 71])).verdict == "pass"


@pytest.mark.parametrize("make", [app, run])
def test_rows_of_one_group_count_once(make):
    def verdict(**options):
        return gated(make([0.7] * 12 + [0.9] * 12, **options), make([0.9] * 24, **options)).verdict

    assert verdict() == "fail"
    assert verdict(rows={index: {"group": f"talk {index // 6}"} for index in range(24)}) == "pass"


@pytest.mark.parametrize("make", [app, run])
def test_a_slice_that_dropped_fails_although_the_mean_held(make):
    tags = {index: {"tags": ["billing" if index < 12 else "other"]} for index in range(24)}

    result = gated(make([0.5] * 12 + [0.9] * 12, rows=tags), recorded(make([0.7] * 24)))

    assert (codes(result)[0], result.findings.reasons[0].tag) == ("mean_dropped", "billing")
    assert [(part.tag, part.rows, round(part.delta, 2), part.verdict) for part in result.findings.slices] == [
        ("billing", 12, -0.2, "fail"),
        ("other", 12, 0.2, "pass"),
    ]


def test_the_baselines_older_samples_show_what_one_pair_of_runs_cannot():
    head, scores = run([0] * 3 + jitter(37), target="file"), [1] * 3 + jitter(37, 1)
    noise = {index: [1, 0.6, 1, 1, 0.9, 1, 0.9] for index in range(40)}

    assert gated(head, run(scores)).verdict == "inconclusive"
    assert gated(head, run(scores, earlier=noise)).verdict == "fail"


def test_the_same_answer_has_no_delta_whatever_the_judge_made_of_it():
    result = gated(run([1] * 10, rows={index: {"scores": {M: 0}} for index in range(10)}), run([1] * 10))

    assert (result.metrics[M].delta, result.verdict, codes(result)) == (0, "pass", [])


def test_a_run_in_which_nothing_moved_does_not_import_numpy():
    script = (
        "import sys; from tests.gate.stories import gated, run;"
        "print(gated(run([1, 0]), run([1, 0])).verdict, 'numpy' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "pass False\n"
