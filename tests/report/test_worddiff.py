from hypothesis import given
from hypothesis import strategies as st

from ragas_action.report.row_diff import Piece, word_diff

FILLER = " ".join(f"word{number}" for number in range(900))
sentences = st.lists(st.sampled_from(["a", "b", "cc", "d" * 30]), max_size=60).map(" ".join)


def test_only_the_changed_words_are_marked():
    assert word_diff("back in 30 days", "back in 14 days", 99) == (
        [Piece("back in"), Piece("30", True), Piece("days")],
        [Piece("back in"), Piece("14", True), Piece("days")],
    )


def test_a_change_deep_in_a_long_answer_is_in_view():
    before, after = word_diff(f"{FILLER} yes {FILLER}", f"{FILLER} no {FILLER}", 280)
    assert Piece("yes", True) in before
    assert Piece("no", True) in after


def test_a_wholly_new_answer_is_not_covered_in_marks():
    assert word_diff("one two three", "I do not know", 99) == (
        [Piece("one two three")],
        [Piece("I do not know")],
    )


@given(sentences, sentences, st.integers(10, 200))
def test_each_side_fits_and_is_whole_unless_it_says_otherwise(before, after, most):
    for text, pieces in zip([before, after], word_diff(before, after, most), strict=True):
        shown = " ".join(piece.text for piece in pieces)
        assert len(shown) <= most + 2
        assert shown == text or "…" in shown
