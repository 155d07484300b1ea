import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ragas_action.sse import events_in
from tests.standins.service import service
from tests.target.asked import replies, rows


def stream(*events):
    """An event is its data, or its name and its data."""
    pairs = [event if isinstance(event, tuple) else (None, event) for event in events]
    return "".join(
        (f"event: {name}\r\n" if name else "")
        + f"data: {data if isinstance(data, str) else json.dumps(data)}\r\n\r\n"
        for name, data in pairs
    )


def reply_to(root, body, **paths):
    with service(lambda _: (200, f": ping\n\n{body}".encode(), {"Content-Type": "text/event-stream"})) as app:
        return replies(root, rows(1), http={"url": app.url, **paths})["q1"]


PIECES = ["Um ", "10", " früh", " [1]"]


@pytest.mark.parametrize(
    "body",
    [
        stream(*PIECES, "[DONE]", "after the end"),
        stream(("status", "Searching"), *(("token", json.dumps(piece)) for piece in PIECES), ("end", "ok")),
        stream(
            {"choices": [{"delta": {"role": "assistant"}}]},
            *({"choices": [{"delta": {"content": piece}}]} for piece in PIECES),
        ),
        stream(*({"type": "content_block_delta", "delta": {"text": piece}} for piece in PIECES)),
        stream(
            {"type": "status", "content": "Searching"},
            *({"type": "token", "content": piece} for piece in PIECES),
        ),
        stream(*({"token": piece} for piece in PIECES), {"answer": "".join(PIECES)}),
        stream(*({"answer": piece} for piece in [*PIECES, "".join(PIECES)])),
        stream(*({"text": "".join(PIECES[:end])} for end in range(1, 5))),
    ],
)
def test_the_usual_streams_need_no_config(tmp_path, body):
    assert reply_to(tmp_path, body).answer.response == "Um 10 früh [1]"


def test_passages_and_usage_come_from_any_event(tmp_path):
    body = stream({"contexts": ["p"]}, {"token": "A"}, {"usage": {"input_tokens": 5, "output_tokens": 1}})
    answer = reply_to(tmp_path, body).answer
    assert (answer.response, answer.retrieved_contexts, answer.usage.input_tokens) == ("A", ["p"], 5)


@pytest.mark.parametrize(
    ("events", "path"),
    [
        ([("sources", [{"text": "p"}, {"text": "q"}])], "sources[*].text"),
        ([{"sources": [{"text": "p"}, {"text": "q"}]}], "sources[*].text"),
        ([("source", {"text": "p"}), ("source", {"text": "q"})], "source.text"),
    ],
)
def test_paths_are_followed_in_each_event(tmp_path, events, path):
    body = stream({"out": {"t": "A"}}, *events, {"out": {"t": "B"}})
    answer = reply_to(tmp_path, body, response="out.t", retrieved_contexts=path).answer
    assert (answer.response, answer.retrieved_contexts) == ("AB", ["p", "q"])


def test_half_an_answer_before_an_error_is_no_answer(tmp_path):
    reply = reply_to(tmp_path, stream("Half", ("error", "overloaded")))
    assert (reply.failure, reply.output) == ("the service's stream reported an error", "overloaded")


@given(st.lists(st.text().filter(lambda text: "\r" not in text)), st.sampled_from(["\n", "\r\n", "\r"]))
def test_any_text_survives_as_an_event(texts, newline):
    body = "".join("".join(f"data: {line}{newline}" for line in text.split("\n")) + newline for text in texts)
    assert [data for _, data in events_in(body)] == texts
