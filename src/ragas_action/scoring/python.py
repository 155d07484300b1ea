"""The backend for a user's own function. It runs in their interpreter, under `python_host.py`."""

import asyncio
import hashlib
import json
import math
import os
import weakref
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ragas_action import console
from ragas_action.errors import ConfigError, UserError
from ragas_action.judge.errors import Unscored
from ragas_action.metrics.resolve import Metric, plan_metrics
from ragas_action.project import Project
from ragas_action.result.rows import Cell, Evidence
from ragas_action.scoring.backend import Backend, Context, Inputs, Outcome, SingleUse
from ragas_action.target.environment import without_tokens
from ragas_action.target.process import KeptAlive
from ragas_action.target.python import FunctionProcess, find_interpreter, shim_command
from ragas_action.target.reply import CallFailed, Interrupted
from ragas_action.text import line, listing

CACHED = False
"""A function may ask a model or a service, so a re-run must call it again."""

_TIMEOUT = 300
_ASYNC_CALLS_AT_ONCE = 8


@dataclass(frozen=True)
class MetricModule:
    """A module of metric functions, as the user's interpreter found it."""

    functions: tuple[str, ...]
    awaited: tuple[str, ...]
    contents: tuple[object, ...]
    """Every file that it depends on with its hash, and every package with its version."""


_inspected: dict[int, dict[str, MetricModule]] = {}
"""For each living project, the code of each function. A run loads its own project, and so inspects afresh."""


def identity(metric: Metric, project: Project, env: Mapping[str, str]) -> tuple[object, ...]:
    return metric.python, _code(metric, project, env).contents


async def open_backend(context: Context) -> Backend:
    return PythonMetrics(context)


class PythonMetrics:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._processes: dict[tuple[str, ...], KeptAlive[FunctionProcess]] = {}
        self._warned: set[str] = set()

    async def score(self, metric: Metric, inputs: Inputs, draw: int) -> Outcome:
        if self._context.dry_run:
            return Outcome(metric.worst, Cell())
        row = {**inputs.get("extra", {}), **inputs.get("answer_extra", {}), **inputs}
        try:
            process = await self._process(metric).get()
            reply, _ = await process.call({"function": metric.python, "row": row})
            outcome = _outcome(metric, reply["returned"], row["id"], self._context)
        except CallFailed as failed:
            if self._context.meter.error or isinstance(failed, Interrupted):
                raise Unscored("failed", "The run was stopped before this was scored.") from None
            what = f"The metric '{metric.name}' failed on row {row['id']}: {_reason(failed)}."
            fix = "Correct the function. It may return None for a row that it does not apply to."
            self._context.meter.stop(
                UserError(what, where=metric.python or "", fix=fix, output=failed.output, row=row["id"])
            )
            await self._stop(kill=True)  # the calls that wait may cost money
            raise Unscored("failed", "The function failed.") from None
        if not reply["unforeseen"]:
            return outcome
        self._warn(metric, reply["unforeseen"])
        return SingleUse(*outcome)

    async def close(self) -> None:
        await self._stop(kill=False)

    async def _stop(self, *, kill: bool) -> None:
        await asyncio.gather(*(process.stop(kill=kill) for process in self._processes.values()))

    def _process(self, metric: Metric) -> KeptAlive[FunctionProcess]:
        """A module's plain functions share a process and run one at a time. Its async ones share another."""
        project, env = self._context.project, self._context.env
        code = _code(metric, project, env)
        is_async = metric.python in code.awaited
        names = tuple(name for name in code.functions if (name in code.awaited) == is_async)
        if names not in self._processes:
            at_once = _ASYNC_CALLS_AT_ONCE if is_async else 1
            self._processes[names] = KeptAlive(lambda: _start(names, at_once, project, env))
        return self._processes[names]

    def _warn(self, metric: Metric, files: list[str]) -> None:
        if metric.name not in self._warned:
            self._warned.add(metric.name)
            paths = listing([self._context.project.location.relative(Path(file)) for file in files])
            console.note(
                f"The metric '{metric.name}' read {paths}, which its code does not name. An edit there will "
                "look like a change in the application: write the path as a string in the metric's module."
            )


