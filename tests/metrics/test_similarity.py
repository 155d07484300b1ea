import unicodedata

import pytest
import sacrebleu
from hypothesis import given
from hypothesis import strategies as st
from rouge_score.rouge_scorer import RougeScorer

from tests.metrics.scores import score, texts

METRICS = [
    ("bleu", {}),
    ("chrf", {}),
    *(("rouge", {"rouge_type": kind}) for kind in ("rouge1", "rouge2", "rougeL")),
    ("exact_match", {}),
    ("exact_match", {"normalize": True}),
    ("string_present", {}),
    ("string_similarity", {}),
    ("string_similarity", {"distance_measure": "hamming"}),
]
english = st.lists(
    st.sampled_from(["The", "ferries", "ferry", "sailed", "sails,", "at", "10:30", "o'clock", "daily!"]),
    min_size=4,
    max_size=12,
).map(" ".join)


@given(st.text(min_size=1).filter(str.strip) | texts().map(lambda text: text[1].join(text[0])))
def test_an_answer_equal_to_its_reference_is_best(text):
    for name, options in [*METRICS, ("string_similarity", {"distance_measure": "jaro_winkler"})]:
        assert score(name, options, response=text, reference=text) == 1, name


@given(texts(most=8), st.randoms(use_true_random=False))
def test_each_wrong_word_lowers_the_score_or_leaves_it(text, random):
    words, space = text
    answers, damaged = [space.join(words)], list(words)
    for place in random.sample(range(len(words)), len(words)):
        damaged[place] = ("z" if space else "错") * len(words[place])
        answers.append(space.join(damaged))

    for name, options in METRICS:
        values = [score(name, options, response=answer, reference=answers[0]) for answer in answers]
        assert values == sorted(values, reverse=True), name
        assert values[1] < 1, name


@given(english, english, st.sampled_from(["rouge1", "rouge2", "rougeL"]))
def test_on_english_rouge_and_bleu_equal_their_libraries(response, reference, kind):
    expected = RougeScorer([kind], use_stemmer=True).score(reference, response)[kind]
    row = {"response": response, "reference": reference}

    for mode, value in expected._asdict().items():
        assert score("rouge", {"rouge_type": kind, "mode": mode}, **row) == pytest.approx(value, abs=1e-6)
    bleu = sacrebleu.corpus_bleu([response], [[reference]]).score / 100
    assert score("bleu", **row) == pytest.approx(bleu, abs=1e-6)


def test_bleu_reads_every_sentence():
    opening = "The mill grinds rye all winter. "

    assert score("bleu", response=opening + "Cats own it now.", reference=opening + "It rests in June.") < 0.6


@pytest.mark.parametrize("name", ["bleu", "rouge"])
@pytest.mark.parametrize(
    ("reference", "near", "far"),
    [
        ("磨坊整个冬天都在磨黑麦", "磨坊整个夏天都在磨黑麦", "猫喜欢晒太阳"),
        ("โรงสีเปิดทุกวันในฤดูหนาว", "โรงสีเปิดทุกวันในฤดูร้อน", "แมวชอบปลา"),
        ("चक्की पूरी सर्दी राई पीसती है", "चक्की पूरी सर्दी राई पीसती थी", "चक्का पूरा सर्द"),
        ("Мельница мелет рожь 3 дня", "Мельница мелет рожь 3 года", "Кошка спит 3 часа"),
    ],
)
def test_a_near_answer_gets_part_of_the_score_in_any_script(name, reference, near, far):
    assert 0.5 < score(name, response=near, reference=reference) < 1
    assert score(name, response=far, reference=reference) < 0.25


@pytest.mark.parametrize("name", ["exact_match", "string_present"])
def test_normalize_ignores_case_form_and_spacing_but_not_accents(name):
    reference, typed = "Café STRASSE 5, it's", unicodedata.normalize("NFD", " café  Straße\u00a0５, it’s\n")

    assert score(name, response=typed, reference=reference) == 0
    assert score(name, {"normalize": True}, response=typed, reference=reference) == 1
    assert score(name, {"normalize": True}, response="cafe strasse 5, it's", reference=reference) == 0


@pytest.mark.parametrize("kwargs", [{"tokenise": "zh"}, {"tokenize": "klingon"}, {"lowercase": "maybe"}])
def test_a_wrong_option_for_sacrebleu_is_a_config_error(project, kwargs):
    project.write(metrics={"bleu": {"kwargs": kwargs}}).run()

    assert project.last.exit_code == 2
    assert "sacrebleu" in project.last.output
