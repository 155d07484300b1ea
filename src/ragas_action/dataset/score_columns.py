"""Which columns of a table are scores, and of what kind."""

import math
import re
from dataclasses import dataclass
from typing import Any
from unicodedata import normalize

from ragas_action.dataset.aliases import meaning
from ragas_action.dataset.table import Table, is_blank, quoted
from ragas_action.errors import DataError
from ragas_action.metrics.catalog import Kind, lookup
from ragas_action.result.metrics import MetricResult

_MISSING = {"nan", "na", "n/a", "#n/a", "<na>", "null", "none", "-", "—"}
_VERDICTS = {"pass": 1.0, "fail": 0.0, "true": 1.0, "false": 0.0}
_SCORE_WORDS = re.compile(
    r"\b(scores?|rating|rubrics?|accuracy|precision|recall|f1|relevanc[ey]|faithfulness|correctness|similarity)\b"
)
_FACT_WORDS = re.compile(
    r"\b(\w?ids?|idx|index|no|nr|num|number|n|k|rows?|line|pages?|rank|turn|count|tokens?|words|chars|length|len"
    r"|size|latency|seconds?|secs?|s|ms|time|timestamp|duration|elapsed|cost|price|usd|year|date|version|seed"
    r"|temperature|top|run|trial|attempts?|retries|calls|step|epoch|fold|level|difficulty|priority|weight"
    r"|threshold|status|baseline|delta|reasons?|explanation)\b"
)
_HARM_WORDS = re.compile(
    r"^(?!(no|not|non)\b).*\b(hallucinat|toxic|harmful|malicious|bias\b|noise|error)(?!.*free)"
)


@dataclass(frozen=True)
class ScoreColumn:
    values: list[float | None]
    kind: Kind | None
    metric: MetricResult


def kind_of(column: str) -> Kind | None:
    """ragas writes a metric's mode after its name: `factual_correctness(mode=f1)`."""
    name = normalize("NFKC", column).partition("(")[0].strip()
    return lookup(name) or lookup(re.sub(r"(?i)^ragas[\W_]", "", name))


def score_columns(table: Table) -> dict[str, ScoreColumn]:
    """Adds to the table's notes what was taken for a score, wherever the name leaves a doubt."""
    if is_our_spreadsheet(table):
        names, passed_over = [column for column in table.columns if f"{column}_delta" in table.columns], []
    else:
        numeric = [column for column in table.columns if _holds_numbers(column, table.values(column))]
        names = [
            column for column in numeric if kind_of(column) or _may_be_a_score(column, table.values(column))
        ]
        passed_over = [column for column in numeric if column not in names]
    found = {}
    for column in names:
        kind, values = kind_of(column), _numbers(table, column)
        found[column] = ScoreColumn(values, kind, _define(column, kind, values, table))
    if passed_over:
        table.notes.append(
            f"Not taken as scores, and not gated: {quoted(passed_over)}. To gate one, end its name in _score."
        )
    return found


def is_our_spreadsheet(table: Table) -> bool:
    """rows.csv, which `run` writes."""
    return all(column in table.columns for column in ("id", "line", "moved", "problem"))


def _number(cell: Any) -> float | None:
    """ValueError for text that is neither a number nor a way to write that there is none."""
    word = "" if cell is None else normalize("NFKC", str(cell)).strip().lower()
    if is_blank(word) or word in _MISSING:
        return None
    if word in _VERDICTS:
        return _VERDICTS[word]
    number = float(word.removesuffix("%").replace(",", ".").replace("−", "-"))
    if not math.isfinite(number):
        raise ValueError(word)
    return number / 100 if word.endswith("%") else number


def _readable(cells: list[Any]) -> tuple[list[float], int]:
    """The numbers among the cells, and how many others hold text."""
    numbers, others = [], 0
    for cell in cells:
        try:
            if (number := _number(cell)) is not None:
                numbers.append(number)
        except ValueError:
            others += 1
    return numbers, others


def _holds_numbers(column: str, cells: list[Any]) -> bool:
    """Or should: a metric whose every call failed leaves a blank column."""
    if meaning(column):  # `rubrics` names both a field and a metric
        return bool(kind_of(column) and _readable(cells)[0])
    numbers, others = _readable(cells)
    return bool(
        kind_of(column) or len(numbers) > others or (not others and _SCORE_WORDS.search(_words(column)))
    )


def _words(column: str) -> str:
    return re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", column).lower()


def _may_be_a_score(column: str, cells: list[Any]) -> bool:
    words = _words(column)
    if _SCORE_WORDS.search(words):  # `recall_at_k` is a score, and `faithfulness_tokens` is not
        last = words.split()[-1]
        return len(last) == 1 or not _FACT_WORDS.fullmatch(last)
    if any(str(cell).lower() in ("true", "false") for cell in cells):
        return False
    return not _FACT_WORDS.search(words) and all(-1 <= number <= 10 for number in _readable(cells)[0])


def _numbers(table: Table, column: str) -> list[float | None]:
    values = []
    for entry in table.entries:
        try:
            values.append(_number(entry.cells.get(column)))
        except ValueError:
            fix = "Write a number, or leave the cell blank where there is no score."
            raise DataError(
                "This score is not a number.", where=table.where(entry, column), fix=fix
            ) from None
    return values


def _define(column: str, kind: Kind | None, values: list[float | None], table: Table) -> MetricResult:
    if kind is None:
        return _define_custom(column, [value for value in values if value is not None], table)
    for entry, value in zip(table.entries, values, strict=True):
        # A cosine may be negative. Rubrics and free criteria have scales of the user's own.
        if value is not None and kind.scale == (0, 1) and abs(value) > 1.001:
            what = f"{value:g} is not a score of {kind.name}, which runs from 0 to 1."
            raise DataError(what, where=table.where(entry, column), fix="Write 85% as 0.85.")
    return MetricResult(
        type=kind.name, lower_is_better=kind.lower_is_better, scale=kind.scale, reads=kind.reads
    )


def _define_custom(column: str, numbers: list[float], table: Table) -> MetricResult:
    most = max(numbers, default=1)
    high = next((top for top in (1, 5, 10, 100) if most <= top + 0.001), most)
    lower = _HARM_WORDS.search(_words(column)) is not None
    table.notes.append(
        f"'{column}' is no metric of ragas. It was taken as a score from 0 to {high:g}, "
        f"where {'lower' if lower else 'higher'} is better."
    )
    return MetricResult(type=column, lower_is_better=lower, scale=(0, high))
