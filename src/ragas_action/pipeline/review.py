"""Reads from git what a change does to the documents, and which questions its commits accept."""

from ragas_action.baseline.commits import change_base
from ragas_action.ci.context import CiContext
from ragas_action.ci.trailers import read_trailers
from ragas_action.documents.changed import Collection, changes_since
from ragas_action.documents.folders import Warn
from ragas_action.documents.review import Resting, put_out_of_date, uncovered
from ragas_action.errors import BaselineError
from ragas_action.git.remote import Repository, open_repository
from ragas_action.project import Project
from ragas_action.result.documents import DocumentFindings, Trailers
from ragas_action.result.rows import is_edited
from ragas_action.suite.marks import marked
from ragas_action.suite.plan import Plan

_UNSEEN = "Git tracks no document that `documents` names, so no change to one can be seen."


def reviewed(
    plan: Plan, project: Project, ci: CiContext, baseline_commit: str | None
) -> tuple[Plan, list[str]]:
    """The plan with its marks, and notes on what could not be read. Without marks every row stays gated."""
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
    for planned in plan.rows.values():
        if planned.origin == "head":
            old = planned.compared_with
            answer = old if old and old.reference == planned.row.reference else planned.row
            rows.append(Resting.of(planned.row, answer))
    return rows


def _documents(
    plan: Plan, collection: Collection, repository: Repository, base: str, warn: Warn
) -> DocumentFindings:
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
    out_of_date = [stale for stale in found[: len(own)] if stale and not stale.only_quotation]
    unmended = {stale.id for stale in out_of_date}
    handled = [
        stale.id
        for stale in found[len(own) :]
        if stale and not (stale.only_quotation or stale.id in unmended)
    ]
    return DocumentFindings(
        out_of_date=out_of_date,
        misquoted=[stale.id for stale in found[: len(own)] if stale and stale.only_quotation],
        mended=[key for key in handled if key in now],
        retired=[key for key in handled if key not in now],
        uncovered=uncovered(own, changes),
    )
