"""Two answers side by side, cut down to the words around what changed."""

from difflib import SequenceMatcher
from typing import NamedTuple

from ragas_action.text import line

_CONTEXT = 8
_COMPARED = 400  # words; the matcher is quadratic
_ALIKE = 0.4  # below this, marks would cover nearly everything and tell nothing


class Piece(NamedTuple):
    text: str
    changed: bool = False


def word_diff(before: str, after: str, most: int) -> tuple[list[Piece], list[Piece]]:
    old, new = before.split(), after.split()
    common = next((at for at, pair in enumerate(zip(old, new, strict=False)) if pair[0] != pair[1]), None)
    skipped = max(0, (min(len(old), len(new)) if common is None else common) - _CONTEXT)
    old, new = (["…"] * bool(skipped) + words[skipped:] for words in (old, new))
    matcher = SequenceMatcher(None, old[:_COMPARED], new[:_COMPARED], autojunk=False)
    if matcher.ratio() < _ALIKE:
        return _fit([(old, False)], most), _fit([(new, False)], most)
    edits = matcher.get_opcodes()
    return (
        _fit([(old[start:end], kind != "equal") for kind, start, end, _, _ in edits], most),
        _fit([(new[start:end], kind != "equal") for kind, _, _, start, end in edits], most),
    )


def _fit(runs: list[tuple[list[str], bool]], room: int) -> list[Piece]:
    pieces: list[Piece] = []
    for words, changed in runs:
        if room < 2:
            return [*pieces, Piece("…")] if words else pieces
        long_and_same = not changed and len(runs) > 1 and len(words) > 3 * _CONTEXT
        kept = [*words[:_CONTEXT], "…", *words[-_CONTEXT:]] if long_and_same else words
        if text := line(" ".join(kept), room):
            pieces.append(Piece(text, changed))
            room -= len(text) + 1
            if room < 2 and text.endswith("…"):
                break
    return pieces
