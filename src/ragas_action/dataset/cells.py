"""One cell as the value of a field. No error here quotes the cell, which may be the application's text."""

import math
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from ragas_action.dataset.column_names import fold, is_plural, member
from ragas_action.dataset.literals import decoded, opens_a_list, parse_literal
from ragas_action.dataset.table import Numeral, is_blank
from ragas_action.errors import DataError
from ragas_action.rows import TokenUsage
from ragas_action.usage import TOKEN_COUNTS, read_tokens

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
    "retrievalresults",
)
ID_KEYS = ("id", "docid", "documentid", "chunkid", "passageid", "corpusid")
GRADE_KEYS = ("grade", "relevance", "rel", "score", "label", "judgment", "rating", "relevant", "isrelevant")
_ANSWER_KEYS = ("answer", "response", "text", "content", "output")
_MARKDOWN_TABLE = re.compile(
    r"\|[ \t]*+:?-{2,}+:?[ \t]*+(?:\||$)|^[ \t]*+\|.*\|[ \t]*+$|-{3} ?\|", re.MULTILINE
)
_FLAGS = dict.fromkeys(("true", "yes", "y", "1", "x", "critical"), True) | dict.fromkeys(
    ("false", "no", "n", "0", ""), False
)
THOUSANDS = re.compile(r"[-−+]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?")
"""A number such as 1,200, whose comma marks thousands in English and decimals in German."""
_LARGEST_AMOUNT = 1e15
_EXPECTATIONS = dict.fromkeys(("refusal", "refuse", "decline"), "refusal") | {"answer": "answer"}


@dataclass
class CellContext:
    """How one column is read, and what was noticed on the way."""

    column: str
    separator: str | None = None
    ids_field: str | None = None
    """For a column of passages: the field for their ids, if no column feeds it."""
    notes: set[str] = field(default_factory=set)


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


def as_list(value: Any) -> Any:
    """The list that a text spells, if it opens like one. Any other value as it is."""
    return structure(value) if isinstance(value, str) and opens_a_list(value) else value


def succeeds(parse: Callable[..., Any], *arguments: Any) -> bool:
    """Whether the call raises no DataError."""
    with suppress(DataError):
        parse(*arguments)
        return True
    return False


def label(value: Any, _: CellContext) -> str:
    """An id or a group. A spreadsheet or a DataFrame turns 7 into 7.0."""
    return scalar(int(value) if isinstance(value, float) and value.is_integer() else value).strip()


def response(value: Any, context: CellContext) -> str:
    if fold(context.column) == "modelresponses":
        value = as_list(value)
    texts = _texts(value, _ANSWER_KEYS)
    if len(texts) > 1 and not _in_parts(value):
        fix = f"Give one answer as text. A dataset can pick one: columns: {{response: {context.column}.0}}."
        raise DataError(f"There are {len(texts)} answers where one is expected.", fix=fix)
    return "\n".join(texts)


def references(value: Any, context: CellContext) -> list[str]:
    """The acceptable answers."""
    if is_plural(context.column):
        value = as_list(value)
    texts = _texts(value, _ANSWER_KEYS)
    texts = ["\n".join(texts)] if _in_parts(value) else texts
    texts = list(dict.fromkeys(text for text in texts if not is_blank(text)))
    if len(texts) > 1:
        context.notes.add(
            f"Where '{context.column}' holds several references, each is a right answer, "
            "and the best match counts."
        )
    return texts


def _in_parts(value: Any) -> bool:
    """Whether a list is the parts of one message, as OpenAI and Anthropic write them."""
    return isinstance(value, list) and all(isinstance(part, dict) and "type" in part for part in value)


def phrases(value: Any, _: CellContext) -> list[str]:
    """One text or a list of them. A text is never split, since it may hold a comma."""
    value = as_list(value)
    texts = map(scalar, value if isinstance(value, list) else [value])
    return [text.strip() for text in texts if not is_blank(text)]


