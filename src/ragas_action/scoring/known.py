"""Scores that have been paid for: those of the baseline, and those in the cache."""

from pydantic_core import from_json, to_json

from ragas_action.cache import Cache
from ragas_action.result.models import Result
from ragas_action.result.rows import Cell
from ragas_action.scoring.backend import Outcome

_KEPT = {"state", "cause", "calls", "tokens"}


class KnownScores:
    """Looks scores up by fingerprint and draw. Draw 0 is a cell's first judging, and others repeat it."""

    def __init__(self, cache: Cache, baseline: Result | None) -> None:
        self._cache = cache
        self._baseline = {
            cell.fingerprint: Outcome(row.scores.get(name), cell)
            for row in (baseline.rows if baseline else [])
            for name, cell in row.cells.items()
            if cell.fingerprint
        }

    def in_baseline(self, fingerprint: str, draw: int) -> Outcome | None:
        return None if draw else self._baseline.get(fingerprint)

    def in_cache(self, fingerprint: str, draw: int) -> Outcome | None:
        key = f"{fingerprint}.{draw}"
        if not (stored := self._cache.scores.get(key)):
            return None
        value, fields = from_json(stored)
        evidence = from_json(self._cache.texts.get(key) or b"[]")
        return Outcome(value, Cell(**fields, evidence=evidence))

    def keep(self, fingerprint: str, draw: int, outcome: Outcome) -> None:
        key = f"{fingerprint}.{draw}"
        if outcome.cell.evidence and not draw:
            self._cache.texts.put(key, to_json(outcome.cell.evidence))
        self._cache.scores.put(key, to_json([outcome.value, outcome.cell.model_dump(include=_KEPT)]))
