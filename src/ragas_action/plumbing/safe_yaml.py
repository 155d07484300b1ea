"""YAML with limits, line numbers, and no silent loss of a repeated key."""

from dataclasses import dataclass
from typing import Any

import yaml

from ragas_action.errors import UserError

MAX_DEPTH = 64
MAX_ALIASED = 20_000_000
"""How many characters and nodes aliases may add to a document."""
_NODE_SIZE = 16
"""How many characters a node counts for, beside its text."""

_USUAL_FIX = (
    "Use plain spaces, not tabs or no-break spaces, and remove any ``` line. "
    "Put quotes around text that holds ':', '#', '*' or '{{'."
)

KeyPath = tuple[str | int, ...]


class _Loader(yaml.CSafeLoader):
    """Leaves dates as the text that was typed."""


class _TextLoader(_Loader):
    """Leaves `007`, `no` and `1.10` as the text that was typed, too."""


def _as_text(_: _Loader, node: yaml.Node) -> str:
    return str(node.value)


_Loader.add_constructor("tag:yaml.org,2002:timestamp", _as_text)
for _tag in ("int", "float", "bool", "value"):
    _TextLoader.add_constructor(f"tag:yaml.org,2002:{_tag}", _as_text)


@dataclass(frozen=True)
class YamlDocument:
    data: Any
    node: yaml.Node | None

    def line(self, path: KeyPath) -> int:
        """The line of the deepest key or item on `path` that exists."""
        node, line = self.node, 0
        for step in path:
            if isinstance(node, yaml.MappingNode):
                for key, value in node.value:
                    if key.value == str(step):
                        node, line = value, key.start_mark.line
                        break
            elif isinstance(node, yaml.SequenceNode):
                for index, item in enumerate(node.value):
                    if step in (index, item.value):
                        node, line = item, item.start_mark.line
                        break
        return line + 1


def load_yaml(
    text: str | bytes, source: str, error: type[UserError], *, keep_text: bool = False
) -> YamlDocument:
    """Parse one document. With `keep_text`, every scalar but null is a string."""
    try:
        _check_events(text)
        loader = (_TextLoader if keep_text else _Loader)(text)
        node = loader.get_single_node()
        return YamlDocument(loader.construct_document(node) if node else None, node)
    except yaml.MarkedYAMLError as problem:
        mark = problem.problem_mark
        raise error(
            f"This is not usable YAML: {', '.join(filter(None, [problem.context, problem.problem]))}.",
            where=f"{source}, line {mark.line + 1}" if mark else source,
            fix=problem.note or _USUAL_FIX,
        ) from None
    except (yaml.YAMLError, ValueError) as problem:
        what = f"This is not usable YAML: {str(problem).splitlines()[0]}."
        raise error(what, where=source, fix="Save the file as UTF-8 text.") from None


@dataclass
class _Open:
    """A list or a mapping whose end has not been read yet."""

    anchor: str | None
    start: int
    keys: set[str] | None
    children: int = 0


def _check_events(text: str | bytes) -> None:
    """Refuse deep nesting, alias bombs and repeated keys before anything is built."""
    stack: list[_Open] = []
    sizes: dict[str | None, int] = {}
    size = aliased = 0
    for event in yaml.parse(text, Loader=_Loader):
        if isinstance(event, yaml.CollectionEndEvent):
            closed = stack.pop()
            sizes[closed.anchor] = size - closed.start
        if not isinstance(event, yaml.NodeEvent):
            continue
        if stack:
            _count_child(stack[-1], event)
        if isinstance(event, yaml.AliasEvent):
            if any(parent.anchor == event.anchor for parent in stack):
                raise _refusal(event, "an alias refers to itself", "Write the value out.")
            size += sizes.get(event.anchor, 0)
            aliased += sizes.get(event.anchor, 0)
            if aliased > MAX_ALIASED:
                what = f"its aliases expand past the limit of {MAX_ALIASED:,} characters"
                raise _refusal(event, what, "Use fewer aliases.")
        elif isinstance(event, yaml.ScalarEvent):
            sizes[event.anchor] = len(event.value) + _NODE_SIZE
            size += sizes[event.anchor]
        else:
            is_mapping = isinstance(event, yaml.MappingStartEvent)
            stack.append(_Open(event.anchor, size, set() if is_mapping else None))
            size += _NODE_SIZE
            if len(stack) > MAX_DEPTH:
                raise _refusal(event, f"it is nested past the limit of {MAX_DEPTH} levels", "Flatten it.")


def _count_child(parent: _Open, event: yaml.NodeEvent) -> None:
    is_key = parent.children % 2 == 0
    parent.children += 1
    if parent.keys is not None and is_key and isinstance(event, yaml.ScalarEvent):
        if event.value in parent.keys and event.value != "<<":
            raise _refusal(event, f"the key '{event.value}' appears twice", "Keep one of them.")
        parent.keys.add(event.value)


def _refusal(event: Any, what: str, fix: str) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=what, problem_mark=event.start_mark, note=fix)
