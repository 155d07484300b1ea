"""A child process that is sent JSON lines and answers with them, until it is stopped, dead or silent."""

import asyncio
import json
import math
import os
import signal
import time
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Callable, Hashable, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any, Generic, TypeVar, cast

from ragas_action.errors import TargetError
from ragas_action.plumbing.embedded_json import objects_in
from ragas_action.target.reply import MAX_REPLY_BYTES, OUTPUT_LIMIT, TOO_LARGE, CallFailed, Interrupted

T = TypeVar("T")
_STDIN, _STDOUT = 0, 1
_TICK = 0.01
"""Seconds between two looks at the clocks."""
_SECONDS_TO_FINISH = 2
"""After the end of its input, for flushing its own caches and traces."""
_SECONDS_TO_TERMINATE = 1
_GUARD = f'read _; kill -s TERM -- "-$0"; sleep {_SECONDS_TO_TERMINATE}; kill -s KILL -- "-$0"'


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


class Process(asyncio.SubprocessProtocol, ABC, Generic[T]):
    """Starts when it is built, on the running event loop. A subclass knows the protocol.

    If the program cannot be started, the calls that wait for it raise TargetError.
    """

    def __init__(self, argv: Sequence[str], root: Path, env: Mapping[str, str], timeout: float) -> None:
        self.timeout = timeout
        self.output = Output(self.take)
        self.waiting: dict[Hashable, asyncio.Future[T]] = {}
        self.last_progress = time.monotonic()
        self.has_answered = False
        self.is_usable = True
        """False once it takes no more input."""

        self._stdin: asyncio.WriteTransport | None = None
        self._unsent = bytearray()
        """What was sent before the process had started."""
        self._exited = asyncio.Event()
        self._last_print = 0.0
        self._stop_at = math.inf
        self._life = asyncio.create_task(self._live(argv, root, env))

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
        self.waiting[key] = asyncio.Future()
        return self.waiting[key]

    def send(self, message: Mapping[str, Any]) -> None:
        line = json.dumps(message).encode() + b"\n"
        if self._stdin is None:
            self._unsent += line
        elif not self._stdin.is_closing():  # if it has stopped reading, its answers or its exit say the rest
            self._stdin.write(line)

    def close_input(self) -> None:
        self.is_usable = False
        if self._stdin:
            self._stdin.close()

    def settle(self, key: Hashable, outcome: T | Exception) -> None:
        future = self.waiting.pop(key)
        if future.cancelled():
            return
        if isinstance(outcome, Exception):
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
        await asyncio.shield(self._life)

    async def kill(self) -> None:
        self.give_up("the application was stopped", "")
        await asyncio.shield(self._life)

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        self._last_print = time.monotonic()
        if fd == _STDOUT:
            self.output.add(data)
        else:
            self.output.keep(data)

    def process_exited(self) -> None:
        self._exited.set()

    async def _live(self, argv: Sequence[str], root: Path, env: Mapping[str, str]) -> None:
        """Start the process, watch it, and leave nothing of it running."""
        # Python holds back what it prints to a pipe, which would look like a hang.
        env = {"PYTHONUNBUFFERED": "1", **env}
        try:
            child, _ = await asyncio.get_running_loop().subprocess_exec(
                lambda: self, *argv, cwd=root, env=env, start_new_session=True
            )
        except OSError as error:
            what = f"It cannot be started: {error.strerror}."
            fix = "Check that it is a program that this machine can run."
            self.is_usable = False
            for key in list(self.waiting):
                self.settle(key, TargetError(what, where=argv[0], fix=fix))
            return
        try:
            async with _ended_with_us(child):
                self._stdin = cast(asyncio.WriteTransport, child.get_pipe_transport(_STDIN))
                self._stdin.write(self._unsent)
                self._unsent.clear()
                if not self.is_usable:
                    self._stdin.close()
                while time.monotonic() < self._stop_at:
                    await self._watch(child)
                _signal(child, signal.SIGTERM)
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._exited.wait(), _SECONDS_TO_TERMINATE)
        finally:
            _signal(child, signal.SIGKILL)
            await self._exited.wait()
            child.close()
            self.give_up("the application was stopped", "")

    async def _watch(self, child: asyncio.SubprocessTransport) -> None:
        """Wait for one tick, and give up if the process had by then exited, hung or printed too much."""
        # Both are noted before the pause, in which the loop reads every answer that was already written.
        now, exit_code = time.monotonic(), child.get_returncode()
        await asyncio.sleep(_TICK)
        self.tick(now)
        if self.output.line_size > MAX_REPLY_BYTES:
            self.give_up(TOO_LARGE, "")
        elif exit_code is not None and self._last_print < now:
            self.output.add(b"\n")
            ending = (
                f"was killed by signal {-exit_code}" if exit_code < 0 else f"exited with code {exit_code}"
            )
            self.give_up(f"the application {ending} before answering", self.output.printed)
        elif self.waiting and now - self.last_progress > self.timeout:
            self.output.add(b"\n")
            failure = f"the application gave no answer for {self.timeout:g} s (target.timeout)"
            self.give_up(failure, self.output.printed, timed_out=True)
        if not (self.is_usable or self.waiting):
            self._stop_at = min(self._stop_at, time.monotonic() + _SECONDS_TO_FINISH)


@asynccontextmanager
async def _ended_with_us(child: asyncio.SubprocessTransport) -> AsyncIterator[None]:
    """End the child and all that it started if we are killed, so that it stops calling its model.

    No code of ours runs after SIGKILL. But the system then closes our pipes, and a shell waits for that.
    """
    guard = await asyncio.create_subprocess_exec(
        *("/bin/sh", "-c", _GUARD, str(child.get_pid())),
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.DEVNULL,
        stderr=asyncio.subprocess.DEVNULL,
        env={"PATH": os.defpath},
        start_new_session=True,
    )
    try:
        yield
    finally:
        with suppress(ProcessLookupError):
            guard.kill()
        await guard.wait()


def _signal(child: asyncio.SubprocessTransport, number: int) -> None:
    """Send a signal to the process and to all that it started."""
    with suppress(ProcessLookupError, PermissionError):  # macOS gives the latter for a group of zombies
        os.killpg(child.get_pid(), number)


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
