"""A large set stops at a certain failure, and long conversations are re-run within a bound."""

import json

import pytest

from tests.pipeline.team import TARGET, Team

pytestmark = pytest.mark.slow

ECHO = """
import os, random
luck, log = random.Random({seed}), open(os.environ["STARTS_FILE"], "a", buffering=1)
def answer(question, history):
    print(file=log)
    number = int(question)
    return "no" if {fails} else question
"""


@pytest.fixture
def team(project, monkeypatch):
    """Its `starts` counts the application's calls."""
    return Team(project, monkeypatch)


def numbered(count, turns=0):
    rows = [{"id": f"q{n}", "user_input": str(n), "reference": str(n)} for n in range(count)]
    return [row | {"conversation_id": f"talk {n // turns}"} for n, row in enumerate(rows)] if turns else rows


def failing(condition, seed=0):
    return {"app.py": ECHO.format(fails=condition, seed=seed)}


def test_a_certain_failure_stops_the_run_and_says_how_much_was_run(team):
    team.push(numbered(600), files=failing("False"))

    stopped = team.pull_request(files=failing("number % 2"))

    assert (stopped.verdict, len(stopped.rows), stopped.run.not_run) == ("fail", 100, 500)
    assert stopped.metrics["exact_match"].mean is None
    assert set(stopped.findings.broke) == {row.id for row in stopped.rows if int(row.user_input) % 2}
    assert not stopped.findings.changes.removed
    assert "100 of 600" in team.comment
    assert team.pull_request(files=failing("number == 599")).findings.broke == ["q599"]
    whole = team.pull_request(files=failing("number % 2"), args=["--all"])
    assert (len(whole.findings.broke), whole.metrics["exact_match"].mean) == (300, 0.5)


def test_a_run_that_stops_early_cuts_no_conversation(team):
    team.push(numbered(300, turns=6), files=failing("False"))

    stopped = team.pull_request(files=failing("number % 2"))

    assert (stopped.verdict, len(stopped.rows), stopped.run.not_run) == ("fail", 102, 198)
    assert team.starts < 300


def test_rows_with_checks_go_first_and_removed_rows_can_stop_the_run_too(team):
    golden = numbered(300)
    golden[299]["must_not_contain"] = ["no"]
    team.push(golden, files=failing("False"))

    checked = team.pull_request(files=failing("number == 299"))
    assert (checked.verdict, checked.findings.broke, len(checked.rows)) == ("fail", ["q299"], 100)

    hidden = team.pull_request(golden[1::2], files=failing("number % 2 == 0"))
    assert (hidden.verdict, len(hidden.rows) + hidden.run.not_run) == ("fail", 150)
    assert len(hidden.findings.changes.removed) == 150
    assert set() < set(hidden.findings.broke) <= set(hidden.findings.changes.removed)
    assert team.pull_request(golden[1::2]).verdict == "pass"


def test_a_file_of_answers_stops_early_where_they_cost_a_judge(team, judge):
    def answers(is_false):
        lines = ({"id": f"q{n}", "response": "1066" if is_false(n) else str(n)} for n in range(210))
        return {"answers.jsonl": "".join(json.dumps(line) + "\n" for line in lines)}

    settings = {"target": {"file": "answers.jsonl"}, "judge": {"model": "one", "url": judge.url}}
    team.push(numbered(210), files=answers(lambda n: False), metrics=["correctness"], **settings)

    stopped = team.pull_request(files=answers(lambda n: n % 2))

    assert (stopped.verdict, stopped.run.not_run) == ("fail", 110)
    assert stopped.usage.calls < 105


@pytest.mark.parametrize(("noise", "passes"), [(0, 3), (0.05, 5.1)])
def test_eight_broken_late_turns_of_long_conversations_are_blocked_within_a_bound(team, noise, passes):
    slips = f"luck.random() < {noise}"
    team.push(numbered(400, turns=50), files=failing(slips), target=TARGET | {"concurrency": 1})

    result = team.pull_request(files=failing(f"{slips} or number % 50 == 47", seed=1))

    assert result.verdict == "fail"
    assert team.starts <= passes * 400
