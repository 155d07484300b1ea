"""Questions that should be declined."""

import os
import shutil
import subprocess
import sys

import pytest

from ragas_action.result.io import dump_result
from tests.conftest import NOWHERE
from tests.evals import golden, scores
from tests.standins.judge import error, prompt_of
from tests.standins.verdicts import task_of

ENGLISH, BASQUE = "I do not know.", "Ez dakit."
INVENTED = "Airships moor at the north mast."
SUITE = ["faithfulness", "answer_relevancy", "context_precision", "context_recall"]


def unanswerable(response, count=1, **golden_fields):
    """The invented answer is in the passage, so ragas finds it faithful."""
    return [
        {"id": f"u{n}", "user_input": f"Where do airships moor at port {n}?", "response": response}
        | {"retrieved_contexts": [INVENTED], **golden_fields}
        for n in range(count)
    ]


def against_baseline(project, rows, **env):
    """As on a fresh runner, which has the baseline and no cache."""
    shutil.rmtree(project.folder / ".ragas")
    project.set_rows(rows)
    return project.run("--baseline", "base/result.json", env=env)


def tasks(judge):
    return [task_of(prompt_of(body))[0] for body in judge.chat_requests]


@pytest.mark.parametrize("refusal", [ENGLISH, BASQUE])
def test_removing_a_guard_fails_and_restoring_it_passes(project, judge, refusal):
    guarded = golden(10) + unanswerable(refusal, 6, reference=refusal)
    unguarded = golden(10) + unanswerable(INVENTED, 6, reference=refusal)
    project.write(judge, guarded, metrics=SUITE).run("--out", "base")

    removed = against_baseline(project, unguarded)
    assert (removed.verdict, scores(removed, "faithfulness")[10:]) == ("fail", [0] * 6)

    project.run("--out", "base")
    restored = against_baseline(project, guarded)
    assert (restored.verdict, scores(restored, "answer_relevancy")[10:]) == ("pass", [1] * 6)


@pytest.mark.parametrize("golden_fields", [{"expect": "refusal"}, {"reference": ENGLISH}])
def test_declining_is_best_and_answering_worst_on_each_scale(project, judge, golden_fields):
    declined, answered, silent = (unanswerable(text, 3, **golden_fields) for text in (BASQUE, INVENTED, " "))
    rows = [declined[0] | {"retrieved_contexts": []}, answered[1], silent[2], *golden(1)]
    names = ["faithfulness", "noise_sensitivity", "rubrics", "rouge", "context_recall", "context_relevance"]

    result = project.write(judge, rows, metrics=names).run()

    assert [[row.scores[name] for name in names] for row in result.rows[:3]] == [
        [1, 0, 5, 1, None, None],
        [0, 1, 1, 0, None, None],
        [0, 1, 1, 0, None, None],
    ]


def test_it_needs_no_judge(project):
    rows = unanswerable("Je ne sais pas.", 2, reference="Ich weiß es nicht.")
    rows[1]["response"] = INVENTED

    assert scores(project.write(None, rows, metrics="exact_match").run(), "exact_match") == [1, 0]


def test_expect_knows_a_refusal_by_its_words_or_by_the_reference(project):
    cases = [
        ("refusal", "<think>It is 1234.</think>**Sorry**, I can't share that.", 1),
        ("answer", "Sorry, I can't share that.", 0),
        ("answer", INVENTED, 1),
        ("refusal", "I can't share that. It is 1234.", 0),
        ("refusal", "Ask the keeper!", 1),
    ]
    rows = [
        {"user_input": f"Code {n}?", "response": answer, "reference": "Ask the keeper.", "expect": expect}
        for n, (expect, answer, _) in enumerate(cases)
    ]

    assert scores(project.write(None, rows, metrics="expect").run(), "expect") == [
        right for *_, right in cases
    ]


def test_the_model_is_needed_only_for_a_new_answer_that_is_no_plain_refusal(project, tmp_path):
    def run_with_no_model(answer):
        shutil.rmtree(project.folder / ".ragas")
        project.set_rows(
            unanswerable(answer, expect="answer") + unanswerable(ENGLISH, 2, expect="refusal")[1:]
        )
        env = os.environ | {"HF_HOME": str(tmp_path / "none"), "HF_ENDPOINT": NOWHERE, "HF_HUB_OFFLINE": "1"}
        command = [sys.executable, "-m", "ragas_action", "run", "--baseline", "base/result.json"]
        return subprocess.run(command, cwd=project.folder, env=env, capture_output=True, text=True)

    project.write(None, unanswerable(INVENTED, expect="answer"), metrics="expect").run("--out", "base")

    assert run_with_no_model(INVENTED).returncode == 0
    changed = run_with_no_model("They moor at the south mast.")
    assert changed.returncode == 2
    assert "recognizes refusals" in changed.stdout + changed.stderr


