import json

import pytest

import ragas_action
from ragas_action.result.io import read_result
from tests.evals import damaged, golden

LAST = ".ragas/out/result.json"


@pytest.fixture
def first(project, judge):
    """The bytes of a first run's result, which lies where the next one will."""
    project.write(judge, metrics=["faithfulness"]).run()
    return (project.folder / LAST).read_bytes()


def copies(project):
    return list((project.folder / ".ragas/out").glob("result.*.json"))


def test_the_last_result_as_the_baseline_outlives_a_failed_run_and_its_rerun(project, first):
    project.set_rows(damaged(golden(), 4))
    result = project.run("--baseline", LAST)

    (copy,) = copies(project)
    assert result.verdict == "fail"
    assert copy.name in project.last.output
    assert project.run(*result.run.command.split()[2:]).verdict == "fail"

    project.run("--baseline", LAST)
    assert copy.read_bytes() == first


@pytest.mark.parametrize(
    "mistake",
    [
        lambda cli: cli("compare", "typo.json", LAST),
        lambda cli: cli("merge", "typo.json", LAST),
        lambda _: ragas_action.run("typo.yml", baseline=LAST),
        lambda _: ragas_action.compare("typo.json", LAST, out=".ragas/out"),
    ],
)
def test_a_typo_does_not_cost_the_result_that_was_given(project, cli, first, mistake):
    mistake(cli)

    assert read_result(project.folder / LAST).verdict == "error"
    assert [copy.read_bytes() for copy in copies(project)] == [first]


def test_a_report_never_replaces_the_golden_set(project, cli):
    rows = "question,response,reference\nWhen?,At ten,At ten\n"
    (project.folder / "rows.csv").write_text(rows)
    project.write(dataset="rows.csv", metrics=["exact_match"])

    done = cli("run", "--out", ".")

    assert done.exit_code == 2
    assert "rows.csv: The run reads this file" in done.output
    assert (project.folder / "rows.csv").read_text() == rows


def test_with_nowhere_for_the_cache_no_judge_is_called(project, cli, judge):
    project.write(judge, metrics=["faithfulness"])
    (project.folder / ".ragas").write_text("in the way")

    for result in (project.run("--out", "reports"), ragas_action.run("ragas.yml", out="reports")):
        assert (result.verdict, result.error.where) == ("error", ".ragas")
    assert ".ragas: The folder for the cache" in cli("check").output
    assert not judge.chat_requests


def test_a_config_in_python_may_name_its_dataset_with_a_path(project):
    path = project.folder / "rows.jsonl"
    path.write_text(json.dumps({"question": "When?", "response": "At ten", "reference": "At ten"}))

    assert ragas_action.run({"dataset": path, "metrics": ["exact_match"]}).metrics["exact_match"].mean == 1


def test_what_ragas_evaluate_returns_can_be_compared_as_it_is(cli):
    from ragas.dataset_schema import EvaluationDataset, EvaluationResult

    def evaluated(score):
        result = object.__new__(EvaluationResult)  # its constructor wants the traces of a real run
        result.dataset = EvaluationDataset.from_list(golden(12))
        result.scores = [{"faithfulness": score}] * 12
        return result

    assert ragas_action.compare(evaluated(1.0), evaluated(0.5)).metrics["faithfulness"].delta == -0.5


def test_other_answers_in_the_history_of_rows_csv_are_no_edit_of_the_test(project):
    rows = [row | {"conversation_id": "c"} for row in golden(3)]
    for out, answers in (("before", rows), ("after", damaged(rows, 1))):
        project.write(None, rows, metrics=["string_present"], target=project.application(answers))
        project.run("--out", out)

    result = project.run("before/rows.csv", "after/rows.csv", command="compare")

    assert "Dragons" in (project.folder / "after/rows.csv").read_text().splitlines()[-1]
    assert not result.findings.changes.edited
