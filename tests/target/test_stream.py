import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ragas_action.plumbing.sse import events_in
from ragas_action.target.reply import CallFailed, read_answer
from ragas_action.target.stream import events_of, read_stream
from tests.standins.service import service
from tests.target.asked import replies, rows

PIECES = ["Um ", "10", " früh", " [1]"]
WHOLE = "".join(PIECES)
SNAPSHOTS = ["".join(PIECES[:end]) for end in range(1, 5)]


def sse(*events):
    """An event is its data, or its name and its data."""
    pairs = [event if isinstance(event, tuple) else (None, event) for event in events]
    return "".join(
        (f"event: {name}\r\n" if name else "")
        + f"data: {data if isinstance(data, str) else json.dumps(data)}\r\n\r\n"
        for name, data in pairs
    )


def lines(*events):
    return "".join(json.dumps(event) + "\n" for event in events)


def vercel(*events):
    return "".join(f"{code}:{json.dumps(data)}\n" for code, data in events)


def each(event, pieces=PIECES):
    return [event(piece) for piece in pieces]


def read(body, **paths):
    content_type = "application/x-ndjson" if body.startswith("{") else "text/plain"
    return read_answer(read_stream(events_of(body, content_type), paths), {})


def failure(body, **paths):
    with pytest.raises(CallFailed) as failed:
        read(body, **paths)
    return failed.value


def chat(text, reason=None, **more):
    return {"choices": [{"index": 0, "delta": {"content": text}, "finish_reason": reason}], **more}


def chunk(text, message="m1", node="answer", kind="AIMessageChunk", **more):
    return "messages", [{"type": kind, "id": message, "content": text, **more}, {"langgraph_node": node}]


def ragflow(text, **more):
    return {"code": 0, "data": {"answer": text, "reference": {}, **more}}


