from base64 import b64encode

import pytest

from ragas_action.config.judge import EmbeddingsSettings, JudgeSettings
from ragas_action.judge.providers import embeddings_endpoint, judge_endpoint
from tests.evals import golden
from tests.standins.judge import Judge, error

ONE_CALL = {"rows": golden(1), "metrics": "context_recall"}
OPENAIS, ANTHROPICS = "sk-proj-madeUp0123456789", "sk-ant-api03-madeUp0123456789"


@pytest.mark.parametrize(
    ("settings", "path", "asked"),
    [
        ({}, "", "/v1/chat/completions"),
        ({}, "/v1/", "/v1/chat/completions"),
        ({}, "/v1beta/openai/", "/v1beta/openai/chat/completions"),
        ({}, "/api/v1/chat/completions", "/api/v1/chat/completions"),
        ({"provider": "azure"}, "", "/openai/v1/chat/completions"),
        (
            {"provider": "azure", "api_version": "2024-10-21"},
            "/",
            "/openai/deployments/judge-1/chat/completions?api-version=2024-10-21",
        ),
    ],
)
def test_each_provider_is_asked_at_its_path_with_its_own_key(project, judge, settings, path, asked):
    keys = {"OPENAI_API_KEY": "openai", "ANTHROPIC_API_KEY": "anthropic", "AZURE_OPENAI_API_KEY": "azure"}

    result = project.write(judge, judge_settings=settings | {"url": judge.host + path}, **ONE_CALL).run(
        env=keys
    )

    assert (result.verdict, judge.paths) == ("pass", [asked])
    assert judge.keys == {settings.get("provider", "openai")}
    assert judge.headers.get("api-key") == ("azure" if settings.get("provider") == "azure" else None)


def test_openais_key_and_headers_do_not_go_to_another_server_until_the_config_sends_them(project, judge):
    env = {"OPENAI_API_KEY": OPENAIS, "OPENAI_ORG_ID": "org-ours"}
    assert project.write(judge).run(env=env).verdict == "pass"
    assert (judge.keys, "org-ours" in str(judge.headers)) == ({"no-key"}, False)

    judge.on_chat = lambda _: None if OPENAIS in judge.keys else error(401, "Unauthorized")
    refusal = project.write(judge, judge_settings={"model": "b"}).run(env=env).error
    assert (refusal.stage, "api_key_env: OPENAI_API_KEY" in refusal.fix) == ("key", True)

    judge.reset()
    named = {"model": "b", "api_key_env": "OPENAI_API_KEY"}
    project.write(judge, judge_settings=named, embeddings={"model": "c"}).run(env=env)
    assert (judge.keys, bool(judge.embedding_requests)) == ({OPENAIS}, True)


@pytest.mark.parametrize(
    ("provider", "key", "url", "is_sent"),
    [
        ("openai", OPENAIS, "https://api.openai.com", True),
        ("openai", OPENAIS, "https://eu.api.openai.com/v1", True),
        ("openai", OPENAIS, "https://gateway.test/other/v1", True),
        ("openai", OPENAIS, None, True),
        ("openai", OPENAIS, "http://api.openai.com", False),
        ("openai", OPENAIS, "https://api.openai.com.test", False),
        ("openai", OPENAIS, "https://gateway.test:8443", False),
        ("openai", " sk-svcacct-madeUp\n", "https://other.test", False),
        ("openai", "sk-" + "a1" * 24, "https://other.test", False),
        ("openai", "sk-or-v1-madeUp", "https://other.test", True),
        ("openai", "gsk_madeUp", "https://other.test", True),
        ("anthropic", ANTHROPICS, "https://api.anthropic.com", True),
        ("anthropic", ANTHROPICS, "https://gateway.test", True),
        ("anthropic", ANTHROPICS, "https://other.test", False),
        ("anthropic", "sk-of-the-gateway", "https://other.test", True),
    ],
)
def test_a_key_that_a_provider_issued_goes_to_it_or_to_its_base_url(provider, key, url, is_sent):
    env = {f"{provider.upper()}_API_KEY": key, f"{provider.upper()}_BASE_URL": "https://gateway.test/v1"}

    assert bool(judge_endpoint(JudgeSettings(provider=provider, model="m", url=url), env).key) == is_sent


