"""The script that speaks for an action that could not install itself."""

import subprocess
import sys

import pytest

from ragas_action.action import failed_start
from tests.ci.stories import A, Publisher, result
from tests.standins.github import GitHub


@pytest.fixture
def github():
    with GitHub() as running:
        yield running


def report(github, event, folder, **inputs):
    # -S: none of the installed packages.
    command = [sys.executable, "-I", "-S", "-X", "utf8", failed_start.__file__]
    env = github.env(event, folder / "runner") | inputs
    return subprocess.run(command, cwd=folder, env=env, check=True, capture_output=True, text=True).stdout


@pytest.mark.parametrize(
    ("config", "name"),
    [("ragas.yml", ""), ("données/ragas.yml", ""), ("a/b.yml", ""), ("ragas.yml", 'a "b"')],
)
def test_it_replaces_the_comment_and_status_that_publish_left(github, cli, tmp_path, config, name):
    (tmp_path / ".git").mkdir()
    first = github.push(A)
    for number in range(120):
        github.comment(f"Remark {number}", by="reviewer")
    options = (".ragas/out/result.json", "--config", config, "--name", name)
    Publisher(cli, github, tmp_path)(first, result("pass", name=""), *options)

    assert report(github, github.push(A), tmp_path, INPUT_CONFIG=config, INPUT_NAME=name) == ""
    assert [failed_start.HEADLINE in each["body"] for each in github.comments] == [False] * 120 + [True]
    passed, failed = github.statuses
    assert (failed["state"], failed["context"]) == ("error", passed["context"])


def test_it_leaves_a_newer_runs_verdict_and_only_warns_of_a_refusal(github, cli, tmp_path):
    older = github.push(A)
    Publisher(cli, github, tmp_path)(github.push(A), result("pass"))
    assert report(github, older, tmp_path) == ""
    assert len(github.statuses) == 1 and failed_start.HEADLINE not in github.comments[0]["body"]
    github.permissions = {}
    assert report(github, older, tmp_path).startswith("::warning")
