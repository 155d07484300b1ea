"""The proxy on the wire."""

import asyncio
import json
from contextlib import asynccontextmanager

import aiohttp
import pytest
from aiohttp import web

from ragas_action.cache import Store
from ragas_action.replay.base_urls import PROVIDERS, BaseUrl
from ragas_action.replay.proxy import Proxy
from ragas_action.replay.recordings import Mode, Recordings
from ragas_action.replay.store import ReplayStore
from ragas_action.replay.upstream import bypassing_proxies
from tests.standins.model import model

BODY = {"model": "m", "messages": [{"role": "user", "content": "Q"}]}
CHAT = "/v1/chat/completions"


@asynccontextmanager
async def proxied(upstream, store=None, env=None):
    proxy = Proxy(env or {}, Recordings(ReplayStore(store or Store(None), ""), Mode.CHANGE, {}), waits=False)
    url = await proxy.listen(upstream if isinstance(upstream, BaseUrl) else BaseUrl(upstream))
    async with aiohttp.ClientSession(url, connector=aiohttp.TCPConnector(limit=0)) as client:
        yield client
    await proxy.close()


def is_replayed(first, second=None, intercept=None):
    """Whether the second request, by default the same, is answered from the first one's recording."""

    async def both(llm):
        store = Store(None)
        for request in first, second or first:
            async with proxied(llm.url, store) as client:
                await (await client.request(**{"method": "POST", "url": CHAT, "json": BODY} | request)).read()

    with model(intercept=intercept) as llm:
        asyncio.run(both(llm))
    return llm.calls() == 1


def body(**fields):
    return {"json": BODY | fields}


def tool_call(call_id, found="document"):
    result = {"functionResponse": {"id": call_id, "response": {"id": found}}}
    return body(contents=[{"functionCall": {"id": call_id, "name": "f"}}, result])


def schema(*names):
    return body(response_format={"schema": {"properties": dict.fromkeys(names, True)}})


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({}, {"json": dict(reversed(BODY.items()))}),
        ({"headers": {"Authorization": "Bearer a", "User-Agent": "1"}}, {"headers": {"api-key": "b"}}),
        ({"url": CHAT + "?key=a"}, {"url": CHAT + "?key=b"}),
        (body(tools=[{"type": "function", "function": {"parameters": {"file_id": "x"}}}]), None),
        (body(messages=[{"content": "half an emoji \ud83d"}]), None),
        (body(stream=True), None),
        (body(stream=True) | {"url": "/v1/messages"}, None),
        (body(stream=True) | {"url": "/v1/responses"}, None),
        ({"url": "/openai/deployments/d/chat/completions", "json": {"messages": []}}, None),
        ({"url": "/openai/deployments/research-bot/chat/completions", "json": {"messages": []}}, None),
        ({"headers": {"x-goog-api-client": "sdk/1"}}, {"headers": {"X-Fern-Runtime": "python/3.14"}}),
        (body(tools=[{"function_declarations": [{"name": "f"}]}]), None),
        (tool_call("invented-1"), tool_call("invented-2")),
    ],
)
def test_an_unchanged_request_is_replayed(first, second):
    assert is_replayed(first, second)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({}, body(seed=1)),
        ({}, body(messages=[{"role": "user", "content": "Q "}])),
        ({}, {"headers": {"anthropic-beta": "x"}}),
        ({}, {"headers": {"X-Any-Gateway-Option": "x"}}),
        ({}, {"url": CHAT + "?api-version=2"}),
        (schema("reason", "answer"), schema("answer", "reason")),
        (body(previous_response_id="r"), None),
        (body(prompt={"id": "p"}), None),
        (body(model="gpt-4o-search-preview"), None),
        (tool_call("invented-1", "document-1"), tool_call("invented-1", "document-2")),
        (body(web_search_options={}), None),
        (body(tools=[{"type": "file_search"}]), None),
        (body(messages=[{"content": [{"file": {"file_id": "f"}}]}]), None),
        (body(messages=[{"content": [{"image_url": {"url": "https://example.invalid/a.png"}}]}]), None),
        ({"url": "/v1/threads/t/messages", "json": {"content": "Q"}}, None),
        ({"url": "/v1/vector_stores/v/search"}, None),
        ({"method": "GET"}, None),
    ],
)
def test_any_difference_and_any_state_elsewhere_goes_live(first, second):
    assert not is_replayed(first, second, lambda *_: asyncio.sleep(0, web.json_response({"choices": []})))


@pytest.mark.parametrize(
    ("content_type", "text"),
    [
        ("application/json", '{"error": {"message": "overloaded"}}'),
        ("text/html", "<html>Sign in"),
        ("text/event-stream", 'data: {"choices": [{"delta": {"content": "Half"}}]}\n\n'),
        ("text/event-stream", 'data: {"error": "overloaded"}\n\ndata: [DONE]\n\n'),
    ],
)
def test_a_failure_with_status_200_is_not_recorded(content_type, text):
    assert not is_replayed(
        {}, None, lambda *_: asyncio.sleep(0, web.Response(text=text, content_type=content_type))
    )


