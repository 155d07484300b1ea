"""Streams as real servers and libraries write them. Every model is a stand-in."""

import json
import os
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from ragas_action.rows import Row
from tests.standins.model import model
from tests.standins.service import service
from tests.target.asked import ENV, replies, responses, rows

pytestmark = pytest.mark.rig
SOURCES = Path(__file__).with_name("streams")
INSTALLED = Path(__file__).parents[2] / ".rigs/streams"
PYTHON = str(INSTALLED / "python/bin/python")
ANSWER = "The ferry sails at ten."
ROWS = [Row(id="ok", user_input="When?"), Row(id="fail", user_input="fail")]


@contextmanager
def running(argv, **options):
    with subprocess.Popen(argv, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


def assert_answers_and_fails(got):
    assert responses(got) == {"ok": ANSWER, "fail": None}, got
    assert got["fail"].failure == "the stream reported an error"


@pytest.mark.parametrize(("version", "paths"), [(4, {}), (6, {}), (6, {"response": "delta"})])
def test_vercels_ai_sdk(tmp_path, version, paths):
    (tmp_path / "node_modules").symlink_to(INSTALLED / "node_modules")
    with running(["node", shutil.copy(SOURCES / "vercel.mjs", tmp_path)], stdout=subprocess.PIPE) as server:
        url = f"http://127.0.0.1:{int(server.stdout.readline())}/{version}/" + "{{id}}"
        got = replies(tmp_path, ROWS, http={"url": url, **paths})
    assert_answers_and_fails(got)
    if version == 4:
        assert (got["ok"].answer.usage.input_tokens, got["ok"].answer.usage.output_tokens) == (12, 3)


def test_ag_ui(tmp_path):
    argv = [PYTHON, SOURCES / "ag_ui_events.py"]
    bodies = {
        "ok": subprocess.check_output(argv, env=ENV),
        "fail": subprocess.check_output([*argv, "x"], env=ENV),
    }
    with service(lambda r: (200, bodies[r.json["id"]], {"Content-Type": "text/event-stream"})) as app:
        assert_answers_and_fails(replies(tmp_path, ROWS, http=app.url))


@pytest.fixture(scope="module")
def langgraph(tmp_path_factory):
    """The address of LangGraph's server. Without a key and with these variables, it calls no other host."""
    folder = tmp_path_factory.mktemp("langgraph")
    shutil.copy(SOURCES / "graphs.py", folder)
    graphs = {name: f"./graphs.py:{name}" for name in ("agent", "chain")}
    (folder / "langgraph.json").write_text(json.dumps({"dependencies": ["."], "graphs": graphs}))
    quiet = {
        "LANGGRAPH_CLI_NO_ANALYTICS": "1",
        "LANGGRAPH_NO_VERSION_CHECK": "1",
        "LANGSMITH_TRACING": "false",
    }
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = free.getsockname()
    argv = [INSTALLED / "python/bin/langgraph", "dev", "--no-browser", "--no-reload", f"--port={address[1]}"]
    env = {"PATH": os.defpath, "HOME": str(folder), **quiet}
    with running(argv, cwd=folder, env=env, stdout=subprocess.DEVNULL) as server:
        while server.poll() is None:
            with suppress(ConnectionRefusedError), socket.create_connection(address):
                break
            time.sleep(0.2)
        yield f"http://127.0.0.1:{address[1]}/runs/stream"


@pytest.mark.parametrize(
    ("mode", "paths"),
    [
        ("values", {}),
        ("values", {"response": "messages[-1].content"}),
        ("updates", {}),
        ("messages", {}),
        ("messages-tuple", {}),
        ("events", {}),
        (["messages-tuple", "values"], {}),
    ],
)
def test_a_langgraph_agent(tmp_path, langgraph, mode, paths):
    body = {"assistant_id": "agent", "stream_mode": mode, "input": {"messages": "{{messages}}"}}
    assert_answers_and_fails(replies(tmp_path, ROWS, http={"url": langgraph, "body": body, **paths}))


def test_a_langgraph_chain_with_two_models(tmp_path, langgraph):
    def ask(mode):
        body = {"assistant_id": "chain", "stream_mode": mode, "input": {"question": "{{user_input}}"}}
        return replies(tmp_path, ROWS[:1], http={"url": langgraph, "body": body})["ok"]

    for answer in (ask("values").answer, ask("updates").answer):
        assert (answer.response, answer.retrieved_contexts) == (ANSWER, ["One sailing at 10:00."])
    for mode in ("messages", "messages-tuple", "events"):
        assert 'stream_mode "values"' in ask(mode).failure


LANGCHAIN = """
from langchain_core.documents import Document
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage
from langchain_core.output_parsers import StrOutputParser
from langchain_core.runnables import RunnablePassthrough
from graphs import agent

TEXT = "The ferry sails at ten."
BLOCKS = [{"type": "reasoning", "reasoning": "Hm."}, {"type": "text", "text": TEXT}]
ASKED = {"messages": [{"role": "user", "content": "When?"}]}
def llm(): return GenericFakeChatModel(messages=iter([TEXT]))
def chain():
    found = RunnablePassthrough.assign(context=lambda _: [Document("p")])
    return found.assign(answer=(lambda _: "Q") | llm() | StrOutputParser())

WAYS = [
    lambda: chain().stream({"input": "When?"}),
    lambda: llm().stream("Q"),
    lambda: llm().astream("Q"),
    lambda: llm().astream_events("Q"),
    lambda: AIMessage(content_blocks=BLOCKS),
    lambda: agent.invoke(ASKED),
    lambda: agent.stream(ASKED, stream_mode="messages"),
    lambda: agent.stream(ASKED, stream_mode="values"),
    lambda: agent.stream(ASKED),
    lambda: agent.stream(ASKED, stream_mode=["updates", "messages"]),
]
def answer(id): return WAYS[int(id[1:]) - 1]()
"""


def test_a_function_may_return_what_langchain_gives(tmp_path):
    shutil.copy(SOURCES / "graphs.py", tmp_path)
    (tmp_path / "app.py").write_text(LANGCHAIN)
    got = replies(tmp_path, rows(10), python="app:answer", interpreter=PYTHON)
    assert responses(got) == dict.fromkeys(got, ANSWER), [reply for reply in got.values() if reply.failure]
    assert got["q1"].answer.retrieved_contexts == ["p"]


SDKS = """
import os
from anthropic import Anthropic
from openai import AsyncOpenAI, OpenAI

URL, TURNS = os.environ["MODEL"], [{"role": "user", "content": "When?"}]
openai, in_loop = (kind(base_url=URL + "/v1", api_key="k") for kind in (OpenAI, AsyncOpenAI))
claude = Anthropic(base_url=URL, api_key="k")
WAYS = [
    lambda: openai.chat.completions.create(model="m", messages=TURNS).choices[0].message,
    lambda: openai.chat.completions.create(model="m", messages=TURNS, stream=True),
    lambda: in_loop.chat.completions.create(model="m", messages=TURNS, stream=True),
    lambda: openai.responses.create(model="m", input=TURNS, stream=True),
    lambda: claude.messages.create(model="m", max_tokens=9, messages=TURNS),
    lambda: claude.messages.create(model="m", max_tokens=9, messages=TURNS, stream=True),
]
def answer(id): return WAYS[int(id[1:]) - 1]()
"""


def test_a_function_may_return_an_sdks_message_or_stream(tmp_path):
    (tmp_path / "app.py").write_text(SDKS)
    with model(write=lambda *_: ANSWER) as llm:
        got = replies(tmp_path, rows(6), {"MODEL": llm.url}, python="app:answer", interpreter=PYTHON)
    assert responses(got) == dict.fromkeys(got, ANSWER)
    assert {got[row].answer.usage.output_tokens for row in ("q4", "q5", "q6")} == {len(ANSWER) // 4}
