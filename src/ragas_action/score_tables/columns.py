"""Which columns of a table are scores, and of what kind."""

import math
import re
import shlex
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from unicodedata import normalize

from ragas_action.dataset.cells import THOUSANDS, unclear_comma
from ragas_action.dataset.column_names import fold, meaning, words
from ragas_action.dataset.table import Table, quoted
from ragas_action.errors import DataError, suggest
from ragas_action.metrics.kind import Kind
from ragas_action.result.metrics import MetricResult
from ragas_action.score_tables.definitions import Definer, kind_of, spelling

ReadCell = Callable[[Any], float | None]

RUN_COLUMNS = re.compile(r"line|moved|problem|seconds|history|.*_(baseline|delta)")
"""What rows.csv has beside the rows' own fields and this run's scores. Its history holds answers."""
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


@dataclass(frozen=True)
class ScoreColumn:
    column: str
    values: list[float | None]
    kind: Kind | None
    metric: MetricResult


def score_columns(table: Table, definer: Definer) -> dict[str, ScoreColumn]:
    """By the name of the metric. Adds to the table's notes what was taken for a score, where in doubt."""
    columns = _choose(table, definer)
    directions = {name: definer.lower_is_better(name, _holds_verdicts(table, name)) for name in columns}
    if unknown := [name for name, lower in directions.items() if lower is None]:
        option = shlex.quote(unknown[0])
        raise DataError(
            f"It is not known whether a higher or a lower score is better in {quoted(unknown)}.",
            where=table.source,
            fix=f"Say which, with --higher-is-better {option} or --lower-is-better {option}. "
            f"To ignore the column, pass --columns {option}=extra.",
        )
    with_commas = [name for name in columns if any(map(_has_decimal_comma, table.values(name)))]
    found: dict[str, ScoreColumn] = {}
    for column in columns:
        name, kind = definer.name(column), kind_of(column)
        if not kind:  # No built-in score reaches a thousand.
            _refuse_thousands(table, column, with_commas)
        values = _numbers(table, column)
        if name in found:
            what = f"Both {quoted([found[name].column, column])} are {name}."
            fix = f"Ignore one: --columns {shlex.quote(column)}=extra"
            raise DataError(what, where=table.source, fix=fix)
        metric = definer.define(column, values, lower_is_better=bool(directions[column]))
        found[name] = ScoreColumn(column, values, kind, metric)
        if kind:
            _check_range(found[name], kind, table)
        else:
            table.notes.append(
                f"'{column}' is no built-in metric. It was taken as a score from {metric.scale[0]:g} to "
                f"{metric.scale[1]:g}, where {'lower' if metric.lower_is_better else 'higher'} is better."
            )
    return found


def _choose(table: Table, definer: Definer) -> list[str]:
    """The columns that the user chose, or else those whose names and numbers look like scores."""
    options = definer.options
    mapped = {fold(side) for pair in options.mapping.items() for side in pair}
    free = [column for column in table.columns if fold(column) not in mapped]
    spellings = {spelling(column) for column in free}
    for name in options.chosen:
        if spelling(name) not in spellings:
            what = f"--columns names '{name}', which the table lacks."
            raise DataError(what, where=table.source, fix=suggest(name, free))
    if options.chosen:
        return [column for column in free if spelling(column) in map(spelling, options.chosen)]
    if is_our_spreadsheet(table):
        return [column for column in spreadsheet_metrics(table) if column in free]
    named = {spelling(name) for name in (*options.lower_is_better, *options.higher_is_better, *definer.like)}
    scores = [
        column for column in free if _is_a_score(column, table.values(column), spelling(column) in named)
    ]
    others = [column for column in free if column not in scores and not meaning(column)]
    if ignored := [column for column in others if _readable(table.values(column))[0]]:
        table.notes.append(
            f"Not taken as scores, and not gated: {quoted(ignored)}. "
            "To gate one, name it with --higher-is-better or --lower-is-better."
        )
    return scores


def _holds_verdicts(table: Table, column: str) -> bool:
    given = set(map(_word, table.values(column))) - {""}
    return bool(given) and given <= {"pass", "fail"}


def is_our_spreadsheet(table: Table) -> bool:
    """Whether the table is a rows.csv, which `run` writes."""
    return all(column in table.columns for column in ("id", "line", "moved", "problem"))


