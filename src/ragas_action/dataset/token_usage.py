"""The tokens and the cost that an application reports."""

from typing import Any

from ragas_action.dataset.cells import CellContext, scalar, structure
from ragas_action.dataset.column_names import fold
from ragas_action.dataset.table import is_blank
from ragas_action.errors import DataError
from ragas_action.rows import TokenUsage
from ragas_action.usage import TOKEN_COUNTS, read_tokens


def usage(value: Any, context: CellContext) -> TokenUsage:
    """One model call's usage, or the sum of a list of them."""
    value = structure(value)
    if isinstance(value, list):
        calls = [usage(call, context) for call in value]
        return TokenUsage(
            input_tokens=sum(call.input_tokens for call in calls),
            output_tokens=sum(call.output_tokens for call in calls),
        )
    members = value if isinstance(value, dict) else {}
    counts = {
        name: _amount(n) for name, n in members.items() if fold(name) in TOKEN_COUNTS and not is_blank(n)
    }
    if not (tokens := read_tokens(members | counts)):
        fix = 'Write it like {"input_tokens": 1200, "output_tokens": 80}.'
        raise DataError("The usage holds no count of tokens.", fix=fix)
    return tokens.usage


def cost(value: Any, _: CellContext) -> float:
    return _amount(value)


def _amount(value: Any) -> float:
    try:
        amount = float(scalar(value).strip().removeprefix("$"))
    except ValueError:
        amount = -1
    if not 0 <= amount < 1e15:
        raise DataError("This is not a number of zero or more.", fix="Give a plain number, such as 0.002.")
    return amount