def expectation(value: Any, context: CellContext) -> str:
    word = label(value, context).casefold()
    if word in _FLAGS and fold(context.column) != "expect":  # such as SQuAD's is_impossible
        return "refusal" if _FLAGS[word] else ""
    if word not in _EXPECTATIONS:
        raise DataError(
            "The cell is neither 'refusal' nor 'answer'.",
            fix="Write one of them, or leave it blank. If the column holds the right answer, "
            f"set columns: {{reference: {context.column}}}.",
        )
    return _EXPECTATIONS[word]


def members(value: Any, _: CellContext) -> dict[str, Any]:
    value = structure(value)
    if not isinstance(value, dict):
        raise DataError("The cell is not an object.", fix='Write it like {"name": "value"}.')
    return value


def passages(value: Any, context: CellContext) -> list[str]:
    value = as_list(value)
    if not isinstance(value, str):
        _note_unread_ids(value, context)
        return _texts(value, _PASSAGE_KEYS)
    if not isinstance(spelled := decoded(value, ("{", "('", '("')), str):
        with suppress(DataError):  # An object with no text field is itself the passage, as a config is.
            return _texts(spelled, _PASSAGE_KEYS)
    return _split(value, context)


def _note_unread_ids(passages: Any, context: CellContext) -> None:
    first = passages[0] if isinstance(passages, list) and passages else None
    if context.ids_field and isinstance(first, dict):
        ids = [name for name, value in first.items() if fold(name) in ID_KEYS and value is not None]
        if ids:
            context.notes.add(
                f"Only the text of the passages in '{context.column}' was read. "
                f"For their ids, set columns: {{{context.ids_field}: {context.column}.{ids[0]}}}."
            )


def _split(text: str, context: CellContext) -> list[str]:
    """The passages that the separator joins. The bars of a Markdown table are no separators."""
    separator = "|" if context.separator is None else context.separator
    if not separator or separator not in text or (separator == "|" and _MARKDOWN_TABLE.search(text)):
        return [text]
    if context.separator is None:
        context.notes.add(
            f"Each cell of '{context.column}' was taken as one passage. "
            "If | joins several, set passage_separator: '|'."
        )
        return [text]
    return [part.strip() for part in text.split(separator) if part.strip()]


def _texts(value: Any, keys: tuple[str, ...]) -> list[str]:
    """The texts in a value: itself, a list's items, or an object's text field."""
    if isinstance(value, str):
        return [value]
    if isinstance(value, list):
        return [text for item in value for text in _texts(_without_score(item), keys)]
    if not isinstance(value, dict):
        return [scalar(value)]
    if isinstance(parts := member(value, ["parts"]), list):  # one message, as Gemini writes it
        return ["\n".join(_texts(parts, keys))]
    # LlamaIndex wraps a passage in `node`, and LangChain's serializer in `kwargs`.
    names = (*keys, "node", "kwargs")
    if not any(fold(name) in names for name in value):
        fix = "Give plain text, or name the text's field 'text'. A dataset can map a path: COLUMN.FIELD."
        raise DataError("An object has no field that is known to hold its text.", fix=fix)
    return _texts(member(value, names), keys)


def _without_score(item: Any) -> Any:
    """The passage of a (passage, score) pair, as vector stores give them. Any other item as it is."""
    return item[0] if isinstance(item, list) and len(item) == 2 and isinstance(item[1], float) else item


def labels(value: Any, context: CellContext) -> list[str]:
    """Ids, topics or tags: a list, or text with commas, semicolons, bars or line breaks between them."""
    value = decoded(as_list(value), ("[",))
    if isinstance(value, str):
        if value.lstrip().startswith("["):  # a list whose items have no quotes
            value = value.strip().removeprefix("[").removesuffix("]")
        value = re.split(r"[,;|\n]", value)
    return _labels(value, context)


