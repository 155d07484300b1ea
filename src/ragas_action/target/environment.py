"""The environment that the user's code runs in."""

import re
from collections.abc import Mapping

_TOKEN = re.compile(r"(?:GITHUB|GH)_(?:ENTERPRISE_)?TOKEN|INPUT_GITHUB[-_]TOKEN|ACTIONS_.*TOKEN.*")
_RUNNER = re.compile(r"INPUT_.*|GITHUB_(?:OUTPUT|ENV|PATH|STATE|STEP_SUMMARY)")
_SHORTEST = 8  # a shorter value is a placeholder, which other variables hold by chance


def without_tokens(env: Mapping[str, str]) -> dict[str, str]:
    """The environment less the runner's tokens, under any name, its inputs and its command files."""
    tokens = {value.strip() for name, value in env.items() if _TOKEN.fullmatch(name)}
    return {
        name: value
        for name, value in env.items()
        if not (_TOKEN.fullmatch(name) or _RUNNER.fullmatch(name))
        and not any(token in value for token in tokens if len(token) >= _SHORTEST)
    }
