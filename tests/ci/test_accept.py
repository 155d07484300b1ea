import pytest

from tests.ci.stories import AT_ONCE, FAIL, FORK, PASS, A, B, C, error, result
from tests.standins.github import READ_ONLY

LABEL = "ragas-accept"


@pytest.fixture
def public_fork(github):
    """Nothing can be written, so no run can leave a record for the next."""
    github.private, github.permissions = False, READ_ONLY
    return github.push(A, fork=FORK)


def test_a_maintainer_accepts_an_intended_regression(github, publish):
    publish(github.push(A), FAIL)
    assert "can add the label <code>ragas-accept</code>" in github.comments[0]["body"]
    step = publish(github.label(LABEL), FAIL)

    assert (step.outputs["verdict"], step.accepted, step.outputs["exit-code"]) == ("fail", True, "0")
    assert github.statuses[-1]["state"] == "success"
    assert github.statuses[-1]["description"].startswith("Accepted by maintainer.")
    [comment] = github.comments
    assert "maintainer accepted this result, for this commit only" in comment["body"]
    assert "maintainer accepted this result" in step.summary
    assert step.summary.count("Faithfulness fell.") == 1
    assert step.annotations("error") == []


@pytest.mark.parametrize("force", [False, True])
def test_a_later_push_is_red_again_though_the_label_is_still_on(github, publish, force):
    github.permissions["actions"] = "read"
    github.push(A)
    publish(github.label(LABEL), FAIL)
    pushed = github.push(B, force=force)

    for event in (pushed, pushed.rerun(), github.label("docs")):
        step = publish(event, FAIL)
        assert (step.accepted, step.outputs["exit-code"]) == (False, "1")
        assert github.statuses[-1]["state"] == "failure"
    assert "remove it and add it again" in github.comments[0]["body"]

    github.unlabel(LABEL)
    assert publish(github.label(LABEL), FAIL).accepted


def test_a_rerun_picks_up_the_label_where_labels_start_no_run(github, publish):
    pushed = github.push(A, force=True)
    github.label(LABEL)
    assert publish(pushed.rerun(), FAIL).accepted


def test_later_runs_of_the_same_commit_stay_accepted(github, publish):
    github.push(A)
    labelled = github.label(LABEL)
    for event in (labelled, labelled.rerun(), github.label("docs", by="triager")):
        assert publish(event, FAIL).accepted


def test_taking_the_label_off_takes_the_acceptance_back(github, publish):
    github.push(A)
    labelled = github.label(LABEL)
    publish(labelled, FAIL)
    assert not publish(github.unlabel(LABEL), FAIL).accepted
    assert not publish(labelled.rerun(), FAIL).accepted


def test_going_back_to_an_older_commit_does_not_carry_the_label_along(github, publish, public_fork):
    github.push(B)
    github.label(LABEL)
    back = github.push(A, force=True)
    assert not publish(back, FAIL).accepted
    assert not publish(public_fork.rerun(), FAIL).accepted


def test_nor_does_stepping_back_for_the_label_and_then_forward_again(github, publish, public_fork):
    github.push(B, force=True)
    github.label(LABEL)
    assert not publish(github.push(A), FAIL).accepted
    assert not publish(public_fork.rerun(), FAIL).accepted


def test_nor_does_a_commit_that_ran_earlier_on_another_branch(github, publish, public_fork):
    github.push(B, number=2, fork=FORK)
    github.label(LABEL)
    assert not publish(github.push(B), FAIL).accepted


def test_nor_does_one_that_ran_in_an_earlier_pull_request_from_this_branch(github, publish, public_fork):
    del github.pulls[1]
    github.push(B, fork=FORK)
    github.label(LABEL)
    assert not publish(github.push(A), FAIL).accepted


def test_a_slow_run_of_an_older_commit_does_not_take_the_newer_ones_label(github, publish):
    older = github.push(A)
    github.push(B)
    github.label(LABEL)
    assert not publish(older, FAIL).accepted


@pytest.mark.parametrize("who", ["triager", "contributor", "github-actions[bot]"])
def test_only_write_access_counts(github, publish, who):
    pushed = github.push(A)
    for event in (github.label(LABEL, by=who), pushed.rerun()):
        step = publish(event, FAIL)
        assert not step.accepted
        assert f"{who}, who applied it, has no write access" in step.warnings


def test_a_label_that_cannot_be_checked_accepts_nothing(github, publish):
    github.push(A)
    github.fail("GET", "/permission", 503, times=9, headers=AT_ONCE)
    step = publish(github.label(LABEL), FAIL)
    assert (step.accepted, github.statuses[0]["state"]) == (False, "failure")
    assert "could not be checked" in step.warnings


def test_a_fork_that_had_no_key_is_accepted_with_a_read_only_token(github, publish, public_fork):
    assert LABEL in publish(public_fork, error("key")).summary
    for event in (github.label(LABEL), public_fork.rerun(), github.label("docs")):
        step = publish(event, error("key"))
        assert (step.outputs["verdict"], step.outputs["exit-code"]) == ("error", "0")
    assert publish(github.push(B), error("key")).outputs["exit-code"] == "2"


@pytest.mark.parametrize(
    ("source", "outcome", "accepted"),
    [
        ({"author": "dependabot[bot]"}, error("key"), True),
        ({}, result("inconclusive", gate="fail"), True),
        ({}, error("key"), False),
        ({"fork": FORK}, error("target"), False),
        ({"fork": FORK}, error("judge"), False),
        ({"fork": FORK}, None, False),
        ({}, PASS, False),
    ],
)
def test_what_the_label_can_accept(github, publish, source, outcome, accepted):
    github.push(A, **source)
    assert publish(github.label(LABEL), outcome).accepted is accepted


def test_a_label_can_name_one_config_of_several(github, publish):
    github.push(A)
    event = github.label("Ragas-Accept:search")
    assert publish(event, result(name="search/ragas.yml")).accepted
    assert not publish(event, result(name="chat/ragas.yml")).accepted
    assert not publish(event, FAIL).accepted
    assert publish(github.label("ragas-accept:ragas.yml"), FAIL).accepted


def test_the_label_can_be_renamed_or_turned_off(github, publish):
    github.push(A)
    event = github.label(LABEL)
    assert not publish(event, FAIL, "--accept-label", "").accepted
    assert not publish(event, FAIL, "--accept-label", "ship it").accepted
    assert publish(github.label("ship it"), FAIL, "--accept-label", "ship it").accepted


def test_an_accepted_pull_request_gets_through_the_merge_queue(github, publish):
    github.push(A)
    publish(github.label(LABEL), FAIL)
    assert publish(github.enqueue(C), FAIL).accepted
    assert (github.statuses[-1]["sha"], github.statuses[-1]["state"]) == (C, "success")

    github.push(B)
    assert not publish(github.enqueue(C), FAIL).accepted


def test_so_does_an_accepted_fork(github, publish, public_fork):
    github.label(LABEL)
    assert publish(github.enqueue(C), FAIL).accepted


def test_the_label_works_through_workflow_run(github, publish):
    github.permissions["actions"] = "read"
    github.push(A, fork=FORK)
    assert publish(github.completed(github.label(LABEL)), error("key")).accepted
    assert (github.statuses[-1]["sha"], github.statuses[-1]["state"]) == (A, "success")
    assert "maintainer accepted" in github.comments[0]["body"]

    assert not publish(github.completed(github.push(B)), error("key")).accepted
    assert github.statuses[-1]["state"] == "error"
