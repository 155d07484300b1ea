"""The commit status."""

import re
from contextlib import suppress

from ragas_action.ci.github.api import Api, ApiError
from ragas_action.ci.github.api_models import Status
from ragas_action.ci.github.event import ScoredCommit
from ragas_action.report.verdict import headline
from ragas_action.result.models import Result
from ragas_action.text import line, short_name

ACCEPTED = "#accepted"
"""Ends the link of a status that the label made green."""
_STATES = ("success", "failure", "error")
_FOUR_BYTES = re.compile("[\U00010000-\U0010ffff]")
_RUN = re.compile(r"/actions/runs/(\d+)")


def context(name: str) -> str:
    """The status's name, which branch protection refers to."""
    short = short_name(name)
    return _fit(f"ragas/{short}", 255) if short else "ragas"


def earlier_statuses(api: Api, sha: str, name: str) -> list[Status]:
    """This config's statuses on a commit, oldest first; none if they cannot be read."""
    with suppress(ApiError):
        statuses = api.pages(f"{api.repo}/commits/{sha}/statuses", list[Status])
        ours = [status for status in statuses if status.context.lower() == context(name).lower()]
        return sorted(ours, key=lambda status: status.id)
    return []


def set_status(
    api: Api, scored: ScoredCommit, result: Result, accepted_by: str | None, url: str | None
) -> bool:
    """Set the status, unless a newer run has set it."""
    for status in earlier_statuses(api, str(scored.sha), result.run.name):
        if (run := _RUN.search(status.target_url or "")) and scored.yields_to(int(run[1])):
            return False
    description = f"Accepted by {accepted_by}. {headline(result)}" if accepted_by else headline(result)
    body = {
        "state": _STATES[0 if accepted_by else result.exit_code],
        "context": context(result.run.name),
        "description": _fit(description, 140),
        "target_url": url + ACCEPTED if url and accepted_by else url,
    }
    api.call("POST", f"{api.repo}/statuses/{scored.sha}", object, body)
    return True


def _fit(text: str, limit: int) -> str:
    return line(_FOUR_BYTES.sub("\ufffd", text), limit)
