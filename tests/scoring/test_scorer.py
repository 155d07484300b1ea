"""What the scorer does for every metric: several references, tags, and the turns before a follow-up."""

import shutil

from tests.evals import golden, scores
from tests.standins.judge import Judge, prompt_of

CITY = {"user_input": "Which city?", "response": "NYC", "ground_truths": ["New York City", "NYC"]}
FOLLOW_UP = {
    "user_input": "And when is that?",
    "response": "The ferry sails at ten.",
    "retrieved_contexts": ["The ferry sails at ten."],
    "reference": "At ten.",
}


def history(said):
    return [{"role": "user", "content": "I want the first ferry."}, {"role": "assistant", "content": said}]


def test_several_references_score_by_the_best_match(project, judge):
    names = ["exact_match", "string_present", "rouge_score", "nv_accuracy", "factual_correctness"]

    result = project.write(judge, [CITY], metrics=names).run()

    assert result.rows[0].scores == dict.fromkeys(names, 1)


def test_the_best_match_is_the_lowest_where_lower_is_better(project, judge):
    row = FOLLOW_UP | {"reference": ["Geese winter there.", "The ferry sails at ten.", "Owls nest there."]}

    assert scores(project.write(judge, [row], metrics="noise_sensitivity").run(), "noise_sensitivity") == [0]


def test_the_best_match_is_reused_until_a_reference_changes(project, judge):
    project.write(judge, [CITY], metrics="nv_accuracy").run("--out", "base")
    shutil.rmtree(project.folder / ".ragas")
    judge.reset()

    project.run("--baseline", "base/result.json")
    assert judge.requests == 0

    project.set_rows([CITY | {"ground_truths": ["New York City", "Gotham"]}])
    assert scores(project.run("--baseline", "base/result.json"), "nv_accuracy") == [0]


def test_tags_limit_a_metric_to_some_rows(project, judge):
    first, second = golden(2)
    rows = [first | {"tags": ["support"]}, second]

    tagged = project.write(judge, rows, metrics={"context_recall": {"tags": ["support"]}}).run(
        "--out", "base"
    )
    assert (scores(tagged, "context_recall"), len(judge.chat_requests)) == ([1, None], 1)

    project.write(judge, rows, metrics="context_recall")
    assert scores(project.run("--baseline", "base/result.json"), "context_recall") == [1, 1]


def test_a_tag_that_no_row_has_is_an_error_before_any_call(project, judge):
    rows = [golden(1)[0] | {"tags": ["support"]}]

    result = project.write(judge, rows, metrics={"context_recall": {"tags": ["suport"]}}).run()

    assert (result.verdict, judge.requests) == ("error", 0)
    assert "tags are support" in result.error.fix


def test_the_judge_sees_what_a_follow_up_refers_to(project, judge):
    names = ["context_precision", "context_relevance", "agent_goal_accuracy_without_reference"]
    for name in names:
        judge.reset()
        project.write(judge, [FOLLOW_UP | {"history": history("Go on.")}], metrics=name).run()

        assert "User: I want the first ferry.\\nAssistant: Go on." in prompt_of(judge.chat_requests[0])


def test_an_earlier_answer_changes_the_fingerprint_but_not_the_test(project, judge):
    one, other = (
        project.write(judge, [FOLLOW_UP | {"history": history(said)}], metrics="faithfulness")
        .run()
        .rows[0]
        .cells["faithfulness"]
        for said in ("Go on.", "From Kiel?")
    )

    assert one.basis == other.basis
    assert one.fingerprint != other.fingerprint


def test_a_recorded_conversation_is_scored_on_its_last_turn(project, judge):
    last = [{"role": "user", "content": "And when is that?"}, {"role": "assistant", "content": "At ten."}]
    row = {"user_input": history("Go on.") + last, "reference": "At ten.", "retrieved_contexts": ["At ten."]}

    result = project.write(judge, [row], metrics=["faithfulness", "exact_match"]).run()

    assert result.rows[0].scores == {"faithfulness": 1, "exact_match": 1}
    assert "Go on.\\n\\nThe user now asks: And when is that?" in prompt_of(judge.chat_requests[0])


def test_recorded_turns_that_share_a_conversation_id_are_each_others_history(project, judge):
    first = FOLLOW_UP | {"user_input": "I want the first ferry.", "response": "Go on."}
    rows = [row | {"conversation_id": "c"} for row in (first, FOLLOW_UP)]

    project.write(judge, rows, metrics="context_recall").run()

    assert any("Assistant: Go on." in prompt_of(body) for body in judge.chat_requests)


def test_a_judge_on_another_port_of_this_machine_is_not_paid_again(project, judge):
    project.write(judge).run("--out", "base")

    with Judge() as moved:
        result = project.write(moved).run("--baseline", "base/result.json")

    assert (result.metrics["faithfulness"].paired, moved.requests) == (4, 0)


def test_an_application_of_single_questions_is_asked_the_last_turn(project, judge):
    rows = [{"user_input": [*history("Go on."), {"role": "user", "content": "And when is that?"}]}]
    (project.folder / "app.py").write_text(
        "def answer(question, history):\n"
        "    return {'response': question + history[0]['content'], 'retrieved_contexts': ['Ferry.']}"
    )

    result = project.write(judge, rows, metrics="faithfulness", target={"python": "app:answer"}).run()

    assert result.rows[0].response == "And when is that?I want the first ferry."