def spreadsheet_metrics(table: Table) -> list[str]:
    """The columns of rows.csv that hold this run's scores."""
    return [column for column in table.columns if f"{column}_delta" in table.columns]


def _word(cell: Any) -> str:
    """The cell as plain text in lower case. Empty for any way to write that there is no score."""
    word = normalize("NFKC", str(cell)).strip().lower()
    return "" if word in _MISSING else word


def _number(cell: Any) -> float | None:
    """None where there is no score, and ValueError for text that is no number."""
    if not (word := _word(cell)):
        return None
    if word in _VERDICTS:
        return _VERDICTS[word]
    return typed_number(word) / 100 if word.endswith("%") else typed_number(word)


def typed_number(word: str) -> float:
    """A finite number, with a decimal point or comma and without its percent sign. Else ValueError."""
    number = float(word.removesuffix("%").replace(",", ".").replace("−", "-"))
    if not math.isfinite(number):
        raise ValueError(word)
    return number


def _readable(cells: list[Any], read: ReadCell = _number) -> tuple[list[float], int]:
    """The numbers among the cells, and how many others hold text."""
    numbers, others = [], 0
    for cell in cells:
        try:
            if (number := read(cell)) is not None:
                numbers.append(number)
        except ValueError:
            others += 1
    return numbers, others


def mostly_numbers(cells: list[Any], read: ReadCell = _number) -> bool:
    """Whether most filled cells can be read, so that a typo is reported and does not hide its column."""
    numbers, others = _readable(cells, read)
    return len(numbers) > others


def _is_a_score(column: str, cells: list[Any], is_named_by_user: bool) -> bool:
    """Whether the column's name and cells are a score's. One whose every call failed is blank."""
    numbers, texts = _readable(cells)
    if meaning(column):  # `rubrics` names both a field and a metric
        return bool(kind_of(column) and numbers)
    if kind_of(column) or (is_named_by_user and numbers):
        return True
    if texts and texts >= len(numbers):
        return False
    name = " ".join(words(column))
    if _SCORE_WORDS.search(name):  # `recall_at_k` is a score, and `faithfulness_tokens` is not
        last = name.split()[-1]
        return is_named_by_user or len(last) == 1 or not _FACT_WORDS.fullmatch(last)
    if _FACT_WORDS.search(name) or any(_word(cell) in ("true", "false") for cell in cells):
        return False
    return bool(numbers) and all(-1 <= number <= 10 for number in numbers)


def _numbers(table: Table, column: str) -> list[float | None]:
    values = []
    for row in table.rows:
        try:
            values.append(_number(row.cells.get(column)))
        except ValueError:
            fix = "Write a number, or leave the cell blank where there is no score."
            raise DataError("This score is not a number.", where=table.where(row, column), fix=fix) from None
    return values


def _refuse_thousands(table: Table, column: str, with_commas: list[str]) -> None:
    """Raise for 1,200 unless the column is one of those with decimal commas, and for 1.200 if any is."""
    for row in table.rows:
        if isinstance(cell := row.cells.get(column), str):
            word = _word(cell).rstrip("% ")
            if THOUSANDS.fullmatch(word) and column not in with_commas:
                raise unclear_comma(table.where(row, column))
            if with_commas and "." in word and THOUSANDS.fullmatch(word.replace(".", ",")):
                what = "This point may mark thousands, since other scores have a decimal comma."
                raise DataError(what, where=table.where(row, column), fix="Write 1.200 as 1200 or as 1,2.")


def _has_decimal_comma(cell: Any) -> bool:
    word = _word(cell).rstrip("% ")
    return bool(re.search(r"\d,\d", word)) and not THOUSANDS.fullmatch(word)


def _check_range(scores: ScoreColumn, kind: Kind, table: Table) -> None:
    for row, value in zip(table.rows, scores.values, strict=True):
        # A cosine may be negative. Rubrics and free criteria have scales of the user's own.
        if value is not None and kind.scale == (0, 1) and abs(value) > 1.001:
            what = f"{value:g} is not a score of {kind.name}, which runs from 0 to 1."
            raise DataError(what, where=table.where(row, scores.column), fix="Write 85% as 0.85.")
