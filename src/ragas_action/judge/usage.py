"""Counts calls, tokens and cost, holds the run to its budget, and stops it."""

import asyncio
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from ragas_action.config.judge import BudgetSettings, Price
from ragas_action.errors import BudgetError, UserError
from ragas_action.judge.providers import Endpoint
from ragas_action.result.run import Usage
from ragas_action.text import money
from ragas_action.usage import CHARACTERS_A_TOKEN, Tokens, list_cost, read_tokens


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
        self._priced: Counter[str] = Counter()
        """The part of `counts` that came through `count`, where each call has its own price."""
        self._dollars: float | None = 0.0
        self._all = [self]
        """One for each set of models that the run uses. They spend from one budget, and each stops alone."""

    def join(self, other: "Meter") -> None:
        """Spend from the other's budget, and count in its totals."""
        self.budget, self._all = other.budget, other._all
        self._all.append(self)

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
        calls = sum(meter.counts["calls"] for meter in self._all)
        in_flight = sum(meter._in_flight for meter in self._all)
        if calls + in_flight >= self.budget.max_calls:
            raise self.stop(_spent("max_calls", f"{self.budget.max_calls:,} judge calls"))
        if self.budget.max_cost is not None:
            expected = (self.cost() or 0) * (1 + (in_flight + 1) / max(calls, 1))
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

    def count(self, endpoint: Endpoint, tokens: Tokens) -> None:
        """Enter one call of a judge or of an embedding model, at the price of its own kinds of token."""
        if endpoint.section == "embeddings":
            counts = {"embedding_calls": 1, "embedding_tokens": tokens.input}
        else:
            counts = {"calls": 1, "input_tokens": tokens.input, "output_tokens": tokens.output}
        self.counts.update(counts)
        self._priced.update(counts)
        dollars = _cost_at(endpoint, tokens)
        self._dollars = None if dollars is None or self._dollars is None else self._dollars + dollars

    def cost(self) -> float | None:
        """The run's US dollars at list price; None where a price is unknown."""
        costs = [meter._own_cost() for meter in self._all]
        return None if None in costs else sum(filter(None, costs))

    def _own_cost(self) -> float | None:
        """Tokens that were added straight to `counts`, as a forecast's are, have the plain price."""
        total, rest = self._dollars, self.counts - self._priced
        if total is None:
            return None
        for endpoint, tokens_in, tokens_out in (
            (self._judge, rest["input_tokens"], rest["output_tokens"]),
            (self._embeddings, rest["embedding_tokens"], 0),
        ):
            if endpoint and tokens_in + tokens_out:
                if not (price := price_of(endpoint)):
                    return None
                total += price.dollars(tokens_in, tokens_out)
        return total

    def usage(self) -> Usage:
        return Usage(**sum((meter.counts for meter in self._all), Counter()), cost=self.cost())


def tokens_used(reply: Mapping[str, Any], prompt_characters: int) -> Tokens:
    """The tokens that a judge's reply states, else estimates."""
    stated = read_tokens(reply) or Tokens()
    return replace(
        stated,
        input=stated.input or prompt_characters // CHARACTERS_A_TOKEN,
        output=stated.output or len(str(reply.get("choices", ""))) // CHARACTERS_A_TOKEN,
    )


def price_of(endpoint: Endpoint) -> Price | None:
    """The price of plain input and output. It is asked for a thousand tokens: long prompts may cost more."""
    read, written = _cost_at(endpoint, Tokens(input=1000)), _cost_at(endpoint, Tokens(output=1000))
    return None if read is None or written is None else Price(input=read * 1000, output=written * 1000)


def _cost_at(endpoint: Endpoint, tokens: Tokens) -> float | None:
    settings = endpoint.settings
    if endpoint.provider == "local":
        return 0.0
    if settings.price:
        return settings.price.dollars(tokens.input, tokens.output)
    url = endpoint.facts.url if endpoint.facts.cloud else endpoint.url
    return list_cost(tokens, endpoint.model, url or "", endpoint.tier)


def _spent(key: str, amount: str) -> BudgetError:
    return BudgetError(
        f"The run was stopped at its budget of {amount}.",
        where=f"budget.{key}",
        fix="Raise the budget, or run again: what was paid for is kept.",
    )
