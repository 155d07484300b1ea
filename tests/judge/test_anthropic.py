"""Claude through Anthropic's SDK."""

import pytest

from tests.evals import golden, scores
from tests.standins.clouds import ANTHROPIC_KEY, Cloud
from tests.standins.judge import error

CLAUDE = {"provider": "anthropic", "model": "claude-haiku-4-5", "url": None}


@pytest.fixture
def claude(monkeypatch):
    with Cloud() as server:
        monkeypatch.setenv("ANTHROPIC_API_KEY", ANTHROPIC_KEY)
        monkeypatch.setenv("ANTHROPIC_BASE_URL", server.host)
        yield server


@pytest.mark.parametrize(("path", "prefix"), [("", ""), ("/v1/", ""), ("/gateway/claude", "/gateway/claude")])
def test_the_base_url_means_what_it_means_to_the_sdk(project, claude, path, prefix):
    project.write(claude, golden(1), judge_settings=CLAUDE, metrics="context_recall")

    result = project.run(env={"ANTHROPIC_BASE_URL": claude.host + path})

    assert (scores(result, "context_recall"), claude.paths) == ([1], [f"{prefix}/v1/messages"])
    assert claude.chat_requests[0].keys() == {"model", "temperature", "max_tokens", "messages"}
    assert result.usage.cost == pytest.approx(0.0015)


def test_a_model_that_takes_no_temperature_and_a_bad_reply_lose_no_row(project, claude):
    def picky(body):
        if "temperature" in body:
            return error(400, "`temperature` is deprecated for this model.")
        return None if "unusable" in body.get("system", "") else {"content": []}

    claude.on_chat = picky
    settings = CLAUDE | {"max_tokens": None}

    result = project.write(claude, judge_settings=settings, metrics="context_recall").run()

    assert scores(result, "context_recall") == [1] * 4


def test_what_was_set_for_anthropic_does_not_go_with_another_servers_key(project, claude):
    env = {"ANTHROPIC_CUSTOM_HEADERS": "X-Key: hush", "ANTHROPIC_AUTH_TOKEN": "hush", "OWN": ANTHROPIC_KEY}
    project.write(claude, golden(1), judge_settings=CLAUDE, metrics="context_recall").run(env=env)
    assert claude.headers["X-Key"] == "hush"

    with Cloud() as other:
        settings = CLAUDE | {"url": other.host, "api_key_env": "OWN", "model": "other"}
        result = project.write(claude, judge_settings=settings, metrics="context_recall").run(env=env)

    assert result.verdict == "pass"
    assert "hush" not in str(other.headers)
