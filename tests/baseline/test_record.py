"""Recording: what is refused, what is stored, and what is left alone."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ragas_action.baseline import branch, check_recordable, record_baseline
from ragas_action.baseline import save as recording
from ragas_action.errors import BaselineError
from ragas_action.result.io import dump_result
from tests.baseline.jobs import (
    ANSWER,
    CONFIG,
    IN_FILE,
    LOCAL,
    PICTURES,
    event,
    find,
    mean_of,
    project,
    pull_request,
    push,
    record,
    result,
)
from tests.standins.git import git


def everything_in(folder):
    return {
        path: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.rglob("*") if path.is_file()
    }


def test_the_users_clone_is_left_exactly_as_it_was(repo):
    repo.write({"staged.txt": "x", "app/main.py": "edited"})
    repo.git("add", "staged.txt")
    before = everything_in(repo.work)
    record(repo.work, 0.7, push())
    assert mean_of(find(repo.work)) == 0.7
    assert everything_in(repo.work) == before
    assert {"badge.svg", "trend.svg", "latest.json"} < set(repo.stored("ragas.yml"))


@pytest.mark.parametrize(
    ("unfit", "ci", "why"),
    [
        (result(verdict="error"), LOCAL, "could not evaluate"),
        (result(run={"shard": {"index": 1, "count": 2}}), LOCAL, "shard"),
        (result(run={"part": True}), LOCAL, "only some rows"),
        (result(), pull_request("a" * 40), "pull request"),
        (result(run={"commit": "a" * 40}), LOCAL, "this clone lacks"),
    ],
)
def test_what_cannot_be_a_baseline_is_refused(repo, unfit, ci, why):
    with pytest.raises(BaselineError, match=why):
        record_baseline(project(repo.work), unfit, ci, PICTURES)
    assert git(repo.origin, "branch", "--list", "ragas-baselines") == ""


def test_with_no_remote_it_says_what_to_do(repo):
    repo.git("remote", "remove", "origin")
    with pytest.raises(BaselineError, match="store: file"):
        record(repo.work)


def test_a_result_is_stored_under_the_commit_it_scored(repo):
    repo.commit()
    record_baseline(project(repo.work), result(run={"commit": repo.first}), LOCAL, PICTURES)
    assert find(repo.work).info.commit == repo.first


def test_a_slow_older_run_and_another_branch_do_not_take_the_badge_whatever_their_clocks(repo):
    older = repo.commit(GIT_COMMITTER_DATE="2090-01-01T00:00:00Z")
    record(repo.checkout(repo.commit()), 0.9, push())
    badge = repo.read("ragas.yml/badge.svg")
    record(repo.checkout(older), 0.1, push())
    record(repo.checkout(repo.commit()), 0.2, push(GITHUB_REF="refs/heads/release"))
    assert repo.read("ragas.yml/badge.svg") == badge
    record(repo.checkout(repo.commit()), 0.3, push())
    assert repo.read("ragas.yml/badge.svg") != badge


def test_twenty_pushes_at_once_lose_nothing(repo):
    commits = [repo.commit(push=False) for _ in range(20)]
    config = project(repo.work)
    with ThreadPoolExecutor(20) as pool:
        list(
            pool.map(
                lambda commit: record_baseline(config, result(run={"commit": commit}), push(), PICTURES),
                commits,
            )
        )
    assert {file[-45:-5] for file in repo.stored("ragas.yml")} >= set(commits)
    assert json.loads(repo.read("ragas.yml/latest.json"))["run"]["commit"] == commits[-1]


@pytest.mark.parametrize("force_pushes", ["allowed", "forbidden"])
def test_old_baselines_and_the_branchs_history_are_dropped(repo, monkeypatch, force_pushes):
    monkeypatch.setattr(branch, "RECENT", 2)
    monkeypatch.setattr(branch, "MONTHS", 0)
    monkeypatch.setattr(branch, "HISTORY", 3)
    git(repo.origin, "config", "receive.denyNonFastForwards", force_pushes == "forbidden")
    record(repo.work, 0.4, name="other")
    commits = []
    for day in range(1, 4):
        commits.append(repo.commit(GIT_COMMITTER_DATE=f"2090-01-0{day}T00:00:00Z"))
        record(repo.work)
    assert [file[-45:-5] for file in repo.stored("ragas.yml") if file[0].isdigit()] == commits[1:]
    kept = git(repo.origin, "rev-list", "--count", "ragas-baselines")
    assert kept == {"allowed": "1", "forbidden": "4"}[force_pushes]
    assert mean_of(find(repo.work, name="other")) == 0.4


def test_of_years_of_baselines_the_recent_ones_and_one_a_month_stay():
    entries = {branch.Entry(day * 86400, f"{day:040x}") for day in range(2000)}
    kept = sorted(entry.time // 86400 for entry in entries - set(branch.expired(entries)))
    assert kept == [*range(1200, 1900, 30), *range(1900, 2000)]


@given(st.text(), st.text())
def test_every_name_has_a_plain_folder_of_its_own(one, other):
    folder = branch.folder_of(one)
    assert folder.isascii() and not set(folder) & set('/\\" \n') and folder[0] not in ".-"
    assert (folder == branch.folder_of(other)) == (one == other)


@pytest.mark.parametrize("private", [True, False])
def test_on_actions_text_is_stored_only_in_a_private_repository(repo, private):
    said = record(repo.work, ci=push(private=private))
    assert (ANSWER in repo.read("ragas.yml/latest.json")) == private == ("left out" not in said)


@pytest.mark.parametrize(
    ("origin", "setting", "kept"),
    [
        ("git@git.example.com:acme/app.git", "", False),
        ("https://127.0.0.1.example.com/acme/app", "", False),
        ("https://git.example.com/acme/app", "report: {text: show}", True),
        ("http://127.0.0.1:9/acme/app", "", True),
        ("../app.git", "", True),
    ],
)
def test_locally_text_is_withheld_where_origin_may_be_public(repo, origin, setting, kept):
    repo.write({"ragas.yml": IN_FILE + setting})
    repo.git("remote", "set-url", "origin", origin)
    said = record(repo.work)
    assert (ANSWER in (repo.work / "baseline.json").read_text()) == kept == ("text: show" not in said)


def test_text_that_the_config_hides_is_not_stored_from_a_given_result(repo):
    repo.write({"ragas.yml": IN_FILE + "report: {text: hide}"})
    record(repo.work)
    assert ANSWER not in (repo.work / "baseline.json").read_text()


def test_a_baseline_too_large_for_github_loses_its_text_and_not_its_scores(repo, monkeypatch):
    monkeypatch.setattr(recording, "MAX_FILE", 5000)
    repo.write({"ragas.yml": CONFIG})
    large = result(
        rows=[{"id": "q1", "user_input": "?", "response": "x" * 5000, "scores": {"faithfulness": 1}}]
    )
    assert "to stay under" in record_baseline(project(repo.work), large, LOCAL, PICTURES)
    (row,) = find(repo.work).result.rows
    assert (row.response, row.scores) == (None, {"faithfulness": 1})


def test_a_laptop_with_uncommitted_edits_is_refused_before_and_after_the_run(repo):
    repo.write({"app/main.py": "edited"})
    for attempt in (lambda: check_recordable(project(repo.work), LOCAL), lambda: record(repo.work)):
        with pytest.raises(BaselineError, match=r"uncommitted changes: app/main\.py"):
            attempt()
    repo.git("checkout", ".")
    with pytest.raises(BaselineError, match="uncommitted"):
        record_baseline(project(repo.work), result(run={"uncommitted": ["app/main.py"]}), LOCAL, PICTURES)
    assert git(repo.origin, "branch", "--list", "ragas-baselines") == ""


def test_a_laptop_replaces_its_own_baseline_and_never_what_ci_recorded(repo):
    record(repo.work, 0.1)
    record(repo.work, 0.2)
    assert mean_of(find(repo.work)) == 0.2
    record(repo.work, 0.9, push())
    for _ in ("the same commit", "a later one"):
        with pytest.raises(BaselineError, match="outside CI does not replace"):
            check_recordable(project(repo.work), LOCAL)
        with pytest.raises(BaselineError, match="outside CI does not replace"):
            record(repo.work, 0.3)
        repo.commit()
    assert mean_of(find(repo.work)) == 0.9
    record(repo.work, 0.8, event("workflow_dispatch"))
    assert mean_of(find(repo.work)) == 0.8


def test_a_baseline_that_does_not_say_who_recorded_it_is_not_overwritten_by_a_laptop(repo):
    record(repo.work, 0.9)
    repo.overwrite_baselines(dump_result(result(0.9)).decode())
    with pytest.raises(BaselineError, match="outside CI"):
        record(repo.work, 0.3)


def test_vercel_is_told_not_to_build_the_branch(repo):
    repo.commit({"apps/web/vercel.json": "{}"})
    record(repo.work)
    for path in ("vercel.json", "apps/web/vercel.json"):
        assert json.loads(repo.read(path)) == {"git": {"deploymentEnabled": False}}


def test_push_protection_is_named_with_what_it_found(repo):
    said = ["error: GH013: Repository rule violations found.", "- GITHUB PUSH PROTECTION", "—" * 700]
    said += [
        "- Push cannot contain secrets",
        "(?) Learn how to resolve a blocked push " * 15,
        "Slack API Token",
    ]
    hook = repo.origin / "hooks/pre-receive"
    hook.parent.mkdir()
    hook.write_text("#!/bin/sh\n" + "".join(f"echo '{line}'\n" for line in said) + "exit 1\n")
    hook.chmod(0o755)
    with pytest.raises(BaselineError) as refusal:
        record(repo.work)
    assert "Slack API Token" in refusal.value.what and "text: hide" in refusal.value.fix
