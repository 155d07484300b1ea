"""A path into JSON, such as `sources[*].text` or `output.0.answer`."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any


def split_path(path: str) -> list[str]:
    """`$.output[0].answer` and `output.0.answer` are the same path."""
    steps = re.findall(r"[^.\[\]]+", path) or [path]
    return steps[1:] if steps[0] == "$" else steps


def follow(path: str | Sequence[str], value: Any, decode: Callable[[Any], Any] = lambda value: value) -> Any:
    """The value at a path. Raises LookupError, so a typo is never an empty list.

    `sources[*].text` needs a text in every source, and `sources.text` takes those that have one.
    `decode` opens a value that the path must go into, such as JSON in a CSV cell.
    """
    steps = split_path(path) if isinstance(path, str) else path
    if not steps:
        return value
    step, *rest = steps
    value = decode(value)
    if isinstance(value, dict):
        return follow(rest, value[step], decode)
    if not isinstance(value, list):
        raise LookupError(step)
    if step.removeprefix("-").isdecimal():
        return follow(rest, value[int(step)], decode)
    if step == "*":
        found = [follow(rest, item, decode) for item in value]
        return [item for group in found for item in group] if "*" in rest else found
    found = []
    for item in value:
        with suppress(LookupError):
            found.append(follow(steps, item, decode))
    if value and not found:
        raise LookupError(step)
    return [item for item in found if item is not None]
