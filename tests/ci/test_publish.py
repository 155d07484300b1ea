import json
import subprocess
import sys

import pytest

from ragas_action.result.io import write_result
from ragas_action.result.run import Shard
from tests.ci.stories import FAIL, FORK, PASS, A, B, Publisher, commit, error, read_outputs, result
from tests.standins.github import READ_ONLY, GitHub


def test_a_failing_change_gets_a_comment_a_red_status_a_summary_and_outputs(github, publish, tmp_path):
    event = github.push(A)
    step = publish(event, FAIL, "--artifact-url", "http://127.0.0.1:9/artifacts/7")

    assert (step.exit_code, step.warnings) == (0, "")
    [comment], [status] = github.comments, github.statuses
    assert "Faithfulness fell." in comment["body"]
    assert "Faithfulness fell." in step.summary
    assert "http://127.0.0.1:9/artifacts/7" in comment["body"]
    assert f"/acme/handbook/blob/{A}/evals/golden.jsonl" in comment["body"]
    assert (status["sha"], status["state"], status["context"]) == (A, "failure", "ragas")
    assert status["target_url"] == f"http://127.0.0.1:9/acme/handbook/actions/runs/{event.run}"
    assert step.outputs == {
        "verdict": "fail",
        "scores": json.dumps({"faithfulness": 0.25}),
        "result-path": str(tmp_path / ".ragas/out/result.json"),
        "accepted": "false",
        "exit-code": "1",
    }


def test_a_push_that_mends_it_updates_the_same_comment(github, publish):
    publish(github.push(A), FAIL)
    first = github.comments[0]["id"]
    publish(github.push(B), PASS)

    [comment] = github.comments
    assert comment["id"] == first
    assert "Every rule holds." in comment["body"]
    assert [(s["sha"], s["state"]) for s in github.statuses] == [(A, "failure"), (B, "success")]


@pytest.mark.parametrize(
    ("outcome", "state", "code"),
    [
        (PASS, "success", "0"),
        (result("inconclusive"), "success", "0"),
        (result("inconclusive", gate="fail"), "failure", "1"),
        (error("judge"), "error", "2"),
    ],
)
def test_the_status_agrees_with_the_exit_code_and_publish_itself_exits_0(
    github, publish, outcome, state, code
):
    step = publish(github.push(A), outcome)
    assert (step.exit_code, github.statuses[0]["state"], step.outputs["exit-code"]) == (0, state, code)


@pytest.mark.parametrize("content", [None, "", "{", '{"verdict": "fine"}', "[" * 5000])
def test_a_missing_or_invalid_result_replaces_stale_scores_and_exits_2(github, publish, tmp_path, content):
    publish(github.push(A), PASS)
    path = tmp_path / ".ragas/out/result.json"
    path.unlink() if content is None else path.write_text(content)
    step = publish(github.push(B), None)

    [comment] = github.comments
    assert "could not evaluate" in comment["body"].lower()
    assert "faithfulness" not in comment["body"]
    assert (step.exit_code, step.outputs["verdict"], step.outputs["exit-code"]) == (2, "error", "2")
    assert github.statuses[-1]["state"] == "error"


@pytest.mark.parametrize("config", ["report: [", "report: {comment: sometimes}", "- a list", ""])
def test_a_broken_config_does_not_stop_its_error_from_being_published(github, publish, tmp_path, config):
    (tmp_path / "ragas.yml").write_text(config)
    assert publish(github.push(A), error("config", "There is no key 'metrix'.")).exit_code == 0
    assert "metrix" in github.comments[0]["body"]


def test_each_config_keeps_its_own_comment_and_status(github, publish):
    event = github.push(A)
    for name in ["ragas.yml", "services/search/ragas.yml", "evals/nightly.yml", "gpt-4o"] * 2:
        publish(event, result(name=name))

    assert len(github.comments) == 4
    contexts = {status["context"] for status in github.statuses}
    assert contexts == {"ragas", "ragas/services/search", "ragas/evals/nightly.yml", "ragas/gpt-4o"}


def test_a_result_without_a_name_takes_the_one_given(github, publish):
    publish(github.push(A), result(name=""), "--name", "small")
    assert github.statuses[0]["context"] == "ragas/small"


def test_mode_changes_is_silent_until_something_moves_and_then_leaves_nothing_stale(github, publish):
    publish.configure(comment="changes")
    event = github.push(A)
    publish(event, PASS)
    assert (len(github.comments), len(github.statuses)) == (0, 1)

    publish(event, FAIL)
    publish(github.push(B), PASS)
    [comment] = github.comments
    assert "Every rule holds." in comment["body"]


def test_mode_never_leaves_the_status_and_the_summary(github, publish):
    publish.configure(comment="never")
    step = publish(github.push(A), FAIL)
    assert (github.comments, github.statuses[0]["state"]) == ([], "failure")
    assert "Faithfulness fell." in step.summary


def test_a_push_and_a_merge_group_get_a_status_and_a_scheduled_run_only_a_summary(github, publish):
    github.push(A)
    publish(github.event("push", A), PASS)
    publish(github.enqueue(B), FAIL)
    step = publish(github.event("schedule", A), FAIL)

    assert [(s["sha"], s["state"]) for s in github.statuses] == [(A, "success"), (B, "failure")]
    assert github.comments == []
    assert "Faithfulness fell." in step.summary


def test_a_shard_gets_no_comment_or_status(github, publish):
    step = publish(github.push(A), result("pass", shard=Shard(index=1, count=2)))
    assert github.requests == []
    assert "Partial" in step.summary


