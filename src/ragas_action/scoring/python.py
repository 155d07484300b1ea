"""The backend for a user's own function. It runs in their interpreter, under `python_host.py`."""

import asyncio
import json
import math
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from ragas_action.errors import ConfigError, UserError
from ragas_action.judge.errors import Unscored
from ragas_action.metrics.resolve import Metric
from ragas_action.project import Project
from ragas_action.redact import Redactor
from ragas_action.result.rows import Cell, Evidence
from ragas_action.scoring.backend import Backend, Context, Inputs, Outcome
from ragas_action.target.environment import without_tokens
from ragas_action.target.own_files import files_of_function, source_of
from ragas_action.target.process import KeptAlive
from ragas_action.target.python import FunctionProcess, find_interpreter, shim_command
from ragas_action.target.reply import CallFailed, Interrupted
from ragas_action.text import line

CACHED = True
"""Only a metric with `reuse: true` is looked up, since a function may read anything."""

_TIMEOUT = 300
"""Seconds for one call, unless `target.timeout` is longer."""
_ASYNC_CALLS_AT_ONCE = 8


def identity(metric: Metric, project: Project) -> tuple[object, ...]:
    """The function's name, and the source of its module and of the user's modules that it imports."""
    assert metric.python
    return metric.python, sorted(map(source_of, files_of_function(metric.python, project.location)))


async def open_backend(context: Context) -> Backend:
    """Raises a ConfigError for a function that cannot be loaded."""
    backend = PythonMetrics(context)
    by_module = defaultdict(list)
    for metric in context.setup.metrics.values():
        if metric.python:
            by_module[metric.python.rpartition(":")[0]].append(metric)
    for module, metrics in by_module.items():
        try:
            await backend.add_module(metrics)
        except CallFailed as failed:
            raise ConfigError(
                f"The Python metrics of '{module}' cannot be used: {_reason(failed)}.",
                where=f"metrics.{metrics[0].name}.python",
                fix="Name the module from the config's folder, and install what it imports.",
                output=failed.output,
            ) from None
    return backend


class PythonMetrics:
    def __init__(self, context: Context) -> None:
        self._setup, self._meter = context.setup, context.meter
        self._processes: dict[str | None, KeptAlive[FunctionProcess]] = {}
        """By the name of a function."""

    async def add_module(self, metrics: Sequence[Metric]) -> None:
        """Load a module's functions once, to check them.

        Its plain functions then share a process and run one at a time. Its async ones share another.
        """
        start = partial(self._start, metrics[0].code_root or self._setup.project.location.root)
        names = sorted({metric.python for metric in metrics if metric.python})
        process = start(names, 1)
        try:
            awaited, _ = await process.call({})
        finally:
            await process.finish()
        plain = [name for name in names if name not in awaited]
        for group, at_once in ((plain, 1), (awaited, _ASYNC_CALLS_AT_ONCE)):
            self._processes |= dict.fromkeys(group, KeptAlive(partial(start, group, at_once)))

    async def score(self, metric: Metric, inputs: Inputs, draw: int) -> Outcome:
        row = {**inputs.get("extra", {}), **inputs.get("answer_extra", {}), **inputs}
        try:
            process = await self._processes[metric.python].get()
            returned, _ = await process.call({"function": metric.python, "row": row})
        except CallFailed as failed:
            if self._meter.error or isinstance(failed, Interrupted):
                raise Unscored("failed", "The run was stopped before this was scored.") from None
            what = f"The metric '{metric.name}' failed on row {row['id']}: {_reason(failed)}."
            fix = "Correct the function. It may return None for a row that it does not apply to."
            where = metric.python or ""
            self._meter.stop(UserError(what, where=where, fix=fix, output=failed.output, row=row["id"]))
            await self._stop(kill=True)  # the calls that wait may cost money
            raise Unscored("failed", "The function failed.") from None
        return _outcome(metric, returned, row["id"], self._setup.redact)

    async def close(self) -> None:
        await self._stop(kill=False)

    async def _stop(self, *, kill: bool) -> None:
        await asyncio.gather(*(process.stop(kill=kill) for process in set(self._processes.values())))

    def _start(self, folder: Path, names: Sequence[str], at_once: int) -> FunctionProcess:
        project, env = self._setup.project, self._setup.env
        target = project.config.target
        interpreter = find_interpreter(target.interpreter if target else None, project.location.root, env)
        host = Path(__file__).with_name("python_host.py").read_text(encoding="utf-8")
        ending = f"host = {{}}; exec({host!r}, host); host['serve'](main, load, {list(names)!r})"
        argv = shim_command(interpreter, names[0], at_once, ending)
        timeout = max(_TIMEOUT, target.timeout if target else 0)
        return FunctionProcess(argv, folder, without_tokens(env), timeout)


def _outcome(metric: Metric, returned: Any, row_id: str, redact: Redactor) -> Outcome:
    """The score and the reason in what a function returned. Raises a UserError if it holds no score."""
    has_score = isinstance(returned, dict) and "score" in returned
    value, reason = (returned["score"], returned.get("reason")) if has_score else (returned, None)
    low, high = metric.scale

    def wrong(what: str, fix: str) -> UserError:
        what = f"The metric '{metric.name}' returned {what} for row {row_id}."
        shown = line(redact(json.dumps(returned, ensure_ascii=False)))
        return UserError(what, where=metric.python or "", fix=fix, output=shown, row=row_id)

    if value is not None and not (isinstance(value, int | float) and math.isfinite(value)):
        raise wrong("no score", 'Return a bool, a finite number, None, or {"score": ..., "reason": ...}.')
    if value is not None and metric.has_known_scale and not low <= round(value, 7) <= high:
        raise wrong(f"{value:g}, outside its scale of {low:g} to {high:g},", "Correct it, or widen `scale`.")
    evidence = []
    if reason:
        ok = (value != metric.lower_is_better) if isinstance(value, bool) else None
        evidence = [Evidence(kind="note", ok=ok, reason=line(redact.in_answer(str(reason))))]
    if value is None:
        return Outcome(None, Cell(state="not_applicable", cause="It returned None.", evidence=evidence))
    return Outcome(round(float(value), 7), Cell(evidence=evidence))


def _reason(failed: CallFailed) -> str:
    return failed.failure.replace("the application", "its process")
