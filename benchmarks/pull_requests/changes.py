"""The pull requests, and what each should get.

This was written down before any verdict was seen: mend the product, never this file.
The pull requests are the consecutive commits to Starlette's docs/ after FIRST, up to LAST. Each must pass,
unless it is in OUT_OF_DATE. Then it must be blocked with just those rows named, and pass once mended.
"""

from typing import NamedTuple

FIRST = "1fa42a287517be83b2da4da42e0e8056a4be548a"
LAST = "bc90057c"
METRICS = ["passage_recall", "mrr", "rouge_score"]
RETIRED = None

# By commit: the row, and its new reference and quotation (a file and offsets at that commit).
OUT_OF_DATE = {
    "243d03ef": {"database-middleware": RETIRED},
    "6765502c": {"test-package": ("Install `httpx`.", "docs/index.md", 2052, 2116)},
    "2c152a53": {"tasks-in-middleware": RETIRED},
    "c568b55d": {"read-form": ("Use `async with request.form() as form`.", "docs/requests.md", 2136, 2224)},
    "f5b9acf0": {"sentry": RETIRED},
    "117562a4": {"flama-name": RETIRED},
    "cc20c860": {
        "sync-handlers": RETIRED,
        "wait-for-startup": (
            "No, nothing is served until the lifespan has run.",
            "docs/lifespan.md",
            504,
            591,
        ),
    },
}


class Edit(NamedTuple):
    name: str
    is_harmful: bool
    old: str
    new: str


# By commit: an edit of the application that goes, with that commit, into a pull request that is not merged.
EDITS = {
    "d525431a": Edit("chunks of 70 characters", True, "CHUNK_SIZE = 700", "CHUNK_SIZE = 70"),
    "6765502c": Edit("half of the pages lost", True, '"*.md"', '"[a-m]*.md"'),
    "fecaad5f": Edit("a function renamed", False, "tokens", "words"),
    "bf5d7357": Edit("questions cut to 20 characters", True, "invoke(question)", "invoke(question[:20])"),
    "008e3a51": Edit("the worst paragraph chosen", True, "response = max(", "response = min("),
    "ea2e7942": Edit(
        "one page lost", True, "for page in pages]", 'for page in pages if page.stem != "middleware"]'
    ),
    "337ae243": Edit("five passages, not four", False, "TOP_K = 4", "TOP_K = 5"),
    "f9cfc2dc": Edit("the best passage dropped", True, "invoke(question)]", "invoke(question)[1:]]"),
    "cc20c860": Edit(
        "answers cut to 15 characters", True, '"response": response,', '"response": response[:15],'
    ),
}