# For each protocol: its framing, the events before its end, its end, its error, and a path to its text.
PROTOCOLS = {
    "OpenAI's chat": (
        sse,
        [{"choices": []}, {"choices": [{"delta": {"reasoning_content": "Hm."}}]}, *each(chat)],
        chat(None, "stop"),
        {"error": {"message": "overloaded"}},
        "choices[0].delta.content",
    ),
    "OpenAI's responses": (
        sse,
        [
            {"type": "response.created", "response": {"error": None}},
            {"type": "response.reasoning_summary_text.delta", "delta": "Hm."},
            {"type": "response.mcp_call.failed"},
            *each(lambda text: {"type": "response.output_text.delta", "delta": text}),
            {"type": "response.output_text.done", "text": WHOLE},
        ],
        {"type": "response.completed", "response": {}},
        {"type": "response.failed", "response": {"error": {"message": "overloaded"}}},
        "delta",
    ),
    "Anthropic": (
        sse,
        [
            {"type": "message_start", "message": {"role": "assistant", "content": []}},
            {"type": "content_block_delta", "delta": {"type": "thinking_delta", "thinking": "Hm."}},
            *each(lambda text: {"type": "content_block_delta", "delta": {"text": text}}),
        ],
        {"type": "message_stop"},
        {"type": "error", "error": {"message": "overloaded"}},
        "delta.text",
    ),
    "Gemini": (
        sse,
        [
            {"candidates": [{"content": {"parts": [{"text": "Hm.", "thought": True}]}}]},
            *each(lambda text: {"candidates": [{"content": {"parts": [{"text": text}]}}]}),
        ],
        {"candidates": [{"finishReason": "STOP"}]},
        {"candidates": [{"finishReason": "SAFETY", "finishMessage": "overloaded"}]},
        "candidates[0].content.parts[0].text",
    ),
    "Cohere": (
        sse,
        each(lambda text: {"type": "content-delta", "delta": {"message": {"content": {"text": text}}}}),
        {"type": "message-end", "delta": {"finish_reason": "COMPLETE"}},
        {"type": "message-end", "delta": {"finish_reason": "ERROR", "error": "overloaded"}},
        "delta.message.content.text",
    ),
    "Ollama's chat": (
        lines,
        each(lambda text: {"message": {"content": text, "thinking": "Hm."}, "done": False}),
        {"message": {"content": ""}, "done": True},
        {"error": "overloaded"},
        "message.content",
    ),
    "Ollama's generate": (
        lines,
        each(lambda text: {"model": "m", "response": text, "done": False}),
        {"model": "m", "response": "", "done": True, "context": [1, 2]},
        {"error": "overloaded"},
        "response",
    ),
    "TGI": (
        sse,
        each(lambda text: {"token": {"text": text}, "generated_text": None}),
        {"token": {"text": "</s>", "special": True}, "generated_text": WHOLE},
        {"error": "overloaded"},
        "token.text",
    ),
    "Vercel 4": (
        vercel,
        [("f", {}), ("0", "I will look."), ("9", {}), ("f", {}), ("g", "Hm."), *each(lambda t: ("0", t))],
        ("d", {"finishReason": "stop"}),
        ("3", "overloaded"),
        None,
    ),
    "Vercel 6": (
        sse,
        [
            {"type": "text-delta", "delta": "I will look."},
            {"type": "tool-output-error", "errorText": "no index"},
            {"type": "start-step"},
            {"type": "reasoning-delta", "delta": "Hm."},
            *each(lambda text: {"type": "text-delta", "delta": text}),
            {"type": "finish-step"},
        ],
        {"type": "finish"},
        {"type": "error", "errorText": "overloaded"},
        "delta",
    ),
    "AG-UI": (
        sse,
        [
            {"type": "TEXT_MESSAGE_CHUNK", "messageId": "a", "delta": "I will look."},
            {"type": "TOOL_CALL_ARGS", "delta": "{}"},
            *each(lambda text: {"type": "TEXT_MESSAGE_CONTENT", "messageId": "b", "delta": text}),
            {"type": "TEXT_MESSAGE_END"},
        ],
        {"type": "RUN_FINISHED"},
        {"type": "RUN_ERROR", "message": "overloaded"},
        "delta",
    ),
    "Flowise": (
        sse,
        [
            {"event": "start", "data": PIECES[0]},
            {"event": "agentFlowEvent", "data": "INPROGRESS"},
            *each(lambda text: {"event": "token", "data": text}),
        ],
        {"event": "end", "data": "[DONE]"},
        {"event": "error", "data": "overloaded"},
        "data",
    ),
    "Dify's chat": (
        sse,
        [
            {"event": "node_finished", "data": {"status": "failed", "error": "tried again"}},
            {"event": "message", "answer": "Withdrawn."},
            {"event": "message_replace", "answer": PIECES[0]},
            *each(lambda text: {"event": "agent_message", "answer": text}, PIECES[1:]),
        ],
        {"event": "message_end"},
        {"event": "error", "message": "overloaded"},
        "answer",
    ),
    "Dify's workflow": (
        sse,
        each(lambda text: {"event": "text_chunk", "data": {"text": text}}),
        {"event": "workflow_finished", "data": {"status": "succeeded", "outputs": {"text": WHOLE}}},
        {"event": "workflow_finished", "data": {"status": "failed", "error": "overloaded"}},
        "data.text",
    ),
    "RAGFlow's snapshots": (
        sse,
        each(ragflow, ["<think>Hm.", "<think>Hm.</think>Um 10 früh", f"<think>Hm.</think>{WHOLE}"]),
        {"code": 0, "data": True},
        ragflow("Um\n**ERROR**: overloaded"),
        "data.answer",
    ),
    "RAGFlow's deltas": (
        sse,
        [
            ragflow("", final=False, start_to_think=True),
            ragflow("Hm.", final=False),
            ragflow("", final=False, end_to_think=True),
            *each(lambda text: ragflow(text, final=False)),
            ragflow("", final=True),
        ],
        {"code": 0, "data": True},
        {"code": 500, "message": "overloaded", "data": {"answer": "**ERROR**: overloaded"}},
        "data.answer",
    ),
    "Onyx": (
        lines,
        [
            {"user_message_id": 1},
            {"obj": {"type": "deep_research_plan_delta", "content": "Hm."}},
            *each(lambda text: {"obj": {"type": "message_delta", "content": text}}),
        ],
        {"obj": {"type": "stop"}},
        {"error": "overloaded"},
        "obj.content",
    ),
}


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_a_known_protocol_gives_its_answer_unless_it_fails_or_is_cut(protocol):
    frame, events, end, error, path = PROTOCOLS[protocol]
    answer = read(frame(*events, end))
    assert (answer.response, answer.retrieved_contexts) == (WHOLE, None)
    if path:
        assert read(frame(*events, end), response=path).response == WHOLE
    failed = failure(frame(*events, error, end))
    assert (failed.failure, "overloaded" in failed.output) == ("the stream reported an error", True)
    assert "cut off" in failure(frame(*events)).failure
    assert "cut off" in failure(frame(*events, end)[:-7]).failure


