"""What named providers really send, each over HTTP."""

import asyncio
import json
import ssl
import subprocess

import pytest
from aiohttp import web

from ragas_action.config.judge import JudgeSettings
from ragas_action.judge.providers import judge_endpoint
from tests.evals import golden, scores
from tests.standins.judge import Judge, completion, error, prompt_of, right_reply

RECALL = {"metrics": "context_recall"}
ONE_CALL = {"rows": golden(1), **RECALL}


def changed(body, *, message=None, choice=None, **fields):
    """The right reply, with these fields in place of its own."""
    reply = json.loads(completion(body, [right_reply(body)]).text) | fields
    reply["choices"][0] |= choice or {}
    reply["choices"][0]["message"] |= message or {}
    return web.json_response(reply)


def ollama(context, kept, **fields):
    def answer(body):
        tokens = sum(1 if ord(letter) > 255 else 0.25 for letter in prompt_of(body))
        return changed(body, usage={"prompt_tokens": kept if tokens > context else int(tokens)}, **fields)

    return answer


def with_long_passage(filler):
    rows = golden(3)
    rows[1]["retrieved_contexts"].append(filler)
    return rows


@pytest.mark.parametrize(
    ("filler", "server"),
    [
        ("The tide turns at noon. " * 600, ollama(4096, 2050, system_fingerprint="fp_ollama")),
        ("The tide turns at noon. " * 600, ollama(4096, 2050)),
        ("The tide turns at noon. " * 1500, ollama(4700, 2352)),
        ("潮水在中午转向。" * 450, ollama(4096, 2050)),
        ("The tide turns at noon. " * 230, ollama(2048, 2048, system_fingerprint="fp_ollama")),
    ],
    ids=["to half", "behind a gateway", "an odd context", "Chinese", "to a whole context"],
)
def test_a_prompt_that_ollama_truncates_is_neither_scored_nor_cached(project, judge, filler, server):
    judge.on_chat = server

    result = project.write(judge, with_long_passage(filler), **RECALL).run()

    assert scores(result, "context_recall") == [1, None, 1]
    assert "OLLAMA_CONTEXT_LENGTH" in result.rows[1].cells["context_recall"].cause

    judge.on_chat = None
    judge.reset()
    assert (scores(project.run(), "context_recall"), judge.requests) == ([1, 1, 1], 1)


def test_a_prompt_that_only_happens_to_be_as_long_as_a_cut_one_is_scored(project, judge):
    def counted(body):
        tokens = 2050 if len(judge.chat_requests) == 1 else 2059
        return changed(body, usage={"prompt_tokens": tokens}, system_fingerprint="fp_ollama")

    judge.on_chat = counted

    assert (scores(project.write(judge, **ONE_CALL).run(), "context_recall"), judge.requests) == ([1], 2)


