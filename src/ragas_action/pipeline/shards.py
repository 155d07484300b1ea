"""Splits a run over a matrix, and joins it again."""

from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest

from ragas_action import gate
from ragas_action.digest import digest
from ragas_action.errors import DataError
from ragas_action.pipeline import records
from ragas_action.privacy import withhold_text
from ragas_action.result.models import Result
from ragas_action.result.run import Shard, Usage
from ragas_action.rows import Row

Parts = Sequence[tuple[str, Result]]
"""Each shard's file name and result."""


def take(
    part: tuple[int, int], rows: Sequence[Row], base: Result | None
) -> tuple[Shard, list[Row], Result | None]:
    """Every Nth row, and those rows of the baseline. The first shard also takes the removed rows."""
    index, count = part
    ids = [row.id for row in rows]
    if base:
        owners = {row_id: place % count + 1 for place, row_id in enumerate(ids)}
        base = base.model_copy(update={"rows": [row for row in base.rows if owners.get(row.id, 1) == index]})
    return Shard(index=index, count=count, whole=digest(ids, size=8)), list(rows[index - 1 :: count]), base


def partial(head: Result, base: Result | None) -> Result:
    """A shard's result. It has means, but no verdict on them: that takes all the rows."""
    assert head.run.shard
    decided = gate.decide(head, None)
    if head.error:
        return decided
    reason = f"This is shard {head.run.shard.index} of {head.run.shard.count}; `merge` gives the verdict."
    metrics = {
        name: head.metrics[name].model_copy(update={"mean": metric.mean, "scored": metric.scored})
        for name, metric in decided.metrics.items()
    }
    return head.model_copy(
        update={"verdict": "inconclusive", "reason": reason, "metrics": metrics, "against": base}
    )


def join(parts: Parts) -> tuple[Result, Result | None]:
    """The whole run, not yet gated, and the baseline that its shards saw."""
    ordered = _complete(parts)
    first = ordered[0]
    rows = [row for turn in zip_longest(*(part.rows for part in ordered)) for row in turn if row]
    run = first.run.model_copy(update={"shard": None, "seconds": max(part.run.seconds for part in ordered)})
    head = first.model_copy(update={"rows": rows, "run": run, "usage": _total(ordered), "against": None})
    if any(part.run.text == "withheld" for part in ordered):
        head = withhold_text(head)
    base_rows = [row for part in ordered if part.against for row in part.against.rows]
    return head, first.against and first.against.model_copy(update={"rows": base_rows})


def stopped_shard(parts: Parts) -> Result | None:
    """The whole run's result where a shard could not evaluate."""
    for _, part in parts:
        if part.error:
            run = part.run.model_copy(update={"shard": None})
            return records.stopped(
                Result(verdict="error", run=run, usage=_total([each for _, each in parts])), part.error
            )
    return None


def _complete(parts: Parts) -> list[Result]:
    fix = "Give the result.json of each shard of one run, once."
    first_source, first = parts[0]
    shards = []
    for source, part in parts:
        if not part.run.shard:
            raise DataError("This result is not a shard.", where=source, fix=fix)
        for trait, (own, other) in _traits(part, first).items():
            if own != other:
                raise DataError(
                    f"This shard and {first_source} differ in their {trait}.", where=source, fix=fix
                )
        shards.append(part.run.shard)
    given, count = Counter(shard.index for shard in shards), shards[0].count
    if repeated := [index for index, times in given.items() if times > 1]:
        raise DataError(f"Shard {repeated[0]} of {count} is repeated.", where="merge", fix=fix)
    if missing := next((index for index in range(1, count + 1) if index not in given), None):
        raise DataError(f"Shard {missing} of {count} is missing.", where="merge", fix=fix)
    by_index = {shard.index: part for shard, (_, part) in zip(shards, parts, strict=True)}
    return [by_index[index] for index in sorted(by_index)]


def _traits(*pair: Result) -> dict[str, list[object]]:
    return {
        "number of shards": [part.run.shard and part.run.shard.count for part in pair],
        "rows": [part.run.shard and part.run.shard.whole for part in pair],
        "commit": [part.run.commit for part in pair],
        "metrics or judge": [
            {name: (m.scorer, m.limits) for name, m in part.metrics.items()} for part in pair
        ],
        "baseline": [part.against and (part.against.run.commit, part.against.run.created) for part in pair],
    }


def _total(parts: Sequence[Result]) -> Usage:
    amounts = {field: [getattr(part.usage, field) for part in parts] for field in Usage.model_fields}
    return Usage.model_validate(
        {field: None if None in each else sum(each) for field, each in amounts.items()}
    )
