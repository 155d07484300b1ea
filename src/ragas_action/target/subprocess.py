"""Runs a program that answers JSON lines, until it is done, dead or silent."""

import json
import os
import re
import selectors
import signal
import subprocess
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from threading import Event
from typing import Any

from ragas_action.errors import TargetError
from ragas_action.rows import Row
from ragas_action.target.reply import MAX_REPLY_BYTES, OUTPUT_LIMIT, TOO_LARGE, Reply, request_for

_OBJECT = re.compile(r'\{\s*"')
_MOST_FALSE_STARTS = 100  # each costs a pass over the line
_DECODER = json.JSONDecoder(strict=False)


def objects_in(line: str) -> Iterator[dict[str, Any]]:
    """Each outermost JSON object of a line, whatever was printed before, between or after them."""
    position = false_starts = 0
    while false_starts < _MOST_FALSE_STARTS and (start := _OBJECT.search(line, position)):
        try:
            found, position = _DECODER.raw_decode(line, start.start())
        except (ValueError, RecursionError):
            position, false_starts = start.start() + 1, false_starts + 1
        else:
            yield found


class Output:
    """Hands on the objects of stdout, and keeps the end of all else that was printed."""

    def __init__(self, take: Callable[[dict[str, Any]], bool]) -> None:
        """`take` says whether an object belonged to the protocol."""
        self._take = take
        self._line = bytearray()
        self._printed = b""

    @property
    def line_size(self) -> int:
        return len(self._line)

    @property
    def printed(self) -> str:
        return (self._printed + self._line[-4 * OUTPUT_LIMIT :]).decode(errors="replace")

    def add(self, stdout: bytes, stderr: bytes = b"") -> None:
        self._line += stdout
        if b"\n" in stdout:
            *whole, self._line = self._line.split(b"\n")
            for line in filter(None, whole):
                taken = [self._take(found) for found in objects_in(line.decode(errors="replace"))]
                if not any(taken):
                    self._keep(line + b"\n")
        self._keep(stderr)

    def _keep(self, printed: bytes | bytearray) -> None:
        self._printed = (self._printed + printed)[-8 * OUTPUT_LIMIT :]


class Ledger(ABC):
    def __init__(self, rows: Sequence[Row], timeout: float) -> None:
        self.waiting = {row.id: row for row in rows}
        self.timeout = timeout
        self.last_progress = time.monotonic()
        self.gave_up = False
        self._settled: list[Reply] = []

    @abstractmethod
    def take(self, record: dict[str, Any]) -> bool:
        """Enter an object that the program printed. False if it was one of its own prints."""

    @abstractmethod
    def expire(self, now: float, output: Output) -> None:
        """Fail the single rows that are known to have run out of time."""

    def give_up(self, failure: str, output: str) -> None:
        """Fail every row that still waits, in the dataset's order."""
        self.gave_up = True
        shared = Reply.failed("", failure, output)
        for row_id in list(self.waiting):
            self.settle(replace(shared, id=row_id))

    def settle(self, reply: Reply) -> None:
        del self.waiting[reply.id]
        self._settled.append(reply)

    def settled(self) -> list[Reply]:
        """The replies since the last call."""
        replies, self._settled = self._settled, []
        return replies


_CHUNK = 1 << 16
_SECONDS_TO_END = 1


