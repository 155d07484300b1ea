"""Which rows a report names, and in which order."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from ragas_action.report.diagnosis import fault, gravity
from ragas_action.result.findings import Changes, Code, Move
from ragas_action.result.metrics import MetricResult, Scale
from ragas_action.result.models import Result
from ragas_action.result.rows import ScoredRow, counts_as_worst

NOTABLE = 0.1
"""The share of a metric's scale by which a row must move to be named."""
VISIBLE = 0.005
"""The same, for a metric that did not pass: there every drop that two decimals can show is a cause."""
_WOBBLE = 0.25
"""A merged move of this size starts a row's samples again, so samples this far apart are noise."""
_SUSPECTED: tuple[Code, ...] = ("rows_may_have_broken", "critical_row_may_have_broken")
_BLOCK_ALONE: tuple[Code, ...] = ("critical_row_broke", "check_failed")


class Shift(NamedTuple):
    """One score of a row that is worth naming."""

    name: str
    metric: MetricResult
    before: float | None
    after: float | None
    """None where the answer left the metric nothing to score, which counts as the worst."""
    size: float
    """How far it moved, or lies from the best score, as a share of the scale."""
    move: Move | None
    """What re-running the row showed."""

    def weight(self) -> tuple[bool, bool, bool, bool, float]:
        metric = self.metric
        is_failed_check = metric.check and self.size > 0
        return metric.gate, is_failed_check, self.move is not None, metric.verdict != "pass", self.size


class RankedRow:
    """A row with its scores that are worth naming, the weightiest first."""

    def __init__(self, row: ScoredRow, shifts: Iterable[Shift] = ()) -> None:
        self.row = row
        self.shifts = sorted(shifts, key=Shift.weight, reverse=True)
        self.size = sum(shift.size for shift in self.shifts)
        self.is_confirmed = any(shift.move and shift.move.repeated for shift in self.shifts)

    @property
    def blamed(self) -> dict[str, MetricResult]:
        """The metrics on which the gate saw the row move, or else all on which it falls short."""
        shifts = [shift for shift in self.shifts if shift.move] or self.shifts
        return {shift.name: shift.metric for shift in shifts if shift.size >= VISIBLE}

    @property
    def fault(self) -> str:
        return fault(self.row, self.blamed)


def baseline_score(row: ScoredRow, metric: str) -> float | None:
    return row.before.scores.get(metric) if row.before else None


