import pytest

from tests.evals import damaged, golden

LAST = ".ragas/out/result.json"


@pytest.fixture
def ran(project):
    rows = [row | {"reference": row["response"], "tags": [f"t{at % 2}"]} for at, row in enumerate(golden(12))]
    settings = {"metrics": {"exact_match": {"min": 0.9}}, "baseline": {"path": "baseline.json"}}
    project.write(None, rows, target=project.application(rows), **settings).run(command="baseline")
    project.application(damaged(rows, 2))
    assert project.run().verdict == "fail"
    return project


@pytest.mark.parametrize(
    ("options", "ids", "verdict"),
    [
        (["--id", "q5", "--id", "q3"], ["q3", "q5"], "pass"),
        (["--tag", "t1", "--limit", "2"], ["q2", "q4"], "fail"),
        (["--failed"], ["q1", "q2"], "fail"),
    ],
)
def test_a_part_of_the_set_is_compared_with_its_part_of_the_baseline(ran, options, ids, verdict):
    result = ran.run(*options)

    assert ([row.id for row in result.rows], result.verdict) == (ids, verdict)
    assert result.findings.changes.removed == []
    assert "minimum" not in result.reason
    assert ran.cli("baseline", LAST).exit_code == 2


def test_a_mistyped_id_is_named_and_leaves_the_last_result(ran):
    done = ran.cli("run", "--id", "q122")

    assert (done.exit_code, "Did you mean 'q12'?" in done.output) == (2, True)
    assert ran.cli("show", "q12").exit_code == 0


def test_runs_of_a_part_keep_the_last_whole_result_and_its_failed_rows(ran):
    ran.run("--id", "q5")
    ran.run("--id", "q6")

    assert ran.cli("show", "q12").exit_code == 0
    assert [row.id for row in ran.run("--failed").rows] == ["q1", "q2"]


def test_with_nothing_failed_there_is_nothing_to_run(ran):
    ran.run("--id", "q1")
    ran.application(golden(12))
    ran.run()

    assert "No row got worse" in ran.cli("run", "--failed").output


def test_open_hands_the_page_to_the_browser(ran):
    ran.run("--open", env={"BROWSER": "sh -c 'echo $0 > opened' %s"})

    assert (ran.folder / "opened").read_text().strip().endswith("/.ragas/out/report.html")
