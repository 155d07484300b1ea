"""The `command` target: a shell command that reads rows and writes answers."""

import asyncio
import re
import shutil
import subprocess
from collections import defaultdict, deque
from collections.abc import Hashable, Mapping, Sequence
from pathlib import Path
from typing import Any

from ragas_action.config.target import TargetSettings
from ragas_action.errors import TargetError
from ragas_action.rows import Row
from ragas_action.target.base import Payload, Target
from ragas_action.target.process import KeptAlive, Process
from ragas_action.target.reply import CallFailed, Reply, read_answer

_PLAIN_PROGRAM = re.compile(r"\s*([\w./-]+)(?:[ \t]+(?![ \t(])|\s*$)")
_NO_JSON_LINE = re.compile(r"""^(?:\{'id':| +"id":)""", re.MULTILINE)  # a printed dict, or indented JSON
_LOG_KEYS = {"level", "levelname", "log.level", "severity", "logger", "msg", "event"}
_SECONDS_OF_DOUBT = 10
_MOST_SECONDS = 1e9
"""A larger `seconds` is a timestamp."""


class CommandProcess(Process[Reply]):
    """A running command, whose output is sorted into answers and logs. Its rows share one timeout."""

    def __init__(
        self,
        argv: Sequence[str],
        root: Path,
        env: Mapping[str, str],
        settings: TargetSettings,
        responded: asyncio.Event,
    ) -> None:
        """`responded` is set by the first response, from this process or one before it."""
        super().__init__(argv, root, env, settings.timeout)
        self._line_by_line, self._responded = settings.line_by_line, responded
        self._sent: dict[str, Payload] = {}
        self._held: dict[str, Reply | CallFailed] = {}
        """Replies without a response. They may be logs, so they count only if nothing better follows."""
        self._in_order = True
        self._due: deque[str] = deque()
        self._hint = ""
        """Why something that looked like an answer was ignored."""

    async def call(self, payload: Payload) -> Reply:
        self._sent[payload["id"]] = payload
        self._due.append(payload["id"])
        answered = self.expect(payload["id"])
        self.send(payload)
        return await answered

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        super().connection_made(transport)
        if not self._line_by_line:
            self.close_input()  # its batch is the rows that were asked while it started

    def take(self, record: dict[str, Any]) -> bool:
        row_id = _id_of(record)
        if row_id not in self.waiting:
            if "response" in record and row_id not in self._sent:
                self._hint = ", and wrote an answer that has no row's id"
            return False
        payload = self._sent[row_id]
        if logged := _LOG_KEYS.intersection(record).difference(payload):
            if "response" in record:
                self._hint = f", and wrote an answer whose key `{min(logged)}` marks it as a log"
            return False
        seconds = self._seconds(row_id, None if "seconds" in payload else record.pop("seconds", None))
        try:
            answer = read_answer(record, payload)
        except CallFailed as failed:
            is_final = self._line_by_line and bool(record.get("error") or "response" in record)
            self._enter(row_id, failed, is_final)
            return False
        responds = answer.response is not None or answer.messages is not None
        if responds:
            self._responded.set()
        self._enter(row_id, Reply(row_id, answer, seconds), responds or self._line_by_line)
        return True

    def at_work_on(self, key: Hashable) -> bool:
        return key == next(iter(self.waiting))

    def give_up(self, failure: str, output: str, *, timed_out: bool = False) -> None:
        held, self._held = self._held, {}
        for row_id, reply in held.items():
            # From an application that gives responses, passages alone were a log on the way to one.
            is_log = isinstance(reply, Reply) and reply.answer and reply.answer.tool_calls is None
            if isinstance(reply, CallFailed) and self._line_by_line and not self._responded.is_set():
                reply.attempts = 1  # it has never answered, and each attempt would wait as long
            if not (is_log and self._responded.is_set()):
                self.settle(row_id, reply)
        if not (self._hint or self.has_answered):
            if _NO_JSON_LINE.search(output):
                self._hint = ", and wrote an answer that is not JSON on one line"
            elif timed_out and self._line_by_line:
                self._hint = "; with `line_by_line` it must answer and flush each line before it reads on"
        super().give_up(failure + self._hint, output, timed_out=timed_out)

    def _enter(self, row_id: str, outcome: Reply | CallFailed, is_final: bool) -> None:
        if is_final:
            self.has_answered = True
            self._held.pop(row_id, None)
            self.settle(row_id, outcome)
        elif row_id not in self._held:
            self._held[row_id] = outcome
            self.restart_clock()
            if len(self._held) == len(self.waiting):
                self.loop.call_later(_SECONDS_OF_DOUBT, self._end_doubt)
        elif isinstance(outcome, Reply) or isinstance(self._held[row_id], CallFailed):
            self._held[row_id] = outcome

    def _end_doubt(self) -> None:
        """If it has printed only logs, or answers in the wrong shape, end its input to see which."""
        if not self.has_answered:
            self.close_input()

    def _seconds(self, row_id: str, own: Any) -> float | None:
        """A row's latency: its `own` figure, or the time since the last answer while they come in order."""
        if row_id not in self._held and row_id != self._due.popleft():
            self._in_order = False
        if isinstance(own, int | float) and 0 <= own < _MOST_SECONDS:
            return float(own)
        # The time to the first answer holds the start-up.
        is_warm = self.has_answered or any(other != row_id for other in self._held)
        return self.loop.time() - self.last_progress if self._in_order and is_warm else None


class CommandTarget(Target):
    def __init__(self, settings: TargetSettings, root: Path, env: Mapping[str, str]) -> None:
        assert settings.command
        argv = [_shell_for(settings.command, root, env), "-c", settings.command]
        self.stays_alive = settings.line_by_line
        responded = asyncio.Event()
        self._process = KeptAlive(lambda: CommandProcess(argv, root, env, settings, responded))
        self._one_at_a_time: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        """An answer names only its row, so a row's samples cannot be asked at once."""

    def expect(self, rows: Sequence[Row]) -> None:
        turns = {row.id: row.conversation_id for row in rows if row.conversation_id}
        if not self.stays_alive and len(set(turns.values())) < len(turns):
            self.history_note = (
                "The command was started again for each turn of a conversation, so it must read `history`. "
                "If it remembers them itself, set `target.line_by_line: true`."
            )

    async def call(self, row: Row, payload: Payload) -> Reply:
        async with self._one_at_a_time[row.id]:
            return await (await self._process.get()).call(payload)

    async def stop(self, *, kill: bool = False) -> None:
        await self._process.stop(kill=kill)


def _shell_for(command: str, root: Path, env: Mapping[str, str]) -> str:
    shell = shutil.which("bash", path=env.get("PATH", "")) or "/bin/sh"
    if program := _PLAIN_PROGRAM.match(command):
        lookup = [shell, "-c", 'command -v -- "$0"', program[1]]
        if subprocess.run(lookup, cwd=root, env=env, capture_output=True).returncode:
            raise TargetError(
                f"There is no program '{program[1]}' to run.",
                where="target.command",
                fix="Install it in an earlier step. Paths start at the config; a script must be executable.",
            )
    return shell


def _id_of(record: Mapping[str, Any]) -> str:
    """The id as text, also where the application turned it into a number."""
    value = record.get("id", "")
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)
