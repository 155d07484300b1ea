"""A question that a commit's trailer accepts."""

from ragas_action.model import Record


class Accepted(Record):
    id: str
    reason: str
    author: str
