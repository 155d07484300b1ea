"""Tells how the application's requests differ from those that it made on the baseline."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import zip_longest
from typing import NamedTuple

from ragas_action.plumbing.word_diff import word_diff
from ragas_action.result.run import RequestChange

Outline = Mapping[str, str]
_MOST_CHANGES = 8
_MOST_LINES = 6
_MOST_CHARACTERS = 600
_PROMPTS = ("prompt", "system prompt")
_SHORTEST_QUOTE = 20
"""Characters. A prompt's line that holds so long a line of a passage is there for the passage."""
_VOLATILE = re.compile(r"\d\d:\d\d|\d{4}-\d\d-\d\d|(?=[a-f]*\d)[\da-f]{8}")


class RowRequests(NamedTuple):
    before: Sequence[Outline]
    """The requests that only the baseline made."""
    after: Sequence[Outline]
    passages: Sequence[str] = ()
    """The old and the new ones, if the row's retrieval changed."""


class _Edit(NamedTuple):
    """The lines that one part of one request lost and gained."""

    removed: list[str]
    added: list[str]
    passages: Sequence[str]


def changes_between(rows: Sequence[RowRequests]) -> list[RequestChange]:
    """One change for each part of the requests that differs, such as the model or the system prompt."""
    edits: defaultdict[str, list[_Edit]] = defaultdict(list)
    for before, after, passages in rows:
        for old, new in _pairs(before, after):
            for what, (was, now) in _differences(old, new).items():
                edits[what].append(_Edit(_lines_only_in(was, now), _lines_only_in(now, was), passages))
    for what in _PROMPTS:
        edits[what], moved = _apart_from_retrieval(edits[what], len(rows))
        edits["retrieved passages"] += moved
    changes = [_summary(what, some) for what, some in edits.items() if some]
    return sorted(changes, key=lambda change: (-change.requests, change.what))[:_MOST_CHANGES]


def looks_volatile(change: RequestChange) -> bool:
    """Whether all that changed in a prompt's lines are words that look like a time or a random id."""
    words = set(change.before.split()) ^ set(change.after.split())
    return change.what in _PROMPTS and len(words) > 1 and all(map(_VOLATILE.search, words))


def _pairs(before: Sequence[Outline], after: Sequence[Outline]) -> Iterator[tuple[Outline, Outline]]:
    """Pair the chats in their order, and then the embeddings. A request with no partner gets an empty one."""
    for part in ("prompt", "embedding input"):
        old, new = [one for one in before if part in one], [one for one in after if part in one]
        yield from zip_longest(old, new, fillvalue={})


def _differences(old: Outline, new: Outline) -> dict[str, tuple[str, str]]:
    if not (old and new):
        return {"added call" if new else "removed call": ("", "")}
    return {
        what: ("", "") if what.endswith(("address", "headers")) else (old.get(what, ""), new.get(what, ""))
        for what in {**old, **new}
        if old.get(what) != new.get(what)
    }


def _apart_from_retrieval(edits: Sequence[_Edit], rows: int) -> tuple[list[_Edit], list[_Edit]]:
    """The edits of the prompt's own text, and those that new passages explain, which show no text.

    Where a row's passages changed, a line is the prompt's own if it changed for most rows and is no passage.
    """
    counts = Counter(line for edit in edits for line in edit.removed + edit.added)
    common = {line for line, times in counts.items() if times > max(rows / 2, 1)}
    own, moved = [], []
    for edit in edits:
        removed = [line for line in edit.removed if line in common and _is_own_text(line, edit.passages)]
        added = [line for line in edit.added if line in common and _is_own_text(line, edit.passages)]
        if not edit.passages:
            own.append(edit)
        elif removed or added:
            own.append(_Edit(removed, added, ()))
        else:
            moved.append(_Edit([], [], ()))
    return own, moved


def _is_own_text(line: str, passages: Sequence[str]) -> bool:
    """False for a passage's line, and for the numbers and marks between passages."""
    if len(re.findall(r"[^\W\d]+", line)) < 2 and line.isascii():
        return False
    quotes = [quote.strip() for passage in passages for quote in passage.splitlines()]
    return not any(
        line.strip() in quote or (len(quote) >= _SHORTEST_QUOTE and quote in line) for quote in quotes
    )


def _summary(what: str, edits: Sequence[_Edit]) -> RequestChange:
    """Shows the lines that changed in most requests, which are the template's."""
    counts = Counter(line for edit in edits for line in edit.removed + edit.added)
    most = max(counts.values(), default=0)

    def shared(lines: list[str]) -> str:
        return "\n".join([line for line in lines if counts[line] > most / 2][:_MOST_LINES])

    texts = ((shared(edit.removed), shared(edit.added)) for edit in edits)
    old, new = next((pair for pair in texts if any(pair)), ("", ""))
    before, after = (" ".join(piece.text for piece in side) for side in word_diff(old, new, _MOST_CHARACTERS))
    return RequestChange(what=what, requests=len(edits), before=before, after=after)


def _lines_only_in(text: str, other: str) -> list[str]:
    others = set(other.splitlines())
    return [line for line in dict.fromkeys(text.splitlines()) if line not in others and line.strip()]
