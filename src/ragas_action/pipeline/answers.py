"""Gets the application's answers to golden rows, to removed rows, and to the turns that lead up to them."""

from collections import Counter, defaultdict, deque
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from typing import NamedTuple

from ragas_action import target
from ragas_action.errors import TargetError
from ragas_action.pipeline.align import REMOVED
from ragas_action.pipeline.prepare import PreparedRun
from ragas_action.rows import Answer, Row
from ragas_action.text import listing


class Answered(NamedTuple):
    place: int
    """In the list of ids that was asked for."""
    row: Row
    """The golden row with the application's answer in it."""
    reply: target.Reply | None = None


class Answers:
    def __init__(self, run: PreparedRun, application: target.Application | None) -> None:
        self.golden = {row.id: row for row in [*run.golden, *run.removed]}
        self.removed = {row.id for row in run.removed}
        self._run, self._application = run, application
        self._failures: dict[str, target.Reply] = {}

    async def to(self, ids: Sequence[str], *, rerun: bool) -> AsyncGenerator[Answered, None]:
        """One for each id, as they arrive. With no application, they are the dataset's own."""
        if not (self._application and ids):
            for place, row_id in enumerate(ids):
                yield Answered(place, self.golden[row_id])
            return
        for rows, wanted in self._batches(ids):
            places = defaultdict[str, deque[int]](deque)
            for place in wanted:
                places[self._former_id(ids[place])].append(place)
            batch = _with_earlier_turns(rows, Counter(ids[place] for place in wanted))
            sent = [
                row.replace(id=self._former_id(row.id)) if row.id in self.removed else row for row in batch
            ]
            async with aclosing(self._application.ask(sent, rerun=rerun)) as replies:
                async for reply in replies:
                    if places[reply.id]:  # else it is an earlier turn, asked only for its history
                        place = places[reply.id].popleft()
                        yield Answered(place, self._answered(self.golden[ids[place]], reply), reply)

    @property
    def error(self) -> TargetError | None:
        """Names the golden rows that got no answer."""
        if not self._failures:
            return None
        failed = [self._failures[row_id] for row_id in self.golden if row_id in self._failures]
        first, named = failed[0], listing([f"'{reply.id}'" for reply in failed])
        is_all = self._run.can_rerun and len(failed) >= len(self._run.rows) > 1
        if is_all and {reply.failure for reply in failed} == {first.failure}:
            fix = "Check the `target` section, and the application's last output."
            what = f"The application answered no row: {first.failure}."
            return TargetError(what, where="target", fix=fix, output=first.output, row=first.id)
        return TargetError(
            f"The application gave no answer for row{'s' * (len(failed) > 1)} {named}: {first.failure}.",
            where="target",
            fix="Run it on that row to see why."
            if self._run.can_rerun
            else "Write the file with an answer for every row.",
            output=first.output,
            row=first.id,
        )

    def _batches(self, ids: Sequence[str]) -> list[tuple[Sequence[Row], list[int]]]:
        """Each set of rows, with the places in `ids` that it serves.

        Removed rows go under their former ids and in their former conversations, which may now be others'.
        """
        run = self._run
        if not any(row.id.endswith(REMOVED) or row.conversation_id for row in run.removed):
            return [(list(self.golden.values()), list(range(len(ids))))]
        own = [place for place, row_id in enumerate(ids) if row_id not in self.removed]
        gone = [place for place, row_id in enumerate(ids) if row_id in self.removed]
        sides: list[tuple[Sequence[Row], list[int]]] = [(run.golden, own), (run.former, gone)]
        return [side for side in sides if side[1]]

    def _former_id(self, row_id: str) -> str:
        return row_id.removesuffix(REMOVED) if row_id in self.removed else row_id

    def _answered(self, row: Row, reply: target.Reply) -> Row:
        """The row with the reply's answer, less any credential that it repeats."""
        # A removed row that now crashes the application broke, and is no reason to stop.
        if reply.failure and row.id not in self.removed:
            self._failures.setdefault(row.id, reply)
        written = reply.answer.model_dump_json() if reply.answer else "{}"
        clean = self._run.setup.redact.in_answer(written)
        return row.answered(
            reply.answer if reply.answer and clean == written else Answer.model_validate_json(clean)
        )


def _with_earlier_turns(rows: Sequence[Row], times: Counter[str]) -> list[Row]:
    """Each row as often as it is wanted, and each earlier turn as often as any later one."""
    later: Counter[str] = Counter()
    counts = []
    for row in reversed(rows):
        if row.conversation_id is not None:
            later[row.conversation_id] = max(later[row.conversation_id], times[row.id])
        counts.append(times[row.id] if row.conversation_id is None else later[row.conversation_id])
    asked = [(row, count) for row, count in zip(rows, reversed(counts), strict=True) if count]
    return [row for sample in range(max(counts, default=0)) for row, count in asked if count > sample]
