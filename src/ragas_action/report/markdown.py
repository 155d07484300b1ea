"""The one place where text is made safe for GitHub's Markdown.

Syntax is written as character references, which mean the same in a paragraph, a table and raw HTML, so a
template may put a value anywhere. Mentions, references and emoji are found by GitHub after rendering, in
any text outside <code>; there only a zero-width space stops them.
"""

import re
from urllib.parse import quote

from ragas_action.report.markup import Advice, Block, Code, Url
from ragas_action.text import printable

_BREAK = "\u200b"
_SYNTAX = re.compile(
    r"""[\\`*\[\]<>&|~"\n\u200b]
    | (?<![^\W_])_ | _(?![^\W_])      # an underscore inside a word is no emphasis
    | :(?=//) | (?<=[wW]{3})\.        # autolinks
    | ^[-+=:\#( \t] | [!\#]$          # what would join the text around it, or start a block
    """,
    re.VERBOSE,
)
_LIST_NUMBER = re.compile(r"^(\d+)([.)])(?=\s|$)")
_EMAIL = re.compile(r"(?<=[\w.+-]@)(?=[\w-]*\.)")
_LINKED_LATER = re.compile(
    r"""@ | \#(?=\w|$)
    | :(?=[\w+-]+:|//) | (?i:www)(?=\.)      # emoji codes and addresses
    | (?:[A-Z]|(?i:gh))-(?=\d)               # GH-1, and a repository's own ticket prefixes
    | \b[0-9a-f](?=[0-9a-f]{6,39}\b)(?!\d+\b)  # commits
    """,
    re.VERBOSE,
)


def _references(text: str) -> str:
    text = _SYNTAX.sub(lambda found: f"&#{ord(found[0])};", text)
    return _LIST_NUMBER.sub(lambda found: f"{found[1]}&#{ord(found[2])};", text)


def _prose(text: str) -> str:
    broken = _LINKED_LATER.sub(rf"\g<0>{_BREAK}", text.replace("\n", " "))
    return _references(broken).replace("$", "<span>$</span>")


def _code(text: str) -> str:
    return f"<code>{_references(_EMAIL.sub(_BREAK, text))}</code>"


def escape(text: str) -> str:
    clean = printable(text)
    match text:
        case "":
            return ""
        case Url():
            return quote(clean, safe=":/?#=%")
        case Block():
            return f"<pre><code>{_references(clean)}</code></pre>"
        case Code():
            return _code(clean)
        case Advice() if clean.count("`") % 2 == 0:
            return "".join((_code if at % 2 else _prose)(part) for at, part in enumerate(clean.split("`")))
    return _prose(clean)


def safe(value: object) -> object:
    """A view as plain dicts and lists, with every string escaped."""
    if isinstance(value, str):
        return escape(value)
    if isinstance(value, tuple) and hasattr(value, "_asdict"):
        return {key: safe(item) for key, item in value._asdict().items()}
    if isinstance(value, list | tuple):
        return [safe(item) for item in value]
    if value is None or isinstance(value, int | float):
        return value
    raise TypeError(f"A view cannot hold a {type(value).__name__}.")
