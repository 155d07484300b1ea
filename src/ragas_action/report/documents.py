"""What the reports say of the documents that a change edits, and of the questions that it accepts."""

import json
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ragas_action.plumbing.word_diff import Piece, word_diff
from ragas_action.report.commands import accept_command, config_option, generate_command
from ragas_action.report.diagnosis import question
from ragas_action.report.markup import Advice, Block, Code, Url, name
from ragas_action.report.row_view import Links, place
from ragas_action.result.documents import SourceEdit, StaleRow
from ragas_action.result.models import Result
from ragas_action.text import count, line, listing

_EDITS = 2
_FEW = 3
"""A change that is blocked by more questions than this is not offered the command that accepts them."""
_ACCEPTED_IN_NAMES = 3
"""A reviewer should see every accepted question, so their list is this many times as long as others."""
_SUGGESTION_IN_QUOTES = 16
"""A suggested row is whole or useless, so it is left out where it is longer than this many quotations."""
_REMOVED = Advice(
    "Delete the row, or make it `expect: refusal`. If the answer has moved, quote its new text."
)
_WITHHELD = Advice(
    "The text is withheld. `ragas-action check` shows it on your machine, with the row to write."
)


class EditView(NamedTuple):
    file: Code
    old: list[Piece]
    new: list[Piece]


class StaleView(NamedTuple):
    id: Code
    question: str
    place: str
    url: Url
    removed: bool
    edits: list[EditView]
    suggestion: Block
    advice: Advice


class AcceptedView(NamedTuple):
    id: Code
    question: str
    reason: str
    author: str


class DocumentsView(NamedTuple):
    out_of_date: list[StaleView]
    more_out_of_date: int
    notes: list[Advice]
    """Of the rows that were mended or retired, and of the documents that no question covers."""
    generate_command: Block
    accepted: list[AcceptedView]
    more_accepted: int
    accept_command: Block


def documents_view(result: Result, links: Links, *, rows: int, quote: int, names: int) -> DocumentsView:
    """At most `rows` rows in full, with quotations of `quote` characters, and `names` names in a list."""
    by_id = {row.id: row for row in (*result.removed_rows, *result.rows)}
    dataset = result.run.dataset

    def asked(row_id: str) -> str:
        return question(by_id[row_id]) if row_id in by_id else ""

    def located(stale: StaleRow) -> StaleView:
        at = by_id[stale.id].line if stale.id in by_id else None
        view = stale_view(stale, asked(stale.id), quote)
        advice = _WITHHELD if result.run.text == "withheld" and not stale.removed else view.advice
        return view._replace(place=place(dataset, at), url=links.to_line(result.run, at), advice=advice)

    stale = result.documents.out_of_date
    accepted = [
        AcceptedView(name(one.id), asked(one.id), line(one.reason), line(one.author))
        for one in result.trailers.accepted[: names * _ACCEPTED_IN_NAMES]
    ]
    return DocumentsView(
        out_of_date=list(map(located, stale[:rows])),
        more_out_of_date=len(stale[rows:]),
        notes=list(_notes(result, names)),
        generate_command=generate_command(result.documents.uncovered[:names], *config_option(result.run)),
        accepted=accepted,
        more_accepted=len(result.trailers.accepted) - len(accepted),
        accept_command=_accept_command(result),
    )


def stale_view(stale: StaleRow, asked: str, quote: int) -> StaleView:
    def edit_view(edit: SourceEdit) -> EditView:
        old, new = word_diff(edit.old or "", edit.new or "", quote) if quote else ([], [])
        return EditView(Code(line(edit.file or "", 200)), old, new)

    suggestion = json.dumps(stale.suggestion, ensure_ascii=False) if stale.suggestion else ""
    return StaleView(
        id=name(stale.id),
        question=asked,
        place="",
        url=Url(),
        removed=stale.removed,
        edits=list(map(edit_view, stale.edits[:_EDITS])),
        suggestion=Block(suggestion if len(suggestion) <= quote * _SUGGESTION_IN_QUOTES else ""),
        advice=_REMOVED if stale.removed else Advice(),
    )


def _notes(result: Result, names: int) -> Iterator[Advice]:
    def codes(texts: Sequence[str]) -> str:
        shown = [f"`{line(text, 200).replace('`', ' ')}`" for text in texts[:names]]
        return listing(shown, names, total=len(texts))

    found = result.documents
    yield from (Advice(line(note)) for note in result.trailers.ignored[:names])
    if found.misquoted:
        yield Advice(
            f"This change edits the text quoted by {codes(found.misquoted)}. The answer stands, but "
            "retrieval cannot be scored until the quotation is updated, as `ragas-action check` shows."
        )
    if found.mended:
        yield Advice(f"Updated along with the documents: {codes(found.mended)}.")
    if retired := _own_ids(found.retired):
        yield Advice(f"Retired, as the documents no longer hold the answer: {codes(retired)}.")
    if found.uncovered:
        documents = count(len(found.uncovered), "new or rewritten document")
        yield Advice(f"No question covers {documents}: {codes(found.uncovered)}.")


def _own_ids(ids: Sequence[str]) -> list[str]:
    """As the golden set has them. A result marks a removed row whose id now belongs to another."""
    return list(dict.fromkeys(row.removesuffix(" (removed)") for row in ids))


def _accept_command(result: Result) -> Block:
    ids = _own_ids([stale.id for stale in result.documents.out_of_date] + result.findings.broke)
    is_offered = result.exit_code == 1 and result.trailers.would_count and 0 < len(ids) <= _FEW
    return accept_command(ids) if is_offered else Block()
