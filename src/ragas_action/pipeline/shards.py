"""Splits a run over a matrix, and joins it again."""

from collections import Counter
from collections.abc import Sequence

from ragas_action.errors import DataError
from ragas_action.plumbing.digest import digest
from ragas_action.result.models import Result
from ragas_action.result.rows import ScoredRow
from ragas_action.result.run import ReplayInfo, Shard, Usage
from ragas_action.rows import Row

Parts = Sequence[tuple[str, Result]]
"""Each shard's file name and result."""


def take(part: tuple[int, int], rows: Sequence[Row]) -> tuple[Shard, list[Row]]:
    """The rows of one shard. A conversation stays whole.

    They are dealt by a hash, so that adding a row moves no other away from the shard that has it cached.
    """
    index, count = part
    hashes = (int(digest(row.conversation_id or row.id), 16) for row in rows)
    places = [place for place, number in enumerate(hashes) if number % count == index - 1]
    shard = Shard(index=index, count=count, whole=digest([row.id for row in rows], size=8), places=places)
    return shard, [rows[place] for place in places]


def join(parts: Parts) -> tuple[Result, Result | None]:
    """The whole run, not yet gated, and the baseline that its shards saw. Any shard's error ends it."""
    results = [part for _, part in parts]
    if stopped := next((part for part in results if part.error), None):
        run, usage = stopped.run.replace(shard=None), _total(results)
        return Result(verdict="error", reason=stopped.reason, error=stopped.error, run=run, usage=usage), None
    ordered = _complete(parts)
    first, placed = ordered[0], dict[int, ScoredRow]()
    for part in ordered:
        shard = part.run.shard
        assert shard
        placed |= dict(
            zip(shard.places or range(shard.index - 1, 1 << 62, shard.count), part.rows, strict=False)
        )
    withheld = any(part.run.text == "withheld" for part in ordered)
    replays = [part.replay for part in ordered if part.replay]
    head = first.replace(
        rows=[placed[place] for place in sorted(placed)],
        run=first.run.replace(
            shard=None,
            seconds=max(part.run.seconds for part in ordered),
            text="withheld" if withheld else first.run.text,
        ),
        resources={name: each for part in reversed(ordered) for name, each in part.resources.items()},
        usage=_total(ordered),
        replay=_all_replays(replays) if replays else None,
        notes=list(dict.fromkeys(note for part in ordered for note in part.notes)),
        against=None,
    )
    old_rows = [row for part in ordered if part.against for row in part.against.rows]
    return head, first.against and first.against.replace(rows=old_rows)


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


def _all_replays(parts: Sequence[ReplayInfo]) -> ReplayInfo:
    """The counts and the recordings of all shards, and the changes that the first saw."""
    return parts[0].replace(
        replayed=sum(part.replayed for part in parts),
        live=sum(part.live for part in parts),
        recordings={row: ids for part in parts for row, ids in part.recordings.items()},
    )
