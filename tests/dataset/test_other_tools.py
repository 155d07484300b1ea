"""Files as other tools write them."""

import json
from pathlib import Path

import pytest

from ragas_action.dataset import parse_answer, sendable_columns
from tests.dataset.files import csv_of, jsonl, load, load_rows, pairs

PASSAGE = "The shop opens at nine, in Oslo."


def text(value):
    return {"content": [{"text": value}]}


@pytest.mark.parametrize("has_target", [False, True])
def test_squad_gives_a_row_for_each_question_with_its_passage(has_target):
    questions = [
        {"id": "a", "question": "When?", "answers": [{"text": "nine"}, {"text": "at nine"}]},
        {"id": "b", "question": "Who?", "answers": [], "is_impossible": True, "plausible_answers": ["x"]},
    ]
    paragraphs = [{"context": "Unused.", "qas": []}, {"context": PASSAGE, "qas": questions}]
    data = {"version": "2", "data": [{"title": "Shop", "paragraphs": paragraphs}]}
    first, second = load("a.json", json.dumps(data), has_target=has_target).rows
    assert (first.id, first.reference, first.other_references) == ("a", "nine", ["at nine"])
    assert (first.reference_contexts, first.response, first.conversation_id) == ([PASSAGE], None, None)
    assert (second.expect, sendable_columns(second)) == ("refusal", {"title": "Shop"})


def test_squad_as_hugging_face_flattens_it():
    answers = {"text": ["nine"], "answer_start": [18]}
    in_csv = load("a.csv", csv_of(["question", "context", "answers"], ["When?", PASSAGE, repr(answers)]))
    for dataset in (in_csv, load_rows({"question": "When?", "context": PASSAGE, "answers": answers})):
        assert (pairs(dataset), sendable_columns(dataset.rows[0])) == ([("When?", "nine")], {})


def test_llamaindex_joins_its_queries_to_its_corpus():
    data = {"queries": {"1": "When?", "2": "Who?"}, "corpus": {"n": PASSAGE}, "relevant_docs": {"1": ["n"]}}
    rows = load("a.json", json.dumps(data | {"mode": "text"})).rows
    assert [(row.user_input, row.reference_context_ids, row.reference_contexts) for row in rows] == [
        ("When?", ["n"], [PASSAGE]),
        ("Who?", None, None),
    ]


BEDROCK_OUTPUT = {"text": "r", "retrievedPassages": {"retrievalResults": [{"content": {"text": "p"}}]}}


@pytest.mark.parametrize(
    "row",
    [
        {
            "conversationTurns": [
                {"prompt": text("q"), "referenceResponses": [text("g")], "output": BEDROCK_OUTPUT}
            ]
        },
        {"prompt": "q", "referenceResponse": "g", "modelResponses": [{"response": "r"}], "contexts": ["p"]},
        {"questions": "q", "true_answers": "g", "predicted_answers": "r", "retrieved_docs": ["p"]},
        {"inputs.query": "q", "inputs.ground_truth": "g", "outputs.response": "r", "outputs.context": "p"},
        {
            "inputs": {"question": "q"},
            "reference_outputs": {"answer": "g"},
            "outputs": {"answer": "r", "contexts": ["p"]},
        },
        {
            "input": '{"query": "q"}',
            "expectedOutput": '{"answer": "g"}',
            "response": '{"text": "r", "context": "p"}',
        },
    ],
)
@pytest.mark.parametrize("lines", [1, 2])
def test_every_field_is_found_however_many_lines_the_file_has(row, lines):
    rows = load_rows(*[row] * lines).rows
    found = [(r.user_input, r.reference, r.response, r.retrieved_contexts, sendable_columns(r)) for r in rows]
    assert found == [("q", "g", "r", ["p"], {})] * lines


