"""Counts calls, tokens and cost, holds the run to its budget, and stops it."""

import asyncio
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

from ragas_action.config.judge import BudgetSettings
from ragas_action.errors import BudgetError, UserError
from ragas_action.judge.providers import Endpoint
from ragas_action.result.run import Usage
from ragas_action.text import money
from ragas_action.usage import CHARACTERS_A_TOKEN, Tokens, list_cost, read_tokens


@dataclass
class _Spending:
    counts: Counter[str] = field(default_factory=Counter)
    calls_in_flight: int = 0
    dollars: float | None = 0.0
    """At list price. None once a model of unknown price has been called."""


class Meter:
    def __init__(self, budget: BudgetSettings, judge: Endpoint | None, embeddings: Endpoint | None) -> None:
        self.budget = budget
        self.error: UserError | None = None
        """Why no more requests may be sent. Those in flight are paid for, so they finish and are kept."""
        self.stopped = asyncio.Event()
        self.on_stop: list[Callable[[], None]] = []
        self._judge, self._embeddings = judge, embeddings
        self._spent = _Spending()

    @property
    def counts(self) -> Counter[str]:
        """The run's totals, by the fields of `Usage`."""
        return self._spent.counts

    def join(self, other: "Meter") -> None:
        """Share the other meter's budget and totals. Each of the two still stops by itself."""
        self.budget, self._spent = other.budget, other._spent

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
        """Wrap one judge call. Raises BudgetError if it and the calls in flight could pass the budget."""
        spent, calls = self._spent, self.counts["calls"]
        if calls + spent.calls_in_flight >= self.budget.max_calls:
            raise self.stop(_used_up("max_calls", f"{self.budget.max_calls:,} judge calls"))
        if self.budget.max_cost is not None:
            so_far = spent.dollars or 0
            average = so_far / max(calls, 1)
            if so_far + average * (spent.calls_in_flight + 1) > self.budget.max_cost:
                raise self.stop(_used_up("max_cost", f"${self.budget.max_cost:g}"))
        spent.calls_in_flight += 1
        try:
            yield
        finally:
            spent.calls_in_flight -= 1

    def refuse_if_over(self, needed: Usage) -> None:
        """Raise BudgetError if what the run is expected to need is more than its budget."""
        budget, fix = self.budget, "Raise the budget, or use fewer rows or metrics. Nothing was spent."
        if needed.calls > budget.max_calls:
            what = (
                f"The run needs about {needed.calls:,} judge calls, and the budget is {budget.max_calls:,}."
            )
            raise BudgetError(what, where="budget.max_calls", fix=fix)
        if budget.max_cost is None:
            return
        for endpoint in (self._judge, self._embeddings):
            if endpoint and not has_price(endpoint):
                raise BudgetError(
                    f"The price of '{endpoint.model}' is unknown, so the cost cannot be held to a budget.",
                    where="budget.max_cost",
                    fix=f"Set `{endpoint.section}.price`: `input` and `output` dollars a million tokens.",
                )
        if (cost := needed.cost or 0) > budget.max_cost:
            what = f"The run would cost about {money(cost)}, and the budget is {money(budget.max_cost)}."
            raise BudgetError(what, where="budget.max_cost", fix=fix)

    def count(self, endpoint: Endpoint, tokens: Tokens) -> None:
        """Add one call of a judge or of an embedding model to the totals."""
        if endpoint.section == "embeddings":
            self.counts.update(embedding_calls=1, embedding_tokens=tokens.input)
        else:
            self.counts.update(calls=1, input_tokens=tokens.input, output_tokens=tokens.output)
        so_far, dollars = self._spent.dollars, _cost_at(endpoint, tokens)
        self._spent.dollars = None if so_far is None or dollars is None else so_far + dollars

    def usage(self) -> Usage:
        return Usage(**self.counts, cost=self._spent.dollars)


def tokens_used(reply: Mapping[str, Any], prompt_characters: int) -> Tokens:
    """The tokens that a judge's reply states, else estimates."""
    stated = read_tokens(reply) or Tokens()
    return replace(
        stated,
        input=stated.input or prompt_characters // CHARACTERS_A_TOKEN,
        output=stated.output or len(str(reply.get("choices", ""))) // CHARACTERS_A_TOKEN,
    )


def has_price(endpoint: Endpoint) -> bool:
    return _cost_at(endpoint, Tokens()) is not None


def _cost_at(endpoint: Endpoint, tokens: Tokens) -> float | None:
    settings = endpoint.settings
    if endpoint.provider == "local":
        return 0.0
    if settings.price:
        return settings.price.dollars(tokens.input, tokens.output)
    url = endpoint.facts.url if endpoint.facts.cloud else endpoint.url
    return list_cost(tokens, endpoint.model, url or "", endpoint.tier)


def _used_up(key: str, amount: str) -> BudgetError:
    return BudgetError(
        f"The run was stopped at its budget of {amount}.",
        where=f"budget.{key}",
        fix="Raise the budget, or run again: what was paid for is kept.",
    )
