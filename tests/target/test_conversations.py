import json

import pytest

from ragas_action.rows import Message, Row
from tests.standins.service import service
from tests.target.asked import replies, rows, run, write_app

BOT = """
def answer(question, history, conversation_id):
    return {"response": f"{question}!", "seen": history, "chat": conversation_id}

if __name__ == "__main__":
    for row in map(json.loads, LINES):
        reply = answer(row["user_input"], row["history"], row["conversation_id"])
        print(json.dumps({"id": row["id"], **reply}))
"""
EARLIER = [Message(type="human", content="Hi"), Message(type="ai", content="Hello")]
TURNS = [
    Row(id="a1", user_input="A1", conversation_id="a", history=EARLIER, response="the dataset's own"),
    Row(id="b1", user_input="B1", conversation_id="b"),
    Row(id="a2", user_input="A2", conversation_id="a"),
    Row(id="b2", user_input="B2", conversation_id="b"),
    Row(id="a3", user_input="A3", conversation_id="a"),
]


def check(first, again):
    chats = []
    for reply in first + again:
        chats.append((reply.id[0], reply.answer.answer_extra["chat"]))
        said = {"a": ["Hi", "Hello", "A1", "A1!", "A2", "A2!"], "b": ["B1", "B1!"]}[reply.id[0]]
        said = said[: {"a1": 2, "a2": 4, "a3": 6, "b1": 0, "b2": 2}[reply.id]]
        roles = ["user", "assistant"] * 3
        assert reply.answer.answer_extra["seen"] == [
            {"role": role, "content": text} for role, text in zip(roles, said, strict=False)
        ]
        assert [turn.content for turn in reply.answer.sent_history or ()] == said
    assert len(set(chats)) == len({chat for _, chat in chats}) == 6, "two conversations, three samples"


@pytest.mark.parametrize(
    ("target", "lines"),
    [
        ({"python": "app:answer"}, ""),
        ({"command": "python app.py", "line_by_line": True}, "sys.stdin"),
        ({"command": "python app.py"}, "sys.stdin"),
        ({"command": "python app.py"}, "sys.stdin.readlines()"),
    ],
)
def test_each_turn_gets_the_applications_own_earlier_answers(tmp_path, target, lines):
    write_app(tmp_path, BOT.replace("LINES", lines or "()"))
    check(*run(tmp_path, TURNS, TURNS * 2, **target)[1:])


def test_a_service_gets_them_through_its_template(tmp_path):
    def bot(request):
        *seen, question = request.json["messages"]
        return 200, {"response": question["content"] + "!", "seen": seen, "chat": request.json["session"]}

    with service(bot) as server:
        http = {"url": server.url, "body": {"messages": "{{messages}}", "session": "{{conversation_id}}"}}
        app, *samples = run(tmp_path, TURNS, TURNS * 2, http=http)
    check(*samples)
    assert app.notes() == []


def test_different_conversations_run_at_once(tmp_path):
    write_app(
        tmp_path, "import threading; both = threading.Barrier(2)\ndef answer(row): both.wait(); return 'A'"
    )
    assert all(
        reply.answer for reply in replies(tmp_path, TURNS[:4], python="app:answer", timeout=20).values()
    )


def test_a_conversation_starts_over_after_a_failed_turn(tmp_path):
    source = """
        chats = {}
        def answer(question, conversation_id):
            chats.setdefault(conversation_id, []).append(question)
            if question == "B1" or (question == "A2" and not os.path.exists("slip")):
                open("slip", "w") if question == "A2" else None
                raise KeyError
            return " ".join(chats[conversation_id])
    """
    write_app(tmp_path, source)
    got = replies(tmp_path, TURNS, python="app:answer")
    assert got["a3"].answer.response == "A1 A2 A3"
    assert got["b2"].failure == "an earlier turn of its conversation got no answer"


def test_a_function_that_cannot_see_the_history_is_pointed_out(tmp_path):
    write_app(tmp_path, "def answer(question): return 'A'")
    assert "add a `history` parameter" in run(tmp_path, TURNS, python="app:answer")[0].notes()[0]
    assert run(tmp_path, rows(1), python="app:answer")[0].notes() == []


def test_a_row_outside_any_conversation_has_an_empty_history(tmp_path):
    write_app(tmp_path, "def answer(question, history): return repr(history)")
    assert replies(tmp_path, rows(1), python="app:answer")["q1"].answer.response == "[]"


def test_checks_are_never_sent_and_all_that_is_returned_is_kept(tmp_path):
    returned = {"usage": {"prompt_tokens": 7, "completion_tokens": 2}, "cost": 0.5, "route": "faq"}
    write_app(tmp_path, f"def answer(row): return {{'response': json.dumps(row), **{returned}}}")
    checks = {
        "must_contain": ["x"],
        "must_not_contain": ["x"],
        "expect": "refusal",
        "other_references": ["x"],
    }
    answer = replies(tmp_path, [Row(id="a", user_input="Q", **checks)], python="app:answer")["a"].answer
    assert json.loads(answer.response) == {"id": "a", "user_input": "Q", "tags": []}
    assert (answer.usage.input_tokens, answer.cost, answer.answer_extra) == (7, 0.5, {"route": "faq"})


def test_a_result_stores_each_turn_once_and_gives_every_row_its_whole_history(project):
    (project.folder / "bot.py").write_text("def answer(question, history):\n    return 'word ' * 200\n")
    rows = [{"conversation_id": "a", "user_input": f"Turn {turn}", "reference": "No."} for turn in range(60)]

    result = project.write(None, rows, target={"python": "bot:answer"}, metrics=["exact_match"]).run()

    assert [len(row.sent_history or ()) for row in result.rows] == list(range(0, 120, 2))
    assert result.rows[-1].sent_history[-2].content == "Turn 58"
    assert (project.folder / ".ragas/out/result.json").stat().st_size < 60 * 3000
