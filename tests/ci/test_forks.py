"""A fork's pull request through the real `run` and `publish`."""

import json
from dataclasses import replace

from tests.ci.stories import FORK, commit, git
from tests.standins.github import READ_ONLY

ROW = {
    "user_input": "How long is the warranty?",
    "response": "Two years.",
    "retrieved_contexts": ["Two years."],
}
JUDGE = "{model: judge, url: 'http://127.0.0.1:9', api_key_env: JUDGE_KEY}"
CONFIG = f"dataset: golden.jsonl\njudge: {JUDGE}\nmetrics: [faithfulness]\n"


def open_pull_request(github, folder, config):
    base = commit(folder, {"golden.jsonl": json.dumps(ROW)})
    head = commit(folder, {"ragas.yml": config})
    return github.push(head, fork=FORK, base=base)


def test_a_fork_without_a_key_is_red_until_a_maintainer_accepts_it(github, publish, cli, tmp_path):
    github.private, github.permissions = False, READ_ONLY
    event = open_pull_request(github, tmp_path, CONFIG)
    assert cli("run", env=github.env(event, tmp_path / "runner")).exit_code == 2

    step = publish(event, None)
    assert (step.outputs["exit-code"], "fork" in step.summary) == ("2", True)
    assert publish(github.label("ragas-accept"), None).outputs["exit-code"] == "0"


def test_under_pull_request_target_a_forks_command_is_not_run(github, publish, cli, tmp_path):
    event = open_pull_request(github, tmp_path, CONFIG + "target: {command: touch ran}\n")
    event = replace(event, name="pull_request_target", sha=git(tmp_path, "rev-parse", "HEAD~"))
    env = github.env(event, tmp_path / "runner") | {"JUDGE_KEY": "sk-test-0123456789"}
    assert cli("run", env=env).exit_code == 2
    assert not (tmp_path / "ran").exists()

    publish(event, None)
    assert github.statuses[0]["state"] == "error"
    assert "may be a fork's" in github.comments[0]["body"]
