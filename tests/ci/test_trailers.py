"""`Ragas-Accept` trailers, read from shallow clones of a real repository."""

import pytest

from ragas_action.baseline.base import change_base
from ragas_action.ci.context import CiContext
from ragas_action.ci.trailers import read_trailers
from ragas_action.git.remote import open_repository
from tests.baseline.jobs import LOCAL, event, push
from tests.standins.git import SEALED, Repo

IDS = ["q1", "q7", "q7 b"]


@pytest.fixture
def repo(tmp_path):
    """Its main branch holds the trailer of a change that was merged long ago."""
    repo = Repo(tmp_path)
    repo.commit({"a": ""})
    repo.base = accept(repo, "q1 merged already")
    repo.branch("change")
    return repo


def accept(repo, value):
    repo.git("commit", "--allow-empty", "-m", "Accept", "--trailer", f"Ragas-Accept: {value}")
    repo.git("push", "-q", "origin", "HEAD")
    return repo.git("rev-parse", "HEAD")


def pull_request(head, source="acme/app"):
    pull = {"head": {"sha": head, "repo": {"full_name": source}}, "base": {"ref": "main"}}
    return event("pull_request", {"pull_request": pull}, GITHUB_REPOSITORY="acme/app")


def trailers(clone, ci, baseline=None):
    with open_repository(clone, ci.env) as repository:
        return read_trailers(repository, ci, change_base(repository, ci, baseline), IDS)


def accepted(clone, ci, baseline=None):
    return {one.id: one.reason for one in trailers(clone, ci, baseline).accepted}


def test_it_lasts_across_pushes_and_has_its_author(repo):
    accept(repo, "q7 the judge misreads this table")
    head = repo.commit({"a": "later"})

    found = trailers(repo.checkout(repo.test_merge("main", head)), pull_request(head))

    assert [one.model_dump() for one in found.accepted] == [
        {"id": "q7", "reason": "the judge misreads this table", "author": "Test"}
    ]


@pytest.mark.parametrize(
    "env",
    [
        {"GITLAB_CI": "true", "CI_MERGE_REQUEST_TARGET_BRANCH_NAME": "main"},
        {"JENKINS_URL": "x", "CHANGE_TARGET": "main"},
        {"CI": "true"},
    ],
)
def test_it_counts_in_any_ci_system(repo, env):
    accept(repo, "q7 fine")

    assert accepted(repo.checkout(repo.commit()), CiContext.from_env(SEALED | env)) == {"q7": "fine"}


def test_it_counts_in_a_local_clone(repo):
    accept(repo, "q7 fine")

    assert accepted(repo.work, LOCAL) == {"q7": "fine"}


def test_the_base_branchs_trailers_do_not_count_however_far_it_has_moved(repo):
    head = accept(repo, "q7 fine")
    repo.git("switch", "-q", "main")
    commits = "".join(
        "commit refs/heads/main\ncommitter A <a@a.test> 1900000000 +0000\ndata 1\nx\n" for _ in range(110)
    )
    repo.git("fast-import", "--quiet", stdin=f"reset refs/heads/main\nfrom {repo.base}\n{commits}")
    repo.git("push", "-q", "origin", "main")

    assert accepted(repo.checkout(repo.test_merge("main", head)), pull_request(head)) == {"q7": "fine"}


def test_it_counts_for_the_push_of_its_squash_and_then_ends(repo):
    repo.commit({"a": "changed"})
    accept(repo, "q7 fine")
    repo.git("switch", "-q", "main")
    repo.git("merge", "--squash", "change")
    repo.git("commit", "--no-edit")
    repo.git("push", "-q", "origin", "main")
    squash = repo.git("rev-parse", "HEAD")
    assert accepted(repo.checkout(squash), push(repo.base), repo.base) == {"q7": "fine"}

    repo.branch("next")
    head = repo.commit()

    assert accepted(repo.checkout(repo.test_merge("main", head)), pull_request(head), repo.base) == {}


def test_a_forks_does_not_count(repo):
    head = accept(repo, "q7 fine")

    found = trailers(repo.checkout(head), pull_request(head, "other/app"))

    assert (found.accepted, "comes from a fork" in found.ignored[0]) == ([], True)


@pytest.mark.parametrize(
    ("env", "is_fork"),
    [
        ({"CIRCLE_PR_USERNAME": "other"}, True),
        ({"SYSTEM_PULLREQUEST_ISFORK": "True"}, True),
        ({"SYSTEM_PULLREQUEST_ISFORK": "False"}, False),
        ({"BUILDKITE_PULL_REQUEST_REPO": "https://git.test/other/app.git"}, True),
        ({"BUILDKITE_PULL_REQUEST_REPO": "https://git.test/acme/app.git"}, False),
    ],
)
def test_a_fork_is_known_in_other_ci_systems(env, is_fork):
    assert (
        CiContext.from_env({"CI": "1", "BUILDKITE_REPO": "git@git.test:acme/app"} | env).from_fork == is_fork
    )


def enqueue(repo, number, head, base):
    """A merge queue's squash, which keeps only the pull request's title."""
    commit = repo.git("commit-tree", f"{head}^{{tree}}", "-p", base, "-m", "Title")
    ref = f"refs/heads/gh-readonly-queue/main/pr-{number}-{base}"
    repo.git("push", "-q", "origin", f"{commit}:{ref}", f"{head}:refs/pull/{number}/head")
    group = {"base_sha": base, "base_ref": "refs/heads/main", "head_sha": commit, "head_ref": ref}
    return commit, event("merge_group", {"merge_group": group})


def test_in_a_merge_queue_it_counts_also_for_those_behind_it(repo):
    first, ci = enqueue(repo, 1, accept(repo, "q7 fine"), repo.base)
    assert accepted(repo.checkout(first), ci) == {"q7": "fine"}

    repo.branch("other", "main")
    second, ci = enqueue(repo, 2, repo.commit({"b": ""}), first)

    assert accepted(repo.checkout(second), ci) == {"q7": "fine"}


def test_a_forks_does_not_count_in_a_merge_queue(repo):
    commit, ci = enqueue(repo, 1, accept(repo, "q7 fine"), repo.base)
    repo.git("push", "-q", "origin", ":change")

    assert accepted(repo.checkout(commit), ci) == {}


@pytest.mark.parametrize(
    ("value", "found", "note"),
    [
        ("q7: it's fine", {"q7": "it's fine"}, None),
        ("q7 b - fine", {"q7 b": "fine"}, None),
        ("q7", {}, "gives no reason"),
        ("q70 fine", {}, "no question has that id"),
    ],
)
def test_how_it_may_be_written(repo, value, found, note):
    accept(repo, value)

    assert accepted(repo.work, LOCAL) == found
    assert [note in one for one in trailers(repo.work, LOCAL).ignored] == ([True] if note else [])
