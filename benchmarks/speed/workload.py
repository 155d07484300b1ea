"""Golden sets of any size, made from a file in CLAPnq's format."""

import json
from pathlib import Path

PASSAGES = 5


def make_rows(source: Path, count: int):
    """Each row gets its own passage and four of other rows. Rows past the file's end are marked copies."""
    records = [json.loads(line) for line in source.read_text().splitlines()]
    rows = []
    for number in range(count):
        copy, place = divmod(number, len(records))
        mark = f"In edition {copy}, " if copy else ""
        near = [records[(place + 7 * step) % len(records)] for step in range(PASSAGES)]
        answers = [output["answer"] for output in records[place]["output"] if output["answer"]]
        passages = [mark + record["passages"][0]["text"] for record in near]
        rows.append(
            {
                "id": f"q{number}",
                "user_input": mark + records[place]["input"],
                "response": mark + answers[-1],
                "retrieved_contexts": passages[number % 3 :] + passages[: number % 3],
                "reference": mark + answers[0],
            }
        )
    return rows


def with_changed_answers(rows, every=20):
    added = " This was first reported by a travelling circus."
    return [
        row | {"response": row["response"] + added} if place % every == 0 else row
        for place, row in enumerate(rows)
    ]


def with_broken_answers(rows, every=20):
    nonsense = "A travelling circus reported number {}."
    return [
        row | {"response": nonsense.format(place)} if place % every == 0 else row
        for place, row in enumerate(rows)
    ]


def write_rows(path: Path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
