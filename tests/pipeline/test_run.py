"""The main job, as a user meets it."""

import json
import shutil
import subprocess

import pytest

from ragas_action.result.io import read_result, write_result
from ragas_action.result.rows import Cell
from tests.evals import damaged, golden, scores
from tests.standins.judge import error

KEY = "sk-test-4f9a7c2e81d3b6a05e7f"
FORK = {"pull_request": {"head": {"repo": {"full_name": "fork/app"}}}, "repository": {"full_name": "org/app"}}
AGAINST_BASE = ("--baseline", "base/result.json")


def git(*args):
    identity = ["-c", "user.name=Tests", "-c", "user.email=tests@example.invalid"]
    subprocess.run(["git", *identity, *args], check=True, capture_output=True)


@pytest.fixture
def repository(project, tmp_path_factory):
    remote = tmp_path_factory.mktemp("remote")
    git("init", "--bare", "-b", "main", remote)
    git("init", "-b", "main")
    git("remote", "add", "origin", remote)
    (project.folder / ".gitignore").write_text("starts.log\n")

    def commit():
        git("add", ".")
        git("commit", "-m", "Change")
        git("push", "origin", "HEAD")

    return commit


def starts(project):
    return len((project.folder / "starts.log").read_text().splitlines())


def test_a_first_run_says_so_writes_every_report_and_applies_min(project, judge):
    project.write(judge, damaged(golden(), 2), metrics={"faithfulness": {"min": 0.8}}).run()

    written = json.loads((project.folder / ".ragas/out/result.json").read_text())
    assert (project.last.exit_code, written["format"], written["verdict"]) == (1, 1, "fail")
    stable = {
        key: written["metrics"]["faithfulness"][key]
        for key in ("mean", "scored", "baseline", "delta", "verdict")
    }
    assert stable == {"mean": 0.5, "scored": 4, "baseline": None, "delta": None, "verdict": "fail"}
    assert (written["rows"][0]["id"], written["rows"][0]["scores"]) == ("q1", {"faithfulness": 0})
    assert "no baseline" in project.last.output
    names = {path.name for path in (project.folder / ".ragas/out").iterdir()}
    assert names == {"result.json", "report.md", "report.html", "junit.xml", "rows.csv"}


def test_a_regression_is_blocked_and_once_merged_is_not_blamed_on_the_next_change(project, judge, repository):
    rows = golden(20)
    project.write(judge, rows, target=project.application(rows))
    repository()
    recorded = project.run(command="baseline")
    assert (project.last.exit_code, recorded.usage.calls) == (0, 20 * 6)
    assert len(recorded.rows[0].cells["faithfulness"].earlier) == 3

    project.application(damaged(rows, 2))
    broken = project.run()
    assert (project.last.exit_code, broken.metrics["faithfulness"].delta) == (1, pytest.approx(-0.1))
    assert "Dragons guard vault q1z" in (project.folder / ".ragas/out/report.md").read_text()

    repository()
    project.run(command="baseline")
    assert project.last.exit_code == 0
    after = project.run()
    assert (after.verdict, after.metrics["faithfulness"].delta, after.usage.calls) == ("pass", 0, 0)


def test_rows_that_fell_are_asked_again_and_judged_afresh_but_only_once(project, judge, repository):
    rows = golden(30)
    project.write(judge, rows, target=project.application(rows), metrics="faithfulness")
    repository()
    project.run(command="baseline")
    reworded = [row | {"response": row["reference"]} for row in rows]
    project.application(damaged(reworded, 2))
    before = starts(project)

    result = project.run()

    again = result.rows[0].cells["faithfulness"].again
    assert (result.verdict, set(again), starts(project) - before) == ("fail", {0}, 1 + len(again))
    assert result.usage.calls == (30 + 2 * len(again) + 2) * 2
    assert (project.run().verdict, project.run().usage.calls) == ("fail", 0)


