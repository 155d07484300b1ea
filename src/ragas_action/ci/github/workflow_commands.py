"""What a step tells its runner, with no API: outputs, the job summary and annotations."""

import os
import secrets
from collections.abc import Mapping
from pathlib import Path
from typing import Literal

from ragas_action import console
from ragas_action.ci.context import CiContext
from ragas_action.errors import PublishError
from ragas_action.redact import Redactor
from ragas_action.report import worst_rows
from ragas_action.result.models import Result
from ragas_action.text import line

SUMMARY_LIMIT = 1_000_000
"""Bytes of report, under GitHub's 1 MiB."""
MAX_ANNOTATIONS = 10
"""Of one level in one step. GitHub drops the rest."""

Level = Literal["error", "warning", "notice"]
_MESSAGE = str.maketrans({"%": "%25", "\n": "%0A"})
_PROPERTY = _MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


class WorkflowStep:
    def __init__(self, ci: CiContext) -> None:
        self._ci = ci
        self.redact = Redactor(ci.env)
        self._summary_start: int | None = None

    def set_outputs(self, outputs: Mapping[str, str]) -> None:
        """Of two values for one name, the runner keeps the later."""
        end = secrets.token_hex(16)
        text = "".join(f"{name}<<{end}\n{value}\n{end}\n" for name, value in outputs.items())
        self._append("GITHUB_OUTPUT", text)

    def set_summary(self, markdown: str) -> None:
        """Write the summary, in place of the one that this object wrote before."""
        self._summary_start = self._append("GITHUB_STEP_SUMMARY", f"{markdown}\n", at=self._summary_start)

    def warn(self, text: str) -> None:
        self.annotate("warning", text)

    def annotate(self, level: Level, text: str, **place: str | int) -> None:
        """`place` may hold a file, a line and a title."""
        text = console.plain(self.redact.in_report(text))
        if not self._ci.event:
            console.note(f"{level}: {text}")
            return
        properties = ",".join(
            f"{key}={console.plain(str(value)).translate(_PROPERTY)}"
            for key, value in ({"title": "ragas-action"} | place).items()
        )
        # The one line that is meant as a command, so console.say would undo it.
        print(f"::{level} {properties}::{text.translate(_MESSAGE)}", flush=True)

    def _append(self, variable: str, text: str, at: int | None = None) -> int | None:
        """Add to the file that a variable names, and return where the text starts."""
        if not (path := self._ci.env.get(variable)):
            return None
        try:
            if at is not None:
                os.truncate(path, at)
            with Path(path).open("ab") as file:
                start = os.fstat(file.fileno()).st_size
                file.write(text.encode(errors="surrogateescape"))
        except OSError as error:
            what, fix = f"{path} cannot be written: {error.strerror}.", "Name a writable file, or unset it."
            raise PublishError(what, where=variable, fix=fix) from None
        return start


def annotate_rows(step: WorkflowStep, result: Result, *, blocks: bool) -> None:
    if not result.run.dataset:
        return
    # One error is left for the step that fails the job, and the warnings for what GitHub refused.
    for row in worst_rows(result, MAX_ANNOTATIONS - 1):
        said = [row.fault and f"The answer is {row.fault}.", row.cause, *map(str, row.clues[:1])]
        cause = line(f"Row {row.id}: {' '.join(filter(None, said)) or 'No reason is on record.'}")
        metric, before, after, _ = row.scores[0]
        step.annotate(
            "error" if blocks else "notice",
            f"{cause}\n{row.run_command}".strip(),
            file=result.run.dataset,
            **({"line": row.line} if row.line else {}),
            title=f"{metric} went from {before} to {after}" if before else f"{metric} is {after}",
        )
