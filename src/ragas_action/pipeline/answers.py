"""Gets the application's answers to the plan's rows, each after the turns that lead up to it."""

from collections import Counter, defaultdict, deque
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from typing import NamedTuple

from ragas_action import target
from ragas_action.errors import TargetError
from ragas_action.redact import Redactor
from ragas_action.rows import Answer, Row
from ragas_action.suite.plan import Plan, PlannedRow
from ragas_action.text import listing


class Answered(NamedTuple):
    place: int
    """In the list of rows that was asked for."""
    given: Row
    """The golden row with the application's answer in it."""
    kept: Row
    """The same object, unless the answer repeats a credential: then a copy without it."""
    reply: target.Reply

    def held_to(self, golden: Row) -> "Answered":
        """The same answer in a row with other expectations."""
        given = golden.answered(self.given)
        kept = given if self.kept is self.given else golden.answered(self.kept)
        return self._replace(given=given, kept=kept)


class Answers:
    def __init__(self, plan: Plan, application: target.Application | None, redact: Redactor) -> None:
        self._plan, self._application, self._redact = plan, application, redact
        self._failures: dict[str, target.Reply] = {}

    async def to(self, rows: Sequence[PlannedRow], *, rerun: bool) -> AsyncGenerator[Answered, None]:
        """One answer for each entry, as they arrive. With no application, they are the dataset's own."""
        if not self._application:
            for place, planned in enumerate(rows):
                yield Answered(place, planned.row, planned.row, target.Reply(planned.id, planned.row))
            return
        for batch in _batches(rows):
            places = defaultdict[str, deque[int]](deque)
            for place in batch:
                places[rows[place].row.id].append(place)
            sent = _with_earlier_turns([rows[place] for place in batch])
            async with aclosing(self._application.ask(sent, rerun=rerun)) as replies:
                async for reply in replies:
                    if places[reply.id]:  # else it is an earlier turn, asked only for its history
                        place = places[reply.id].popleft()
                        yield self._answered(place, rows[place], reply)

    def _answered(self, place: int, planned: PlannedRow, reply: target.Reply) -> Answered:
        # A removed row that now crashes the application broke, and is no reason to stop.
        if reply.failure and planned.origin == "head" and self._plan.must_be_answered(planned):
            self._failures.setdefault(reply.id, reply)
        answer = reply.answer or Answer()
        given, written = planned.row.answered(answer), answer.model_dump_json()
        clean = self._redact.in_answer(written)
        kept = given if clean == written else given.answered(Answer.model_validate_json(clean))
        return Answered(place, given, kept, reply)

    @property
    def error(self) -> TargetError | None:
        """Names the golden rows that got no answer."""
        if not self._failures:
            return None
        own = self._plan.rows_from("head")
        failed = [self._failures[key] for key in own if key in self._failures]
        first, is_live = failed[0], self._plan.target != "file"
        if is_live and len(failed) == len(own) > 1 and {reply.failure for reply in failed} == {first.failure}:
            what = f"The application answered no row: {first.failure}."
            fix = "Check the `target` section, and the application's last output."
        else:
            plural = "s" if len(failed) > 1 else ""
            named = listing([f"'{reply.id}'" for reply in failed])
            what = f"The application gave no answer for row{plural} {named}: {first.failure}."
            fix = "Run it on that row to see why."
            if not is_live:
                fix = "Write the file with an answer for every row."
        return TargetError(what, where="target", fix=fix, output=first.output, row=first.id)


def _batches(rows: Sequence[PlannedRow]) -> list[list[int]]:
    """The places of the rows that can be sent together.

    Removed rows go on their own if their ids or their conversations may now be those of other rows.
    """
    removed = [place for place, planned in enumerate(rows) if planned.origin == "base"]
    if not any(rows[place].id != rows[place].row.id or rows[place].row.conversation_id for place in removed):
        return [list(range(len(rows)))]
    own = [place for place, planned in enumerate(rows) if planned.origin == "head"]
    return [own, removed]


def _with_earlier_turns(wanted: Sequence[PlannedRow]) -> list[Row]:
    """Each row as often as it is wanted, after its earlier turns. All first samples precede any second."""
    seen = Counter[PlannedRow]()
    rounds = defaultdict[int, dict[PlannedRow, None]](dict)
    for planned in wanted:
        asked = rounds[seen[planned]]
        seen[planned] += 1
        missing = []
        turn: PlannedRow | None = planned
        while turn and turn not in asked:
            missing.append(turn)
            turn = turn.previous_turn
        asked |= dict.fromkeys(reversed(missing))
    return [planned.row for asked in rounds.values() for planned in asked]
