"""Lets the action install a group of heavy packages when the run first needs it.

Only the run itself can tell whether it will compute a score, and most runs of a pull request compute none.
"""

import importlib
import threading
from collections.abc import Callable

_install: Callable[[str], None] | None = None
_required: set[str] = set()
_one_at_a_time = threading.Lock()


def install_with(install: Callable[[str], None] | None) -> None:
    """Name the function that installs a group. Only the action does: elsewhere pip has installed them all."""
    global _install
    _install = install
    _required.clear()


def require(group: str) -> None:
    """Make the packages of `requirements/GROUP.txt` importable. Call it before importing one of them."""
    if not _install or group in _required:
        return
    with _one_at_a_time:
        _install(group)
        importlib.invalidate_caches()
        _required.add(group)
