"""The `python` target: a function, called by `shim.py` in the user's own interpreter."""

import asyncio
import shlex
import shutil
from collections.abc import Hashable, Mapping, Sequence
from itertools import count
from pathlib import Path
from typing import Any

from ragas_action.config.target import TargetSettings
from ragas_action.errors import TargetError
from ragas_action.rows import Answer, Row
from ragas_action.target.base import Payload, Target
from ragas_action.target.process import KeptAlive, Process
from ragas_action.target.reply import CallFailed, Reply, read_answer
from ragas_action.target.stream import events_of, joined, last_reply, named, read_stream, text_of

_READY = "ready"


def find_interpreter(interpreter: str | None, root: Path, env: Mapping[str, str]) -> list[str]:
    where, fix = "target.interpreter", "Install Python in an earlier step, or give its path here."
    try:
        choices = [shlex.split(interpreter)] if interpreter else [["python"], ["python3"]]
    except ValueError as error:
        raise TargetError(f"{error}.", where=where, fix="Write it as you would in a shell.") from None
    for name, *options in filter(None, choices):
        if found := shutil.which(root / name if "/" in name else name, path=env.get("PATH")):
            return [str(found), *options]
    raise TargetError(f"There is no '{interpreter or 'python'}' to run.", where=where, fix=fix)


def shim_command(
    interpreter: Sequence[str], function: str, concurrency: int, ending: str = "main()"
) -> list[str]:
    """`ending` is Python source that is run after the shim's own, and calls its `main`."""
    shim = Path(__file__).with_name("shim.py").read_text(encoding="utf-8")
    return [*interpreter, "-c", f"{shim}\n{ending}", function, str(concurrency)]


class FunctionProcess(Process[dict[str, Any]]):
    """A running shim. It says when each call starts, so each call has a clock of its own."""

    def __init__(self, argv: Sequence[str], root: Path, env: Mapping[str, str], timeout: float) -> None:
        super().__init__(argv, root, env, timeout)
        self._free_threads = int(argv[-1])  # the concurrency, which `shim_command` puts last
        """Those that no hung call holds."""
        self._numbers = count()
        self._running: dict[Hashable, asyncio.TimerHandle] = {}
        self._ready = self.expect(_READY)
        self._ready.add_done_callback(lambda ready: ready.exception())  # no caller may be left to hear it

    async def ready(self) -> bool:
        """Wait until the function is loaded, and say whether it can see a conversation. Raises CallFailed."""
        return bool((await asyncio.shield(self._ready))["sees_history"])

    async def call(self, row: Mapping[str, Any]) -> tuple[Any, float]:
        """What the function returned, as JSON, and its seconds. Raises CallFailed."""
        number = next(self._numbers)
        answered = self.expect(number)
        self.send({"call": number, "row": row})
        record = await answered
        return record["value"], record["seconds"]

    def take(self, record: dict[str, Any]) -> bool:
        event, number = record.get("shim"), record.get("call")
        if event is None:
            return False
        if event == "unusable":
            self.give_up(record["failure"], record["output"])
        elif event == _READY and _READY in self.waiting:
            self.settle(_READY, record)
        elif number not in self.waiting:
            self._free_threads += 1  # a call that had timed out
            self.restart_clock()
        elif event == "started":
            self._running[number] = self.loop.call_later(self.timeout, self._give_up_on, number)
            self.restart_clock()
        else:
            self._running.pop(number).cancel()
            self.has_answered = True
            outcome = record if event == "answered" else CallFailed(record["failure"], record["output"])
            self.settle(number, outcome)
        return True

    def at_work_on(self, key: Hashable) -> bool:
        return key in self._running

    def _give_up_on(self, number: Hashable) -> None:
        """Fail a call that hangs. If it holds the last free thread, end the process."""
        failure = f"the function did not return within {self.timeout:g} s (target.timeout)"
        self._free_threads -= 1
        if not self._free_threads:
            self.give_up(failure, self.output.printed, timed_out=True)
        elif number in self.waiting:
            self.settle(number, CallFailed(failure, self.output.printed, attempts=2, timed_out=True))


class PythonTarget(Target):
    stays_alive = True

    def __init__(self, settings: TargetSettings, root: Path, env: Mapping[str, str]) -> None:
        assert settings.python
        module = settings.python.rpartition(":")[0]
        if module.endswith(".py") and not (root / module).is_file():
            fix = "Give its path relative to the config."
            raise TargetError(f"There is no file '{module}'.", where="target.python", fix=fix)
        self.concurrency = settings.concurrency
        interpreter = find_interpreter(settings.interpreter, root, env)
        argv = shim_command(interpreter, settings.python, settings.concurrency)
        self._process = KeptAlive(lambda: FunctionProcess(argv, root, env, settings.timeout))

    async def start(self) -> None:
        if not await (await self._process.get()).ready():
            self.history_note = (
                "Some rows follow earlier turns, which the target's function is not given: "
                "add a `history` parameter to it."
            )

    async def call(self, row: Row, payload: Payload) -> Reply:
        value, seconds = await (await self._process.get()).call(payload)
        return Reply(row.id, _answer_in(value, payload), seconds)

    async def stop(self, *, kill: bool = False) -> None:
        await self._process.stop(kill=kill)


def _answer_in(record: dict[str, Any], payload: Payload) -> Answer:
    """What the function returned. A stream, a message's blocks or a graph's state gives the response."""
    for key in ("response", "answer"):
        match record.get(key):
            case {"shim_stream": list(pieces)} if all(isinstance(piece, str) for piece in pieces):
                del record[key]
                text = "".join(pieces)  # The function may be the body of a web handler.
                events = events_of(text, "") if text.startswith(("data:", "event:")) else None
                read = read_stream(events, {}) if events else {key: joined(pieces, are_tokens=True)}
                record = read | record
            case {"shim_stream": list(pieces)}:
                del record[key]
                record = read_stream([named(piece) for piece in pieces], {}) | record
            case ([{"type": _}, *_] as blocks) | {"content": list(blocks)}:
                record[key] = text_of(blocks)
    answer = read_answer(record, payload)
    return answer.replace(response=last_reply(record)) if answer.response is None else answer
