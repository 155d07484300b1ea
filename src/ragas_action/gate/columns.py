"""Sorts each metric's cells into scores, gaps, and pairs with the baseline."""

from dataclasses import dataclass, field
from math import fsum

from ragas_action.gate.matching import BARE, rows_by_id, same_answer, same_test, shared_metrics
from ragas_action.gate.pairs import Pair, Track
from ragas_action.gate.thresholds import MISSING
from ragas_action.result.metrics import MetricResult, Scale
from ragas_action.result.models import Result
from ragas_action.result.rows import ScoredRow


@dataclass
class Column:
    name: str
    metric: MetricResult
    scale: Scale
    baseline: float | None
    """The baseline's own mean, where it can be compared."""
    scores: list[float] = field(default_factory=list)
    not_applicable: int = 0
    left_out: int = 0
    """Rows that the judge refuses on both sides."""
    missing: list[ScoredRow] = field(default_factory=list)
    """Rows that the judge failed on."""
    pairs: list[Pair] = field(default_factory=list)
    holes: list[Pair] = field(default_factory=list)
    """The missing rows that the baseline scored."""
    answered: list[Pair] = field(default_factory=list)

    @property
    def too_many_missing(self) -> bool:
        return len(self.missing) > max(1, MISSING * (len(self.scores) + len(self.missing)))

    def mean(self, guess: float | None = None) -> float | None:
        """With a `guess`, the missing rows count at that share of the scale."""
        guessed = [] if guess is None else [self.scale.score(guess)] * len(self.missing)
        return mean(self.scores + guessed)

    def track(self, guess: float | None = None) -> Track:
        guessed = [] if guess is None else [hole._replace(new=guess) for hole in self.holes]
        return Track(self.name, self.pairs + guessed)

    def add(self, row: ScoredRow, old: ScoredRow | None) -> None:
        score, cell = row.scores.get(self.name), row.cells.get(self.name, BARE)
        if score is not None:
            self.scores.append(score)
        elif cell.state in ("not_applicable", "no_claims"):
            self.not_applicable += 1
        elif old and self._refused(row) and self._refused(old):
            self.left_out += 1
        else:
            self.missing.append(row)
            if old and (before := old.scores.get(self.name)) is not None:
                share = self.scale.share(before)
                self.holes.append(Pair(*_identity(row), share, share, guessed=True))
        if old:
            self._pair(row, old)

    def _refused(self, row: ScoredRow) -> bool:
        """A table of scores gives no cause for a gap, so there any gap may be a refusal."""
        cell = row.cells.get(self.name, BARE)
        from_table = not (self.metric.scorer or cell.fingerprint)
        return row.scores.get(self.name) is None and (cell.state == "refused" or from_table)

    def _pair(self, row: ScoredRow, old: ScoredRow) -> None:
        score, cell = row.scores.get(self.name), row.cells.get(self.name, BARE)
        before, old_cell = old.scores.get(self.name), old.cells.get(self.name, BARE)
        unchanged = same_answer(cell, old_cell)
        if score is not None and before is not None:
            share = self.scale.share
            fresh = [None if sample is None else share(sample) for sample in cell.again]
            older = self.scale.shares(old_cell.earlier)
            new = share(score)
            self.pairs.append(Pair(*_identity(row), new if unchanged else share(before), new, older, fresh))
            return
        refuses, refused = cell.state == "no_claims", old_cell.state == "no_claims"
        answers = score is not None and cell.state == "scored"
        if (refuses and (refused or before is not None)) or (refused and answers):
            fresh = [float(sample is not None) for sample in cell.again]
            now = float(answers)
            self.answered.append(
                Pair(*_identity(row), now if unchanged else float(not refused), now, (), fresh)
            )

    def refusal_track(self) -> Track | None:
        """Refusals leave the mean, so their share is watched as a quantity of its own."""
        if all(pair.old == pair.new for pair in self.answered):
            return None
        both = [Pair(*pair[:4], 1.0, 1.0) for pair in self.pairs]
        return Track(self.name, self.answered + both, refusals=True)


def columns_of(head: Result, base: Result | None) -> list[Column]:
    rows = sorted(head.rows, key=lambda row: row.id)
    old_rows, shared = rows_by_id(base), shared_metrics(head, base)
    return [
        _column(name, metric, rows, old_rows if name in shared else {})
        for name, metric in head.metrics.items()
    ]


def _column(name: str, metric: MetricResult, rows: list[ScoredRow], old_rows: dict[str, ScoredRow]) -> Column:
    now = [score for row in rows if (score := row.scores.get(name)) is not None]
    before = [score for row in old_rows.values() if (score := row.scores.get(name)) is not None]
    column = Column(name, metric, Scale.of(metric, now + before), mean(before))
    for row in rows:
        old = old_rows.get(row.id)
        column.add(row, old if old and same_test(row, old, name) else None)
    return column


def mean(values: list[float]) -> float | None:
    return fsum(values) / len(values) if values else None


def _identity(row: ScoredRow) -> tuple[str, str, list[str], bool]:
    tags = sorted(set(row.tags)) if len(row.tags) > 1 else row.tags
    return row.id, f"group {row.group}" if row.group else f"row {row.id}", tags, row.critical
