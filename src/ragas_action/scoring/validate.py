"""Whether the golden set has what the metrics read."""

from collections.abc import Sequence

from ragas_action.dataset import Dataset
from ragas_action.errors import DataError, TargetError, UserError
from ragas_action.metrics.kind import CONVERSATION, QUESTION
from ragas_action.metrics.resolve import Metric
from ragas_action.rows import ANSWER_FIELDS, Row
from ragas_action.scoring.inputs import conversation, needs_of
from ragas_action.scoring.setup import Setup


def check_fit(dataset: Dataset, setup: Setup, *, has_baseline: bool) -> None:
    rows, has_target = dataset.rows, setup.project.config.target is not None
    for metric in setup.metrics.values():
        needs = needs_of(metric, rows[0])
        if QUESTION in needs and isinstance(rows[0].user_input, list):
            raise DataError(
                f"'{metric.name}' scores single questions, and these rows are conversations.",
                where=dataset.source,
                fix="List agent metrics, criteria or rubrics under `metrics`.",
            )
        for field in needs:
            is_answer = field in (*ANSWER_FIELDS, CONVERSATION)
            if not (is_answer and has_target) and not any(_has(row, field) for row in rows):
                raise _missing(dataset, metric, field, is_answer)
    if not (has_target or has_baseline) and all(_is_placeholder(row) for row in rows):
        raise DataError(
            "Every answer is empty, so there is nothing to score.",
            where=dataset.source,
            fix="Add a `target` to the config, so that your application gives the answers.",
        )


def unanswered_field(setup: Setup, answered: Sequence[Row]) -> UserError | None:
    """The error for a field that a metric reads and that the target gave for no row at all."""
    for metric in setup.metrics.values() if answered else ():
        for field in needs_of(metric, answered[0]):
            if field in ANSWER_FIELDS and not any(_has(row, field) for row in answered):
                return TargetError(
                    f"'{metric.name}' reads `{field}`, which the application gave for no row.",
                    where="target",
                    fix=f"Have it return `{field}` with each answer, or leave the metric out.",
                )
    return None


def _has(row: Row, field: str) -> bool:
    if field == CONVERSATION:
        return row.response is not None or any(message.type == "ai" for message in conversation(row))
    return getattr(row, field) is not None


def _is_placeholder(row: Row) -> bool:
    return not isinstance(row.user_input, list) and not any(getattr(row, field) for field in ANSWER_FIELDS)


def _missing(dataset: Dataset, metric: Metric, field: str, is_answer: bool) -> DataError:
    field = "response" if field == CONVERSATION else field
    columns = ", ".join([*dataset.columns.values(), *dataset.rows[0].extra])
    state = "is blank in every row" if field in dataset.columns else f"the dataset lacks (it has {columns})"
    ways = [f"Add the column, name it with `dataset: {{columns: {{{field}: COLUMN}}}}`"]
    ways += ["add a `target` that produces it"] * is_answer
    return DataError(
        f"'{metric.name}' needs `{field}`, which {state}.",
        where=dataset.source,
        fix=f"{', '.join(ways)}, or list `metrics` that do without it. {' '.join(dataset.notes)}".strip(),
    )
