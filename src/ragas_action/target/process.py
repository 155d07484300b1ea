"""A child process that is sent JSON lines and answers with them, until it is stopped, dead or silent."""

import asyncio
import json
import os
import signal
import subprocess
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Generic, TypeVar, cast

from ragas_action.errors import TargetError
from ragas_action.plumbing.embedded_json import objects_in
from ragas_action.target.reply import MAX_REPLY_BYTES, OUTPUT_LIMIT, TOO_LARGE, CallFailed, Interrupted, last

T = TypeVar("T")
_STDIN, _STDOUT = 0, 1
_KEPT_BYTES = 8 * OUTPUT_LIMIT
"""More than the characters that are shown can take up."""
_SECONDS_TO_DRAIN = 0.2
"""After its exit, for the rest of its output, if a process that it started holds the pipes open."""
_SECONDS_TO_FINISH = 2
"""After the end of its input, for flushing its own caches and traces."""
_SECONDS_TO_TERMINATE = 1
_GUARD = f'read _; kill -s TERM -- "-$0"; sleep {_SECONDS_TO_TERMINATE}; kill -s KILL -- "-$0"'


class Output:
    """Hands on the objects of stdout, and keeps the end of all else that was printed."""

    def __init__(self, take: Callable[[dict[str, Any]], bool]) -> None:
        """`take` says whether an object belonged to the protocol."""
        self._take = take
        self._printed = b""
        self.open_line = bytearray()

    @property
    def printed(self) -> str:
        return self._printed.decode(errors="replace")

    def add(self, stdout: bytes) -> None:
        self.open_line += stdout
        if b"\n" in stdout:
            *whole, self.open_line = self.open_line.split(b"\n")
            for line in filter(None, whole):
                taken = [self._take(found) for found in objects_in(line.decode(errors="replace"))]
                if not any(taken):
                    self.keep(line + b"\n")

    def keep(self, printed: bytes | bytearray) -> None:
        self._printed = (self._printed + printed)[-_KEPT_BYTES:]


