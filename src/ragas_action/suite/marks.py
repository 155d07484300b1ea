"""Marks in the plan what a change does to the rows' sources, and the questions that its commits accept."""

from dataclasses import replace

from ragas_action.result.documents import DocumentFindings, Trailers
from ragas_action.result.metrics import Scale
from ragas_action.result.rows import ScoredRow
from ragas_action.suite.plan import Plan, PlannedRow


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
