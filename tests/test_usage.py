"""One reader of token usage, on replies in each provider's own shape."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ragas_action.usage import TOKEN_COUNTS, Tokens, list_cost, read_tokens

OPENAI, AZURE = "https://api.openai.com/v1", "https://team.openai.azure.com"
READ_AND_WRITTEN = Tokens(2000, 30, cache_read=1500, cache_write=400)
READ = Tokens(2000, 30, cache_read=1500)
ANTHROPIC = {"input_tokens": 100, "cache_read_input_tokens": 1500, "cache_creation_input_tokens": 400}
BEDROCK = {"inputTokens": 100, "cacheReadInputTokens": 1500, "cacheWriteInputTokens": 400, "outputTokens": 30}
CHAT = {"prompt_tokens": 2000, "completion_tokens": 30, "total_tokens": 2030}
PLAIN = {"input_tokens": 2000, "output_tokens": 30}
GEMINI = {"promptTokenCount": 2000, "cachedContentTokenCount": 1500, "candidatesTokenCount": 5}
COHERE = {"billed_units": PLAIN, "tokens": {"input_tokens": 2500, "output_tokens": 33}}
REPLIES = {
    "chat": ([{"usage": CHAT | {"prompt_tokens_details": {"cached_tokens": 1500}}}], READ),
    "chat stream": ([{"usage": None}, {"usage": CHAT}], Tokens(2000, 30)),
    "responses stream": (
        [{"response": {"usage": PLAIN | {"input_tokens_details": {"cached_tokens": 1500}}}}],
        READ,
    ),
    "gateway": ([CHAT | {"cache_read_input_tokens": 1500}], READ),
    "anthropic": ([{"usage": ANTHROPIC | {"output_tokens": 30}}], READ_AND_WRITTEN),
    "anthropic stream": (
        [
            {"message": {"usage": ANTHROPIC | {"output_tokens": 1}}},
            {"usage": {"input_tokens": 0, "output_tokens": 30}},
        ],
        READ_AND_WRITTEN,
    ),
    "bedrock": ([{"usage": BEDROCK | {"totalTokens": 2030}}], READ_AND_WRITTEN),
    "gemini": ([{"usageMetadata": GEMINI | {"thoughtsTokenCount": 25}}], READ),
    "thinking in the total": ([CHAT | {"completion_tokens": 5}], Tokens(2000, 30)),
    "cohere": ([{"usage": COHERE}], Tokens(2000, 30)),
    "cohere stream": ([{"delta": {"usage": COHERE}}], Tokens(2000, 30)),
    "cohere v1": ([{"meta": COHERE}], Tokens(2000, 30)),
    "ollama": ([{"done": False}, {"prompt_eval_count": 2000, "eval_count": 30}], Tokens(2000, 30)),
    "langchain": (
        [{"usage_metadata": PLAIN | {"input_token_details": {"cache_read": 1500, "cache_creation": 400}}}],
        READ_AND_WRITTEN,
    ),
    "embeddings": ([{"usage": {"total_tokens": 7}}], Tokens(7)),
    "none": ([{"model": "m", "usage": "Twice a day."}, "text"], None),
}


@pytest.mark.parametrize(("parts", "tokens"), REPLIES.values(), ids=REPLIES)
def test_each_providers_usage_is_read(parts, tokens):
    assert read_tokens(*parts) == tokens


def test_cached_tokens_have_their_own_price():
    cached = Tokens(10_000, 100, cache_read=8192)
    assert list_cost(cached, "gpt-4o-mini", OPENAI) == pytest.approx(0.0009456)
    written = read_tokens({"input_tokens": 0, "cache_creation_input_tokens": 1000})
    for_an_hour = Tokens(1000, cache_write=1000, cache_write_1h=1000)
    plain = list_cost(Tokens(1000), "claude-haiku-4-5", "")
    assert list_cost(written, "claude-haiku-4-5", "") == pytest.approx(1.25 * plain)
    assert list_cost(for_an_hour, "claude-haiku-4-5", "") == pytest.approx(2 * plain)


@pytest.mark.parametrize("model", ["gpt-5-mini", "gemini-2.5-flash"])
def test_flex_is_half_the_price_unless_the_reply_names_another_tier(model):
    usual = list_cost(Tokens(2000, 30), model, "")
    assert list_cost(Tokens(2000, 30), model, "", "flex") == pytest.approx(usual / 2)
    assert list_cost(read_tokens({"service_tier": "default", "usage": CHAT}), model, "", "flex") == usual


def test_a_deployment_is_priced_by_the_model_that_its_reply_names():
    tokens = read_tokens({"model": "gpt-4o-mini-2024-07-18", "usage": CHAT})
    assert list_cost(Tokens(2000, 30), "research-bot", AZURE) is None
    assert list_cost(tokens, "research-bot", AZURE) == pytest.approx((2000 * 0.15 + 30 * 0.6) / 1e6)


NAMES = st.sampled_from([*TOKEN_COUNTS, "usage", "message", "model", "service_tier"])
VALUES = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=4)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.recursive(VALUES, lambda inner: st.dictionaries(NAMES, inner, max_size=6)))
def test_any_reply_gives_counts_that_can_be_priced(reply):
    tokens = read_tokens(reply) or Tokens()
    assert tokens.input >= tokens.cache_read + tokens.cache_write >= 0
    assert list_cost(tokens, "claude-haiku-4-5", "") >= 0
