"""The commit status."""

import re
from contextlib import suppress

from pydantic import AwareDatetime

from ragas_action.ci.github.api import Api, ApiError
from ragas_action.ci.github.event import ScoredCommit
from ragas_action.plumbing.model import Record
from ragas_action.report.verdict import headline
from ragas_action.result.models import Result
from ragas_action.text import line, short_name

ACCEPTED = "#accepted"
"""Ends the link of a status that the label made green."""
_STATES = {0: "success", 1: "failure", 2: "error"}
_FOUR_BYTES = re.compile("[\U00010000-\U0010ffff]")
_RUN = re.compile(r"/actions/runs/(\d+)")


class Status(Record):
    context: str
    target_url: str | None = None
    created_at: AwareDatetime


def _context(name: str) -> str:
    """The status's name, which branch protection refers to."""
    short = short_name(name)
    return _fit(f"ragas/{short}", 255) if short else "ragas"


def earlier_statuses(api: Api, sha: str, name: str) -> list[Status]:
    """This config's statuses on a commit; none if they cannot be read."""
    with suppress(ApiError):  # It is retried by itself, so that the task goes on if only this fails.
        statuses = api.retrying(lambda: list(api.pages(f"{api.repo}/commits/{sha}/statuses", list[Status])))
        return [status for status in statuses if status.context.lower() == _context(name).lower()]
    return []


def set_status(
    api: Api, scored: ScoredCommit, result: Result, accepted_by: str | None, url: str | None
) -> str:
    """Set the status, unless a newer run has set it, and say which it was."""
    context = _context(result.run.name)
    for status in earlier_statuses(api, str(scored.sha), result.run.name):
        if (run := _RUN.search(status.target_url or "")) and scored.yields_to(int(run[1])):
            return f"Status {context} left as it is: a newer run set it."
    description = f"Accepted by {accepted_by}. {headline(result)}" if accepted_by else headline(result)
    body = {
        "state": "success" if accepted_by else _STATES[result.exit_code],
        "context": context,
        "description": _fit(description, 140),
        "target_url": url + ACCEPTED if url and accepted_by else url,
    }
    api.call("POST", f"{api.repo}/statuses/{scored.sha}", object, body)
    return f"Status {context} set."


def _fit(text: str, limit: int) -> str:
    return line(_FOUR_BYTES.sub("\ufffd", text), limit)
