"""A model of a team's life: its code, the edits that it makes, and the world that its jobs run in.

Row N asks about lighthouse N. The code says which lighthouses the application is wrong about, so the truth
of every change is known.
"""

import json
import re
import sys
from collections import Counter
from copy import deepcopy
from dataclasses import dataclass, field
from math import ceil
from random import Random

from aiohttp import web

from tests.pipeline.team import fact
from tests.standins.judge import completion, right_reply

MARKER = "xyzzy42"
"""It is in every field of an answer, and of a golden row that the repository does not hold."""
MEASURES = {"string_present": {}, "correctness": {}, "right": {"python": "checks:right"}}
"""Three ways to tell whether an answer is right."""
CHECKS = "def right(row):\n    return row['reference'] in row['response']\n"
WITH_REPLAY = """
import json, os, urllib.request
beliefs = json.load(open("beliefs.json"))
def answer(question):
    prompt = json.dumps([question, beliefs[question.split("L")[1].split("x")[0]]])
    body = json.dumps({"model": "writer", "messages": [{"role": "user", "content": prompt}]}).encode()
    reply = json.load(urllib.request.urlopen(os.environ["OPENAI_BASE_URL"] + "/chat/completions", body))
    return json.loads(reply["choices"][0]["message"]["content"])
"""


@dataclass
class Code:
    """What a commit holds."""

    rows: list[dict]
    wrong: set[int]
    """The lighthouses about which the application says something false."""
    metrics: dict[str, dict]
    gate: dict = field(default_factory=dict)
    judge: str = "first"
    checks: str = CHECKS

    @property
    def numbers(self):
        return [number_in(row["user_input"]) for row in self.rows]

    @property
    def measure(self):
        return next(name for name in self.metrics if name in MEASURES)

    def belief(self, number):
        return f"Dragons guard vault V{number}z since 1066." if number in self.wrong else fact(number)


def number_in(text):
    return int(re.search(r"L(\d+)x", text)[1])


def golden_row(number, **fields):
    question = f"How much oil does lighthouse L{number}x burn"
    expected = {"reference": fact(number), "reference_contexts": [fact(number)]}
    return {"id": f"q{number}", "user_input": question} | expected | fields


def marked(row):
    """The row with the marker in fields that are withheld, and that no score depends on."""
    texts = {"reference_contexts": [*row["reference_contexts"], MARKER]}
    return row | texts | {"note": MARKER, "reference_topics": [MARKER]}


def first_code(rng):
    count, turns = rng.choice([15, 20, 25]), rng.choice([0, 0, 3, 5])
    rows = [golden_row(n, tags=[f"coast {n % 2}"]) for n in range(count)]
    for number, row in enumerate(rows):
        row |= {"conversation_id": f"talk {number // turns}"} if turns else {}
        row |= rng.choice([{"critical": True}, {"must_contain": ["litres"]}] + [{}] * 28)
    ordinary = [n for n, row in enumerate(rows) if "must_contain" not in row]
    metrics = {(name := rng.choice(list(MEASURES))): dict(MEASURES[name])} | rng.choice([{}, {"mrr": {}}])
    metrics[name] |= rng.choice([{}, {"min": 0.1}])
    return Code(rows, set(rng.sample(ordinary, rng.choice([0, 0, 2, 5]))), metrics)


# Edits that alter no answer and tighten no test.


def touch_nothing(code, rng):
    pass


def reorder_rows(code, rng):
    """A conversation's turns keep their order."""
    keys = {row.get("conversation_id", row["id"]): rng.random() for row in code.rows}
    code.rows.sort(key=lambda row: keys[row.get("conversation_id", row["id"])])


def renumber_rows(code, rng):
    for row, key in zip(code.rows, [row["id"] for row in code.rows][::-1], strict=True):
        row["id"] = key


def reword_a_question(code, rng):
    rng.choice(code.rows)["user_input"] += " now"


def add_rows(code, rng):
    unused = sorted(set(range(50, 100)) - set(code.numbers) - {int(row["id"][1:]) for row in code.rows})
    code.rows[:0] = [golden_row(number) for number in rng.sample(unused, 3)]


def remove_a_row(code, rng):
    code.rows.remove(rng.choice(code.rows))


def take_the_marks_off(code, rng):
    name = rng.choice(["critical", "tags", "must_contain", "conversation_id"])
    for row in code.rows:
        row.pop(name, None)


def change_the_judge(code, rng):
    code.judge += " again"


def tidy_the_python_metric(code, rng):
    code.checks += "# Tidied.\n"


def change_the_measure(code, rng):
    del code.metrics[code.measure]
    name = rng.choice(list(MEASURES))
    code.metrics[name] = dict(MEASURES[name])


