"""Which cells the pipeline should ask again before the gate decides."""

from typing import NamedTuple

from ragas_action.gate.columns import columns_of
from ragas_action.gate.gaps import outside_error
from ragas_action.gate.repeats import far_moves
from ragas_action.gate.weighing import can_ask, readings, tracks_of
from ragas_action.result.models import Result


class Ask(NamedTuple):
    row: str
    metric: str
    samples: int


def follow_up(head: Result, base: Result | None, *, every_move: bool = False) -> list[Ask]:
    """The cells whose `again` must grow to `samples` entries. Call it again until it returns nothing.

    With `every_move` it asks for all that a decision over any larger set of rows could want.
    """
    if base is None or not can_ask(head) or outside_error(head):
        return []
    columns = columns_of(head, base)
    if every_move:
        moves = [
            m for track in tracks_of(columns) for m in far_moves(track, "fell") + far_moves(track, "rose")
        ]
    elif any(column.too_many_missing for column in columns):
        return []
    else:
        moves = [move for reading in readings(head, columns) for move in reading.wanted]
    return sorted({Ask(move.pair.row, move.track.metric, move.wanted) for move in moves if move.wanted})
