"""What the catalogue says of one metric."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, NamedTuple

from annotated_types import Ge, Le

from ragas_action.rows import Row

QUESTION, RESPONSE, PASSAGES, REFERENCE = "user_input", "response", "retrieved_contexts", "reference"
CONVERSATION = "conversation"
"""Not a column: `user_input` as messages, followed by whatever the application added."""

Share = Annotated[float, Ge(0), Le(1)]


class Score(NamedTuple):
    """What a metric's function returns when it has more to say than a number."""

    value: float
    reason: str
    failed: tuple[int, ...] = ()
    """See `Cell.failed`."""


@dataclass(frozen=True)
class Kind:
    name: str
    ragas: str = ""
    """The class that ragas has for it. Stored scorer digests hold this name."""
    needs: tuple[str, ...] = ()
    backend: Literal["ragas", "functions", "python", "local", "refusal_model"] = "ragas"
    """The module under `scoring` that computes it."""
    function: Callable[..., float | Score] | None = None
    """For the `functions` backend. It is called with the row's fields and the options, by name."""
    revision: int = 0
    """Raised when a release changes the scores, so that old and new ones are never compared."""
    aliases: tuple[str, ...] = ()
    also_reads: tuple[str, ...] = ()
    """Fields that are passed on where a row has them."""
    either: tuple[tuple[str, str], ...] = ()
    """Where one pair among `needs` is enough: each a field of the answer and its golden counterpart."""
    calls: int = 0
    calls_per_passage: int = 0
    embeddings: bool = False
    options: Mapping[str, Any] = field(default_factory=dict)
    """The metric's own options, and their types."""
    preset: Mapping[str, Any] = field(default_factory=dict)
    required: tuple[str, ...] = ()
    lower_is_better: bool = False
    scale: tuple[float, float] = (0.0, 1.0)
    check: bool = False
    """A row check: it runs, with no config, wherever a row has the column of its name."""
    legacy: bool = False

    def needs_in(self, row: Row) -> tuple[str, ...]:
        """What this row must have. Of several pairs, the first that it has whole, or else in part."""

        def completeness(pair: tuple[str, str]) -> tuple[bool, bool]:
            return bool(getattr(row, pair[1])), getattr(row, pair[0]) is not None

        return max(self.either, key=completeness) if self.either else self.needs

    @property
    def judge(self) -> bool:
        """Whether it asks a language model."""
        return bool(self.calls or self.calls_per_passage)

    @property
    def reads(self) -> Literal["retrieval", "generation", "both"]:
        retrieval = any(name.startswith("retrieved_") for name in self.needs + self.also_reads)
        generation = RESPONSE in self.needs or CONVERSATION in self.needs
        if retrieval == generation:
            return "both"
        return "retrieval" if retrieval else "generation"


def metric(*needs: str, **details: Any) -> Callable[[Callable[..., float | Score]], Kind]:
    """Makes a plain function the catalogue's metric of the same name. `details` are fields of `Kind`."""

    def entry(function: Callable[..., float | Score]) -> Kind:
        return Kind(function.__name__, needs=needs, backend="functions", function=function, **details)

    return entry
