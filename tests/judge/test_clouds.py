"""Bedrock and Vertex AI through their real SDKs, with credentials that are made up."""

import json
from itertools import count

import pytest
from aiohttp import web

from tests.evals import golden, scores
from tests.standins import clouds
from tests.standins.clouds import Cloud, aws_error

pytestmark = pytest.mark.rig

NOVA = {"provider": "bedrock", "model": "us.amazon.nova-lite-v1:0"}
CLAUDE_ON_BEDROCK = {"provider": "bedrock", "model": "eu.anthropic.claude-haiku-4-5-20251001-v1:0"}
GEMINI = {"provider": "vertex", "model": "gemini-2.5-flash"}
CLAUDE_ON_VERTEX = {"provider": "vertex", "model": "claude-haiku-4-5@20251001"}
EACH_SDK = pytest.mark.parametrize("model", [NOVA, GEMINI, CLAUDE_ON_VERTEX], ids=lambda each: each["model"])
ONE_CALL = {"rows": golden(1), "metrics": "context_recall"}
VERTEX = "/projects/harbour/locations/europe-west1/publishers"


@pytest.fixture
def cloud(monkeypatch):
    """It is also the proxy for every https address, so that no mistake can reach a real service."""
    with Cloud() as server:
        monkeypatch.setenv("https_proxy", server.host)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        for name in ("AWS_ENDPOINT_URL", "GOOGLE_VERTEX_BASE_URL"):
            monkeypatch.setenv(name, server.host)
        monkeypatch.setenv("ANTHROPIC_VERTEX_BASE_URL", server.url)
        yield server


@pytest.fixture
def signed_in(cloud, tmp_path):
    """What the two clouds' actions leave in a job's environment."""
    (tmp_path / "oidc").write_text(clouds.OIDC_TOKEN)
    federation = {
        "type": "external_account",
        "audience": "a-pool",
        "subject_token_type": "urn:ietf:params:oauth:token-type:jwt",
        "token_url": f"{cloud.host}/token",
        "credential_source": {"file": str(tmp_path / "oidc")},
    }
    (tmp_path / "google.json").write_text(json.dumps(federation))
    return {
        "AWS_ACCESS_KEY_ID": clouds.AWS_KEY_ID,
        "AWS_SECRET_ACCESS_KEY": clouds.AWS_SECRET,
        "AWS_SESSION_TOKEN": clouds.AWS_TOKEN,
        "AWS_REGION": "eu-west-1",
        "GOOGLE_APPLICATION_CREDENTIALS": str(tmp_path / "google.json"),
        "GOOGLE_CLOUD_PROJECT": "harbour",
        "GOOGLE_CLOUD_LOCATION": "europe-west1",
    }


def write(project, cloud, model, settings=None, **config):
    return project.write(cloud, judge_settings=model | {"url": None} | (settings or {}), **config)


@pytest.mark.parametrize(
    ("model", "asked", "dollars_a_million"),
    [
        (NOVA, "/model/us.amazon.nova-lite-v1:0/converse", (0.06, 0.24)),
        (CLAUDE_ON_BEDROCK, f"/model/{CLAUDE_ON_BEDROCK['model']}/converse", (1.1, 5.5)),
        (GEMINI, f"{VERTEX}/google/models/gemini-2.5-flash:generateContent", (0.3, 2.5)),
        (CLAUDE_ON_VERTEX, f"{VERTEX}/anthropic/models/claude-haiku-4-5@20251001:rawPredict", (1, 5)),
    ],
)
def test_a_cloud_judges_and_embeds_as_any_other_judge(
    project, judge, cloud, signed_in, model, asked, dollars_a_million
):
    expected = project.write(judge).run()

    result = write(project, cloud, model).run(env=signed_in)

    assert [row.scores for row in result.rows] == [row.scores for row in expected.rows]
    assert any(path.endswith(asked) for path in cloud.paths)
    assert cloud.regions <= {"eu-west-1"} and cloud.sign_ins <= 2
    usage, (price_in, price_out) = result.usage, dollars_a_million
    assert (usage.input_tokens, usage.output_tokens) == (1000 * usage.calls, 100 * usage.calls)
    assert usage.embedding_tokens == 10 * len(cloud.embedding_requests) > 0
    assert usage.cost == pytest.approx(usage.calls * (1000 * price_in + 100 * price_out) / 1e6, rel=0.01)


@EACH_SDK
def test_only_what_must_be_judged_needs_a_sign_in(project, cloud, signed_in, model):
    write(project, cloud, model, baseline={"path": "baseline.json"})
    checked = project.cli("check")
    assert (checked.exit_code, "Cost:        about $" in checked.output) == (0, True)

    error = project.run().error
    assert (error.stage, "in a workflow, use" in error.fix, cloud.paths) == ("key", True, [])

    assert project.cli("baseline", env=signed_in).exit_code == 0
    cloud.reset()
    assert (project.run().verdict, cloud.paths, cloud.sign_ins) == ("pass", [], 0)


