"""The `python` target: a function, called by `shim.py` in the user's own interpreter."""

import shlex
import shutil
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ragas_action.config.target import TargetSettings
from ragas_action.errors import TargetError
from ragas_action.rows import Row
from ragas_action.target.reply import Reply
from ragas_action.target.subprocess import Ledger, Output, Program


def prepare(settings: TargetSettings, root: Path, env: Mapping[str, str]) -> Program:
    assert settings.python
    module = settings.python.rpartition(":")[0]
    if module.endswith(".py") and not (root / module).is_file():
        fix = "Give its path relative to the config."
        raise TargetError(f"There is no file '{module}'.", where="target.python", fix=fix)
    shim = Path(__file__).with_name("shim.py").read_text(encoding="utf-8")
    argv = [*_interpreter(settings, root, env), "-c", shim, settings.python, str(settings.concurrency)]
    return Program(argv, root, env, settings.timeout, ShimLedger)


def _interpreter(settings: TargetSettings, root: Path, env: Mapping[str, str]) -> list[str]:
    where, fix = "target.interpreter", "Install Python in an earlier step, or give its path here."
    try:
        choices = [shlex.split(settings.interpreter)] if settings.interpreter else [["python"], ["python3"]]
    except ValueError as error:
        raise TargetError(f"{error}.", where=where, fix="Write it as you would in a shell.") from None
    for name, *options in filter(None, choices):
        if found := shutil.which(root / name if "/" in name else name, path=env.get("PATH")):
            return [str(found), *options]
    raise TargetError(f"There is no '{settings.interpreter or 'python'}' to run.", where=where, fix=fix)


class ShimLedger(Ledger):
    """The shim says when each call starts, so each row has a clock of its own."""

    def __init__(self, rows: Sequence[Row], timeout: float) -> None:
        super().__init__(rows, timeout)
        self._started: dict[str, float] = {}

    def take(self, record: dict[str, Any]) -> bool:
        event, row_id = record.get("shim"), record.get("id", "")
        if event is None:
            return False
        self.last_progress = time.monotonic()
        if event == "unusable":
            self.give_up(record["failure"], record["output"])
        elif event == "started":
            self._started[row_id] = self.last_progress
        elif self._started.pop(row_id, None) is None:
            pass  # too late: the row has expired
        elif event == "answered":
            self.settle(Reply.of(self.waiting[row_id], record["answer"], record["seconds"]))
        else:
            self.settle(Reply.failed(row_id, record["failure"], record["output"]))
        return True

    def expire(self, now: float, output: Output) -> None:
        for row_id in [row_id for row_id, start in self._started.items() if now - start > self.timeout]:
            del self._started[row_id]
            failure = f"the function did not return within {self.timeout:g} s (target.timeout)"
            self.settle(Reply.failed(row_id, failure, output.printed))

    def give_up(self, failure: str, output: str) -> None:
        self._started.clear()
        super().give_up(failure, output)
