"""Replay under the SDKs that applications use. Every base URL points at the stand-in model."""

import os
from pathlib import Path

import pytest

from tests.replay.application import PULL_REQUEST, as_baseline
from tests.standins.model import model
from tests.standins.other_models import READ, WRITTEN, other_models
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
AI_SDK = """
import readline from "node:readline";
import { anthropic } from "@ai-sdk/anthropic";
import { generateText } from "ai";

for await (const line of readline.createInterface({ input: process.stdin })) {
  const { id, user_input } = JSON.parse(line);
  const { text } = await generateText({ model: anthropic("claude-haiku-4-5"), prompt: user_input });
  console.log(JSON.stringify({ id, response: text }));
}
"""
GEMINI = """
from google import genai
client = genai.Client()

def answer(question):
    asked = dict(model="gemini-2.5-flash", contents=question)
    streamed = "".join(chunk.text for chunk in client.models.generate_content_stream(**asked))
    return streamed + "|" + client.models.generate_content(**asked).text
"""
PYDANTIC_AI = """
from pydantic_ai import Agent
agent = Agent("google:gemini-2.5-flash")

@agent.tool_plain
def look_up() -> str: return "A passage."

async def answer(question): return (await agent.run(question)).output
"""
LITELLM = """
import litellm
tools = [{"type": "function", "function": {"name": "look_up", "parameters": {"type": "object"}}}]

def answer(question):
    messages = [{"role": "user", "content": f"{question} Give a response."}]
    return litellm.completion("gemini/gemini-2.5-flash", messages, tools=tools).choices[0].message.content
"""
COHERE = """
import cohere
client = cohere.ClientV2()

def answer(question):
    asked = dict(model="command-r7b-12-2024", messages=[{"role": "user", "content": question}])
    events = [event for event in client.chat_stream(**asked) if event.type == "content-delta"]
    return events[0].delta.message.content.text + "|" + client.chat(**asked).message.content[0].text
"""
OLLAMA = """
import ollama

def answer(question):
    asked = dict(model="a-local-model", messages=[{"role": "user", "content": question}])
    streamed = "".join(chunk.message.content for chunk in ollama.chat(**asked, stream=True))
    return streamed + "|" + ollama.chat(**asked).message.content
"""
VERTEX = ANTHROPIC.replace("import Anthropic", "import AnthropicVertex").replace(
    "Anthropic()", "AnthropicVertex(region='us-east5', project_id='p', access_token='a-made-up-token')"
)
CLAUDE_ON_BEDROCK = ANTHROPIC.replace("import Anthropic", "import AnthropicBedrock as Anthropic")
BEDROCK = """
import boto3
client = boto3.client("bedrock-runtime")

def answer(question):
    messages = [{"role": "user", "content": [{"text": question}]}]
    reply = client.converse(modelId="amazon.nova-lite-v1:0", messages=messages)
    return reply["output"]["message"]["content"][0]["text"]
"""
PYTHON = {"python": "app:answer", "interpreter": str(SDKS / "python/bin/python")}
IN_NODE = {"command": "node app.mjs", "line_by_line": True}
OF_AWS = ["AWS_ENDPOINT_URL_BEDROCK_RUNTIME", "ANTHROPIC_BEDROCK_BASE_URL"]
WITH_A_BEDROCK_KEY = {"AWS_BEARER_TOKEN_BEDROCK": "a-made-up-bedrock-key"}


@pytest.fixture
def llm():
    """Every SDK's address is the stand-in's, and none searches for credentials or fetches anything."""
    with model(intercept=other_models) as llm, model() as web_proxy:
        addresses = ["AZURE_OPENAI_ENDPOINT", "GOOGLE_GEMINI_BASE_URL", "GEMINI_API_BASE", "CO_API_URL"]
        keys = ["AZURE_OPENAI_API_KEY", "GEMINI_API_KEY", "CO_API_KEY", "AWS_SECRET_ACCESS_KEY"]
        llm.env |= dict.fromkeys([*addresses, *OF_AWS, "ANTHROPIC_VERTEX_BASE_URL"], llm.url)
        llm.env |= dict.fromkeys(keys, "another-stand-in-key-42") | {
            "OLLAMA_HOST": llm.url.removeprefix("http://"),
            "AWS_ACCESS_KEY_ID": "MADEUP",
            "AWS_REGION": "us-east-1",
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
            "LITELLM_LOCAL_MODEL_COST_MAP": "True",
            "HTTPS_PROXY": web_proxy.url,
            "PATH": ENV["PATH"] + os.pathsep + os.environ["PATH"],
        }
        yield llm
        assert web_proxy.seen == []


