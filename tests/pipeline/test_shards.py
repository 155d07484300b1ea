import pytest

from tests.evals import damaged, golden
from tests.pipeline.team import Team, answers
from tests.pipeline.team import rows as lighthouses

pytestmark = pytest.mark.slow

PARTS = ["s1/result.json", "s2/result.json", "s3/result.json"]


def run_shards(project, *args):
    for index in (1, 2, 3):
        project.run("--shard", f"{index}/3", "--out", f"s{index}", *args)
        assert project.last.exit_code == 0


def test_merged_shards_give_the_scores_and_verdict_of_one_run(project, judge):
    rows = golden(21)
    settings = {"baseline": {"path": "baseline.json"}, "gate": {"inconclusive": "fail"}}
    project.write(judge, rows, target=project.application(rows), **settings).run(command="baseline")
    project.write(judge, rows[:-1], target=project.application(damaged(rows, 3)), **settings)

    run_shards(project)
    merged = project.run(*reversed(PARTS), command="merge")
    assert project.last.exit_code == 1
    whole = project.run()

    assert (merged.findings.broke, merged.metrics) == (whole.findings.broke, whole.metrics)
    assert [(row.id, row.scores) for row in merged.rows] == [(row.id, row.scores) for row in whole.rows]
    assert merged.findings.changes.removed == ["q21"]
    assert merged.usage.calls > whole.usage.calls == 0


def test_so_do_those_of_a_private_golden_set_whose_questions_and_labels_are_withheld(project):
    labels = ({"conversation_id": f"talk {at // 2}", "tags": [f"topic {at % 2}"]} for at in range(12))
    rows = [row | more for row, more in zip(golden(12), labels, strict=True)]
    settings = {"baseline": {"path": "baseline.json"}, "metrics": ["chrf"], "report": {"text": "hide"}}
    project.write(None, rows, target=project.application(rows), **settings).run(command="baseline")
    project.application(damaged(rows, 3))

    run_shards(project, "--all")
    merged, whole = project.run(*PARTS, command="merge"), project.run("--all")

    assert (merged.verdict, merged.metrics["chrf"].paired, merged.rows[0].user_input) == ("fail", 12, None)
    assert (merged.findings.broke, merged.findings.slices) == (whole.findings.broke, whole.findings.slices)


def test_there_may_be_more_shards_than_rows_and_limits_wait_for_the_merge(project, judge):
    project.write(judge, damaged(golden(2), 1), metrics={"faithfulness": {"min": 0.5}})

    run_shards(project)

    assert project.run(*PARTS, command="merge").verdict == "pass"


@pytest.mark.parametrize(
    ("parts", "words"),
    [(PARTS[::2], "Shard 2 of 3 is missing"), ([*PARTS, PARTS[0]], "Shard 1 of 3 is repeated")],
)
def test_a_missing_or_repeated_shard_is_an_error(project, judge, parts, words):
    run_shards(project.write(judge))

    assert words in project.run(*parts, command="merge").error.what
    assert project.last.exit_code == 2


def test_shards_of_different_runs_are_not_joined(project, judge):
    run_shards(project.write(judge))
    project.write(judge, golden(5)).run("--shard", "2/3", "--out", "s2")

    assert "differ in their rows" in project.run(*PARTS, command="merge").error.what


def test_a_shard_that_could_not_evaluate_gives_its_cause_to_the_whole(project, judge):
    run_shards(project.write(judge))
    project.write(judge, damaged(golden(), 4)).run(
        "--shard", "2/3", "--out", "s2", env={"OPENAI_API_KEY": ""}
    )

    assert project.run(*PARTS, command="merge").error.stage == "key"


def test_a_removed_follow_up_is_asked_after_the_turn_that_is_in_another_shard(project):
    rows = [
        {
            "id": f"{talk}{turn}",
            "conversation_id": talk,
            "user_input": f"{talk} {turn}",
            "reference": str(turn),
        }
        for talk in "abc"
        for turn in (0, 1)
    ]
    (project.folder / "bot.py").write_text(
        "def answer(question, history):\n    return str(len(history) // 2)\n"
    )
    settings = {
        "target": {"python": "bot:answer"},
        "metrics": ["exact_match"],
        "baseline": {"path": "old.json"},
    }
    assert project.write(None, rows, **settings).run(command="baseline").metrics["exact_match"].mean == 1
    project.write(None, rows[:-1], **settings)

    run_shards(project)

    assert project.run(*PARTS, command="merge").verdict == "pass"


def test_a_new_row_moves_no_other_to_another_shard(project):
    def first_shard(numbers):
        answered = [row | {"response": "Seven."} for row in lighthouses(numbers)]
        return {
            row.id
            for row in project.write(None, answered, metrics=["exact_match"]).run("--shard", "1/4").rows
        }

    before = first_shard(range(1, 200))

    assert first_shard(range(200)) - {"q0"} == before
    assert 35 < len(before) < 65


def test_the_shards_of_a_push_record_the_samples_that_one_run_would(project, monkeypatch):
    def samples(result):
        return {
            (row.id, name): len(cell.earlier) + 1 for row in result.rows for name, cell in row.cells.items()
        }

    team = Team(project, monkeypatch)
    first = team.push(lighthouses([0], critical=True) + lighthouses(range(1, 12)), answers(), shards=2)
    assert samples(first) == {(f"q{n}", "exact_match"): 4 if n else 8 for n in range(12)}

    team.push(answers=answers(broken=[1]), shards=2)
    assert team.pull_request().verdict == "pass"
    team.private = False
    team.push(env={"BACKEND": "down"}, shards=2)
    assert team.pull_request(answers=answers(broken=[1, 2]), shards=2).findings.broke == ["q2"]