def test_a_server_that_leaves_cached_tokens_out_of_its_count_is_tested_once(project, judge):
    judge.on_chat = lambda body: changed(body, usage={"prompt_tokens": len(prompt_of(body)) // 12})
    rows = [row | {"retrieved_contexts": [row["reference"], "Tides turn. " * 1200]} for row in golden(4)]

    result = project.write(judge, rows, judge_settings={"concurrency": 1}, **RECALL).run()

    assert scores(result, "context_recall") == [1] * 4
    assert judge.requests <= 4 + 2


@pytest.mark.parametrize(("thought", "score"), [("%s", 1), ("Perhaps %s, but let me look again.", None)])
def test_lm_studios_json_in_the_reasoning_is_read_but_a_real_thought_is_not(project, judge, thought, score):
    judge.on_chat = lambda body: changed(
        body, message={"content": "", "reasoning_content": thought % right_reply(body)}
    )

    assert scores(project.write(judge, **ONE_CALL).run(), "context_recall") == [score]


def groq_failure(generation):
    message = "Failed to generate JSON. Please adjust your prompt."
    return error(400, message, code="json_validate_failed", failed_generation=generation)


def test_groqs_400_for_a_cut_off_reply_is_asked_again_with_more_tokens(project, judge):
    cut = "max completion tokens reached before generating a valid document"
    judge.on_chat = lambda body: groq_failure(cut) if body["max_tokens"] < 4000 else None

    assert scores(project.write(judge, **RECALL).run(), "context_recall") == [1] * 4
    assert {body["response_format"]["type"] for body in judge.chat_requests} == {"json_schema"}


def test_groqs_400_for_bad_json_is_asked_again_whatever_it_quotes(project, judge):
    judge.on_chat = lambda body: (
        groq_failure("flagged: context length") if len(body["messages"]) == 1 else None
    )

    assert scores(project.write(judge, **ONE_CALL).run(), "context_recall") == [1]


@pytest.mark.parametrize("place", ["alone", "beside an empty choice", "in the choice"])
def test_openrouters_429_inside_a_200_is_waited_out(project, judge, place):
    limited = {"error": {"message": "Provider returned error", "code": 429}}
    body = {
        "alone": limited,
        "beside an empty choice": limited | {"choices": [{"message": {"content": None}}]},
        "in the choice": {"choices": [{"finish_reason": "error", **limited}]},
    }[place]
    judge.on_chat = lambda _: (
        web.json_response(body, headers={"Retry-After": "0"}) if judge.requests < 9 else None
    )

    assert scores(project.write(judge, **ONE_CALL).run(), "context_recall") == [1]


def test_geminis_thinking_is_counted_as_output(project, judge):
    usage = {"prompt_tokens": 900, "completion_tokens": 40, "total_tokens": 1500}
    judge.on_chat = lambda body: changed(body, usage=usage)

    result = project.write(judge, judge_settings={"price": {"input": 0, "output": 1e6}}, **ONE_CALL).run()

    assert (result.usage.output_tokens, result.usage.cost) == (600, 600)


def test_geminis_filter_is_known_with_its_cause_attached(project, judge):
    blocked = {"choices": [{"index": 0, "finish_reason": "content_filter: PROHIBITED_CONTENT"}]}
    judge.on_chat = lambda _: web.json_response(blocked)

    result = project.write(judge, **ONE_CALL).run()

    assert ("content filter" in result.rows[0].cells["context_recall"].cause, judge.requests) == (True, 1)


@pytest.mark.parametrize(
    ("status", "message", "cause"),
    [
        (429, "Rate limit reached on requests per day (RPD): Limit 10000. Try again in 8.64s.", "per day"),
        (429, "Quota exceeded: GenerateRequestsPerDayPerProjectPerModel-FreeTier", "per day"),
        (400, "You have reached your specified API usage limits.", "spending limit"),
        (400, "You have reached your specified workspace API usage limits.", "spending limit"),
    ],
)
def test_a_limit_that_no_wait_lifts_ends_the_run_with_its_cause(project, judge, status, message, cause):
    judge.on_chat = lambda _: (
        error(status, message, {"retry-after-ms": "8640"}) if judge.requests > 2 else None
    )
    settings = {"judge_settings": {"concurrency": 1}, "report": {"text": "hide"}}

    result = project.write(judge, golden(9), **settings, **RECALL).run()

    assert (cause in result.error.what, "judge.model" in result.error.fix, judge.requests) == (True, False, 3)


def test_a_prompt_that_fits_vllms_window_without_max_tokens_is_scored(project, judge):
    def vllm(body):
        if len(prompt_of(body)) // 4 + body.get("max_tokens", 0) > 4096:
            return error(
                400, "This model's maximum context length is 4096 tokens. However, you requested 4500."
            )
        return None

    judge.on_chat = vllm
    rows = with_long_passage("The tide turns at noon. " * 350)

    result = project.write(judge, rows, judge_settings={"concurrency": 1}, **RECALL).run()

    assert scores(result, "context_recall") == [1, 1, 1]
    assert [body.get("max_tokens") for body in judge.chat_requests].count(None) == 1


@pytest.mark.parametrize(
    ("path", "version", "asked"),
    [
        ("/openai-prod/openai", None, "/openai-prod/openai/v1"),
        ("/openai-prod", "1", "/openai-prod/openai/deployments/judge-1"),
        ("/openai/eu/openai/deployments/old/chat/completions", "1", "/openai/eu/openai/deployments/judge-1"),
    ],
)
def test_an_azure_gateway_keeps_its_prefix(project, judge, path, version, asked):
    settings = {"provider": "azure", "url": judge.host + path, "api_version": version}

    project.write(judge, judge_settings=settings, **ONE_CALL).run(env={"AZURE_OPENAI_API_KEY": "k"})

    assert judge.paths[0].partition("?")[0] == f"{asked}/chat/completions"


def test_an_entra_token_is_sent_as_a_bearer_and_not_as_a_key(project, judge):
    token = "eyJhbGciOi.eyJhdWQiOi.c2lnbmVk"
    settings = {"provider": "azure", "api_key_env": "TOKEN"}

    project.write(judge, judge_settings=settings, **ONE_CALL).run(env={"TOKEN": token})

    assert (judge.keys, judge.headers.get("api-key")) == ({token}, None)


def test_a_judge_that_turns_to_500s_is_not_sent_the_rest_of_the_set(project, judge):
    judge.on_chat = lambda _: error(500, "Broken.", {"Retry-After": "0"}) if judge.requests > 30 else None

    result = project.write(judge, golden(400), judge_settings={"concurrency": 8}, **RECALL).run()

    assert "HTTP 500" in result.error.what
    assert judge.requests < 30 + 100


def test_a_short_outage_loses_no_row(project, judge):
    judge.on_chat = lambda _: (
        error(502, "Restarting.", {"Retry-After": "0"}) if 5 < judge.requests < 30 else None
    )

    result = project.write(judge, golden(60), judge_settings={"concurrency": 4}, **RECALL).run()

    assert scores(result, "context_recall") == [1] * 60


def test_a_long_wait_says_why(project, judge):
    judge.on_chat = lambda _: error(429, "Slow down.", {"Retry-After": "4"}) if judge.requests == 1 else None

    assert project.write(judge, **ONE_CALL).run().verdict == "pass"
    assert "Waiting for the judge: its rate limit is reached" in project.last.output


@pytest.mark.parametrize("status", [200, 400, 401, 402, 403, 404, 429])
def test_no_error_that_quotes_the_prompt_is_shown_where_text_is_withheld(project, judge, status):
    wait = {"Retry-After": "999" if status == 429 else "0"}
    judge.on_chat = lambda _: error(status, "Blocked: 'Keepers refill L1x weekly'", wait)

    result = project.write(judge, report={"text": "hide"}, **ONE_CALL).run(env={"OPENAI_API_KEY": "k"})

    assert "report.text" in result.error.fix
    assert b"Keepers" not in project.stored_bytes()


def test_only_a_loopback_address_is_left_out_of_the_portless_identity():
    def identities(*urls):
        endpoints = [judge_endpoint(JudgeSettings(model="m", url=url), {}) for url in urls]
        return len({one.identity for one in endpoints}), len({one.portless_identity for one in endpoints})

    assert identities("http://127.0.0.1:1", "http://localhost:2/v1", "http://[::1]:3") == (3, 1)
    assert identities("http://judge.test:1", "http://judge.test:2", "http://127.0.0.1.test") == (3, 3)


@pytest.mark.parametrize(
    ("settings", "env", "identity"),
    [
        ({}, {}, "4c4343e3a895c7e79e95eb51587bd36b"),
        ({"temperature": 0, "extra_body": {"seed": 1}}, {}, "0a5c45fe539aa7a05cb70e63568723cf"),
        ({"provider": "anthropic"}, {}, "619cc4c054d1373504d209819ad5af78"),
        (
            {"provider": "anthropic"},
            {"ANTHROPIC_BASE_URL": "https://gw.test/claude"},
            "f8ad1ac4e53f10ad475974c01ae47fb8",
        ),
        (
            {"provider": "azure", "url": "https://a.test", "api_version": "1"},
            {},
            "456bf116cff9d12e864f88e395f58ad0",
        ),
    ],
)
def test_a_judge_has_the_identity_that_stored_baselines_hold(settings, env, identity):
    assert judge_endpoint(JudgeSettings(model="m", **settings), env).identity == identity


def test_an_identity_that_was_stored_with_its_tier_is_still_known():
    endpoint = judge_endpoint(JudgeSettings(model="m", extra_body={"service_tier": "flex"}), {})

    assert endpoint.identity_as(portless=False, with_tier=True) == "1ccde17d00a2739a032c4bdb294ec776"


def test_the_flex_tier_is_the_same_judge_with_a_longer_deadline(project, judge):
    flex = {"extra_body": {"service_tier": "flex"}}
    project.write(judge, judge_settings=flex, **ONE_CALL).run()
    assert judge.chat_requests[0]["service_tier"] == "flex"

    assert (project.write(judge, **ONE_CALL).run().usage.calls, judge.requests) == (0, 1)
    deadlines = [JudgeSettings(model="m", **each).deadline for each in ({}, flex, flex | {"timeout": 120})]
    assert deadlines == [120, 900, 120]


@pytest.mark.parametrize("is_taken", [True, False])
def test_a_cache_that_is_paid_for_and_never_read_is_turned_off(project, judge, is_taken):
    def serve(body):
        if "prompt_cache_options" in body:
            return None if is_taken else error(400, "Unknown field.")
        return changed(
            body, usage={"prompt_tokens": 900, "prompt_tokens_details": {"cache_write_tokens": 900}}
        )

    judge.on_chat = serve

    result = project.write(judge, judge_settings={"concurrency": 1}, **RECALL).run()

    assert scores(result, "context_recall") == [1] * 4
    sent = [body.get("prompt_cache_options") for body in judge.chat_requests]
    assert sent.count({"mode": "explicit"}) == (3 if is_taken else 1)


def test_a_proxy_is_used_with_its_login_unless_no_proxy_names_the_host(project, judge):
    with Judge() as proxy:
        env = {"http_proxy": proxy.host.replace("//", "//me:pw@"), "no_proxy": "", "NO_PROXY": ""}
        project.write(judge, **ONE_CALL).run(env=env)
        assert (proxy.requests, judge.requests, proxy.headers["Proxy-Authorization"]) == (
            1,
            0,
            "Basic bWU6cHc=",
        )

        project.write(judge, golden(2), **RECALL).run(env=env | {"no_proxy": "127.0.0.1"})
        assert (proxy.requests, judge.requests) == (1, 1)


def test_a_private_certificate_is_trusted_only_through_ssl_cert_file(project, tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    options = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=judge"
    names = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    subprocess.run(["openssl", *options.split(), *names], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)

    with Judge(tls=context) as judge:
        assert "SSL_CERT_FILE" in project.write(judge, **ONE_CALL).run().error.fix
        assert project.run(env={"SSL_CERT_FILE": str(certificate)}).verdict == "pass"


def test_a_slow_first_reply_does_not_hold_the_others_back(project, judge):
    second_has_come = asyncio.Event()

    async def first_waits_for_second(_):
        if judge.requests > 1:
            second_has_come.set()
        await second_has_come.wait()

    judge.on_chat = first_waits_for_second

    assert project.write(judge, judge_settings={"timeout": 10}, **RECALL).run().usage.retries == 0


def test_requests_that_queue_behind_a_slow_first_reply_do_not_time_out(project):
    with Judge(latency=0.25, capacity=1, queue=True) as judge:
        result = project.write(judge, golden(7), judge_settings={"timeout": 1}, **RECALL).run()

    assert (scores(result, "context_recall"), result.usage.retries) == ([1] * 7, 0)


@pytest.mark.parametrize("status", [400, 429, 503])
def test_refusals_among_the_first_requests_do_not_end_a_run_whose_first_is_still_open(project, judge, status):
    refused_enough = asyncio.Event()

    async def serve(body):
        if judge.requests == 1:
            return await refused_enough.wait() and None
        if judge.requests == 13:
            asyncio.get_running_loop().call_later(0.05, refused_enough.set)
        return None if refused_enough.is_set() else error(status, "No.", {"Retry-After": "0"})

    judge.on_chat = serve

    result = project.write(judge, golden(16), **RECALL).run()

    assert result.rows[0].scores["context_recall"] == 1
    assert status == 400 or result.verdict == "pass"
