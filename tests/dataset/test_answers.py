from pathlib import Path

import pytest

from ragas_action.dataset import AnswerRecord, load_answers, parse_answer
from ragas_action.rows import Answer
from tests.dataset.files import refusal

ANSWER = Answer(response="r", retrieved_contexts=["p"])


@pytest.mark.parametrize(
    "reply",
    [
        {"id": "q1", "response": "r", "answer": "other", "retrieved_contexts": ["p"], "context": "other"},
        {"input": "q", "answer": "r", "context": [{"page_content": "p", "metadata": {}}]},
        {"result": "r", "source_documents": [{"page_content": "p"}]},
        {"Output": {"content": "r"}, "retrievalContext": "p"},
    ],
)
def test_a_reply_may_use_any_conventional_names(reply):
    answer = parse_answer(reply)
    assert (answer.response, answer.retrieved_contexts) == ("r", ["p"])


def test_null_is_an_empty_answer_and_a_missing_key_is_none():
    assert parse_answer({"response": None}) == Answer(response="")


@pytest.mark.parametrize(
    "reply",
    [
        {"response": {"secret": "secret"}},
        {"response": ["secret", "secret"]},
        {"contexts": "['secret"},
        {"contexts": [{"secret": "secret"}]},
        {"tool_calls": [{"name": "secret", "args": "secret"}]},
        {"messages": [{"role": "secret", "content": "secret"}]},
    ],
)
def test_a_refusal_never_quotes_the_application(reply):
    assert "secret" not in refusal(parse_answer, reply)


def test_in_a_file_of_answers_answer_is_the_response():
    Path("a.csv").write_text("question,answer\nq,r\n")
    Path("b.jsonl").write_text('{"id": 7, "answer": "r", "context": ["p"], "critical": "?"}')
    assert load_answers(Path("a.csv")) == [AnswerRecord(None, "q", Answer(response="r"))]
    assert load_answers(Path("b.jsonl")) == [AnswerRecord("7", None, ANSWER)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("answer\nr", "none of the columns 'id', 'user_input'"),
        ("id,reply\n1,r", "none of the columns 'response'"),
        ("id,answer\n1,r\n1,s", "already that of line 2"),
        ("id,answer", "holds no answers"),
    ],
)
def test_a_file_that_cannot_be_matched_to_rows_is_refused(text, message):
    Path("a.csv").write_text(text)
    assert message in refusal(load_answers, Path("a.csv"))


def test_an_answer_that_lists_its_searches_is_still_one_answer():
    Path("a.jsonl").write_text('{"id": 1, "response": "r", "searches": [{"query": "a"}, {"query": "b"}]}')
    assert [record.id for record in load_answers(Path("a.jsonl"))] == ["1"]
