import csv
import json
import re
import signal
import threading
from pathlib import Path

import pytest

from ragas_action.calibrate.sample import FileOptions, read_sample
from ragas_action.config.settings import DatasetSettings
from tests.evals import damaged, golden
from tests.local_judge.tiny import write_model
from tests.standins.judge import completion, prompt_of


def write_csv(rows, name="labels.csv"):
    with Path(name).open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return name


def rated(size=60, good="pass", bad="fail"):
    """Every third row is bad. faithfulness knows it, but for q0; bleu_score knows nothing."""
    return [
        {
            "id": f"q{n}",
            "faithfulness": 0.99 if n == 0 else (0.7 if n % 3 else 0.2) + n % 10 / 100,
            "bleu_score": n % 7 / 10,
            "label": good if n % 3 else bad,
        }
        for n in range(size)
    ]


@pytest.fixture
def figures(cli):
    def run(*args):
        done = cli("calibrate", *args, "--json")
        assert done.exit_code == 0, done.output
        return json.loads(done.stdout)

    return run


def test_it_reports_agreement_a_threshold_the_worst_row_and_the_better_metric(cli):
    output = cli("calibrate", write_csv(rated())).output
    assert "60 rows labelled in 'label': 40 pass and 20 fail." in output
    assert "faithfulness: AUROC 0.95 (95% interval 0.8" in output
    assert "threshold: 0.49. 95% of the rows that fail score below it, and so do 0%" in output
    assert "disagree most:\n    q0 (line 2): label fail, score 0.99" in output
    assert output.count("not significantly better than chance") == output.count("Suggested threshold") == 1
    assert "bleu_score against faithfulness: −0.4" in output and "significantly less" in output


@pytest.mark.parametrize(
    ("good", "bad"), [("Yes", " no"), ("TRUE", "FALSE"), (1, 0), ("👍", "👎"), ("5,0", "2")]
)
def test_labels_may_be_written_in_any_usual_way(figures, good, bad):
    found = figures(write_csv(rated(good=good, bad=bad)), "--metric", "faithfulness")
    assert (found["passes"], found["metrics"]["faithfulness"]["agreement"]["value"]) == (40, 0.95)


