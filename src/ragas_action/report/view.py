"""Everything a report may show, with its numbers and words decided. Nothing here is escaped yet."""

from functools import cached_property
from typing import NamedTuple

from ragas_action.report import summary, verdict
from ragas_action.report.documents import DocumentsView, documents_view
from ragas_action.report.markup import ICONS, Advice, Block, Code, Url, name
from ragas_action.report.ranking import RankedRow, Ranking
from ragas_action.report.row_diff import common_change
from ragas_action.report.row_view import Links, RowList, row_view, worst_title
from ragas_action.report.tables import FigureLine, SliceLine, metric_line, resource_lines, slice_lines
from ragas_action.result.models import Result
from ragas_action.text import count, line, printable, short_name


class Detail(NamedTuple):
    """How much a view holds."""

    rows: int = 5
    quote: int = 280
    """Characters of each quotation; 0 for none."""
    names: int = 8
    lines: int = 500
    """Of each table."""


class View(NamedTuple):
    verdict: str
    icon: str
    headline: Advice
    title: str
    name: Code
    reason: str
    accepted: str
    context: list[Advice]
    changes: list[summary.Callout]
    documents: DocumentsView
    error: summary.ErrorView | None
    compared: bool
    metrics: list[FigureLine]
    more_metrics: int
    range_note: str
    """Always empty: an interval that would need a note is left out. Users' templates may name it."""
    resources: list[FigureLine]
    requests: list[summary.RequestLine]
    broke: bool
    """Whether the gate itself blames the rows of `worst`."""
    worst: RowList
    moved: str
    better: RowList
    lower: RowList
    added: RowList
    edited: RowList
    known: RowList
    withheld: bool
    slices: list[SliceLine]
    more_slices: int
    flaky: list[summary.Callout]
    unscored: list[summary.Callout]
    notes: list[Advice]
    facts: list[summary.Fact]
    command: Block
    footer: str
    run_url: Url
    artifact_url: Url


class Report:
    """A result, with the ranking and the view that all its reports share, each worked out when first used."""

    def __init__(self, result: Result, links: Links | None = None, accepted: str | None = None) -> None:
        """`accepted` is the sentence that says who accepted the result."""
        self.result = result
        self.links = links or Links()
        self.accepted = accepted or ""
        self.ranking = Ranking(result)

    @cached_property
    def view(self) -> View:
        return build_view(self, Detail())


def build_view(report: Report, detail: Detail) -> View:
    """A view of another size than `report.view`, for a comment with more or less room."""
    result, ranking, links = report.result, report.ranking, report.links
    # No score counts until a run completes, so an error shows none.
    scored = Result(verdict="error") if result.verdict == "error" else result
    metrics = [metric_line(scored, key, improved=key in ranking.improved) for key in scored.metrics]
    if len(metrics) > detail.lines:
        metrics.sort(key=lambda metric: metric.verdict in ("pass", ""))
    slices = slice_lines(scored)

    def listed(found: list[RankedRow], what: str, quote: int = 0, *, blamed: bool = False) -> RowList:
        rows = [row_view(result, ranked, quote, links) for ranked in found[: detail.rows]]
        if not blamed:
            rows = [row._replace(fault="") for row in rows]
        return RowList(f"{count(len(found), 'question')} {what}", rows, len(found) - len(rows))

    worst = listed(ranking.worst, "", detail.quote, blamed=True)._replace(title=worst_title(result, ranking))
    added = f"added{verdict.right_and_wrong(result.findings.changes)}"
    return View(
        verdict=result.verdict,
        icon="⏳" if scored.run.shard else ICONS[result.verdict],
        headline=Advice(line(verdict.headline(result), 200 if result.verdict == "error" else 600)),
        title=line(verdict.title(result)),
        name=name(short_name(result.run.name)),
        reason=line(result.reason),
        accepted=line(report.accepted),
        context=summary.context(scored),
        changes=summary.suite_changes(result, detail.names),
        documents=documents_view(result, links, rows=detail.rows, quote=detail.quote, names=detail.names),
        error=summary.error_view(result),
        compared=any(metric.baseline is not None for metric in result.metrics.values()),
        metrics=metrics[: detail.lines],
        more_metrics=len(metrics[detail.lines :]),
        range_note="",
        resources=list(resource_lines(scored).values()),
        requests=summary.request_lines(scored, detail.quote)[: detail.names],
        broke=bool(ranking.broken),
        worst=worst,
        moved=common_change([ranked.row for ranked in ranking.broken or ranking.dropped]),
        better=listed(ranking.better, "got better"),
        lower=listed(ranking.dropped if ranking.broken else [], "also scored worse"),
        added=listed(ranking.added, added, detail.quote, blamed=True),
        edited=listed(ranking.edited, "with a new reference", detail.quote),
        known=listed(ranking.known_failures, "with a check that fails on the baseline too"),
        withheld=result.run.text == "withheld",
        slices=slices[: detail.lines],
        more_slices=len(slices[detail.lines :]),
        flaky=summary.flaky(scored, detail.names),
        unscored=summary.unscored(result, detail.names),
        notes=[Advice(line(note)) for note in result.notes[: detail.lines]],
        facts=summary.facts(result),
        command=Block(printable(result.run.command[:1000]).strip()),
        footer=summary.footer(result),
        run_url=Url(links.run or ""),
        artifact_url=Url(links.artifact or ""),
    )