class Ranking:
    """A result's rows in groups, each with its weightiest row first. An error has none."""

    def __init__(self, result: Result) -> None:
        self._result = result
        self._findings = result.findings
        self._head = [] if result.verdict == "error" else result.rows
        self._removed = [] if result.verdict == "error" else result.removed_rows

    @cached_property
    def rows(self) -> dict[str, ScoredRow]:
        """All of them by id, the removed ones too."""
        return {row.id: row for row in self._removed + self._head}

    @cached_property
    def scales(self) -> dict[str, Scale]:
        """Each metric's scale, wide enough for every score that the result holds."""
        sides = [side.scores for row in self._result.rows for side in (row, row.before) if side]
        return {
            name: Scale.of(metric, {metric.mean, metric.baseline, *(scores.get(name) for scores in sides)})
            for name, metric in self._result.metrics.items()
        }

    @cached_property
    def broken(self) -> list[RankedRow]:
        """The rows that the gate blames. Those that block alone come first, and then the worst answers."""
        alone = self._blamed_by(*_BLOCK_ALONE)
        found = []
        for row in self._named([*alone, *self._findings.broke, *self._blamed_by(*_SUSPECTED)]):
            # A check that is known to fail is no part of the blame.
            checks = [shift for shift in self._failed_checks(row) if shift.before is None]
            shifts = self._moves(row, rose=False) + checks
            found.append(RankedRow(row, shifts or self._distances(row, self._result.metrics)))

        def order(ranked: RankedRow) -> tuple[bool, bool, int]:
            return ranked.row.id not in alone, not ranked.is_confirmed, gravity(ranked.row, ranked.fault)

        return sorted((ranked for ranked in found if ranked.shifts), key=order)

    @cached_property
    def lower(self) -> list[RankedRow]:
        """The other rows with a score that dropped, which in any one of them may be noise."""
        return self._ranked((row, self._moves(row, rose=False)) for row in self._except(self.broken))

    @cached_property
    def dropped(self) -> list[RankedRow]:
        """The rows of `lower` that pull down a mean which did not pass."""
        return [each for each in self.lower if any(shift.metric.verdict != "pass" for shift in each.shifts)]

    @cached_property
    def better(self) -> list[RankedRow]:
        """The rows that surely got better: re-runs confirmed it, or they jumped where nothing wobbles."""
        ids = self._findings.fixed
        if not ids and self._findings.rose and self._is_steady():
            ids = [move.row for move in self._findings.rose if move.row not in self._findings.broke]
        return [RankedRow(row, self._moves(row, rose=True)) for row in self._named(ids)]

    @cached_property
    def higher(self) -> list[RankedRow]:
        """The other rows with a score that rose and none that dropped, which may be noise too."""
        rest = self._except(self.broken + self.lower + self.better)
        return self._ranked((row, self._moves(row, rose=True)) for row in rest)

    @cached_property
    def improved(self) -> list[str]:
        """The metrics that surely rose.

        The gate re-runs no rise that nothing hangs on, so luck now and then passes its test. A rise is told
        where rows that surely got better bear it out, or where it is twice its margin of error.
        """
        borne_out = {shift.name for ranked in self.better for shift in ranked.shifts}
        found = []
        for name, metric in self._result.metrics.items():
            change, (low, high) = metric.delta or 0, metric.interval or metric.scale
            is_sure = name in borne_out or abs(change) >= high - low
            if metric.improved and Scale.of(metric).gain(change) > 0 and is_sure:
                found.append(name)
        return found

    @cached_property
    def lowest(self) -> list[RankedRow]:
        """The rows with the poorest scores, where no drop is to blame: on a first run, or past a limit."""
        metrics = self._result.metrics
        failing = [name for name, metric in metrics.items() if metric.verdict == "fail"]
        if self._result.baseline and (not failing or self.broken or self.dropped):
            return []
        rows = ((row, self._distances(row, failing or metrics)) for row in self._except(self.broken))
        return self._ranked((row, [each for each in shifts if each.size >= VISIBLE]) for row, shifts in rows)

    @property
    def worst(self) -> list[RankedRow]:
        """The rows that a report leads with."""
        return self.broken or self.dropped or self.lowest

    @cached_property
    def added(self) -> list[RankedRow]:
        """The rows that the change adds, with all their scores. Those with a wrong answer come first."""
        changes = self._findings.changes
        rows = self._named([*changes.added_wrong, *changes.added])
        return [RankedRow(row, self._distances(row, self._result.metrics)) for row in rows]

    @cached_property
    def edited(self) -> list[RankedRow]:
        """The rows whose reference the change rewrites."""
        rows = self._named(self._findings.changes.edited)
        return [RankedRow(row) for row in rows if row.before and row.before.reference]

    @cached_property
    def known_failures(self) -> list[RankedRow]:
        """The rows with a check that fails on the baseline too."""
        rows = self._named(self._blamed_by("check_known_to_fail"))
        return [RankedRow(row, self._failed_checks(row)) for row in rows]

    def _blamed_by(self, *codes: Code) -> list[str]:
        return [row for finding in self._findings.reasons if finding.code in codes for row in finding.rows]

    def _named(self, ids: list[str]) -> list[ScoredRow]:
        return [self.rows[key] for key in dict.fromkeys(ids) if key in self.rows]

    def _except(self, taken: list[RankedRow]) -> Iterator[ScoredRow]:
        """The other rows of the head's, but for those that are out of date: their scores say nothing."""
        ids = {ranked.row.id for ranked in taken} | {row.id for row in self._result.documents.out_of_date}
        return (row for row in self._head if row.id not in ids)

    def _is_steady(self) -> bool:
        """Whether every large drop was real, and the baseline's samples of every row agree."""

        def wobbles(row: ScoredRow) -> bool:
            cells = row.cells | row.before.cells if row.before else {}
            return any(
                abs(self.scales[name].gain(sample - score)) >= _WOBBLE
                for name, cell in cells.items()
                if (score := baseline_score(row, name)) is not None
                for sample in cell.earlier
            )

        all_were_real = {move.row for move in self._findings.fell} <= set(self._findings.broke)
        return all_were_real and not any(map(wobbles, self.rows.values()))

    @cached_property
    def _reruns(self) -> dict[tuple[str, str], Move]:
        return {(move.row, move.metric): move for move in self._findings.fell + self._findings.rose}

    def _moves(self, row: ScoredRow, *, rose: bool) -> list[Shift]:
        """The scores that moved one way, but for those that came back when the row was re-run."""
        if row.before is None or row.before.scores == row.scores:
            return []
        shifts = []
        for name, metric in self._result.metrics.items():
            before, after, cell = row.before.scores.get(name), row.scores.get(name), row.cells.get(name)
            move = self._reruns.get((row.id, name))
            if before is None or (move and move.repeated is False):
                continue
            if after is None and not (cell and counts_as_worst(cell, metric)):
                continue
            scale = self.scales[name]
            gain = scale.gain((scale.worst if after is None else after) - before)
            size = gain if rose else -gain
            if round(size, 9) >= (NOTABLE if rose or metric.verdict == "pass" else VISIBLE):
                shifts.append(Shift(name, metric, before, after, size, move))
        return shifts

    def _distances(self, row: ScoredRow, names: Iterable[str]) -> list[Shift]:
        """How far the row's scores lie from the best."""
        shifts = []
        for name in names:
            if (score := row.scores.get(name)) is not None:
                size, move = 1 - self.scales[name].share(score), self._reruns.get((row.id, name))
                shifts.append(Shift(name, self._result.metrics[name], None, score, size, move))
        return shifts

    def _failed_checks(self, row: ScoredRow) -> list[Shift]:
        return [
            Shift(name, metric, baseline_score(row, name), 0.0, 1.0, self._reruns.get((row.id, name)))
            for name, metric in self._result.metrics.items()
            if metric.check and row.scores.get(name) == 0
        ]

    def _ranked(self, found: Iterable[tuple[ScoredRow, list[Shift]]]) -> list[RankedRow]:
        """The rows with a shift, by a failing metric, a failing tag, the critical mark, and then size."""
        failing = {(part.tag, part.metric) for part in self._findings.slices if part.verdict == "fail"}

        def order(ranked: RankedRow) -> tuple[bool, bool, bool, bool, float]:
            row, first = ranked.row, ranked.shifts[0]
            has_failing_tag = any((tag, first.name) in failing for tag in row.tags)
            return (
                first.metric.gate,
                first.metric.verdict != "pass",
                has_failing_tag,
                row.critical,
                ranked.size,
            )

        return sorted((RankedRow(row, shifts) for row, shifts in found if shifts), key=order, reverse=True)


def something_moved(result: Result) -> bool:
    """Whether a reviewer would learn anything from a comment."""
    findings = result.findings
    news = any(finding.code != "check_known_to_fail" for finding in findings.reasons)
    if news or result.verdict != "pass" or result.baseline is None or findings.changes != Changes():
        return True
    if result.documents.uncovered or result.trailers.accepted or result.trailers.ignored:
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
