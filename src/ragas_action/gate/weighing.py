"""Applies the limits and the tests, in order, to one reading of the scores."""

from collections import defaultdict
from collections.abc import Sequence

from ragas_action.gate import history
from ragas_action.gate.causes import Cause, broken_limits, dropped, dropped_on, worst
from ragas_action.gate.columns import Column
from ragas_action.gate.paired import PairedTest
from ragas_action.gate.pairs import Track, is_flaky, is_steady, reaches
from ragas_action.gate.plain import is_plain, lasting_drop
from ragas_action.gate.repeats import Repeat, Repeats, far_moves
from ragas_action.gate.thresholds import (
    FAR_IF_CRITICAL,
    RISK_CRITICAL,
    RISK_GAIN,
    RISK_PAIRED,
    RISK_SECOND,
    RISK_SLICES,
    VISIBLE,
)
from ragas_action.result.metrics import Verdict
from ragas_action.result.models import Result
from ragas_action.text import count


def can_ask(result: Result) -> bool:
    return result.gate.tests and result.gate.ask_again and result.run.can_ask_again


def tracks_of(columns: Sequence[Column], guess: float | None = None) -> list[Track]:
    """Each column's scores, in the columns' order, and then any refusals."""
    refusals = (column.refusal_track() for column in columns)
    return [column.track(guess) for column in columns] + [track for track in refusals if track]


def readings(head: Result, columns: Sequence[Column]) -> list["Weighing"]:
    """The scores as they are; and, where the judge left gaps, with those at their best and their worst."""
    gaps = any(column.missing or any(None in pair.fresh for pair in column.pairs) for column in columns)
    return [Weighing(head, columns, guess) for guess in ((None, 1.0, 0.0) if gaps else (None,))]


