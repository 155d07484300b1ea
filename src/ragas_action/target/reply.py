"""What comes back from the application: an answer, or the reason why there is none."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ragas_action.dataset import parse_answer
from ragas_action.dataset.column_names import fold
from ragas_action.errors import DataError
from ragas_action.rows import Answer

OUTPUT_LIMIT = 4000
MAX_REPLY_BYTES = 64 << 20
TOO_LARGE = "the application's reply is past the limit of 64 MiB"
ATTEMPTS = 4
_ERROR_MEMBERS = {"error", "errors", "errormessage", "errormsg", "exception"}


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
    """Every model call behind the answer came from the baseline's recording, so it is no new sample."""


class CallFailed(Exception):
    """One call gave no answer. `attempts` is how many a row gets when it fails in this way."""

    def __init__(
        self,
        failure: str,
        output: str = "",
        *,
        attempts: int = ATTEMPTS,
        timed_out: bool = False,
        ended_process: bool = False,
    ) -> None:
        super().__init__(failure)
        self.failure, self.output = failure, last(output)
        self.attempts, self.timed_out, self.ended_process = attempts, timed_out, ended_process


class Interrupted(CallFailed):
    """The process ended while the call waited its turn, so the row is not to blame."""


def read_answer(record: Mapping[str, Any], request: Mapping[str, Any]) -> Answer:
    """The answer in a record, under any of the names that a dataset may use."""
    # A column that is merely echoed, such as `text` or `context`, is no part of the answer.
    record = {key: value for key, value in record.items() if request.get(key, ...) != value}
    match record:
        case {"done": bool(), "context": [int(), *_]}:  # Ollama's context is token ids, not passages
            del record["context"]
    try:
        answer = parse_answer(record)
    except DataError as error:
        raise CallFailed("the application's answer has the wrong shape", str(error)) from None
    reported = error_in(record)
    if reported and not (answer.response or answer.messages or answer.tool_calls):
        raise CallFailed("the application reported an error", str(reported))
    if not answer.has_output:
        failure = "the application's reply holds no response and no retrieved_contexts"
        raise CallFailed(failure, json.dumps(record, ensure_ascii=False))
    return answer


def error_in(record: Mapping[str, Any]) -> Any:
    """What a reply, or an event of a stream, says of its own failure. None if it states none."""
    match record:
        case {"status": "error" | "failed"} | {"success": False}:
            return record
        case {"code": int(code)} | {"status": int(code)} if 400 <= code < 600:
            return record
    return next((value for key, value in record.items() if value and fold(key) in _ERROR_MEMBERS), None)


def last(output: str) -> str:
    """The end of the output. It starts at a whole word, since half of a key would escape redaction."""
    if len(output) > OUTPUT_LIMIT:
        output = re.sub(r"^\S*", "…", output[-OUTPUT_LIMIT:])
    return output.strip().encode(errors="replace").decode()
