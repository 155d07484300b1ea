"""`run` and `compare`, from Python."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ragas_action.collector import seldom_collecting
from ragas_action.errors import UserError
from ragas_action.pipeline import Request, evaluate, open_project, records
from ragas_action.pipeline.compare import compare as compare_scores
from ragas_action.pipeline.delivery import claim_state, deliver, spared
from ragas_action.project import locate, project_from, with_dataset
from ragas_action.result.models import Result


@seldom_collecting()
def run(
    config: str | Path | Mapping[str, Any] = "ragas.yml",
    *,
    dataset: object = None,
    baseline: Result | str | Path | None = None,
    out: str | Path | None = None,
) -> Result:
    """Score, compare, gate and write the reports, as `ragas-action run` does.

    `config` is a file or the same settings as a dict. `dataset` may be a path, a DataFrame,
    a list of dicts, or a ragas or Hugging Face dataset. A run that could not evaluate gives `error`.
    """
    location = locate("ragas.yml" if isinstance(config, Mapping) else config)
    path = Path(dataset).absolute() if isinstance(dataset, str | Path) else None
    data = None if path else dataset
    baseline = spared(baseline, Path(out or location.out))
    given = True if baseline is None else baseline if isinstance(baseline, Result) else Path(baseline)
    project = None
    try:
        if isinstance(config, Mapping):
            placeholder = {} if data is None else {"dataset": "the given rows"}
            project = project_from(with_dataset({**placeholder, **config}, path), location)
        else:
            project = open_project(location, os.environ, path)
        claim_state(location)
        result = evaluate(project, os.environ, Request(baseline=given, data=data))
    except UserError as error:
        result = records.failure(location, os.environ, error)
    deliver(result, location, project, Path(out) if out else None)
    return result


@seldom_collecting()
def compare(base: object, head: object, *, out: str | Path | None = None) -> Result:
    """Gate `head` against `base`, with no judge. Each is a result, a DataFrame of scores, or a path.

    Reports are written only where `out` is given. Scores that cannot be compared give `error`.
    """
    location = locate("ragas.yml")
    if out:
        base, head = (spared(side, Path(out)) for side in (base, head))
    try:
        result = compare_scores(base, head)
    except UserError as error:
        result = records.failure(location, os.environ, error)
    if out:
        deliver(result, location, None, Path(out))
    return result
