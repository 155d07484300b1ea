"""What a change did to the documents that the rows rest on, and the questions that it accepts."""

from typing import Any

from ragas_action.plumbing.model import Record


class SourceEdit(Record):
    file: str | None = None
    """Where the text is now, or was. None where `check` finds it nowhere."""
    old: str | None = None
    new: str | None = None
    """None where the text was removed. Both are None where text is withheld."""


class StaleRow(Record):
    """A row whose source was rewritten or removed."""

    id: str
    removed: bool = False
    only_quotation: bool = False
    """Its answer stands, and only its `reference_contexts` should be updated."""
    edits: list[SourceEdit] = []
    suggestion: dict[str, Any] | None = None
    """The row as it should probably read."""


class DocumentFindings(Record):
    out_of_date: list[StaleRow] = []
    misquoted: list[str] = []
    """The rows whose answer stands, but whose quotation was edited past what the retrieval metrics know."""
    mended: list[str] = []
    """The rows that the change edits along with their source."""
    retired: list[str] = []
    """The rows that it removes along with their source."""
    uncovered: list[str] = []
    """The documents that it adds or rewrites, and that no row rests on."""


class Accepted(Record):
    """A question that a commit's trailer allows to get worse."""

    id: str
    reason: str = ""
    author: str = ""


class Trailers(Record):
    accepted: list[Accepted] = []
    ignored: list[str] = []
    """A sentence for each trailer that does not count."""
    would_count: bool = False
    """Whether the run read its commits, and they are not a fork's."""
