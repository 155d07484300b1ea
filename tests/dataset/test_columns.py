import pytest

from ragas_action.dataset import sendable_columns
from tests.dataset.files import csv_of, load, load_rows, pairs, refusal


def taken(*names, **settings):
    """Each field but the question, and the column that feeds it."""
    columns = load_rows({name: f"the {name}" for name in names}, **settings).columns
    return {field: column for field, column in columns.items() if field != "user_input"}


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("question answer contexts ground_truths", "response retrieved_contexts reference"),
        ("input actual_output retrieval_context context", "response retrieved_contexts reference_contexts"),
        ("input actualOutput context", "response reference_contexts"),
        ("QUERY Answer", "reference"),
        ("question answer response", "reference response"),
        ("question context answer", "retrieved_contexts response"),
        ("question context ground_truth", "reference_contexts reference"),
    ],
)
def test_conventional_names_need_no_mapping(names, expected):
    assert taken(*names.split()) == dict(zip(expected.split(), names.split()[1:], strict=True))


def test_a_guess_is_noted_and_an_obvious_reading_is_not():
    assert load_rows({"question": "q", "answer": "a", "ground_truth": "g"}).notes == []
    assert load_rows({"question": "q", "answer": "a"}, has_target=True).notes == [
        "The column 'answer' was taken as the reference. If it is not, set columns: {response: answer}."
    ]


def test_with_a_target_an_answer_beside_passages_is_a_doubt_until_it_is_mapped():
    names = ("question", "context", "answer")
    assert "columns: {reference: answer}" in refusal(taken, *names, has_target=True)
    expected = {"reference": "answer", "reference_contexts": "context"}
    assert taken(*names, has_target=True, columns={"reference": "answer"}) == expected


def test_two_equally_likely_columns_are_a_doubt():
    said = refusal(taken, "question", "expected_answer", "gold_answer")
    assert "Both 'expected_answer' and 'gold_answer' could be the reference" in said


def test_rows_may_spell_a_column_differently():
    dataset = load_rows({"question": "a", "reference": "b"}, {"Question": "c", "ground_truth": "d"})
    assert pairs(dataset) == [("a", "b"), ("c", "d")]
    rows = load_rows({"query": "a", "response": "b", "truth": "c"}, {"query": "d", "answer": "e"}).rows
    assert [row.response for row in rows] == ["b", "e"]


@pytest.mark.parametrize(
    "columns",
    [
        {"user_input": "Ask", "reference": "out[0].text"},
        {"ask": "user_input", "out.0.text": "reference"},
        {"question": "Ask", "out.text": "ground_truth"},
    ],
)
def test_a_mapping_runs_either_way_and_reaches_into_cells(columns):
    dataset = load_rows({"Ask": "q", "out": [{"text": "r"}], "lang": "en"}, columns=columns)
    assert pairs(dataset) == [("q", "r")]
    assert dataset.rows[0].extra == {"lang": "en"}


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"reference": "answr"}, "Did you mean 'answer'?"),
        ({"refrence": "answer"}, "Did you mean 'reference'?"),
        ({"reference": "answer.text"}, "names 'answer.text', which the data lacks"),
        ({"answer": "reference", "question": "reference"}, "gives reference two columns"),
    ],
)
def test_a_wrong_mapping_is_explained(columns, message):
    assert message in refusal(taken, "question", "answer", columns=columns)


def test_a_missing_question_column_lists_those_that_are_there():
    assert "The columns are 'frage', 'reference'" in refusal(taken, "frage", "reference")
    assert "No column holds the question" in refusal(taken, "response", "reference", has_target=True)
    assert "No column was taken as the question" in load_rows({"response": "a", "reference": "b"}).notes[0]