class Process:
    def __init__(
        self, argv: Sequence[str], root: Path, env: Mapping[str, str], lines: Iterator[bytes]
    ) -> None:
        pipe = subprocess.PIPE
        try:
            self._child = subprocess.Popen(
                argv, cwd=root, env=env, stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True
            )
        except OSError as error:
            fix = "Check that it is a program that this machine can run."
            raise TargetError(f"It cannot be started: {error.strerror}.", where=argv[0], fix=fix) from None
        assert self._child.stdin and self._child.stdout and self._child.stderr
        self._stdin, self._stdout, self._stderr = self._child.stdin, self._child.stdout, self._child.stderr
        self._lines = lines
        self._unsent = memoryview(b"")
        self._selector = selectors.DefaultSelector()
        for stream in (self._stdin, self._stdout, self._stderr):
            os.set_blocking(stream.fileno(), False)
            self._selector.register(
                stream, selectors.EVENT_WRITE if stream is self._stdin else selectors.EVENT_READ
            )

    @property
    def exit_code(self) -> int | None:
        return self._child.poll()

    def exchange(self, seconds: float) -> tuple[bytes, bytes]:
        """Wait that long for a pipe, send what fits, and return what stdout and stderr held."""
        read = {self._stdout.fileno(): b"", self._stderr.fileno(): b""}
        for key, _ in self._selector.select(seconds):
            if key.fileobj is self._stdin:
                self._feed()
                continue
            read[key.fd] = os.read(key.fd, _CHUNK * 16)
            if not read[key.fd]:
                self._selector.unregister(key.fileobj)
        return read[self._stdout.fileno()], read[self._stderr.fileno()]

    def end(self) -> None:
        """End it and all that it started: by request, then by force."""
        self._signal(signal.SIGTERM)
        with suppress(subprocess.TimeoutExpired):
            self._child.wait(_SECONDS_TO_END)
        self._signal(signal.SIGKILL)
        self._child.wait()
        for resource in (self._selector, self._stdin, self._stdout, self._stderr):
            resource.close()

    def _feed(self) -> None:
        self._unsent = self._unsent or self._next_batch()
        with suppress(BrokenPipeError):  # it has stopped reading; its answers, or its exit, say the rest
            if self._unsent:
                self._unsent = self._unsent[os.write(self._stdin.fileno(), self._unsent) :]
                return
        self._selector.unregister(self._stdin)
        self._stdin.close()

    def _next_batch(self) -> memoryview:
        batch = bytearray()
        while len(batch) < _CHUNK and (line := next(self._lines, None)):
            batch += line
        return memoryview(batch)

    def _signal(self, number: int) -> None:
        with suppress(ProcessLookupError, PermissionError):  # macOS gives the latter for a group of zombies
            os.killpg(self._child.pid, number)


_TICK = 0.02
_SECONDS_TO_FINISH = 2
"""After its last answer, for flushing its own caches and traces."""


@dataclass(frozen=True)
class Program:
    argv: Sequence[str]
    root: Path
    env: Mapping[str, str]
    timeout: float
    ledger: type[Ledger]

    def replies(self, rows: Sequence[Row], stop: Event) -> Iterator[Reply]:
        lines = (json.dumps(request_for(row)).encode() + b"\n" for row in rows)
        # Python holds back what it prints to a pipe, which would look like a hang.
        process = Process(self.argv, self.root, {"PYTHONUNBUFFERED": "1", **self.env}, lines)
        ledger = self.ledger(rows, self.timeout)
        output = Output(ledger.take)
        try:
            while ledger.waiting and not stop.is_set():
                self._listen(process, ledger, output)
                yield from ledger.settled()
            deadline = time.monotonic() + _SECONDS_TO_FINISH
            while process.exit_code is None and not (ledger.gave_up or stop.is_set()):
                process.exchange(_TICK)
                if time.monotonic() > deadline:
                    break
        finally:
            process.end()

    def _listen(self, process: Process, ledger: Ledger, output: Output) -> None:
        # Both are read before the pipes are, so that no verdict passes over an answer already written.
        now, exit_code = time.monotonic(), process.exit_code
        stdout, stderr = process.exchange(_TICK if exit_code is None else 0)
        output.add(stdout, stderr)
        ledger.expire(now, output)
        if output.line_size > MAX_REPLY_BYTES:
            ledger.give_up(TOO_LARGE, "")
        elif exit_code is not None and not (stdout or stderr):
            output.add(b"\n")
            ledger.give_up(f"the application {_ending(exit_code)} before answering", output.printed)
        elif now - ledger.last_progress > self.timeout:
            output.add(b"\n")
            failure = f"the application gave no answer for {self.timeout:g} s (target.timeout)"
            ledger.give_up(failure, output.printed)


def _ending(exit_code: int) -> str:
    return f"was killed by signal {-exit_code}" if exit_code < 0 else f"exited with code {exit_code}"
