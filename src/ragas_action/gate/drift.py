"""Tells a change that did harm from a judge, or the application's own model, that drifted since the baseline.

Before any blame, the baseline's answers are judged again, and its recorded requests are sent again.
"""

from collections.abc import Callable, Iterator, Sequence

from ragas_action.gate import stats
from ragas_action.gate.asks import Ask
from ragas_action.gate.policy import FAR, LIKELY, SAMPLES_WANTED, TOLERANCE
from ragas_action.gate.series import Pair, Series

Scores = Sequence[float | None]

_HANDFUL = 4
"""The rows that dropped most are the likeliest to show drift, so a few of them are looked at first."""
_EXPLAINED = 0.25
"""If the baseline's side has lost this share of what those rows dropped, the other rows are looked at too."""
_NOTICEABLE = 0.01
"""A smaller drift would not show in the two decimals of a report."""


def samples_wanted(series: Series, blamed: Sequence[Pair], *, can_resend: bool) -> list[Ask]:
    """The samples that would show a drift of the judge, and once that is cleared, of the model."""
    pairs = [pair for pair in dict.fromkeys(blamed) if pair.before and not pair.collapsed]
    asks = list(_rejudgings(series, pairs)) if series.planned.may_drift else []
    if asks or not can_resend or series.judge_drift or series.planned.role == "retrieval":
        return asks
    if len(pairs) < _HANDFUL and not series.is_deterministic:
        return []  # so few noisy replies could show nothing
    handful, is_suspect = _first_look(pairs, lambda pair: pair.resent)
    chosen = series.pairs if is_suspect or series.model_drift else handful
    return [Ask("resend", pair.row, series.name) for pair in chosen if not (pair.resent or pair.is_settled)]


def _rejudgings(series: Series, pairs: Sequence[Pair]) -> Iterator[Ask]:
    """Ask for a judging of the old answers, and for a second of one that alone now scores far lower."""
    handful, is_suspect = _first_look(pairs, lambda pair: pair.rejudged)
    for pair in pairs if is_suspect else handful:
        wanted = 2 if _shift(pair, pair.rejudged) <= TOLERANCE - FAR and not series.judge_drift else 1
        if len(pair.rejudged) < wanted:
            yield Ask("rejudge", pair.row, series.name, wanted)


def _first_look(pairs: Sequence[Pair], today: Callable[[Pair], Scores]) -> tuple[list[Pair], bool]:
    """The few rows that dropped most, and whether their baseline's side has lost much by `today`."""
    handful = sorted(pairs, key=lambda pair: (pair.first - pair.latest, pair.row))[:_HANDFUL]
    lost = -sum(_shift(pair, today(pair)) for pair in handful)
    return handful, lost > TOLERANCE and lost >= _EXPLAINED * sum(p.latest - p.first for p in handful)


def allow_for_drift(series: Series) -> None:
    """Bring the baseline's samples to what the unchanged application would score today.

    The judge's drift is allowed for where the losses are significant together, and on a row that lost much
    twice. The model's is allowed for where they are significant, or where no score varies.
    """
    shifts = {pair: _shift(pair, pair.rejudged) for pair in series.pairs if pair.rejudged}
    series.judge_drift = _mean_loss(list(shifts.values()))
    for pair, shift in shifts.items():
        if series.judge_drift or (len(pair.rejudged) > 1 and shift <= TOLERANCE - FAR):
            pair.before = [min(1.0, max(0.0, sample + shift)) for sample in pair.before]
    today = {pair: score for pair in series.pairs for score in pair.resent if score is not None}
    if today:
        changes = [score - stats.mean(pair.before) for pair, score in today.items()]
        series.model_drift = _mean_loss(changes, is_exact=series.is_deterministic)
    if series.model_drift:
        samples = (
            SAMPLES_WANTED if series.is_deterministic else 1
        )  # where no score varies, one stands for all
        for pair, score in today.items():
            pair.before = [score] * samples


def _mean_loss(shifts: Sequence[float], *, is_exact: bool = False) -> float:
    """The mean shift if it is a drop that chance does not explain, and else 0."""
    if not is_exact and stats.z_score(shifts) > LIKELY:
        return 0.0
    drift = stats.mean(shifts)
    return drift if -drift >= _NOTICEABLE else 0.0


def _shift(pair: Pair, today: Scores) -> float:
    """How much more than the baseline's score the best of these is."""
    return max((score for score in today if score is not None), default=pair.latest) - pair.latest
