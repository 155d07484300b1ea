import os
from collections.abc import Iterator
from pathlib import Path

import click

from ragas_action import console
from ragas_action.cli import options
from ragas_action.judge.usage import price_of
from ragas_action.pipeline import Request, estimate, open_project
from ragas_action.pipeline.delivery import claim_state
from ragas_action.pipeline.estimate import Forecast, forecast
from ragas_action.pipeline.prepare import Job, prepare
from ragas_action.project import locate


@click.command("check")
@options.config
@options.dataset
@options.baseline
@options.name
def command(config: Path, dataset: Path | None, baseline: Path | None, name: str | None) -> None:
    """Validate the config and dataset, and show what a run would need. Calls no judge."""
    project = open_project(locate(config, name), os.environ, dataset)
    job = prepare(project, os.environ, Request(baseline=baseline or True))
    claim_state(project.location)
    expected = forecast(job)
    for line in _lines(job, expected):
        console.say(job.setup.redact(line))
    if not expected.assumption:
        estimate.check(job, expected.usage)


def _lines(job: Job, expected: Forecast) -> Iterator[str]:
    setup, usage = job.setup, expected.usage
    endpoints = [endpoint for endpoint in (setup.judge, setup.embeddings) if endpoint]
    yield "The config and the dataset are valid."
    yield f"Rows:        {len(job.rows)}"
    yield f"Metrics:     {', '.join(setup.metrics)}"
    for endpoint in endpoints:
        yield f"{endpoint.section.capitalize() + ':':12} {endpoint.model} at {endpoint.url or 'this machine'}"
    yield f"Baseline:    {job.base_info.source if job.base_info else 'none yet'}"
    yield f"Judge calls: {usage.calls} ({usage.scores_reused} scores are already known)"
    embedded = f", {usage.embedding_tokens} embedded" if usage.embedding_tokens else ""
    yield f"Tokens:      about {usage.input_tokens} in, {usage.output_tokens} out{embedded}"
    if usage.cost is None:
        unknown = next(endpoint for endpoint in endpoints if not price_of(endpoint))
        yield f"Cost:        unknown; set `{unknown.section}.price` for '{unknown.model}'"
    else:
        yield f"Cost:        about ${usage.cost:.{2 if usage.cost >= 0.1 else 4}f}"
    yield from filter(None, [expected.assumption, *job.notes])
    yield from (endpoint.missing_key().what for endpoint in endpoints if endpoint.lacks_key)
