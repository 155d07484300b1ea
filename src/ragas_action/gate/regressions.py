"""Runs the test of rows and the test of means together, and says which samples would settle them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ragas_action.gate import drift, means, moves, single_run
from ragas_action.gate.asks import Ask
from ragas_action.gate.means import MeanTest
from ragas_action.gate.moves import DROP, FEW_RERUNS, RISE, Direction, Move
from ragas_action.gate.policy import LOSS, TOLERANCE, VISIBLE
from ragas_action.gate.questions import Questions, finding, strict_failures
from ragas_action.gate.series import Pair, Series
from ragas_action.result.findings import Finding
from ragas_action.suite.plan import Plan, Purpose, Sampling

_FIRST_FEW = 8
"""This many questions are re-run first. If all of them stay broken, the verdict needs no others."""
_WIDENING = 4
"""For each question that is settled, this many are taken up."""
_RERUN_PASSES, _RERUN_CALLS = 2, 500
"""The rows in doubt may take this many passes of the application, or this many calls if that is more.

A late turn costs all the turns before it, so this is what bounds the re-runs of long conversations.
"""


class Regressions:
    def __init__(self, all_series: Sequence[Series], plan: Plan) -> None:
        self._series, self._plan, self._questions = all_series, plan, Questions(all_series)
        # Checks apply like limits, even with the tests turned off.
        self._blocking = [
            each for each in all_series if each.gated and (plan.rules.tests or each.metric.check)
        ]
        self.drops, self.rises = self._moves(DROP), self._moves(RISE)
        tested = [series for series in all_series if plan.rules.tests and not series.metric.check]
        self._hopeful: list[Move] = []
        if plan.sampling.has_reruns:
            for side in (self.drops, self.rises):
                self._hopeful += moves.confirm(side, all_series, plan.shards)
            self.means = [self._beside_rows(test) for test in means.tests_by_rerunning(tested, plan)]
            self._of_rows = self._weigh([move for move in self.drops + self.rises if move.confirmed])
        else:
            self.means = single_run.tests_by_permuting(tested, plan.rules.min_effect)
            self._of_rows = single_run.row_findings(self.drops, self.rises, self.means, self._questions)

    def findings(self) -> Iterator[Finding]:
        broke = self.broke()
        for found in self._of_rows:
            if found.code == "rows_broke" and found.verdict == "fail":  # also name those that were not re-run
                yield found.replace(rows=moves.furthest_first([move for move in broke if move.pair.before]))
            else:
                yield found
        for test in self.means:
            yield from test.findings()
        if lost := [move for move in self.drops if move.unscorable]:
            yield finding("unscored_rows_matter", "error", lost, lost[0].series.name)
        if not broke and (cut_short := [move for move in self.drops if self._was_cut_short(move)]):
            yield finding("rows_may_have_broken", "inconclusive", cut_short)

    def broke(self) -> list[Move]:
        return _lasting(self.drops)

    def fixed(self) -> list[Move]:
        return _lasting(self.rises)

    def slipped(self) -> list[str]:
        """The rows whose retrieval got worse under an answer that is no worse."""
        broke = {move.pair.row for move in self.broke()}
        found = [
            move
            for series in self._series
            if series.planned.role == "retrieval"
            for move in moves.far_moves(series, DROP, has_reruns=False)
            if not self._questions.counts(series, move.pair) and move.pair.row not in broke
        ]
        return moves.furthest_first(found)

    def asks(self) -> list[Ask]:
        """The samples that the verdict still hangs on, the cheapest way to settle it first."""
        asks: list[Ask] = []
        if self._plan.sampling is Sampling.LIVE and self._plan.purpose is not Purpose.RECORD:
            of_rows, of_means = self._asks_of_rows(), [ask for test in self.means for ask in test.asks]
            if self._has_failed():
                asks = of_rows
            elif self._plan.shards > 1 or not (of_rows and of_means):
                asks = of_rows + of_means
            else:
                asks = min(of_rows, of_means, key=len)
        return asks or (self._asks_about_drift() if self._plan.can_rejudge else [])

    def _moves(self, direction: Direction) -> list[Move]:
        """The moves that count: those that block alone first, and then the largest."""
        found = [
            move
            for series in self._blocking
            for move in moves.far_moves(series, direction, has_reruns=self._plan.sampling.has_reruns)
            if self._questions.counts(series, move.pair) and (direction == DROP or move.pair.can_gain)
        ]
        return sorted(found, key=lambda move: (not move.is_strict, -move.past_bar, move.pair.row))

    def _weigh(self, confirmed: Sequence[Move]) -> list[Finding]:
        rose = [test.series for test in self.means if test.outcome == "rose" and test.series.gated]
        return strict_failures(confirmed) + self._questions.weigh(confirmed, rose)

    def _beside_rows(self, test: MeanTest) -> MeanTest:
        """Settle a doubtful drop of a mean where the rows say enough.

        If the rows that broke account for it, it is no further finding. If no score varies, it is no chance.
        """
        if test.outcome != "doubtful":
            return test
        broke = (move.size for move in self.drops if move.confirmed and move.series is test.series)
        if -test.change - sum(broke) / len(test.series.pairs) < VISIBLE - TOLERANCE:
            return replace(test, outcome=None)
        return replace(test, outcome="dropped") if test.series.is_deterministic else test

    def _has_failed(self) -> bool:
        """Whether the run fails even if every rise that is still in doubt turns out to be real."""
        if self._plan.shards > 1:
            return False
        if any(test.outcome == "dropped" and not test.asks for test in self.means):
            return True
        possible = [move for move in self.drops + self.rises if move.confirmed]
        possible += [move for move in self._hopeful if move.direction == RISE]
        return any(found.verdict == "fail" for found in self._weigh(possible))

    def _asks_of_rows(self) -> list[Ask]:
        """The re-runs that would confirm or clear the moves in doubt."""
        has_failed = self._has_failed()
        chosen = self._taken_up(self.drops, widen=not has_failed)
        # Rises are re-run only where there will be something to weigh them against.
        is_contested = any(
            move.confirmed or (move.is_open and move.reruns >= 2 * FEW_RERUNS) for move in self.drops
        )
        if self._plan.shards > 1 or (is_contested and not has_failed):
            chosen += self._taken_up(self.rises, widen=True)
        asks, most = [], self._most_reruns(chosen)
        for move in chosen:
            # Once the run has failed, ordinary rows are re-run only to name those that broke.
            enough = FEW_RERUNS if has_failed and not move.is_strict else min(most, move.most_reruns)
            if move.reruns < enough:
                asks.append(Ask("rerun", move.pair.row, move.series.name, moves.next_reruns(move, enough)))
        return asks if has_failed else asks + list(self._second_looks())

    def _taken_up(self, side: Sequence[Move], *, widen: bool) -> list[Move]:
        """The moves to re-run now: those of the first few questions, and of more as these are settled."""
        hopeful = set(self._hopeful)
        if self._plan.shards > 1:
            return [move for move in side if move in hopeful]
        settled = {move.pair.row for move in side if move not in hopeful} if widen else set()
        rows = list(dict.fromkeys(move.pair.row for move in side))
        taken = set(rows[: max(_FIRST_FEW, _WIDENING * len(settled))])
        return [m for m in side if m in hopeful and (m.pair.row in taken or (widen and m.reruns))]

    def _most_reruns(self, chosen: Sequence[Move]) -> int:
        """How often these rows may be re-run within the bound on the application's calls."""
        last_turns: dict[str, int] = {}
        for planned in (move.pair.planned for move in chosen):
            conversation = planned.row.conversation_id or planned.id
            last_turns[conversation] = max(planned.turn, last_turns.get(conversation, 0))
        allowed = max(_RERUN_CALLS, _RERUN_PASSES * len(self._plan.rows))
        return max(FEW_RERUNS, allowed // max(1, sum(last_turns.values())))

    def _was_cut_short(self, move: Move) -> bool:
        """Whether a drop showed in every re-run, and the bound on re-runs left it unconfirmed."""
        is_spotless = move in self._hopeful and move.reproduced == move.reruns >= FEW_RERUNS
        return is_spotless and move.pair.planned.turn > 1 and self._plan.purpose is not Purpose.RECORD

    def _second_looks(self) -> Iterator[Ask]:
        """A second sample of each check and critical row. One that fails four times in five may pass once."""
        for series in self._blocking:
            for pair in filter(series.is_strict, series.pairs + series.new):
                is_open = not (pair.reruns or pair.is_settled) and self._questions.counts(series, pair)
                if is_open and pair.first > 0:
                    yield Ask("repeat", pair.row, series.name)

    def _asks_about_drift(self) -> list[Ask]:
        """The samples that would show drift, and not the change, to be the cause of what is blamed."""
        blamed = defaultdict[Series, list[Pair]](list)
        for move in self.broke():
            blamed[move.series].append(move.pair)
        for test in self.means:
            if test.outcome in ("dropped", "doubtful"):
                blamed[test.series] += test.pairs
        return [
            ask
            for series, pairs in blamed.items()
            for ask in drift.samples_wanted(series, pairs, can_resend=self._plan.can_resend)
        ]


def _lasting(side: Sequence[Move]) -> list[Move]:
    """The confirmed moves, and those that were spared their re-runs because most others lasted."""
    settled = defaultdict(list)
    for move in side:
        if not move.is_open:
            settled[move.series].append(move.confirmed)
    vouched_for = {series for series, outcomes in settled.items() if sum(outcomes) > len(outcomes) / 2}

    def is_vouched_for(move: Move) -> bool:
        could_be_noise = move.series.noisy and move.weight < LOSS - TOLERANCE
        was_spared = move.is_open and move.reruns < moves.LEAST_RERUNS
        return was_spared and move.series in vouched_for and not could_be_noise

    return [move for move in side if move.confirmed or is_vouched_for(move)]
