"""JSON, JSON Lines and YAML, with the line on which each row starts."""

import json
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import chain, islice
from typing import Any, TypeVar

import yaml

from ragas_action.dataset.formats.nested import LineFinder, add_row, add_rows
from ragas_action.dataset.table import Numeral, ReadOptions, Table, too_deep
from ragas_action.errors import DataError
from ragas_action.plumbing.safe_yaml import KeyPath, load_yaml

Node = TypeVar("Node")
_GAP = re.compile(r"[\s\ufeff]*")
_PUNCTUATION = re.compile(r"[\s,:]*")


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        raise KeyError(Counter(name for name, _ in pairs).most_common(1)[0][0])
    return members


_DECODER = json.JSONDecoder(parse_float=Numeral, object_pairs_hook=_unique, strict=False)


def read_json(text: str, options: ReadOptions) -> Table:
    """One document, or a row on each line. Either may have either ending: pandas writes lines to `.json`."""
    values = json_values(text, options)
    first_two = list(islice(values, 2))
    line_starts = [0, *(match.end() for match in re.finditer("\n", text))]
    table = Table(options.source, in_lines=len(first_two) > 1)
    if not table.in_lines and not options.source.lower().endswith(".json"):
        # In JSONL a line is a row, even when it is the only one.
        table.in_lines = text.lstrip().startswith("{") and "\n" not in text.strip()
    for start, value in chain(first_two, values):
        lines = _lines(start, lambda at: json_members(text, at)[0], lambda at: bisect_right(line_starts, at))
        if table.in_lines:
            add_row(table, value, (), lines)
        else:
            add_rows(table, value, lines, options)
    return table


def json_values(text: str, options: ReadOptions) -> Iterator[tuple[int, Any]]:
    """Where each top-level value starts, and the value."""
    start = _past(_GAP, text, 0)
    while start < len(text):
        try:
            value, end = _DECODER.raw_decode(text, start)
        except (ValueError, KeyError, RecursionError) as error:
            raise _explained(error, text, start, options) from None
        yield start, value
        start = _past(_GAP, text, end)


def _past(pattern: re.Pattern[str], text: str, offset: int) -> int:
    match = pattern.match(text, offset)
    return match.end() if match else offset


def _explained(error: Exception, text: str, start: int, options: ReadOptions) -> DataError:
    """Why the value at `start` cannot be read."""
    line = text.count("\n", 0, start) + 1
    if isinstance(error, RecursionError):
        return too_deep(options.at(line))
    if isinstance(error, KeyError):
        what = f"The key '{error.args[0][:60]}' appears twice in one object."
        return DataError(what, where=options.at(line), fix="Keep one of them.")
    if not isinstance(error, json.JSONDecodeError):
        return DataError("A number has too many digits.", where=options.at(line), fix="Put quotes around it.")
    # The parser notices a line of JSONL that is cut off only on a later line.
    if error.lineno > line and text.startswith('{"', start) and not options.source.lower().endswith(".json"):
        what = "the line ends before its row does"
    else:
        what, line = f"{error.msg.removesuffix(' at')} at column {error.colno}", error.lineno
    return DataError(
        f"This is not valid JSON: {what}.",
        where=options.at(line),
        fix="Mend the line. JSON has double quotes, no comments and no comma after the last item; "
        "JSONL has one whole object a line.",
    )


def json_members(text: str, start: int) -> tuple[dict[str | int, int], int]:
    """Where each member of the valid array or object at `start` begins, and where its closing bracket is."""
    members: dict[str | int, int] = {}
    offset = start + 1
    while text[offset := _past(_PUNCTUATION, text, offset)] not in "]}":
        key: str | int = len(members)
        if text[start] == "{":
            key, offset = _DECODER.raw_decode(text, offset)
            offset = _past(_PUNCTUATION, text, offset)
        members[key] = offset
        offset = _DECODER.raw_decode(text, offset)[1]
    return members, offset


def read_yaml(text: str, options: ReadOptions) -> Table:
    document = load_yaml(text, options.source, DataError, keep_text=True)
    table = Table(options.source)
    if document.node is not None:
        lines = _lines(document.node, yaml_members, lambda node: node.start_mark.line + 1)
        add_rows(table, document.data, lines, options)
    return table


def yaml_members(node: yaml.Node) -> dict[str | int, yaml.Node]:
    if isinstance(node, yaml.MappingNode):
        return {key.value: value for key, value in node.value}
    return dict(enumerate(node.value))


def _lines(
    root: Node, members: Callable[[Node], dict[str | int, Node]], line: Callable[[Node], int]
) -> LineFinder:
    """A function that gives the line of a path. It looks through each list or object only once."""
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