def _outcome(metric: Metric, returned: Any, row_id: str, context: Context) -> Outcome:
    has_score = isinstance(returned, dict) and "score" in returned
    value, reason = (returned["score"], returned.get("reason")) if has_score else (returned, None)
    low, high = metric.scale

    def wrong(what: str, fix: str) -> UserError:
        what = f"The metric '{metric.name}' returned {what} for row {row_id}."
        shown = line(context.redact(json.dumps(returned, ensure_ascii=False)))
        return UserError(what, where=metric.python or "", fix=fix, output=shown, row=row_id)

    if value is not None and not (isinstance(value, int | float) and math.isfinite(value)):
        raise wrong("no score", 'Return a bool, a finite number, None, or {"score": ..., "reason": ...}.')
    if value is not None and metric.has_known_scale and not low <= round(value, 7) <= high:
        raise wrong(f"{value:g}, outside its scale of {low:g} to {high:g},", "Correct it, or widen `scale`.")
    ok = value != metric.lower_is_better if isinstance(value, bool) else None
    evidence = (
        [Evidence(kind="note", ok=ok, reason=line(context.redact.in_answer(str(reason))))] if reason else []
    )
    if value is None:
        return Outcome(None, Cell(state="not_applicable", cause="It returned None.", evidence=evidence))
    return Outcome(round(float(value), 7), Cell(evidence=evidence))


def _code(metric: Metric, project: Project, env: Mapping[str, str]) -> MetricModule:
    """The functions of one module are inspected together, in one short process."""
    assert metric.python
    if id(project) not in _inspected:
        weakref.finalize(project, _inspected.pop, id(project))
    known = _inspected.setdefault(id(project), {})
    if metric.python not in known:
        module = metric.python.rpartition(":")[0]
        configured = [other.python for other in (metric, *plan_metrics(project.config)) if other.python]
        names = sorted({name for name in configured if name.rpartition(":")[0] == module})
        try:
            with ThreadPoolExecutor(1) as thread:  # the caller's thread may be running a loop
                code = thread.submit(asyncio.run, _inspect(names, project, env)).result()
        except CallFailed as failed:
            raise ConfigError(
                f"The Python metrics of '{module}' cannot be used: {_reason(failed)}.",
                where=f"metrics.{metric.name}.python",
                fix="Name the module from the config's folder, and install what it imports.",
                output=failed.output,
            ) from None
        known |= dict.fromkeys(names, code)
    return known[metric.python]


async def _inspect(names: Sequence[str], project: Project, env: Mapping[str, str]) -> MetricModule:
    process = _start(names, 1, project, env)
    try:
        found = (await process.call({}))[0]["returned"]
    finally:
        await process.finish()
    files = filter(Path.is_file, map(Path, found["files"]))
    hashes = sorted((project.location.relative(path), _hash(path)) for path in files)
    return MetricModule(tuple(names), tuple(found["awaited"]), (hashes, found["packages"]))


def _start(names: Sequence[str], at_once: int, project: Project, env: Mapping[str, str]) -> FunctionProcess:
    location, target = project.location, project.config.target
    interpreter = find_interpreter(target.interpreter if target else None, location.root, env)
    host = Path(__file__).with_name("python_host.py").read_text(encoding="utf-8")
    repository = os.fspath(location.repository or location.root)
    ending = f"host = {{}}; exec({host!r}, host); host['serve'](main, load, {repository!r}, {list(names)!r})"
    argv = shim_command(interpreter, names[0], at_once, ending)
    timeout = max(_TIMEOUT, target.timeout if target else 0)
    return FunctionProcess(argv, location.root, without_tokens(env), timeout)


def _hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "blake2b").hexdigest()


def _reason(failed: CallFailed) -> str:
    return failed.failure.replace("the application", "its process")