@pytest.mark.parametrize("name", ["a.json", "a.jsonl"])
def test_a_langsmith_example_keeps_its_other_inputs_and_hides_its_other_outputs(name):
    example = {"inputs": {"question": "q", "lang": "en"}, "outputs": {"answer": "g", "page": 3}}
    dataset = load(name, jsonl(example), has_target=True)
    assert (pairs(dataset), sendable_columns(dataset.rows[0])) == ([("q", "g")], {"inputs.lang": "en"})
    assert dataset.rows[0].extra["outputs.page"] == 3
    assert pairs(load("a.csv", "input_question,output_answer\nq,g\n")) == [("q", "g")]


def test_a_mapping_reaches_into_an_object_that_is_opened():
    row = {"inputs": {"question": "q", "asked": [{"text": "x"}]}}
    assert load_rows(row, columns={"user_input": "inputs.asked[0].text"}).rows[0].user_input == "x"


@pytest.mark.parametrize(
    "trace",
    [
        {"input": "q", "output": "I don't know.", "timestamp": "2025-01-01", "sessionId": None},
        {"inputs": {"question": "q"}, "outputs": {"answer": "I don't know."}, "run_type": "chain"},
        {"question": "q", "answer": "I don't know.", "latency_ms": 80},
    ],
)
def test_the_output_of_a_trace_is_never_the_truth(trace):
    dataset = load_rows(trace, has_target=True)
    assert (dataset.rows[0].reference, dataset.rows[0].response) == (None, "I don't know.")
    assert "seems to be a log" in dataset.notes[0]


def test_the_contexts_of_a_generated_set_are_the_right_passages():
    row = {"question": "q", "contexts": [PASSAGE], "ground_truth": "g"}
    assert load_rows(row | {"evolution_type": "simple"}).rows[0].reference_contexts == [PASSAGE]
    assert "columns: {reference_contexts: contexts}" in load_rows(row).notes[0]


PROMPTFOO = """
prompts: ["Answer {{query}}"]
providers: [{id: echo}]
tests:
  - vars: {query: When?, context: "file://shop.md", lang: en}
    assert:
      - {type: factuality, value: At nine.}
      - {type: icontains-all, value: [nine, Oslo]}
      - {type: not-contains, value: ten}
      - {type: llm-rubric, value: Is polite}
  - vars: {query: Who?, context: "file://../secret.md"}
    assert: [{type: is-refusal}]
"""


def test_promptfoo_gives_references_checks_and_the_text_of_its_files(monkeypatch):
    Path("secret.md").write_text("secret")
    Path("project").mkdir()
    monkeypatch.chdir("project")
    Path("shop.md").write_text(PASSAGE)
    dataset = load("a.yml", PROMPTFOO)
    first, second = dataset.rows
    assert (first.reference, first.reference_contexts) == ("At nine.", [PASSAGE])
    assert (first.must_contain, first.must_not_contain) == (["nine", "Oslo"], ["ten"])
    assert (second.expect, second.reference_contexts) == ("refusal", None)
    assert sendable_columns(first) == {"vars.lang": "en"}
    assert "'llm-rubric'" in dataset.notes[0]
    assert "secret.md' were left blank" in dataset.notes[1]


def test_promptfoos_csv():
    rows = load("a.csv", "query,__expected\na,Note: at nine\nb,contains: nine\nc,python: file://x.py\n").rows
    assert [(row.reference, row.must_contain) for row in rows] == [
        ("Note: at nine", None),
        (None, ["nine"]),
        (None, None),
    ]


def test_what_looks_like_a_reference_is_pointed_out_and_not_sent():
    row = {"question": "q", "sme_answer": "g", "answer_style": "short", "meta": {"gold_sql": "x", "page": 1}}
    dataset = load_rows(row, has_target=True)
    assert sendable_columns(dataset.rows[0]) == {"answer_style": "short", "meta": {"page": 1}}
    assert "columns: {reference: sme_answer}" in dataset.notes[0]


