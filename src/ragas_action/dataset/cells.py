"""One cell as the value of a field. No error here quotes the cell, which may be the application's text."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from ragas_action.dataset.aliases import fold, is_plural
from ragas_action.dataset.literals import opens_a_list, parse_literal
from ragas_action.dataset.table import Numeral, is_blank
from ragas_action.errors import DataError

_PASSAGE_KEYS = (
    "pagecontent",
    "text",
    "content",
    "passage",
    "chunk",
    "chunktext",
    "context",
    "document",
    "body",
)
_ANSWER_KEYS = ("answer", "response", "text", "content", "output")
_MARKDOWN_TABLE = re.compile(
    r"\|[ \t]*+:?-{2,}+:?[ \t]*+(?:\||$)|^[ \t]*+\|.*\|[ \t]*+$|-{3} ?\|", re.MULTILINE
)
_FLAGS = dict.fromkeys(("true", "yes", "y", "1", "x", "critical"), True) | dict.fromkeys(
    ("false", "no", "n", "0", ""), False
)
_EXPECTATIONS = dict.fromkeys(("refusal", "refuse", "decline"), "refusal") | {"answer": "answer"}


@dataclass
class Reading:
    """How one column is read, and what was noticed on the way."""

    column: str
    separator: str | None = None
    notes: dict[str, None] = field(default_factory=dict)

    def note(self, sentence: str) -> None:
        self.notes[sentence] = None


def scalar(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, list | dict):
        raise DataError("A list or an object stands where text is expected.", fix="Give plain text.")
    if isinstance(value, Numeral):
        return value.typed
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else str(value).removesuffix(".0")


def structure(value: Any) -> Any:
    """The list or object that a cell must hold, whether as itself or as text."""
    if not isinstance(value, str):
        return value
    try:
        return parse_literal(value)
    except ValueError:
        raise DataError(
            "The cell should hold a list or an object, but it is cut off, its quotes do not match, "
            "or other text follows it.",
            fix='Write it as JSON, such as ["first", "second"]. Excel cuts a cell at 32,767 characters.',
        ) from None


def label(value: Any, _: Reading) -> str:
    """An id or a group. A spreadsheet or a DataFrame turns 7 into 7.0."""
    return scalar(int(value) if isinstance(value, float) and value.is_integer() else value).strip()


def response(value: Any, reading: Reading) -> str:
    texts = _texts(value, _ANSWER_KEYS)
    if len(texts) > 1 and not _in_parts(value):
        fix = f"Give one answer as text. A dataset can pick one: columns: {{response: {reading.column}.0}}."
        raise DataError(f"There are {len(texts)} answers where one is expected.", fix=fix)
    return "\n".join(texts)


def references(value: Any, reading: Reading) -> list[str]:
    """The acceptable answers."""
    if isinstance(value, str) and is_plural(reading.column) and opens_a_list(value):
        value = structure(value)
    texts = _texts(value, _ANSWER_KEYS)
    texts = ["\n".join(texts)] if _in_parts(value) else texts
    return list(dict.fromkeys(text for text in texts if not is_blank(text)))


def _in_parts(value: Any) -> bool:
    """Whether a list is the parts of one message, as OpenAI and Anthropic write them."""
    return isinstance(value, list) and all(isinstance(part, dict) and "type" in part for part in value)


def phrases(value: Any, _: Reading) -> list[str]:
    """One text or a list of them. A text is never split, since it may hold a comma."""
    if isinstance(value, str) and opens_a_list(value):
        value = structure(value)
    texts = map(scalar, value if isinstance(value, list) else [value])
    return [text.strip() for text in texts if not is_blank(text)]


def expectation(value: Any, reading: Reading) -> str:
    word = label(value, reading).casefold()
    if word not in _EXPECTATIONS:
        raise DataError(
            "The cell is neither 'refusal' nor 'answer'.",
            fix="Write one of them, or leave it blank. If the column holds the right answer, "
            f"set columns: {{reference: {reading.column}}}.",
        )
    return _EXPECTATIONS[word]


def members(value: Any, _: Reading) -> dict[str, Any]:
    value = structure(value)
    if not isinstance(value, dict):
        raise DataError("The cell is not an object.", fix='Write it like {"name": "value"}.')
    return value


def passages(value: Any, reading: Reading) -> list[str]:
    if not isinstance(value, str):
        return _texts(value, _PASSAGE_KEYS)
    if opens_a_list(value):
        return _texts(structure(value), _PASSAGE_KEYS)
    if value.lstrip().startswith(("{", "('", '("')):  # an object or a tuple, unless it is prose or code
        with suppress(ValueError, DataError):
            return _texts(parse_literal(value), _PASSAGE_KEYS)
    return _split(value, reading)


def _split(text: str, reading: Reading) -> list[str]:
    separator = reading.separator
    if separator is None and "|" in text and not _MARKDOWN_TABLE.search(text):
        reading.note(
            f"Each cell of '{reading.column}' was taken as one passage. "
            "If | joins several, set passage_separator: '|'."
        )
    if not separator or separator not in text:
        return [text]
    if separator == "|" and _MARKDOWN_TABLE.search(text):
        reading.note(f"A cell of '{reading.column}' that holds a Markdown table was not split at |.")
        return [text]
    return [part.strip() for part in text.split(separator) if part.strip()]


def _texts(value: Any, keys: tuple[str, ...]) -> list[str]:
    """The texts in a value: itself, a list's items, or an object's text field."""
    if isinstance(value, list):
        return [text for item in value for text in _texts(_without_score(item), keys)]
    if not isinstance(value, dict):
        return [scalar(value)]
    members = {fold(name): member for name, member in value.items()}
    # LlamaIndex wraps a passage in `node`, and LangChain's serializer in `kwargs`.
    found = [members[key] for key in (*keys, "node", "kwargs") if key in members]
    if not found:
        fix = "Give plain text, or name the text's field 'text'. A dataset can map a path: COLUMN.FIELD."
        raise DataError("An object has no field that is known to hold its text.", fix=fix)
    return _texts(next((member for member in found if member is not None), None), keys)


def _without_score(item: Any) -> Any:
    """Vector stores give (passage, score) pairs."""
    return item[0] if isinstance(item, list) and len(item) == 2 and isinstance(item[1], float) else item


def labels(value: Any, reading: Reading) -> list[str]:
    """Ids, topics or tags: a list, or text with commas, semicolons, bars or line breaks between them."""
    if isinstance(value, str):
        if opens_a_list(value):
            return _labels(structure(value), reading)
        if value.lstrip().startswith("["):
            with suppress(ValueError):
                return _labels(parse_literal(value), reading)
            value = value.strip().removeprefix("[").removesuffix("]")
        value = re.split(r"[,;|\n]", value)
    return _labels(value, reading)


def _labels(value: Any, reading: Reading) -> list[str]:
    if isinstance(value, list):
        return [text for item in value for text in _labels(item, reading)]
    return [text] if (text := label(value, reading)) else []


def flag(value: Any, reading: Reading) -> bool:
    word = label(value, reading).casefold()
    if word not in _FLAGS:
        raise DataError("The cell is neither true nor false.", fix="Write true or false, or leave it blank.")
    return _FLAGS[word]


def rubrics(value: Any, _: Reading) -> dict[str, str]:
    value = structure(value)
    if not isinstance(value, dict):
        fix = 'Write them like {"score1_description": "Wrong", "score5_description": "Right"}.'
        raise DataError("The rubrics are not an object of descriptions.", fix=fix)
    return {name: scalar(text) for name, text in value.items() if text is not None}
