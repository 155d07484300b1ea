from hypothesis import given
from hypothesis import strategies as st

from ragas_action.report.row_diff import missing_spans, missing_text

texts = st.text("ab.。! \n\xa0\x1c😀", max_size=30)


@given(texts, st.lists(texts, max_size=3))
def test_the_marked_spans_of_a_passage_are_its_missing_sentences(passage, others):
    marked = ["".join(passage[start:end].split()) for start, end in missing_spans(passage, others)]
    assert marked == ["".join(sentence.split()) for sentence in missing_text(passage, others)]
