"""The text that a reader of an answer sees: no reasoning block, no Markdown marks and no citations."""

from collections.abc import Iterator
from functools import cache, lru_cache
from html import unescape
from typing import TYPE_CHECKING, NamedTuple

import regex

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

_TAG = "(?:think|thinking|thought|reasoning)"
_THINKING = regex.compile(
    # A block opens a line, so a tag that the answer only talks about is kept. One that is cut off has no end.
    rf"^(?:[ \t]*<{_TAG}>.*?(?:</{_TAG}>\s*|\Z))+"
    # Some servers put the opening tag in the prompt, so the answer has only the closing one.
    rf"|\A(?:(?!<{_TAG}>).)*?(?:(?<![`'\" ])</{_TAG}>|</{_TAG}>$)\s*",
    regex.DOTALL | regex.IGNORECASE | regex.MULTILINE,
)

_CODE = r"(?s:```.*?```)|`[^`\n]*`"
_NUMBERS = r"\^?\d{1,3}(?: ?[,–-] ?\d{1,3})*"
_SOURCE = (
    r"(?:see )?(?:(?:sources?|citations?|refs?|cite)(?::|(?=\]))"
    r"|(?:source|ref|doc|document|passage|context|chunk)[ _:]{0,2}\d|(?:pp?\.|pages?) ?\d"
    r"|[^\[\]()\n]{1,120}\.(?:pdf|mdx?|txt|docx?|html?|csv|xlsx?|pptx?|rst)\b)"
)
"""How a citation in words begins: "Source:", "doc 2", "p. 3" or a file's name."""
_CITATION = regex.compile(
    rf"(?:{_CODE})(*SKIP)(*FAIL)"
    r"|(?<=[^\s:=] ?) ?(?:"  # A citation follows some text. After a colon, [1, 2] is a value.
    rf"\[?\[(?:(?:id: ?)?{_NUMBERS}|{_SOURCE}[^\[\]\n]{{0,200}})\]\]?(?:\([^()\s]*\))?"  # It may be a link.
    rf"|(?<!\])\({_SOURCE}(?:[^()\n]|\([^()\n]*\)){{0,300}}\)"
    r"|\([^()\n]{1,40} et al\.,? \d{4}\)"
    r"|【[^【】]{0,40}[\d†][^【】]{0,80}】"
    r"|(?<=[.!?] )[*_]*sources?[*_]*: ?\S.*"
    r")",
    regex.IGNORECASE,
)
_SOURCES_LABEL = regex.compile(
    r"(?:sources?|references|citations?)(?: used| cited)?(?::|$)|\[\^?\d{1,3}\]:? ", regex.IGNORECASE
)
"""How a list of sources begins: with a word such as "Sources:", or with its first footnote."""
_LIST_NUMBER = regex.compile(r"(?<=^|[.:;!?,] )\(?(\d{1,2})[.)] (?=\D)")
_BOLD_TITLE = regex.compile(r"\*\*(?!.* (?:is|are|was|has|have) )(?:\d[.)] )?[^*\d:]{1,40}\*\* *")
_HTML_TAG = regex.compile(r"<[^<>]*>")


class Block(NamedTuple):
    """A paragraph, list item, table row, heading or piece of code, as plain text."""

    text: str
    is_heading: bool = False


def without_thinking(answer: str) -> str:
    """The answer less a reasoning model's `<think>` blocks. An answer that has none is returned as it is."""
    return _THINKING.sub("", answer) if "<" in answer else answer


def reader_text(answer: str) -> str:
    """For example, "You have **30** days [1]." gives "You have 30 days."."""
    return "\n\n".join(block.text for block in reader_blocks(answer))


@lru_cache(maxsize=256)
def reader_blocks(answer: str) -> tuple[Block, ...]:
    """What `reader_text` joins. A list of sources under the answer is left out."""
    kept: list[Block] = []
    follows_label = False
    for section in _sections(without_thinking(answer)):
        in_sources = follows_label
        for text, is_heading in section:
            lines: list[str] = []
            for line in text.split("\n"):
                follows_label = False
                if (kept or lines) and (label := _SOURCES_LABEL.match(line)):
                    in_sources, follows_label = True, label.end() == len(line)
                if not in_sources:
                    lines.append(line)
            if lines:
                kept.append(Block("\n".join(lines), is_heading))
    return tuple(kept)


def plain_text(markdown: str) -> str:
    """A passage without its marks and citations. Unlike an answer, it keeps any list of sources."""
    return "\n\n".join(block.text for section in _sections(markdown) for block in section)


def _sections(markdown: str) -> Iterator[list[Block]]:
    """The blocks of each outermost element, such as one paragraph or a whole list, without citations."""
    lines = _CITATION.sub("", markdown).splitlines()
    tokens = _parser().parse("\n".join(map(_as_meant, lines)))
    section: list[Block] = []
    cells: list[str] = []
    last_number = 0
    for place, token in enumerate(tokens):
        opener = tokens[place - 1]
        if token.type == "inline" and opener.tag in ("th", "td"):
            cells.append(_plain(token))
        elif token.type == "tr_close":
            section.append(Block(", ".join(cells), is_heading=opener.tag == "th"))
            cells = []
        elif token.type == "inline":
            section.append(Block(_plain(token), is_heading=opener.type == "heading_open"))
        elif token.type == "html_block":
            section.append(Block(unescape(_HTML_TAG.sub("", token.content)).strip()))
        elif token.type == "fence":
            section.append(Block(token.content.strip()))
        elif token.type == "list_item_open" and token.info:
            # Markdown takes the answers "42." and "30. Mai" for lists, but their numbers count nothing.
            if int(token.info) > last_number + 1 or tokens[place + 1].type == "list_item_close":
                section.append(Block(token.info + token.markup))
            last_number = max(last_number, int(token.info))
        if token.level == 0 and token.nesting <= 0:
            yield [block for block in section if block.text]
            section = []


def _as_meant(line: str) -> str:
    """Makes a heading of a short bold line, and a list of "1. Pay. 2. Board.", as a reader takes them."""
    if _BOLD_TITLE.fullmatch(line):
        return f"# {line}"
    numbers = [int(number) for number in _LIST_NUMBER.findall(line)]
    is_list = len(numbers) > 1 and numbers == list(range(1, len(numbers) + 1))
    return _LIST_NUMBER.sub(r"\n\1. ", line) if is_list else line


def _plain(inline: "Token") -> str:
    pieces = []
    for child in inline.children or ():
        if child.type in ("softbreak", "hardbreak") or child.content in ("<br>", "<br/>", "<br />"):
            pieces.append("\n")
        elif child.type != "html_inline":
            pieces.append(child.content)
    return "".join(pieces).strip()


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    # Models indent ordinary text, which Markdown would take for code.
    return MarkdownIt().enable(["table", "strikethrough"]).disable("code")
