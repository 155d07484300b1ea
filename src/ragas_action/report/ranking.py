"""Which rows a report names, and in which order."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from ragas_action.result.findings import Changes, Move
from ragas_action.result.metrics import Scale
from ragas_action.result.models import Result
from ragas_action.result.rows import ScoredRow

NOTABLE = 0.1
"""The share of a metric's scale by which a row must move to be named."""
VISIBLE = 0.005
"""The same, for a metric that did not pass: there every drop that two decimals can show is a cause."""


class Shift(NamedTuple):
    """One score of a row that is worth naming."""

    metric: str
    before: float | None
    after: float | None
    """None where the answer became a refusal."""
    size: float
    """How far it moved, or lies from the best score, as a share of the scale."""
    move: Move | None = None
    """What re-running the row showed."""
    flaky: bool = False

    @property
    def reproduced(self) -> bool | None:
        return self.move.repeated if self.move else None

    @property
    def doubtful(self) -> bool:
        return self.reproduced is False or (self.flaky and not self.reproduced)


class RankedRow(NamedTuple):
    row: ScoredRow
    shifts: list[Shift]
    """The weightiest first."""


def scales(result: Result) -> dict[str, Scale]:
    """Each metric's scale, wide enough for every score that the result holds."""
    sides = [side.scores for row in result.rows for side in (row, row.before) if side]
    return {
        name: Scale.of(metric, {metric.mean, metric.baseline, *(scores.get(name) for scores in sides)})
        for name, metric in result.metrics.items()
    }


def baseline_score(row: ScoredRow, metric: str) -> float | None:
    return row.before.scores.get(metric) if row.before else None


def refuses(row: ScoredRow, metric: str) -> bool:
    return metric in row.cells and row.cells[metric].state == "no_claims"


