"""Words and numbers as every message and report writes them. Each format does its own escaping."""

import re
from collections.abc import Sequence


def count(amount: int, noun: str) -> str:
    return f"{amount:,} {noun}{'' if amount == 1 else 's'}"


def short_name(name: str) -> str:
    """A run's name without the usual file name: empty for a top-level ragas.yml."""
    return "" if name == "ragas.yml" else name.removesuffix("/ragas.yml")


NONE = "–"
LONGEST_NAME = 80
LONGEST_SENTENCE = 600
# Control characters, those that reorder a line, and those that XML or UTF-8 cannot hold.
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


class Code(str):
    """A name or path, shown as code."""


class Block(str):
    """Lines shown as a block of code."""


class Advice(str):
    """A sentence in which `backticks` mark code."""


class Url(str):
    """An address that we built."""


def printable(text: str) -> str:
    return _UNPRINTABLE.sub(" ", text)


def line(text: str, most: int = LONGEST_SENTENCE) -> str:
    """The text on one line, cut to `most` characters."""
    start = text[: most * 4]
    flat = " ".join(printable(start).split())
    return flat if len(flat) <= most and len(start) == len(text) else flat[: most - 1].rstrip() + "…"


def name(text: str) -> Code:
    return Code(line(text, LONGEST_NAME))


def score(value: float | None, digits: int = 2) -> str:
    return NONE if value is None else f"{value:z.{digits}f}".replace("-", "−")


def new_score(value: float | None) -> str:
    """Of a row that is named for its fall, where no score means that the answer became a refusal."""
    return "refusal" if value is None else score(value)


def signed(value: float | None, digits: int = 2) -> str:
    shown = score(value, digits)
    return f"+{shown}" if value is not None and round(value, digits) > 0 else shown


def listing(words: Sequence[object], most: int = 5) -> str:
    """Such as "1, 2 and 3"."""
    parts = [str(word) for word in words[:most]]
    if len(words) > most:
        parts.append(f"{len(words) - most:,} more")
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def duration(seconds: float) -> str:
    if seconds < 1:
        return f"{seconds * 1000:.0f} ms" if seconds >= 0.001 else "under 1 ms"
    return f"{seconds:.1f} s" if seconds < 120 else f"{seconds / 60:.0f} min"
