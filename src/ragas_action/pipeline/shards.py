"""Splits a run over a matrix, and joins it again."""

import itertools
from collections.abc import Sequence

from ragas_action.errors import DataError
from ragas_action.plumbing.digest import digest
from ragas_action.result.models import Result
from ragas_action.result.rows import ScoredRow
from ragas_action.result.run import ReplayInfo, Shard, Usage
from ragas_action.rows import Row

Named = Sequence[tuple[str, Result]]
"""Each shard's file name and result."""


def take(index: int, count: int, rows: Sequence[Row]) -> Shard:
    """The shard with the places of its rows. A conversation stays whole.

    Rows are dealt by a hash, so that adding one moves no other away from the shard that has it cached.
    """
    hashes = (int(digest(row.conversation_id or row.id), 16) for row in rows)
    places = [place for place, number in enumerate(hashes) if number % count == index - 1]
    return Shard(index=index, count=count, whole=digest([row.id for row in rows], size=8), places=places)


def join(named: Named) -> tuple[Result, Result | None]:
    """The whole run, not yet gated, and the baseline that its shards saw. Any shard's error ends it."""
    results = [result for _, result in named]
    usage = _total_usage(results)
    if stopped := next((result for result in results if result.error), None):
        run = stopped.run.replace(shard=None)
        return Result(verdict="error", reason=stopped.reason, error=stopped.error, run=run, usage=usage), None
    results = _in_order(named)
    first, placed = results[0], dict[int, ScoredRow]()
    for result in results:
        shard = result.run.shard
        assert shard
        places = shard.places or itertools.count(shard.index - 1, shard.count)  # 1.0 dealt rows in turn
        placed.update(zip(places, result.rows, strict=False))
    is_withheld = any(result.run.text == "withheld" for result in results)
    head = first.replace(
        rows=[placed[place] for place in sorted(placed)],
        run=first.run.replace(
            shard=None,
            seconds=max(result.run.seconds for result in results),
            text="withheld" if is_withheld else first.run.text,
        ),
        resources={name: each for result in reversed(results) for name, each in result.resources.items()},
        usage=usage,
        replay=_total_replay([result.replay for result in results if result.replay]),
        notes=list(dict.fromkeys(note for result in results for note in result.notes)),
        against=None,
    )
    old_rows = [row for result in results if result.against for row in result.against.rows]
    # The shards have paired these by id. A withheld question must not pair a row that they held apart.
    old_rows = [row.replace(question_digest=None) for row in old_rows]
    return head, first.against and first.against.replace(rows=old_rows)


def _in_order(named: Named) -> list[Result]:
    """The results by their index. Raises a DataError unless they are all the shards of one run."""
    fix = "Give the result.json of each shard of one run, once."
    first_source, first = named[0]
    by_index: dict[int, Result] = {}
    for source, result in named:
        if not (shard := result.run.shard):
            raise DataError("This result is not a shard.", where=source, fix=fix)
        for trait, value in _traits(result).items():
            if value != _traits(first)[trait]:
                what = f"This shard and {first_source} differ in their {trait}."
                raise DataError(what, where=source, fix=fix)
        if shard.index in by_index:
            raise DataError(f"Shard {shard.index} of {shard.count} is repeated.", where="merge", fix=fix)
        by_index[shard.index], count = result, shard.count
    if missing := [index for index in range(1, count + 1) if index not in by_index]:
        raise DataError(f"Shard {missing[0]} of {count} is missing.", where="merge", fix=fix)
    return [by_index[index] for index in sorted(by_index)]


def _traits(result: Result) -> dict[str, object]:
    """What all the shards of one run have in common."""
    assert result.run.shard
    return {
        "number of shards": result.run.shard.count,
        "rows": result.run.shard.whole,
        "commit": result.run.commit,
        "metrics or judge": {name: (metric.scorer, metric.limits) for name, metric in result.metrics.items()},
        "baseline": result.against and (result.against.run.commit, result.against.run.created),
    }


def _total_usage(results: Sequence[Result]) -> Usage:
    amounts = {field: [getattr(result.usage, field) for result in results] for field in Usage.model_fields}
    totals = {field: None if None in each else sum(each) for field, each in amounts.items()}
    return Usage.model_validate(totals)


def _total_replay(replays: Sequence[ReplayInfo]) -> ReplayInfo | None:
    """The counts and the recordings of all shards, and the changes that the first saw."""
    if not replays:
        return None
    return replays[0].replace(
        replayed=sum(replay.replayed for replay in replays),
        live=sum(replay.live for replay in replays),
        recordings={row: ids for replay in replays for row, ids in replay.recordings.items()},
    )
