"""rows.csv: one line a row, in which no text is a formula."""

from collections.abc import Iterable
from pathlib import Path

from pydantic_core import to_json

from ragas_action.report.ranking import baseline_score
from ragas_action.report.row_diff import changed_stage
from ragas_action.result.models import Result
from ragas_action.result.rows import ScoredRow
from ragas_action.text import guard_formula, printable

_LEADING = ["id", "line", "user_input", "tags"]
_TRAILING = [
    "moved",
    "problem",
    "seconds",
    "response",
    "reference",
    "retrieved_contexts",
    "reference_contexts",
]


def write_rows(result: Result, path: Path) -> None:
    scores = [f"{name}{end}" for name in result.metrics for end in ("", "_baseline", "_delta")]
    rare = list(dict.fromkeys(key for row in result.rows for key in _also_judged(row)))
    own = [*_LEADING, *scores, *_TRAILING, *rare]
    extra = list(dict.fromkeys(key for row in result.rows for key in row.extra))
    with path.open("wb") as file:
        file.write(_line([*own, *(f"extra.{key}" if key in own else key for key in extra)]))
        file.writelines(_line(_values(result, row, rare, extra)) for row in result.rows)


def _line(values: Iterable[object]) -> bytes:
    """One record. `csv.writer` copies passages letter by letter, which is a second of a 10,000-row run."""
    return b",".join(map(_cell, values)) + b"\r\n"


def _values(result: Result, row: ScoredRow, rare: list[str], extra: list[str]) -> list[object]:
    asked = row.user_input
    turns = [turn.model_dump(exclude_none=True) for turn in asked] if isinstance(asked, list) else asked
    values: list[object] = [row.id, row.line, turns, ", ".join(row.tags)]
    for name in result.metrics:
        before, after = baseline_score(row, name), row.scores.get(name)
        delta = None if before is None or after is None else round(after - before, 6)
        values += [None] * 3 if result.verdict == "error" else [after, before, delta]
    side = changed_stage(row)
    causes = [
        f"{name}: {cell.cause or cell.state}" for name, cell in row.cells.items() if cell.state != "scored"
    ]
    problem = row.failure or "; ".join(causes)
    values += ["" if side == "unknown" else side, problem, row.seconds, row.response, row.reference]
    values += [row.retrieved_contexts, row.reference_contexts]
    values += map(_also_judged(row).get, rare)
    return values + [row.extra.get(key) for key in extra]


def _also_judged(row: ScoredRow) -> dict[str, object]:
    """What else decides this row's scores, under a dataset's column names, for `calibrate` to read back."""
    fields = {
        "history": row.sent_history or row.history,
        "other_references": row.other_references,
        "should_refuse": row.expect and row.expect == "refusal",
    }
    return {column: value for column, value in fields.items() if value is not None}


def _cell(value: object) -> bytes:
    if value is None or value == "":
        return b""
    if isinstance(value, (int, float)):
        return str(value).encode()
    text = value if isinstance(value, str) else to_json(value, fallback=str).decode()
    text = guard_formula(printable(text))
    if '"' in text or "," in text or "\n" in text:
        return b'"%s"' % text.encode().replace(b'"', b'""')
    return text.encode()