def talk(conversation, intercept=None):
    async def talk(llm):
        async with asyncio.timeout(20), proxied(llm.url) as client:
            await conversation(client, llm)

    with model(intercept=intercept) as llm:
        asyncio.run(talk(llm))


def test_an_error_passes_through_as_it_is():
    async def intercept(request, body):
        return web.Response(status=429, text="Slow down", headers={"Retry-After": "7"})

    async def conversation(client, llm):
        reply = await client.post(CHAT + "?a=%2F", json=BODY, headers={"Authorization": "Bearer k"})
        assert (reply.status, reply.headers["Retry-After"], await reply.text()) == (429, "7", "Slow down")
        assert [(seen.headers["Authorization"], seen.body) for seen in llm.seen] == [("Bearer k", BODY)]

    talk(conversation, intercept)


def test_a_stream_arrives_piece_by_piece_and_breaks_where_it_broke():
    heard = []

    async def intercept(request, body):
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(request)
        await response.write(b"data: 1\n\n")
        while not heard:
            await asyncio.sleep(0.01)
        request.transport.close()
        return response

    async def conversation(client, llm):
        reply = await client.post(CHAT, json=BODY)
        heard.append(await reply.content.readany())
        with pytest.raises(aiohttp.ClientPayloadError):
            await reply.read()

    talk(conversation, intercept)
    assert heard == [b"data: 1\n\n"]


@pytest.mark.parametrize("is_refused", [False, True])
def test_a_stream_is_asked_for_its_usage_and_the_application_gets_what_it_asked_for(is_refused):
    async def intercept(request, body):
        return web.Response(status=400) if is_refused and "stream_options" in body else None

    async def conversation(client, llm):
        text = await (await client.post(CHAT, **body(stream=True))).text()
        assert text.endswith("[DONE]\n\n") and "usage" not in text
        assert ["stream_options" in seen.body for seen in llm.seen] == (
            [True, False] if is_refused else [True]
        )

    talk(conversation, intercept)


def test_it_holds_256_calls_at_once():
    all_here = asyncio.Barrier(256)

    async def intercept(request, body):
        await all_here.wait()

    async def conversation(client, llm):
        replies = await asyncio.gather(*(client.post(CHAT, json=BODY) for _ in range(256)))
        assert len({json.dumps(await reply.json()) for reply in replies}) == 256

    talk(conversation, intercept)


def test_a_redirect_is_left_to_the_application_and_another_host_is_not_served():
    with model() as other:

        async def intercept(request, body):
            return web.Response(status=307, headers={"Location": other.url + CHAT})

        async def conversation(client, llm):
            assert (await client.post(CHAT, json=BODY, allow_redirects=False)).status == 307
            async with aiohttp.ClientSession() as plain:
                assert (await plain.post(other.url + CHAT, json=BODY, proxy=client._base_url)).status == 400

        talk(conversation, intercept)
    assert other.seen == []


def post(upstream, env=None, url=CHAT, **options):
    async def post():
        async with proxied(upstream, env=env) as client:
            reply = await client.post(url, json=BODY, **options)
            return reply.status, await reply.text()

    return asyncio.run(post())


def test_a_dead_upstream_is_reported():
    with model() as llm:
        pass
    status, text = post(llm.url)
    assert status == 502
    assert "could not reach" in text


def test_a_default_address_gets_only_its_providers_keys():
    with model() as llm:
        default = BaseUrl(llm.url, default_of=PROVIDERS[0])
        for headers in (
            {},
            {"Authorization": "Bearer sk-or-v1-x"},
            {"Authorization": "Bearer sk-proj-x", "api-key": "x"},
        ):
            status, text = post(default, headers=headers)
            assert status == 403
            assert "OPENAI_BASE_URL" in text
        assert llm.seen == []
        assert post(default, url="/chat/completions", headers={"Authorization": "Bearer sk-proj-x"})[0] == 200
        assert llm.seen[0].path == CHAT


def test_a_web_proxy_is_used_on_the_way_out_and_not_on_the_way_in():
    with model() as llm, model() as web_proxy:
        env = {"HTTP_PROXY": web_proxy.url, "no_proxy": "intranet"}
        post(llm.url, env)
        post(llm.url, env | {"no_proxy": "127.0.0.1"})
    assert (web_proxy.calls(), llm.calls()) == (1, 1)
    assert bypassing_proxies(env) == dict.fromkeys(["NO_PROXY", "no_proxy"], "intranet,127.0.0.1")
