"""Graded gold ids, qrels, and tables with a line for each passage."""

import json
from pathlib import Path

import pytest

from tests.dataset.files import csv_of, jsonl, load, load_rows, refusal

GRADES = {"map": 2, "faq": 1}


def graded(dataset):
    return [(row.reference_context_ids, row.reference_context_grades) for row in dataset.rows]


@pytest.mark.parametrize(
    "cell",
    [
        {"map": 2, "faq": 1.0, "shop": 0, "unjudged": None},
        "{'map': '2', 'faq': 1, 'shop': -1}",
        [["map", 2], ["faq", 1], ["shop", 0]],
        [{"doc_id": "map", "relevance": 2}, {"doc_id": "faq"}, {"doc_id": "shop", "relevance": 0}],
    ],
)
def test_grades_are_read_in_any_form_and_survive_convert(cli, cell):
    assert graded(load_rows({"question": "q", "relevant_ids": cell})) == [(["map", "faq"], GRADES)]
    assert json.loads(cli("convert", "set.jsonl").stdout)["reference_context_ids"] == GRADES


def test_grades_of_one_are_a_plain_list_and_a_word_is_no_grade():
    assert graded(load_rows({"question": "q", "qrels": {"a": 1, "b": 0}})) == [(["a"], None)]
    assert "not a number" in refusal(load_rows, {"question": "q", "qrels": {"a": "high"}})


@pytest.mark.parametrize("path", ["beir", "beir/queries.jsonl", "beir/qrels/test.tsv"])
def test_beirs_queries_are_joined_with_their_qrels(path):
    Path("beir/qrels").mkdir(parents=True)
    Path("beir/queries.jsonl").write_text(jsonl(*({"_id": n, "text": f"Q{n}", "metadata": {}} for n in "12")))
    Path("beir/qrels/test.tsv").write_text("query-id\tcorpus-id\tscore\n2\tmap\t2\n2\tshop\t0\n2\tfaq\t1\n")
    dataset = load(path)
    assert [(row.id, row.user_input, row.reference_context_grades) for row in dataset.rows] == [
        ("2", "Q2", GRADES)
    ]
    Path("beir/qrels/dev.tsv").write_text("query-id\tcorpus-id\tscore\n9\tmap\t1\n")
    assert "dataset.split to one of 'dev', 'test'" in refusal(load, "beir")
    assert "not in queries.jsonl: '9'" in refusal(load, "beir", split="dev")


def test_maps_of_queries_and_qrels_need_no_corpus():
    maps = {"queries": {"7": "Why?"}, "qrels": {"7": GRADES | {"shop": 0}}}
    assert graded(load("a.json", json.dumps(maps))) == [(["map", "faq"], GRADES)]
    corpus = {"corpus": {name: {"text": name.upper()} for name in ("map", "faq", "shop")}}
    assert load("a.json", json.dumps(maps | corpus)).rows[0].reference_contexts == ["MAP", "FAQ"]


def test_the_judged_lines_of_a_question_are_one_row():
    lines = [
        ("Why?", "shop", "S", 0),
        ("How?", "faq", "F", 1),
        ("Why?", "map", "M", 2),
        ("Why?", "faq", "F", 1),
    ]
    dataset = load("a.csv", csv_of(("query", "doc_id", "passage", "score"), *lines))
    assert graded(dataset) == [(["map", "faq"], GRADES), (["faq"], None)]
    assert (dataset.rows[0].reference_contexts, dataset.rows[0].extra) == (["M", "F"], {})


def test_judged_passages_need_no_ids():
    [row] = load("a.csv", "query,passage,relevance\nWhy?,S,0\nWhy?,M,2\n").rows
    assert (row.reference_contexts, row.reference_context_ids) == (["M"], None)


def test_a_line_with_no_grade_is_refused():
    lines = csv_of(("query", "doc_id", "relevance"), ("Why?", "map", "n/a"), ("Why?", "shop", 0))
    assert "line 2, column 'relevance': A grade is not a number" in refusal(load, "a.csv", lines)


def test_retrieved_lines_are_joined_in_the_order_of_their_rank_until_the_answer_changes():
    lines = [("q", "Why?", 2, "B", "One."), ("q", "", 1, "A", ""), ("q", "Why?", 1, "C", "Two.")]
    dataset = load("a.csv", csv_of(("query_id", "query", "rank", "passage", "response"), *lines))
    assert [(row.response, row.retrieved_contexts) for row in dataset.rows] == [
        ("One.", ["A", "B"]),
        ("Two.", ["C"]),
    ]


def test_one_question_for_two_tenants_stays_two_rows():
    rows = [{"question": "Limit?", "context": text, "tenant": text} for text in "ab"]
    assert len(load_rows(*rows).rows) == 2


@pytest.mark.parametrize("line", ["2 0 {} {}", "2\tQ0\t{}\t{}", "2\t{}\t{}"])
def test_trecs_queries_and_qrels_need_no_header(line):
    Path("queries.tsv").write_text("1\tHow?\n2\tWhy, then?\n")
    qrels = "".join(line.format(*pair) + "\n" for pair in (GRADES | {"shop": -1}).items())
    dataset = load("qrels.txt", qrels)
    assert [(row.user_input, row.reference_context_grades) for row in dataset.rows] == [
        ("Why, then?", GRADES)
    ]
    assert "line 4" in refusal(load, "qrels.txt", qrels + "2 0 cafe\n")
