"""The `command` target: a shell command that reads rows and writes answers."""

import re
import shutil
import subprocess
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ragas_action.config.target import TargetSettings
from ragas_action.errors import TargetError
from ragas_action.rows import Row
from ragas_action.target.reply import Reply
from ragas_action.target.subprocess import Ledger, Output, Program

_PLAIN_PROGRAM = re.compile(r"\s*([\w./-]+)(?:[ \t]+(?![ \t(])|\s*$)")
_NO_JSON_LINE = re.compile(r"""^(?:\{'id':| +"id":)""", re.MULTILINE)  # a printed dict, or indented JSON
_LOG_KEYS = {"level", "levelname", "log.level", "severity", "logger", "msg", "event"}


def prepare(settings: TargetSettings, root: Path, env: Mapping[str, str]) -> Program:
    assert settings.command
    shell = shutil.which("bash", path=env.get("PATH", "")) or "/bin/sh"
    if program := _PLAIN_PROGRAM.match(settings.command):
        lookup = [shell, "-c", 'command -v -- "$0"', program[1]]
        if subprocess.run(lookup, cwd=root, env=env, capture_output=True).returncode:
            raise TargetError(
                f"There is no program '{program[1]}' to run.",
                where="target.command",
                fix="Install it in an earlier step. Paths start at the config; a script must be executable.",
            )
    return Program([shell, "-c", settings.command], root, env, settings.timeout, CommandLedger)


class CommandLedger(Ledger):
    """Tells answers from logs. A command does not say when it starts on a row, so no single row expires."""

    def __init__(self, rows: Sequence[Row], timeout: float) -> None:
        super().__init__(rows, timeout)
        self._places = {row.id: place for place, row in enumerate(rows)}
        self._last_place = -1
        self._in_order = True
        self._held: dict[str, Reply] = {}
        """Replies without a response. They may be logs, so they count only if nothing better follows."""
        self._responds = False
        self._hint = ""
        """Why something that looked like an answer was passed over."""

    def take(self, record: dict[str, Any]) -> bool:
        row = self.waiting.get(_id_of(record))
        if row is None:
            if "response" in record and _id_of(record) not in self._places:
                self._hint = ", and wrote an answer that has no row's id"
            return False
        if logged := _LOG_KEYS.intersection(record).difference(row.extra):
            if "response" in record:
                self._hint = f", and wrote an answer whose key `{min(logged)}` marks it as a log"
            return False
        now = time.monotonic()
        reply = Reply.of(row, record, self._seconds(record, now))
        answer = reply.answer
        final = answer is not None and (answer.response is not None or answer.messages is not None)
        if final or row.id not in self._held:
            self.last_progress = now
        if final:
            self._responds = True
            self._held.pop(row.id, None)
            self.settle(reply)
        elif answer or not (row.id in self._held and self._held[row.id].answer):
            self._held[row.id] = reply
        return answer is not None

    def expire(self, now: float, output: Output) -> None:
        pass

    def give_up(self, failure: str, output: str) -> None:
        for reply in self._held.values():
            # From an application that gives responses, passages alone were a log on the way to one.
            if not (self._responds and reply.answer and reply.answer.tool_calls is None):
                self.settle(reply)
        if not (self._hint or self._responds) and _NO_JSON_LINE.search(output):
            self._hint = ", and wrote an answer that is not JSON on one line"
        super().give_up(failure + self._hint, output)

    def _seconds(self, record: Mapping[str, Any], now: float) -> float | None:
        """Its own figure; else, while it works through the rows in order, the time since the last one."""
        place = self._places[_id_of(record)]
        self._in_order &= place - self._last_place in (0, 1)
        self._last_place = place
        own = record.get("seconds")
        if (
            isinstance(own, int | float)
            and 0 <= own < 1e9
            and "seconds" not in self.waiting[_id_of(record)].extra
        ):
            return float(own)
        return now - self.last_progress if self._in_order else None


def _id_of(record: Mapping[str, Any]) -> str:
    """The id as text, also where the application turned it into a number."""
    value = record.get("id", "")
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)
