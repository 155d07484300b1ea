"""Lists and objects written into one cell: JSON, or the repr of Python, NumPy or a pydantic model.

`ast.literal_eval` will not do: NumPy puts no commas between strings, and Python then joins them into one.
"""

import json
import re
from typing import Any

from ragas_action.dataset import table
from ragas_action.dataset.table import Numeral, json_value
from ragas_action.plumbing.safe_yaml import MAX_DEPTH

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
        raise table.too_deep() from None
    except ValueError:
        return json_value(_Repr(text).whole())


def _unescape(match: re.Match[str]) -> str:
    code = match[1]
    return chr(int(code[1:], 16)) if code[1:] else {"n": "\n", "r": "\r", "t": "\t"}.get(code, code)


class _Repr:
    def __init__(self, text: str) -> None:
        self._tokens = _TOKEN.finditer(text.rstrip())
        self._kind = self._text = ""
        self._take()

    def whole(self) -> Any:
        value = self._value(0)
        if self._kind != "end":
            raise ValueError("text after the value")
        return value

    def _take(self) -> tuple[str, str]:
        taken = self._kind, self._text
        token = next(self._tokens, None)
        self._kind = (token.lastgroup or "") if token else "end"
        self._text = token[self._kind] if token else ""
        return taken

    def _skip(self, mark: str) -> bool:
        found = (self._kind, self._text) == ("mark", mark)
        if found:
            self._take()
        return found

    def _value(self, depth: int) -> Any:
        if depth > MAX_DEPTH:
            raise table.too_deep()
        kind, text = self._take()
        if kind == "text":
            return _ESCAPE.sub(_unescape, text[1:-1])
        if kind == "number":
            return int(text) if text.lstrip("-").isdigit() else Numeral(text)
        if kind == "word" and (text in _WORDS or text.startswith("<") or text in ("object", "float32")):
            return _WORDS.get(text, text)
        if kind == "call":
            items, named = self._members(")", depth)
            return items[0] if items else named
        if kind == "mark" and text in _CLOSERS:
            items, named = self._members(_CLOSERS[text], depth)
            if named and items:
                raise ValueError("neither a list nor an object")
            return named if text == "{" and not items else items
        raise ValueError("no value")

    def _members(self, closer: str, depth: int) -> tuple[list[Any], dict[str, Any]]:
        items: list[Any] = []
        named: dict[str, Any] = {}
        while not self._skip(closer):
            if self._kind == "keyword":
                name = self._take()[1]
                named[name] = self._value(depth + 1)
            else:
                item = self._value(depth + 1)
                if closer == "}" and self._skip(":"):
                    named[str(item)] = self._value(depth + 1)
                else:
                    items.append(item)
            self._skip(",")
        return items, named