def test_a_second_copy_of_the_reference_does_not_stay_in_extra():
    row = {
        "question": "q",
        "reference": "r",
        "ground_truth": "s",
        "reference_2": "t",
        "meta": {"a": "r"},
        "n": 1,
    }
    dataset = load_rows(row)
    assert dataset.rows[0].extra == {"n": 1}
    assert [note.split("'")[1] for note in dataset.notes] == ["ground_truth", "reference_2", "meta", "n"]
    assert load_rows(row, columns={"meta": "extra"}).rows[0].extra == {"meta": {"a": "r"}, "n": 1}


def test_a_misspelt_column_is_pointed_out():
    assert "{reference: refrence}" in load_rows({"question": "q", "refrence": "r"}).notes[0]


@pytest.mark.parametrize(
    ("column", "mapping"),
    [
        ("source_url", "{reference_context_ids: source_url}"),
        ("source_language", "{FIELD: source_language}"),
        ("response_time", "{FIELD: response_time}"),
        ("sme_answer", "{FIELD: sme_answer}"),
        ("Notes: a, b", '{FIELD: "Notes: a, b"}'),
    ],
)
def test_the_mapping_offered_fits_the_whole_name_replaces_no_column_and_is_valid_yaml(column, mapping):
    assert mapping in load_rows({"question": "q", "reference": "r", column: "x"}).notes[0]


def test_gold_ids_that_a_path_takes_do_not_reach_the_application():
    def sent(member):
        row = {"question": "q", "meta": {member: ["a"], "lang": "en"}}
        return sendable_columns(load_rows(row, columns={"reference_context_ids": f"meta.{member}"}).rows[0])

    assert (sent("pages"), sent("gold_ids")) == ({}, {"meta": {"lang": "en"}})


@pytest.mark.parametrize(
    ("cell", "path"), [('{"gold_ids": ["a"]}', "meta.gold_ids"), ([{"gold_id": "a"}], "meta[*].gold_id")]
)
def test_gold_ids_in_a_text_or_a_list_do_not_reach_the_application_under_any_name(cell, path):
    [row] = load_rows({"question": "q", "meta": cell}, columns={"reference_context_ids": path}).rows

    assert (row.reference_context_ids, sendable_columns(row)) == (["a"], {})


def test_a_column_that_is_withheld_whole_stays_an_extra_one_when_it_gives_the_gold_ids():
    given = {"question": "q", "gold_docs": [{"id": "a", "page": 3}]}
    [row] = load_rows(given, columns={"reference_context_ids": "gold_docs[*].id"}).rows

    assert (row.extra, sendable_columns(row)) == ({"gold_docs": given["gold_docs"]}, {})


def test_a_blank_answer_is_empty_a_blank_reference_is_none_and_a_missing_column_is_none():
    row = load("a.csv", "question,response,contexts,reference,reference_contexts\nq,,, ,[]\n").rows[0]
    assert (row.response, row.retrieved_contexts, row.tool_calls) == ("", [], None)
    assert (row.reference, row.reference_contexts) == (None, None)


def test_tags_groups_and_critical_rows():
    text = csv_of(
        ["question", "Tags", "Group", "Critical"], ["a", "x, y", " g ", "YES"], ["b", "['z']", "", "0"]
    )
    rows = load("a.csv", text).rows
    assert [(row.tags, row.group, row.critical) for row in rows] == [
        (["x", "y"], "g", True),
        (["z"], None, False),
    ]
    assert "neither true nor false" in refusal(load_rows, {"question": "q", "critical": "high"})


def test_extra_columns_are_json_values():
    row = load("a.jsonl", '{"question": "q", "x": NaN, "y": {"z": [1.5, NaN]}}').rows[0]
    assert row.extra == {"x": None, "y": {"z": [1.5, None]}}
    assert '"z":[1.5,null]' in row.model_dump_json()


def test_a_tag_in_another_letter_case_is_the_same_slice():
    rows = load_rows(*({"question": "q", "tags": tag} for tag in ("billing", "Billing", "Billing"))).rows
    assert [row.tags for row in rows] == [["Billing"]] * 3
