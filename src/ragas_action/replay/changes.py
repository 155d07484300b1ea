"""Tells how the application's requests differ from those that it made on the baseline."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import zip_longest

from ragas_action.result.run import RequestChange
from ragas_action.word_diff import word_diff

Outline = Mapping[str, str]
_MOST_CHANGES = 8
_MOST_LINES = 6
_MOST_CHARACTERS = 600


def changes_between(rows: Iterable[tuple[Sequence[Outline], Sequence[Outline]]]) -> list[RequestChange]:
    """Each row gives the requests that only the baseline made, and those that only this run made."""
    edits: defaultdict[str, list[tuple[str, str]]] = defaultdict(list)
    for before, after in rows:
        for is_chat in (True, False):
            sides = [[one for one in side if ("prompt" in one) == is_chat] for side in (before, after)]
            for old, new in zip_longest(*sides):
                for what, texts in _differences(old, new).items():
                    edits[what].append(texts)
    changes = [_summary(what, texts) for what, texts in edits.items()]
    return sorted(changes, key=lambda change: (-change.requests, change.what))[:_MOST_CHANGES]


def _differences(old: Outline | None, new: Outline | None) -> dict[str, tuple[str, str]]:
    if not (old and new):
        return {"added call" if new else "removed call": ("", "")}
    return {
        what: ("", "") if what.endswith("headers") else (old.get(what, ""), new.get(what, ""))
        for what in {**old, **new}
        if old.get(what) != new.get(what)
    }


def _summary(what: str, edits: Sequence[tuple[str, str]]) -> RequestChange:
    removed = [_lines_only_in(before, after) for before, after in edits]
    added = [_lines_only_in(after, before) for before, after in edits]
    counts = Counter(line for lines in removed + added for line in lines)
    most = max(counts.values(), default=0)

    def shared(lines: list[str]) -> list[str]:
        return [line for line in lines if counts[line] > most / 2]

    # The lines that changed in most requests are the template's. The others are a row's own passages.
    old, new = next(
        (pair for pair in zip(removed, added, strict=True) if shared(pair[0] + pair[1])), ([], [])
    )
    sides = word_diff(
        "\n".join(shared(old)[:_MOST_LINES]), "\n".join(shared(new)[:_MOST_LINES]), _MOST_CHARACTERS
    )
    before, after = (" ".join(piece.text for piece in side) for side in sides)
    return RequestChange(what=what, requests=len(edits), before=before, after=after)


def _lines_only_in(text: str, other: str) -> list[str]:
    others = set(other.splitlines())
    return [line for line in dict.fromkeys(text.splitlines()) if line not in others and line.strip()]
