"""`run` and `compare`, from Python."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ragas_action import pipeline
from ragas_action.ci.context import CiContext
from ragas_action.errors import CancelledError
from ragas_action.plumbing.collector import seldom_collecting
from ragas_action.project import Project, locate, project_from, with_dataset
from ragas_action.result.models import Result
from ragas_action.score_tables import ScoreOptions


@seldom_collecting()
def run(
    config: str | Path | Mapping[str, Any] = "ragas.yml",
    *,
    dataset: object = None,
    baseline: Result | str | Path | None = None,
    out: str | Path | None = None,
    all_rows: bool = True,
) -> Result:
    """Score, compare, gate and write the reports, as `ragas-action run` does.

    `config` is a file or the same settings as a dict. `dataset` may be a path, a DataFrame,
    a list of dicts, or a ragas or Hugging Face dataset. A run that could not evaluate gives `error`.
    With `all_rows=False`, a large set stops once a failure is certain, as the command does.
    """
    location = locate("ragas.yml" if isinstance(config, Mapping) else config)
    path, data = (Path(dataset), None) if isinstance(dataset, str | Path) else (None, dataset)
    reports = pipeline.Reports(location, Path(out) if out else None)
    given = reports.spare(Path(baseline)) if isinstance(baseline, str | Path) else baseline

    def load() -> Project:
        if not isinstance(config, Mapping):
            return pipeline.open_project(location, os.environ, path)
        placeholder = {} if data is None else {"dataset": "the given rows"}
        return project_from(with_dataset({**placeholder, **config}, path), location)

    options = pipeline.RunOptions(baseline=True if given is None else given, data=data, finish=all_rows)

    def evaluated() -> Result:
        return pipeline.evaluate(reports.claim(load()), os.environ, options)

    return _unless_cancelled(pipeline.conclude(evaluated, reports, os.environ))


@seldom_collecting()
def compare(
    base: object,
    head: object,
    *,
    out: str | Path | None = None,
    columns: Sequence[str] = (),
    lower_is_better: Sequence[str] = (),
    higher_is_better: Sequence[str] = (),
) -> Result:
    """Gate `head` against `base`, with no judge. Each is a result, a DataFrame of scores, or a path.

    Reports are written only where `out` is given. Scores that cannot be compared give `error`.
    """
    reports = pipeline.Reports(locate("ragas.yml"), Path(out) if out else None)
    options = ScoreOptions(_names(columns), _names(lower_is_better), _names(higher_is_better))
    if out:
        base, head = reports.spare(base), reports.spare(head)

    def compared() -> Result:
        return pipeline.compare(base, head, CiContext.from_env(os.environ), options=options)

    result = pipeline.attempt(compared, reports.location, os.environ)
    if out:
        reports.deliver(result)
    return _unless_cancelled(result)


def _names(given: Sequence[str]) -> Sequence[str]:
    return [given] if isinstance(given, str) else given


def _unless_cancelled(result: Result) -> Result:
    """An interrupt must stop the caller's program too."""
    if result.error and result.error.stage == CancelledError.stage:
        raise KeyboardInterrupt
    return result