class Weighing:
    def __init__(self, head: Result, columns: Sequence[Column], guess: float | None) -> None:
        self.tracks = tracks_of(columns, guess)
        self.causes: list[Cause] = []
        self.wanted: list[Repeat] = []
        """The moves that need more samples before this reading is final."""
        self.worsened: set[str] = set()
        self.improved: set[str] = set()
        self.failed_slices: set[tuple[str, str]] = set()
        self._guess, self._asking = guess, can_ask(head)
        self._scales = {column.name: column.scale for column in columns}
        for column, track in zip(columns, self.tracks, strict=False):
            self.causes += broken_limits(column, track, guess)
        if head.gate.tests and any(track.moved for track in self.tracks):
            self._steady, self._paired = is_steady(self.tracks), PairedTest(self.tracks)
            self._test()

    @property
    def verdict(self) -> Verdict:
        cause = worst(self.causes)
        return cause.verdict if cause else "pass"

    def _test(self) -> None:
        self._test_means(self._asking)
        self._test_slices()
        # Once the means show a regression, nothing more is bought, and so nothing more is read.
        falls = None
        if self._asking and not (self.worsened or self.failed_slices):
            falls = Repeats(self.tracks, "fell", self._guess)
            self.wanted += falls.open
            self._test_critical_repeats(falls)
            self._test_repeats(falls)
            if falls.all and not any(move.pair.fresh for move in falls.all):
                self._test_means(asking=False)  # Nobody asked, as when two stored results are compared.
        self._find_plain_damage(falls)
        self._find_critical_falls(falls)
        self._find_visible_drops()
        gains = self._paired.rose(RISK_GAIN) + [t for t in self.tracks if is_plain(t.change, self._steady)]
        self.improved = {track.metric for track in gains if not track.refusals}

    def _test_means(self, asking: bool) -> None:
        noisy = [] if asking else [track for track in self.tracks if history.shows_noise(track)]
        fell = self._paired.fell(RISK_PAIRED if asking or noisy else RISK_PAIRED + RISK_SECOND)
        for track in noisy:
            if track not in fell and history.fell_below_history(track, RISK_SECOND / len(noisy)):
                fell.append(track)
        for track in sorted(fell, key=lambda track: track.change):
            self.worsened.add(track.metric)
            self._add("fail", track, f"{self._dropped(track)}, more than chance explains")

    def _test_slices(self) -> None:
        tags = {part: tag for track in self.tracks for tag, part in track.slices.items()}
        for part in PairedTest(list(tags)).fell(RISK_SLICES):
            self.failed_slices.add((tags[part], part.metric))
            self._add("fail", part, f"{self._dropped(part)} tagged {tags[part]}, more than chance explains")

    def _test_repeats(self, falls: Repeats) -> None:
        if not (confirmed := falls.confirmed(RISK_SECOND)):
            return
        rises = Repeats(self.tracks, "rose", self._guess)
        if not falls.open:
            self.wanted += rises.open
        # A metric on which every move lasts is steady, and its rises need no test.
        traded = rises.confirmed(RISK_GAIN) or any(
            falls.all_held_in(track) and rises.all_held_in(track) for track in _rows_by_track(rises.held)
        )
        gained = count(len({move.pair.row for move in rises.held}), "row")
        for track, rows in _rows_by_track(confirmed).items():
            fell = f"{self._dropped_on(track, count(len(rows), 'row'))}, every time that was tried again"
            if traded:
                self._add("inconclusive", track, f"{fell}, but {gained} improved as reliably")
            elif falls.all_held_in(track) and reaches(track.change, 0):
                self._add("inconclusive", track, f"{fell}, but smaller gains on other rows make up for it")
            else:
                self._add("fail", track, fell)

    def _test_critical_repeats(self, falls: Repeats) -> None:
        picked = [move for move in falls.all if move.pair.critical]
        held = [move for move in falls.held if move.pair.critical]
        # Among very many critical rows, or against few samples, some fall may last by chance.
        every_row_held = {move.pair.row for move in held} == {move.pair.row for move in picked}
        sure = [move for move in held if every_row_held or move.chance_as_seen * len(picked) <= RISK_CRITICAL]
        for track, rows in _rows_by_track(sure or held).items():
            fell = f"{self._dropped_on(track, _critical(rows))}, every time that was tried again"
            if sure:
                self._add("fail", track, fell)
            else:
                self._add("inconclusive", track, f"{fell}, but other critical rows fell only by chance")

    def _find_plain_damage(self, falls: Repeats | None) -> None:
        came_back = _rows_by_track([move for move in falls.all if move.state == "came_back"] if falls else [])
        for track in self.tracks:
            drop = lasting_drop(track, self._asking, set(came_back.get(track, ()))) if track.moved else 0
            if is_plain(drop, self._steady):
                self.worsened.add(track.metric)
                rest = ", while nearly every row stayed exactly the same" if self._steady else ""
                self._add("fail", track, self._dropped(track) + rest)

    def _find_critical_falls(self, falls: Repeats | None) -> None:
        """Those that could not be asked again. Where nothing else moves, they need not be."""
        untried = falls.open if falls else [move for t in self.tracks for move in far_moves(t, "fell")]
        critical = [move for move in untried if move.pair.critical and not is_flaky(move.pair, self._asking)]
        for track, rows in _rows_by_track(critical).items():
            fell = self._dropped_on(track, _critical(rows))
            if is_steady(self.tracks, apart_from=rows):
                self._add("fail", track, f"{fell}, while nearly every other row stayed exactly the same")
            else:
                self._add("inconclusive", track, f"{fell}, which was not tried again")
        for track in self.tracks:
            if any(p.guessed and p.critical and reaches(-p.change, FAR_IF_CRITICAL) for p in track.moved):
                self._add("fail", track, "has no score for a critical row")

    def _find_visible_drops(self) -> None:
        for track in sorted(self.tracks, key=lambda track: track.change):
            new_refusals = track.refusals and self._steady and track.change < 0
            if reaches(-track.change, VISIBLE) or new_refusals:
                self._add("inconclusive", track, f"{self._dropped(track)}, which could be chance")

    def _add(self, verdict: Verdict, track: Track, clause: str) -> None:
        self.causes.append(Cause(verdict, track.metric, clause))

    def _dropped(self, track: Track) -> str:
        return dropped(track, self._scales[track.metric])

    def _dropped_on(self, track: Track, rows: str) -> str:
        return dropped_on(track, self._scales[track.metric], rows)


def _rows_by_track(moves: Sequence[Repeat]) -> dict[Track, list[str]]:
    """The track with the most rows first."""
    rows = defaultdict(list)
    for move in moves:
        rows[move.track].append(move.pair.row)
    return dict(sorted(rows.items(), key=lambda item: -len(item[1])))


def _critical(rows: Sequence[str]) -> str:
    return f"the critical row {rows[0]}" if len(rows) == 1 else count(len(rows), "critical row")
