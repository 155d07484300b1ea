"""Whether the golden set has what the metrics read."""

from collections.abc import Callable, Sequence

from ragas_action.dataset import Dataset
from ragas_action.errors import DataError, TargetError, UserError
from ragas_action.metrics.kind import CONVERSATION
from ragas_action.metrics.passages import holds
from ragas_action.metrics.resolve import Metric
from ragas_action.result.models import Result
from ragas_action.rows import ANSWER_FIELDS, Row
from ragas_action.scoring.inputs import conversation, last_turn, needs_of
from ragas_action.scoring.setup import Setup
from ragas_action.text import listing

_ROWS_THAT_TELL = 3
"""With fewer rows, a working retriever may well miss them all."""


def check_fit(dataset: Dataset, setup: Setup, *, has_baseline: bool) -> None:
    """Raise DataError if a metric could score no row of the dataset."""
    rows, has_target = dataset.rows, setup.project.config.target is not None
    for metric in setup.metrics.values():
        _check_metric(dataset, metric, has_target)
    if not has_target and (error := _unmatched_ids(setup, rows, matched_before=has_baseline)):
        raise error
    if not (has_target or has_baseline) and all(_is_placeholder(row) for row in rows):
        raise DataError(
            "Every answer is empty, so there is nothing to score.",
            where=dataset.source,
            fix="Add a `target` to the config, so that your application gives the answers.",
        )


def _check_metric(dataset: Dataset, metric: Metric, has_target: bool) -> None:
    rows = [row for row in dataset.rows if metric.applies_to(row.tags)]
    if not rows:
        tags = sorted({tag for row in dataset.rows for tag in row.tags})
        found = f"The dataset's tags are {listing(tags, most=20)}." if tags else "The dataset has no tags."
        raise DataError(
            f"'{metric.name}' is only for rows tagged {' or '.join(metric.tags)}, and there is none.",
            where=dataset.source,
            fix=f"Tag the rows, or correct `metrics.{metric.name}.tags`. {found}",
        )
    answer_fields = (*ANSWER_FIELDS, CONVERSATION)
    if field := _lacking(metric, rows, lambda field: not (has_target and field in answer_fields)):
        raise _missing(dataset, metric, field, field in answer_fields)


def _lacking(metric: Metric, rows: Sequence[Row], counts: Callable[[str], bool]) -> str | None:
    """A field that the metric needs, that `counts`, and that no row has. None if some row can be scored.

    Rows may differ in what the metric needs of them, as when some have gold ids and others gold passages.
    """
    first = None
    for needs in dict.fromkeys(needs_of(metric, row) for row in rows):
        lacking = [field for field in needs if counts(field) and not any(_has(row, field) for row in rows)]
        if not lacking:
            return None
        first = first or lacking[0]
    return first


def check_answers(setup: Setup, answered: Sequence[Row], baseline: Result | None) -> UserError | None:
    """An error if a metric reads a field that the target gave for no row, or ids that can never match."""
    for metric in setup.metrics.values():
        rows = [row for row in answered if metric.applies_to(row.tags) and row.expect != "refusal"]
        if field := _lacking(metric, rows, lambda field: field in ANSWER_FIELDS):
            return TargetError(
                f"'{metric.name}' reads `{field}`, which the application gave for no row.",
                where="target",
                fix=f"Have it return `{field}` with each answer, or leave the metric out.",
            )
    old = baseline.metrics if baseline else {}
    matched_before = any(old[name].mean for name in _id_metrics(setup) if name in old)
    return _unmatched_ids(setup, answered, matched_before=matched_before)


def _unmatched_ids(setup: Setup, rows: Sequence[Row], *, matched_before: bool) -> UserError | None:
    """An error if no retrieved id is a gold id. The ids then differ in form, and no change could fail.

    Where ids matched before, a retriever that now misses them all is a regression, which the gate reports.
    """
    pairs = [(row.retrieved_context_ids or [], row.reference_context_ids or []) for row in rows]
    pairs = [(own, golds) for own, golds in pairs if own and golds]
    retrieved = {each for own, _ in pairs for each in own}
    matches_now = any(retrieved.intersection(golds) for _, golds in pairs)
    if matched_before or matches_now or not (pairs and _id_metrics(setup)):
        return None
    if len(pairs) < _ROWS_THAT_TELL and not all(_has_other_form(own, golds) for own, golds in pairs):
        return None
    return DataError(
        f"No retrieved id equals any gold id, so '{_id_metrics(setup)[0]}' is 0 whatever is retrieved.",
        where="retrieved_context_ids",
        fix="Give `retrieved_context_ids` in the form of `reference_context_ids`. "
        "If the gold ids name documents, return each chunk's document.",
        output=f"Retrieved: {listing(pairs[0][0], 3)}. Gold: {listing(pairs[0][1], 3)}.",
    )


def _id_metrics(setup: Setup) -> list[str]:
    return [name for name, metric in setup.metrics.items() if "retrieved_context_ids" in metric.kind.needs]


def _has_other_form(retrieved: list[str], golds: list[str]) -> bool:
    """Whether an id has a gold id's words, as `docs/Fares.md#2` has those of `fares.md`."""
    return any(holds(own, gold) or holds(gold, own) for own in retrieved for gold in golds)


def _has(row: Row, field: str) -> bool:
    if field == CONVERSATION:
        return row.response is not None or any(message.type == "ai" for message in conversation(row))
    return getattr(last_turn(row), field) is not None


def _is_placeholder(row: Row) -> bool:
    return not isinstance(row.user_input, list) and not any(getattr(row, field) for field in ANSWER_FIELDS)


def _missing(dataset: Dataset, metric: Metric, field: str, is_answer: bool) -> DataError:
    field = "response" if field == CONVERSATION else field
    columns = ", ".join([*dataset.columns.values(), *dataset.rows[0].extra])
    state = "is blank in every row" if field in dataset.columns else f"the dataset lacks (it has {columns})"
    ways = f"Add the column, name it with `dataset: {{columns: {{{field}: COLUMN}}}}`"
    if is_answer:
        ways += ", add a `target` that produces it"
    return DataError(
        f"'{metric.name}' needs `{field}`, which {state}.",
        where=dataset.source,
        fix=f"{ways}, or list `metrics` that do without it. {' '.join(dataset.notes)}".strip(),
    )
