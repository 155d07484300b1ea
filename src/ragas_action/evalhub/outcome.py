"""A result in EvalHub's terms."""

from pathlib import Path
from statistics import fmean
from typing import Any

from pydantic_core import to_json

from ragas_action.metrics.catalog import lookup
from ragas_action.report.summary import footer
from ragas_action.result.models import Result
from ragas_action.rows import Row
from ragas_action.text import score

_ROW_FIELDS = set(Row.model_fields) - {"line", "extra"}


def scores(result: Result, primary: str) -> dict[str, Any]:
    """`metrics` and `overall_score`. A metric with no mean is left out, since the server takes no NaN."""
    means = {
        name: round(metric.mean, 6) for name, metric in result.metrics.items() if metric.mean is not None
    }
    kind = lookup(primary)
    its_other_names = [name for name in means if kind and lookup(name) is kind]
    higher_is_better = [name for name in means if not result.metrics[name].lower_is_better]
    overall = [primary] if primary in means else its_other_names or higher_is_better or list(means)
    return {"metrics": means, "overall_score": round(fmean(means[name] for name in overall), 6)}


def gaps(result: Result) -> str:
    """A warning that names the metrics that did not score every row, if there are any."""
    total = len(result.rows)
    short = [f"{name} {metric.scored}" for name, metric in result.metrics.items() if metric.scored < total]
    return f"Of {total} rows, these metrics scored fewer: {', '.join(short)}." if short else ""


def summary(result: Result) -> str:
    """The scores with no verdict, which is the server's to give."""
    lines = [
        f"  {name}: {score(metric.mean)}{' (lower is better)' if metric.lower_is_better else ''}"
        for name, metric in result.metrics.items()
    ]
    notes = [f"Note: {note}" for note in (gaps(result), *result.notes) if note]
    return "\n".join(["Mean scores:", *lines, *notes, footer(result)]).rstrip()


def write_results(result: Result, folder: Path) -> None:
    """Write results.jsonl: each row's fields, and a key for each metric."""
    with (folder / "results.jsonl").open("wb") as file:
        for row in result.rows:
            fields = row.model_dump(include=_ROW_FIELDS, exclude_defaults=True)
            file.write(to_json(row.extra | fields | row.scores) + b"\n")
