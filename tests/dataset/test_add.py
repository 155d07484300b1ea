"""`ragas-action add`, and writing a new dataset."""

import json
import subprocess
import sys
from pathlib import Path

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ragas_action.dataset import write_dataset
from ragas_action.dataset.logs import read_log
from tests.dataset.files import csv_of, jsonl, load, pairs, refusal

ASKED = 'Is "Åre, Sweden" open?'
OLD = [{"id": "a", "question": "When?", "ground_truth": "At nine.", "tags": ["x"]}]
CHAT = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": ASKED}]


def add(cli, golden, *args, questions=("when", ASKED, f"{ASKED}!"), dataset=""):
    Path("ragas.yml").write_text(
        f"dataset: {{path: {golden}, {dataset}}}\ntarget: {{file: answers.jsonl}}\nmetrics: [exact_match]"
    )
    Path("log.jsonl").write_text(jsonl(*({"query": q, "answer": "I don't know."} for q in questions)))
    return cli("add", "log.jsonl", *args)


@pytest.mark.parametrize("ending", ["jsonl", "json", "yaml", "csv", "tsv", "xlsx", "parquet"])
def test_new_questions_are_added_once_in_the_files_own_format_and_with_no_reference(cli, ending):
    write_dataset(path := Path(f"set.{ending}"), OLD)
    done = add(cli, path, "--tag", "production")
    assert "Added 1 question" in done.stdout, done.stderr
    dataset = load(path.name)
    assert pairs(dataset) == [("When?", "At nine."), (ASKED, None)]
    assert (dataset.rows[1].tags, dataset.columns["user_input"]) == (["production"], "question")
    after = path.read_bytes()
    assert "Added 0 questions" in add(cli, path).stdout
    assert path.read_bytes() == after


@pytest.mark.parametrize(
    ("name", "before", "new", "rest"),
    [
        ("a.csv", "\ufeffTitle\r\nid;Question;Answer\r\n007;When?;Nine", "\r\n008;Why?;\r\n", ""),
        ("a.jsonl", '{"inputs": {"question": "When?"}}\n', '{"inputs": {"question": "Why?"}}\n', ""),
        (
            "a.json",
            '{"rows": [\n  {\n    "query": "When?"\n  }',
            ',\n  {\n    "query": "Why?"\n  }',
            '\n], "v": 1.10}',
        ),
        (
            "a.yml",
            "# Ours\ntests:\n  - vars: {query: 'When?'}\n",
            "  - vars:\n      query: Why?\n",
            "# More\nv: 1\n",
        ),
        ("a.yml", "- turns:\n  - query: When?", "\n- turns:\n  - query: Why?\n", ""),
        (
            "a.jsonl",
            '{"conversationTurns": [{"prompt": {"content": [{"text": "When?"}]}}]}\n',
            '{"conversationTurns": [{"prompt": {"content": [{"text": "Why?"}]}}]}\n',
            "",
        ),
    ],
)
def test_the_rest_of_a_text_file_stays_byte_for_byte(cli, name, before, new, rest):
    Path(name).write_bytes((before + rest).encode())
    done = add(cli, name, questions=["Why?"])
    assert Path(name).read_bytes().decode() == before + new + rest, done.stderr


@pytest.mark.parametrize(
    ("name", "text", "dataset"),
    [
        ("a.json", '{"question": ["When?"], "reference": ["Nine"]}', ""),
        ("a.json", '{"a": {"question": "When?"}}', ""),
        ("a.yml", "[{question: 'When?'}]", ""),
        ("a.csv", "question\nWhen?\n", "encoding: ascii"),
    ],
)
def test_a_file_that_cannot_take_the_rows_is_left_as_it_was(cli, name, text, dataset):
    Path(name).write_text(text)
    done = add(cli, name, dataset=dataset)
    assert (done.exit_code, Path(name).read_text()) == (2, text)
    assert "Nothing was added" in done.stderr
    assert not list(Path().glob(".a.*"))
    assert json.loads(add(cli, name, "--dry-run", dataset=dataset).stdout)["question"] == ASKED


