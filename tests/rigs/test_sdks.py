"""Replay under the SDKs that applications use. Every base URL points at the stand-in model."""

import os
from pathlib import Path

import pytest

from tests.standins.model import model
from tests.target.asked import ENV, rows, run

pytestmark = pytest.mark.rig
SDKS = Path(__file__).parents[2] / ".rigs/sdks"

OPENAI = """
import os
from openai import AsyncOpenAI, AzureOpenAI, OpenAI
client, in_loop = OpenAI(), AsyncOpenAI()
azure = AzureOpenAI(api_version="2024-10-21")
client.embeddings.create(model="text-embedding-3-small", input=["A document."])

async def answer(question):
    asked = {"model": "gpt-4o-mini", "messages": [{"role": "user", "content": question}]}
    events = client.responses.create(model="gpt-4o-mini", input=question, stream=True)
    chunks = await in_loop.chat.completions.create(**asked, stream=True)
    return "|".join([
        "".join(event.delta for event in events if event.type.endswith("delta")),
        "".join([chunk.choices[0].delta.content or "" async for chunk in chunks]),
        client.chat.completions.create(**asked).choices[0].message.content,
        client.responses.create(model="gpt-4o-mini", input=question).output_text,
        azure.chat.completions.create(**asked).choices[0].message.content,
    ])
"""
ANTHROPIC = """
from anthropic import Anthropic
client = Anthropic()

def answer(question):
    asked = dict(model="claude-haiku-4-5", max_tokens=99, messages=[{"role": "user", "content": question}])
    with client.messages.stream(**asked) as stream:
        return "".join(stream.text_stream) + "|" + client.messages.create(**asked).content[0].text
"""
LANGCHAIN = """
from langchain_anthropic import ChatAnthropic
from langchain_core.vectorstores import InMemoryVectorStore
from langchain_openai import ChatOpenAI, OpenAIEmbeddings
store = InMemoryVectorStore.from_texts(["A document."], OpenAIEmbeddings(check_embedding_ctx_length=False))
models = [ChatOpenAI(model="gpt-4o-mini"), ChatAnthropic(model="claude-haiku-4-5")]

def answer(question):
    prompt = f"{store.similarity_search(question, 1)[0].page_content} {question}"
    whole = [llm.invoke(prompt).text for llm in models]
    return "|".join(whole + ["".join(chunk.text for chunk in llm.stream(prompt)) for llm in models])
"""
LLAMA_INDEX = """
from llama_index.core import Document, Settings, VectorStoreIndex
from llama_index.embeddings.openai import OpenAIEmbedding
from llama_index.llms.openai import OpenAI
Settings.llm, Settings.embed_model = OpenAI(model="gpt-4o-mini"), OpenAIEmbedding()
Settings.tokenizer = str.split  # the default one is downloaded
index = VectorStoreIndex([Document(text="A document.")])

def answer(question):
    return "|".join(str(index.as_query_engine(streaming=on).query(question)) for on in (False, True))
"""
NODE = """
import readline from "node:readline";
import OpenAI from "openai";
const client = new OpenAI();

for await (const line of readline.createInterface({ input: process.stdin })) {
  const { id, user_input } = JSON.parse(line);
  const asked = { model: "gpt-4o-mini", messages: [{ role: "user", content: user_input }] };
  let response = (await client.chat.completions.create(asked)).choices[0].message.content + "|";
  for await (const chunk of await client.chat.completions.create({ ...asked, stream: true }))
    response += chunk.choices[0].delta.content ?? "";
  console.log(JSON.stringify({ id, response }));
}
"""
PYTHON = {"python": "app:answer", "interpreter": str(SDKS / "python/bin/python")}


@pytest.mark.parametrize(
    ("source", "target", "completions"),
    [
        pytest.param(OPENAI, PYTHON, 5, id="openai"),
        pytest.param(ANTHROPIC, PYTHON, 2, id="anthropic"),
        pytest.param(LANGCHAIN, PYTHON, 4, id="langchain"),
        pytest.param(LLAMA_INDEX, PYTHON, 2, id="llama-index"),
        pytest.param(NODE, {"command": "node app.mjs", "line_by_line": True}, 2, id="node"),
    ],
)
def test_an_unchanged_application_is_replayed_streaming_or_not(tmp_path, source, target, completions):
    (tmp_path / ("app.py" if target is PYTHON else "app.mjs")).write_text(source)
    (tmp_path / "node_modules").symlink_to(SDKS / "node_modules")
    with model() as llm:
        azure = {"AZURE_OPENAI_ENDPOINT": llm.url, "AZURE_OPENAI_API_KEY": "stand-in-key-for-azure"}
        env = llm.env | azure | {"CI": "true", "PATH": ENV["PATH"] + os.pathsep + os.environ["PATH"]}
        _, baseline = run(tmp_path, rows(4), env=env, replay=True, recording=True, **target)
        assert [reply.output for reply in baseline] == [""] * 4
        paid = llm.calls()
        app, replayed = run(tmp_path, rows(4), env=env, replay=True, **target)
        assert llm.calls() == 0

    drafts = {draft for reply in baseline for draft in reply.answer.response.split("|")}
    assert len(drafts) == 4 * completions
    assert all(draft.startswith("Draft") and draft.endswith("answer.") for draft in drafts)
    assert {reply.id: reply.answer for reply in replayed} == {reply.id: reply.answer for reply in baseline}
    assert all(
        reply.replayed and reply.answer.usage.output_tokens and reply.answer.cost for reply in replayed
    )
    assert (app.replay_info().replayed, app.notes()) == (paid, [])
