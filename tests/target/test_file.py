import pytest

from ragas_action.errors import TargetError
from ragas_action.rows import Row
from tests.target.asked import replies, responses, rows


def test_answers_match_by_id_and_else_by_question(tmp_path):
    (tmp_path / "answers.csv").write_text("id,question,answer\n,Question  2?,two\nq1,,one\nq9,Other?,nine\n")
    got = replies(tmp_path, rows(3), file="answers.csv")
    assert responses(got) == {"q1": "one", "q2": "two", "q3": None}
    assert "no answer with this row's id or question" in got["q3"].failure


def test_a_repeated_question_takes_its_answers_in_order(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"question": "Q", "answer": "1"}\n{"question": "Q", "answer": "2"}\n')
    asked = [Row(id=name, user_input="Q") for name in "abc"]
    assert responses(replies(tmp_path, asked, file="a.jsonl")) == {"a": "1", "b": "2", "c": None}


def test_a_missing_file_says_what_to_do(tmp_path):
    with pytest.raises(TargetError, match="earlier step"):
        replies(tmp_path, rows(1), file="answers.jsonl")


def test_a_part_of_the_set_takes_its_own_answer_to_a_repeated_question(project):
    asked = [{"id": name, "question": "And on Sundays?", "reference": name} for name in ("first", "second")]
    project.write(rows=asked, target={"file": "answers.csv"}, metrics="exact_match")
    (project.folder / "answers.csv").write_text(
        "question,answer\nAnd on Sundays?,first\nAnd on Sundays?,second\n"
    )

    assert [(row.id, row.response) for row in project.run("--id", "second").rows] == [("second", "second")]
