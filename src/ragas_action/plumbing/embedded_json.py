"""Finds JSON objects amid other text, such as a model's prose or a program's log lines."""

import json
import re
from collections.abc import Iterator
from typing import Any

_START = re.compile(r'\{\s*"')
_MOST_FALSE_STARTS = 100
"""Each may read to the end of the text, so without a limit the time would grow with its square."""
_DECODER = json.JSONDecoder(strict=False)


def objects_in(text: str) -> Iterator[dict[str, Any]]:
    """Each outermost object that has a key, whatever stands before, between or after them."""
    position = false_starts = 0
    while false_starts < _MOST_FALSE_STARTS and (start := _START.search(text, position)):
        try:
            found, position = _DECODER.raw_decode(text, start.start())
        except (ValueError, RecursionError):
            position, false_starts = start.start() + 1, false_starts + 1
        else:
            yield found
