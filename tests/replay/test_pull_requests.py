"""Replay through the whole run."""

import sys

import pytest

from tests.evals import golden
from tests.replay.application import APP
from tests.standins.model import last_message, model
from tests.target.asked import write_app

RAG = """
def passage(question): return f"Lighthouse {question.split()[5]} burns seven litres nightly."
def shown(text): return text
def answer(question):
    text = chat(f"{passage(question)}\\n{question}")
    return {"response": shown(text), "retrieved_contexts": [passage(question)]}
"""


def reworded(body, number):
    return f"{last_message(body).splitlines()[0][:-1]} ({number})."


@pytest.fixture
def pull_request(project, judge):
    """Records a baseline. The function runs an edit against it, and gives the result and the calls."""
    target = {"python": "app:answer", "interpreter": sys.executable, "replay": True}
    resources = {"tokens": {"max_increase": 0.5}}
    project.write(
        judge,
        golden(6),
        target=target,
        metrics=["faithfulness"],
        resources=resources,
        baseline={"store": "file", "path": "baseline.json"},
    )
    with model(write=reworded) as llm:

        def run(edit, command="run"):
            write_app(project.folder, APP + RAG + edit)
            llm.calls(), judge.reset()
            return project.run(command=command, env=llm.env), llm.calls()

        run("", "baseline")
        yield run


def test_a_refactor_costs_no_model_call_and_no_judge_call(pull_request, judge):
    result, calls = pull_request("# tidied")
    assert (result.verdict, calls, judge.requests) == ("pass", 0, 0)


def test_damage_done_after_the_models_reply_is_still_blocked(pull_request):
    result, _ = pull_request("def shown(text): return 'Dragons guard the vault.'")
    assert result.verdict == "fail"
    assert all(row.replayed for row in result.rows)


def test_a_prompt_that_triples_the_tokens_is_blocked_and_named(pull_request):
    result, _ = pull_request("SYSTEM += '\\n' + 'Think it over. ' * 50")
    assert (result.verdict, result.resources["tokens"].verdict) == ("fail", "fail")
    assert [change.what for change in result.replay.changes] == ["system prompt"]
