"""The numbers that a report shows. None of them decides anything."""

from collections import defaultdict
from math import ceil, sqrt
from typing import Any

from ragas_action.gate.columns import Column, mean
from ragas_action.gate.pairs import Track, by_unit, is_flaky
from ragas_action.gate.repeats import Direction, far_moves
from ragas_action.gate.thresholds import RISK_PAIRED, TOLERANCE
from ragas_action.gate.weighing import Weighing
from ragas_action.result.findings import Move
from ragas_action.result.metrics import SliceResult
from ragas_action.result.models import Result

_POWER = 0.8
"""A drop is detectable if the paired test would show it this often."""
_T_975 = (12.706, 4.303, 3.182, 2.776, 2.571)


def figures(column: Column, track: Track, metrics: int) -> dict[str, Any]:
    """The numeric fields of a MetricResult."""
    delta = _delta(track, column)
    return {
        "mean": column.mean(),
        "scored": len(column.scores),
        "not_applicable": column.not_applicable,
        "unscored": len(column.missing) + column.left_out,
        "baseline": column.baseline,
        "delta": delta,
        "paired": len(track.pairs),
        "interval": None,
        "detectable": None,
        "rows_needed": None,
    } | (_precision(track, delta, column.scale.width, metrics) if delta is not None else {})


def _delta(track: Track, column: Column) -> float | None:
    return track.change * column.scale.span + 0.0 if track.pairs else None  # adding 0.0 turns -0.0 into 0.0


def _precision(track: Track, delta: float, width: float, metrics: int) -> dict[str, Any]:
    if not track.moved:
        return {"interval": (0.0, 0.0)}
    rows, units = len(track.pairs), by_unit(track.pairs).values()
    if len(units) < 2:
        return {}
    squares = sum(sum(pair.change - track.change for pair in pairs) ** 2 for pairs in units)
    error = sqrt(squares * len(units) / (len(units) - 1)) / rows * width
    margin = _student(len(units) - 1) * error
    interval = (max(delta - margin, -width), min(delta + margin, width))

    # Where all rows moved alike there is no spread, and the paired test takes the move itself for the noise.
    noise = error if error > TOLERANCE else abs(delta) / sqrt(len(units))
    detectable = _errors_to_detect(metrics) * noise
    too_small = track.change < -TOLERANCE and abs(delta) < detectable
    return {
        "interval": interval,
        "detectable": min(detectable, width) or None,
        "rows_needed": ceil(rows * (detectable / delta) ** 2) if too_small else None,
    }


def _errors_to_detect(metrics: int) -> float:
    from statistics import NormalDist

    return NormalDist().inv_cdf(1 - RISK_PAIRED / metrics) + NormalDist().inv_cdf(_POWER)


def _student(freedom: int) -> float:
    """The 97.5% point of Student's t: from a table, then from its series, to within 0.003."""
    if freedom <= len(_T_975):
        return _T_975[freedom - 1]
    return 1.95996 + 2.37227 / freedom + 2.8225 / freedom**2 + 2.5558 / freedom**3


def slices(head: Result, columns: list[Column], reading: Weighing) -> list[SliceResult]:
    tagged = defaultdict(list)
    for row in head.rows:
        for tag in set(row.tags):
            tagged[tag].append(row.scores)
    found = []
    for tag in sorted(tagged):
        for column, track in zip(columns, reading.tracks, strict=False):
            scores = [score for row in tagged[tag] if (score := row.get(column.name)) is not None]
            part = track.slices.get(tag)
            found.append(
                SliceResult(
                    tag=tag,
                    metric=column.name,
                    rows=len(scores),
                    mean=mean(scores),
                    baseline=mean([column.scale.score(pair.old) for pair in part.pairs]) if part else None,
                    delta=_delta(part, column) if part else None,
                    verdict="fail" if (tag, column.name) in reading.failed_slices else "pass",
                )
            )
    return found


def moves(tracks: list[Track], direction: Direction) -> list[Move]:
    """Those that held first, those that came back last, and otherwise the furthest first."""
    repeated = {"held": True, "open": None, "lost": None, "came_back": False}
    order = list(repeated)
    found = [move for track in tracks for move in far_moves(track, direction)]
    found.sort(key=lambda move: (order.index(move.state), move.pair.change, move.pair.row))
    return [
        Move(row=move.pair.row, metric=move.track.metric, repeated=repeated[move.state]) for move in found
    ]


def flaky(tracks: list[Track], asked: bool) -> list[Move]:
    return [
        Move(row=pair.row, metric=track.metric)
        for track in tracks
        for pair in track.pairs
        if pair.older and is_flaky(pair, asked)
    ]
