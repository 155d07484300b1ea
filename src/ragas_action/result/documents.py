"""What a change did to the documents that the rows rest on."""

from typing import Any

from ragas_action.model import Record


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
    edits: list[SourceEdit] = []
    suggestion: dict[str, Any] | None = None
    """The row as it should probably read."""
