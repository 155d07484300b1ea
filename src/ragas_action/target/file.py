"""The `file` target: answers that an earlier step wrote."""

from collections import defaultdict, deque
from collections.abc import Mapping, Sequence
from pathlib import Path

from ragas_action.config.target import TargetSettings
from ragas_action.dataset import AnswerRecord, load_answers
from ragas_action.errors import TargetError
from ragas_action.rows import Answer, Message, Row
from ragas_action.target.base import Payload, Target
from ragas_action.target.conversation import turns_of
from ragas_action.target.reply import CallFailed, Reply


class FileTarget(Target):
    def __init__(self, settings: TargetSettings, root: Path, env: Mapping[str, str]) -> None:
        assert settings.file
        self._path = root / settings.file
        self._answers: dict[str, Answer] = {}
        self._records: list[AnswerRecord] = []
        if not self._path.exists():
            fix = "Write it in an earlier step. Its path is relative to the config."
            raise TargetError(f"There is no file '{settings.file}'.", where="target.file", fix=fix)

    def expect(self, rows: Sequence[Row]) -> None:
        """Match by id, and else by question.

        A repeated question takes its answers in the order of the whole golden set, of which a shard, a
        selection or a run that may stop early asks only a part.
        """
        self._records = self._records or load_answers(self._path)
        known = {row.id: row for row in [*self.golden_set, *rows]}
        self._answers = {}
        by_question: defaultdict[str, deque[Answer]] = defaultdict(deque)
        for record in self._records:
            if record.id is not None and record.id in known:
                self._answers[record.id] = record.answer
            elif record.user_input:
                by_question[_key(record.user_input)].append(record.answer)
        for row in known.values():
            if row.id not in self._answers and (answers := by_question.get(_key(row.user_input))):
                self._answers[row.id] = answers.popleft()

    async def call(self, row: Row, payload: Payload) -> Reply:
        answer = self._answers.get(row.id)
        if not (answer and answer.has_output):
            raise CallFailed("the file holds no answer with this row's id or question", attempts=1)
        return Reply(row.id, answer)


def _key(question: str | list[Message] | None) -> str:
    return " ".join(word for turn in turns_of(question) for word in turn.content.split())
