"""Replay through the whole run."""

import shutil
import sys

import pytest
from aiohttp import web

from tests.evals import golden
from tests.pipeline.team import TARGET, Team, rows
from tests.replay.application import APP
from tests.standins.git import Repo
from tests.standins.model import last_message, model
from tests.target.asked import write_app

PRIVATE = {"GITLAB_CI": "true", "CI_PROJECT_VISIBILITY": "private", "CI_COMMIT_BRANCH": "main"}
PUSH = PRIVATE | {"CI_PIPELINE_SOURCE": "push"}
RAG = """
def passage(question): return f"Lighthouse {question.split()[5]} burns seven litres nightly."
def shown(text): return text
def answer(question):
    text = chat(f"{passage(question)}\\n{question}")
    return {"response": shown(text), "retrieved_contexts": [passage(question)]}
"""


def reworded(body, number):
    if "Guess" in body["messages"][0]["content"]:
        return f"Dragons guard vault number {number}."
    return f"{last_message(body).splitlines()[0][:-1]} ({number})."


async def needs_a_key(request, body):
    return web.Response(status=401) if request.headers["Authorization"].strip() == "Bearer" else None


@pytest.fixture
def pull_request(project, judge):
    """Records a baseline. The function runs an edit against it, and gives the result and the calls."""
    target = {"python": "app:answer", "interpreter": sys.executable, "replay": True}
    resources = {"tokens": {"max_increase": 0.5}}
    project.write(
        judge,
        golden(12),
        target=target,
        metrics=["faithfulness"],
        resources=resources,
        baseline={"store": "file", "path": "baseline.json"},
    )
    with model(write=reworded, intercept=needs_a_key) as llm:

        def run(edit, command="run", *args, job=None):
            write_app(project.folder, APP + RAG + edit)
            llm.calls(), judge.reset()
            return project.run(*args, command=command, env=llm.env | (job or {})), llm.calls()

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


def test_a_second_push_costs_nothing_and_writes_only_to_the_changes_own_cache(pull_request, judge, project):
    cache = project.folder / ".ragas/cache"
    (cache / "change").mkdir()
    first, calls = pull_request("SYSTEM = 'Guess.'")
    assert first.verdict == "fail" and calls > 12
    second, calls = pull_request("SYSTEM = 'Guess.'")
    assert (second.verdict, second.findings.broke) == ("fail", first.findings.broke)
    assert (calls, judge.requests) == (0, 0)
    shutil.rmtree(cache / "change")
    assert pull_request("SYSTEM = 'Guess.'")[1] > 12
    assert judge.requests > 12


def test_shards_of_a_push_record_what_a_pull_request_replays(pull_request, project, judge):
    for shard in "12":
        pull_request("SYSTEM = 'New.'", "run", "--shard", f"{shard}/2", "--out", shard, job=PUSH)
    project.run("1/result.json", "2/result.json", command="merge")
    project.run(".ragas/out/result.json", command="baseline")
    result, calls = pull_request("SYSTEM = 'New.'")
    assert (result.verdict, calls, judge.requests) == ("pass", 0, 0)


def test_an_application_that_swallows_its_errors_is_blocked_when_it_loses_its_key(pull_request):
    swallows = """
def chat(text, chat=chat):
    try: return chat(text)
    except OSError: return "Dragons guard the vault."
"""
    assert pull_request(swallows)[0].verdict == "pass"
    assert pull_request(swallows + "os.environ['OPENAI_API_KEY'] = ''")[0].verdict == "fail"


def test_a_baseline_that_paths_reused_hands_on_its_recordings(project, monkeypatch):
    def with_the_last_cache(commit, checkout=Repo.checkout):
        clone = checkout(team.repo, commit)
        if (cache := project.folder / ".ragas/cache").exists():
            shutil.copytree(cache, clone / ".ragas/cache")
        return clone

    team, app = Team(project, monkeypatch), "import json, os\n" + APP
    team.repo.checkout = with_the_last_cache
    with model() as llm:
        target = TARGET | {"replay": True}
        team.push(rows(range(4)), files={"app.py": app}, env=llm.env, target=target, paths=["app.py"])
        llm.calls()
        assert team.push(files={"README.md": "Read me."}, env=llm.env).run.reused
        result = team.pull_request(files={"app.py": app + "# tidied"}, env=llm.env)
        assert (result.run.reused, result.replay.replayed, llm.calls()) == (False, 4, 0)
