"""What may be shown, and what a second workflow may believe of a fork's artifact."""

import json

import pytest

from ragas_action.ci.github.published import MAX_ARTIFACT_BYTES
from ragas_action.result.run import Shard
from tests.ci.stories import FAIL, FORK, PASS, A, B, C, commit, error, result

KEY = "sk-_test_*0123456789_abcdefghij_"


def everything(github, step):
    return json.dumps([step.log, step.summary, step.outputs, [request.body for request in github.requests]])


@pytest.mark.parametrize(
    ("private", "text", "shown"), [(True, "kept", True), (False, "kept", False), (False, "opted_in", True)]
)
def test_in_public_the_applications_text_is_shown_only_if_the_user_opted_in(
    github, publish, private, text, shown
):
    github.private = private
    step = publish(github.push(A), result(text=text))
    assert ("ninety" in everything(github, step)) is shown


def test_in_public_so_is_the_applications_last_output(github, publish):
    github.private = False
    step = publish(github.push(A), error("target", output="customer 4711 owes us"))
    assert "4711" not in everything(github, step)


def test_text_hide_holds_in_a_private_repository_too(github, publish):
    publish.configure(text="hide")
    assert "ninety" not in everything(github, publish(github.push(A), FAIL))


def test_no_credential_is_published_even_where_it_would_be_escaped_or_cut(github, publish):
    said = f"{'x' * 105} {KEY} {github.token} at https://me:hunter22@db.example"
    step = publish(github.push(A), result(answer=said, reason=said), OPENAI_API_KEY=KEY)
    published = everything(github, step)
    assert "***" in published
    assert not any(piece in published for piece in ("0123456789", "hunter22", "sk-"))


def test_a_plain_word_in_a_variable_named_like_a_key_changes_no_verdict_or_name(github, publish):
    outcome = result("inconclusive", name="handbook/ragas.yml")
    step = publish(github.push(A), outcome, SORT_KEY="inconclusive", PROJECT_KEY="handbook")
    assert (step.outputs["verdict"], github.statuses[0]["context"]) == ("inconclusive", "ragas/handbook")


def test_a_second_workflow_comments_on_a_fork_found_by_its_head(github, publish):
    github.push(B, number=1, fork="stranger/other")
    event = github.push(A, number=2, fork=FORK)
    step = publish(github.completed(event), FAIL)

    [comment], [status] = github.comments, github.statuses
    assert comment["issue_url"].endswith("/2")
    assert "the fork's own run" in comment["body"]
    assert (status["sha"], status["state"]) == (A, "failure")
    assert status["target_url"].endswith(f"/runs/{event.run}")
    assert step.annotations("error") == []


def test_what_the_artifact_says_of_itself_is_not_believed(github, publish):
    github.private = False
    claims = {"name": "payments/ragas.yml", "commit": C, "text": "opted_in", "command": "sh evil.sh"}
    step = publish(github.completed(github.push(A, fork=FORK)), result(**claims))

    assert (github.statuses[0]["sha"], github.statuses[0]["context"]) == (A, "ragas")
    assert not any(claim in everything(github, step) for claim in ("payments", C[:7], "ninety", "evil"))


def test_settings_and_template_are_the_default_branchs_whatever_lies_in_the_work_tree(
    github, publish, tmp_path
):
    github.private = False
    ours = '{% extends "comment.md.j2" %}{% block footer %}Our footer{% endblock %}'
    main = commit(tmp_path, {"ragas.yml": "report: {template: t.j2, text: show}", "t.j2": ours})
    commit(tmp_path, {"ragas.yml": "report: {template: t.j2, comment: never}", "t.j2": "All is well"})
    publish(github.completed(github.push(A, fork=FORK), sha=main), FAIL)

    assert "Our footer" in github.comments[0]["body"]
    assert "ninety" in github.comments[0]["body"]


@pytest.mark.parametrize("fault", ["missing", "huge", "link", "shard"])
def test_an_unusable_artifact_is_published_as_an_error(github, publish, tmp_path, fault):
    path = tmp_path / "result.json"
    if fault == "huge":
        with path.open("wb") as file:
            file.truncate(MAX_ARTIFACT_BYTES + 1)
    elif fault == "link":
        path.symlink_to(tmp_path / ".ragas/out/result.json")
    elif fault == "shard":
        path.write_text(result("pass", shard=Shard(index=1, count=2)).model_dump_json())
    step = publish(github.completed(github.push(A, fork=FORK)), PASS, path)

    assert (step.exit_code, github.statuses[0]["state"]) == (2, "error")
    assert {"missing": "no result", "shard": "one shard"}.get(fault, "128 MiB") in github.comments[0]["body"]


def test_an_artifact_of_a_commit_that_is_no_longer_the_head_gets_no_comment(github, publish):
    older = github.push(A, fork=FORK)
    github.push(B)
    publish(github.completed(older), FAIL)
    assert (github.comments, github.statuses[0]["sha"]) == ([], A)


def test_a_skipped_run_changes_nothing(github, publish, cli, tmp_path):
    event = github.completed(github.push(A, fork=FORK), conclusion="skipped")
    assert cli("publish", env=github.env(event, tmp_path)).exit_code == 0
    assert github.requests == []


@pytest.mark.parametrize("template", ["../outside.txt", "link.j2", "../app/.git/config"])
def test_a_template_cannot_post_a_file_from_outside_the_repository(github, publish, tmp_path, template):
    app = tmp_path / "app"
    app.mkdir()
    commit(app, {"ragas.yml": f"report: {{template: {template}}}"})
    (tmp_path / "outside.txt").write_text("[core] private")
    (app / "link.j2").symlink_to(tmp_path / "outside.txt")
    step = publish(github.push(A), FAIL, ".ragas/out/result.json", "--config", "app/ragas.yml")

    assert "[core]" not in everything(github, step)
    assert "Faithfulness fell." in github.comments[0]["body"]
    assert "was not used" in step.warnings
