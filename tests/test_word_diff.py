from hypothesis import given
from hypothesis import strategies as st

from ragas_action.plumbing.word_diff import Piece, changed_spans, word_diff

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


def test_text_that_is_only_added_at_the_end_keeps_its_lead_in_on_both_sides():
    before, after = word_diff(FILLER, f"{FILLER} more", 280)
    assert before[0] == after[0]
    assert after[1:] == [Piece("more", True)]


def test_chinese_is_compared_by_character():
    assert changed_spans("三十天内退货", "十四天内退货") == ([(0, 1)], [(1, 2)])


@given(*[st.text("ab 中\n😀", max_size=40)] * 2)
def test_what_is_not_marked_is_common_to_both_texts(before, after):
    def unmarked(text, spans):
        kept = (letter for at, letter in enumerate(text) if not any(a <= at < b for a, b in spans))
        return "".join("".join(kept).split())

    old, new = changed_spans(before, after)
    assert not (old or new) or unmarked(before, old) == unmarked(after, new)
