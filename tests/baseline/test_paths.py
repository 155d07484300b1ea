"""`paths` spares a run only where nothing that matters changed."""

import pytest

from ragas_action.baseline import Found, is_untouched
from ragas_action.result.run import BaselineInfo
from tests.baseline.jobs import CONFIG, LOCAL, event, project, pull_request, result
from tests.standins.git import Repo

PATTERNS = "paths: [./app/**, '!app/*.md', '*.txt', ../shared/]\n"
FILES = ["svc/golden.jsonl", "svc/app/main.py", "shared/lib.py"]


@pytest.fixture
def service(tmp_path):
    repo = Repo(tmp_path)
    files = dict.fromkeys(FILES, "") | {"svc/ragas.yml": CONFIG + PATTERNS, ".gitignore": "made.jsonl\n"}
    repo.first = repo.commit(files)
    return repo


def untouched(clone, commit, also="svc/golden.jsonl", ci=LOCAL):
    found = Found(result(), BaselineInfo(source="test", commit=commit))
    return is_untouched(project(clone, "svc/ragas.yml"), ci, found, [clone / also])


def test_a_change_elsewhere_is_spared_in_a_clone_that_lacks_the_baselines_commit(service):
    others = ["README.md", "notes.txt", "app/main.py", "svc/app/notes.md", "svc/shared/lib.py"]
    assert untouched(service.checkout(service.commit(dict.fromkeys(others, "new"))), service.first)
    assert not untouched(service.checkout(service.commit({"svc/app/main.py": "new"})), service.first)


def test_an_uncommitted_change_to_anything_watched_is_seen(service):
    assert untouched(service.work, service.first)
    for name in [*FILES, "svc/ragas.yml", "svc/app/new ü.py", "svc/deep/prompt.txt"]:
        path = service.work / name
        before = path.read_text() if path.exists() else None
        service.write({name: f"{before or ''}# edited\n"})
        assert not untouched(service.work, service.first), name
        service.write({name: before})


def test_a_file_moved_out_of_a_watched_folder_is_seen(service):
    service.git("mv", "svc/app/main.py", "main.py")
    service.commit()
    assert not untouched(service.work, service.first)


def test_a_submodule_that_moved_is_seen(service):
    (service.work / "svc/vendor").mkdir()
    service.git("update-index", "--add", "--cacheinfo", f"160000,{'a' * 40},svc/vendor")
    service.commit()
    assert not untouched(service.work, service.first)


def test_where_it_cannot_tell_the_run_is_made(service):
    service.write({"svc/made.jsonl": "generated and ignored"})
    assert not untouched(service.work, service.first, also="svc/made.jsonl")
    assert not untouched(service.work, service.first, also="../outside.jsonl")
    assert not untouched(service.work, "a" * 40)
    assert not untouched(service.work, None)
    for paths in ("", "paths: [mistyped/**]\n"):
        assert not untouched(service.work, service.commit({"svc/ragas.yml": CONFIG + paths}))


@pytest.mark.parametrize("name", ["schedule", "workflow_dispatch"])
def test_a_run_that_looks_for_drift_is_never_spared(service, name):
    assert untouched(service.work, service.first, ci=event("push"))
    assert not untouched(service.work, service.first, ci=event(name))


@pytest.mark.parametrize(("file", "spared"), [("README.md", True), ("svc/app/main.py", False)])
def test_a_pull_request_that_goes_back_to_the_baselines_commit_is_still_a_change(service, file, spared):
    service.commit({file: "better"})
    service.branch("change", "main")
    head = service.commit({file: "" if file in FILES else None})
    clone = service.checkout(service.test_merge("main", head))
    assert untouched(clone, service.first, ci=pull_request(head)) is spared
