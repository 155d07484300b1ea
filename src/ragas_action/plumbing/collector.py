"""Keeps Python's garbage collector from taking a third of a run."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_ALLOCATIONS, _COLLECTIONS = 200_000, 100
"""New objects are looked at after so many allocations, and those that last after so many collections."""


@contextmanager
def seldom_collecting() -> Iterator[None]:
    """Collect garbage less often within the block.

    Rows and ragas's imports are millions of lasting objects, which each collection would walk again.
    This saves about four seconds of a run that scores 1,000 rows.
    """
    before = gc.get_threshold()
    gc.set_threshold(_ALLOCATIONS, _COLLECTIONS)
    try:
        yield
    finally:
        gc.set_threshold(*before)
