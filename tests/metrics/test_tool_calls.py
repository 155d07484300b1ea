from itertools import permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.metrics.scores import outcome, score

ANY_ORDER = {"strict_order": False}
arguments = st.dictionaries(st.sampled_from("abc"), st.integers(0, 1))
calls = st.lists(
    st.fixed_dictionaries({"name": st.sampled_from(["pay", "find"]), "args": arguments}), max_size=5
)


def both(made, expected):
    row = {"response": "Done.", "tool_calls": made, "reference_tool_calls": expected}
    return score("tool_call_accuracy", **row), score("tool_call_f1", **row)


def pay(**args):
    return {"name": "pay", "args": args}


@pytest.mark.parametrize(
    ("made", "expected", "values"),
    [
        ([pay(to={"a": 1, "b": [2.0]})], [pay(to={"b": [2], "a": 1})], (1, 1)),
        ([pay(sum=True)], [pay(sum=1)], (0, 0)),
        ([pay(sum="20")], [pay(sum=20)], (0, 0)),
        ([], [], (1, 1)),
        ([pay()], [], (0, 0)),
        ([pay(sum=20)] * 3, [pay(sum=20)], (0, 0.5)),
        ([pay(sum=20)], [pay(sum=20)] * 2, (0, 0.6667)),
        ([pay(sum=20)], [{"name": "pay", "args": None}], (1, 1)),
        ([pay(sum=20)], [pay()], (0, 0)),
        ([pay(sum=20), pay(sum=5)], [{"name": "pay", "args": None}, pay(sum=20)], (0.5, 1)),
    ],
)
def test_calls_are_compared_as_values_and_repeats_count(made, expected, values):
    assert both(made, expected) == values


@given(calls, st.data())
def test_the_expected_calls_are_best_and_each_wrong_argument_never_raises_a_score(expected, data):
    made, last = list(expected), both(expected, expected)
    assert last == (1, 1)

    for place in data.draw(st.permutations(range(len(made)))):
        made[place] = made[place] | {"args": dict.fromkeys("abc", "wrong")}
        now = both(made, expected)
        assert now[0] < last[0] and now[1] < last[1]
        last = now


@given(st.lists(st.tuples(arguments, arguments), min_size=1, max_size=4))
def test_any_order_scores_as_the_best_strict_order(pairs):
    made, expected = ([pay(**args) for args in side] for side in zip(*pairs, strict=True))

    best = max(
        score("tool_call_accuracy", tool_calls=list(order), reference_tool_calls=expected)
        for order in permutations(made)
    )
    assert score("tool_call_accuracy", ANY_ORDER, tool_calls=made, reference_tool_calls=expected) == best


def test_the_reason_shows_both_lists_of_calls():
    found = outcome("tool_call_f1", tool_calls=[pay(to="Zoë")], reference_tool_calls=[])

    assert found.cell.evidence[0].reason == 'Expected no call, and got pay(to="Zoë").'
