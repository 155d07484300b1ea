"""Keeps Python's garbage collector from taking a third of a run.

Rows and ragas's imports are millions of lasting objects, which each collection would walk again, and a run
leaves few cycles. Collecting seldom saves about four seconds of a run that scores 1,000 rows.
"""

import atexit
import gc
from collections.abc import Iterator
from contextlib import contextmanager

_THRESHOLDS = 2_000_000, 100
"""New objects are looked at after so many allocations, and those that last after so many collections."""


def collect_seldom() -> None:
    """Collect seldom until the process ends, and not at its end, when all is about to be freed anyway."""
    gc.set_threshold(*_THRESHOLDS)
    atexit.register(gc.freeze)


@contextmanager
def seldom_collecting() -> Iterator[None]:
    """Collect seldom within the block, for a run inside somebody else's program."""
    before = gc.get_threshold()
    gc.set_threshold(*_THRESHOLDS)
    try:
        yield
    finally:
        gc.set_threshold(*before)