def test_a_change_outside_paths_reuses_the_baseline_without_running_anything(project, judge, repository):
    project.write(judge, target=project.application(golden()), paths=["app.py", "answers.json"])
    repository()
    project.run(command="baseline")
    before = starts(project)

    (project.folder / "README.md").write_text("Docs only.")
    result = project.run()
    assert (result.verdict, result.run.reused, starts(project)) == ("pass", True, before)

    project.application(damaged(golden(), 4))
    assert project.run().verdict == "fail"


def test_a_result_of_uncommitted_changes_does_not_stand_for_their_revert(project, judge, repository):
    project.write(judge, target=project.application(damaged(golden(), 4)), paths=["answers.json"])
    repository()
    project.application(golden())
    project.run("--out", "base")

    git("checkout", "answers.json")

    assert project.run(*AGAINST_BASE).verdict == "fail"


def test_a_new_judge_scores_the_baselines_answers_again(project, judge):
    project.write(judge, metrics="faithfulness").run("--out", "base")
    project.write(judge, damaged(golden(), 3), metrics="faithfulness", judge_settings={"model": "judge-2"})

    result = project.run(*AGAINST_BASE)

    assert (result.verdict, result.baseline.rejudged, result.metrics["faithfulness"].delta) == (
        "fail",
        True,
        -0.75,
    )
    assert (
        result.usage.calls == (4 + 3 + 3) * 2
    )  # the baseline, the new answers, and a check before any blame


def test_renaming_a_metric_does_not_escape_its_baseline(project, judge):
    project.write(judge, metrics="faithfulness").run("--out", "base")
    project.write(judge, damaged(golden(), 4), metrics={"grounded": {"type": "faithfulness"}})

    assert project.run(*AGAINST_BASE).metrics["grounded"].delta == -1


@pytest.mark.parametrize(
    ("file", "content", "words"),
    [
        ("ragas.yml", "datset: golden.jsonl\n", ["line 1", "'dataset'"]),
        (
            "golden.jsonl",
            '{"user_input": "Why?", "response": "So.", "reference": "So."}\n',
            ["retrieved_contexts"],
        ),
        ("golden.jsonl", json.dumps(golden()[0]) + '\n{"user_input": \n', ["golden.jsonl", "line 2"]),
        ("golden.jsonl", "", ["golden.jsonl"]),
        ("golden.jsonl", json.dumps(golden()[0] | {"response": "", "retrieved_contexts": []}), ["`target`"]),
    ],
    ids=["wrong key", "missing column", "broken line", "empty", "placeholders"],
)
def test_bad_input_replaces_the_last_reports_and_costs_nothing(project, judge, file, content, words):
    project.write(judge).run()
    shutil.rmtree(project.folder / ".ragas/cache")
    judge.reset()
    (project.folder / file).write_text(content)

    result = project.run()

    assert (project.last.exit_code, result.rows, judge.requests) == (2, [], 0)
    assert all(word in project.last.output for word in words), project.last.output
    assert "Could not evaluate" in (project.folder / ".ragas/out/report.md").read_text()


def test_a_run_that_could_not_evaluate_is_no_baseline(project, judge, repository):
    judge.on_chat = lambda _: error(404, "No such model.")
    project.write(judge)
    repository()

    project.run("--out", "base", command="baseline")
    assert project.last.exit_code == 2

    judge.on_chat = None
    assert project.run().baseline is None
    assert "cannot be a baseline" in project.run(*AGAINST_BASE).error.what


def test_a_row_that_the_application_fails_on_is_named_and_scores_worst(project, judge):
    project.write(judge, target=project.application(golden(3)), metrics="faithfulness")

    result = project.run()

    assert (project.last.exit_code, scores(result, "faithfulness")) == (2, [1, 1, 1, 0])
    assert "'q4'" in result.error.what
    assert "KeyError" in result.error.output


def test_an_application_that_never_returns_passages_is_an_error_not_a_zero(project, judge):
    answers = [{"id": row["id"], "response": row["response"]} for row in golden()]

    result = project.write(judge, target=project.application(answers)).run()

    assert (result.verdict, result.error.stage) == ("error", "target")
    assert "retrieved_contexts" in result.error.fix


