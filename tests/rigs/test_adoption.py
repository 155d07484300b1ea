"""Pull requests to a LlamaIndex application, with a real splitter, retriever, SDK and git."""

import asyncio
import json
import re
from pathlib import Path
from zlib import crc32

import pytest
from aiohttp import web

from ragas_action.report.verdict import headline
from tests.pipeline.team import Team
from tests.standins.model import last_message, model

pytestmark = pytest.mark.rig
SOURCES = Path(__file__).parent / "adoption"
PYTHON = Path(__file__).parents[2] / ".rigs/sdks/python/bin/python"

SLOW_MODEL = "gpt-4o-mini-2024-07-18"  # at the same price
SECONDS = {"gpt-4o-mini": 0.4, SLOW_MODEL: 2.4}
CITE = "Answer from the sources, and cite them."
SETTINGS = {"model": "gpt-4o-mini", "chunk_size": 8, "best_last": False, "instructions": CITE}
CONFIG = {
    "target": {"python": "app:answer", "interpreter": str(PYTHON), "replay": True, "concurrency": 20},
    "metrics": {"cites": {"python": "checks:cites"}, "mrr": None, "passage_recall": None},
    "resources": {"latency": {"max_increase": 1.0}, "tokens": {"max_increase": 1.0}},
}
SUBJECTS = "|".join([*CONFIG["metrics"], *CONFIG["resources"]])
ISLANDS = [
    first + last for first in ("Ask", "Brim", "Cald", "Dun", "Elv") for last in ("ay", "holm", "ness", "oy")
]


def timetable(number, island):
    return (
        f"The ferry to {island} leaves pier {number + 1} at {6 + number % 12} sharp, calls at {island} Sound "
        f"on request, and lands beside the old {island} smokehouse after {20 + number} minutes."
    )


DOCUMENTS = {
    f"docs/{island}.txt": f"{timetable(number, island)} Dogs travel free. Book bicycles a day ahead."
    for number, island in enumerate(ISLANDS)
}
GOLDEN = [
    {
        "id": island,
        "user_input": f"When is the ferry to {island}?",
        "reference_contexts": [timetable(number, island)],
    }
    for number, island in enumerate(ISLANDS)
]


def words(text):
    return re.findall(r"\w{4,}", text.lower())


def embedding(text):
    counts = [0] * 255 + [1]
    for word in words(text):
        counts[crc32(word.encode()) % 255] += 1
    return counts


async def embed_or_think(request, body):
    if not request.path.endswith("/embeddings"):
        return await asyncio.sleep(SECONDS[body["model"]])
    data = [{"index": n, "embedding": embedding(text)} for n, text in enumerate(body["input"])]
    return web.json_response({"model": body["model"], "data": data, "usage": {"prompt_tokens": len(data)}})


def quote_best_source(body, number):
    """Its opening varies from call to call, as a real model's wording does."""
    prompt = last_message(body)
    asked = set(words(prompt.rpartition("Question:")[2]))
    sources = re.findall(r"^(\[\d\]) (.*)", prompt, re.MULTILINE)
    mark, text = max(sources, key=lambda source: len(asked & set(words(source[1]))))
    opening = ("Well", "In short", "As I read it")[crc32(str(number).encode()) % 3]
    return f"{opening}: {text} {mark if 'cite them' in prompt else ''}"


def settings(**changed):
    return {"settings.json": json.dumps(SETTINGS | changed)}


def test_each_harm_is_blocked_by_its_name_and_a_better_chunk_size_passes(project, monkeypatch):
    team = Team(project, monkeypatch)
    code = {path.name: path.read_text() for path in SOURCES.glob("*.py")}
    with model(write=quote_best_source, intercept=embed_or_think) as llm:
        team.push(GOLDEN, files=code | DOCUMENTS | settings(), env=llm.env, **CONFIG)

        def pull_request(**changed):
            first_line = headline(team.pull_request(files=settings(**changed), env=llm.env))
            return team.exit_code, first_line.partition(":")[0], set(re.findall(SUBJECTS, first_line))

        seen = {
            "no citations": pull_request(instructions="Answer from the sources."),
            "reversed ranking": pull_request(best_last=True),
            "three times the tokens": pull_request(instructions=CITE + " Be kind to the traveller." * 27),
            "six times as slow": pull_request(model=SLOW_MODEL),
            "larger chunks": pull_request(chunk_size=16),
        }

    assert seen == {
        "no citations": (1, "Blocked", {"cites"}),
        "reversed ranking": (1, "Blocked", {"mrr"}),
        "three times the tokens": (1, "Blocked", {"tokens"}),
        "six times as slow": (1, "Blocked", {"latency"}),
        "larger chunks": (0, "Passed", {"passage_recall"}),
    }
