import json
import re
import subprocess
from pathlib import Path

import pytest
import yaml

from ragas_action.dataset import load_dataset
from ragas_action.project import load_project, locate
from tests.dataset.files import jsonl
from tests.standins.judge import Judge

WORKFLOW = Path(".github/workflows/ragas.yml")
ANSWER = ["correctness", "faithfulness"]
DEFAULT = [*ANSWER, "context_recall"]
RANKING = ["mrr", "ndcg"]
ANSWERED = {
    "question": "Where?",
    "reference": "In Oslo.",
    "response": "In Oslo.",
    "retrieved_contexts": ["In Oslo."],
}
RUBRIC = {"rubrics": {"score1_description": "Bad.", "score5_description": "Good."}}
TALK = [{"role": "user", "content": "a"}, {"role": "assistant", "content": "b"}]


def config():
    return load_project(locate("ragas.yml")).config


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


def run(cli):
    with Judge() as judge:
        return cli("run", env={"OPENAI_BASE_URL": judge.url, "OPENAI_API_KEY": "test-key"})


def test_in_an_empty_folder_init_writes_a_starter_that_runs(cli):
    assert cli("init").exit_code == 0
    assert Path("ragas.yml").read_text().startswith("# yaml-language-server: $schema=https://")
    example = Path(__file__).parents[2] / "examples/workflows/basic.yml"
    assert yaml.safe_load(WORKFLOW.read_text()) == yaml.safe_load(example.read_text())
    assert run(cli).exit_code == 0
    assert list(json.loads(Path(".ragas/out/result.json").read_text())["metrics"]) == DEFAULT


def test_a_set_with_no_answers_is_never_green_until_its_target_is_filled_in(cli):
    write("qa.csv", "Question,Answer\nWhere is the shop?,The shop is in Oslo.\n")
    assert "ragas_target.py" in cli("init", "qa.csv").stdout
    assert run(cli).exit_code == 2
    write(
        "ragas_target.py",
        "def answer(question):\n    return 'The shop is in Oslo.', ['The shop is in Oslo.']",
    )
    assert run(cli).exit_code == 0


@pytest.mark.parametrize(
    ("row", "gated", "reported", "has_target"),
    [
        ({"question": "q"}, ["faithfulness", "nv_context_relevance"], [], True),
        ({"question": "q", "reference": "g", "response": "", "contexts": []}, DEFAULT, [], True),
        (
            {"question": "q", "contexts": ["p"], "ground_truth": "g", "evolution_type": "simple"},
            [*ANSWER, "passage_recall"],
            RANKING,
            True,
        ),
        ({"query": "q", "relevant_ids": [1]}, ["faithfulness", "id_based_context_recall"], RANKING, True),
        (
            {"query": "q", "relevant_ids": [1], "retrieved_ids": [2]},
            ["id_based_context_recall", *RANKING],
            [],
            False,
        ),
        ({"question": "q", "response": "r"}, ["answer_relevancy"], [], False),
        ({"question": "q", "response": "r", "truth": "g"}, ["correctness"], [], False),
        ({"question": "q", "contexts": ["p"], "truth": "g"}, ["context_recall"], [], False),
        (ANSWERED | RUBRIC, [*ANSWER, "instance_specific_rubrics", "context_recall"], [], False),
        ({"input": "q", "expected_tools": [{"name": "f"}]}, ["tool_call_accuracy"], [], True),
        ({"turns": TALK, "expected_outcome": "g"}, ["agent_goal_accuracy"], [], False),
        ({"turns": TALK, "reference_topics": ["t"]}, ["topic_adherence"], [], False),
        ({"turns": TALK}, ["agent_goal_accuracy_without_reference"], [], False),
        ({"turns": TALK[:1], "response": "r", "truth": "g"}, ["correctness"], [], False),
    ],
)
def test_the_metrics_fit_the_columns(cli, row, gated, reported, has_target):
    write("my set: v1.jsonl", jsonl(row))
    cli("init", "my set: v1.jsonl")
    gates = {name: settings.gate for name, settings in config().metrics.items()}
    assert gates == dict.fromkeys(gated, True) | dict.fromkeys(reported, False)
    assert (config().target is not None) == has_target
    assert cli("check").exit_code == 0


@pytest.mark.parametrize(
    "columns",
    [
        {},
        RUBRIC | {"expect": "answer"},
        RUBRIC | {"reference": ["In Oslo.", "In Norway."]},
        {"reference": ["In Oslo.", "In Norway.", "Up north."]},
        RUBRIC
        | {"reference_topics": ["shops"], "tool_calls": [{"name": "f"}], "reference_tool_calls": ["f"]},
    ],
)
def test_a_new_row_costs_at_most_five_judge_calls(cli, judge, columns):
    write("qa.jsonl", jsonl(ANSWERED | columns))
    cli("init")
    assert list(config().metrics)[:2] == ANSWER
    assert cli("run", env={"OPENAI_BASE_URL": judge.url, "OPENAI_API_KEY": "test-key"}).exit_code == 0
    assert 3 <= judge.requests <= 5


def test_columns_keep_their_meaning_once_a_target_is_added(cli):
    write("a.csv", "Frage;answer;context\nq;r;p\n")
    cli("init", Path("a.csv").absolute(), "--columns", "user_input=Frage")
    assert config().dataset.path == "a.csv"
    columns = load_dataset(config().dataset, Path(), has_target=True).columns
    assert columns == {"user_input": "Frage", "response": "answer", "retrieved_contexts": "context"}


