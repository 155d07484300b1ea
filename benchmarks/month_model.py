"""The month's application, and the stand-in models that write its answers and judge them."""

import json
import math
import re
from collections import Counter
from fractions import Fraction
from random import Random

from aiohttp import web

from benchmarks.gate_model import NOISE
from tests.standins.judge import completion, right_reply
from tests.standins.model import last_message
from tests.standins.verdicts import sentences

APP = """
import json, os, urllib.request
from pathlib import Path

INDEX = json.loads(Path("index.json").read_text())
SYSTEM = " ".join(path.read_text() for path in sorted(Path("prompt").iterdir()))
RERANKED = tuple(path.name for path in Path().glob("reranked/*"))

def answer(question, id):
    passages = INDEX[id][:4] + [INDEX[id][5 if id.endswith(RERANKED) else 4]]
    prompt = "\\n".join([*passages, question])
    messages = [{"role": "system", "content": SYSTEM}, {"role": "user", "content": prompt}]
    request = urllib.request.Request(
        os.environ["OPENAI_BASE_URL"] + "/chat/completions",
        json.dumps({"model": "gpt-4o-mini", "messages": messages}).encode(),
        {"Authorization": "Bearer " + os.environ["OPENAI_API_KEY"], "Content-Type": "application/json"},
    )
    reply = json.load(urllib.request.urlopen(request))
    return {"response": reply["choices"][0]["message"]["content"], "retrieved_contexts": passages}
"""
HARMFUL_LINE = "Add what you know yourself."
_HARMED = 0.3
"""The share of the questions whose answers the harmful prompt spoils."""
_LEFT_OUT, _SLIPS = 0.1, 0.1
"""How often the plain model leaves a word out, and how often an answer of it has an invented sentence."""
_RELEVANCY = re.compile(r"\[(\d\.\d+)\]")


def index_of(rows):
    """Six passages for each row, of which the application uses five. Its own is one of the first three."""
    index = {}
    for number, row in enumerate(rows):
        passages = row["retrieved_contexts"]
        own = passages[-(number % 3)]
        others = [passage for passage in passages if passage != own]
        spare = rows[number - 1]["retrieved_contexts"][0]
        index[row["id"]] = [*others[: number % 3], own, *others[number % 3 :], spare]
    return index


def is_harmed(question):
    return Random(question).random() < _HARMED


class PlainModel:
    """Writes the reference and two sentences of the right passage, with other words left out each time.

    The stand-in judge scores that by word overlap.
    """

    def __init__(self, rows, seed):
        self.seed, self._asked = seed, Counter()
        self.references = {row["user_input"]: row["reference"] for row in rows}
        self.facts = {
            row["user_input"]: sentences(row["retrieved_contexts"][-(number % 3)])
            for number, row in enumerate(rows)
        }

    def write(self, body, _number):
        request, question = json.dumps(body), last_message(body).rpartition("\n")[2]
        self._asked[request] += 1
        draw = Random(f"{self.seed} {self._asked[request]} {request}")
        said = self.sentences_for(question, draw)
        if HARMFUL_LINE in request and is_harmed(question):
            said[1:] = [invented(draw) for _ in range(3 * len(said))]
        return " ".join(said)

    def sentences_for(self, question, draw):
        facts = [*sentences(self.references[question]), *draw.choices(self.facts[question], k=2)]
        said = [reworded(fact, draw) for fact in facts]
        if draw.random() < _SLIPS:
            said[-1] = invented(draw)
        return said

    def embed(self, _body):
        """Leaves the vectors to the stand-in judge."""


class NoisyModel(PlainModel):
    """Draws each answer's faithfulness and relevancy as gate_model.py does, and writes one that scores so."""

    def sentences_for(self, question, draw):
        of_row = Random(f"{self.seed} {question}")
        faithful = Fraction(NOISE["faithfulness"](of_row)(draw)).limit_denominator(8)
        relevancy = NOISE["answer_relevancy"](of_row)(draw)
        total = faithful.denominator * math.ceil(3 / faithful.denominator)  # three sentences at least
        longest = max(self.facts[question], key=len)
        said = [reworded(longest, draw) if n < faithful * total else invented(draw) for n in range(total)]
        said[0] = f"[{relevancy:.3f}] {said[0]}" if relevancy else f"It depends: {said[0]}"
        return said

    def embed(self, body):
        """Puts a question that the judge derived from an answer at that answer's relevancy."""
        texts = [body["input"]] if isinstance(body["input"], str) else body["input"]
        cosines = [float(found[1]) if (found := _RELEVANCY.search(text)) else 1.0 for text in texts]
        data = [
            {"object": "embedding", "index": index, "embedding": [cosine, math.sqrt(1 - cosine**2)]}
            for index, cosine in enumerate(cosines)
        ]
        usage = {"prompt_tokens": len(texts), "total_tokens": len(texts)}
        return web.json_response({"object": "list", "model": body["model"], "data": data, "usage": usage})


def reworded(sentence, draw):
    first, *rest = sentence.rstrip(" .!?").split()
    return " ".join([first, *(word for word in rest if draw.random() >= _LEFT_OUT)]) + "."


def invented(draw):
    return f"Travelling circuses disputed claim {''.join(draw.choices('bcdfghjklm', k=8))}."


class JudgeTokens:
    """As the stand-in judge's `on_chat`, it counts four characters of any message or reply as a token."""

    def __init__(self):
        self.total = 0

    def __call__(self, body):
        whole = {"role": "user", "content": "".join(message["content"] for message in body["messages"])}
        response = completion(body | {"messages": [whole]}, [right_reply(body)] * body.get("n", 1))
        self.total += json.loads(response.text)["usage"]["total_tokens"]
        return response
