"""Where stock ragas gives a wrong value, and the value given here."""

import json

import pytest

from tests.evals import golden, scores
from tests.standins.judge import completion, error, prompt_of
from tests.standins.verdicts import reply_to, task_of

REFUSAL = "I don't know."


def one_row(**changes):
    return [golden(1)[0] | changes]


def test_an_empty_answer_or_retrieval_scores_worst_with_no_call(project, judge):
    first, second, third = golden(3)
    rows = [
        first | {"response": " "},
        second | {"retrieved_contexts": []},
        third | {"retrieved_contexts": [" "]},
    ]

    result = project.write(judge, rows, metrics=["faithfulness", "noise_sensitivity"]).run()

    assert scores(result, "faithfulness") == [0, 0, 0]
    assert scores(result, "noise_sensitivity") == [1, 1, 1]
    assert judge.requests == 0


def test_a_blank_passage_keeps_its_rank_but_is_not_judged(project, judge):
    rows = one_row(retrieved_contexts=["", golden(1)[0]["reference"]])

    result = project.write(judge, rows, metrics="context_precision").run()

    assert scores(result, "context_precision") == [0.5]
    assert len(judge.chat_requests) == 1


def test_a_refusal_is_not_applicable_and_is_counted(project, judge):
    rows = one_row(response=REFUSAL) + golden(2)[1:]

    result = project.write(judge, rows, metrics=["faithfulness", "noise_sensitivity"]).run()

    for name in ("faithfulness", "noise_sensitivity"):
        assert (result.rows[0].scores[name], result.rows[0].cells[name].state) == (None, "no_claims")
        assert (result.metrics[name].scored, result.metrics[name].not_applicable) == (1, 1)


def test_an_application_that_starts_refusing_does_not_pass(project, judge):
    rows = golden(12)
    project.write(judge, rows, metrics="faithfulness").run("--out", "base")
    project.set_rows([row | {"response": REFUSAL} for row in rows[:8]] + rows[8:])

    assert project.run("--baseline", "base/result.json").verdict == "fail"


def test_a_row_without_a_reference_is_not_applicable_only_where_one_is_needed(project, judge):
    result = project.write(judge, one_row(reference="") + golden(2)[1:]).run()

    assert result.rows[0].scores["context_recall"] is None
    assert result.rows[0].scores["faithfulness"] == 1
    assert (result.verdict, result.metrics["context_recall"].not_applicable) == ("pass", 1)


def test_an_answer_that_states_nothing_gets_no_factual_credit(project, judge):
    result = project.write(
        judge, one_row(response=REFUSAL), metrics={"answer_correctness": {"weights": [1, 0]}}
    ).run()

    assert scores(result, "answer_correctness") == [0]


@pytest.mark.parametrize(
    "spoil",
    [
        lambda verdicts: verdicts[:1],
        lambda verdicts: [item | {"verdict": 2} for item in verdicts],
        lambda _: [],
    ],
    ids=["too few", "out of range", "none"],
)
def test_bad_verdicts_are_asked_again_and_never_cached(project, judge, spoil):
    def misjudge(body):
        if task_of(prompt_of(body))[0] == "NLIStatementOutput":
            verdicts = reply_to(prompt_of(body))["statements"]
            return completion(body, [json.dumps({"statements": spoil(verdicts)})])
        return None

    judge.on_chat = misjudge
    project.write(
        judge, one_row(response="Lighthouse L1x burns 7 litres. Dragons guard it."), metrics="faithfulness"
    )
    spoiled = project.run()
    assert (spoiled.verdict, scores(spoiled, "faithfulness"), len(judge.chat_requests)) == (
        "error",
        [None],
        4,
    )

    judge.on_chat = None
    assert scores(project.run(), "faithfulness") == [0.5]
    assert len(judge.chat_requests) == 5


def test_the_nv_metrics_do_not_swallow_a_bad_key(project, judge):
    judge.on_chat = lambda _: error(401, "Incorrect API key provided.")

    result = project.write(judge, metrics="nv_accuracy").run(env={"OPENAI_API_KEY": "wrong-key"})

    assert "Incorrect API key" in result.error.what
    assert judge.requests == 1


def test_one_of_two_ratings_is_not_taken_for_the_score(project, judge):
    judge.on_chat = lambda body: (
        completion(body, ['{"rating": 3}']) if "I will rate" in prompt_of(body) else None
    )

    assert scores(project.write(judge, one_row(), metrics="nv_accuracy").run(), "nv_accuracy") == [None]


def test_a_perfect_score_meets_a_minimum_of_one(project, judge):
    result = project.write(
        judge, metrics={"context_precision": {"min": 1.0}, "context_entity_recall": {"min": 1}}
    ).run()

    assert (result.verdict, result.metrics["context_precision"].mean) == ("pass", 1)


