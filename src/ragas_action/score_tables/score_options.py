"""What the user says about a table of scores."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class ScoreOptions:
    columns: Sequence[str] = ()
    """Each is `FIELD=COLUMN`, `COLUMN=extra`, or the names of scores to compare, with commas between."""
    lower_is_better: Sequence[str] = ()
    higher_is_better: Sequence[str] = ()

    @property
    def mapping(self) -> dict[str, str]:
        pairs = [item.rpartition("=") for item in self.columns if _is_pair(item)]
        return {left.strip(): right.strip() for left, _, right in pairs}

    @property
    def chosen(self) -> list[str]:
        names = [name for item in self.columns if not _is_pair(item) for name in item.split(",")]
        return [name.strip() for name in names if name.strip()]


def _is_pair(item: str) -> bool:
    """`factual_correctness(mode=f1)` is a name."""
    return "=" in item.rpartition(")")[2]
