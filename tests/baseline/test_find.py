"""The right baseline on every event."""

import shutil
from dataclasses import replace

import pytest

from ragas_action.baseline import head_commit
from ragas_action.errors import BaselineError
from ragas_action.git import remote
from tests.baseline.jobs import CONFIG, LOCAL, event, find, mean_of, project, pull_request, push, record
from tests.standins.git import git


def test_outside_a_repository_it_is_a_first_run_and_git_is_not_needed(tmp_path):
    (tmp_path / "ragas.yml").write_text(CONFIG)
    assert find(tmp_path, replace(LOCAL, env={"PATH": ""})) is None
    assert head_commit(project(tmp_path).location, LOCAL.env) is None


def test_no_data_branch_another_name_or_no_remote_is_a_first_run(repo):
    assert find(repo.work) is None
    record(repo.work)
    assert find(repo.work, name="other") is None
    repo.git("remote", "remove", "origin")
    assert find(repo.work) is None
    assert find(repo.work, pull_request("a" * 40, "b" * 40)) is None


def test_an_origin_that_cannot_be_reached_is_an_error_and_not_a_first_run(repo):
    shutil.rmtree(repo.origin)
    with pytest.raises(BaselineError, match="origin"):
        find(repo.work)


def test_a_pull_request_takes_the_merge_commits_parent_and_not_the_stale_base_in_the_payload(repo):
    record(repo.work, 0.1)
    base = repo.commit()
    record(repo.work, 0.2)
    repo.commit()
    record(repo.work, 0.3)
    repo.branch("change", repo.first)
    head = repo.commit()
    found = find(repo.checkout(repo.test_merge(base, head)), pull_request(head, repo.first))
    assert (mean_of(found), found.info.commit, found.info.behind, found.notes) == (0.2, base, 0, [])


@pytest.mark.parametrize("shallow", [True, False])
def test_with_the_head_checked_out_it_is_the_merge_base_even_after_main_was_merged_in(repo, shallow):
    record(repo.work, 0.1)
    merged = repo.commit()
    record(repo.work, 0.2)
    repo.commit()
    record(repo.work, 0.3)
    repo.branch("change", repo.first)
    repo.commit()
    repo.git("merge", "-q", "--no-edit", merged)
    repo.git("push", "-q", "origin", "change")
    head = repo.git("rev-parse", "HEAD")
    found = find(repo.checkout(head) if shallow else repo.work, pull_request(head, repo.first))
    assert (found.info.commit, found.info.behind) == (merged, 0)


def test_a_base_with_no_baseline_falls_back_to_its_nearest_ancestor_however_shallow(repo, monkeypatch):
    monkeypatch.setattr(remote, "_DEPTHS", (2, 100))
    record(repo.work)
    base = [repo.commit() for _ in range(3)][-1]
    repo.branch("change")
    head = repo.commit()
    clone = repo.checkout(repo.test_merge(base, head))
    found = find(clone, pull_request(head))
    assert (found.info.commit, found.info.behind) == (repo.first, 3)
    assert git(clone, "rev-list", "--count", "HEAD") == "1"


def test_a_stacked_pull_request_says_that_the_one_below_counts_too(repo):
    record(repo.work)
    repo.branch("lower")
    lower = repo.commit()
    repo.branch("upper")
    head = repo.commit()
    found = find(repo.checkout(repo.test_merge(lower, head)), pull_request(head, lower, "lower"))
    assert (found.info.commit, found.info.behind) == (repo.first, 1)
    assert "count here too" in found.notes[0]


def test_a_base_older_than_every_baseline_is_an_error(repo):
    repo.commit()
    record(repo.work)
    repo.branch("change", repo.first)
    head = repo.commit()
    with pytest.raises(BaselineError, match="up to date"):
        find(repo.checkout(head), pull_request(head))


def test_a_merge_group_takes_its_base(repo):
    record(repo.work, 0.1)
    repo.commit()
    record(repo.work, 0.2)
    repo.branch("queue", repo.first)
    found = find(
        repo.checkout(repo.commit()), event("merge_group", {"merge_group": {"base_sha": repo.first}})
    )
    assert mean_of(found) == 0.1


def test_a_push_takes_the_previous_baseline_on_a_rerun_too_and_a_scheduled_run_its_own(repo):
    record(repo.work, 0.1)
    repo.commit()
    clone = repo.checkout(repo.commit())
    for _ in range(2):
        found = find(clone, push(repo.first))
        assert (found.info.commit, found.info.behind) == (repo.first, 0)
        record(clone, 0.2, push(repo.first))
    assert mean_of(find(clone, event("schedule"))) == 0.2


def test_a_push_after_one_that_recorded_nothing_is_behind(repo):
    record(repo.work)
    before = repo.commit()
    assert find(repo.checkout(repo.commit()), push(before)).info.behind == 1


def test_a_local_branch_takes_where_it_began_and_its_own_commits_are_not_counted(repo):
    record(repo.work, 0.1)
    start = repo.commit()
    repo.commit()
    record(repo.work, 0.3)
    repo.branch("mine", start)
    repo.commit(push=False)
    repo.commit(push=False)
    found = find(repo.work)
    assert (found.info.commit, found.info.behind) == (repo.first, 1)


def test_a_shallow_clone_with_unpushed_commits_finds_a_baseline_past_its_edge(repo):
    record(repo.work)
    clone = repo.checkout(repo.commit())
    git(clone, "commit", "-q", "--allow-empty", "-m", "Mine")
    assert find(clone).info.commit == repo.first


def test_a_linked_work_tree_and_a_relative_remote_work(repo):
    record(repo.work)
    repo.git("worktree", "add", "-q", repo.folder / "linked")
    repo.git("remote", "set-url", "origin", "../served/acme/app")
    assert find(repo.folder / "linked").info.commit == repo.first
    assert head_commit(project(repo.folder / "linked").location, LOCAL.env) == repo.first


def test_after_history_is_rewritten_a_push_takes_the_newest_and_says_so(repo):
    record(repo.work)
    repo.git("checkout", "-q", "--orphan", "rewritten")
    found = find(repo.checkout(repo.commit()), event("push", {"before": repo.first, "forced": True}))
    assert found.info.commit == repo.first
    assert "No ancestor" in found.notes[0]