def test_a_question_never_becomes_a_formula_and_formulas_are_never_lost(cli):
    for name in ("a.csv", "a.xlsx"):
        write_dataset(Path(name), OLD)
        add(cli, name, questions=["=1+1"])
        assert "Added 0" in add(cli, name, questions=["=1+1"]).stdout
    assert ",'=1+1," in Path("a.csv").read_text()
    book = openpyxl.load_workbook("a.xlsx")
    assert book.active["B3"].data_type == "s"
    book.create_sheet()["A1"] = "=1+1"
    book.save("a.xlsx")
    assert "saving would lose" in add(cli, "a.xlsx").stderr


@pytest.mark.parametrize(
    "row",
    [
        {"vars": {"query": "When?"}, "assert": [{"type": "factuality", "value": "At nine."}]},
        {"inputs": {"question": "When?", "ground_truths": ["At nine."]}},
    ],
)
def test_a_logged_reference_is_nested_as_the_files_own_are(cli, row):
    Path("a.jsonl").write_text(old := jsonl(row))
    Path("log.jsonl").write_text(jsonl({"input": "Why?", "expected_output": "So."}))
    cli("add", "log.jsonl", "--dataset", "a.jsonl")
    assert Path("a.jsonl").read_text() == old + old.replace("When?", "Why?").replace("At nine.", "So.")


def test_the_most_asked_come_first_and_the_limit_of_a_run_hides_no_known_question(cli):
    write_dataset(Path("a.jsonl"), [{"question": "a"}, {"question": "b"}])
    add(cli, "a.jsonl", "--limit", "1", questions="bbbcdd", dataset="limit: 1")
    assert [row.user_input for row in load("a.jsonl").rows] == ["a", "b", "d"]


def test_a_follow_up_keeps_its_history_or_is_left_out(cli):
    turns = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Go on."}, *CHAT]
    for name in ("a.jsonl", "a.csv"):
        write_dataset(Path(name), OLD)
        done = add(cli, name, questions=[turns])
    assert "Skipped 1 follow-up question" in done.stdout
    assert [turn.content for turn in load("a.jsonl").rows[1].history] == ["Hi", "Go on."]


def span(trace, parent, start, **attributes):
    pairs = [
        {"key": key.replace("__", "."), "value": {"stringValue": text}} for key, text in attributes.items()
    ]
    return {
        "traceId": trace,
        "spanId": start,
        "parentSpanId": parent,
        "startTimeUnixNano": start,
        "attributes": pairs,
    }


