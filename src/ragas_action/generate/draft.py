"""Asks for one row a passage, in rounds, until there are enough rows that differ."""

import math
import re
from collections import defaultdict, deque
from collections.abc import Awaitable, Callable, Iterable, Sequence
from pathlib import PurePosixPath
from typing import Any

from ragas_action.generate import prompts
from ragas_action.generate.chunking import Passage, find_quote, nearest
from ragas_action.judge.request import JudgeRequest, gather_all
from ragas_action.metrics.words import words
from ragas_action.plumbing.digest import digest

Json = dict[str, Any]
Ask = Callable[[JudgeRequest], Awaitable[Json | None]]
"""Gives None where the model has no usable reply."""

MODEL_WRITTEN = "model-written"
NO_ANSWER = "I don't know: the documents do not say."
_ROWS_FOR_ONE_UNANSWERABLE = 6
_TRIES_A_ROW = 3
_MOST_ROWS_A_PASSAGE = 8
_PASSAGES_SEARCHED = 4
_SAME_WORDS = 0.8


class Draft:
    def __init__(self, passages: Sequence[Passage], ask: Ask, known: Iterable[str] = ()) -> None:
        """`known` are the questions of an existing golden set."""
        self.rows: list[Json] = []
        self._passages, self._ask = passages, ask
        self._earlier: defaultdict[Passage, list[str]] = defaultdict(list)
        self._known = {frozenset(words(question)) for question in known}
        self._questions = set(self._known)
        self._quotes: defaultdict[Passage, list[str]] = defaultdict(list)
        self._facts: defaultdict[str, list[frozenset[str]]] = defaultdict(list)

    async def write(self, count: int) -> list[Json]:
        """At most `count` rows, by document."""
        unanswerable = (count + _ROWS_FOR_ONE_UNANSWERABLE // 2) // _ROWS_FOR_ONE_UNANSWERABLE
        await self._fill(count - unanswerable, self._answerable)
        at_most = math.ceil(len(self.rows) / 2)  # They never outnumber the others.
        await self._fill(min(unanswerable, at_most), self._unanswerable)
        return sorted(self.rows, key=lambda row: row["tags"][0])

    async def _fill(self, count: int, write: Callable[[list[Passage]], Awaitable[list[Json | None]]]) -> None:
        """Add up to `count` rows. A passage that gives one goes to the back of the queue; others leave it."""
        queue, total, tries = deque(self._passages), len(self.rows) + count, count * _TRIES_A_ROW
        while size := min(total - len(self.rows), len(queue), tries):
            batch = [queue.popleft() for _ in range(size)]
            tries -= size
            for passage, row in zip(batch, await write(batch), strict=True):
                if row and self._is_new(row, passage):
                    self.rows.append(row)
                elif row and (asked := frozenset(words(row["user_input"]))) in self._known:
                    self._known.remove(asked)  # most likely from the cache, as an earlier draft had it
                    tries += 1
                else:
                    continue
                self._earlier[passage].append(row["user_input"])
                if len(self._earlier[passage]) < _MOST_ROWS_A_PASSAGE:
                    queue.append(passage)

    async def _answerable(self, batch: list[Passage]) -> list[Json | None]:
        async def one(passage: Passage) -> Json | None:
            reply = await self._ask(prompts.answerable(passage, self._earlier[passage]))
            if not (reply and words(reply["question"])):
                return None
            quotes = list(filter(None, [find_quote(reply["quote"], passage.text)]))  # none only in a forecast
            return _row(
                reply["question"], passage, reference=reply["answer"].strip(), reference_contexts=quotes
            )

        return await gather_all(map(one, batch))

    async def _unanswerable(self, batch: list[Passage]) -> list[Json | None]:
        """What one passage does not answer, another may. So the model also reads those that match it best."""

        async def confirmed(question: str, passage: Passage, near: list[Passage]) -> Json | None:
            found = await self._ask(prompts.answer_search(question, near)) if words(question) else None
            is_unanswered = found and not found["answerable"]
            return _row(question, passage, reference=NO_ANSWER, expect="refusal") if is_unanswered else None

        replies = await gather_all(self._ask(prompts.unanswerable(one, self._earlier[one])) for one in batch)
        questions = [reply["question"] if reply else "" for reply in replies]
        return await gather_all(
            map(confirmed, questions, batch, nearest(questions, self._passages, _PASSAGES_SEARCHED))
        )

    def _is_new(self, row: Json, passage: Passage) -> bool:
        """Not an earlier question's words, nor most of them with its answer, nor an earlier quote."""
        asked, answer = frozenset(words(row["user_input"])), " ".join(words(row["reference"]))
        quotes = row.get("reference_contexts", [])
        if (
            asked in self._questions
            or any(len(asked & other) > _SAME_WORDS * len(asked | other) for other in self._facts[answer])
            or any(new in old or old in new for new in quotes for old in self._quotes[passage])
        ):
            return False
        self._questions.add(asked)
        self._facts[answer].append(asked)
        self._quotes[passage] += quotes
        return True


def _row(question: str, passage: Passage, **fields: object) -> Json:
    question = " ".join(question.split())
    stem = re.sub(r"\W+", "-", PurePosixPath(passage.document).stem.lower())[:30].strip("-")
    row_id = f"{stem or 'row'}-{digest(question, size=4)}"
    return {"id": row_id, "user_input": question, **fields, "tags": [passage.document, MODEL_WRITTEN]}
