import os
import subprocess
import sys
from contextlib import nullcontext
from dataclasses import replace

import pytest

from ragas_action.ci.context import CiContext
from ragas_action.ci.trust import refuse_untrusted
from ragas_action.errors import ConfigError
from ragas_action.project import Location
from tests.ci.stories import FORK, commit, git


@pytest.fixture
def main(tmp_path):
    return commit(tmp_path, {"ragas.yml": "dataset: golden.jsonl"})


@pytest.fixture
def head(tmp_path, main):
    return commit(tmp_path, {"ragas.yml": "dataset: other.jsonl"})


@pytest.fixture
def check(github, tmp_path, monkeypatch):
    def check(event):
        for name, value in github.env(event, tmp_path / "runner").items():
            monkeypatch.setenv(name, value)
        refuse_untrusted(Location(tmp_path / "ragas.yml"), CiContext.from_env(os.environ))

    return check


def as_target(event, main):
    return replace(event, name="pull_request_target", sha=main)


def test_a_fork_runs_on_pull_request_where_it_gets_no_secrets(github, check, head):
    check(github.push(head, fork=FORK))


@pytest.mark.parametrize("checked_out", ["HEAD", "HEAD~"])
def test_a_fork_is_refused_wherever_the_job_holds_secrets(github, check, tmp_path, main, head, checked_out):
    git(tmp_path, "checkout", "-q", checked_out)
    event = github.push(head, fork=FORK)
    for privileged in (as_target(event, main), github.completed(event, sha=main)):
        with pytest.raises(ConfigError, match="may be a fork's"):
            check(privileged)


def test_a_deleted_fork_is_still_a_fork(github, check, main, head):
    event = as_target(github.push(head, fork=FORK), main)
    event.payload["pull_request"]["head"]["repo"] = None
    with pytest.raises(ConfigError, match="may be a fork's"):
        check(event)


def test_the_repositorys_own_branch_may_run_there(github, check, main, head):
    event = github.push(head)
    check(as_target(event, main))
    check(github.completed(event, sha=main))


def test_pull_request_target_does_not_pass_the_base_off_as_the_change(github, check, main):
    with pytest.raises(ConfigError, match="is not the pull request"):
        check(as_target(github.push("a" * 40), main))


@pytest.mark.parametrize(
    ("origin", "ref", "trusted"),
    [
        ("acme/handbook", "origin/change", True),
        ("acme/handbook", "pull/1/head", False),
        (FORK, "origin/change", False),
    ],
)
def test_a_comment_may_start_a_run_of_our_own_branches_only(
    github, check, tmp_path, main, head, origin, ref, trusted
):
    git(tmp_path, "remote", "add", "origin", f"http://127.0.0.1:9/{origin}.git")
    git(tmp_path, "update-ref", f"refs/remotes/{ref}", head)
    with nullcontext() if trusted else pytest.raises(ConfigError, match="may be a fork's"):
        check(github.event("issue_comment", main, issue={"number": 1, "pull_request": {}}))


def test_files_of_unknown_origin_are_refused(github, check):
    with pytest.raises(ConfigError, match="may be a fork's"):
        check(github.event("issue_comment", "a" * 40))


def test_the_guard_does_not_load_the_api_client():
    code = "import sys, ragas_action.ci.trust; sys.exit('requests' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
