"""The tokens and the cost that an application reports, under the names of each provider."""

from typing import Any

from ragas_action.dataset.cells import CellContext, scalar, structure
from ragas_action.dataset.column_names import TOKEN_COUNTS, fold
from ragas_action.dataset.table import is_blank
from ragas_action.errors import DataError
from ragas_action.rows import TokenUsage

# Anthropic leaves these out of `input_tokens`.
_CACHED = ("cachereadinputtokens", "cachecreationinputtokens")


def usage(value: Any, context: CellContext) -> TokenUsage:
    """One model call's usage, or the sum of a list of them."""
    value = structure(value)
    if isinstance(value, list):
        calls = [usage(call, context) for call in value]
        return TokenUsage(
            input_tokens=sum(call.input_tokens for call in calls),
            output_tokens=sum(call.output_tokens for call in calls),
        )
    members = (
        {fold(name): n for name, n in value.items() if not is_blank(n)} if isinstance(value, dict) else {}
    )
    counts = {TOKEN_COUNTS[name]: round(_amount(n)) for name, n in members.items() if name in TOKEN_COUNTS}
    if not counts:
        fix = 'Write it like {"input_tokens": 1200, "output_tokens": 80}.'
        raise DataError("The usage holds no count of tokens.", fix=fix)
    read = counts.get("input", 0) + sum(round(_amount(members.get(name, 0))) for name in _CACHED)
    # Gemini counts its thinking only in the total.
    written = max(counts.get("output", 0), counts.get("total", 0) - read)
    return TokenUsage(input_tokens=read, output_tokens=written)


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
