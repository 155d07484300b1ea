"""Who wrote a table, as far as its columns show. It decides what `answer` and `contexts` hold."""

from ragas_action.dataset.column_names import fold
from ragas_action.dataset.table import Table

_TRACING = "trace_id span_id run_type parent_run_id dotted_order parent_observation_id html_path"
_MEASURED = "latency latency_ms duration_ms"
_LOGGED = "timestamp start_time session_id user_id request_id observations total_cost total_tokens"
_GENERATING = "evolution_type episode_done synthesizer_name"


def _has_any(table: Table, names: str) -> bool:
    return not {fold(name) for name in names.split()}.isdisjoint(map(fold, table.columns))


def is_production_output(column: str, table: Table) -> bool:
    """Whether the column is a log's. A golden set may have a user or a date, but then seldom `output`."""
    return _has_any(table, f"{_TRACING} {_MEASURED}") or (
        fold(column).startswith("output") and _has_any(table, _LOGGED)
    )


def is_generated(table: Table) -> bool:
    """Whether ragas's test set generator wrote the table."""
    return _has_any(table, _GENERATING)


def lists_right_answers(column: str, table: Table) -> bool:
    """Whether the column has several answers for a question, or spans of the passage, as SQuAD does."""
    lists = [cell for cell in table.values(column) if isinstance(cell, list) and cell]
    if fold(column).startswith("answer") and any(
        len(cell) > 1 and isinstance(cell[0], str) for cell in lists
    ):
        return True
    has_spans = any(isinstance(cell[0], dict) and "text" in cell[0] for cell in lists)
    return fold(column).startswith("answers") and (has_spans or _has_any(table, "answers.answer_start"))
