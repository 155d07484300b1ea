"""Metrics that compare an agent's tool calls with the expected ones."""

import json
from collections import Counter
from collections.abc import Hashable, Sequence
from itertools import product
from math import fsum

from ragas_action.metrics.kind import CONVERSATION, Score, metric
from ragas_action.plumbing import packages
from ragas_action.rows import Message, ToolCall
from ragas_action.text import line, listing


@metric(CONVERSATION, "reference_tool_calls", revision=1, options={"strict_order": bool})
def tool_call_accuracy(
    conversation: list[Message], reference_tool_calls: list[ToolCall], strict_order: bool = True
) -> Score:
    """Zero unless the right tools were called, and then the mean share of right arguments."""
    made, expected = _calls_in(conversation), reference_tool_calls
    if not strict_order:
        made, expected = (sorted(calls, key=lambda call: call.name) for calls in (made, expected))
    if [call.name for call in made] != [call.name for call in expected]:
        return _explained(0.0, expected, made)
    credit = sum(map(_right_arguments, made, expected))
    if not strict_order and credit < len(expected):
        credit = _best_pairing(made, expected)
    return _explained(credit / len(expected) if expected else 1.0, expected, made)


@metric(CONVERSATION, "reference_tool_calls", revision=1)
def tool_call_f1(conversation: list[Message], reference_tool_calls: list[ToolCall]) -> Score:
    made, expected = _calls_in(conversation), reference_tool_calls
    whole = Counter((call.name, _value(call.args or {})) for call in made)
    exact = whole & Counter((call.name, _value(call.args)) for call in expected if call.args is not None)
    others = Counter(name for name, _ in (whole - exact).elements())
    by_name = others & Counter(call.name for call in expected if call.args is None)
    right, total = exact.total() + by_name.total(), len(made) + len(expected)
    return _explained(round(2 * right / total, 4) if total else 1.0, expected, made)


def _calls_in(conversation: list[Message]) -> list[ToolCall]:
    return [call for message in conversation if message.type == "ai" for call in message.tool_calls or ()]


def _value(argument: object) -> Hashable:
    """Equal for equal JSON values: the order of keys does not count, 20.0 is 20, and true is not 1."""
    if isinstance(argument, dict):
        return frozenset((key, _value(item)) for key, item in argument.items())
    if isinstance(argument, list):
        return tuple(map(_value, argument))
    return (bool, argument) if isinstance(argument, bool) else argument


def _right_arguments(made: ToolCall, expected: ToolCall) -> float:
    given = made.args or {}
    if not expected.args:
        return float(expected.args is None or not given)
    right = [key in given and _value(given[key]) == _value(value) for key, value in expected.args.items()]
    return sum(right) / len(right)


def _best_pairing(made: list[ToolCall], expected: list[ToolCall]) -> float:
    """The most credit that the calls can get, when each is paired with one expected call of its tool."""
    packages.require("matching")
    import networkx

    graph = networkx.Graph()
    for (ours, call), (theirs, wanted) in product(enumerate(made), enumerate(expected, len(made))):
        if call.name == wanted.name:
            graph.add_edge(ours, theirs, weight=_right_arguments(call, wanted))
    return fsum(graph.edges[pair]["weight"] for pair in networkx.max_weight_matching(graph))


def _explained(value: float, expected: Sequence[ToolCall], made: Sequence[ToolCall]) -> Score:
    return Score(value, "" if value == 1 else f"Expected {_written(expected)}, and got {_written(made)}.")


def _written(calls: Sequence[ToolCall]) -> str:
    def one(call: ToolCall) -> str:
        arguments = [f"{k}={json.dumps(v, ensure_ascii=False)}" for k, v in (call.args or {}).items()]
        return call.name if call.args is None else f"{call.name}({line(', '.join(arguments), 80)})"

    return listing([one(call) for call in calls]) or "no call"
