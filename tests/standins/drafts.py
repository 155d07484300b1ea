"""Replies to the prompts of `generate`, by reusing the passage's own words. Not a writer."""

import json
import random
import re

from tests.standins.verdicts import overlap

_ABSENT = ("zeppelin", "walrus", "harpsichord", "volcano", "origami", "submarine", "meteorite")


def drafted(prompt):
    """None for any other prompt."""
    if not prompt.startswith(("You are writing a test for an assistant", "Decide whether the passages")):
        return None
    task, _, data = prompt.rpartition("\ninput: ")
    given = json.loads(data.rpartition("Output:")[0])
    if "passages" in given:
        found = any(overlap(given["question"], passage) > 0.8 for passage in given["passages"])
        return {"reason": "By shared words.", "answerable": found}
    earlier = given["earlier_questions"]
    if "must decline" in task:
        first, second = random.Random(data).sample(_ABSENT, 2)
        return {"question": f"Which {first} sponsors our {second} contest?"}
    body = re.sub(r"^#.*", "", given["passage"], flags=re.MULTILINE)
    for sentence in re.split(r"(?<=[.!?])\s+|(?<=。)|\n\n", body):
        flat = " ".join(sentence.split())
        question = f"Is it true that {flat.rstrip('.。')}?"
        if len(flat.encode()) > 30 and flat.endswith((".", "。")) and question not in earlier:
            return {"quote": sentence, "question": question, "answer": flat}
    return {"quote": "", "question": "", "answer": ""}