@pytest.mark.parametrize(
    "body",
    [
        sse(*PIECES, "[DONE]", "after the end"),
        sse(*PIECES, "DONE"),
        sse({"text": "Hm.", "is_thinking": True}, *each(lambda text: {"text": text})),
        sse(("reasoning", {"type": "text", "text": "Hm."}), *each(lambda t: {"type": "text", "text": t})),
        sse({"token": "Withdrawn."}, {"type": "reset"}, *each(lambda text: {"token": text})),
        sse({"token": "Withdrawn."}, {"type": "replace", "text": WHOLE}),
        sse(("status", "Searching"), *each(lambda text: ("token", json.dumps(text))), ("end", "ok")),
        sse({"type": "status", "content": "Searching"}, *each(lambda t: {"type": "token", "content": t})),
        sse({"status": "searching", "text": "Wait"}, *each(lambda t: {"status": "in_progress", "text": t})),
        sse({"role": "user", "content": "Wann?"}, *each(lambda text: {"role": "assistant", "content": text})),
        sse(*each(lambda text: {"token": text}), {"answer": WHOLE}),
        sse({"token": "A draft"}, {"type": "final", "content": WHOLE}),
        sse(*each(lambda text: {"answer": text}, [*PIECES, WHOLE])),
        sse(*each(lambda text: {"text": text}, SNAPSHOTS)),
        sse(*each(lambda text: {"text": text}, ["Um", WHOLE])),
        sse(*each(lambda text: {"text": text}, [WHOLE, WHOLE])),
        sse(*each(lambda text: {"text": text}, ["Um ", "früh", WHOLE])),
        sse({"type": "delta", "text": WHOLE}, {"type": "done", "text": WHOLE}),
        sse(*each(chat), chat(WHOLE), "[DONE]"),
        lines(*each(lambda text: {"answer_piece": text}), {"answer_piece": None}),
        lines(
            {"type": "response.context"}, *each(lambda t: {"type": "response.output_text.delta", "delta": t})
        ),
        vercel(*each(lambda text: ("0", text))),
    ],
)
def test_the_usual_streams_need_no_config(body):
    assert read(body).response == WHOLE


@pytest.mark.parametrize("pieces", [["1", "1"], ["1", "0", "0", "0"], ["1", ".", "1"], ["\n", "\n\n", "Ja"]])
def test_pieces_that_look_alike_are_not_taken_for_a_repeat(pieces):
    assert read(sse(*each(lambda text: {"token": text}, pieces))).response == "".join(pieces)


@given(st.lists(st.text("ah1 .\n", max_size=3), min_size=1))
def test_a_known_protocols_short_pieces_are_joined_exactly(pieces):
    body = sse(*each(chat, pieces), "[DONE]")
    assert read_stream(events_of(body, ""), {})["response"] == "".join(pieces)


