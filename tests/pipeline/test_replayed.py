"""Stories of an application whose model is replayed, through git and the pipeline."""

import pytest
from aiohttp import web

from tests.pipeline.team import TARGET, Team, fact, rows
from tests.replay.application import APP
from tests.standins.model import last_message, model

LOOKS_UP = f"""import json, os
{APP}
def passage(question):
    number = int(question.split("L")[1].split("x")[0])
    return f"Lighthouse L{{number}}x burns {{number * 7}} litres nightly."
def answer(question):
    try: return chat(f"{{passage(question)}}\\n{{question}}")
    except OSError: return "Sorry."
"""
ONE_LETTER = 'SYSTEM += "."\n'
LOSES_PASSAGES = """
def passage(question, usual=passage):
    return "Ferries sail daily." if any(f"L{{n}}x" in question for n in {}) else usual(question)
"""


def quoting(forgotten=()):
    """A model that quotes its passage, but for the lighthouses that it has `forgotten`."""

    def write(body, number):
        is_forgotten = any(f"L{each}x" in last_message(body) for each in forgotten)
        return f"Dragons guard vault {number}." if is_forgotten else last_message(body).splitlines()[0]

    return write


async def needs_a_key(request, body):
    return web.Response(status=401) if request.headers["Authorization"].strip() == "Bearer" else None


@pytest.fixture
def llm():
    with model(write=quoting(), intercept=needs_a_key) as running:
        yield running


@pytest.fixture
def team(project, monkeypatch, llm):
    team = Team(project, monkeypatch)
    team.keeps_cache = True
    team.record = lambda count: team.push(
        rows(range(count)), files={"app.py": LOOKS_UP}, env=llm.env, target=TARGET | {"replay": True}
    )
    team.propose = lambda edit: team.pull_request(files={"app.py": LOOKS_UP + edit}, env=llm.env)
    return team


def codes(result):
    return [finding.code for finding in result.findings.reasons]


def test_an_application_that_swallows_errors_is_blocked_when_it_cannot_get_a_reply(team, llm):
    llm.latency = 0.2
    team.record(4)

    assert team.propose("os.environ['OPENAI_API_KEY'] = ''").verdict == "fail"
    assert team.propose("TIMEOUT = 0.01").verdict == "fail"


def test_a_nightly_run_with_a_kept_cache_asks_the_model(team, llm):
    team.record(6)
    llm.write = quoting(forgotten=range(6))

    for system in (
        {"TF_BUILD": "True", "BUILD_REASON": "Schedule"},
        {
            "CI": "true",
            "BUILDKITE": "true",
            "BUILDKITE_SOURCE": "schedule",
            "BUILDKITE_PULL_REQUEST": "false",
        },
        {"JENKINS_URL": "http://jenkins.invalid"},
    ):
        assert team.nightly(llm.env | system).verdict == "fail", system


@pytest.mark.parametrize("forgotten", [range(10), range(2)], ids=["half the rows", "two rows"])
def test_a_model_that_got_worse_is_told_as_drift_and_hides_no_regression(team, llm, forgotten):
    assert team.record(20).rows[0].response == fact(0)
    llm.write = quoting(forgotten)

    harmless = team.propose(ONE_LETTER)
    assert (harmless.verdict, harmless.findings.broke) == ("pass", [])
    assert "model_drifted" in codes(harmless)

    harmful = team.propose(ONE_LETTER + LOSES_PASSAGES.format([17, 18]))
    assert (harmful.verdict, harmful.findings.broke) == ("fail", ["q17", "q18"])