@EACH_SDK
def test_a_wrong_sign_in_ends_the_run_at_once(project, cloud, signed_in, tmp_path, model):
    (tmp_path / "oidc").write_text("of-another-repository")

    error = write(project, cloud, model, **ONE_CALL).run(env=signed_in | {"AWS_SECRET_ACCESS_KEY": "x"}).error

    assert ("HTTP 403" if model is NOVA else "invalid_grant") in error.what
    assert len(cloud.paths) + cloud.sign_ins == 1


@EACH_SDK
def test_a_url_wins_and_no_other_providers_secret_goes_there(project, cloud, signed_in, model):
    others = {"OPENAI_API_KEY": "hush", "ANTHROPIC_API_KEY": "hush", "GOOGLE_API_KEY": "hush"}
    others |= dict.fromkeys(("OPENAI_CUSTOM_HEADERS", "ANTHROPIC_CUSTOM_HEADERS"), "X-Key: hush")
    with Cloud() as private:
        result = write(project, cloud, model, {"url": private.host}, **ONE_CALL).run(env=signed_in | others)

    assert (result.verdict, private.requests, cloud.requests) == ("pass", 1, 0)
    assert "hush" not in str(private.headers)


@EACH_SDK
def test_each_retry_is_ours_and_is_counted(project, cloud, signed_in, model):
    throttled = aws_error(429, "ThrottlingException", "Too many tokens, please wait before trying again.")
    troubles = iter([throttled, web.Response(status=502, text="<html>"), web.Response(text="<html>")])
    cloud.on_chat = lambda _: next(troubles, None)

    result = write(project, cloud, model, **ONE_CALL).run(env=signed_in)

    assert (scores(result, "context_recall"), result.usage.retries, cloud.requests) == ([1], 3, 4)


@EACH_SDK
def test_nothing_listening_ends_the_run(project, cloud, signed_in, model):
    with Cloud() as stopped:
        pass

    error = write(project, cloud, model, {"url": stopped.host}, **ONE_CALL).run(env=signed_in).error

    assert "no connection could be made" in error.what


@pytest.mark.parametrize(
    ("model", "cut_off", "filtered"),
    [
        (NOVA, {"stopReason": "max_tokens"}, {"stopReason": "content_filtered"}),
        (CLAUDE_ON_VERTEX, {"stop_reason": "max_tokens"}, {"stop_reason": "refusal"}),
        (
            GEMINI,
            {"candidates": [{"finishReason": "MAX_TOKENS"}]},
            {"candidates": [], "promptFeedback": {"blockReason": "PROHIBITED_CONTENT"}},
        ),
    ],
)
def test_a_fragment_is_asked_again_and_a_filtered_row_is_unscored(
    project, cloud, signed_in, model, cut_off, filtered
):
    seen = count()
    cloud.on_chat = lambda body: filtered if "L2x" in str(body) else cut_off if next(seen) == 0 else None

    result = write(project, cloud, model, metrics="context_recall").run(env=signed_in)

    assert scores(result, "context_recall") == [1, None, 1, 1]
    assert "content filter" in result.rows[1].cells["context_recall"].cause
    assert "4096" in str(cloud.chat_requests)


def test_further_fields_and_the_tier_go_where_each_cloud_takes_them(project, cloud, signed_in):
    write(project, cloud, NOVA, {"extra_body": {"service_tier": "flex", "top_k": 1}}, **ONE_CALL)
    project.run(env=signed_in)
    sent = cloud.chat_requests[-1]
    assert (sent["serviceTier"], sent["additionalModelRequestFields"]) == ({"type": "flex"}, {"top_k": 1})

    fields = {"service_tier": "flex", "generationConfig": {"thinkingConfig": {"thinkingBudget": 0}}}
    write(project, cloud, GEMINI, {"extra_body": fields}, **ONE_CALL).run(env=signed_in)
    config = cloud.chat_requests[-1]["generationConfig"]
    assert (config["temperature"], config["thinkingConfig"]) == (0.01, {"thinkingBudget": 0})
    assert cloud.headers["X-Vertex-AI-LLM-Shared-Request-Type"] == "flex"


def test_coheres_embeddings_on_bedrock_serve_another_providers_judge(project, judge, cloud, signed_in):
    expected = project.write(judge, metrics="answer_relevancy").run()
    embeddings = {"provider": "bedrock", "model": "cohere.embed-english-v3"}

    result = project.write(judge, metrics="answer_relevancy", embeddings=embeddings).run(env=signed_in)

    assert scores(result, "answer_relevancy") == scores(expected, "answer_relevancy")
    assert set(cloud.paths) == {"/model/cohere.embed-english-v3/invoke"}