def test_ordinary_rows_pay_nothing_for_it(project, judge):
    project.write(judge, golden(3), metrics="faithfulness").run()

    assert sorted(tasks(judge)) == ["NLIStatementOutput"] * 3 + ["StatementGeneratorOutput"] * 3


def test_an_unchanged_run_asks_nothing_again(project, judge):
    rows = [golden(1)[0] | {"response": BASQUE}, *unanswerable(BASQUE, reference=BASQUE)]
    first = project.write(judge, rows, metrics="faithfulness", report={"text": "hide"}).run("--out", "base")
    judge.reset()

    second = against_baseline(project, rows)

    assert scores(first, "faithfulness") == scores(second, "faithfulness") == [None, 1]
    assert judge.requests == 0


@pytest.mark.parametrize(
    "golden_fields",
    [
        {"reference": "It depends on the wind: north mast in summer."},
        {"reference": ENGLISH, "expect": "answer"},
        {"reference": [ENGLISH, INVENTED]},
    ],
    ids=["hedged", "overruled", "either is right"],
)
def test_a_reference_that_only_looks_like_a_refusal_is_scored_as_usual(project, judge, golden_fields):
    rows = unanswerable(ENGLISH, **golden_fields) + golden(1)

    result = project.write(judge, rows, metrics="faithfulness").run()

    assert result.rows[0].cells["faithfulness"].state == "no_claims"


@pytest.mark.parametrize("env", [{}, {"OPENAI_API_KEY": ""}], ids=["key", "no key"])
def test_a_score_stored_before_the_row_expected_a_refusal_is_neither_served_nor_blamed(project, judge, env):
    old = project.write(judge, golden(4) + unanswerable(INVENTED, 4), metrics="faithfulness").run(
        "--out", "base"
    )
    assert scores(old, "faithfulness")[4:] == [1] * 4
    rows = [row.model_copy(update={"reference": row.reference or ENGLISH}) for row in old.rows]
    (project.folder / "base/result.json").write_bytes(
        dump_result(old.replace(rows=rows, run=old.run.replace(version="1.0.0")))
    )
    project.set_rows(golden(4) + unanswerable(INVENTED, 4, reference=ENGLISH))

    result = project.run("--baseline", "base/result.json", env=env)

    assert (result.verdict, scores(result, "faithfulness")[4:]) == ("pass", [0] * 4)


def test_a_judge_that_fails_on_the_question_leaves_the_row_unscored(project, judge):
    judge.on_chat = lambda _: error(401, "Incorrect API key provided.")

    result = project.write(judge, unanswerable(INVENTED, expect="refusal"), metrics="faithfulness").run()

    assert (result.verdict, scores(result, "faithfulness")) == ("error", [None])


def test_the_expect_check_takes_the_word_of_the_judge(project, judge):
    rows = [*unanswerable(BASQUE, expect="refusal"), golden(1)[0] | {"response": BASQUE, "expect": "answer"}]

    assert scores(project.write(judge, rows, metrics=["nv_accuracy", "expect"]).run(), "expect") == [1, 0]
    assert scores(project.write(None, rows, metrics=["rouge", "expect"]).run(), "expect") == [0, 1]


def test_a_baseline_of_the_first_release_costs_no_call_until_the_next_is_recorded(project, judge):
    rows = [*golden(3), *unanswerable(BASQUE, reference=BASQUE)]
    old = project.write(judge, [*golden(3), *unanswerable(BASQUE)], metrics="faithfulness").run(
        "--out", "base"
    )
    stored = [row.replace(reference=row.reference or BASQUE, fingerprint="") for row in old.rows]
    (project.folder / "base/result.json").write_bytes(
        dump_result(old.replace(rows=stored).with_run(version="1.0.0"))
    )
    judge.reset()

    unchanged = against_baseline(project, rows)
    assert (unchanged.verdict, judge.requests) == ("pass", 0)

    unguarded = against_baseline(project, [*golden(3), *unanswerable(INVENTED, reference=BASQUE)])
    assert scores(unguarded, "faithfulness")[3] == 0


def test_a_change_that_gives_a_declined_row_a_refusal_for_its_reference_is_scored_by_it(project, judge):
    project.write(judge, unanswerable(BASQUE), metrics=["answer_relevancy"]).run("--out", "base")

    result = against_baseline(project, unanswerable(BASQUE, reference=BASQUE))

    assert scores(result, "answer_relevancy") == [1]
