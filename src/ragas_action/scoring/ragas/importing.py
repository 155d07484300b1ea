"""Imports ragas, which takes over a second, in time that the run would spend waiting."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from importlib.util import find_spec

_HEAVY_DEPENDENCIES = (
    "numpy",
    "pyarrow",
    "pandas",
    "datasets",
    "langchain_core.messages",
    "langsmith.schemas",
    "langsmith.run_trees",
    "openai",
    "langchain_openai",
)
"""Any part of ragas imports all these. An import cannot be stopped halfway, so each is a step of its own."""
_NO_REAL_WAIT = 0.5
"""Seconds. After a shorter wait, the step under way would slow the run more than it could help."""
_one_at_a_time = threading.Lock()


def import_ragas() -> None:
    # ragas reports each use to its makers unless it is told not to, in this spelling.
    os.environ["RAGAS_DO_NOT_TRACK"] = "true"
    with _one_at_a_time:
        import_module("ragas_action.scoring.ragas.compute")


@contextmanager
def importing_meanwhile() -> Iterator[None]:
    """Import in a thread for as long as the block lasts. A run that needs no ragas does not wait for it."""
    done = threading.Event()
    if find_spec("ragas"):  # the action installs it only when it is needed
        threading.Thread(target=_import_until, args=[done], name="import ragas").start()
    try:
        yield
    finally:
        done.set()


def _import_until(done: threading.Event) -> None:
    done.wait(_NO_REAL_WAIT)
    for module in _HEAVY_DEPENDENCIES:
        if done.is_set():
            return
        with _one_at_a_time, suppress(Exception):  # `import_ragas` reports it, if it matters
            import_module(module)
