"""The trailer `Ragas-Accept: ID REASON`, by which a commit accepts that one question gets worse."""

import re
from collections.abc import Collection, Iterator

from ragas_action.ci.context import QUEUE_BRANCH, CiContext
from ragas_action.git.remote import Repository
from ragas_action.result.documents import Accepted, Trailers
from ragas_action.text import line

# Anywhere in the message, and indented too: a squash puts the messages of its commits one after another.
_TRAILER = re.compile(r"^[ \t]*Ragas-Accept[ \t]*:[ \t]*(\S.*)", re.IGNORECASE | re.MULTILINE)
_LONGEST_REASON = 300


def read_trailers(repository: Repository, ci: CiContext, base: str, ids: Collection[str]) -> Trailers:
    """The questions, among `ids`, that the commits after `base` accept. The latest reason is kept."""
    accepted: dict[str, Accepted] = {}
    ignored: dict[str, str] = {}
    for author, message, is_forks in _commits(repository, ci, base):
        for value in _TRAILER.findall(message):
            row, reason = _split(value.strip(), ids)
            if is_forks:
                why = "it comes from a fork. A maintainer can accept the change with the label"
            elif row not in ids:
                why = "no question has that id"
            elif not reason:
                why = "it gives no reason after the id"
            else:
                one = Accepted(id=row, reason=line(reason, _LONGEST_REASON), author=line(author, 100))
                accepted.setdefault(row, one)
                continue
            ignored[row] = f"The trailer `Ragas-Accept: {line(row, 100)}` does not count: {why}."
    notes = [note for row, note in ignored.items() if row not in accepted]
    return Trailers(accepted=list(accepted.values()), ignored=notes, would_count=not ci.from_fork)


def _split(value: str, ids: Collection[str]) -> tuple[str, str]:
    """The id and the reason. An id may hold spaces, so the longest one that starts the value is taken."""
    for gap in reversed(list(re.finditer(r"\s+|$", value))):
        start = value[: gap.start()]
        for row in (start, start.rstrip(":,").strip("\"'`")):
            if row in ids:
                return row, value[gap.end() :].lstrip("-–— ")
    return value.split()[0], ""


def _commits(repository: Repository, ci: CiContext, base: str) -> Iterator[tuple[str, str, bool]]:
    """The author and message of each of the change's commits, newest first, and whether it is a fork's."""
    head, history = repository.checkout.head, repository.history
    tips = [(head.id, ci.from_fork)] if head and head.id != base else []
    if ci.event == "merge_group" and (pulls := list(_queued_pulls(repository, ci))):
        # What is ahead in a queue may be in `base` already, so a pull request is measured from its branch.
        branch = ci.get("merge_group", "base_ref") or ""
        tips, base = pulls, (branch and history.fetch_ref(branch)) or base
    for tip, is_forks in tips:
        for author, message in history.messages(tip, base):
            yield author, message, is_forks


def _queued_pulls(repository: Repository, ci: CiContext) -> Iterator[tuple[str, bool]]:
    """The head of the pull request that a merge group tests, then of those ahead of it, and which are forks.

    The group's own commit may be a squash that drops the messages. The event does not say whose a pull
    request is, but only the repository's own is the tip of one of its branches.
    """
    listed = repository.scratch("refs").online.words("ls-remote", "--heads", "origin")
    branches = list(zip(listed[::2], listed[1::2], strict=True))
    queue = {commit: name for commit, name in branches if QUEUE_BRANCH.search(name)}
    own = {commit for commit, name in branches if not QUEUE_BRANCH.search(name)}
    ref = ci.get("merge_group", "head_ref") or ""
    while queued := QUEUE_BRANCH.search(ref):
        if tip := repository.history.fetch_ref(f"refs/pull/{queued['number']}/head"):
            yield tip, tip not in own
        ref = queue.pop(queued["base"], "")
