"""What the application is sent, and what is made of what it sends back."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from ragas_action.dataset import parse_answer
from ragas_action.dataset.aliases import REFERENCE_FIELDS, fold, meaning
from ragas_action.errors import DataError
from ragas_action.rows import ANSWER_FIELDS, Answer, Row

OUTPUT_LIMIT = 4000
MAX_REPLY_BYTES = 64 << 20
TOO_LARGE = "the application's reply is past the limit of 64 MiB"

_GOLDEN = ("reference", "groundtruth", "expected", "rubric")
_ANSWERS = {*ANSWER_FIELDS, *REFERENCE_FIELDS, "answer"}


@dataclass(frozen=True)
class Reply:
    id: str
    answer: Answer | None
    seconds: float | None = None
    failure: str | None = None
    """Why `answer` is None: a clause that never holds the application's text."""
    output: str = ""
    """With a failure, the application's last output."""
    replayed: bool = False
    """Every model call behind the answer came from a recording, so it is no new sample."""

    @classmethod
    def failed(cls, row_id: str, failure: str, output: str = "") -> Self:
        return cls(row_id, None, None, failure, last(output))

    @classmethod
    def of(cls, row: Row, record: Mapping[str, Any], seconds: float | None) -> Self:
        """The answer in a record, under any of the names that a dataset may use."""
        # A column that is merely echoed, such as `text` or `context`, is no part of the answer.
        record = {
            key: value
            for key, value in record.items()
            if row.extra.get(key, ...) != value or _gives_away(key)
        }
        try:
            answer = parse_answer(record)
        except DataError as error:
            return cls.failed(row.id, "the application's answer has the wrong shape", str(error))
        reported = record.get("error")
        if reported and not (answer.response or answer.messages or answer.tool_calls):
            return cls.failed(row.id, "the application reported an error", str(reported))
        if answer == Answer():
            failure = "the application's reply holds no response and no retrieved_contexts"
            return cls.failed(row.id, failure, json.dumps(record, ensure_ascii=False))
        return cls(row.id, answer, seconds)


def request_for(row: Row) -> dict[str, Any]:
    """The row as the application gets it: nothing that gives the answer away."""
    extra = {name: value for name, value in row.extra.items() if not _gives_away(name)}
    own = row.model_dump(include={"id", "user_input", "tags", "group"}, exclude_none=True)
    return extra | own


def last(output: str) -> str:
    """The end of the output. It starts at a whole word, since half of a key would escape redaction."""
    if len(output) > OUTPUT_LIMIT:
        output = re.sub(r"^\S*", "…", output[-OUTPUT_LIMIT:])
    return output.strip().encode(errors="replace").decode()


def _gives_away(column: str) -> bool:
    """For columns that the dataset left unread, such as a second spelling of the reference."""
    return meaning(column) in _ANSWERS or fold(column).startswith(_GOLDEN)
