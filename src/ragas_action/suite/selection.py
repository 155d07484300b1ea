"""A part of the golden set, chosen by hand."""

from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches

from ragas_action.errors import SelectionError
from ragas_action.rows import Row
from ragas_action.text import listing


@dataclass(frozen=True)
class Selection:
    """The rows with one of these ids or tags, and of those the first `limit`."""

    ids: Sequence[str] = ()
    tags: Sequence[str] = ()
    limit: int | None = None

    def of(self, rows: Sequence[Row]) -> list[Row]:
        _check("--id", "id", self.ids, [row.id for row in rows])
        _check("--tag", "tag", self.tags, sorted({tag for row in rows for tag in row.tags}))
        ids, tags = set(self.ids), set(self.tags)
        chosen = [row for row in rows if not (ids or tags) or row.id in ids or tags.intersection(row.tags)]
        return chosen[: self.limit]


def _check(option: str, noun: str, asked: Sequence[str], known: list[str]) -> None:
    for name in sorted(set(asked).difference(known)):
        near = get_close_matches(name, known[:5000], n=1)
        fix = f"Did you mean '{near[0]}'?" if near else f"The golden set has {listing(known, 8) or 'none'}."
        raise SelectionError(f"No row has the {noun} '{name}'.", where=option, fix=fix)
