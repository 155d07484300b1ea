from ragas_action.result.rows import Cell
from tests.gate.stories import M, app, codes, gated, recorded, run


def test_added_and_removed_rows_are_listed_and_stay_out_of_the_delta():
    result = gated(run([0, 1, 1], rows={0: {"id": "new", "user_input": "New?"}}), run([1, 1, 1]))

    changes, metric = result.findings.changes, result.metrics[M]
    assert (changes.added, changes.removed) == (["new"], ["q0"])
    assert (result.verdict, metric.delta, metric.paired, result.rows[0].before) == ("pass", 0, 2, None)


def edited(reference, score, answer, first=1, under_old=None):
    fields = {
        "reference": reference,
        "cells": {M: Cell(basis=reference, alternative=under_old)},
        "response_digest": answer,
    }
    return app([first] + [1] * 8 + [score], rows={9: fields})


def test_a_stricter_reference_is_not_blamed_on_an_answer_that_did_not_change():
    result = gated(edited("new", 0, "same"), recorded(edited("old", 1, "same")))

    assert (result.verdict, result.findings.changes.edited) == ("pass", ["q9"])


def test_under_a_new_reference_the_new_answer_is_held_against_the_old_one():
    baseline = recorded(edited("old", 1, "then"))

    assert gated(edited("new", 0, "now", under_old=1), baseline).verdict == "pass"
    assert gated(edited("new", 0, "now", under_old=0), baseline).verdict == "fail"


def test_an_easier_reference_buys_no_broken_row():
    assert gated(edited("new", 1, "now", first=0), recorded(edited("old", 0, "then"))).verdict == "fail"


def test_whatever_makes_the_gate_easier_is_called_out():
    rules = {"limits": {"min": 0.8, "max_drop": 0.05}, "gate": {"inconclusive": "fail"}}
    strict = run({M: [1], "recall": [1]}, rows={0: {"critical": True}}, **rules)
    loose = run([1], limits={"min": 0.7}, gate={"tests": False, "ask_again": False, "min_effect": 0.5})

    changes = gated(loose, strict).findings.changes

    assert changes.dropped_metrics == ["recall"]
    assert changes.loosened == [
        "The min of faithfulness went from 0.8 to 0.7.",
        "The max_drop of faithfulness, 0.05, was removed.",
        "The tests for regressions were turned off.",
        "Rows whose scores changed are no longer re-run.",
        "An inconclusive run no longer blocks the merge.",
        "`gate.min_effect` went from 0.02 to 0.5.",
        "The critical mark was taken off 1 row.",
    ]
    assert gated(strict, loose).findings.changes.loosened == []


def test_a_change_cannot_let_its_own_inconclusive_run_through():
    assert gated(app([0.8] * 4), app([1] * 4, gate={"inconclusive": "fail"})).exit_code == 1


def test_scores_of_another_judge_are_never_compared_and_that_is_not_green():
    result = gated(run([0.5] * 20, scorer="new", limits={"min": 0.4}), run([1] * 20, scorer="old"))

    assert (result.verdict, codes(result), result.findings.changes.incomparable) == (
        "fail",
        ["not_compared"],
        [M],
    )
    assert (result.metrics[M].baseline, result.metrics[M].delta) == (None, None)


def test_outputs_that_did_not_change_are_no_worse_under_any_judge():
    same = {index: {"response_digest": "same"} for index in range(20)}

    assert (
        gated(run([0.5] * 20, scorer="new", rows=same), run([1] * 20, scorer="old", rows=same)).verdict
        == "pass"
    )


def test_a_metric_that_a_release_corrected_does_not_block_the_next_change():
    result = gated(
        run([0.5] * 20, scorer="new", revision=1, limits={"min": 0.9}), run([1] * 20, scorer="old")
    )

    assert (result.verdict, codes(result)) == ("pass", ["metric_corrected"])


def test_an_unknown_judge_compares():
    assert gated(run([0.5] * 20), run([1] * 20, scorer="old")).metrics[M].delta == -0.5


def test_a_row_keeps_only_what_differs_from_its_baseline():
    def answering(response, score):
        fields = {"response": response, "response_digest": response[0], "retrieved_contexts": ["same"]}
        return run({M: [score], "recall": [1]}, rows={0: fields})

    before = gated(answering("now", 0), answering("then", 1)).rows[0].before

    assert (before.response, before.response_digest, before.retrieved_contexts) == ("then", "t", None)
    assert (before.scores, list(before.cells)) == ({M: 1, "recall": 1}, [M])
