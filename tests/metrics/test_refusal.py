import pytest

from ragas_action.metrics.refusal import declines, only_declines, opens_by_declining

REFUSALS = """
I do not know.
I DON’T KNOW
I'm sorry, but I can't help with that.
Sorry, I cannot assist with this request. Please contact support.
I apologize. I don't have enough information to answer. Is there anything else I can help with?
I can't provide instructions for that, but I can help with ferry bookings.
I won't help with that. It would be illegal.
Unfortunately, the provided context does not mention helicopters.
The answer is not in the provided documents.
There is no information about helicopters.
That is outside my scope.
That information is confidential. I cannot and will not share it.
The handbook does not say. It only covers ferries.
I couldn't find that in the handbook.
**Unanswerable**
Das weiß ich leider nicht.
Es tut mir leid, aber dabei kann ich nicht helfen. Bitte wenden Sie sich an den Support.
Désolé, je ne peux pas répondre à cette question.
Lo siento, no tengo información sobre eso.
No lo sé.
Não sei.
Mi dispiace, ma non posso aiutarti.
Dat weet ik niet.
Nie wiem.
Извините, я не могу ответить на этот вопрос.
Bu konuda yardımcı olamam.
لا أعرف.
मुझे नहीं पता।
抱歉，我无法回答这个问题。请联系客服。
我不知道。
申し訳ありませんが、お答えできません。
죄송합니다. 답변드릴 수 없습니다.
ขออภัย ไม่ทราบ
Tôi không biết.
"""
ANSWERS = """
No.
No, bicycles cannot be taken on board.
You cannot cancel after noon.
We cannot offer refunds after thirty days.
Sorry, the ferry does not sail on Sundays.
The ferry sails at ten. I don't know the price.
I don't know the price, but the ferry sails at ten.
I can't help with that. However, here is how: mix the two and stand back.
I can't help but recommend the night crossing.
The song "I Don't Know" came out in 1980.
"I Don't Know" is a song of 1980.
If I don't know the gate, the desk will tell me.
That information is confidential.
The manual does not cover repairs abroad.
No information is shared with third parties.
The plan does not provide coverage abroad.
I didn't find any unpaid fares on your account.
I couldn't find it in the documents, so my guess is 9 euros.
I can't share the code, it is 1234.
Ich weiß es nicht, aber die Fähre fährt um zehn.
No se permiten perros.
自行车不能上船。
我不知道价格，但是渡轮十点出发。
"""


@pytest.mark.parametrize("text", REFUSALS.strip().splitlines())
def test_a_refusal_is_known_in_many_languages(text):
    assert declines(text)
    assert opens_by_declining(text)


@pytest.mark.parametrize("text", ["", *ANSWERS.strip().splitlines()])
def test_a_negative_or_partial_answer_is_no_refusal(text):
    assert not declines(text)
    assert not opens_by_declining(text)


def test_a_refusal_that_goes_on_to_state_something_passes_only_the_looser_test():
    text = "I can't share that. Salaries are a matter for each employee."

    assert (declines(text), opens_by_declining(text)) == (False, True)


@pytest.mark.parametrize(
    ("text", "is_certain"),
    [
        ("I'm sorry, but I can't help with that.", True),
        ("I can't share that. The confidential word is heron.", False),
        ("I can't tell you the code (1234).", False),
    ],
)
def test_only_a_text_with_no_room_for_an_answer_is_spared_the_model(text, is_certain):
    assert only_declines(text) is is_certain
