"""Strings that say how a report is to set them. Any other string is prose."""

from ragas_action.text import line

ICONS = {"pass": "✅", "inconclusive": "⚠️", "fail": "❌", "error": "🛑"}
_LONGEST_NAME = 80


class Advice(str):
    """A sentence in which `backticks` mark code."""


class Code(str):
    """A name, a path or a command, shown as code."""


class Block(str):
    """Lines shown as a block of code."""


class Url(str):
    """An address that we built."""


def name(text: str) -> Code:
    return Code(line(text, _LONGEST_NAME))
