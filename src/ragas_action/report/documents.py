"""What the reports say of the documents that a change edits, and of the questions that it accepts."""

import json
import shlex
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from ragas_action.plumbing.word_diff import Piece, word_diff
from ragas_action.report.commands import config_option, from_here
from ragas_action.report.diagnosis import question
from ragas_action.report.markup import Advice, Block, Code, Url, name
from ragas_action.report.row_view import Links
from ragas_action.result.documents import SourceEdit, StaleRow
from ragas_action.result.models import Result
from ragas_action.text import count, line, listing

_EDITS = 2
_FEW = 3
"""A change that is blocked by more questions than this is not offered the command that accepts them."""
_ROWS_A_DOCUMENT = 3
_LONGEST_COMMAND = 1000
_SUGGESTION_IN_QUOTES = 8
"""A suggested row is whole or useless, so it is left out where it is longer than this many quotations."""
REMOVED = Advice("Delete the row, or make it `expect: refusal`. If the answer has moved, quote its new text.")
WITHHELD = Advice(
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
        return question(by_id[row_id], 140) if row_id in by_id else ""

    def located(stale: StaleRow) -> StaleView:
        at = by_id[stale.id].line if stale.id in by_id else None
        view = stale_view(stale, asked(stale.id), quote)
        place = f"{line(PurePosixPath(dataset).name, 60)}:{at}" if dataset and at else ""
        advice = WITHHELD if result.run.text == "withheld" and not stale.removed else view.advice
        return view._replace(place=place, url=links.to_line(dataset, at), advice=advice)

    stale = result.documents.out_of_date
    accepted = [
        AcceptedView(name(one.id), asked(one.id), line(one.reason), line(one.author))
        for one in result.trailers.accepted[: max(names, rows) * _FEW]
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
        advice=REMOVED if stale.removed else Advice(),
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


def generate_command(documents: Sequence[str], *options: str) -> Block:
    paths = [f"./{path}" if path.startswith("-") else path for path in documents]
    rows = str(_ROWS_A_DOCUMENT * len(paths))
    return _command("ragas-action", "generate", *paths, "-n", rows, *options) if paths else Block()


def _accept_command(result: Result) -> Block:
    ids = [stale.id for stale in result.documents.out_of_date] + result.findings.broke
    ids = _own_ids(ids)
    if not (result.exit_code == 1 and result.trailers.would_count and 0 < len(ids) <= _FEW):
        return Block()
    trailers = [word for row in ids for word in ("--trailer", f"Ragas-Accept: {row} REASON")]
    return _command("git", "commit", "--allow-empty", "-m", f"Accept {listing(ids)}", *trailers)


def _command(*words: str) -> Block:
    """Empty where a report could not print it exactly."""
    command = shlex.join(words)
    return Block(command if command.isprintable() and len(command) <= _LONGEST_COMMAND else "")


def terminal_lines(view: DocumentsView, result: Result, names: int) -> list[str]:
    lines = [text for stale in view.out_of_date for text in stale_lines(stale)]
    if view.more_out_of_date:
        lines.append(f"  and {view.more_out_of_date:,} more")
    if lines:
        lines[:0] = ["", "Out of date."]
    lines += view.notes
    if view.generate_command:
        paths = [from_here(name) for name in result.documents.uncovered[:names]]
        lines.append(f"To draft some: {generate_command(paths, *config_option(result.run, from_here))}")
    lines += [f"Accepted by {one.author}: {one.id}, {one.reason}" for one in view.accepted]
    return [*lines, f"If this is intended: {view.accept_command}"] if view.accept_command else lines


def stale_lines(stale: StaleView) -> list[str]:
    lines = [f"  {stale.id} {stale.question}"]
    for edit in stale.edits:
        old, new = (" ".join(piece.text for piece in side) for side in (edit.old, edit.new))
        if not edit.file:
            lines.append(f"    No document says “{old}”" if old else "    No document has its text.")
        elif not old:
            lines.append(f"    Its text changed in {edit.file}")
        else:
            lines.append(f"    It rests on “{old}”")
            lines.append(
                f"    {edit.file} now says “{new}”" if new else f"    That was removed from {edit.file}."
            )
    if stale.suggestion:
        lines.append(f"    The row should probably read: {stale.suggestion}")
    return [*lines, f"    {stale.advice}"] if stale.advice else lines
