"""Ways in which a change could go unchecked, or a team could be stuck."""

import os
import shutil

import pytest

from ragas_action.baseline import base_config, is_committed
from ragas_action.ci.context import CiContext
from ragas_action.errors import BaselineError
from ragas_action.project import Location
from tests.baseline.jobs import (
    CONFIG,
    IN_FILE,
    LOCAL,
    find,
    mean_of,
    open_pull_request,
    pull_request,
    push,
    record,
)
from tests.standins.git import SEALED, git

STRICT = CONFIG + "metrics: {faithfulness: {min: 0.9}}\n"


@pytest.mark.parametrize("config", [CONFIG, IN_FILE])
@pytest.mark.parametrize("missing", [".git", "git"])
def test_a_pull_request_without_git_is_an_error(repo, config, missing):
    clone = repo.checkout(head := repo.commit({"ragas.yml": config}))
    if missing == ".git":
        shutil.rmtree(clone / ".git")
    with pytest.raises(BaselineError, match="Install git"):
        find(clone, pull_request(head, PATH=str(clone)))


@pytest.mark.skipif(os.getuid() != 0, reason="Only root can give a folder away.")
def test_a_workspace_of_another_user_is_read(repo):
    record(repo.work, 0.7, push())
    clone = repo.checkout(repo.commit())
    for path in (clone, *clone.rglob("*")):
        os.chown(path, 12345, 12345)
    assert mean_of(find(clone, push(GITHUB_WORKSPACE=str(clone)))) == 0.7


@pytest.mark.parametrize("earlier", [0.6, None])
def test_a_damaged_baseline_blocks_pull_requests_until_the_next_push_replaces_it(repo, earlier):
    if earlier:
        record(repo.work, earlier, push())
    damaged = repo.commit()
    record(repo.work, 0.7, push())
    repo.overwrite_baselines('{"rows": [', f"*-{damaged}.json")
    with pytest.raises(BaselineError, match="next push"):
        open_pull_request(repo, {})

    repo.branch("main", damaged)
    clone = repo.checkout(repo.commit())
    for found in (find(clone, push(damaged)), find(clone, recording=True)):
        assert (found and mean_of(found)) == earlier
        assert not found or "damaged" in found.notes[0]
    record(clone, 0.8, push(damaged))
    assert mean_of(open_pull_request(repo, {})) == 0.8


def test_a_damaged_file_can_be_recorded_again(repo):
    repo.commit({"ragas.yml": IN_FILE, "baseline.json": "<<<<<<< HEAD"})
    with pytest.raises(BaselineError, match="Make it again"):
        find(repo.work)
    assert find(repo.work, recording=True) is None


@pytest.mark.parametrize(
    "variables",
    [
        {"GITLAB_CI": "true", "CI_MERGE_REQUEST_TARGET_BRANCH_NAME": "main"},
        {"JENKINS_URL": "http://127.0.0.1:9", "CHANGE_TARGET": "main"},
        {"TF_BUILD": "True", "SYSTEM_PULLREQUEST_TARGETBRANCH": "refs/heads/main"},
    ],
)
def test_on_other_systems_a_change_cannot_edit_its_baseline_file_either(repo, variables):
    repo.write({"ragas.yml": IN_FILE})
    record(repo.work, 0.9)
    repo.commit()
    repo.branch("change")
    record(repo.work, 0.1)
    assert mean_of(find(repo.checkout(repo.commit()), CiContext.from_env(SEALED | variables))) == 0.9


@pytest.mark.parametrize("name", ["ragas.yml", "evals/quality.yml"])
def test_a_pull_request_gets_the_config_of_its_base_commit_even_if_it_renames_it(repo, name):
    base = repo.commit({"ragas.yml": STRICT})
    repo.branch("change")
    head = repo.commit({"ragas.yml": None} | {name: CONFIG})
    clone = repo.checkout(repo.test_merge("main", head))
    before = base_config(Location(clone / name), pull_request(head), None)
    assert (before.commit, before.path) == (base, "ragas.yml")
    assert before.data["metrics"] == {"faithfulness": {"min": 0.9}}


def test_any_other_run_gets_the_config_of_the_baselines_commit_if_git_has_it(repo):
    strict = repo.commit({"ragas.yml": STRICT})
    repo.commit({"ragas.yml": CONFIG})
    location = Location(repo.work / "ragas.yml")
    assert "metrics" in base_config(location, LOCAL, strict).data
    for ci, commit in ((LOCAL, None), (LOCAL, "a" * 40), (push(), "a" * 40)):
        assert base_config(location, ci, commit) is None


def test_a_golden_set_is_committed_only_if_this_repository_holds_it(repo):
    repo.write({"downloaded.jsonl": "", "private/golden.jsonl": "", "../outside.jsonl": ""})
    git(repo.work, "update-index", "--add", "--cacheinfo", f"160000,{repo.first},private")
    (repo.work / "link.jsonl").symlink_to("../outside.jsonl")
    repo.git("add", "link.jsonl")
    names = ["golden.jsonl", "app", "downloaded.jsonl", "private", "private/golden.jsonl", "link.jsonl"]
    location = Location(repo.work / "ragas.yml")
    assert [name for name in names if is_committed(location, LOCAL, repo.work / name)] == names[:2]
