"""Reads Markdown, text, HTML, PDF and Word files as text."""

import logging
import re
from dataclasses import dataclass
from html.parser import HTMLParser
from io import BytesIO
from pathlib import Path
from xml.etree import ElementTree
from zipfile import ZipFile

from ragas_action.errors import DataError
from ragas_action.plumbing import packages

MAX_FILE_BYTES = 100_000_000
_TOO_LARGE = f"it is past the limit of {MAX_FILE_BYTES // 10**6} MB. Split it."
_FRONT_MATTER = re.compile(r"\A---\n(?=[\w-]+:).*?\n---\n", re.DOTALL)
_HIDDEN_TAGS = {"script", "style", "template", "noscript", "svg", "nav", "footer", "title"}
_BLOCK_TAGS = re.compile(
    r"p|div|h[1-6]|[uod]l|table|pre|blockquote|section|article|main|header|aside|hr|details"
)
_LINE_TAGS = ("br", "li", "tr", "dt", "dd", "summary", "caption")
_WORD_SIGNS = {"tab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
# Tracked changes that take text away, and the copy of a text box that is kept for old programs.
_WORD_HIDDEN = ("del", "moveFrom", "Fallback")


@dataclass(frozen=True)
class Document:
    name: str
    text: str


def is_document(name: str) -> bool:
    return _suffix(name) in READERS


def read_file(path: Path) -> bytes:
    """The file's content. The message of a DataError, here and in `text_of`, goes on from its name."""
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise DataError(_TOO_LARGE)
        return path.read_bytes()
    except OSError as error:
        raise DataError(f"it cannot be read: {error.strerror}.") from None


def text_of(name: str, content: bytes) -> str:
    """What a reader of the document sees."""
    if content.startswith(b"version https://git-lfs"):
        raise DataError("its content is in Git LFS.")
    try:
        return READERS[_suffix(name)](content)
    except UnicodeError:
        raise DataError("it is not UTF-8 text. Save it as UTF-8.") from None


def _suffix(name: str) -> str:
    return name[name.rfind(".") :].lower()


def _plain(content: bytes) -> str:
    if b"\0" in content:
        raise UnicodeError
    return content.decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")


def _markdown(content: bytes) -> str:
    return _FRONT_MATTER.sub("", _plain(content))


def _html(content: bytes) -> str:
    page = _VisibleText()
    page.feed(_plain(content))
    page.close()
    lines = (" ".join(line.split()) for line in "".join(page.parts).split("\n"))
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines))


def _pdf(content: bytes) -> str:
    packages.require("pdf")
    import pypdf

    logging.getLogger("pypdf").setLevel(logging.CRITICAL)  # it warns of each oddity that it has coped with
    try:
        text = "\n\n".join(page.extract_text() for page in pypdf.PdfReader(BytesIO(content)).pages)
    except pypdf.errors.FileNotDecryptedError:
        raise DataError("it needs a password. Save a copy without one.") from None
    except Exception:  # a damaged file raises many of Python's own classes
        raise DataError("it is damaged, or is no PDF.") from None
    if not text.strip():
        raise DataError("it holds no text. A scan needs OCR first.")
    return text.encode(errors="ignore").decode().replace("\0", "")


def _word(content: bytes) -> str:
    try:
        with ZipFile(BytesIO(content)) as archive:
            # Word for the web calls the part document2.xml.
            part = next(name for name in archive.namelist() if re.fullmatch(r"word/document\d*\.xml", name))
            with archive.open(part) as file:
                xml = file.read(MAX_FILE_BYTES + 1)
        text = _word_text(ElementTree.fromstring(xml)) if len(xml) <= MAX_FILE_BYTES else None
    except Exception:  # as with a PDF
        raise DataError("it is damaged, needs a password, or is no Word file.") from None
    if text is None:
        raise DataError(_TOO_LARGE)
    return text


def _word_text(element: ElementTree.Element) -> str:
    """Paragraphs are parted by an empty line, and a table is written as in Markdown."""
    tag = element.tag.rpartition("}")[2]
    if tag in _WORD_HIDDEN:
        return ""
    inner = "".join(map(_word_text, element))
    match tag:
        case "t":
            return element.text or ""
        case "p" | "tbl":
            return f"{inner.strip()}\n\n"
        case "tc":
            return f"| {' '.join(inner.split())} "
        case "tr":
            return f"{inner}|\n"
    return _WORD_SIGNS.get(tag, inner)


class _VisibleText(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []
        self._hidden: list[str] = []

    def handle_starttag(self, tag: str, attrs: object) -> None:
        if tag in _HIDDEN_TAGS:
            self._hidden.append(tag)
        elif tag in ("td", "th"):
            self.parts.append(" ")
        elif tag in _LINE_TAGS or _BLOCK_TAGS.fullmatch(tag):
            self.parts.append("\n" if tag in _LINE_TAGS else "\n\n")

    def handle_endtag(self, tag: str) -> None:
        if tag in _HIDDEN_TAGS and tag in self._hidden:
            while self._hidden.pop() != tag:
                pass
        elif _BLOCK_TAGS.fullmatch(tag):
            self.parts.append("\n\n")

    def handle_data(self, data: str) -> None:
        if not self._hidden:
            self.parts.append(data.replace("\n", " "))


READERS = {
    **dict.fromkeys((".md", ".markdown", ".mdx"), _markdown),
    **dict.fromkeys((".txt", ".rst", ".adoc"), _plain),
    **dict.fromkeys((".html", ".htm"), _html),
    ".pdf": _pdf,
    ".docx": _word,
}
