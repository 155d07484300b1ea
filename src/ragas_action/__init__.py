"""Tells a pull request whether it made a RAG application worse, and where."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ragas_action.api import compare, run
    from ragas_action.result.models import Result

__all__ = ["Result", "compare", "run"]


def __getattr__(name: str) -> Any:
    """The API loads when it is first used, so that each command imports only what it needs."""
    if name in __all__:
        return getattr(import_module("ragas_action.api"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
