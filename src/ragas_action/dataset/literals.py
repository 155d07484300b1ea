"""Lists and objects written into one cell: JSON, or the repr of Python, NumPy or a pydantic model.

`ast.literal_eval` will not do: NumPy puts no commas between strings, and Python then joins them into one.
"""

import json
import re
from collections import deque
from contextlib import suppress
from typing import Any

from ragas_action.dataset.table import Numeral, json_value, too_deep
from ragas_action.errors import DataError
from ragas_action.plumbing.safe_yaml import MAX_DEPTH

_Tokens = deque[tuple[str | None, str]]
"""The kind and the text of each token that is still to be read."""
_END = (None, "")
_TOKEN = re.compile(
    r"""\s*+(?: u?(?P<text>'(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+")
              | (?P<number>-?\d++\.?\d*+(?:[eE][-+]?\d++)?)
              | (?P<call>[A-Za-z_][\w.]*+)\(
              | (?P<keyword>[A-Za-z_]\w*+)=
              | (?P<word>[A-Za-z_]\w*+|<[^<>]*+>)
              | (?P<mark>\S) )""",
    re.VERBOSE | re.DOTALL,
)
_ESCAPE = re.compile(
    r"""\\(x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U00(?:0[0-9a-fA-F]|10)[0-9a-fA-F]{4}|[\\'"nrt])"""
)
_WORDS = {"None": None, "null": None, "nan": None, "True": True, "true": True, "False": False, "false": False}
_CLOSERS = {"[": "]", "(": ")", "{": "}"}
_OPENING = re.compile(
    r"""\s*+(?:array\()?\[\s*+
        (?: \]\s*$
          | \[?(?: u?['"“‘] | \{ | (?:None|null|nan)[, ]+['"] | [A-Za-z_][\w.]*+\((?:\w+=|['"\[]) )
          | \(['"] | \(\w+\( )""",
    re.VERBOSE,
)


def opens_a_list(text: str) -> bool:
    """Whether the text starts like a list of strings or objects, as `[1] See page 2` does not."""
    return _OPENING.match(text) is not None


def parse_literal(text: str) -> Any:
    """The value that the text spells, or ValueError."""
    try:
        return json_value(json.loads(text, strict=False, parse_float=Numeral))
    except RecursionError:
        raise too_deep() from None
    except ValueError:
        found = [(token.lastgroup, token[token.lastgroup or 0]) for token in _TOKEN.finditer(text.rstrip())]
    tokens = deque([*found, _END])
    value = _take_value(tokens, 0)
    if tokens[0] != _END:
        raise ValueError("text after the value")
    return json_value(value)


def decoded(cell: Any, openings: tuple[str, ...] = ("{",)) -> Any:
    """The value that a text with one of these openings spells. Prose, code and other cells as they are."""
    if isinstance(cell, str) and cell.lstrip().startswith(openings):
        with suppress(ValueError, DataError):
            return parse_literal(cell)
    return cell


def _take_value(tokens: _Tokens, depth: int) -> Any:
    if depth > MAX_DEPTH:
        raise too_deep()
    match tokens.popleft():
        case "text", text:
            return _ESCAPE.sub(_unescape, text[1:-1])
        case "number", text:
            return int(text) if text.lstrip("-").isdigit() else Numeral(text)
        case "word", text if text in _WORDS or text.startswith("<") or text in ("object", "float32"):
            return _WORDS.get(text, text)
        case "call", _:  # array(['a'], dtype=object) is its first argument, and Document(a=1) an object
            items, named = _take_members(tokens, ")", depth)
            return items[0] if items else named
        case "mark", opener if opener in _CLOSERS:
            items, named = _take_members(tokens, _CLOSERS[opener], depth)
            if not (items and named):
                return named if opener == "{" and not items else items
    raise ValueError("no value")


def _take_members(tokens: _Tokens, closer: str, depth: int) -> tuple[list[Any], dict[str, Any]]:
    """The values up to the closing bracket: those that have no name, and those that have one."""
    items: list[Any] = []
    named: dict[str, Any] = {}
    while not _skip(tokens, closer):
        keyword = tokens.popleft()[1] if tokens[0][0] == "keyword" else None
        value = _take_value(tokens, depth + 1)
        if keyword:
            named[keyword] = value
        elif closer == "}" and _skip(tokens, ":"):
            named[str(value)] = _take_value(tokens, depth + 1)
        else:
            items.append(value)
        _skip(tokens, ",")
    return items, named


def _skip(tokens: _Tokens, mark: str) -> bool:
    """Take the next token if it is this mark, and say whether it was."""
    return tokens[0] == ("mark", mark) and bool(tokens.popleft())


def _unescape(match: re.Match[str]) -> str:
    code = match[1]
    return chr(int(code[1:], 16)) if code[1:] else {"n": "\n", "r": "\r", "t": "\t"}.get(code, code)
