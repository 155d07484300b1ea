"""Counts calls, tokens and cost, holds the run to its budget, and stops it."""

import asyncio
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from typing import Any

from ragas_action.config.judge import BudgetSettings, Price
from ragas_action.errors import BudgetError, UserError
from ragas_action.judge.providers import Endpoint
from ragas_action.result.run import Usage
from ragas_action.text import money

CHARACTERS_A_TOKEN = 4


class Meter:
    def __init__(self, budget: BudgetSettings, judge: Endpoint | None, embeddings: Endpoint | None) -> None:
        self.budget = budget
        self.counts: Counter[str] = Counter()
        """By the fields of `Usage`."""
        self.error: UserError | None = None
        """Why no more requests may be sent. Those in flight are paid for, so they finish and are kept."""
        self.stopped = asyncio.Event()
        self.on_stop: list[Callable[[], None]] = []
        self._judge, self._embeddings = judge, embeddings
        self._in_flight = 0

    def stop(self, error: UserError) -> UserError:
        """Stop the run, and give the first reason for which it was stopped."""
        if not self.error:
            self.error = error
            self.stopped.set()
            for callback in self.on_stop:
                callback()
        return self.error

    @contextmanager
    def paying(self) -> Iterator[None]:
        """Around one judge call. Those in flight count as if they were already paid for."""
        calls = self.counts["calls"]
        if calls + self._in_flight >= self.budget.max_calls:
            raise self.stop(_spent("max_calls", f"{self.budget.max_calls:,} judge calls"))
        if self.budget.max_cost is not None:
            expected = (self.cost() or 0) * (1 + (self._in_flight + 1) / max(calls, 1))
            if expected > self.budget.max_cost:
                raise self.stop(_spent("max_cost", f"${self.budget.max_cost:g}"))
        self._in_flight += 1
        try:
            yield
        finally:
            self._in_flight -= 1

    def refuse_if_over(self, needed: Usage) -> None:
        """Before the first call, with what the run is expected to need."""
        budget, fix = self.budget, "Raise the budget, or use fewer rows or metrics. Nothing was spent."
        if needed.calls > budget.max_calls:
            what = (
                f"The run needs about {needed.calls:,} judge calls, and the budget is {budget.max_calls:,}."
            )
            raise BudgetError(what, where="budget.max_calls", fix=fix)
        if budget.max_cost is None:
            return
        for endpoint in (self._judge, self._embeddings):
            if endpoint and not price_of(endpoint):
                raise BudgetError(
                    f"The price of '{endpoint.model}' is unknown, so the cost cannot be held to a budget.",
                    where="budget.max_cost",
                    fix=f"Set `{endpoint.section}.price`: `input` and `output` dollars a million tokens.",
                )
        if (cost := needed.cost or 0) > budget.max_cost:
            what = f"The run would cost about {money(cost)}, and the budget is {money(budget.max_cost)}."
            raise BudgetError(what, where="budget.max_cost", fix=fix)

    def cost(self) -> float | None:
        """US dollars at list price; None where a price is unknown."""
        total = 0.0
        for endpoint, tokens_in, tokens_out in (
            (self._judge, self.counts["input_tokens"], self.counts["output_tokens"]),
            (self._embeddings, self.counts["embedding_tokens"], 0),
        ):
            if endpoint and tokens_in + tokens_out:
                if not (price := price_of(endpoint)):
                    return None
                total += price.dollars(tokens_in, tokens_out)
        return total

    def usage(self) -> Usage:
        return Usage(**self.counts, cost=self.cost())


def stated_tokens(reply: Mapping[str, Any], field: str) -> int:
    """Zero where the reply does not say."""
    usage = reply.get("usage")
    stated = usage.get(field) if isinstance(usage, dict) else None
    return max(stated, 0) if isinstance(stated, int) else 0


def tokens_used(reply: Mapping[str, Any], prompt_characters: int) -> tuple[int, int]:
    """The input and output tokens that a reply states, else estimates."""
    read = stated_tokens(reply, "prompt_tokens")
    # Gemini bills its thinking as output, but shows it only in the total.
    written = max(
        stated_tokens(reply, "completion_tokens"), read and stated_tokens(reply, "total_tokens") - read
    )
    return (
        read or prompt_characters // CHARACTERS_A_TOKEN,
        written or len(str(reply.get("choices", ""))) // CHARACTERS_A_TOKEN,
    )


def price_of(endpoint: Endpoint) -> Price | None:
    if endpoint.provider == "local":
        return Price(input=0)
    return endpoint.settings.price or list_price(endpoint.model, endpoint.url)


@cache
def list_price(model: str, url: str) -> Price | None:
    """From the prices bundled with genai-prices; nothing is fetched."""
    import genai_prices

    thousand = genai_prices.Usage(input_tokens=1000, output_tokens=1000)
    # By the address where it is a known one, else as a proxy in front of the model's maker.
    hints: list[dict[str, Any]] = [{"provider_api_url": url}, {}, {"provider_id": "openai"}]
    for hint in hints:
        try:
            price = genai_prices.calc_price(thousand, model, **hint)
        except LookupError:
            continue
        return Price(input=float(price.input_price) * 1000, output=float(price.output_price) * 1000)
    return None


def _spent(key: str, amount: str) -> BudgetError:
    return BudgetError(
        f"The run was stopped at its budget of {amount}.",
        where=f"budget.{key}",
        fix="Raise the budget, or run again: what was paid for is kept.",
    )