def test_the_ids_of_passages_are_not_dropped_in_silence():
    row = {"question": "q", "response": "r", "contexts": [{"doc_id": 7, "text": "p"}]}
    assert "{retrieved_context_ids: contexts.doc_id}" in load_rows(row).notes[0]
    dataset = load_rows(row, columns={"retrieved_context_ids": "contexts.doc_id"})
    assert (dataset.rows[0].retrieved_context_ids, dataset.rows[0].retrieved_contexts) == (["7"], ["p"])


def test_an_object_in_a_reply_loses_no_member():
    answer = parse_answer({"output": {"answer": "r", "contexts": ["p"], "cited": [1]}})
    assert (answer.response, answer.retrieved_contexts, answer.answer_extra) == ("r", ["p"], {"cited": [1]})


def test_ordinary_columns_are_not_mistaken_for_another_tools():
    row = {
        "question": "q",
        "answer": "g",
        "item": {"text": "A lamp"},
        "start_time": 3,
        "reference_doc": "a.pdf",
    }
    read = load_rows(row, has_target=True).rows[0]
    assert (read.reference, read.reference_contexts) == ("g", None)
    assert sendable_columns(read) == {"item": {"text": "A lamp"}, "start_time": 3}


def test_of_two_lists_of_messages_the_input_is_the_question():
    sides = {"inputs": ("user", "q"), "outputs": ("assistant", "r")}
    row = {side: {"messages": [{"role": role, "content": said}]} for side, (role, said) in sides.items()}
    assert load_rows(row).rows[0].user_input == "q"


@pytest.mark.parametrize(
    "row", [{"answer": ["g", "h"], "context": "p"}, {"answer": {"value": "g", "aliases": ["h"]}}]
)
def test_several_answers_are_references(row):
    read = load_rows({"question": "q"} | row).rows[0]
    assert (read.reference, read.other_references) == ("g", ["h"])


def test_turns_whose_messages_have_parts_are_a_conversation_with_references():
    turns = [
        {
            "userContent": {"role": "user", "parts": [{"text": asked}]},
            "finalResponse": {"parts": [{"text": said}]},
        }
        for asked, said in [("Open?", "Yes."), ("Until?", "Five.")]
    ]
    dataset = load("a.json", json.dumps({"evalCases": [{"evalId": "shop", "conversation": turns}]}))
    assert pairs(dataset) == [("Open?", "Yes."), ("Until?", "Five.")]
    assert [row.conversation_id for row in dataset.rows] == ["shop", "shop"]


def test_excerpts_with_their_places_are_passages_and_one_message_is_a_question():
    excerpts = [{"content": "We open at nine.", "start_index": 4}]
    [row] = load_rows({"input": [{"role": "user", "content": "When?"}], "references": excerpts}).rows
    assert (row.user_input, row.reference, row.reference_contexts) == ("When?", None, ["We open at nine."])


def test_promptfoos_quoted_lists_answers_and_conversations():
    text = csv_of(("question", "__expected"), ("a", 'contains-all: "2,500", km'), ("b", "not-is-refusal"))
    first, second = load("a.csv", text).rows
    assert (first.must_contain, second.expect) == (["2,500", "km"], "answer")
    [row] = load_rows({"vars": {"question": "a"}, "metadata": {"conversationId": "c"}}).rows
    assert row.conversation_id == "c"


def test_each_unused_column_is_named_with_a_mapping_until_it_is_declared():
    row = {
        "question": "q",
        "model_answer": "a",
        "expected_sources": ["b"],
        "retrieved_sources": ["c"],
        "desk": 4,
    }
    [note] = load_rows(row).notes
    for mapping in (
        "response: model_answer",
        "reference_context_ids: expected_sources",
        "retrieved_context_ids: retrieved_sources",
        "FIELD: desk",
    ):
        assert f"{{{mapping}}}" in note
    assert "desk" not in load_rows(row, columns={"desk": "extra"}).notes[0]
