"""CLAPnq (primeqa/clapnq, Apache-2.0) as the application's documents and its golden set."""

import json
from random import Random


def read(path, size):
    """Every passage as a document, and `size` questions at random as golden rows."""
    records = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
    passages = [passage for record in records for passage in record["passages"]]
    documents = {
        passage["text"]: {"title": passage["title"], "text": passage["text"]} for passage in passages
    }
    answered = [record for record in records if record["output"][0]["selected_sentences"]]
    rows = [
        {
            "id": record["id"],
            "user_input": record["input"],
            "reference": record["output"][0]["answer"],
            "reference_contexts": record["output"][0]["selected_sentences"],
        }
        for record in Random(0).sample(answered, size)
    ]
    return list(documents.values()), rows
