import time
from types import SimpleNamespace

import pytest

from tests.ci.stories import AT_ONCE, FAIL, PASS, A, B, read_outputs
from tests.standins.github import GitHub


@pytest.fixture
def waits(monkeypatch):
    """The pauses that were asked for. None is sat through."""
    asked = []
    monkeypatch.setattr(
        "ragas_action.ci.github.api.time", SimpleNamespace(sleep=asked.append, time=time.time)
    )
    return asked


@pytest.mark.parametrize(
    ("status", "message", "headers", "expected"),
    [
        (502, "Bad Gateway", {}, [0.5, 1]),
        (429, "Slow down", {"Retry-After": "7"}, [7, 7]),
        (403, "Slow down", {"Retry-After": "7"}, [7, 7]),
        (403, "You have exceeded a secondary rate limit.", {}, [60, 60]),
        (403, "Slow down", {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": "1"}, [0, 0]),
    ],
)
@pytest.mark.parametrize("path", ["/comments", "/statuses"])
def test_faults_and_rate_limits_are_waited_out(
    github, publish, waits, path, status, message, headers, expected
):
    github.fail("POST", path, status, times=2, message=message, headers=headers)
    step = publish(github.push(A), FAIL)
    assert (step.warnings, len(github.comments), len(github.statuses), waits) == ("", 1, 1, expected)


def test_a_limit_that_lasts_an_hour_is_not_waited_for_or_blamed_on_a_permission(github, publish, waits):
    github.fail(".*", "", 403, times=99, message="API rate limit exceeded", headers={"Retry-After": "3600"})
    step = publish(github.push(A), PASS)
    assert (waits, step.exit_code, step.outputs["exit-code"]) == ([], 0, "0")
    assert "rate limit" in step.warnings
    assert "permission" not in step.warnings


def test_an_outage_is_waited_for_once_and_leaves_the_verdict(github, publish, waits):
    step = publish(github.push(A), FAIL, GITHUB_API_URL="http://127.0.0.1:9")
    assert (waits, step.exit_code, step.outputs["exit-code"]) == ([0.5, 1, 2, 4], 0, "1")
    assert "No answer from http://127.0.0.1:9" in step.warnings


def test_a_status_that_cannot_be_set_does_not_cost_the_comment(github, publish):
    github.fail("POST", "/statuses", 500, times=9, headers=AT_ONCE)
    assert "The status was not set" in publish(github.push(A), FAIL).warnings
    assert len(github.comments) == 1


def test_outputs_and_summary_are_written_before_the_first_request(github, publish, tmp_path):
    files, seen = tmp_path / "step-0", []
    github.before(
        ".*", "", lambda: seen.extend([read_outputs(files / "output"), (files / "summary").read_text()])
    )
    step = publish(github.push(A), FAIL)
    assert seen == [step.outputs, step.summary]


@pytest.mark.parametrize("token", ["ghs_expired_0123456789", "ghs_broken\n0123456789", "ghs_🙂_0123456789"])
def test_a_wrong_token_is_said_to_be_and_is_not_shown(github, publish, waits, token):
    step = publish(github.push(A), FAIL, GITHUB_TOKEN=token)
    assert (step.exit_code, waits) == (0, [])
    assert "Check GITHUB_TOKEN" in step.warnings
    assert "0123456789" not in step.log


def test_a_reply_that_is_not_the_apis_is_a_warning(github, publish):
    github.fail("GET", "", 200, times=9, message="Sign in")
    assert "Check GITHUB_API_URL" in publish(github.push(A), FAIL).warnings


def test_a_link_header_does_not_lead_to_another_host(github, publish):
    event = github.push(A)
    for number in range(150):
        github.comment(f"Remark {number}", by="reviewer")
    with GitHub() as other:
        github.link_host = other.url
        publish(event, FAIL)
        publish(github.push(B), PASS)
    assert (other.requests, len(github.comments)) == ([], 151)


def test_nor_does_a_redirect(github, publish):
    with GitHub() as other:
        github.fail("POST", "/comments", 307, headers={"Location": f"{other.url}/user"})
        step = publish(github.push(A), FAIL)
    assert other.requests == []
    assert "redirect was not followed" in step.warnings


def test_the_machines_netrc_does_not_replace_the_token(github, publish, tmp_path):
    (tmp_path / "netrc").write_text("machine 127.0.0.1 login someone password something\n")
    assert publish(github.push(A), FAIL, NETRC=str(tmp_path / "netrc")).warnings == ""


def test_statuses_that_cannot_be_read_do_not_cost_the_status(github, publish):
    github.fail("GET", "/statuses", 502, times=9, headers=AT_ONCE)
    publish(github.push(A), FAIL)
    assert [status["state"] for status in github.statuses] == ["failure"]


def test_an_outage_of_graphql_alone_does_not_leave_the_old_comment(github, publish):
    publish(github.push(A), PASS)
    github.fail("POST", "/graphql", 502, times=9, headers=AT_ONCE)
    publish(github.push(B), FAIL)
    [comment] = github.comments
    assert "Blocked" in comment["body"]