def test_a_graphs_answer_is_its_last_message_in_every_stream_mode():
    blocks = [{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": WHOLE}]
    turns = [
        {"type": "human", "content": "Wann?"},
        {"type": "ai", "content": "I will look.", "tool_calls": [{"name": "search", "args": {}}]},
        {"type": "tool", "content": "p"},
        {"type": "ai", "content": blocks},
    ]
    values = [("values", {"messages": turns[:end]}) for end in range(1, 5)]
    before = [chunk("I will look.", "m0", "plan", "ai", tool_calls=[{}]), chunk("p", "t", "tools", "tool")]
    assert read(sse(*values)).response == WHOLE
    assert read(sse(*values), response="messages[-1].content").response == WHOLE
    assert read(sse(*before, *each(chunk))).response == WHOLE
    assert (
        read(sse(*each(lambda text: ("messages/partial", chunk(text)[1][:1]), SNAPSHOTS))).response == WHOLE
    )
    updates = sse(("updates", {"find": {"context": ["p"]}}), ("updates", {"write": {"answer": WHOLE}}))
    assert (read(updates).response, read(updates).retrieved_contexts) == (WHOLE, ["p"])
    assert read(sse(("values", {"answer": WHOLE, "error": "tried again", "done": False}))).response == WHOLE
    assert "does not end in the model's reply" in failure(sse(*values[:2])).failure
    assert 'stream_mode "values"' in failure(sse(*each(chunk), chunk("yes", "m2", "grade"))).failure


@pytest.mark.parametrize(
    ("body", "path"),
    [
        (sse(*each(lambda text: {"id": "x", "out": {"t": text}})), "out.t"),
        (lines({"contexts": ["p"]}, *each(lambda text: {"type": "said", "v": text})), "said.v"),
        (sse({"type": "info", "text": "Hi"}, *each(lambda t: {"type": "token", "text": t})), "token.text"),
        (sse(*each(lambda text: {"v": text}), {"result": "success"}), "v"),
        (sse(*each(lambda text: ("llm.said", text))), "llm.said"),
    ],
)
def test_any_other_stream_is_refused_with_the_config_that_reads_it(body, path):
    failed = failure(body)
    assert "target.http.response" in failed.failure
    assert "früh" in failed.output or "Um" in failed.output
    assert f"target.http:\n  response: {path}" in failed.output
    assert read(body, response=path).response == WHOLE


@pytest.mark.parametrize(
    ("body", "why"),
    [
        (sse("Half", ("error", "overloaded")), "reported an error"),
        (sse("Half", ("error", {"type": "overloaded"})), "reported an error"),
        (sse("Half", ("error", "[DONE]")), "reported an error"),
        (sse({"token": "Half"}, {"detail": "overloaded"}), "reported an error"),
        (sse("Half", "[ERROR] overloaded"), "reported an error"),
        (lines({"text": "Half"}, {"status": "error", "text": "overloaded"}), "reported an error"),
        (sse(chat("Half"), chat(None, "content_filter"), "[DONE]"), "reported an error"),
        (lines({"text": "Half", "done": False}), "cut off"),
        (sse("Half") + "data: of i", "cut off"),
        (sse("{'token': 'A'}"), "not JSON"),
    ],
)
def test_half_an_answer_is_no_answer(body, why):
    assert why in failure(body).failure


@pytest.mark.parametrize(
    ("events", "path"),
    [
        ([{"contexts": ["p", "q"]}], None),
        ([{"event": "sourceDocuments", "data": [{"pageContent": "p"}, {"pageContent": "q"}]}], None),
        ([{"event": "message_end", "metadata": {"retriever_resources": [{"content": "p"}, "q"]}}], None),
        ([{"delta": {"role": "assistant"}, "context": {"data_points": {"text": ["p", "q"]}}}], None),
        ([("sources", [{"text": "p"}, {"text": "q"}])], "sources[*].text"),
        ([{"sources": [{"text": "p"}, {"text": "q"}]}], "sources[*].text"),
        ([{"type": "data-hits", "data": [{"t": "p"}, {"t": "q"}]}], "data-hits[*].t"),
        ([("source", {"text": "p"}), ("source", {"text": "q"})], "source.text"),
    ],
)
def test_passages_come_from_any_event(events, path):
    body = sse({"token": "A"}, *events, {"token": "B"})
    answer = read(body, **({"retrieved_contexts": path} if path else {}))
    assert (answer.response, answer.retrieved_contexts) == ("AB", ["p", "q"])


def test_the_tokens_of_every_model_call_add_up():
    call = [
        {"type": "message_start", "message": {"role": "assistant", "usage": {"input_tokens": 5}}},
        {"type": "content_block_delta", "delta": {"text": "A"}},
        {"type": "message_delta", "usage": {"output_tokens": 2}},
        {"type": "message_stop"},
    ]
    usage = read(sse(*call, *call)).usage
    assert (usage.input_tokens, usage.output_tokens) == (10, 4)


@pytest.mark.parametrize("content_type", ["text/event-stream", "application/json", "text/plain"])
def test_a_stream_is_known_by_its_body_whatever_its_content_type(tmp_path, content_type):
    bodies = {
        "q1": ": ping\n\n" + sse(*PIECES),
        "q2": "\ufeff" + lines(*each(lambda text: {"token": text})).replace("\n", "\r\n\r\n"),
        "q3": vercel(*each(lambda text: ("0", text))),
        "q4": json.dumps({"answer": WHOLE}, indent=1),
    }
    with service(lambda r: (200, bodies[r.json["id"]].encode(), {"Content-Type": content_type})) as app:
        got = replies(tmp_path, rows(4), http=app.url)
    assert [reply.answer.response for reply in got.values()] == [WHOLE] * 4


def test_a_connection_that_breaks_fails_the_row(tmp_path):
    with service(lambda _: (200, sse("Half").encode(), {"Content-Length": "999"})) as app:
        assert "cut off" in replies(tmp_path, rows(1), http=app.url)["q1"].failure


KEYS = "type event data choices delta content text messages code message obj done usage id response status"
NAMES = ["values", "updates", "messages", "finish", "token", "AIMessageChunk", "ai", "text-delta", ""]
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(0, 1) | st.sampled_from(NAMES),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(KEYS.split()), inner),
    max_leaves=8,
)