def _labels(value: Any, context: CellContext) -> list[str]:
    if isinstance(value, list):
        return [text for item in value for text in _labels(item, context)]
    return [text] if (text := label(value, context)) else []


def graded_ids(value: Any, context: CellContext) -> dict[str, int | float]:
    """Gold ids with their grades, from `{ID: GRADE}` or a list of pairs or objects. A bare id has grade 1."""
    is_object = isinstance(value, str) and value.lstrip().startswith(("{'", '{"', "{}"))
    value = structure(value) if is_object else as_list(value)
    if isinstance(value, dict):
        # Parquet gives each row the ids of all rows, with null for those that it does not judge.
        return {name.strip(): grade(given) for name, given in value.items() if given is not None}
    if not isinstance(value, list):
        return dict.fromkeys(labels(value, context), 1)
    grades: dict[str, int | float] = {}
    for item in value:
        match item:
            case dict() if (own := member(item, ID_KEYS)) is not None:
                is_graded = any(fold(name) in GRADE_KEYS for name in item)
                grades[label(own, context)] = grade(member(item, GRADE_KEYS)) if is_graded else 1
            case dict():
                grades |= graded_ids(item, context)
            case [str(own), int() | float() as given]:
                grades[own.strip()] = grade(given)
            case _:
                grades |= dict.fromkeys(_labels(item, context), 1)
    return grades


def grade(value: Any) -> int | float:
    """How relevant a passage is: a number, or 1 and 0 for words such as yes and no."""
    word = str(value).strip().casefold()
    if word and word in _FLAGS:
        return 1 if _FLAGS[word] else 0
    with suppress(ValueError):
        if math.isfinite(number := float(word)):
            return int(number) if number.is_integer() else number
    raise DataError(
        "A grade is not a number.", fix='Write grades like {"fares": 2, "cafe": 0}, where 0 is not relevant.'
    )


def flag(value: Any, context: CellContext) -> bool:
    word = label(value, context).casefold()
    if word not in _FLAGS:
        raise DataError("The cell is neither true nor false.", fix="Write true or false, or leave it blank.")
    return _FLAGS[word]


def rubrics(value: Any, _: CellContext) -> dict[str, str]:
    value = structure(value)
    if not isinstance(value, dict):
        fix = 'Write them like {"score1_description": "Wrong", "score5_description": "Right"}.'
        raise DataError("The rubrics are not an object of descriptions.", fix=fix)
    return {name: scalar(text) for name, text in value.items() if text is not None}


def usage(value: Any, context: CellContext) -> TokenUsage:
    """One model call's usage, or the sum of a list of them."""
    value = structure(value)
    if isinstance(value, list):
        calls = [usage(call, context) for call in value]
        return TokenUsage(
            input_tokens=sum(call.input_tokens for call in calls),
            output_tokens=sum(call.output_tokens for call in calls),
        )
    members = value if isinstance(value, dict) else {}
    counts = {
        name: amount(n, context)
        for name, n in members.items()
        if fold(name) in TOKEN_COUNTS and not is_blank(n)
    }
    if not (tokens := read_tokens(members | counts)):
        fix = 'Write it like {"input_tokens": 1200, "output_tokens": 80}.'
        raise DataError("The usage holds no count of tokens.", fix=fix)
    return tokens.usage


def amount(value: Any, _: CellContext) -> float:
    """A cost or a count of tokens, with a decimal point or comma."""
    text = scalar(value).strip().removeprefix("$")
    if THOUSANDS.fullmatch(text):
        raise unclear_comma()
    with suppress(ValueError):
        if 0 <= (number := float(text.replace(",", "."))) < _LARGEST_AMOUNT:
            return number
    raise DataError("This is not a number of zero or more.", fix="Give a plain number, such as 0.002.")


def unclear_comma(where: str = "") -> DataError:
    what = "This comma could mark thousands or decimals."
    return DataError(what, where=where, fix="Write 1,200 as 1200 or as 1.2.")
