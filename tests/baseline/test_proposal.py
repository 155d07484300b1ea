"""A pull request cannot choose its own baseline."""

import pytest

from ragas_action.errors import BaselineError
from ragas_action.result.io import dump_result
from tests.baseline.jobs import CONFIG, IN_FILE, event, find, mean_of, open_pull_request, record, result

EASY = dump_result(result(0.0)).decode()


@pytest.fixture
def committed(repo):
    repo.write({"ragas.yml": IN_FILE})
    assert "baseline.json" in record(repo.work, 0.9)
    repo.commit()
    return repo


def test_the_file_is_read_from_the_base_commit_and_locally_from_the_work_tree(committed):
    found = open_pull_request(committed, {"baseline.json": EASY})
    assert (mean_of(found), found.info.source, found.notes) == (0.9, "baseline.json", [])
    assert mean_of(find(committed.work)) == 0.0


@pytest.mark.parametrize(
    "files",
    [
        {"ragas.yml": CONFIG, "baseline.json": None},
        {"ragas.yml": CONFIG + "baseline: {path: easy.json}\n", "easy.json": EASY},
    ],
)
def test_moving_a_committed_baseline_keeps_the_old_one_and_shows(committed, files):
    found = open_pull_request(committed, files)
    assert mean_of(found) == 0.9
    assert "moves the baseline" in found.notes[0]


def test_leaving_the_data_branch_keeps_its_baseline_and_shows(repo):
    record(repo.work, 0.9)
    found = open_pull_request(repo, {"ragas.yml": IN_FILE, "baseline.json": EASY})
    assert mean_of(found) == 0.9
    assert "moves the baseline" in found.notes[0]


def test_a_renamed_config_keeps_its_baseline_and_shows(repo):
    record(repo.work, 0.9)
    found = open_pull_request(repo, {"ragas.yml": None, "evals/new.yml": CONFIG}, config="evals/new.yml")
    assert mean_of(found) == 0.9
    assert "removes ragas.yml and adds evals/new.yml" in found.notes[0]


def test_a_second_config_is_a_first_run(repo):
    record(repo.work)
    assert open_pull_request(repo, {"two.yml": CONFIG}, config="two.yml") is None


def test_the_pull_request_that_adds_the_file_is_a_first_run(repo):
    assert open_pull_request(repo, {"ragas.yml": IN_FILE, "baseline.json": EASY}) is None


def test_a_pull_request_can_mend_a_broken_config(repo):
    record(repo.work, 0.9)
    repo.commit({"ragas.yml": "dataset: [\n"})
    assert mean_of(open_pull_request(repo, {"ragas.yml": CONFIG})) == 0.9


def test_a_damaged_file_is_an_error_that_names_it(committed):
    committed.commit({"baseline.json": "<<<<<<< HEAD\n"})
    with pytest.raises(BaselineError, match=r"baseline\.json: This is not a result"):
        open_pull_request(committed, {})


def test_a_payload_that_names_no_base_is_compared_with_the_default_branch(committed):
    committed.branch("change", "main")
    clone = committed.checkout(committed.commit({"baseline.json": EASY}))
    assert mean_of(find(clone, event("pull_request"))) == 0.9
