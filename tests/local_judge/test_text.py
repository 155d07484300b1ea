import pytest
from hypothesis import given
from hypothesis import strategies as st

from ragas_action.local_judge.language import are_foreign, is_foreign
from ragas_action.local_judge.passages import Passages
from ragas_action.local_judge.sentences import claims, sentences
from ragas_action.local_judge.support import Relation, support_for

ENGLISH = ["The ferry to the island sails at ten. It serves pasta, pesto, mozzarella, salami and ricotta."]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Dr. J. Ames paid $3.50. He left.", ["Dr. J. Ames paid $3.50.", "He left."]),
        ("Steps:\n1. **Pay** online [1].\n- See [fares](http://x/y).", ["Pay online.", "See fares."]),
        ("The ferry sails\nat ten.[2] Dogs ride free.", ["The ferry sails at ten.", "Dogs ride free."]),
        ("According to the documents, dogs ride free. Hope this helps! Need tickets?", ["dogs ride free."]),
        ("Dogs ride free. I don't have information about cats.", ["Dogs ride free."]),
        ("I'm sorry, I don't know. Please contact support.", []),
        ("I don't know, but it sails at ten.", ["I don't know, but it sails at ten."]),
        ("We do not offer refunds.", ["We do not offer refunds."]),
        ("Dragons guard these three vaults:", ["Dragons guard these three vaults:"]),
        ("Feel free to bring dogs. Feel free to ask more.", ["Feel free to bring dogs."]),
        ("Here are 2 rules:\nDogs pay $3 on:\n- Sundays", ["Dogs pay $3 on.", "Sundays"]),
        (
            "## Answer\nDogs pay [a.pdf].\n\n**More details**\nCats pay.\n\nSources:\n- b.md",
            ["Dogs pay.", "Cats pay."],
        ),
        ("1. Dogs pay. 2. Cats pay.", ["Dogs pay.", "Cats pay."]),
        ("The pier has burnt down, so note this:\n- Dogs pay.", ["The pier has burnt down.", "Dogs pay."]),
        ("To book a cabin, follow these steps:\n1. Pay.\n\nKey points:\n- Board.", ["Pay.", "Board."]),
        ("| Who | Fare |\n|-|-|\n| Dogs | $3 |", ["Dogs, $3"]),
        ("1931", ["1931"]),
    ],
)
def test_claims_are_the_sentences_that_state_something(text, expected):
    assert claims(text) == expected


@given(
    st.lists(st.sampled_from(["word", "Name", "7up", ". ", "\n", " ", "! ", "x" * 300, "e.g. "]), max_size=40)
)
def test_splitting_loses_no_letter_and_leaves_no_long_sentence(parts):
    found = sentences("".join(parts))
    assert list(filter(str.isalpha, "".join(found))) == list(filter(str.isalpha, "".join(parts)))
    assert all(len(sentence) <= 500 for sentence in found)


@pytest.mark.parametrize(
    "text",
    [
        "Die Fähre fährt um zehn Uhr.",
        "El plazo es de 30 días.",
        "Le bateau part à dix heures.",
        "De winkel is open op maandag.",
        "渡轮十点出发。",
        "Паром отходит в десять.",
    ],
)
def test_other_languages_are_known(text):
    assert are_foreign([text]) and is_foreign(text, ENGLISH)


@pytest.mark.parametrize(
    "text",
    [
        "Jean Dupont, Marie Lefèvre",
        "kubectl get pods -n prod",
        '{"price": 30, "currency": "EUR"}',
        "30 days",
        "pasta, pesto, mozzarella, salami, ricotta",
        "The word for ferry is 渡轮 in the timetable.",
    ],
)
def test_names_code_and_terse_english_are_not_foreign(text):
    assert not is_foreign(text, ENGLISH)


class Literal:
    """Entails what stands in the premise, and takes a "not" there for a contradiction."""

    def relate(self, premise, claim):
        return Relation(float(claim in premise), float(" not " in premise))


def test_the_last_sentence_of_a_long_passage_counts():
    filler = " ".join(f"Pier {number} has a bench." for number in range(5000))
    support = support_for("Dogs ride free.", Passages(["Cats pay.", f"{filler} Dogs ride free."]), Literal())
    assert (support.score, support.bearing, support.source.rank) == (1, "supports", 2)


def test_the_contradicting_sentence_is_named_even_when_another_is_closer():
    passages = Passages(["The red island ferry leaves pier four.", "It does not sail on Sundays."])
    support = support_for("The red island ferry leaves pier four on Sundays.", passages, Literal())
    assert (support.bearing, support.source.text) == ("contradicts", "It does not sail on Sundays.")


def test_an_unsupported_claim_gets_the_closest_sentence_or_none():
    near, far = (
        support_for(claim, Passages(ENGLISH), Literal()) for claim in ("The ferry is blue.", "Owls hoot.")
    )
    assert (near.is_doubted, near.source.text) == (True, "The ferry to the island sails at ten.")
    assert (far.is_doubted, far.source, far.score) == (True, None, 0)
