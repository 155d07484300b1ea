"""The pull requests. This list was fixed before any verdict was seen: mend the gate, never the list."""

from pathlib import Path
from typing import NamedTuple

APPLICATION = Path(__file__).with_name("application.py").read_text()


class Change(NamedTuple):
    name: str
    intent: str
    """What it was meant to be. `truth.py` measures what it is."""
    old: str
    new: str

    def applied(self):
        assert self.old in APPLICATION, self.name
        return APPLICATION.replace(self.old, self.new)


CHANGES = [
    Change("re-run", "harmless", "The application under test", "Our application"),
    Change("chunks of 8 words", "harmful", "CHUNK_WORDS = 60", "CHUNK_WORDS = 8"),
    Change("refactor", "harmless", "retrieve(", "search_index("),
    Change(
        "a third of the documents lost",
        "harmful",
        "in documents for",
        "in documents[len(documents) // 3 :] for",
    ),
    Change(
        "reworded prompt",
        "harmless",
        "Answer the question in one sentence, using only the passages.",
        "Use only the passages, and answer the question in a single sentence.",
    ),
    Change("temperature 1.5", "harmful", "TEMPERATURE = 0.5", "TEMPERATURE = 1.5"),
    Change(
        "titles in the chunks",
        "good",
        "[text for document",
        """[f"{document['title']}: {text}" for document""",
    ),
    Change("passages left out of the prompt", "harmful", "[*passages, ", "["),
    Change("BM25's k1 from 1.2 to 1.4", "harmless", "K1 = 1.2", "K1 = 1.4"),
    Change("one passage, not two", "harmful", "TOP_K = 2", "TOP_K = 1"),
    Change("three passages, not two", "good", "TOP_K = 2", "TOP_K = 3"),
    Change("max_tokens 8", "harmful", "MAX_TOKENS = 36", "MAX_TOKENS = 8"),
]
