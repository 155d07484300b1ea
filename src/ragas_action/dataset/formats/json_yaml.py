"""JSON, JSON Lines and YAML, with the line on which each row starts."""

import json
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import yaml

from ragas_action.dataset import table
from ragas_action.dataset.formats.nested import LineFinder, add_row, add_rows
from ragas_action.dataset.table import Numeral, ReadOptions, Table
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
    """One document or a row a line: pandas writes lines to `.json`."""
    return _read(text, options, may_be_a_document=True)


def read_jsonl(text: str, options: ReadOptions) -> Table:
    """A line is a row, even when it is the only one."""
    return _read(text, options, may_be_a_document=not text.lstrip().startswith("{") or "\n" in text.strip())


def _read(text: str, options: ReadOptions, *, may_be_a_document: bool) -> Table:
    line = _line_finder(text)
    table = Table(options.source)
    for start, value, alone in _values(text, options, line):
        lines = _lines(start, lambda offset: json_members(text, offset)[0], line)
        if alone and may_be_a_document:
            add_rows(table, value, lines, options)
        else:
            table.in_lines = True
            add_row(table, value, (), lines)
    return table


def json_values(text: str, options: ReadOptions) -> Iterator[Any]:
    """Each top-level value, for a caller that finds the rows itself."""
    return (value for _, value, _ in _values(text, options, _line_finder(text)))


def _line_finder(text: str) -> Callable[[int], int]:
    starts = [0, *(match.end() for match in re.finditer("\n", text))]
    return lambda offset: bisect_right(starts, offset)


def _past(pattern: re.Pattern[str], text: str, offset: int) -> int:
    match = pattern.match(text, offset)
    return match.end() if match else offset


def _values(text: str, options: ReadOptions, line: Callable[[int], int]) -> Iterator[tuple[int, Any, bool]]:
    """Each top-level value: where it starts, itself, and whether it is the only one."""
    first = start = _past(_GAP, text, 0)
    while start < len(text):
        try:
            value, end = _DECODER.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise _broken(error, start, options, line(start)) from None
        except KeyError as error:
            what = f"The key '{error.args[0][:60]}' appears twice in one object."
            raise DataError(what, where=options.at(line(start)), fix="Keep one of them.") from None
        except RecursionError:
            raise table.too_deep(options.at(line(start))) from None
        except ValueError:
            what = "A number has too many digits."
            raise DataError(what, where=options.at(line(start)), fix="Put quotes around it.") from None
        end = _past(_GAP, text, end)
        yield start, value, start == first and end == len(text)
        start = end


def _broken(error: json.JSONDecodeError, start: int, options: ReadOptions, line: int) -> DataError:
    """The error for invalid JSON, at its row. The parser notices a cut-off line only on the next one."""
    is_a_row = error.doc.startswith('{"', start) and not options.source.lower().endswith(".json")
    cut_off = is_a_row and error.lineno > line
    what = (
        "the line ends before its row does"
        if cut_off
        else f"{error.msg.removesuffix(' at')} at column {error.colno}"
    )
    return DataError(
        f"This is not valid JSON: {what}.",
        where=options.at(line if cut_off else error.lineno),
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