def otlp(*spans):
    return jsonl(*({"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]} for span in spans))


STUFFED = json.dumps([{"role": "user", "parts": [{"type": "text", "content": "Context: ..."}]}])
HUMAN = {"lc": 1, "type": "constructor", "id": ["langchain", "HumanMessage"], "kwargs": {"content": ASKED}}
EXPORTS = {
    "own.log": f'Started\n12:00 INFO {json.dumps({"message": "ask", "question": ASKED})}\n{{"question": "cu',
    "langfuse.csv": csv_of(
        ["id", "input", "output"], ["t", json.dumps({"args": [ASKED], "kwargs": {}}), "x"]
    ),
    "langfuse.json": json.dumps(
        {
            "trace": {"id": "t", "input": json.dumps(ASKED)},
            "observations": [{"traceId": "t", "input": "inner"}],
        }
    ),
    "observations.jsonl": jsonl(
        {"trace_id": "t", "parent_observation_id": "o", "input": "inner"},
        {"trace_id": "t", "parent_observation_id": "", "input": json.dumps(CHAT)},
    ),
    "langsmith.jsonl": jsonl(
        {"trace_id": "t", "parent_run_id": "t", "inputs": {"query": "inner"}},
        {"trace_id": "t", "inputs": {"messages": [[HUMAN]]}, "outputs": {"answer": "x"}},
    ),
    "otlp.jsonl": otlp(
        span("t", "1", "3", gen_ai__input__messages=STUFFED),
        span("t", "1", "2", input__value=ASKED),
        span("t", "", "1", url__query="a=1"),
    ),
    "openllmetry.json": otlp(
        span("t", "", "1", gen_ai__prompt__0__role="user", gen_ai__prompt__0__content=ASKED)
    ),
}


@pytest.mark.parametrize("name", EXPORTS)
def test_a_trace_gives_the_one_question_that_the_user_asked(name):
    Path(name).write_text(EXPORTS[name])
    assert [(q.question, q.history, q.reference) for q in read_log(Path(name), {}).questions] == [
        (ASKED, [], None)
    ]


def test_only_a_field_that_names_a_right_answer_is_the_reference():
    Path("a.jsonl").write_text(jsonl({"input": "q", "expectedOutput": {"answer": "g"}, "x": {"y": "z"}}))
    assert read_log(Path("a.jsonl"), {}).questions[0].reference == "g"
    assert read_log(Path("a.jsonl"), {"user_input": "x.y"}).questions[0].question == "z"


KEYS = st.sampled_from(["input", "role", "content", "attributes", "key", "value", "values", "id", "trace_id"])
VALUES = st.recursive(
    st.none() | st.integers() | st.sampled_from(["user", "[", '{"', ""]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
)


@settings(max_examples=60, derandomize=True)
@given(VALUES)
def test_no_odd_record_hides_the_others(tmp_path_factory, value):
    path = tmp_path_factory.getbasetemp() / "odd.jsonl"
    path.write_text(jsonl(value, {"question": "q"}))
    assert "q" in [asked.question for asked in read_log(path, {}).questions]


def test_a_log_can_start_a_golden_set(cli):
    assert add(cli, "evals/new.csv").exit_code == 0
    assert pairs(load("evals/new.csv")) == [(ASKED, None), ("when", None)]


def asked_in(*records, **columns):
    Path("log.jsonl").write_text(jsonl(*records))
    return [(each.question, len(each.history)) for each in read_log(Path("log.jsonl"), columns).questions]


@pytest.mark.parametrize("is_otlp", [False, True])
def test_the_log_events_of_a_model_call_give_the_users_last_message(is_otlp):
    def event(name, text, trace="a1"):
        if not is_otlp:
            return {
                "body": {"content": text},
                "attributes": {"event.name": name},
                "trace_id": trace,
                "span_id": trace,
            }
        body = {"kvlistValue": {"values": [{"key": "content", "value": {"stringValue": text}}]}}
        return {"logRecords": [{"eventName": name, "body": body, "traceId": trace, "spanId": trace}]}

    turns = [("system", "Be brief."), ("user", "First?"), ("assistant", "Six."), ("user", "Last?")]
    events = [event(f"gen_ai.{role}.message", text) for role, text in turns]
    events.insert(2, event("gen_ai.user.message", "Other?", "b2"))
    assert asked_in(*events, event("gen_ai.choice", "Ten.")) == [("Last?", 2), ("Other?", 0)]


def test_an_id_or_a_placeholder_is_not_taken_for_the_question():
    calls = [
        (["user-42", "refunds"], {}),
        (["alice", "Why?"], {}),
        (["u_1"], {"said": "How so"}),
        (["u_1"], {}),
    ]
    traces = [{"input": {"args": args, "kwargs": kwargs}} for args, kwargs in calls]
    hidden = {"attributes": {"input.value": "__REDACTED__"}}
    assert asked_in(*traces, hidden) == [("refunds", 0), ("Why?", 0), ("How so", 0)]
    doubtful = {"input": {"args": ["Be brief", "Tell me more"]}}
    assert "input.args.1" in refusal(asked_in, doubtful)
    assert asked_in(doubtful, user_input="input.args.1") == [("Tell me more", 0)]


def test_adds_at_once_lose_no_row_and_clear_what_a_killed_one_left():
    write_dataset(Path("a.jsonl"), [{"question": f"Old {number}?"} for number in range(2000)])
    Path(".a.jsonl.partial").write_text("cut off")
    for name in "xy":
        Path(f"{name}.log").write_text(jsonl({"query": f"New {name}?"}))
    command = [sys.executable, "-m", "ragas_action", "add", "--dataset", "a.jsonl"]
    assert [add.wait() for add in [subprocess.Popen([*command, f"{name}.log"]) for name in "xy"]] == [0, 0]
    assert sorted(row.user_input for row in load("a.jsonl").rows[2000:]) == ["New x?", "New y?"]
    assert not list(Path().glob(".a.*"))


def test_a_log_with_a_line_for_each_message_gives_only_what_users_wrote():
    said = [("user", ASKED), ("Assistant", "It is."), ("user", "redacted-by-gateway")]
    Path("log.csv").write_text(csv_of(("role", "content"), *said))
    log = read_log(Path("log.csv"), {"user_input": "content"})
    assert [logged.question for logged in log.questions] == [ASKED]
