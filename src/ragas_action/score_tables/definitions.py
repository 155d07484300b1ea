"""The metric that a column of scores stands for: its name, its scale, and which way is better."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from unicodedata import normalize

from ragas_action.dataset.column_names import fold, words
from ragas_action.metrics.catalog import lookup
from ragas_action.metrics.kind import Kind
from ragas_action.result.metrics import MetricDefinition, MetricResult, Scale


@dataclass(frozen=True)
class ScoreOptions:
    columns: Sequence[str] = ()
    """Each is `FIELD=COLUMN`, `COLUMN=extra`, or the names of scores to compare, with commas between."""
    lower_is_better: Sequence[str] = ()
    higher_is_better: Sequence[str] = ()

    @property
    def mapping(self) -> dict[str, str]:
        pairs = [item.rpartition("=") for item in self.columns if _is_pair(item)]
        return {left.strip(): right.strip() for left, _, right in pairs}

    @property
    def chosen(self) -> list[str]:
        names = [name for item in self.columns if not _is_pair(item) for name in item.split(",")]
        return [name.strip() for name in names if name.strip()]


def _is_pair(item: str) -> bool:
    """`factual_correctness(mode=f1)` is a name."""
    return "=" in item.rpartition(")")[2]


_PREFIX = re.compile(r"^(ragas[\W_]|(outputs|metrics|scores|feedback)[./])", re.IGNORECASE)
_DEFAULT_MODES = ("", "modef1", "moderelevant", "modefmeasure")
_STANDARD_MEASURES = re.compile(
    r"\b(accuracy|precision|recall|f1|mrr|ndcg|map|hit rate|bleu|rouge|relevanc[ey]|faithfulness|groundedness"
    r"|correctness|similarity)\b"
)
_MAY_BE_HARM = re.compile(
    r"\b(hallucinat|toxic|harm|malicious|bias|noise|err|leak|loss|fail|violat|risk|unsafe)"
)
_USUAL_TOPS = (1, 5, 10, 100)


def kind_of(column: str) -> Kind | None:
    """The built-in metric that a column names, with any mode, as in `factual_correctness(mode=f1)`."""
    name, _, mode = _PREFIX.sub("", normalize("NFKC", column)).partition("(")
    kind = lookup(name)
    if not kind or kind.name == "correctness":  # Other tools use this plain word too, often for 1 to 5.
        return None
    return lookup(kind.name + fold(mode).removeprefix("mode")) or kind


def standard_name(column: str) -> str:
    """The catalogue's name for a metric that it has, with any mode that is not the default."""
    kind = kind_of(column)
    if kind is None:
        return column
    mode = column.partition("(")[2]
    is_implied = fold(mode) in _DEFAULT_MODES or fold(mode).removeprefix("mode") in kind.preset.values()
    return kind.name if is_implied else f"{kind.name}({mode}"


def spelling(name: str) -> str:
    """The same for every way to write one metric's name."""
    return fold(standard_name(name))


@dataclass(frozen=True)
class Definer:
    options: ScoreOptions
    like: Mapping[str, MetricDefinition]
    """Metrics that are already defined, such as those of the other side."""

    def name(self, column: str) -> str:
        """The name that the other side has for the column's metric, or else the standard one."""
        same = [name for name in self.like if spelling(name) == spelling(column)]
        return column if column in same else next(iter(same), standard_name(column))

    def lower_is_better(self, column: str, is_verdict: bool) -> bool | None:
        """Whether lower is better. None if nobody has said, and the name is no standard measure's."""
        if spelling(column) in map(spelling, self.options.lower_is_better):
            return True
        if spelling(column) in map(spelling, self.options.higher_is_better):
            return False
        known = self.like.get(self.name(column))
        if definition := (known if known and known.type else kind_of(column)):
            return definition.lower_is_better
        if is_verdict:
            return False
        name = " ".join(words(column))
        if _MAY_BE_HARM.search(name):
            return None
        has_listed_the_others = self.options.lower_is_better or self.options.chosen
        return False if has_listed_the_others or _STANDARD_MEASURES.search(name) else None

    def define(self, column: str, values: list[float | None], *, lower_is_better: bool) -> MetricResult:
        known = self.like.get(self.name(column))
        if kind := kind_of(column):
            return MetricResult(type=kind.name, lower_is_better=lower_is_better, scale=kind.scale)
        seen = Scale.of(known or MetricDefinition(), values)
        low, high = sorted((seen.score(0), seen.score(1)))
        top = next((top for top in _USUAL_TOPS if high <= top + 0.001), high)
        return MetricResult(type=self.name(column), lower_is_better=lower_is_better, scale=(low, top))
