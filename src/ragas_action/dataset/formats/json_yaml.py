"""JSON, JSON Lines and YAML, with the line on which each row starts."""

import json
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import yaml

from ragas_action.dataset import table
from ragas_action.dataset.formats.nested import Lines, add_row, add_rows
from ragas_action.dataset.table import Numeral, Request, Table
from ragas_action.errors import DataError
from ragas_action.safe_yaml import KeyPath, load_yaml

Node = TypeVar("Node")
_GAP = re.compile(r"[\s\ufeff]*")
_PUNCTUATION = re.compile(r"[\s,:]*")


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        raise KeyError(Counter(name for name, _ in pairs).most_common(1)[0][0])
    return members


_DECODER = json.JSONDecoder(parse_float=Numeral, object_pairs_hook=_unique, strict=False)


def read_json(text: str, request: Request) -> Table:
    """One document or a row a line, whatever the file is called: pandas writes lines to `.json`."""
    starts = [0, *(match.end() for match in re.finditer("\n", text))]

    def line(offset: int) -> int:
        return bisect_right(starts, offset)

    table = Table(request.source)
    for start, value, alone in _values(text, request, line):
        lines = _lines(start, lambda offset: _json_members(text, offset), line)
        if alone:
            add_rows(table, value, lines, request)
        else:
            add_row(table, value, (), lines)
    return table


def _past(pattern: re.Pattern[str], text: str, offset: int) -> int:
    match = pattern.match(text, offset)
    return match.end() if match else offset


def _values(text: str, request: Request, line: Callable[[int], int]) -> Iterator[tuple[int, Any, bool]]:
    """Each top-level value: where it starts, itself, and whether it is the only one."""
    first = start = _past(_GAP, text, 0)
    while start < len(text):
        try:
            value, end = _DECODER.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise _broken(error, start, request, line(start)) from None
        except KeyError as error:
            what = f"The key '{error.args[0][:60]}' appears twice in one object."
            raise DataError(what, where=request.at(line(start)), fix="Keep one of them.") from None
        except RecursionError:
            raise table.too_deep(request.at(line(start))) from None
        except ValueError:
            what = "A number has too many digits."
            raise DataError(what, where=request.at(line(start)), fix="Put quotes around it.") from None
        end = _past(_GAP, text, end)
        yield start, value, start == first and end == len(text)
        start = end


def _broken(error: json.JSONDecodeError, start: int, request: Request, line: int) -> DataError:
    """A line of JSONL that is cut off is only noticed on the next one."""
    is_a_row = error.doc.startswith('{"', start) and not request.source.lower().endswith(".json")
    cut_off = is_a_row and error.lineno > line
    what = (
        "the line ends before its row does"
        if cut_off
        else f"{error.msg.removesuffix(' at')} at column {error.colno}"
    )
    return DataError(
        f"This is not valid JSON: {what}.",
        where=request.at(line if cut_off else error.lineno),
        fix="Mend the line. JSON has double quotes, no comments and no comma after the last item; "
        "JSONL has one whole object a line.",
    )


def _json_members(text: str, start: int) -> dict[str | int, int]:
    """Where each member of the valid array or object at `start` begins."""
    members: dict[str | int, int] = {}
    offset = start + 1
    while text[offset := _past(_PUNCTUATION, text, offset)] not in "]}":
        key: str | int = len(members)
        if text[start] == "{":
            key, offset = _DECODER.raw_decode(text, offset)
            offset = _past(_PUNCTUATION, text, offset)
        members[key] = offset
        offset = _DECODER.raw_decode(text, offset)[1]
    return members


def read_yaml(text: str, request: Request) -> Table:
    document = load_yaml(text, request.source, DataError, keep_text=True)
    table = Table(request.source)
    if document.node is not None:
        lines = _lines(document.node, _yaml_members, lambda node: node.start_mark.line + 1)
        add_rows(table, document.data, lines, request)
    return table


def _yaml_members(node: yaml.Node) -> dict[str | int, yaml.Node]:
    if isinstance(node, yaml.MappingNode):
        return {key.value: value for key, value in node.value}
    return dict(enumerate(node.value))


def _lines(
    root: Node, members: Callable[[Node], dict[str | int, Node]], line: Callable[[Node], int]
) -> Lines:
    """Finds the line of a path, and looks through each list or object only once."""
    seen: dict[KeyPath, dict[str | int, Node]] = {}

    def find(path: KeyPath) -> int:
        node = root
        for depth, step in enumerate(path):
            if path[:depth] not in seen:
                seen[path[:depth]] = members(node)
            if step not in seen[path[:depth]]:
                break
            node = seen[path[:depth]][step]
        return line(node)

    return find
