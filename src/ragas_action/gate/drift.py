"""Tells a change that did harm from a judge, or the application's own model, that drifted since the baseline.

Before any blame, the baseline's answers are judged again, and its recorded requests are sent again.
"""

from collections.abc import Iterator, Mapping, Sequence

from ragas_action.gate import stats
from ragas_action.gate.asks import Ask
from ragas_action.gate.policy import FAR, LIKELY, TOLERANCE
from ragas_action.gate.series import Pair, Series

_HANDFUL = 4
"""The rows that dropped most are the likeliest to show a stricter judge, so a few of them are enough."""
_EXPLAINED = 0.25
"""If their old answers lose this share of what those rows dropped, all the blamed rows are judged again."""
_NOTICEABLE = 0.01


def rejudgings_wanted(series: Series, blamed: Sequence[Pair]) -> Iterator[Ask]:
    """Asks for the old answers of the blamed rows. One that now scores far lower is judged a second time."""
    pairs = [pair for pair in dict.fromkeys(blamed) if pair.before and not pair.collapsed]
    if not (pairs and series.planned.may_drift):
        return
    handful = _dropped_most(pairs)
    lost = -sum(_shift(pair) or 0.0 for pair in handful)
    is_suspect = lost > TOLERANCE and lost >= _EXPLAINED * sum(pair.latest - pair.first for pair in handful)
    for pair in pairs if is_suspect else handful:
        is_far_lower = (_shift(pair) or 0.0) <= TOLERANCE - FAR
        wanted = 2 if is_far_lower and not series.judge_drift else 1
        if len(pair.rejudged) < wanted:
            yield Ask("rejudge", pair.row, series.name, wanted)


def resendings_wanted(series: Series, blamed: Sequence[Pair]) -> Iterator[Ask]:
    """Asks for today's replies to the baseline's requests.

    One reply is noisy, so one row alone tells nothing.
    """
    pairs = [pair for pair in dict.fromkeys(blamed) if pair.before and not pair.collapsed]
    if len(pairs) < _HANDFUL or series.planned.role == "retrieval" or series.judge_drift:
        return
    handful = _dropped_most(pairs)
    lost = sum(pair.latest - score for pair in handful for score in pair.resent if score is not None)
    is_suspect = lost > TOLERANCE and lost >= sum(pair.latest - pair.first for pair in handful) / 2
    for pair in series.pairs if is_suspect or series.model_drift else handful:
        if not (pair.resent or pair.is_settled):
            yield Ask("resend", pair.row, series.name)


def _dropped_most(pairs: Sequence[Pair]) -> list[Pair]:
    return sorted(pairs, key=lambda pair: (pair.first - pair.latest, pair.row))[:_HANDFUL]


def allow_for_drift(series: Series) -> None:
    """Bring the baseline's samples to what the unchanged application would score today."""
    _allow_for_judge(series)
    today = {pair: score for pair in series.pairs for score in pair.resent if score is not None}
    if drift := _significant({pair: score - stats.mean(pair.before) for pair, score in today.items()}):
        series.model_drift = drift
        for pair, score in today.items():
            pair.before = [score]


def _significant(shifts: Mapping[Pair, float]) -> float:
    """The mean shift if it is a drop that chance does not explain, and else 0."""
    if stats.z_score((pair.row, shift) for pair, shift in shifts.items()) > LIKELY:
        return 0.0
    drift = stats.mean(list(shifts.values()))
    return drift if -drift >= _NOTICEABLE else 0.0


def _allow_for_judge(series: Series) -> None:
    """Lower the baseline's samples by what their answer loses under today's judge.

    That holds for all rows where the losses are significant together, and else for one that lost much twice.
    """
    shifts = {pair: shift for pair in series.pairs if pair.rejudged and (shift := _shift(pair)) is not None}
    series.judge_drift = _significant(shifts)
    for pair, shift in shifts.items():
        if series.judge_drift or (len(pair.rejudged) > 1 and shift <= TOLERANCE - FAR):
            pair.before = [min(1.0, max(0.0, sample + shift)) for sample in pair.before]


def _shift(pair: Pair) -> float | None:
    """How much more the baseline's answer gets today, at best."""
    scores = [score for score in pair.rejudged if score is not None]
    return max(scores) - pair.latest if scores else None