class Ranking:
    """A result's rows in groups, each with its weightiest row first. An error has none."""

    def __init__(self, result: Result) -> None:
        self._result = result
        self._findings = result.findings
        self._rows = [] if result.verdict == "error" else [*result.rows, *result.removed_rows]
        self.scales = scales(result)

    @cached_property
    def broken(self) -> list[RankedRow]:
        """The rows that the gate blames: they reproducibly dropped, or they fail a check."""
        reasons = self._findings.reasons
        named = [row for f in reasons if f.code in ("critical_row_broke", "check_failed") for row in f.rows]
        found = []
        for row in self._named([*named, *self._findings.broke]):
            # A check that is known to fail is no part of the blame.
            checks = [shift for shift in self._failed_checks(row) if shift.before is None]
            moves = self._moves(row, rose=False) + checks
            found.append(RankedRow(row, self._ordered(moves or self._distances(row, self._result.metrics))))
        return [ranked for ranked in found if ranked.shifts]

    @cached_property
    def lower(self) -> list[RankedRow]:
        """The other rows with a score that dropped."""
        rest = self._except(self.broken)
        return self._ranked(RankedRow(row, self._moves(row, rose=False)) for row in rest)

    @cached_property
    def better(self) -> list[RankedRow]:
        """The rows that were fixed, or, where the gate names none, those that rose and dropped nowhere."""
        if fixed := self._named(self._findings.fixed):
            return [RankedRow(row, self._ordered(self._moves(row, rose=True))) for row in fixed]
        rest = self._except(self.broken + self.lower)
        return self._ranked(RankedRow(row, self._moves(row, rose=True)) for row in rest)

    @cached_property
    def lowest(self) -> list[RankedRow]:
        """The rows with the poorest scores, where no drop is to blame: on a first run, or past a limit."""
        metrics = self._result.metrics
        dropped = {shift.metric for ranked in self.broken + self.lower for shift in ranked.shifts}
        failing = [name for name, metric in metrics.items() if metric.verdict == "fail"]
        if dropped.intersection(failing) or not (failing or self._result.baseline is None):
            return []
        rows = ((row, self._distances(row, failing or metrics)) for row in self._except(self.broken))
        return self._ranked(RankedRow(row, [s for s in shifts if s.size >= VISIBLE]) for row, shifts in rows)

    @property
    def worst(self) -> list[RankedRow]:
        """The rows that a report leads with."""
        return self.broken or self.lowest or self.lower

    @cached_property
    def added(self) -> list[RankedRow]:
        """The rows that the change adds, with all their scores."""
        rows = self._named(self._findings.changes.added)
        found = [RankedRow(row, self._ordered(self._distances(row, self._result.metrics))) for row in rows]
        return sorted(found, key=lambda ranked: -max((shift.size for shift in ranked.shifts), default=0))

    @cached_property
    def known_failures(self) -> list[RankedRow]:
        """The rows with a check that fails on the baseline too."""
        known = [row for f in self._findings.reasons if f.code == "check_known_to_fail" for row in f.rows]
        return [RankedRow(row, self._failed_checks(row)) for row in self._named(known)]

    def _named(self, ids: list[str]) -> list[ScoredRow]:
        return [self._by_id[key] for key in dict.fromkeys(ids) if key in self._by_id]

    @cached_property
    def _by_id(self) -> dict[str, ScoredRow]:
        return {row.id: row for row in reversed(self._rows)}

    def _except(self, taken: list[RankedRow]) -> Iterator[ScoredRow]:
        """The other rows of the head's, but for those that are out of date: their scores say nothing."""
        ids = {ranked.row.id for ranked in taken} | {row.id for row in self._result.documents.out_of_date}
        return (row for row in self._rows[: len(self._result.rows)] if row.id not in ids)

    @cached_property
    def _reruns(self) -> dict[tuple[str, str], Move]:
        return {(move.row, move.metric): move for move in self._findings.fell + self._findings.rose}

    @cached_property
    def _flaky(self) -> set[tuple[str, str]]:
        return {(move.row, move.metric) for move in self._findings.flaky}

    def _moves(self, row: ScoredRow, *, rose: bool) -> list[Shift]:
        shifts = []
        for name, metric in self._result.metrics.items():
            before, after, cell = baseline_score(row, name), row.scores.get(name), (row.id, name)
            if before is None or before == after or (after is None and not refuses(row, name)):
                continue
            size = (-1.0 if after is None else self.scales[name].gain(after - before)) * (1 if rose else -1)
            if round(size, 9) >= (NOTABLE if rose or metric.verdict == "pass" else VISIBLE):
                shifts.append(Shift(name, before, after, size, self._reruns.get(cell), cell in self._flaky))
        return shifts

    def _distances(self, row: ScoredRow, names: Iterable[str]) -> list[Shift]:
        scores = ((name, row.scores.get(name)) for name in names)
        return [Shift(name, None, s, 1 - self.scales[name].share(s)) for name, s in scores if s is not None]

    def _failed_checks(self, row: ScoredRow) -> list[Shift]:
        checks = (name for name, metric in self._result.metrics.items() if metric.check)
        return [
            Shift(name, baseline_score(row, name), 0.0, 1.0, self._reruns.get((row.id, name)))
            for name in checks
            if row.scores.get(name) == 0
        ]

    def _weight(self, shift: Shift) -> tuple[bool, bool, bool, bool, bool, float]:
        metric = self._result.metrics[shift.metric]
        blamed = metric.verdict != "pass"
        return metric.gate, not shift.doubtful, blamed, metric.check, bool(shift.reproduced), shift.size

    def _ordered(self, shifts: list[Shift]) -> list[Shift]:
        return sorted(shifts, key=self._weight, reverse=True)

    def _ranked(self, found: Iterable[RankedRow]) -> list[RankedRow]:
        """First what is no likely noise, on a failing metric, in a critical row or a failing tag."""
        failing = {(part.tag, part.metric) for part in self._findings.slices if part.verdict == "fail"}

        def order(ranked: RankedRow) -> tuple[object, ...]:
            row, shifts = ranked
            *blame, _, size = self._weight(shifts[0])
            sliced = any((tag, shifts[0].metric) in failing for tag in row.tags)
            return *blame, row.critical, sliced, size, sum(shift.size for shift in shifts)

        rows = [RankedRow(row, self._ordered(shifts)) for row, shifts in found if shifts]
        return sorted(rows, key=order, reverse=True)


def something_moved(result: Result) -> bool:
    """Whether a reviewer would learn anything from a comment."""
    findings = result.findings
    news = any(finding.code != "check_known_to_fail" for finding in findings.reasons)
    if news or result.verdict != "pass" or result.baseline is None or findings.changes != Changes():
        return True
    ranking = Ranking(result)
    changes = (ranking.scales[name].gain(metric.delta or 0) for name, metric in result.metrics.items())
    return any(abs(change) >= VISIBLE for change in changes) or bool(ranking.worst or ranking.better)


def rows_to_rerun(result: Result) -> list[str]:
    """The ids of the golden set's rows that got worse, failed a check or got no answer."""
    ranking, present = Ranking(result), {row.id for row in result.rows}
    ids = [ranked.row.id for ranked in ranking.broken + ranking.lower + ranking.known_failures]
    ids += [row.id for row in result.rows if row.failure]
    return [key for key in dict.fromkeys(ids) if key in present]
