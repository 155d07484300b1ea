import pytest

from tests.ci.stories import AT_ONCE, FAIL, PASS, A, B, result
from tests.standins.github import LOST


def bodies(github, login="github-actions[bot]"):
    return [comment["body"] for comment in github.comments if comment["user"]["login"] == login]


def test_our_comment_is_found_at_the_end_of_a_thread_of_300(github, publish):
    event = github.push(A)
    for number in range(300):
        github.comment(f"Remark {number}", by="reviewer")
    publish(event, FAIL)
    publish(github.push(B), PASS)

    [body] = bodies(github)
    assert "Every rule holds." in body
    assert len(github.comments) == 301


@pytest.mark.parametrize("login", ["github-actions[bot]", "quality[bot]", "a-person"])
@pytest.mark.parametrize("copier", ["contributor", "echo[bot]"])
def test_a_copied_marker_is_not_our_comment_whoever_the_token_is(github, publish, login, copier):
    github.login = login
    publish(github.push(A), FAIL)
    copy = github.comments.pop()["body"].replace(" run ", " run 999", 1)
    github.comment(copy, by=copier)
    publish(github.push(A), FAIL)
    publish(github.push(B), PASS)

    assert bodies(github, copier) == [copy]
    [body] = bodies(github, login)
    assert "Every rule holds." in body


def test_another_workflows_comment_that_quotes_ours_is_left_alone(github, publish):
    publish(github.push(A), FAIL)
    quote = f"Digest:\n{github.comments.pop()['body']}"
    github.comment(quote, by="github-actions[bot]")
    publish(github.push(B), PASS)
    assert (bodies(github)[0], len(github.comments)) == (quote, 2)


def test_the_workflows_own_comment_is_found_where_graphql_is_refused(github, publish):
    github.fail("POST", "/graphql", 403, times=9)
    publish(github.push(A), FAIL)
    publish(github.push(B), PASS)
    assert len(github.comments) == 1


def test_a_slow_run_of_an_older_commit_sets_only_that_commits_status(github, publish):
    older, newer = github.push(A), github.push(B)
    publish(newer, PASS)
    publish(older, FAIL)
    publish(older.rerun(), FAIL)

    [body] = bodies(github)
    assert "Every rule holds." in body
    assert {s["sha"]: s["state"] for s in github.statuses} == {A: "failure", B: "success"}


def test_a_slow_run_of_the_same_commit_overwrites_nothing_until_it_is_rerun(github, publish):
    older, newer = github.push(A), github.label("docs")
    publish(newer, FAIL)
    publish(older, PASS)
    assert [status["state"] for status in github.statuses] == ["failure"]
    assert "Faithfulness fell." in bodies(github)[0]

    publish(older.rerun(), PASS)
    assert github.statuses[-1]["state"] == "success"
    assert "Every rule holds." in bodies(github)[0]


@pytest.mark.parametrize("newer_is_first", [True, False])
def test_two_runs_that_post_at_once_leave_one_comment_from_the_newer(github, publish, newer_is_first):
    runs = [(github.push(A), FAIL), (github.label("docs"), PASS)]
    first, second = runs[::-1] if newer_is_first else runs
    publish(*first)
    on_its_way = github.comments.pop()
    github.before("POST", "/comments", lambda: github.comments.append(on_its_way))
    publish(*second)

    [body] = bodies(github)
    assert "Every rule holds." in body


@pytest.mark.parametrize(("status", "done"), [(LOST, True), (502, True), (502, False)])
def test_a_post_whose_reply_is_lost_is_not_made_twice(github, publish, status, done):
    github.fail("POST", "/comments", status, done=done, headers=AT_ONCE)
    step = publish(github.push(A), FAIL)

    posts = [r for r in github.requests if r.method == "POST" and r.path.endswith("/comments")]
    assert (len(posts), len(github.comments), step.warnings) == (1 if done else 2, 1, "")


def test_a_thread_that_cannot_be_read_gets_no_second_comment(github, publish):
    publish(github.push(A), FAIL)
    github.fail("GET", "/comments", 500, times=9, headers=AT_ONCE)
    step = publish(github.push(B), PASS)
    assert len(github.comments) == 1
    assert "The comment was not written" in step.warnings


def test_a_large_result_in_four_byte_characters_fits_every_limit(github, publish):
    step = publish(github.push(A), result(rows=1000, answer="🙂 " * 400, reason="🙂 fell. " * 200))
    assert step.warnings == ""
    assert len(github.comments[0]["body"].encode()) < 65_000
    assert len(step.summary.encode()) < 1 << 20
    assert 138 < len(github.statuses[0]["description"]) <= 140


def test_a_template_that_fills_the_comment_still_leaves_room_for_the_marker(github, publish, tmp_path):
    publish.configure(template="long.j2")
    for size in (64_790, 64_990):
        (tmp_path / "long.j2").write_text("x" * size)
        assert publish(github.push(A), FAIL).warnings == ""
    assert "Faithfulness fell." in github.comments[0]["body"]


def test_a_server_that_will_not_name_the_token_is_still_left_with_one_comment(github, publish):
    github.login = "other-forge[bot]"
    github.fail("POST", "/graphql", 404, times=9)
    publish(github.push(A), FAIL)
    publish(github.push(B), PASS)
    [comment] = github.comments
    assert "Every rule holds." in comment["body"]
