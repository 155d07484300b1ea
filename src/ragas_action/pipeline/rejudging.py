"""Keeps a baseline comparable when a metric was renamed, redefined or given another judge."""

import asyncio
from collections.abc import Mapping
from typing import TypeVar

from ragas_action.result.metrics import MetricResult
from ragas_action.result.models import Result
from ragas_action.result.rows import ScoredRow
from ragas_action.scoring.scorer import Scorer

T = TypeVar("T")


def under_current_names(base: Result, metrics: Mapping[str, MetricResult]) -> Result:
    """The baseline with each renamed metric under its new name, so that renaming escapes no comparison."""
    gone = {
        metric.scorer: name for name, metric in base.metrics.items() if name not in metrics and metric.scorer
    }
    new = {metric.scorer: name for name, metric in metrics.items() if name not in base.metrics}
    names = {gone[scorer]: name for scorer, name in new.items() if scorer in gone}
    if not names:
        return base

    def renamed(by_name: Mapping[str, T]) -> dict[str, T]:
        return {names.get(name, name): value for name, value in by_name.items()}

    rows = [
        row.model_copy(update={"scores": renamed(row.scores), "cells": renamed(row.cells)})
        for row in base.rows
    ]
    history = [point.model_copy(update={"means": renamed(point.means)}) for point in base.history]
    return base.model_copy(update={"metrics": renamed(base.metrics), "rows": rows, "history": history})


def outdated(base: Result, metrics: Mapping[str, MetricResult]) -> list[str]:
    """The metrics that another scorer scored, where the baseline still has the answers."""
    if base.run.text == "withheld":
        return []
    scorers = {name: metric.scorer for name, metric in base.metrics.items() if metric.scorer}
    return [name for name, metric in metrics.items() if scorers.get(name, metric.scorer) != metric.scorer]


async def rejudge(head: Result, base: Result, scorer: Scorer) -> tuple[Result, Result]:
    """Have this run's judge score the baseline's answers. An unchanged answer costs nothing more."""
    names = outdated(base, head.metrics)
    if not names or not head.baseline:
        return head, base
    present = {row.id for row in head.rows}

    async def anew(row: ScoredRow) -> ScoredRow:
        if row.id not in present:
            return row
        outcomes = await scorer.score(row, dict.fromkeys(names, 0))
        scores = row.scores | {name: outcome.value for name, outcome in outcomes.items()}
        cells = row.cells | {name: outcome.cell for name, outcome in outcomes.items()}
        return row.model_copy(update={"scores": scores, "cells": cells})

    rows = await asyncio.gather(*map(anew, base.rows))
    metrics = base.metrics | {
        name: head.metrics[name].model_copy(update={"limits": base.metrics[name].limits}) for name in names
    }
    told = head.baseline.model_copy(update={"rejudged": True})
    return head.model_copy(update={"baseline": told}), base.model_copy(
        update={"rows": rows, "metrics": metrics}
    )
