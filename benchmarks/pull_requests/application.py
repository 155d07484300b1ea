"""The application under test: BM25 over chunks of Wikipedia passages, and a small chat model."""

import json
import math
import os
import re
from collections import Counter
from pathlib import Path

from openai import OpenAI

CHUNK_WORDS = 60
TOP_K = 2
K1 = 1.2
TEMPERATURE = 0.5
MAX_TOKENS = 36
INSTRUCTION = "Answer the question in one sentence, using only the passages."

client = OpenAI(base_url=os.environ["OPENAI_BASE_URL"], api_key="none", timeout=1800)


def terms(text):
    return re.findall(r"\w+", text.lower())


def chunks(document):
    words = document["text"].split()
    return [" ".join(words[start : start + CHUNK_WORDS]) for start in range(0, len(words), CHUNK_WORDS)]


documents = json.loads(Path(__file__).with_name("documents.json").read_bytes())
texts = [text for document in documents for text in chunks(document)]
counts = [Counter(terms(text)) for text in texts]
holding = Counter(term for count in counts for term in count)
mean_length = sum(count.total() for count in counts) / len(counts)


def bm25(question, count):
    damping = K1 * (0.25 + 0.75 * count.total() / mean_length)
    return sum(
        math.log(1 + (len(texts) - holding[term] + 0.5) / (holding[term] + 0.5))
        * count[term]
        / (count[term] + damping)
        for term in question
    )


def retrieve(question):
    wanted = terms(question)
    ranked = sorted(range(len(texts)), key=lambda place: -bm25(wanted, counts[place]))
    return [texts[place] for place in ranked[:TOP_K]]


def complete(**request):
    reply = client.chat.completions.create(**request)
    with Path(os.environ["CALL_LOG"]).open("a") as log:
        print(reply.id, file=log)
    return reply.choices[0].message.content


def answer(question):
    passages = retrieve(question)
    prompt = "\n\n".join([*passages, f"Question: {question}?"])
    messages = [{"role": "system", "content": INSTRUCTION}, {"role": "user", "content": prompt}]
    response = complete(model="smollm2", messages=messages, temperature=TEMPERATURE, max_tokens=MAX_TOKENS)
    return {"response": response, "retrieved_contexts": passages}
