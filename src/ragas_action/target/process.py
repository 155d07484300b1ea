"""A child process that is sent JSON lines and answers with them, until it is stopped, dead or silent."""

import asyncio
import json
import os
import signal
import subprocess
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, Generic, TypeVar

from ragas_action.embedded_json import objects_in
from ragas_action.errors import TargetError
from ragas_action.target.reply import MAX_REPLY_BYTES, OUTPUT_LIMIT, TOO_LARGE, CallFailed, Interrupted

T = TypeVar("T")
_TICK = 0.01
_SECONDS_TO_FINISH = 2
"""After the end of its input, for flushing its own caches and traces."""
_SECONDS_TO_TERMINATE = 1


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

    def add(self, stdout: bytes) -> None:
        self._line += stdout
        if b"\n" in stdout:
            *whole, self._line = self._line.split(b"\n")
            for line in filter(None, whole):
                taken = [self._take(found) for found in objects_in(line.decode(errors="replace"))]
                if not any(taken):
                    self.keep(line + b"\n")

    def keep(self, printed: bytes | bytearray) -> None:
        self._printed = (self._printed + printed)[-8 * OUTPUT_LIMIT :]


class Process(ABC, Generic[T]):
    """Starts when it is built, on the running event loop. A subclass knows the protocol."""

    def __init__(self, argv: Sequence[str], root: Path, env: Mapping[str, str], timeout: float) -> None:
        pipe = subprocess.PIPE
        # Python holds back what it prints to a pipe, which would look like a hang.
        env = {"PYTHONUNBUFFERED": "1", **env}
        try:
            child = subprocess.Popen(
                argv, cwd=root, env=env, stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True
            )
        except OSError as error:
            fix = "Check that it is a program that this machine can run."
            raise TargetError(f"It cannot be started: {error.strerror}.", where=argv[0], fix=fix) from None
        assert child.stdin and child.stdout and child.stderr
        self.timeout = timeout
        self.output = Output(self.take)
        self.waiting: dict[Hashable, asyncio.Future[T]] = {}
        self.last_progress = time.monotonic()
        self.has_answered = False
        self.is_usable = True
        """False once it takes no more input."""

        self._child, self._stdin = child, child.stdin
        self._unsent = bytearray()
        self._loop = asyncio.get_running_loop()
        self._readers: dict[IO[bytes], Callable[[bytes], None]] = {
            child.stdout: self.output.add,
            child.stderr: self.output.keep,
        }
        for stream in (self._stdin, *self._readers):
            os.set_blocking(stream.fileno(), False)
        for stream in self._readers:
            self._loop.add_reader(stream, self._read, stream)
        self._stop_at = float("inf")
        self._watcher = self._loop.create_task(self._watch())

    @abstractmethod
    def take(self, record: dict[str, Any]) -> bool:
        """Read an object that the process printed. False if it was one of its own prints."""

    @abstractmethod
    def at_work_on(self, key: Hashable) -> bool:
        """Whether a waiting call may be what crashed or hung the process."""

    def tick(self, now: float) -> None:
        """Called many times a second, after all that was printed by `now` has been read."""

    def expect(self, key: Hashable) -> asyncio.Future[T]:
        if not self.waiting:
            self.last_progress = time.monotonic()
        self.waiting[key] = self._loop.create_future()
        return self.waiting[key]

    def send(self, message: Mapping[str, Any]) -> None:
        if not (self._unsent or self._stdin.closed):
            self._loop.add_writer(self._stdin, self._write)
        self._unsent += json.dumps(message).encode() + b"\n"

    def close_input(self) -> None:
        self.is_usable = False
        if not self._unsent:
            self._stdin.close()

    def settle(self, key: Hashable, outcome: T | CallFailed) -> None:
        future = self.waiting.pop(key)
        if future.cancelled():
            return
        if isinstance(outcome, CallFailed):
            future.set_exception(outcome)
        else:
            future.set_result(outcome)

    def give_up(self, failure: str, output: str, *, timed_out: bool = False) -> None:
        """Fail every call that still waits, and end the process."""
        self.is_usable, self._stop_at = False, 0
        attempts = 3 if self.has_answered and not timed_out else 2
        shown = CallFailed(failure, output).output
        blamed = {key for key in self.waiting if self.at_work_on(key)} if self.has_answered else None
        for key in list(self.waiting):
            kind = Interrupted if blamed and key not in blamed else CallFailed
            self.settle(key, kind(failure, shown, attempts=attempts, timed_out=timed_out, ended_process=True))

    async def finish(self) -> None:
        """End its input, wait for what it owes, and give it a moment to exit by itself."""
        self.close_input()
        await asyncio.shield(self._watcher)

    async def kill(self) -> None:
        self.give_up("the application was stopped", "")
        await asyncio.shield(self._watcher)

    async def _watch(self) -> None:
        try:
            while time.monotonic() < self._stop_at:
                await asyncio.sleep(_TICK)
                self._check()
                if not (self.is_usable or self.waiting):
                    self._stop_at = min(self._stop_at, time.monotonic() + _SECONDS_TO_FINISH)
            self._signal(signal.SIGTERM)
            deadline = time.monotonic() + _SECONDS_TO_TERMINATE
            while self._child.poll() is None and time.monotonic() < deadline:
                await asyncio.sleep(_TICK)
        finally:
            self._signal(signal.SIGKILL)
            self._child.wait()
            self._close_pipes()
            self.give_up("the application was stopped", "")

    def _check(self) -> None:
        # Both are known before the pipes are read, so that no answer already written is overlooked.
        now, exit_code = time.monotonic(), self._child.poll()
        has_printed = any([self._read(stream) for stream in list(self._readers)])  # noqa: C419
        self.tick(now)
        if self.output.line_size > MAX_REPLY_BYTES:
            self.give_up(TOO_LARGE, "")
        elif exit_code is not None and not has_printed:
            self.output.add(b"\n")
            ending = (
                f"was killed by signal {-exit_code}" if exit_code < 0 else f"exited with code {exit_code}"
            )
            self.give_up(f"the application {ending} before answering", self.output.printed)
        elif self.waiting and now - self.last_progress > self.timeout:
            self.output.add(b"\n")
            failure = f"the application gave no answer for {self.timeout:g} s (target.timeout)"
            self.give_up(failure, self.output.printed, timed_out=True)

    def _read(self, stream: IO[bytes]) -> bool:
        try:
            data = os.read(stream.fileno(), 1 << 20)
        except BlockingIOError:
            return False
        if data:
            self._readers[stream](data)
        else:
            self._loop.remove_reader(stream)
        return bool(data)

    def _write(self) -> None:
        try:
            del self._unsent[: os.write(self._stdin.fileno(), self._unsent[: 1 << 16])]
        except BlockingIOError:
            return
        except BrokenPipeError:  # it has stopped reading; its answers, or its exit, say the rest
            self._unsent.clear()
        if not self._unsent:
            self._loop.remove_writer(self._stdin)
            if not self.is_usable:
                self._stdin.close()

    def _close_pipes(self) -> None:
        if not self._stdin.closed:
            self._loop.remove_writer(self._stdin)
            self._stdin.close()
        for stream in self._readers:
            self._loop.remove_reader(stream)
            stream.close()

    def _signal(self, number: int) -> None:
        """To the process and all that it started."""
        with suppress(ProcessLookupError, PermissionError):  # macOS gives the latter for a group of zombies
            os.killpg(self._child.pid, number)


P = TypeVar("P", bound=Process[Any])


class KeptAlive(Generic[P]):
    """A process that starts when it is first needed, and again after it has ended. Never two at once."""

    def __init__(self, start: Callable[[], P]) -> None:
        self._start = start
        self._process: P | None = None

    async def get(self) -> P:
        while (process := self._process) is None or not process.is_usable:
            if process:
                await process.finish()
            if self._process is process:
                self._process = self._start()
        return process

    async def stop(self, *, kill: bool = False) -> None:
        if self._process:
            await (self._process.kill() if kill else self._process.finish())
