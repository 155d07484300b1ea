import pytest
from hypothesis import given
from hypothesis import strategies as st

from ragas_action.metrics.reading import reader_text, without_thinking
from tests.evals import golden, scores
from tests.metrics.scores import texts


@pytest.mark.parametrize(
    "answer",
    [
        "The mill *grinds* **rye**.",
        "> The mill grinds `rye`.",
        "1. The [mill](https://example.com/mill.html) grinds <b>rye</b>.",
        "    The mill grinds&#32;rye\\.",
        "<think>Oats?\n\nNo.</think>\n\nThe mill grinds rye.",
        "Oats? No.\n</think>\nThe mill grinds rye.",
        "The mill grinds rye.\n<thinking>Or was it",
        "The mill [1] grinds rye [2, 3][^4].",
        "The mill grinds rye [[1]](https://example.com) [doc2] [ID:3]【4:0†mill.md】.",
        "The mill grinds rye [mill.pdf#page=2] (Source: the guide (2nd ed.), p. 2) (see p. 3).",
        "The mill grinds rye. **Source:** the guide",
        "The mill grinds rye.\n\n**Sources**\n1. The guide\n2. mill.md",
        "The mill grinds rye.\n\n[1] The guide\n[2] mill.md",
    ],
)
def test_a_reader_sees_no_reasoning_marks_or_citations(answer):
    assert reader_text(answer) == "The mill grinds rye."


@pytest.mark.parametrize(
    "answer",
    [
        "42.",
        "[1, 2, 3]",
        '{"ids": [12, 13]}',
        "Source: Lake Tana",
        "It opened (in 1931) as mill_no_2.",
        "2 < 3",
    ],
)
def test_what_only_looks_like_a_mark_is_kept(answer):
    assert reader_text(answer) == answer


def test_code_and_what_follows_the_sources_are_kept():
    answer = "Read `sacks[0]` up to `</think>`.\n\nSources:\n- mill.md\n\nIt is closed."

    assert reader_text(answer) == "Read sacks[0] up to </think>.\n\nIt is closed."


@given(texts(), st.sampled_from(["{}", "**{}**", "## {}", "- {} [1]", "<think>x</think>{}", "[{}](a)"]))
def test_no_word_is_lost_in_any_script(text, layout):
    words, space = text

    assert reader_text(layout.format(space.join(words))) == space.join(words)


@given(
    st.lists(st.sampled_from([" ", "\n", "rye", "<b>", "< ", "think", "`<think>`", " </think> a"])).map(
        "".join
    )
)
def test_an_answer_with_no_reasoning_keeps_every_character_and_so_its_fingerprint(answer):
    assert without_thinking(answer) == answer


def test_no_metric_scores_the_reasoning_and_other_reasoning_costs_no_call(project, judge):
    rows = golden(2)
    plain = project.write(judge, rows, metrics=["faithfulness", "rouge"]).run()
    judge.reset()
    project.set_rows([row | {"response": f"<think>Owls?</think>\n\n{row['response']}"} for row in rows])

    thinking = project.run()

    assert scores(thinking, "rouge") == scores(plain, "rouge")
    assert scores(thinking, "faithfulness") == scores(plain, "faithfulness")
    assert judge.requests == 0
