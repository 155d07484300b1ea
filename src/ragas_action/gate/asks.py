"""What the gate may ask for."""

from typing import Literal, NamedTuple


class Ask(NamedTuple):
    """The gate wants `samples` of this kind in all for a row's metric.

    first: the row's first answer, scored on every metric.
    rerun: a fresh answer, judged afresh.
    rejudge: the baseline's stored answer, judged afresh.
    time: the row's latency.
    baseline: a fresh answer for the next baseline, judged only if it is new.
    """

    kind: Literal["first", "rerun", "rejudge", "time", "baseline"]
    row: str
    metric: str = ""
    samples: int = 1
