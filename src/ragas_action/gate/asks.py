"""What the gate may ask for."""

from collections.abc import Iterable
from typing import Literal, NamedTuple


class Ask(NamedTuple):
    """The gate wants `samples` of this kind in all for a row's metric.

    first: the row's first answer, scored on every metric.
    rerun: a fresh answer, judged afresh.
    repeat: a fresh answer, judged only if it is new. It counts as a re-run too.
    rejudge: the baseline's stored answer, judged afresh.
    resend: what the baseline's recorded request gets from the application's model today.
    time: the row's latency.
    """

    kind: Literal["first", "rerun", "repeat", "rejudge", "resend", "time"]
    row: str
    metric: str = ""
    samples: int = 1


def merged(asks: Iterable[Ask]) -> list[Ask]:
    """The largest ask of each kind for each cell, in a fixed order."""
    return list({ask[:3]: ask for ask in sorted(asks)}.values())
