import json
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ragas_action.dataset import parse_answer
from ragas_action.errors import DataError
from tests.dataset.files import csv_of, load, load_rows, refusal

TABLE = "| Plan | Price |\n| --- | --- |\n| Basic | 5 |"


def passages(cell):
    return parse_answer({"contexts": cell}).retrieved_contexts


@given(st.lists(st.text(st.characters(codec="utf-8") | st.sampled_from("'\"\\\n[], ")), max_size=6))
def test_any_passages_come_back_from_json_python_and_numpy(texts):
    array = np.array(texts, dtype=object)
    for cell in (json.dumps(texts), repr(texts), str(array), repr(array) if texts else "[]"):
        assert passages(cell) == texts


@given(st.text("[]{}()'\",:=\\ a1.<>\nU", max_size=30))
def test_any_cell_is_read_or_refused(tail):
    for field in ("contexts", "tool_calls", "messages", "retrieved_context_ids"):
        for opening in ("", "[", "['a', ", "[{"):
            with suppress(DataError):
                assert parse_answer({field: opening + tail}).response is None


@pytest.mark.parametrize(
    "cell",
    [
        [{"doc_id": "1", "text": "a"}, {"pageContent": "b"}],
        [{"node": {"text": "a"}, "score": 0.9}, {"content": "b"}],
        [("a", 0.9), ({"page_content": "b"}, 0.1)],
        [["a", "b"]],
        "('a', 'b')",
        "[('a', 0.9), ('b', 0.1)]",
        "[np.str_('a'), np.str_('b')]",
        "[Document(metadata={'page': 1, 'x': None}, page_content='a'), Document(page_content='b')]",
        "[{'text': 'a'}\n {'text': 'b'}]",
    ],
)
def test_passages_come_out_of_the_objects_that_hold_them(cell):
    assert passages(cell) == ["a", "b"]


@pytest.mark.parametrize(
    "text", ["Plain, isn't it", "[1] See page 2.", "[[Yes]]", "[a](b)", '{"port": 80}', "a|b"]
)
def test_plain_text_is_one_passage(text):
    assert passages(text) == [text]


@pytest.mark.parametrize("cell", ["['a', 'b", "['a' 'b' ... 'y' 'z']", "['it's']", "[“a”, “b”]", '["a"] b'])
def test_a_damaged_list_is_not_taken_for_a_passage(cell):
    said = refusal(load, "a.csv", csv_of(["question", "contexts"], ["q", cell]))
    assert "line 2, column 'contexts'" in said


def test_a_bar_splits_passages_only_in_deepevals_layout_and_never_a_table():
    cells = [["q1", "r", "a|b"], ["q2", "r", TABLE]]
    deepeval = csv_of(["input", "actual_output", "retrieval_context"], *cells)
    other = csv_of(["question", "response", "contexts"], *cells)

    def read(text, **settings):
        return [row.retrieved_contexts for row in load("a.csv", text, **settings).rows]

    assert read(deepeval) == read(other, passage_separator="|") == [["a", "b"], [TABLE]]
    assert read(other) == read(deepeval, passage_separator="") == [["a|b"], [TABLE]]
    assert "passage_separator" in load("a.csv", other).notes[0]


def test_a_list_of_references_is_several_right_answers_and_a_reference_that_is_code_is_not_parsed():
    dataset = load("a.csv", csv_of(["question", "ground_truths"], ["a", "['x']"], ["b", "['x', 'y', 'x']"]))
    assert [(row.reference, row.other_references) for row in dataset.rows] == [("x", None), ("x", ["y"])]
    assert "best match" in dataset.notes[0]
    assert load_rows({"question": "q", "reference": "['x']"}).rows[0].reference == "['x']"


def test_rubrics_and_ids_in_cells():
    header = ["question", "rubrics", "reference_context_ids", "retrieved_context_ids"]
    row = load("a.csv", csv_of(header, ["q", "{'score1_description': 'Bad'}", "[1 2]", "007; b"])).rows[0]
    assert row.rubrics == {"score1_description": "Bad"}
    assert (row.reference_context_ids, row.retrieved_context_ids) == (["1", "2"], ["007", "b"])
