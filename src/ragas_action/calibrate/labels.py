"""The labels that people gave: which column holds them, and what each one says."""

import re
from collections.abc import Collection
from typing import Any
from unicodedata import normalize

from ragas_action.dataset.column_names import fold, meaning, words
from ragas_action.dataset.table import Table, is_blank, quoted
from ragas_action.errors import DataError, suggest
from ragas_action.score_tables.columns import is_our_spreadsheet, mostly_numbers, typed_number
from ragas_action.text import line

_PASS = "pass passed p yes y true t good ok correct right faithful supported accept accepted 👍 ✓ ✔ ✅"
_FAIL = "fail failed f no n false bad incorrect wrong unfaithful unsupported reject rejected 👎 ✗ ✘ ❌"
_WORDS = dict.fromkeys(_PASS.split(), 1.0) | dict.fromkeys(_FAIL.split(), 0.0)
_UNLABELLED = ("", "nan", "na", "n/a", "#n/a", "null", "none", "skip", "?", "-", "—")
_NAMES = [
    re.compile(r"\b(humans?|labels?|annotat\w+|manual|expert|review(er)?)\b"),
    re.compile(r"\b(rating|grade|verdict|judge?ment|pass(ed)?|correct|ok|good|thumbs)\b"),
]
"""Words in the name of a column of labels, the surest first."""


def read_labels(table: Table, column: str) -> list[float | None]:
    """One for each row of the table; None where it has no label."""
    values = []
    for row in table.rows:
        try:
            values.append(label_in(row.cells.get(column)))
        except ValueError:
            raise DataError(
                f"'{line(str(row.cells[column]), 40)}' is not a label.",
                where=table.where(row, column),
                fix="Write pass, fail or a number, or leave the cell blank to leave the row out.",
            ) from None
    has_words = any(_spelling(cell) in _WORDS for cell in table.values(column))
    if has_words and not {*values} <= {0, 1, None}:
        what = f"The column '{column}' has both words, such as pass, and numbers other than 0 and 1."
        raise DataError(what, where=table.source, fix="Label every row in the same way.")
    return values


def label_in(cell: Any) -> float | None:
    """1 for pass and 0 for fail. ValueError for what is no label."""
    word = _spelling(cell)
    if word in _UNLABELLED:
        return None
    return _WORDS[word] if word in _WORDS else typed_number(word)


def column_named(name: str, table: Table, option: str) -> str:
    for column in (name, *table.columns):
        if column in table.columns and fold(column) == fold(name):
            return column
    what = f"{option} names the column '{name}', which is not there."
    raise DataError(what, where=table.source, fix=suggest(name, table.columns))


def _spelling(cell: Any) -> str:
    return "" if is_blank(cell) else normalize("NFKC", str(cell)).strip().rstrip(".!\ufe0f").casefold()


def label_column(table: Table, scores: Collection[str]) -> str:
    """The one column that seems to hold labels. `scores` are those that are known to hold a metric's."""
    free = [column for column in table.columns if not meaning(column) and column not in scores]
    usable = [column for column in free if mostly_numbers(table.values(column), label_in)]
    by_name = [[column for column in usable if name.search(" ".join(words(column)))] for name in _NAMES]
    added = [column for column in usable if is_our_spreadsheet(table) and column == free[-1]]
    match next(filter(None, [by_name[0], added, by_name[1], usable]), []):
        case [column]:
            return column
        case []:
            what = f"No column holds labels. The columns are {quoted(table.columns)}."
            fix = "Add a column named label, with pass, fail or a number in each row that you have checked."
        case several:
            what = f"The labels could be in any of {quoted(several)}."
            fix = "Name the column with --label."
    raise DataError(what, where=table.source, fix=fix)