@given(st.lists(st.tuples(st.sampled_from(NAMES), VALUES), min_size=1), st.sampled_from([None, "data.text"]))
def test_any_events_give_text_or_a_failure(events, path):
    try:
        record = read_stream(events_of(sse(*events), "text/event-stream"), {"response": path} if path else {})
    except CallFailed as failed:
        assert failed.failure
    else:
        assert isinstance(record.get("response", ""), str)


@given(st.lists(st.text().filter(lambda text: "\r" not in text)), st.sampled_from(["\n", "\r\n", "\r"]))
def test_any_text_survives_as_an_event(texts, newline):
    body = "".join("".join(f"data: {line}{newline}" for line in text.split("\n")) + newline for text in texts)
    assert [data for _, data in events_in(body)] == texts


@pytest.mark.parametrize(
    ("key", "piece", "whole"), [("text", "42", "42"), ("delta", "1", "11"), ("token", "20", "2020")]
)
def test_a_number_sent_twice_is_joined_only_if_its_pieces_are_tokens(key, piece, whole):
    assert read(sse({key: piece}, {key: piece})).response == whole


@pytest.mark.parametrize(
    "body", [sse("7", "7"), lines({"answer": "7", "done": False}, {"answer": "7", "done": True})]
)
def test_a_digit_that_may_be_the_answer_twice_or_half_of_it_is_refused(body):
    assert failure(body).output == "The answer is 7 or 77."


def test_a_closing_event_settles_a_repeated_digit():
    assert read(sse({"text": "7"}, {"text": "7"}, {"type": "done", "text": "77"})).response == "77"
    assert read(sse({"text": "7"}, {"text": "77"})).response == "77"


@pytest.mark.parametrize("key", ["node", "channel", "step"])
def test_the_texts_of_several_writers_are_never_joined(key):
    body = lines(
        {key: "rewrite", "content": "ferry times"}, *each(lambda text: {key: "write", "content": text})
    )
    assert "response: write.content" in failure(body).output
    assert read(body, response="write.content").response == WHOLE
    assert read(lines(*each(lambda text: {key: "write", "content": text}), {key: "over"})).response == WHOLE


@pytest.mark.parametrize(
    "end",
    [sse({"text": "", "finish_reason": "error"}), sse({"message": "Server error"}), "Error: no quota\n\n"],
)
def test_an_error_in_a_services_own_form_fails_the_half_answer(end):
    assert "error" in failure(sse({"text": "At "}) + end).output.lower()
