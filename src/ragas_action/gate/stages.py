"""The order in which rows are first run, so that a large set can stop at a failure that is certain."""

from collections.abc import Sequence

from ragas_action.gate import means
from ragas_action.gate.regressions import Regressions
from ragas_action.gate.series import Series, shuffled
from ragas_action.suite.plan import Plan

_FIRST_STAGE = 100
"""Rows. A set of up to twice as many is always finished, since stopping would save little."""
_FIRST_SHARE = 0.1
_WORTH_A_LOOK = -1.5
"""With a z score above this on every mean, no early failure is in sight, and the rest is run at once."""
_PLAIN = -3.5
"""Chance gives this z score one time in 4,000, which leaves room for looking several times."""


def next_rows(plan: Plan, waiting: Sequence[str], all_series: Sequence[Series]) -> Sequence[str]:
    """The next rows: a random tenth, those with checks first, then as many again while a mean looks low."""
    done = len(plan.rows) - len(waiting)
    if not plan.may_stop_early or len(plan.rows) <= 2 * _FIRST_STAGE:
        return waiting
    if done and not any(_z_score(series) <= _WORTH_A_LOOK for series in all_series):
        return waiting
    size = max(_FIRST_STAGE, int(_FIRST_SHARE * len(plan.rows)), done)
    ordered = sorted(waiting, key=lambda key: (not plan.rows[key].is_strict, shuffled(plan.rows[key].unit)))
    units = {plan.rows[key].unit for key in ordered[:size]}  # a conversation is never cut
    return [key for key in waiting if plan.rows[key].unit in units]


def may_have_failed(regressions: Regressions) -> bool:
    """Whether the rows so far show something that, once re-run, would make the rest needless."""
    plain = (test for test in regressions.means if _z_score(test.series) <= _PLAIN)
    return any(move.is_strict for move in regressions.drops) or any(plain)


def has_failed(regressions: Regressions) -> bool:
    """Whether no row that is still to come could change the verdict, as it could outweigh worse answers."""
    dropped = (test.series for test in regressions.means if test.outcome == "dropped" and test.tag is None)
    strict = (move for move in regressions.drops if move.is_strict and move.confirmed)
    return any(strict) or any(_z_score(series) <= _PLAIN for series in dropped)


def _z_score(series: Series) -> float:
    pairs = [pair for pair in series.pairs if not pair.is_settled]
    return means.mean_shift(pairs, 0).z if series.gated and series.moved and pairs else 0.0