def test_ratings_get_a_rank_correlation_and_a_pass_mark(figures):
    name = write_csv([{"id": n, "mine": n / 50, "rating": n // 10 + 1} for n in range(50)])
    found = figures(name)
    assert (found["statistic"], found["pass_at"], found["metrics"]["mine"]["threshold"]["score"]) == (
        "Spearman",
        4,
        0.59,
    )
    assert figures(name, "--pass-at", 3)["metrics"]["mine"]["threshold"]["score"] == 0.39


def test_lower_may_be_better_in_the_labels_or_in_a_metric(cli, figures):
    name = write_csv(
        [{**row, "noise_sensitivity": 1 - row["faithfulness"]} for row in rated(good="no", bad="yes")]
    )
    assert "runs against the labels" in cli("calibrate", name).output
    noise = figures(name, "--lower-is-better", "label")["metrics"]["noise_sensitivity"]
    assert (noise["agreement"]["value"], noise["threshold"]["score"]) == (0.95, pytest.approx(0.5, abs=0.011))


@pytest.mark.parametrize("rows", [rated(8), rated(bad="pass"), rated(bad="")], ids=["few", "alike", "blank"])
def test_too_few_labels_give_no_figure(cli, rows):
    done = cli("calibrate", write_csv(rows))
    assert done.exit_code == 0 and "faithfulness: too few labels to tell" in done.output
    assert "threshold" not in done.output and "interval" not in done.output


def test_a_wide_interval_says_how_many_labels_it_takes(cli):
    assert "Label about" in cli("calibrate", write_csv(rated(24)), "--metric", "bleu_score").output


def test_where_chooses_rows(figures):
    name = write_csv([{**row, "team": "abc"[n // 20]} for n, row in enumerate(rated())])
    assert figures(name, "--where", "team=A,b")["rows"] == 40


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        ([*rated(5), rated()[5] | {"label": "pas"}], [], "line 7, column 'label': 'pas' is not a label"),
        (rated(5, bad=3), [], "both words"),
        ([row | {"human": 1} for row in rated(5)], [], "any of 'label', 'human'"),
        (rated(5, "", ""), [], "No column holds labels"),
        (rated(5), ["--label", "lable"], "Did you mean 'label'?"),
        (rated(5), ["--metric", "faithfullness"], "Did you mean 'faithfulness'?"),
        ([{"id": 1, "label": "pass"}], [], "no scores to compare"),
    ],
)
def test_a_mistake_is_named(cli, rows, options, message):
    done = cli("calibrate", write_csv(rows), *options)
    assert done.exit_code == 2 and message in done.output


def test_rows_csv_with_one_more_column_is_free_and_can_be_judged_again(project, judge, figures):
    project.write(judge, damaged(golden(24), 8), metrics=["faithfulness"]).run()
    with Path(".ragas/out/rows.csv").open(newline="", encoding="utf-8-sig") as file:
        name = write_csv([row | {"Sam": int(n >= 8)} for n, row in enumerate(csv.DictReader(file))])
    asked = judge.requests
    found = figures(name)
    assert (found["label"], found["metrics"]["faithfulness"]["agreement"]["value"]) == ("Sam", 1)
    assert found["metrics"]["faithfulness"]["agreement"]["low"] < 0.9

    write_model(Path("tiny"))
    Path("local.yml").write_text("judge: {provider: local, model: tiny}\nmetrics: [local_faithfulness]\n")
    found = figures(name, "--config", "ragas.yml", "--config", "local.yml")
    assert list(found["metrics"]) == [
        "faithfulness",
        "faithfulness (ragas.yml)",
        "local_faithfulness (local.yml)",
    ]
    assert [pair["difference"]["value"] for pair in found["comparisons"]] == [0, 0]
    assert judge.requests == asked


def test_a_metric_can_be_computed_with_no_config(cli, figures):
    rows = [row | {"human": n >= 8} for n, row in enumerate(damaged(golden(24), 8))]
    Path("labels.json").write_text(json.dumps(rows))
    assert (
        figures("labels.json", "--metric", "string_present")["metrics"]["string_present"]["agreement"][
            "value"
        ]
        == 1
    )


def test_a_follow_up_has_its_earlier_turns_and_a_row_of_means_is_left_out(tmp_path):
    turns = [("c", "When?", "At ten.", ""), ("c", "And Sundays?", "Never.", "1"), ("", "Average", "", "1")]
    names = ("conversation_id", "question", "response", "label")
    path = write_csv([dict(zip(names, turn, strict=True)) for turn in turns], str(tmp_path / "a.csv"))
    [row] = read_sample(DatasetSettings(path=path), FileOptions()).rows
    assert [turn.content for turn in row.sent_history] == ["When?", "At ten."]


def test_the_rows_of_rows_csv_are_judged_as_in_the_run_so_no_call_is_new(project, judge, figures):
    rows = [row | {"conversation_id": "c"} for row in golden(4)]
    rows[1] |= {"other_references": ["It burns fourteen litres."]}
    rows[2] |= {"expect": "refusal"}
    result = project.write(judge, rows, metrics=["correctness"], target=project.application(rows)).run()
    with Path(".ragas/out/rows.csv").open(newline="", encoding="utf-8-sig") as file:
        labelled = [row | {"label": n % 2} for n, row in enumerate(csv.DictReader(file))]
    asked = judge.requests

    found = figures(write_csv(labelled[:0:-1]), "--config", "ragas.yml")["metrics"]

    assert result.rows[3].sent_history
    assert judge.requests == asked
    assert found["correctness (ragas.yml)"] == found["correctness"]


@pytest.fixture
def labelled(project):
    project.set_rows([row | {"label": n >= 8} for n, row in enumerate(damaged(golden(30), 8))])
    return "golden.jsonl"


@pytest.mark.parametrize(
    ("budget", "said"), [({"max_calls": 9}, "Nothing was spent"), ({"max_cost": 1}, "judge.price")]
)
def test_a_budget_that_cannot_be_kept_is_refused_before_any_call(project, judge, labelled, budget, said):
    done = project.write(judge, metrics=["faithfulness"], budget=budget).cli("calibrate", labelled)

    assert (done.exit_code, said in done.output, judge.requests) == (2, True, 0)


def test_a_judge_that_fails_on_some_rows_gets_a_figure_whatever_the_gate_would_say(project, judge, labelled):
    judge.on_chat = lambda body: (
        completion(body, ["No."]) if re.search(r"L2[0-4]x", prompt_of(body)) else None
    )
    settings = {"target": {"command": "exit 1"}, "resources": {"latency": {"max": 1}}}
    project.write(judge, metrics={"faithfulness": {"min": 0.99}, "mrr": None}, **settings)

    done = project.cli("calibrate", labelled)

    assert done.exit_code == 0, done.output
    assert "faithfulness: AUROC 1.00" in done.output and "faithfulness has no score for 5 rows" in done.output
    assert "mrr was left out" in done.output
    assert len([body for body in judge.chat_requests if "L1x" in prompt_of(body)]) == 2


def test_a_python_metric_that_raises_shows_its_traceback(project, judge, labelled):
    Path("own.py").write_text("def score(row):\n    raise ValueError('no such index')\n")

    done = project.write(judge, metrics={"own": {"python": "own:score"}}).cli("calibrate", labelled)

    assert (done.exit_code, "ValueError: no such index" in done.output) == (2, True)


def test_the_template_of_the_comment_is_not_needed(project, judge, labelled):
    project.write(judge, metrics=["exact_match"], report={"template": "elsewhere.md.j2"})

    assert project.cli("calibrate", labelled).exit_code == 0


def test_an_interrupt_does_not_exit_as_a_blocked_change(project, judge, labelled):
    def interrupt(_):
        if len(judge.chat_requests) == 1:
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    judge.on_chat = interrupt
    project.write(judge, judge_settings={"concurrency": 1}, metrics=["faithfulness"])

    done = project.cli("calibrate", labelled)

    assert (done.exit_code, "cancelled" in done.output) == (2, True)
