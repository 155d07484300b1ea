"""Marks in the plan what a change does to the rows' sources, and the questions that its commits accept."""

from dataclasses import replace

from ragas_action.baseline.base import change_base
from ragas_action.ci.context import CiContext
from ragas_action.ci.trailers import read_trailers
from ragas_action.documents.changed import Collection, changes_since
from ragas_action.documents.folders import Warn
from ragas_action.documents.review import Resting, put_out_of_date, uncovered
from ragas_action.errors import BaselineError
from ragas_action.git.remote import Repository, open_repository
from ragas_action.project import Project
from ragas_action.result.documents import DocumentFindings, Trailers
from ragas_action.result.metrics import Scale
from ragas_action.result.rows import ScoredRow, is_edited
from ragas_action.suite.plan import Plan, PlannedRow

_UNSEEN = "Git tracks no document that `documents` names, so no change to one can be seen."


def reviewed(
    plan: Plan, project: Project, ci: CiContext, baseline_commit: str | None
) -> tuple[Plan, list[str]]:
    """The plan with the marks that git shows, and notes on what could not be read and so stays gated."""
    collection = Collection(project, ci.env) if project.config.documents else None
    if not project.location.repository:
        return plan, [_UNSEEN] if collection else []
    documents, trailers = DocumentFindings(), Trailers()
    notes: list[str] = []
    try:
        with open_repository(project.location.repository, ci.env) as repository:
            if base := change_base(repository, ci, baseline_commit):
                if collection:
                    documents = _documents(plan, collection, repository, base, notes.append)
                trailers = read_trailers(repository, ci, base, {each.row.id for each in plan.rows.values()})
    except BaselineError as error:
        unread = "its changes to the documents and its trailers" if collection else "its trailers"
        notes.append(f"Git could not give this change's commits, so {unread} were not read: {error.what}")
    return marked(plan, documents, trailers), notes


def resting_rows(plan: Plan) -> list[Resting]:
    """The head's rows. The baseline's passages say nothing of a row that now expects another answer."""
    rows = []
    for planned in plan.rows_from("head").values():
        old = planned.compared_with
        answer = old if old and old.reference == planned.row.reference else planned.row
        rows.append(Resting.of(planned.row, answer))
    return rows


def _documents(
    plan: Plan, collection: Collection, repository: Repository, base: str, warn: Warn
) -> DocumentFindings:
    """What the change did to the sources of the head's rows, and of the rows that it edits or removes."""
    changes = changes_since(base, collection, repository, warn)
    if not (changes.old or changes.new):
        if not any(map(collection.holds, repository.checkout.git.records("ls-files", "-z"))):
            warn(_UNSEEN)
        return DocumentFindings()
    own = resting_rows(plan)
    now = {resting.row.id: resting.row for resting in own}
    former = [
        Resting.of(old, old)
        for old in (plan.baseline.rows if plan.baseline else ())
        if old.id not in now or is_edited(now[old.id], old)
    ]
    found = put_out_of_date([*own, *former], changes)
    of_own, of_former = list(filter(None, found[: len(own)])), filter(None, found[len(own) :])
    out_of_date = [stale for stale in of_own if not stale.only_quotation]
    unmended = {stale.id for stale in out_of_date}
    handled = [stale.id for stale in of_former if not (stale.only_quotation or stale.id in unmended)]
    return DocumentFindings(
        out_of_date=out_of_date,
        misquoted=[stale.id for stale in of_own if stale.only_quotation],
        mended=[key for key in handled if key in now],
        retired=[key for key in handled if key not in now],
        uncovered=uncovered(own, changes),
    )


def marked(plan: Plan, documents: DocumentFindings, trailers: Trailers) -> Plan:
    """A row that is out of date or accepted may get worse, and a retired one leaves the baseline too."""
    accepted = {one.id for one in trailers.accepted}
    out_of_date = [stale for stale in documents.out_of_date if stale.id not in accepted]
    excused = {*documents.retired, *(stale.id for stale in out_of_date)}
    # A retired turn is still asked, since the later turns of its conversation need it.
    gone = {
        key for key in documents.retired if key not in plan.rows or not plan.rows[key].row.conversation_id
    }
    rows = {key: planned for key, planned in plan.rows.items() if key not in gone}
    mended = set(documents.mended)
    changed: dict[str, ScoredRow] = {}
    for key, planned in rows.items():
        planned.excused = key in excused or planned.row.id in accepted
        if key in mended:
            _hold_to_new_answer(planned, plan)
        if key in documents.misquoted and planned.compared_with:
            planned.compared_with = changed[key] = _without_retrieval(planned.compared_with, plan)
    baseline = plan.baseline
    if baseline and (gone or changed):
        baseline = baseline.replace(
            rows=[changed.get(old.id, old) for old in baseline.rows if old.id not in gone]
        )
    documents = documents.replace(out_of_date=out_of_date)
    return replace(plan, rows=rows, baseline=baseline, documents=documents, trailers=trailers)


def _without_retrieval(old: ScoredRow, plan: Plan) -> ScoredRow:
    """The baseline's row with no retrieval scores, so that none is compared."""
    kept = [name for name in old.scores if name not in plan.metrics or plan.metrics[name].role != "retrieval"]
    cells = {name: old.cells[name] for name in kept if name in old.cells}
    return old.replace(scores={name: old.scores[name] for name in kept}, cells=cells)


def _hold_to_new_answer(planned: PlannedRow, plan: Plan) -> None:
    """An edited row may be answered as before, but not where the documents no longer say that.

    So a row that was answered rightly breaks if its answer is now wholly wrong, as from a stale index.
    """
    if planned.also_accepted:
        fields = ("reference", "other_references", "reference_contexts")
        planned.also_accepted = planned.also_accepted.replace(**{f: getattr(planned.row, f) for f in fields})
    for name, metric in plan.metrics.items():
        score = planned.compared_with.scores.get(name) if planned.compared_with else None
        was_right = score is not None and Scale.of(metric.definition, [score]).share(score) > 0.5
        if metric.role == "rightness" and was_right:
            planned.new_checks = {*planned.new_checks, name}
