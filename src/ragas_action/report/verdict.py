"""The verdict in words."""

from ragas_action.result.models import Result

_WORDS = {"pass": "Passed", "inconclusive": "Inconclusive", "fail": "Failed", "error": "Could not evaluate"}


def headline(result: Result) -> str:
    return f"{_WORDS[result.verdict]}: {result.reason}" if result.reason else _WORDS[result.verdict]