def test_a_forks_read_only_token_costs_the_comment_but_not_the_verdict(github, publish):
    github.permissions = READ_ONLY
    step = publish(github.push(A, fork=FORK), FAIL)

    assert (step.exit_code, step.outputs["exit-code"], github.comments) == (0, "1", [])
    assert "Faithfulness fell." in step.summary
    assert all(word in step.warnings for word in ("pull-requests: write", "statuses: write", "workflow_run"))


@pytest.mark.parametrize(("missing", "comments", "statuses"), [("statuses", 1, 0), ("pull-requests", 0, 1)])
def test_a_missing_permission_is_named_and_the_rest_is_published(
    github, publish, missing, comments, statuses
):
    del github.permissions[missing]
    step = publish(github.push(A), PASS)

    assert f"Give the job the permission `{missing}: write`" in step.warnings
    assert (len(github.comments), len(github.statuses), step.outputs["exit-code"]) == (
        comments,
        statuses,
        "0",
    )


@pytest.mark.parametrize("variable", ["GITHUB_TOKEN", "GITHUB_API_URL"])
def test_without_a_token_or_an_address_nothing_is_sent(github, publish, variable):
    step = publish(github.push(A), FAIL, **{variable: ""})
    assert (step.exit_code, step.outputs["verdict"], github.requests) == (0, "fail", [])
    assert f"{variable} is not set" in step.warnings


def test_outside_actions_it_says_that_nothing_was_posted(cli, tmp_path):
    (tmp_path / "r.json").write_text(FAIL.model_dump_json())
    done = cli("publish", "r.json")
    assert done.exit_code == 0
    assert "nothing was posted" in done.output


def test_enterprise_server_is_reached_and_linked_at_its_own_addresses(cli, tmp_path):
    with GitHub(prefix="/api/v3") as github:
        github.login = "quality[bot]"
        publish = Publisher(cli, github, tmp_path)
        for sha in (A, B):
            step = publish(github.push(sha), FAIL, GITHUB_SERVER_URL="https://git.corp.example/")

    [comment] = github.comments
    assert step.warnings == ""
    assert f"https://git.corp.example/acme/handbook/blob/{B}/" in comment["body"]
    assert github.statuses[0]["target_url"].startswith("https://git.corp.example/acme/handbook/actions/runs/")


def test_the_lines_that_fell_are_annotated_within_the_runners_limit(github, publish):
    step = publish(github.push(A), result(rows=30))
    errors = step.annotations("error")
    assert len(errors) == 9
    assert errors[0].startswith(
        "::error title=faithfulness went from 1.00 to 0.25,file=evals/golden.jsonl,line=1::Row q0"
    )


def test_a_fall_that_does_not_block_is_a_notice(github, publish):
    step = publish(github.push(A), result("inconclusive"))
    assert (len(step.annotations("notice")), step.annotations("error")) == (3, [])


def test_the_users_template_shapes_the_comment(github, publish, tmp_path):
    (tmp_path / "mine.j2").write_text("Ask the search team. {{ reason }}")
    publish.configure(template="mine.j2")
    publish(github.push(A), FAIL)
    assert github.comments[0]["body"].endswith("-->\nAsk the search team. Faithfulness fell.\n")


@pytest.mark.parametrize("nested", [True, False])
def test_a_payload_with_only_a_number_gets_the_comment_and_says_why_no_status(
    github, publish, tmp_path, nested
):
    event = github.push(A)
    number = {"number": event.payload["pull_request"]["number"]}
    (payload := tmp_path / "bare.json").write_text(json.dumps({"pull_request": number} if nested else number))
    step = publish(event, FAIL, GITHUB_EVENT_PATH=str(payload))
    assert (len(github.comments), github.statuses, step.outputs["exit-code"]) == (1, [], "1")
    assert "pull_request.head.sha" in step.warnings


def test_a_result_of_another_commit_is_not_published_as_this_ones(github, publish, tmp_path):
    earlier = commit(tmp_path, {"ragas.yml": "dataset: golden.jsonl"})
    head = commit(tmp_path, {"app.py": "broken"})
    step = publish(github.push(head), result("pass", commit=earlier))
    assert (step.exit_code, step.outputs["exit-code"], github.statuses[-1]["state"]) == (2, "2", "error")
    assert "another commit" in github.comments[0]["body"]
    assert publish(github.push(head), result("pass", commit=head)).outputs["exit-code"] == "0"


def test_a_push_whose_job_may_not_set_a_status_gets_no_warning(github, publish):
    github.permissions = {}
    assert publish(github.event("push", A), PASS).warnings == ""


def test_a_label_on_a_merged_pull_request_changes_nothing_there(github, publish):
    github.push(A)
    event = github.label("released")
    event.payload["pull_request"]["state"] = "closed"
    publish(event, FAIL)
    assert (github.comments, github.statuses) == ([], [])


def test_a_path_outside_ascii_is_published_in_an_ascii_locale(github, tmp_path):
    (tmp_path / ".git").mkdir()
    config = tmp_path / "données/ragas.yml"
    write_result(result(name="", answer="Ça dépend"), config.parent / ".ragas/out/result.json")
    env = github.env(github.push(A), tmp_path / "étape")
    env |= {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    done = subprocess.run([sys.executable, "-m", "ragas_action", "publish", "--config", config], env=env)
    assert (done.returncode, github.statuses[0]["context"]) == (0, "ragas/données")
    assert read_outputs(tmp_path / "étape/output")["result-path"].startswith(str(config.parent))
