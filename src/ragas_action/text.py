"""Words and numbers as every message and report writes them. Each format does its own escaping."""

import re
from collections.abc import Sequence

NONE = "–"
LONGEST_SENTENCE = 600
LONGEST_TAG = 40
"""In a sentence. privacy.py finds a private tag there in this form."""
_MOST_DECIMALS = 6
# Control characters, those that reorder a line, and those that XML or UTF-8 cannot hold.
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]")


def printable(text: str) -> str:
    """The text with a space for each control character but the tab and the line feed."""
    return text if text.isprintable() else _UNPRINTABLE.sub(" ", text)  # the test is the quicker


def line(text: str, most: int = LONGEST_SENTENCE) -> str:
    """The text on one line of at most `most` characters, ending in "…" if it was cut."""
    start = text.lstrip()[: most * 4]  # enough to fill the line once runs of spaces are gone
    flat = " ".join(printable(start).split())
    whole = len(flat) <= most and len(start) >= len(text.strip())
    return flat if whole else flat[: most - 1].rstrip() + "…"


def guard_formula(text: str) -> str:
    """With an apostrophe before text that a spreadsheet would take for a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def unguard_formula(text: str) -> str:
    """Undoes `guard_formula`."""
    return text[1:] if text.startswith("'") and _FORMULA.match(text, 1) else text


def listing(words: Sequence[object], most: int = 5, *, total: int = 0) -> str:
    """Such as "a, b and c", or "a, b and 7 more". Give `total` when `words` are only the first few."""
    parts = [str(word) for word in words[:most]]
    if more := max(total, len(words)) - len(parts):
        parts.append(f"{more:,} more")
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def count(amount: int, noun: str) -> str:
    return f"{amount:,} {noun}{'' if amount == 1 else 's'}"


def short_name(name: str) -> str:
    """A run's name without the usual file name: empty for a top-level ragas.yml."""
    return "" if name == "ragas.yml" else name.removesuffix("/ragas.yml")


def decimals(*pairs: tuple[float | None, float | None]) -> int:
    """Two, or as many decimals as it takes for the two numbers of each pair to read differently."""
    unequal = [(a, b) for a, b in pairs if a is not None and b is not None and round(a - b, 9)]
    enough = (n for n in range(2, _MOST_DECIMALS) if all(round(a, n) != round(b, n) for a, b in unequal))
    return next(enough, _MOST_DECIMALS)


def score(value: float | None, digits: int = 2) -> str:
    return NONE if value is None else f"{value:z.{digits}f}".replace("-", "−")


def signed(value: float | None, digits: int = 2) -> str:
    shown = score(value, digits)
    return f"+{shown}" if value is not None and round(value, digits) > 0 else shown


def money(dollars: float) -> str:
    """To the cent, or to two significant digits if that says more: $1,204.50, $0.05, $0.00042."""
    if not 0 < dollars < 0.1:
        return f"${dollars:,.2f}"
    fraction = f"{float(f'{dollars:.2g}'):.12f}".rstrip("0")
    return f"${fraction:0<4}"


def duration(seconds: float) -> str:
    if seconds < 1:
        return f"{seconds * 1000:.0f} ms" if seconds >= 0.001 else "under 1 ms"
    return f"{seconds:.1f} s" if seconds < 120 else f"{seconds / 60:.0f} min"
