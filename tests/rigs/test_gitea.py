"""Branch protection on a real forge, with the real `run` and `publish`."""

import json

import pytest

from tests.ci.stories import commit, git
from tests.rigs.gitea import OWNER, eventually, running_gitea
from tests.standins.judge import Judge

pytestmark = pytest.mark.rig

REPO = f"/repos/{OWNER}/handbook"
PRODUCTS = ["tent", "stove", "kayak", "lamp", "paddle", "cooler", "hammock", "compass", "tarp", "rope"]


def golden(answer):
    rows = (
        {
            "user_input": f"How long is the warranty on the {product}?",
            "retrieved_contexts": [f"The {product} has a warranty of two years."],
            "response": answer.format(product),
        }
        for product in PRODUCTS
    )
    return {"golden.jsonl": "".join(f"{json.dumps(row)}\n" for row in rows)}


@pytest.fixture
def gitea():
    with running_gitea() as server:
        yield server


@pytest.fixture
def judge():
    with Judge() as server:
        yield server


def test_the_merge_is_refused_while_the_gate_fails_and_accepted_once_it_passes(
    gitea, judge, cli, tmp_path, tmp_path_factory
):
    gitea.call("POST", "/user/repos", name="handbook", private=True, default_branch="main")
    config = f"dataset: golden.jsonl\njudge: {{model: judge, url: '{judge.url}'}}\nmetrics: [faithfulness]\n"
    commit(tmp_path, {"ragas.yml": config} | golden("The {} has a warranty of two years."))
    git(tmp_path, "remote", "add", "origin", f"{gitea.server}/{OWNER}/handbook.git")
    git(tmp_path, "config", "http.extraHeader", f"Authorization: token {gitea.token}")
    git(tmp_path, "push", "-q", "origin", "main")
    key = {"OPENAI_API_KEY": "sk-test-0123456789"}
    recorded = cli("baseline", env=key)
    assert recorded.exit_code == 0, recorded.output
    rule = {"rule_name": "main", "enable_status_check": True, "status_check_contexts": ["ragas"]}
    gitea.call("POST", f"{REPO}/branch_protections", **rule)
    git(tmp_path, "checkout", "-qb", "change")

    def push(answer):
        sha = commit(tmp_path, golden(answer))
        git(tmp_path, "push", "-q", "origin", "change")
        return sha

    def check(sha, run):
        def payload():
            pull = gitea.call("GET", f"{REPO}/pulls/1")
            assert (pull["head"]["sha"], pull["mergeable"]) == (sha, True)
            return {"pull_request": pull, "repository": pull["base"]["repo"]}

        event = tmp_path_factory.mktemp("runner") / "event.json"
        event.write_text(json.dumps(eventually(payload)))
        job = {
            "GITHUB_API_URL": gitea.url,
            "GITHUB_EVENT_NAME": "pull_request",
            "GITHUB_EVENT_PATH": str(event),
            "GITHUB_REPOSITORY": f"{OWNER}/handbook",
            "GITHUB_RUN_ID": str(run),
            "GITHUB_SERVER_URL": gitea.server,
            "GITHUB_SHA": sha,
        }
        code = cli("run", env=job | key).exit_code
        published = cli("publish", env=job | {"GITHUB_TOKEN": gitea.token})
        assert published.exit_code == 0
        assert "::warning" not in published.output
        [comment] = gitea.call("GET", f"{REPO}/issues/1/comments")
        return code, comment

    def merge():
        reply = gitea.send("POST", f"{REPO}/pulls/1/merge", Do="merge")
        assert "try again later" not in reply.text
        return reply

    damaged = push("Shipping costs nothing on Sundays.")
    gitea.call("POST", f"{REPO}/pulls", title="Reword the answers", head="change", base="main")
    code, red = check(damaged, 1)
    refusal = eventually(merge)
    assert (code, refusal.status_code) == (1, 405)
    assert "status checks" in refusal.text
    assert "Blocked: " in red["body"] and "10 questions broke" in red["body"]
    assert gitea.call("GET", f"{REPO}/commits/{damaged}/status")["state"] == "failure"

    code, green = check(push("The {} has a warranty of two years"), 2)
    assert (code, green["id"]) == (0, red["id"])
    assert "Passed" in green["body"]
    assert eventually(merge).status_code == 200
    assert gitea.call("GET", f"{REPO}/pulls/1")["merged"]