@pytest.mark.parametrize(
    ("source", "target", "completions"),
    [
        pytest.param(OPENAI, PYTHON, 5, id="openai"),
        pytest.param(ANTHROPIC, PYTHON, 2, id="anthropic"),
        pytest.param(LANGCHAIN, PYTHON, 4, id="langchain"),
        pytest.param(LLAMA_INDEX, PYTHON, 2, id="llama-index"),
        pytest.param(NODE, IN_NODE, 2, id="node"),
        pytest.param(AI_SDK, IN_NODE, 1, id="ai-sdk"),
        pytest.param(GEMINI, PYTHON, 2, id="gemini"),
        pytest.param(PYDANTIC_AI, PYTHON, 1, id="pydantic-ai"),
        pytest.param(LITELLM, PYTHON, 1, id="litellm"),
        pytest.param(COHERE, PYTHON, 2, id="cohere"),
        pytest.param(OLLAMA, PYTHON, 2, id="ollama"),
        pytest.param(VERTEX, PYTHON, 2, id="claude-on-vertex"),
        pytest.param(CLAUDE_ON_BEDROCK, PYTHON, 2, id="claude-on-bedrock"),
    ],
)
def test_an_unchanged_application_is_replayed_streaming_or_not(tmp_path, llm, source, target, completions):
    (tmp_path / ("app.py" if target is PYTHON else "app.mjs")).write_text(source)
    (tmp_path / "node_modules").symlink_to(SDKS / "node_modules")
    env = llm.env | WITH_A_BEDROCK_KEY | ({"ANTHROPIC_BASE_URL": f"{llm.url}/v1"} if source is AI_SDK else {})
    app, baseline = run(tmp_path, rows(4), env=env, replay=OF_AWS, recording=True, **target)
    assert [reply.output for reply in baseline] == [""] * 4
    paid, stored = llm.calls(), as_baseline(app, rows(4), baseline)
    app, replayed = run(tmp_path, rows(4), env=env | PULL_REQUEST, replay=OF_AWS, baseline=stored, **target)
    assert llm.calls() == 0

    drafts = {draft for reply in baseline for draft in reply.answer.response.split("|")}
    assert len(drafts) == 4 * completions
    assert all(draft.startswith("Draft") and draft.endswith("answer.") for draft in drafts)
    assert {reply.id: reply.answer for reply in replayed} == {reply.id: reply.answer for reply in baseline}
    assert all(reply.replayed and (reply.answer.cost or source is OLLAMA) for reply in replayed)
    assert (app.replay_info().replayed, app.notes()) == (paid, [])
    # Each protocol's own counts, and no estimate. Embeddings at start-up are no row's.
    tokens = sum(reply.answer.usage.input_tokens + reply.answer.usage.output_tokens for reply in replayed)
    assert 0 <= (llm.tokens or paid * (READ + WRITTEN)) - tokens <= 1


@pytest.mark.parametrize("source", [BEDROCK, CLAUDE_ON_BEDROCK], ids=["boto3", "anthropic"])
def test_signed_requests_go_straight_to_their_host_and_the_report_says_so(tmp_path, llm, source):
    (tmp_path / "app.py").write_text(source)
    app, replies = run(tmp_path, rows(2), env=llm.env, replay=OF_AWS, **PYTHON)
    assert all(reply.answer and not reply.answer.usage for reply in replies)
    assert {seen.headers["Authorization"].split()[0] for seen in llm.seen} == {"AWS4-HMAC-SHA256"}
    assert "signed for AWS" in app.notes()[0]