class Process(asyncio.SubprocessProtocol, ABC, Generic[T]):
    """Starts when it is built, on the running event loop. A subclass knows the protocol.

    If the program cannot be started, the calls that wait for it raise TargetError.
    """

    def __init__(self, argv: Sequence[str], root: Path, env: Mapping[str, str], timeout: float) -> None:
        self.loop, self.timeout = asyncio.get_running_loop(), timeout
        self.output = Output(self.take)
        self.waiting: dict[Hashable, asyncio.Future[T]] = {}
        self.last_progress = self.loop.time()
        self.has_answered = False
        self.is_usable = True
        """False once it takes no more input."""
        self._stdin: asyncio.WriteTransport | None = None
        self._unsent = bytearray()
        self._alarm: asyncio.TimerHandle | None = None
        self._is_over, self._has_exited = asyncio.Event(), asyncio.Event()
        self._life = asyncio.create_task(self._live(argv, root, env))

    @abstractmethod
    def take(self, record: dict[str, Any]) -> bool:
        """Read an object that the process printed. False if it was one of its own prints."""

    @abstractmethod
    def at_work_on(self, key: Hashable) -> bool:
        """Whether a waiting call may be what crashed or hung the process."""

    def expect(self, key: Hashable) -> asyncio.Future[T]:
        self.waiting[key] = asyncio.Future()
        if len(self.waiting) == 1:
            self.restart_clock()
        return self.waiting[key]

    def settle(self, key: Hashable, outcome: T | Exception) -> None:
        future = self.waiting.pop(key)
        self.restart_clock()
        if future.cancelled():
            return
        if isinstance(outcome, Exception):
            future.set_exception(outcome)
        else:
            future.set_result(outcome)

    def restart_clock(self) -> None:
        """Give the process `timeout` for its next answer, or a moment to exit if it will never owe one."""
        self.last_progress = self.loop.time()
        if self._alarm:
            self._alarm.cancel()
        if self.waiting:
            self._alarm = self.loop.call_later(self.timeout, self._time_out)
        elif not self.is_usable:
            self._alarm = self.loop.call_later(_SECONDS_TO_FINISH, self._is_over.set)

    def send(self, message: Mapping[str, Any]) -> None:
        if not self._unsent:  # what is sent in one turn of the loop goes in one write
            self.loop.call_soon(self._flush)
        self._unsent += json.dumps(message).encode() + b"\n"

    def close_input(self) -> None:
        if self.is_usable:
            self.is_usable = False
            self._flush()
            if not self.waiting:
                self.restart_clock()

    def give_up(self, failure: str, output: str, *, timed_out: bool = False) -> None:
        """Fail every call that still waits, and end the process."""
        self.is_usable = False
        self._is_over.set()
        attempts = 3 if self.has_answered and not timed_out else 2
        shown = last(output)
        blamed = {key for key in self.waiting if self.has_answered and self.at_work_on(key)}
        for key in list(self.waiting):
            kind = Interrupted if blamed and key not in blamed else CallFailed
            self.settle(key, kind(failure, shown, attempts=attempts, timed_out=timed_out, ended_process=True))

    async def finish(self) -> None:
        """End its input, wait for what it owes, and give it a moment to exit by itself."""
        self.close_input()
        await asyncio.shield(self._life)

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._child = cast(asyncio.SubprocessTransport, transport)

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        if fd == _STDOUT:
            self.output.add(data)
        else:
            self.output.keep(data)
        if len(self.output.open_line) > MAX_REPLY_BYTES:
            self.give_up(TOO_LARGE, "")

    def process_exited(self) -> None:
        self._has_exited.set()
        self.loop.call_later(_SECONDS_TO_DRAIN, self.connection_lost, None)

    def connection_lost(self, exc: Exception | None) -> None:
        """Called when the process has exited and all its output has been read."""
        code = self._child.get_returncode() or 0
        ending = f"was killed by signal {-code}" if code < 0 else f"exited with code {code}"
        self.output.add(b"\n")  # its last line may lack one
        self.give_up(f"the application {ending} before answering", self.output.printed)

    def _time_out(self) -> None:
        self.output.add(b"\n")
        failure = f"the application gave no answer for {self.timeout:g} s (target.timeout)"
        self.give_up(failure, self.output.printed, timed_out=True)

    def _flush(self) -> None:
        """Write what was sent, once the process has started. If it has stopped reading, its exit says why."""
        if self._stdin and not self._stdin.is_closing():
            self._stdin.write(bytes(self._unsent))
            self._unsent.clear()
            if not self.is_usable:
                self._stdin.close()

    async def _live(self, argv: Sequence[str], root: Path, env: Mapping[str, str]) -> None:
        """Start the process, wait until it is no longer wanted, and leave nothing of it running."""
        # Python holds back what it prints to a pipe, which would look like a hang.
        env = {"PYTHONUNBUFFERED": "1", **env}
        try:
            await self.loop.subprocess_exec(lambda: self, *argv, cwd=root, env=env, start_new_session=True)
        except OSError as error:
            what = f"It cannot be started: {error.strerror}."
            fix = "Check that it is a program that this machine can run."
            self.is_usable = False
            for key in list(self.waiting):
                self.settle(key, TargetError(what, where=argv[0], fix=fix))
            return
        with _guard_of(self._child.get_pid()) as guard:
            try:
                self._stdin = cast(asyncio.WriteTransport, self._child.get_pipe_transport(_STDIN))
                self._flush()
                await self._is_over.wait()
                self._signal(signal.SIGTERM)
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._has_exited.wait(), _SECONDS_TO_TERMINATE)
            finally:
                self._signal(signal.SIGKILL)
                guard.kill()
                await self._has_exited.wait()
                self._child.close()

    def _signal(self, number: int) -> None:
        """Send a signal to the process and to all that it started."""
        with suppress(ProcessLookupError, PermissionError):  # macOS gives the latter for a group of zombies
            os.killpg(self._child.get_pid(), number)


def _guard_of(group: int) -> subprocess.Popen[bytes]:
    """Start a shell that ends the process group if we are killed, so that it stops calling its model.

    No code of ours runs after SIGKILL. But the system then closes our pipes, and the shell waits for that.
    """
    return subprocess.Popen(
        ["/bin/sh", "-c", _GUARD, str(group)],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env={"PATH": os.defpath},
        start_new_session=True,
    )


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
            if kill:
                self._process.give_up("the application was stopped", "")
            await self._process.finish()
