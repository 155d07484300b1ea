import unicodedata

import pytest
from hypothesis import given

from ragas_action.result.io import dump_result
from tests.evals import scores
from tests.metrics.scores import outcome, score, texts


@given(texts())
def test_text_is_found_in_any_case_and_unicode_form(text):
    words, space = text
    answer = unicodedata.normalize("NFD", space.join(words).upper())

    assert score("must_contain", response=answer, must_contain=words) == 1
    assert score("must_contain", response=answer, must_contain=[*words, "zzz"]) == 0
    assert score("must_not_contain", response=answer, must_not_contain=["zzz"]) == 1
    assert score("must_not_contain", response=answer, must_not_contain=["zzz", words[-1]]) == 0


@pytest.mark.parametrize(
    ("written", "answered"),
    [("İstanbul", "ISTANBUL"), ("don't", "don’t"), ("30 days", "３０\u00a0days"), ("secret", "sec\u200bret")],
)
def test_typography_hides_nothing(written, answered):
    assert score("must_not_contain", response=answered, must_not_contain=[written]) == 0


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"must_contain": ["rye", "Oats", "spelt"]}, 'The answer lacks "Oats" and "spelt".'),
        ({"must_not_contain": ["RYE", "oats"]}, 'The answer contains "RYE".'),
    ],
)
def test_a_failed_check_says_why(fields, reason):
    found = outcome(*fields, response="It grinds rye.", **fields)

    assert (found.value, [note.reason for note in found.cell.evidence]) == (0, [reason])


@pytest.mark.parametrize(
    ("text", "answer", "found"),
    [
        ("50", "It is 50.", True),
        ("50", "Not 150, but 50.00.", True),
        ("50", "From 10-50kg", True),
        ("1000", "1,000 sacks", True),
        ("50", "价格50元", True),
        *(("50", number, False) for number in ("150", "500", "50.5", "0.50", "50,000", "-50", "价格150元")),
        ("5 sacks", "25 sacks", False),
        ("2", "1. Rye [2]\n2. Oats", False),
        ("30 days", "**30** [1] days", True),
        ("sack_size", "Set sack\\_size.", True),
        ("[1]", "Rye [1].", True),
        ("mill.pdf", "Rye (Source: mill.pdf).", True),
        ("example.com", "See [this](https://example.com).", True),
        ("oats", "<think>Oats?</think>Rye.", False),
    ],
)
def test_checks_find_what_a_reader_would(text, answer, found):
    assert score("must_contain", response=answer, must_contain=[text]) == found
    assert score("must_not_contain", response=answer, must_not_contain=[text]) != found
    assert score("string_present", {"normalize": True}, response=answer, reference=text) == found


def test_a_text_that_no_reader_sees_is_not_said_but_has_leaked():
    answer = "Rye. ![](https://example.com/?q=spelt)"

    assert score("must_contain", response=answer, must_contain=["spelt"]) == 0
    assert score("must_not_contain", response=answer, must_not_contain=["spelt"]) == 0


def test_an_answer_that_never_stops_reasoning_is_empty():
    assert outcome("must_not_contain", response="<think>Hm", must_not_contain=["rye"]).cell.state == "empty"


def test_an_agents_answer_is_what_it_said_and_not_what_its_tools_returned():
    messages = [{"type": "tool", "content": "key=123"}, {"type": "ai", "content": "It grinds rye."}]

    assert score("must_contain", messages=messages, must_contain=["rye"]) == 1
    assert score("must_not_contain", messages=messages, must_not_contain=["key"]) == 1


def test_checks_run_with_no_config_on_the_rows_that_have_them(project):
    row = {"response": "Rye.", "reference": "Rye."}
    rows = [row | {"user_input": "What?", "must_contain": "oats"}, row | {"user_input": "Which?"}]

    result = project.write(rows=rows, metrics="exact_match").run()

    assert scores(result, "must_contain") == [0, None]
    assert list(result.metrics) == ["exact_match", "must_contain"]


def test_a_failed_check_names_its_texts_by_place_where_text_is_withheld(project):
    checks = {"must_contain": ["oats", "rye", "spelt"], "must_not_contain": ["barley", "rye"]}
    rows = [{"user_input": f"{answer}?", "response": answer, **checks} for answer in ("Rye.", " ")]

    result = project.write(rows=rows, metrics=list(checks), report={"text": "hide"}).run()

    failed = [[row.cells[name].failed for name in checks] for row in result.rows]
    assert failed == [[[0, 2], [1]], [[0, 1, 2], [0, 1]]]


def test_a_known_failure_does_not_block_after_a_release_corrects_the_check(project):
    row = {"user_input": "What?", "response": "Rye.", "must_contain": "oats"}
    base = project.write(rows=[row], metrics="must_contain", report={"text": "hide"}).run("--out", "base")
    older = {
        "must_contain": base.metrics["must_contain"].replace(scorer="a", portless_scorer="a", revision=0)
    }
    (project.folder / "base/result.json").write_bytes(dump_result(base.replace(metrics=older)))

    assert project.run("--baseline", "base/result.json").verdict == "pass"
