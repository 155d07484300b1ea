"""Checks, histories, conversations, expected tools, and what an answer costs."""

from pathlib import Path

import pytest

from ragas_action.dataset import load_answers, parse_answer
from ragas_action.dataset.json_path import follow
from ragas_action.rows import Message, TokenUsage, ToolCall
from tests.dataset.files import csv_of, jsonl, load, load_rows, refusal

EARLIER = [Message(type="human", content="Hi"), Message(type="ai", content="Go on.")]
USAGE = TokenUsage(input_tokens=10, output_tokens=2)


def test_a_check_is_one_text_or_a_list_and_is_no_extra_column():
    header = ["question", "Must contain", "must_not_contain", "expect"]
    text = csv_of(header, ["a", "Oslo, Norway", '["x", "y"]', ""], ["b", "[1]", "", " Refusal"])
    assert [(r.must_contain, r.must_not_contain, r.expect, r.extra) for r in load("a.csv", text).rows] == [
        (["Oslo, Norway"], ["x", "y"], None, {}),
        (["[1]"], None, "refusal", {}),
    ]
    assert "column 'expect'" in refusal(load_rows, {"question": "q", "expect": "refusl"})


@pytest.mark.parametrize(
    "history",
    [
        [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Go on."}],
        [["Hi", "Go on."]],
        "[('human', 'Hi'), ('ai', 'Go on.')]",
        ["Hi", "Go on."],
        [{"question": "Hi", "answer": "Go on."}],
        [{"inputs": {"question": "Hi"}, "outputs": {"answer": "Go on."}}],
        "User: Hi\nAssistant: Go on.",
    ],
)
def test_a_history_is_read_as_each_tool_writes_it(history):
    row = load_rows({"question": "q", "chat_history": history}).rows[0]
    assert (row.history, row.extra) == (EARLIER, {"chat_history": history})


def test_ordinary_words_about_the_subject_stay_extra_columns():
    dataset = load_rows({"question": "q", "history": "Smoker, 54.", "cost": 12})
    assert dataset.rows[0].extra == {"history": "Smoker, 54.", "cost": 12}
    assert "No built-in metric reads 'history'" in dataset.notes[0]


def test_a_conversation_is_the_default_group():
    rows = load_rows(
        {"question": "a", "conversation_id": 7},
        {"question": "b", "conversation_id": 7, "group": "g"},
        {"id": "c", "turns": [{"question": "c"}]},
    ).rows
    assert [(row.conversation_id, row.group) for row in rows] == [("7", "7"), ("7", "g"), ("c", "c")]


@pytest.mark.parametrize("tools", [["find"], "find", [{"name": "find", "input_parameters": None}]])
def test_a_tool_may_be_expected_by_name_alone(tools):
    row = load_rows({"input": "q", "expected_tools": tools, "tools_called": tools}).rows[0]
    assert row.reference_tool_calls == [ToolCall(name="find", args=None)]
    assert row.tool_calls == [ToolCall(name="find", args={})]


@pytest.mark.parametrize(
    "spent",
    [
        {"usage": {"input_tokens": 10, "output_tokens": 2}},
        {"usage": {"prompt_tokens": 10, "completion_tokens": 2, "total_tokens": 12, "details": {}}},
        {"usage": [{"input_tokens": 5, "output_tokens": 1}] * 2},
        {"usageMetadata": {"promptTokenCount": 10, "candidatesTokenCount": 1, "totalTokenCount": 12}},
        {"input_tokens": 10, "output_tokens": "2"},
    ],
)
def test_usage_and_cost_are_read_from_a_reply_a_file_and_a_dataset(spent):
    record = {"id": "1", "response": "r", "cost": 0, "model": "m"} | spent
    Path("a.jsonl").write_text(jsonl(record))
    for answer in (parse_answer(record), load_answers(Path("a.jsonl"))[0].answer):
        assert (answer.usage, answer.cost, answer.answer_extra) == (USAGE, 0, {"model": "m"})
    assert load("a.jsonl").rows[0].usage == USAGE


def test_a_cost_may_have_a_decimal_comma_unless_it_could_mark_thousands():
    text = "question;response;cost\na;r;0,002\nb;r;1,25\n"
    assert [row.cost for row in load("a.csv", text).rows] == [0.002, 1.25]
    assert "line 4, column 'cost': This comma could mark" in refusal(load, "a.csv", text + "c;r;1,250\n")


def test_a_reply_keeps_what_only_shares_a_name_with_usage():
    answer = parse_answer({"response": "r", "usage": "Twice a day."})
    assert (answer.usage, answer.answer_extra) == (None, {"usage": "Twice a day."})


def test_a_path_reaches_into_lists_and_a_typo_is_never_an_empty_list():
    reply = {"a": [{"b": [{"c": 1}, {"c": 2}]}, {"b": [{"c": 3}]}]}
    assert follow("$.a[*].b[*].c", reply) == [1, 2, 3]
    assert follow("a.-1.b.c", reply) == [3]
    for typo in ("a[*].x", "a.x", "a.2", "x"):
        with pytest.raises(LookupError):
            follow(typo, reply)


def test_a_recorded_follow_up_has_the_turns_before_it():
    turns = [("1", "Hi", "Go on."), ("2", "Other", "x"), ("1", "When?", "At ten.")]
    rows = load("a.csv", csv_of(["conversation_id", "question", "response"], *turns)).rows
    assert [row.sent_history for row in rows] == [None, None, EARLIER]
