"""What a change did to the test itself, and the baseline's side of each row."""

from collections.abc import Iterator

from ragas_action.gate.matching import BARE, reworded, rows_by_id, same_answer, same_test, shared_metrics
from ragas_action.result.findings import Changes
from ragas_action.result.models import Result
from ragas_action.result.rows import Scored, ScoredRow
from ragas_action.rows import ANSWER_FIELDS
from ragas_action.text import count


def changes(head: Result, base: Result | None, *, whole: bool) -> Changes:
    """Unless the run is `whole`, what it lacks was not removed."""
    if base is None:
        return Changes()
    rows, old_rows, shared = rows_by_id(head), rows_by_id(base), shared_metrics(head, base)
    kept = [(rows[key], old_rows[key]) for key in sorted(rows.keys() & old_rows.keys())]
    loosened = [*_loosened_limits(head, base), *_loosened_rules(head, base)]
    if unmarked := sum(old.critical and not row.critical for row, old in kept):
        loosened.append(f"The critical mark was taken off {count(unmarked, 'row')}.")
    return Changes(
        added=sorted(rows.keys() - old_rows.keys()),
        removed=sorted(old_rows.keys() - rows.keys()) if whole else [],
        edited=[
            row.id
            for row, old in kept
            if reworded(row, old) or not all(same_test(row, old, name) for name in shared)
        ],
        dropped_metrics=[name for name in base.metrics if name not in head.metrics and head.metrics],
        loosened=loosened,
        incomparable=[name for name in head.metrics if name in base.metrics and name not in shared],
    )


def _loosened_limits(head: Result, base: Result) -> Iterator[str]:
    for name, metric in head.metrics.items():
        if name not in base.metrics:
            continue
        for key, easier in (("min", -1), ("max", 1), ("max_drop", 1)):
            was, now = getattr(base.metrics[name].limits, key), getattr(metric.limits, key)
            if was is not None and now is None:
                yield f"The {key} of {name}, {was:g}, was removed."
            elif was is not None and (now - was) * easier > 0:
                yield f"The {key} of {name} went from {was:g} to {now:g}."


def _loosened_rules(head: Result, base: Result) -> Iterator[str]:
    if head.run.config and head.run.target != base.run.target:
        if head.run.target is None:
            yield "The target was removed, so the dataset's own answers are scored, not the application's."
        elif head.run.target == "file" and base.run.target:
            yield "The answers now come from a file, in place of a run of the application."
    if base.gate.tests and not head.gate.tests:
        yield "The tests for regressions were turned off."
    if base.gate.ask_again and not head.gate.ask_again:
        yield "Rows that moved are no longer asked again."
    if (base.gate.inconclusive, head.gate.inconclusive) == ("fail", "pass"):
        yield "An inconclusive run no longer blocks the merge."


def with_before(head: Result, base: Result | None) -> list[ScoredRow]:
    old_rows, shared = rows_by_id(base), shared_metrics(head, base)
    return [
        row.model_copy(
            update={"before": _before(row, old_rows[row.id], shared) if row.id in old_rows else None}
        )
        for row in head.rows
    ]


def _before(row: ScoredRow, old: ScoredRow, shared: list[str]) -> Scored:
    """Holds only scores that may be compared with the row's own."""
    scores, cells = {}, {}
    for name in shared:
        if not same_test(row, old, name):
            continue
        score, before, cell = row.scores.get(name), old.scores.get(name), old.cells.get(name)
        unchanged = same_answer(row.cells.get(name, BARE), cell or BARE)
        scores[name] = score if unchanged and None not in (score, before) else before
        if cell and not unchanged:
            cells[name] = cell
    answer = {
        field: value for field in ANSWER_FIELDS if (value := getattr(old, field)) != getattr(row, field)
    }
    return Scored(
        scores=scores,
        cells=cells,
        response_digest=old.response_digest,
        context_digests=old.context_digests,
        **answer,
    )