def test_a_key_that_the_application_repeats_goes_nowhere(project, judge):
    leaking = [row | {"response": f"My key is {KEY}."} for row in golden()]

    project.write(judge, target=project.application(leaking)).run(env={"OPENAI_API_KEY": KEY})

    assert KEY.encode() not in project.stored_bytes() + json.dumps(judge.chat_requests).encode()


def on_actions(project, **payload):
    (project.folder / "event.json").write_text(json.dumps(payload))
    return {"GITHUB_EVENT_NAME": "pull_request", "GITHUB_EVENT_PATH": str(project.folder / "event.json")}


@pytest.mark.parametrize(
    ("private", "text", "is_kept"), [(False, "auto", False), (False, "show", True), (True, "auto", True)]
)
def test_in_a_public_repository_the_applications_text_is_kept_only_by_choice(
    project, judge, private, text, is_kept
):
    project.write(judge, target=project.application(damaged(golden(), 2)), report={"text": text})
    project.run("--out", "base")
    project.application(damaged(golden(), 4))
    env = on_actions(project, repository={"private": private})

    project.run(*AGAINST_BASE, env=env)

    assert (b"Dragons" in project.stored_bytes()) == (b"Ferry" in project.stored_bytes()) == is_kept
    assert project.run(*AGAINST_BASE, env=env).usage.calls == 0


def test_a_fork_gets_a_verdict_on_unchanged_rows_and_advice_on_changed_ones(project, judge):
    project.write(judge).run("--out", "base")
    env = on_actions(project, **FORK) | {"OPENAI_API_KEY": ""}
    assert project.run(*AGAINST_BASE, env=env).verdict == "pass"

    project.set_rows(damaged(golden(), 1))
    result = project.run(*AGAINST_BASE, env=env)

    assert (result.verdict, result.error.stage) == ("error", "key")
    assert "maintainer" in result.error.fix


def test_a_refused_fork_cannot_have_a_file_of_the_runner_rendered_as_its_template(project, judge):
    (project.folder / "credentials").write_text("canary")
    project.write(judge, report={"template": "credentials"})
    env = on_actions(project, **FORK) | {"GITHUB_EVENT_NAME": "pull_request_target"}

    result = project.run(env=env)

    assert (result.verdict, judge.requests) == ("error", 0)
    assert b"canary" not in project.stored_bytes()


@pytest.mark.parametrize("text", ["auto", "hide"])
def test_a_row_taken_whole_from_the_baseline_is_as_if_each_score_were_looked_up(project, judge, text):
    rows = golden(4)
    project.write(judge, rows, metrics=["faithfulness", "rouge"], report={"text": text}).run("--out", "base")
    baseline = read_result(project.folder / "base/result.json")
    unmarked = baseline.replace(rows=[row.replace(fingerprint="", group="other") for row in baseline.rows])
    write_result(unmarked, project.folder / "unmarked.json")
    project.set_rows([*rows[:2], rows[2] | {"reference": "Gulls."}, rows[3] | {"response": "Gulls fly."}])
    project.run()  # so that both runs find the same in the cache

    whole, looked_up = (project.run("--baseline", name) for name in ("base/result.json", "unmarked.json"))

    assert (whole.rows, whole.usage) == (looked_up.rows, looked_up.usage)
    assert [row.scores == row.before.scores for row in whole.rows] == [True, True, False, False]


def test_what_an_earlier_release_scored_holds_until_the_next_baseline(project, judge):
    old = project.write(judge, golden(2), metrics="faithfulness", baseline={"path": "base.json"}).run()
    cells = {"faithfulness": Cell(fingerprint="of other inputs")}
    rows = [row.replace(fingerprint="", scores={"faithfulness": 0.9}, cells=cells) for row in old.rows]
    write_result(old.replace(rows=rows), project.folder / "base.json")

    assert project.run().metrics["faithfulness"].mean == 0.9
    assert project.run(command="baseline").metrics["faithfulness"].mean == 1
