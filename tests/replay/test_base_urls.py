"""Providers' default addresses are checked as strings. Nothing here makes a request."""

import pytest

from ragas_action.replay.base_urls import base_urls

OPENAI = {"OPENAI_API_KEY": "sk-proj-x"}
DEFAULTS = dict.fromkeys(["OPENAI_BASE_URL", "OPENAI_API_BASE"], "https://api.openai.com/v1")


def urls(env, own_config="", more=()):
    return {variable: base.url for variable, base in base_urls(env, more, own_config).items()}


def test_a_providers_own_key_brings_its_default_address():
    assert urls(OPENAI) == DEFAULTS
    assert urls({}, "# OPENAI_BASE_URL=http://old\nOPENAI_API_KEY='sk-proj-x'") == DEFAULTS
    assert urls({"ANTHROPIC_API_KEY": "sk-ant-x"}) == {"ANTHROPIC_BASE_URL": "https://api.anthropic.com"}


@pytest.mark.parametrize(
    ("env", "own_config"),
    [
        ({}, ""),
        ({"OPENAI_API_KEY": "sk-or-v1-x"}, "OPENAI_API_KEY=sk-proj-x"),
        (OPENAI, "OPENAI_BASE_URL=https://gateway.invalid/v1"),
        (OPENAI, "url = os.getenv('OPENAI_API_BASE', 'https://gateway.invalid')"),
        (OPENAI, "class Settings(BaseSettings):\n    openai_base_url: str = 'https://gateway.invalid'"),
        (OPENAI, "new AzureOpenAI({endpoint})"),
        (OPENAI | {"OPENAI_BASE_URL": ""}, ""),
        (OPENAI | {"LANGSMITH_GATEWAY": "true"}, ""),
        ({"ANTHROPIC_API_KEY": "sk-ant-x", "ANTHROPIC_AUTH_TOKEN": "x"}, ""),
    ],
)
def test_no_variable_is_set_where_it_could_overrule_the_applications_choice(env, own_config):
    assert urls(env, own_config) == {}


@pytest.mark.parametrize("variable", ["OPENAI_BASE_URL", "OPENAI_API_BASE", "AZURE_OPENAI_ENDPOINT"])
def test_a_variable_that_is_set_brings_no_other_with_it(variable):
    assert urls(OPENAI | {variable: "https://own.invalid/v1"}) == {variable: "https://own.invalid/v1"}


def test_only_the_origin_of_a_listed_variable_changes():
    env = {"LLM_URL": "https://me:secret@own.invalid:8443/a/v1/?x=1", "HOST": "own.invalid:11434"}
    (base,) = base_urls(env, ["LLM_URL", "HOST", "UNSET"], "").values()
    assert base.origin == "https://own.invalid:8443"
    assert base.through("127.0.0.1:5") == "http://me:secret@127.0.0.1:5/a/v1/?x=1"


def test_gemini_has_a_default_address_and_ollama_needs_no_scheme():
    gemini = {"GOOGLE_GEMINI_BASE_URL": "https://generativelanguage.googleapis.com"}
    assert urls({"GEMINI_API_KEY": "AIza-x"}) == gemini
    assert urls({"OLLAMA_HOST": "own.invalid"}) == {"OLLAMA_HOST": "http://own.invalid:11434"}


def test_anthropics_bare_host_gets_the_version_that_an_sdk_adds_only_for_that_host():
    (official,) = base_urls({"ANTHROPIC_BASE_URL": "https://api.anthropic.com"}, [], "").values()
    (gateway,) = base_urls({"ANTHROPIC_BASE_URL": "https://own.invalid"}, [], "").values()
    for path in ("/messages", "/v1/messages"):
        assert official.destination(path) == "https://api.anthropic.com/v1/messages"
    assert gateway.destination("/messages") == "https://own.invalid/messages"
