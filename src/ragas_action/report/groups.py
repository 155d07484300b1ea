"""The groups of rows on the page. Its legend, its filter, its labels and its order all come from here."""

from math import ceil
from typing import NamedTuple

from ragas_action.report.ranking import RankedRow, Ranking
from ragas_action.report.row_diff import changed_stage
from ragas_action.result.models import Result

_LOWEST_SHARE = 0.25
"""Nearly every row is short of perfect on some metric, so "Lowest scores" keeps only this share of them."""


class Group(NamedTuple):
    key: str
    """Its name in the page's address."""
    label: str
    meaning: str
    ids: list[str]
    """Its rows, in the order in which they are listed."""
    badge: str = ""
    """The colour of the label beside each of its rows: `worse` or `plain`. Empty for no label."""
    with_cause: bool = False
    """Whether its rows say what changed before they are opened."""


def groups(result: Result, ranking: Ranking) -> list[Group]:
    """The groups that have a row, the most urgent first. A row may be in several."""
    findings, rows = result.findings, result.rows
    stages = {row.id: changed_stage(row) for row in rows}
    scored = [name for name, metric in result.metrics.items() if not metric.check]
    # A row that is poor on every metric comes before one with a single zero.
    lowest = sorted(ranking.lowest, key=lambda ranked: -ranked.size)[: ceil(_LOWEST_SHARE * len(rows))]
    table = [
        Group(
            "broke",
            "Broke" if result.verdict == "fail" else "Got worse",
            "The verdict counts these: a score fell by more than noise explains, or a check fails.",
            _ids(ranking.broken),
            badge="worse",
            with_cause=True,
        ),
        Group(
            "lowest",
            "Lowest scores",
            "The rows furthest from perfect, with their metrics taken together.",
            _ids(lowest),
            with_cause=True,
        ),
        Group(
            "worse",
            "Scored worse",
            "A score fell, which in any one row may be noise.",
            _ids(ranking.lower),
            with_cause=True,
        ),
        Group(
            "better",
            "Got better",
            "A score rose by more than noise explains.",
            _ids(ranking.better),
            with_cause=True,
        ),
        Group(
            "higher", "Scored better", "A score rose, and none fell.", _ids(ranking.higher), with_cause=True
        ),
        Group(
            "known",
            "Known to fail",
            "A check fails here and on the baseline, so it does not block.",
            _ids(ranking.known_failures),
            badge="plain",
        ),
        Group(
            "new", "New", "This change adds them to the golden set.", findings.changes.added, badge="plain"
        ),
        Group(
            "removed",
            "Removed",
            "This change removes them. They were asked once more, and count in no mean.",
            [row.id for row in result.removed_rows],
            badge="plain",
        ),
        Group(
            "unscored",
            "Unscored",
            "A metric has no score for them.",
            [row.id for row in rows if any(row.scores.get(name, 0) is None for name in scored)],
        ),
        Group(
            "flaky",
            "Flaky",
            "Their scores vary between runs on the default branch.",
            list(dict.fromkeys(move.row for move in findings.flaky)),
            badge="plain",
        ),
        Group(
            "critical",
            "Critical",
            "The golden set marks them as critical.",
            [row.id for row in rows if row.critical],
            badge="plain",
        ),
        Group(
            "retrieval",
            "Retrieval changed",
            "The passages differ from the baseline's, whatever the scores did.",
            [key for key, stage in stages.items() if stage in ("retrieval", "both")],
        ),
        Group(
            "generation",
            "Only the answer changed",
            "The answer differs from the baseline's, whatever the scores did.",
            [key for key, stage in stages.items() if stage == "generation"],
        ),
    ]
    return [group for group in table if group.ids]


def _ids(found: list[RankedRow]) -> list[str]:
    return [ranked.row.id for ranked in found]
