"""The stand-in for GitHub's API, and what we send it, against GitHub's own description."""

from dataclasses import replace

import pytest

from tests.ci.stories import FAIL, FORK, PASS, A, B, Publisher
from tests.standins.github import GitHub
from tests.standins.openapi import check_traffic, enterprise_edition

pytestmark = pytest.mark.rig


def traffic(cli, folder, prefix=""):
    with GitHub(private=False, prefix=prefix) as github:
        publish = Publisher(cli, github, folder)
        event = github.push(A, fork=FORK)
        for number in range(100):
            github.comment(f"Remark {number}", by="reviewer")
        publish(event, FAIL)
        github.comment(github.comments[-1]["body"], by=github.login)
        github.push(B, force=True)
        assert publish(github.completed(github.label("ragas-accept")), FAIL).accepted
        github.login = "a-person"
        publish(github.label("docs"), PASS)
    return github.requests


@pytest.mark.parametrize("prefix", ["", "/api/v3"])
def test_every_request_and_reply_is_as_described(cli, tmp_path, prefix):
    edition = enterprise_edition() if prefix else "api.github.com"
    assert check_traffic(traffic(cli, tmp_path, prefix), edition) == {
        "actions/list-workflow-runs-for-repo",
        "issues/create-comment",
        "issues/delete-comment",
        "issues/list-comments",
        "issues/list-events",
        "issues/update-comment",
        "pulls/get",
        "pulls/list",
        "repos/create-commit-status",
        "repos/get-collaborator-permission-level",
        "repos/list-commit-statuses-for-ref",
        "users/get-authenticated",
    }


def test_the_check_notices_what_is_not_described(cli, tmp_path):
    requests = traffic(cli, tmp_path)
    pull = next(request for request in requests if request.path.endswith("/pulls/1"))
    status = next(request for request in requests if "/statuses/" in request.path)
    for wrong in (
        replace(status, path="/repos/acme/handbook/state"),
        replace(status, query={"force": "1"}),
        replace(status, body=status.body | {"state": "red"}),
        replace(status, body=status.body | {"summary": "x"}),
        replace(status, status=200),
        replace(status, reply={"id": 1}),
        replace(pull, reply=pull.reply | {"head": {"commit": A}}),
    ):
        with pytest.raises(AssertionError):
            check_traffic([wrong])
