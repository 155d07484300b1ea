"""Tells text that is not English, which the model would score with confidence and wrongly."""

import re
from collections.abc import Sequence
from functools import cache
from typing import Any

from ragas_action.local_judge.sentences import words
from ragas_action.plumbing import packages

_ONLY_ENGLISH = frozenset(
    """the and that with this from which you your have has been were they their its it not can be are of
    by when what there would should these those than""".split()  # noqa: SIM905
)
_NOT_PROSE = re.compile(r"```.*?```|`[^`\n]*`|\w://\S+", re.DOTALL)
_NO_OTHER_LANGUAGE = ("en", "zxx", "pcm", "la")
"""What the detector says of English, of code, of terse English and of scientific terms."""
_SAMPLE = 2000
"""The characters of a text that are read."""
_SURELY_ENGLISH = 0.1
"""The share of a text's words that, if they exist only in English, spares the detector."""
_SURELY_FOREIGN = 20
"""How many times likelier than English another language must be. The detector errs on short texts."""


def are_foreign(passages: Sequence[str]) -> bool:
    """Whether most of the text is. A stray passage in another language just supports nothing."""
    return sum(len(passage) for passage in passages if _is_foreign(passage)) > sum(map(len, passages)) / 2


def is_foreign(text: str, passages: Sequence[str]) -> bool:
    """Whether the text is not English. Words from English passages, such as dishes, count as English."""
    if not _is_foreign(text):
        return False
    known = {word for passage in passages if not _is_foreign(passage) for word in words(passage.lower())}
    own = _common_words(text)
    return sum(word in known for word in own) <= len(own) / 2


def _is_foreign(text: str) -> bool:
    prose = _NOT_PROSE.sub(" ", text[:_SAMPLE])
    common = _common_words(prose)
    if not common or sum(word in _ONLY_ENGLISH for word in common) > _SURELY_ENGLISH * len(common):
        return False
    chances = dict(_detector().rank(prose))
    return bool(max(chances.values()) > _SURELY_FOREIGN * max(chances[code] for code in _NO_OTHER_LANGUAGE))


def _common_words(text: str) -> list[str]:
    """Without names and numbers, which belong to no language."""
    return [word for word in words(text) if word[0].isalpha() and not word[0].isupper()]


@cache
def _detector() -> Any:
    packages.require("local-judge")
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