@pytest.mark.parametrize(
    ("judge_settings", "url", "key"),
    [
        ({"provider": "anthropic"}, "https://vectors.test", ""),
        ({"provider": "local"}, "https://vectors.test", ""),
        ({"url": "https://other.test", "api_key_env": "OTHER"}, "https://vectors.test", ""),
        ({"url": "https://other.test"}, "https://api.openai.com", OPENAIS),
        ({"provider": "anthropic"}, None, OPENAIS),
    ],
)
def test_embeddings_get_openais_key_only_at_openai(judge_settings, url, key):
    env = {"OPENAI_API_KEY": OPENAIS, "ANTHROPIC_API_KEY": ANTHROPICS, "OTHER": "other"}
    judge = JudgeSettings(model="m", **judge_settings)

    assert embeddings_endpoint(EmbeddingsSettings(url=url), judge, env).key == key


def test_credentials_in_the_url_are_sent_as_basic_authentication(project, judge):
    project.write(judge, judge_settings={"url": judge.url.replace("//", "//me:p%40ss@")}, **ONE_CALL).run()

    assert judge.keys == {f"Basic {b64encode(b'me:p@ss').decode()}"}


def test_embeddings_on_another_host_get_only_a_key_of_their_own(project, judge):
    env = {"OPENAI_API_KEY": "for-the-judge", "VECTORS_KEY": "for-vectors"}
    with Judge() as other:
        project.write(judge, embeddings={"url": other.url}).run(env=env)
        assert "for-the-judge" not in str(other.headers)
        assert other.embedding_requests

        project.write(judge, embeddings={"url": other.url, "model": "b", "api_key_env": "VECTORS_KEY"}).run(
            env=env
        )
        assert "for-vectors" in other.keys
    assert judge.keys == {"for-the-judge"}


@pytest.mark.parametrize(
    ("settings", "env", "variable"),
    [
        ({}, {"OPENAI_API_KEY": ""}, "OPENAI_API_KEY"),
        ({"api_key_env": "JUDGE_KEY"}, {"OPENAI_API_KEY": "other"}, "JUDGE_KEY"),
        ({"provider": "azure"}, {}, "AZURE_OPENAI_API_KEY"),
    ],
)
def test_a_missing_key_is_named_before_any_request(project, judge, settings, env, variable):
    result = project.write(judge, judge_settings=settings).run(env=env)

    assert (project.last.exit_code, result.error.stage, judge.requests) == (2, "key", 0)
    assert f"{variable} is not set" in project.last.output


def test_a_server_of_ones_own_is_tried_without_a_key_and_may_ask_for_one(project, judge):
    judge.on_chat = lambda _: error(401, "Unauthorized")

    result = project.write(judge, **ONE_CALL).run()

    assert (result.error.stage, judge.requests) == ("key", 1)
    assert "OPENAI_API_KEY" in result.error.fix


@pytest.mark.parametrize("header", ["X-Gateway-Key: ", "Authorization: Bearer "])
def test_the_headers_set_for_openai_do_not_go_to_embeddings_on_another_host(project, judge, header):
    env = {"OPENAI_CUSTOM_HEADERS": f"{header}gateway-secret", "OPENAI_ORG_ID": "org-ours", "OWN": "own-key"}
    with Judge() as other:
        project.write(judge, embeddings={"url": other.url, "api_key_env": "OWN"}).run(env=env)

    for value in ("gateway-secret", "org-ours"):
        assert value in str(judge.headers)
        assert value not in str(other.headers)
    assert other.keys == {"own-key"}


def test_a_key_from_the_query_or_a_header_is_hidden_when_the_server_echoes_it(project, judge):
    judge.on_chat = lambda _: error(401, f"Denied: {judge.paths[0]} {judge.headers['X-Gateway-Key']}")
    project.write(judge, judge_settings={"url": f"{judge.url}?code=hush%2Bhush%3D%3D"}, **ONE_CALL)

    result = project.run(env={"OPENAI_API_KEY": "k", "OPENAI_CUSTOM_HEADERS": "X-Gateway-Key: hush-hush-too"})

    assert "Denied" in result.error.what
    assert b"hush" not in project.stored_bytes()


def test_a_proxy_that_cannot_be_used_is_named(project, judge):
    result = project.write(judge, **ONE_CALL).run(env={"all_proxy": "socks://127.0.0.1:9"})

    assert "ALL_PROXY" in result.error.fix
