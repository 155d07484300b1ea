"""Calls the metric functions of one module.

This runs in the user's interpreter, so it keeps to the standard library of Python 3.8.
"""

from __future__ import annotations

import inspect
import sys
from collections.abc import Callable
from typing import Any


def serve(main: Callable[..., None], load: Callable[[str], Any], names: list[str]) -> None:
    """Run the target's shim, whose `main` and `load` these are, for the functions of these names.

    An empty request asks which of them are async.
    """
    sys.dont_write_bytecode = True  # cached bytecode misses an edit that keeps the file's size and second
    functions: dict[str, Any] = {}

    def load_all(first: str) -> Any:
        for name in names:
            functions[name] = load(name)
            try:
                inspect.signature(functions[name]).bind({})
            except TypeError:
                raise TypeError(f"{name} must be a function that takes one argument, the row.") from None
        return functions[first]

    def call(first: object, signature: object, request: dict[str, Any]) -> Any:
        if request:
            return functions[request["function"]](request["row"])
        return [name for name in names if inspect.iscoroutinefunction(functions[name])]

    main(load_all, call, lambda returned: returned)