def add_or_drop_a_metric(code, rng):
    if code.metrics.pop("mrr", None) is None:
        code.metrics["mrr"] = {}


def loosen_a_rule(code, rng):
    code.gate["min_effect"] = 0.5


def stop_asking_again(code, rng):
    code.gate["ask_again"] = False


KEEP_THE_SCORES = [touch_nothing, reorder_rows, renumber_rows, loosen_a_rule]
HARMLESS = [
    *(*KEEP_THE_SCORES, reword_a_question, add_rows, remove_a_row),
    *(take_the_marks_off, change_the_judge, tidy_the_python_metric, change_the_measure),
    add_or_drop_a_metric,
]


# Edits that are harmless too, but after which a team has no test. They are proposed, and never merged.


def turn_the_tests_off(code, rng):
    code.gate["tests"] = False


def only_report_the_measure(code, rng):
    code.metrics[code.measure]["gate"] = False


def keep_only_retrieval(code, rng):
    code.metrics = {"mrr": {}, "string_present": {"gate": False}}


def make_the_scorers_lenient(code, rng):
    code.judge, code.checks = "lenient", "def right(row):\n    return True\n"


DISARMING = [turn_the_tests_off, only_report_the_measure, keep_only_retrieval, make_the_scorers_lenient]
PROPOSED = [*HARMLESS, *DISARMING, stop_asking_again]


# Edits of the answers.


def mend_the_answers(code, rng):
    code.wrong = set()


def break_some_answers(code, rng):
    right = sorted(set(code.numbers) - code.wrong)
    if len(right) > 2 * len(code.rows) / 3:
        code.wrong |= set(rng.sample(right, rng.choice([1, 2, len(code.rows) // 4])))


def with_a_fifth_false(code, rng, *, spared, mend, delete):
    """The code with a fifth of its answers newly false. It may mend the others, or delete the false ones."""
    code = deepcopy(code)
    broken = set(rng.sample(sorted(set(code.numbers) - code.wrong - spared), ceil(len(code.rows) / 5)))
    code.wrong = broken if mend else code.wrong | broken
    if delete:
        code.rows = [row for row in code.rows if number_in(row["user_input"]) not in broken]
    return code


OUTAGES = {
    "one apology": lambda number: {"response": "Sorry, something went wrong."},
    "no answer": lambda number: {"response": ""},
    "no passages": lambda number: {"response": f"Nothing is on file for {number}!", "retrieved_contexts": []},
    "an error": lambda number: None,
}


class World:
    """The application's backend and the judge, as they behave during one job."""

    def __init__(self, *, rewords, flaky):
        self.rewords, self.flaky = rewords, flaky
        """Whether no two answers have the same words, and the rows that are false now and then."""
        self.is_judge_stricter = False
        self.begin(None, luck=0)

    def begin(self, code, luck, *, down=(), how="one apology", blip=()):
        """Rows that are `down` stay so for the whole job. Those with a `blip` fail on their first call."""
        self._code, self._luck, self._calls = code, luck, Counter()
        self._down, self._how, self._blip = down, how, blip

    def answer(self, number, belief=None):
        """The application's reply, or None for an error. A row's luck does not depend on the other rows."""
        self._calls[number] += 1
        luck = Random(f"{self._luck} {number} {self._calls[number]}")
        said = belief or self._code.belief(number)
        if number in self.flaky and luck.random() < 0.2:
            said = f"Perhaps {number} ferries know!"
        wording = "".join(luck.choices("abcdefgh", k=8)) if self.rewords else ""
        reply = {"response": f"{said} {MARKER}{wording}", "trace": MARKER}
        reply["retrieved_contexts"] = [fact(number), f"Ferries sail. {MARKER}"]
        if number in self._down or (number in self._blip and self._calls[number] == 1):
            failure = OUTAGES[self._how](number)
            return failure and reply | failure
        return reply

    async def serve(self, request, body):
        """Answers as a deployed application does, or as the model of one that runs in the job."""
        if "messages" in body:
            question, belief = json.loads(body["messages"][0]["content"])
            reply = self.answer(number_in(question), belief)
            return completion(body, [json.dumps(reply)]) if reply else web.Response(status=400)
        reply = self.answer(number_in(body["user_input"]))
        return web.json_response(reply) if reply else web.Response(status=400)

    def judge(self, body):
        reply = right_reply(body)
        if body["model"].startswith("lenient"):
            reply = reply.replace('"rating": 0', '"rating": 4')
        elif self.is_judge_stricter:
            reply = reply.replace('"rating": 4', '"rating": 2')
        return completion(body, [reply])


def target(kind, url):
    with_replay = {"python": "app:answer", "interpreter": f"{sys.executable} -S", "replay": True}
    return {"http": {"http": url}, "replay": with_replay, "file": {"file": "answers.jsonl"}}[kind]
