import math
import os
from collections.abc import Iterator
from pathlib import Path

import click

from ragas_action import console
from ragas_action.cli import options
from ragas_action.judge.usage import price_of
from ragas_action.pipeline import RunOptions, estimate, open_project
from ragas_action.pipeline.estimate import Bill, Forecast, forecast
from ragas_action.pipeline.prepare import PreparedRun, prepared
from ragas_action.project import locate
from ragas_action.text import money

_STOPS = "it could stop with no verdict"
_FEWER_SAMPLES = "it would be recorded with fewer samples"


@click.command("check")
@options.config
@options.dataset
@options.baseline
@options.name
def command(config: Path, dataset: Path | None, baseline: Path | None, name: str | None) -> None:
    """Validate the config and dataset, and show what a run would need. Calls no judge."""
    project = open_project(locate(config, name), os.environ, dataset)
    with prepared(project, os.environ, RunOptions(baseline=baseline or True)) as run:
        project.location.prepare_state()
        expected = forecast(run)
    for line in _lines(run, expected):
        console.say(run.setup.redact.in_report(line))
    if not (expected.assumption and run.found):  # with a baseline, most rows may turn out to be known
        estimate.check_budget(run, expected.usage)


def _lines(run: PreparedRun, expected: Forecast) -> Iterator[str]:
    setup, usage = run.setup, expected.usage
    endpoints = [endpoint for endpoint in (setup.judge, setup.embeddings) if endpoint]
    yield "The config and the dataset are valid."
    yield f"Rows:        {len(run.rows)}"
    yield f"Metrics:     {', '.join(setup.metrics)}"
    for endpoint in endpoints:
        yield f"{endpoint.section.capitalize() + ':':12} {endpoint.model} at {endpoint.place}"
    yield f"Baseline:    {run.found.info.source if run.found else 'none yet'}"
    yield f"Judge calls: {usage.calls} ({usage.scores_reused} scores are already known)"
    embedded = f", {usage.embedding_tokens} embedded" if usage.embedding_tokens else ""
    yield f"Tokens:      about {usage.input_tokens} in, {usage.output_tokens} out{embedded}"
    if usage.cost is None:
        unknown = next(endpoint for endpoint in endpoints if not price_of(endpoint))
        yield f"Cost:        unknown; set `{unknown.section}.price` for '{unknown.model}'"
    else:
        yield f"Cost:        about {money(usage.cost)}"
    if expected.pull_request and expected.first_baseline:
        yield "That is for scoring each row once. With re-runs and further samples:"
        yield _bill(
            "A pull request that changes every answer, or its merge", expected.pull_request, run, _STOPS
        )
        yield _bill("The first baseline", expected.first_baseline, run, _FEWER_SAMPLES)
    yield from filter(None, [expected.assumption, *run.notes])
    yield from (endpoint.missing_key().what for endpoint in endpoints if endpoint.lacks_key)


def _bill(what: str, bill: Bill, run: PreparedRun, if_over: str) -> str:
    budget = run.setup.project.config.budget
    cost = f" ({money(bill.cost)})" if bill.cost else ""
    of_judge = f"about {bill.judge_calls:,} judge calls{cost}"
    said = f"  {what}: {of_judge}, and {bill.application_calls:,} of the application."
    is_over = bill.judge_calls > budget.max_calls or (bill.cost or 0) > (budget.max_cost or math.inf)
    return f"{said} That is over the budget, so {if_over}." if is_over else said
