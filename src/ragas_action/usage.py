"""Reads the tokens that a model's reply states, under any provider's names, and prices them.

The judge, the replay proxy, the targets and the datasets all read usage here.
"""

import re
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

from ragas_action.plumbing import packages
from ragas_action.rows import TokenUsage

CHARACTERS_A_TOKEN = 4
"""For estimates, where a reply states no count or has not been asked for yet."""

_NAMES = {
    "prompt": "prompt_tokens prompt_token_count prompt_eval_count",
    "input": "input_tokens input_token_count input_text_token_count",
    "tool_input": "tool_use_prompt_token_count",
    "output": "output_tokens completion_tokens candidates_token_count eval_count output_token_count "
    "generation_token_count",
    "thinking": "thoughts_token_count",
    "total": "total_tokens total_token_count",
    "cache_read": "cached_tokens cached_input_tokens cached_content_token_count prompt_cache_hit_tokens "
    "cache_read_tokens",
    "cache_write": "cache_write_tokens cache_creation_tokens",
    "cache_write_1h": "ephemeral_1h_input_tokens",
    # Anthropic and Bedrock leave these out of `input_tokens`. A gateway's `prompt_tokens` holds them.
    "read_apart": "cache_read_input_tokens cache_read_input_token_count",
    "write_apart": "cache_creation_input_tokens cache_write_input_tokens cache_write_input_token_count",
}
TOKEN_COUNTS = {name.replace("_", ""): meaning for meaning, names in _NAMES.items() for name in names.split()}
"""What each count means, by its name in lower case and without separators."""
_MEANINGS = TOKEN_COUNTS | {
    # LangChain's details, whose names say too little to stand for a dataset's column.
    **dict.fromkeys(("cacheread", "flexcacheread", "prioritycacheread"), "cache_read"),
    "cachecreation": "cache_write",
}
_HOLDERS = (
    *("message", "response", "delta", "metadata", "meta", "xgroq", "amazonbedrockinvocationmetrics"),
    *("responsemetadata", "tokenusage", "usage", "usagemetadata", "tokens", "billedunits"),
    *("prompttokensdetails", "inputtokensdetails", "inputtokendetails", "cachecreation"),
)
"""The members that may hold counts. A later one wins, as Cohere's billed units do over its tokens."""
_DEEPEST_HOLDER = 4
_LARGEST_COUNT = 1e15


@dataclass(frozen=True)
class Tokens:
    """What one model call used."""

    input: int = 0
    """All that the model read, with what came from a prompt cache or went into one."""
    output: int = 0
    """All that it wrote, with its thinking, which every provider bills as output."""
    cache_read: int = 0
    cache_write: int = 0
    cache_write_1h: int = 0
    """The part of `cache_write` that Anthropic keeps for an hour, at a higher price."""
    model: str = ""
    """The model that the reply names. For an Azure deployment, the request does not name it."""
    tier: str = ""
    """The service tier that the reply names, such as `flex`."""

    @property
    def usage(self) -> TokenUsage:
        return TokenUsage(input_tokens=self.input, output_tokens=self.output)


def read_tokens(*parts: Any) -> Tokens | None:
    """The tokens of one call, or None where no count is stated.

    Give a whole reply, its usage object alone, or every event of a stream, as JSON values.
    Streams state running totals, so a later count replaces an earlier one.
    """
    stated: dict[str, Any] = {}
    for part in parts:
        _collect(part, stated, _DEEPEST_HOLDER)
    model, tier = stated.pop("model", ""), stated.pop("tier", "")
    if not stated.keys() & {"prompt", "input", "output", "total"}:
        return None
    count = Counter(stated)
    cache_read = max(count["cache_read"], count["read_apart"])
    cache_write = max(count["cache_write"], count["write_apart"], count["cache_write_1h"])
    read = count["prompt"] or (count["input"] + count["read_apart"] + count["write_apart"])
    if read < cache_read + cache_write:  # so this server leaves them out, whatever it calls the count
        read += cache_read + cache_write
    read += count["tool_input"]
    written = count["output"] + count["thinking"]
    if read:  # Gemini's OpenAI-compatible API and xAI show thinking only in the total
        written = max(written, count["total"] - read)
    else:
        read = max(count["total"] - written, 0)
    return Tokens(read, written, cache_read, cache_write, count["cache_write_1h"], model, tier)


def _collect(value: Any, stated: dict[str, Any], depth: int) -> None:
    """Enter into `stated` the counts, the model and the tier that `value` and its holders give."""
    if not isinstance(value, Mapping) or depth < 0:
        return
    members = {_folded(str(name)): member for name, member in value.items()}
    for name, member in members.items():
        if meaning := _MEANINGS.get(name):
            count = _count(member)
            if count is not None:  # a stream's last event may give 0 for what its first one counted
                stated[meaning] = count or stated.get(meaning, 0)
        elif isinstance(member, str) and member:
            if name in ("model", "modelversion"):
                stated["model"] = member
            elif name in ("servicetier", "traffictype"):
                stated["tier"] = member.lower().removeprefix("on_demand_")
    for name in _HOLDERS:
        _collect(members.get(name), stated, depth - 1)


def _folded(name: str) -> str:
    return re.sub(r"[\W_]+", "", name).lower()


def _count(value: Any) -> int | None:
    with suppress(TypeError, ValueError, OverflowError):
        if not isinstance(value, bool) and 0 <= float(value) < _LARGEST_COUNT:
            return round(float(value))
    return None


@lru_cache(maxsize=1 << 16)  # a forecast prices the same few sizes many times
def list_cost(tokens: Tokens, model: str, url: str, tier: str = "") -> float | None:
    """US dollars for one call, from the prices bundled with genai-prices; None if it has none.

    `model` and `tier` are those of the request. What the reply names comes first, since that is billed.
    """
    found = _listed(tokens.model, url) or _listed(model, url)
    if not found:
        return None
    import genai_prices

    usage = genai_prices.Usage(
        input_tokens=tokens.input,
        output_tokens=tokens.output,
        cache_read_tokens=tokens.cache_read,
        cache_write_tokens=tokens.cache_write,
        cache_write_1h_tokens=tokens.cache_write_1h,
    )
    tier = tokens.tier or tier
    context = {"service_tier": tier}
    if tier == "flex" and not any(variant.when == context for variant in found.model.price_variants or ()):
        context = {"processing": "batch"}  # OpenAI and Gemini sell flex at their batch prices
    return float(found.model.calc_price(usage, found.provider, price_context=context).total_price)


@cache
def _listed(model: str, url: str) -> Any:
    """The model's entry: by the address if it is a known one, else as a gateway to the model's maker."""
    packages.require("prices")
    import genai_prices

    hints: list[dict[str, Any]] = [
        {"provider_api_url": url},
        {},
        {"provider_id": "openai"},
        {"provider_id": "aws"},
        {"provider_id": "cohere"},
    ]
    for hint in hints if model else ():
        with suppress(LookupError):
            return genai_prices.calc_price(genai_prices.Usage(), model, **hint)
    return None