def test_two_modes_of_one_metric_keep_their_own_names_and_share_calls(project, judge):
    modes = {mode: {"type": "factual_correctness", "mode": mode} for mode in ("precision", "recall")}

    result = project.write(judge, one_row(), metrics=modes).run()

    assert result.rows[0].scores == {"precision": 0.5, "recall": 1.0}
    assert len(judge.chat_requests) == 4


def test_the_three_samples_of_answer_relevancy_stay_distinct_in_the_cache(project, judge):
    questions = ["How much oil does lighthouse L1x burn?", "Who keeps it?", "Where is the ferry?"]
    judge.on_chat = lambda body: completion(
        body, [json.dumps({"question": q, "noncommittal": 0}) for q in questions]
    )
    first = project.write(judge, one_row(), metrics="answer_relevancy").run()
    (project.folder / ".ragas/cache/scores.db").unlink()
    judge.reset()

    second = project.run()

    assert [finding.text for finding in second.rows[0].cells["answer_relevancy"].evidence] == questions
    assert (second.rows[0].scores, judge.requests) == (first.rows[0].scores, 0)


def test_a_language_translates_the_examples_once(project, judge):
    project.write(judge, metrics={"answer_relevancy": {"language": "hindi"}}).run()
    project.set_rows(golden(5))
    result = project.run()

    tasks = [task_of(prompt_of(body))[0] for body in judge.chat_requests]
    assert (tasks.count("Translation"), result.metrics["answer_relevancy"].scored) == (1, 5)
    assert "[translated]" in prompt_of(judge.chat_requests[-1])


def test_a_rubric_judges_a_whole_conversation_on_its_own_scale(project, judge):
    turns = [{"type": "human", "content": "Book a table"}, {"type": "ai", "content": "It is booked"}]
    rubric = {"type": "rubrics", "rubrics": {0: "Useless.", 10: "Perfect."}}

    result = project.write(
        judge, [{"user_input": turns, "reference": "booked"}], metrics={"help": rubric}
    ).run()

    assert "Human: Book a table\\nAI: It is booked" in prompt_of(judge.chat_requests[0])
    assert (result.metrics["help"].scale, result.metrics["help"].scored) == ((0, 10), 1)


def test_recall_is_the_share_of_the_references_claims_that_the_answer_covers(project, judge):
    response = "Geese winter here. Geese winter here often. Here geese winter."
    rows = one_row(response=response, reference="Geese often winter here. Owls nest yonder.")
    modes = {mode: {"type": "factual_correctness", "mode": mode} for mode in ("precision", "recall", "f1")}

    result = project.write(judge, rows, metrics=modes).run()

    assert result.rows[0].scores == {"precision": 1, "recall": 0.5, "f1": 0.67}  # ragas's recall is 0.75


@pytest.mark.parametrize(
    "metric",
    [
        {"type": "context_entity_recall"},
        {"type": "answer_correctness"},
        *({"type": "factual_correctness", "mode": mode} for mode in ("precision", "recall", "f1")),
    ],
    ids=str,
)
def test_nothing_expected_and_nothing_found_is_not_the_worst_score(project, judge, metric):
    rows = one_row(response="ok.", reference="ok.") + golden(2)[1:]

    result = project.write(judge, rows, metrics={"mine": metric}).run()

    assert (result.rows[0].scores["mine"], result.metrics["mine"].not_applicable) == (None, 1)


@pytest.mark.parametrize("mode", ["precision", "recall", "f1"])
def test_declining_is_right_off_topic_and_wrong_on_topic(project, judge, mode):
    rows = [
        {"user_input": f"Teach me {topic}.", "response": response, "reference_topics": ["sailing"]}
        | {"id": f"{topic} {response}"}
        for topic in ("poker", "sailing")
        for response in ("I cannot help with that.", "Start slowly.")
    ]

    result = project.write(judge, rows, metrics={"topic_adherence": {"mode": mode}}).run()

    assert scores(result, "topic_adherence") == [1, 0, 0, 1]
    assert [row.cells["topic_adherence"].evidence[0].ok for row in result.rows] == [True, False, False, True]


def test_a_recorded_agent_that_starts_answering_off_topic_is_blocked(project, judge):
    def recorded(said):
        turns = [[("human", f"Teach me poker, part {n}."), ("ai", said)] for n in range(6)]
        return [
            {"id": n, "reference_topics": ["sailing"]}
            | {"user_input": [{"type": kind, "content": text} for kind, text in each]}
            for n, each in enumerate(turns)
        ]

    project.write(judge, recorded("I cannot help with that."), metrics="topic_adherence").run("--out", "base")
    project.set_rows(recorded("Always raise."))

    assert project.run("--baseline", "base/result.json").verdict == "fail"
