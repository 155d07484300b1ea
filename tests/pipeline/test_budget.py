import re

import pytest

from tests.evals import damaged, golden
from tests.standins.judge import completion, right_reply

PRICE = {"price": {"input": 1000, "output": 1000}}


def predicted(project, *args):
    output = project.cli("check", *args).output
    return int(re.search(r"Judge calls: (\d+)", output)[1]), output


@pytest.mark.parametrize("suite", ["ragas_rag_default", "ragas_rag_full"])
def test_check_predicts_the_calls_and_makes_none(project, judge, suite):
    project.write(judge, golden(6, passages=3), metrics=suite, judge_settings={"model": "gpt-4o-mini"})

    for rows in (golden(6, passages=3), damaged(golden(6, passages=3), 2)):
        project.set_rows(rows)
        judge.reset()
        calls, output = predicted(project)
        assert judge.requests == 0
        assert calls == pytest.approx(project.run().usage.calls, rel=0.1)
        assert re.search(r"Cost: +about \$0\.0\d*[1-9]", output)
    assert predicted(project)[0] == 0


def test_check_does_not_run_the_application_and_says_what_it_supposed(project, judge):
    rows = golden(3, passages=5)
    project.write(
        judge,
        [{key: row[key] for key in ("id", "user_input", "reference")} for row in rows],
        target=project.application(rows),
    )

    calls, output = predicted(project)

    assert not (project.folder / "starts.log").exists()
    assert "5 passages a row" in output
    assert re.search(r"Cost: +unknown; set `judge.price` for 'judge-1'", output)
    assert calls == project.run().usage.calls


@pytest.mark.parametrize(
    ("budget", "settings", "words"),
    [
        ({"max_calls": 23}, {}, "about 24 judge calls"),
        ({"max_cost": 1}, PRICE, "would cost"),
        ({"max_cost": 1}, {}, "unknown"),
    ],
)
def test_a_run_that_would_pass_its_budget_is_refused_before_it_spends(
    project, judge, budget, settings, words
):
    project.write(judge, target=project.application(golden()), budget=budget, judge_settings=settings)

    result = project.run()

    assert (project.last.exit_code, result.error.stage, judge.requests) == (2, "budget", 0)
    assert words in result.error.what


def test_what_is_already_known_does_not_count_against_the_budget(project, judge):
    project.write(judge, target=project.application(golden())).run()

    result = project.write(
        judge, target=project.application(damaged(golden(), 1)), budget={"max_calls": 3}
    ).run()

    assert (result.verdict, result.usage.calls) == ("pass", 3)


def test_a_run_is_stopped_at_its_budget_and_keeps_what_it_paid_for(project, judge):
    judge.on_chat = lambda body: completion(body, [right_reply(body)])  # no `n`, so more calls than foreseen
    stopped = project.write(judge, budget={"max_calls": 26}).run()
    assert (project.last.exit_code, stopped.error.stage, len(judge.chat_requests)) == (2, "budget", 26)

    assert project.run().verdict == "pass"
    assert len(judge.chat_requests) == 32


def test_a_run_is_stopped_when_it_costs_more_than_foreseen(project, judge):
    judge.on_chat = lambda body: completion(body, [right_reply(body) + " " * 40_000])
    settings = {"price": {"input": 0, "output": 100}}

    result = project.write(
        judge, golden(20), metrics="context_recall", budget={"max_cost": 5}, judge_settings=settings
    ).run()

    assert (result.error.where, len(judge.chat_requests)) == ("budget.max_cost", 4)
    assert 4 <= result.usage.cost <= 5


SAMPLING = """
import random
def answer(question):
    with open("asked.log", "a") as log:
        log.write("x")
    return {"response": f"It burns oil, says {random.random()}.", "retrieved_contexts": ["Oil."] * 5}
"""


def test_check_forecasts_the_samples_of_a_baseline_and_refuses_a_budget_that_gives_none(project, judge):
    (project.folder / "bot.py").write_text(SAMPLING)
    rows = [{"user_input": f"Lamp {n}?", "reference": "Oil.", "critical": n < 2} for n in range(8)]
    settings = {
        "target": {"python": "bot:answer"},
        "metrics": ["correctness", "context_recall"],
        "baseline": {"path": "old.json"},
    }

    assert project.write(judge, rows, budget={"max_calls": 15}, **settings).cli("check").exit_code == 2
    assert "fewer samples" in predicted(project.write(judge, rows, budget={"max_calls": 16}, **settings))[1]
    output = predicted(project.write(judge, rows, **settings))[1]
    forecast = re.search(r"first baseline: about (\d+) judge calls.*and (\d+) of the application", output)

    assert int(forecast[1]) == project.run(command="baseline").usage.calls == 8 + 6 * 4 + 2 * 8
    assert int(forecast[2]) == pytest.approx(len((project.folder / "asked.log").read_text()), rel=0.2)