def test_nothing_is_replaced_without_force(cli):
    write(WORKFLOW, "mine")
    done = cli("init")
    assert (done.exit_code, WORKFLOW.read_text()) == (2, "mine")
    assert "--force" in done.stderr
    assert [path.name for path in Path().iterdir()] == [".github"]
    cli("init", "--force")
    write("evals/golden.jsonl", mine := jsonl({"question": "Mine?"}))
    write("ragas_target.py", "mine")
    assert cli("init", "--force").exit_code == 0
    assert (Path("evals/golden.jsonl").read_text(), Path("ragas_target.py").read_text()) == (mine, "mine")


def test_an_obvious_dataset_is_found_and_two_are_a_doubt(cli):
    for path in ("tests/eval/set.jsonl", "tests/eval/results.jsonl", "node_modules/x/golden.jsonl"):
        write(path, jsonl({"question": "q"}))
    write("tests/eval/settings.json", '{"k": 5}')
    cli("init")
    assert config().dataset.path == "tests/eval/set.jsonl"
    write("qa.csv", "question\nq")
    cli("init", "--force")
    assert config().dataset.path == "tests/eval/set.jsonl"
    Path("ragas.yml").unlink()
    assert "'qa.csv', 'tests/eval/set.jsonl'" in cli("init", "--force").stderr


def test_in_a_folder_of_a_repository_the_workflow_names_the_config_the_branch_and_the_install(
    cli, monkeypatch
):
    subprocess.run(["git", "init", "-q", "-b", "trunk"], check=True)
    write("bot/requirements.txt", "")
    monkeypatch.chdir("bot")
    cli("init")
    workflow = yaml.safe_load(Path("../.github/workflows/ragas-bot.yml").read_text())
    *_, install, action = workflow["jobs"]["check"]["steps"]
    assert workflow[True]["push"] == {"branches": ["trunk"]}  # YAML 1.1 reads `on` as true
    assert install == {"run": "pip install -r requirements.txt", "working-directory": "bot"}
    assert action["with"] == {"config": "bot/ragas.yml"}


def test_with_the_local_judge_nothing_asks_for_a_key(cli):
    write("qa.csv", "question,reference\nq,g\n")
    assert "--judge local" in cli("init").stdout
    assert "OPENAI" not in cli("init", "--force", "--judge", "local").stdout + WORKFLOW.read_text()
    assert config().judge.provider == "local"
    assert list(config().metrics) == ["rouge_score", "local_faithfulness", "local_context_recall"]
    assert config().metrics["rouge_score"].model_extra == {"mode": "recall"}


def test_a_target_is_replayed_and_a_command_is_kept_running(cli):
    write("qa.csv", "question\nq\n")
    write("package.json", "{}")
    cli("init")
    assert (config().target.replay, config().target.line_by_line) == (True, True)


def test_with_documents_and_no_golden_set_init_points_to_generate(cli):
    write("docs/shop.md", "The shop is in Oslo.")
    assert "ragas-action generate docs" in cli("init").stdout


def test_the_columns_that_init_spells_out_do_not_hide_the_others(cli):
    write("qa.yml", "- vars: {query: q, context: p}\n")
    cli("init")
    assert load_dataset(config().dataset, Path(), has_target=True).rows[0].user_input == "q"


def test_a_config_that_names_only_a_judge_is_completed_and_force_keeps_that_judge(cli):
    write(
        "ragas.yml", mine := "# Ours\njudge: {provider: anthropic, model: haiku}\nbudget: {max_calls: 200}\n"
    )
    write("qa.csv", "question,reference\nq,g\n")
    assert cli("init").exit_code == 0
    assert mine in Path("ragas.yml").read_text()
    assert cli("init").exit_code == 2
    assert cli("init", "--force").exit_code == 0
    assert (config().judge.model, config().budget.max_calls, config().dataset.path) == (
        "haiku",
        200,
        "qa.csv",
    )
    assert "secrets.ANTHROPIC_API_KEY" in WORKFLOW.read_text()


@pytest.mark.parametrize(
    ("quote", "documents"), [("The shop is in Oslo, by the harbour.", ["kb/"]), ("Another text.", ["docs/"])]
)
def test_the_documents_are_those_that_the_rows_quote_or_else_a_folder_with_a_usual_name(
    cli, quote, documents
):
    write("docs/setup.md", "How to build this project.")
    write("kb/shop/place.md", "# The shop\n\nThe shop is in Oslo, by the harbour.")
    write("golden.jsonl", json.dumps(ANSWERED | {"reference_contexts": [quote]}))

    assert cli("init").exit_code == 0

    assert config().documents == documents


@pytest.mark.parametrize(
    ("judge", "secret", "advice"),
    [
        ("{model: m, url: 'http://localhost:11434'}", None, "a runner can reach `judge.url`"),
        (
            "{model: m, url: 'https://gateway.test', api_key_env: GATEWAY_KEY}",
            "GATEWAY_KEY",
            "Set GATEWAY_KEY",
        ),
        ("{model: m, provider: azure}", "AZURE_OPENAI_API_KEY", "Set AZURE_OPENAI_API_KEY"),
        ("{model: m, provider: bedrock}", None, "Sign in to AWS"),
    ],
)
def test_the_advice_and_the_workflow_ask_only_for_the_key_that_the_judge_needs(cli, judge, secret, advice):
    Path("ragas.yml").write_text(f"# Ours\njudge: {judge}\n", "utf-16")  # as PowerShell saves it

    said = cli("init").stdout

    assert advice in said and "Set OPENAI_API_KEY" not in said
    assert set(re.findall(r"secrets\.(\w+)", WORKFLOW.read_text())) == ({secret} if secret else set())
    assert "# Ours" in Path("ragas.yml").read_text()
