import os
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import click

from ragas_action import console
from ragas_action.cli import options
from ragas_action.config.judge import BudgetSettings
from ragas_action.documents.changed import Collection
from ragas_action.documents.folders import none_found
from ragas_action.documents.review import coverage
from ragas_action.judge.usage import has_price
from ragas_action.pipeline import RunOptions, estimate, open_project
from ragas_action.pipeline.estimate import Bill, Forecast, forecast
from ragas_action.pipeline.prepare import PreparedRun, prepared
from ragas_action.privacy import withhold_text
from ragas_action.project import locate
from ragas_action.report.commands import from_here, generate_command
from ragas_action.report.documents import stale_view
from ragas_action.report.terminal import stale_lines
from ragas_action.result.documents import DocumentFindings
from ragas_action.result.models import Result
from ragas_action.rows import last_question
from ragas_action.suite.marks import resting_rows
from ragas_action.text import count, line, listing, money

_LISTED = 10
_QUOTE = 600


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
    for text in chain(_lines(run, expected), _document_lines(run)):
        console.say(run.setup.redact.in_report(text))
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
        unknown = next(endpoint for endpoint in endpoints if not has_price(endpoint))
        yield f"Cost:        unknown; set `{unknown.section}.price` for '{unknown.model}'"
    else:
        yield f"Cost:        about {money(usage.cost)}"
    if expected.pull_request and expected.first_baseline:
        budget = setup.project.config.budget
        pull_request = _bill(expected.pull_request, budget, "it could stop with no verdict")
        first_baseline = _bill(expected.first_baseline, budget, "it would be recorded with fewer samples")
        yield "That is for scoring each row once. With re-runs and further samples:"
        yield f"  A pull request that changes every answer, or its merge: {pull_request}"
        yield f"  The first baseline: {first_baseline}"
    yield from filter(None, [expected.assumption, *run.notes])
    yield from (endpoint.missing_key().what for endpoint in endpoints if endpoint.lacks_key)


def _bill(bill: Bill, budget: BudgetSettings, if_over: str) -> str:
    cost = f" ({money(bill.cost)})" if bill.cost else ""
    said = f"about {bill.judge_calls:,} judge calls{cost}, and {bill.application_calls:,} of the application."
    costs_too_much = budget.max_cost is not None and (bill.cost or 0) > budget.max_cost
    if costs_too_much or bill.judge_calls > budget.max_calls:
        return f"{said} That is over the budget, so {if_over}."
    return said


def _document_lines(run: PreparedRun) -> Iterator[str]:
    project = run.setup.project
    if not project.config.documents:
        return
    collection, unread = Collection(project, run.ci.env), list[str]()
    documents = collection.read(collection.in_git() or collection.on_disk(), unread.append)
    yield from unread[:_LISTED]
    if not documents:
        raise none_found("documents")
    found = coverage(resting_rows(run.plan), documents)
    questions = {row.id: line(last_question(row), 140) if run.setup.keep_text else "" for row in run.rows}
    yield f"Documents:   {found.documents - len(found.uncovered):,} of {found.documents:,} have a question"
    if uncovered := found.uncovered:
        yield f"No question covers {listing(uncovered, _LISTED)}."
        paths = [from_here(name) for name in uncovered[:_LISTED]]
        config = os.path.relpath(project.location.path)
        option = [] if config == "ragas.yml" else ["--config", config]
        yield f"To draft some: {generate_command(paths, *option)}"
    if found.unplaced:
        rows = listing(found.unplaced, _LISTED)
        yield f"It is not known which text these rows rest on, so give them `reference_contexts`: {rows}."
    if found.stale:
        yield f"Out of date: {count(len(found.stale), 'row')}"
    shown = Result(verdict="pass", documents=DocumentFindings(out_of_date=found.stale))
    for stale in (shown if run.setup.keep_text else withhold_text(shown)).documents.out_of_date:
        yield from stale_lines(stale_view(stale, questions[stale.id], _QUOTE))
