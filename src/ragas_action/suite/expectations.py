"""What an answer is held to while a change edits its row, or while one of its checks is known to fail."""

from ragas_action.result.rows import ScoredRow, is_edited
from ragas_action.rows import Row

_TEXT_CHECKS = ("must_contain", "must_not_contain")
_CHECKS = (*_TEXT_CHECKS, "expect")


def leeway(row: Row, old: ScoredRow, *, has_references: bool) -> tuple[Row | None, set[str]]:
    """Other expectations that the answer may meet, if any, and the checks that hold as on a new row.

    An edited reference may be met in its old form, since the edit is no fault of the application's. An edited
    check must pass as it now stands. A text on which a check is known to fail is left out of that check.
    """
    accepted: Row | None = old if has_references and is_edited(row, old) else None
    checks = {name: getattr(row, name) for name in _CHECKS}
    if not any(checks.values()):
        return accepted, set()
    new_checks = {name for name in _CHECKS if getattr(old, name) not in (None, checks[name])}
    for name in _TEXT_CHECKS:
        if not (checks[name] and (known := _known_to_fail(name, row, old))):
            continue
        if others := [text for text in checks[name] if text not in known]:
            accepted = accepted or row
            checks[name] = others
            new_checks.add(name)
        else:  # it fails on all its texts, as it did
            new_checks.discard(name)
    return accepted.replace(**checks) if accepted else None, new_checks


def _known_to_fail(name: str, row: Row, old: ScoredRow) -> list[str]:
    """The texts of a check that usually fails in the baseline. If it does not say on which, all of them."""
    cell, latest = old.cells.get(name), old.scores.get(name)
    if not cell or latest is None:
        return []
    samples = [*cell.earlier, latest]
    if sum(samples) > len(samples) / 2 or cell.collapsed:
        return []
    texts: list[str] = getattr(old, name) or getattr(row, name)  # a public baseline may withhold them
    return [text for place, text in enumerate(texts) if place in cell.failed or not cell.failed]
