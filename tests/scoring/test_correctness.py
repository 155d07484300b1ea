"""Whether an answer is right, and what is wrong with one that is not."""

import asyncio

import pytest

from ragas_action.project import load_project, locate
from ragas_action.rows import Row
from ragas_action.scoring.scorer import Scorer
from ragas_action.scoring.setup import Setup
from tests.evals import scores
from tests.standins.judge import completion, error, prompt_of

ROW = {
    "user_input": "How long do I have to return it?",
    "reference": "Unused items come back within 30 days, with their receipt.",
}
FALSE = ROW | {"response": "Unused items come back within 60 days, with their receipt."}
INCOMPLETE = ROW | {"response": "Come back within 30 days."}
DECLINED = ROW | {"response": "I don't know."}
DETAILED = ROW | {"response": f"{ROW['reference']} Refunds take 5 working days. Gift cards are final."}
HISTORY = [{"role": "user", "content": "I bought a tent."}, {"role": "assistant", "content": "Enjoy it."}]


def numbered(*rows):
    return [row | {"id": f"q{number}"} for number, row in enumerate(rows)]


def prompts(judge):
    return [prompt_of(body) for body in judge.chat_requests]


def explain(*rows, metric="correctness", may_be_public=False):
    """The findings on these rows in a run of its own, and that run's meter."""

    async def run():
        setup = Setup.of(load_project(locate("ragas.yml")), {}, may_be_public=may_be_public)
        async with Scorer(setup, None) as scorer:
            found = [said for row in rows for said in await scorer.explain(Row(id="q", **row), metric)]
            return found, scorer.meter

    return asyncio.run(run())


def test_one_call_of_ragas_own_rates_an_answer_and_further_detail_costs_nothing(project, judge):
    rows = numbered(DETAILED, INCOMPLETE, FALSE)
    assert scores(project.write(judge, rows, metrics="correctness").run(), "correctness") == [1, 0.5, 0]
    ours = set(prompts(judge))
    assert len(judge.chat_requests) == len(rows)

    judge.reset()
    project.write(judge, metrics="nv_accuracy", judge_settings={"model": "judge-2"}).run()
    assert ours < set(prompts(judge))


def test_it_reads_earlier_turns_other_references_refusals_and_a_language(project, judge):
    rows = numbered(
        FALSE | {"history": HISTORY, "other_references": ["Within 60 days."]},
        DECLINED | {"expect": "refusal"},
        DETAILED | {"expect": "refusal"},
    )
    result = project.write(judge, rows, metrics={"correctness": {"language": "german"}}).run()
    assert scores(result, "correctness") == [1, 1, 0]
    ratings = [prompt for prompt in prompts(judge) if "AnswerAccuracyOutput" in prompt]
    assert ["I bought a tent." in prompt and "[translated]" in prompt for prompt in ratings] == [True, True]


@pytest.mark.parametrize("metric", ["correctness", "nv_accuracy"])
def test_a_fault_is_named_in_one_call_that_is_paid_for_once(project, judge, metric):
    project.write(judge, metrics={"right": {"type": metric}})
    rows = (FALSE, INCOMPLETE, DECLINED, FALSE | {"other_references": ["Within 60 days."]})
    found, meter = explain(*rows, metric="right")
    assert [said.fault for said in found] == ["false", "incomplete", "declined", None]
    assert "60 days" in found[0].reason
    assert explain(*rows, metric="right")[0] == found
    assert len(judge.chat_requests) == meter.usage().calls == len(rows)


def test_where_text_is_withheld_only_the_fault_is_told_and_kept(project, judge):
    project.write(judge, metrics="correctness")
    for _ in range(2):
        (said,), _ = explain(FALSE, may_be_public=True)
        assert (said.fault, said.reason) == ("false", "")
    assert len(judge.chat_requests) == 1
    stored = [path.read_bytes() for path in (project.folder / ".ragas").rglob("*") if path.is_file()]
    assert b"60 days" not in b"".join(stored)


def test_nothing_is_asked_where_the_score_has_its_reason(project, judge):
    project.write(judge, metrics=["correctness", "factual_correctness"])
    assert explain(FALSE, metric="factual_correctness")[0] == []
    assert (
        explain(FALSE | {"response": ""}, FALSE | {"expect": "refusal"}, FALSE | {"reference": None})[0] == []
    )
    assert not judge.chat_requests


@pytest.mark.parametrize(
    ("config", "on_chat"),
    [
        ({}, lambda body: error(401, "The key is wrong.")),
        ({}, lambda body: completion(body, ['{"reason": "Hm.", "fault": "odd"}'])),
        ({"judge_settings": {"api_key_env": "UNSET_KEY"}}, None),
    ],
    ids=["refused key", "bad reply", "no key"],
)
def test_a_failure_leaves_the_answer_unexplained_and_the_run_going(project, judge, config, on_chat):
    judge.on_chat = on_chat
    project.write(judge, metrics="correctness", **config)
    found, meter = explain(FALSE)
    assert (found, meter.error) == ([], None)


def test_the_budget_holds_and_running_out_of_it_here_stops_nothing(project, judge):
    project.write(judge, metrics="correctness", budget={"max_calls": 1})
    found, meter = explain(FALSE, INCOMPLETE)
    assert (len(found), len(judge.chat_requests), meter.error) == (1, 1, None)
