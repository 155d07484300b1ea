"""Results as runs leave them: made-up scores of a small help desk, put through the real gate."""

from functools import cache

from ragas_action.config.gate import Limits
from ragas_action.digest import digest
from ragas_action.gate import decide
from ragas_action.privacy import withhold_text
from ragas_action.result.metrics import MetricResult
from ragas_action.result.models import Result
from ragas_action.result.rows import Cell, Evidence, ScoredRow
from ragas_action.result.run import BaselineInfo, HistoryPoint, Problem, RunInfo, Usage

FACTS = [
    ("How long do I have to return", "can be returned within 30 days", "can be returned within 14 days"),
    ("How long is the warranty on", "has a warranty of two years", "has a warranty of five years"),
    ("What does it cost to ship", "ships for $5, or free above $50", "always ships for free"),
    ("Can I get spare parts for", "has spare parts in the online shop", "has spare parts in stores only"),
]
PRODUCTS = [
    "tent",
    "stove",
    "backpack",
    "headlamp",
    "kayak",
    "hammock",
    "compass",
    "cooler",
    "paddle",
    "tarp",
]
METRICS = {
    "faithfulness": MetricResult(scorer="a", limits=Limits(min=0.8)),
    "answer_relevancy": MetricResult(scorer="b"),
    "context_recall": MetricResult(scorer="c"),
}
RUN = RunInfo(
    config="ragas.yml",
    dataset="evals/golden.jsonl",
    commit="c0ffee1" + "0" * 33,
    created="2026-03-09T10:00:00Z",
    seconds=41.2,
    version="1.0.0",
    command="ragas-action run",
    judge="gpt-4o-mini",
    target="command",
)
BASELINE = BaselineInfo(source="branch ragas-baselines", commit="ba5e11e" + "0" * 33)
USAGE = Usage(
    calls=36, input_tokens=30_000, output_tokens=2_400, cost=0.02, scores_computed=18, scores_reused=102,
    calls_saved=124, tokens_saved=98_000,
)  # fmt: skip
HISTORY = [
    HistoryPoint(
        commit=f"{day:07x}",
        created=f"2026-03-0{day}T10:00:00Z",
        means=dict(zip(METRICS, [0.9 + day / 100, 0.9 - day % 3 / 100, 1.0 - day // 3 / 100], strict=True)),
    )
    for day in range(1, 8)
]


def row(number, mishap=None, **fields):
    """With a mishap: `retrieval` loses the passage that holds the fact, and `generation` ignores it."""
    (asked, truth, falsehood), product = FACTS[number % 4], PRODUCTS[number // 4 % 10]
    fact = f"The {product} {truth}."
    claim = f"The {product} {falsehood}." if mishap else fact
    others = [f"Keep the {product} dry and out of direct sunlight.", "Our help desk answers on weekdays."]
    found = mishap != "retrieval"
    passages = [f"{fact} Keep your receipt.", *others] if found else [*others, "Gift cards never expire."]
    response = f"{claim} The help desk answers on weekdays if you need more."
    said = (
        "Passage 1 says so."
        if not mishap
        else "Passage 1 says otherwise."
        if found
        else "No passage says so."
    )
    evidence = {
        "faithfulness": [
            Evidence(kind="claim", text=claim, ok=not mishap, reason=said),
            Evidence(kind="claim", text=others[1], ok=True, reason="A passage says so."),
        ],
        "answer_relevancy": [],
        "context_recall": [
            Evidence(kind="reference_claim", text=fact, ok=found, reason="" if found else said)
        ],
    }
    read = dict(zip(METRICS, [(response, passages), response, passages], strict=True))
    return ScoredRow(
        id=f"q{number}",
        line=number + 1,
        user_input=f"{asked} a {product}?",
        reference=fact,
        tags=["returns" if number % 4 < 2 else "orders"],
        response=response,
        retrieved_contexts=passages,
        response_digest=digest(response),
        context_digests=[digest(passage) for passage in passages],
        seconds=0.3 + number % 10 / 20,
        scores=dict(
            zip(METRICS, [0.5 if mishap else 1.0, 0.86 + number % 7 / 100, float(found)], strict=True)
        ),
        cells={
            name: Cell(fingerprint=digest(read[name]), basis=digest(number), evidence=evidence[name])
            for name in METRICS
        },
    ).model_copy(update=fields)


def rows(mishaps=None, count=40):
    return [row(number, (mishaps or {}).get(number)) for number in range(count)]


def decided(head, base=None, *, metrics=METRICS, base_metrics=METRICS, baseline=BASELINE, **run):
    before = base and Result(verdict="pass", metrics=base_metrics, rows=base, run=RUN)
    after = Result(
        verdict="pass",
        metrics=metrics,
        rows=head,
        run=RUN.model_copy(update=run),
        usage=USAGE,
        baseline=baseline if base else None,
        history=HISTORY if base else [],
    )
    return decide(after, before)


@cache
def passing():
    return decided(rows({6: "generation"}), rows({1: "retrieval", 9: "generation", 12: "retrieval"}))


@cache
def failing():
    return decided(rows(dict.fromkeys([0, 4, 5, 13, 18, 21, 32], "retrieval") | {2: "generation"}), rows())


@cache
def inconclusive():
    return decided(rows(dict.fromkeys([0, 5, 10, 15], "retrieval"), 20), rows({3: "retrieval"}, 20))


@cache
def first_run():
    return decided(rows({1: "retrieval", 9: "generation"}))


def error():
    problem = Problem(
        stage="target",
        what="The application exited with code 1 before it answered row q7.",
        where="ragas.yml:6",
        fix="Run `python app/answer.py` by hand to see why.",
        output="Traceback (most recent call last):\n  File \"app/answer.py\", line 12\nKeyError: 'index'",
    )
    return Result(verdict="error", reason=problem.what, error=problem, run=RUN)


def withheld():
    return withhold_text(failing())


@cache
def changed_test():
    head = [*rows()[2:], row(40)]
    head[0] = row(2, reference="It is free.", cells={name: Cell(basis="edited") for name in METRICS})
    head[1] = row(
        3,
        cells={"faithfulness": Cell(state="no_claims")},
        scores=row(3).scores | {"faithfulness": None},
        response="I cannot help with that.",
        response_digest="refusal",
    )
    metrics = {
        "faithfulness": MetricResult(scorer="a", limits=Limits(min=0.6)),
        "context_recall": METRICS["context_recall"],
    }
    head = [
        each.model_copy(update={"scores": {name: each.scores[name] for name in metrics}}) for each in head
    ]
    return decided(head, rows(), metrics=metrics, baseline=BASELINE.model_copy(update={"behind": 3}))


STORIES = {
    story.__name__: story
    for story in [passing, failing, inconclusive, first_run, error, withheld, changed_test]
}
