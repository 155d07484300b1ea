"""Results as runs leave them: made-up scores of a small help desk, and what a gate would find."""

from functools import cache
from statistics import fmean, pstdev

from ragas_action.config.gate import Limits, ResourceLimits
from ragas_action.plumbing.digest import digest
from ragas_action.privacy import withhold_text
from ragas_action.report.verdict import reason
from ragas_action.result.findings import Changes, Finding, Findings, Move
from ragas_action.result.metrics import MetricResult, ResourceResult, SliceResult
from ragas_action.result.models import Result
from ragas_action.result.rows import Cell, Evidence, Scored, ScoredRow
from ragas_action.result.run import (
    BaselineInfo,
    HistoryPoint,
    Problem,
    ReplayInfo,
    RequestChange,
    RunInfo,
    Usage,
)
from ragas_action.rows import ANSWER_FIELDS, Message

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
    "faithfulness": MetricResult(type="faithfulness", judged=True, limits=Limits(min=0.8)),
    "answer_relevancy": MetricResult(type="answer_relevancy", judged=True),
    "context_recall": MetricResult(type="context_recall", judged=True),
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
        "answer_relevancy": [Evidence(kind="question", text=f"{asked} the {product}?", ok=True)],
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
        reference_contexts=[f"{fact} Keep your receipt."],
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


def changed(record, **fields):
    return record.model_copy(update=fields)


def with_before(now, old):
    """As a result stores it: the baseline's answer and cells only where they differ."""
    answer = {
        field: value for field in ANSWER_FIELDS if (value := getattr(old, field)) != getattr(now, field)
    }
    cells = {name: cell for name, cell in old.cells.items() if cell != now.cells.get(name)}
    answer |= {"reference": old.reference} if old.reference != now.reference else {}
    digests = {"response_digest": old.response_digest, "context_digests": old.context_digests}
    return changed(now, before=Scored(scores=old.scores, cells=cells, **digests, **answer))


def figures(name, rows):
    scores = [score for each in rows if (score := each.scores.get(name)) is not None]
    pairs = [(each.before.scores.get(name), each.scores.get(name)) for each in rows if each.before]
    pairs = [pair for pair in pairs if None not in pair]
    found = {"mean": fmean(scores) if scores else None, "scored": len(scores), "paired": len(pairs)}
    if not pairs:
        return found
    before, after = (fmean(side) for side in zip(*pairs, strict=True))
    margin = 2 * pstdev([new - old for old, new in pairs]) / len(pairs) ** 0.5
    interval = (after - before - margin, after - before + margin)
    means = {"baseline": before, "paired_baseline": before, "paired_mean": after}
    return found | means | {"delta": after - before, "interval": interval}


def decided(
    head, base=None, verdict="pass", *, metrics=METRICS, blamed=(), broke=(),
    fixed=(), reasons=(), changes=None, **run,
):  # fmt: skip
    """`blamed` metrics take the run's verdict. A row of `broke` or `fixed` moved in 16 of 16 re-runs."""
    old = {each.id: each for each in base or []}
    head = [with_before(each, old[each.id]) if each.id in old else each for each in head]
    tags = {tag: [each for each in head if tag in each.tags] for each in head for tag in each.tags}

    def moves(ids):
        moved = [each for each in head if each.id in ids and each.before]
        cells = [
            (r.id, name) for r in moved for name in metrics if r.scores.get(name) != r.before.scores.get(name)
        ]
        return [Move(row=key, metric=name, repeated=True, reruns=16, reproduced=16) for key, name in cells]

    findings = Findings(
        reasons=list(reasons),
        broke=list(broke),
        fixed=list(fixed),
        fell=moves(broke),
        rose=moves(fixed),
        changes=changes or Changes(),
        slices=[
            SliceResult(tag=tag, metric=name, rows=len(tagged), **figures(name, tagged))
            for tag, tagged in sorted(tags.items())
            for name in metrics
        ],
    )
    result = Result(
        verdict=verdict,
        metrics={
            name: changed(metric, **figures(name, head), verdict=verdict if name in blamed else "pass")
            for name, metric in metrics.items()
        },
        findings=findings,
        rows=head,
        run=changed(RUN, **run),
        usage=USAGE,
        baseline=BASELINE if base else None,
        history=HISTORY if base else [],
    )
    return worded(result)


def worded(result):
    """With the first line that the product gives it."""
    return changed(
        result, reason=reason(result) if result.verdict == "pass" or result.findings.reasons else ""
    )


def ids(*numbers):
    return [f"q{number}" for number in numbers]


def weighed(code, verdict, worse, better):
    """Rows that break and rows that are fixed, each a dict of mishaps."""
    broke, blamed = ids(*worse), ["faithfulness", "context_recall"]
    finding = Finding(code=code, verdict=verdict, rows=broke, reruns=16)
    options = {"blamed": blamed, "broke": broke, "fixed": ids(*better), "reasons": [finding]}
    return decided(rows(worse), rows(better), verdict, **options)


@cache
def passing():
    result = decided(rows({6: "generation", 7: "generation"}), rows({9: "generation"}))
    return changed(result, resources={"latency": ResourceResult(value=0.75, baseline=0.72)})


@cache
def failing():
    worse = dict.fromkeys([0, 4, 5, 13, 18, 21, 32], "retrieval") | {2: "generation"}
    return weighed("rows_broke", "fail", worse, {9: "generation"})


@cache
def trade_off():
    worse, better = dict.fromkeys([0, 5], "retrieval"), dict.fromkeys([3, 7, 9], "retrieval")
    return weighed("trade_off", "inconclusive", worse, better)


@cache
def gain_with_cost():
    return weighed("gain_with_cost", "pass", {0: "retrieval"}, dict.fromkeys(range(3, 10), "retrieval"))


@cache
def inconclusive():
    head, base = rows(dict.fromkeys([0, 5, 10, 15], "retrieval"), 20), rows({3: "retrieval"}, 20)
    reasons = [Finding(code="mean_may_have_dropped", verdict="inconclusive", metric="context_recall")]
    metrics = METRICS | {"context_recall": changed(METRICS["context_recall"], detectable=0.3, rows_needed=80)}
    return decided(head, base, "inconclusive", metrics=metrics, blamed=["context_recall"], reasons=reasons)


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
    """It removes two rows, one of which it broke, adds one, drops a metric and loosens a limit."""
    changes = Changes(
        added=["q40"],
        added_wrong=["q40"],
        removed=ids(0, 1),
        edited=["q2"],
        dropped_metrics=["answer_relevancy"],
        loosened=["The min of faithfulness went from 0.8 to 0.6."],
    )
    reasons = [
        Finding(code="rows_broke", verdict="fail", rows=["q0"], reruns=16),
        Finding(code="rule_loosened", verdict="pass", metric="faithfulness", setting="min"),
    ]
    result = decided(
        [row(2, reference="The tent ships for $7."), *rows()[3:], row(40, "generation")],
        rows(),
        "fail",
        metrics=METRICS | {"answer_relevancy": changed(METRICS["answer_relevancy"], dropped=True)},
        broke=["q0"],
        reasons=reasons,
        changes=changes,
    )
    removed = [with_before(row(0, "retrieval"), row(0)), with_before(row(1), row(1))]
    return worded(changed(result, removed_rows=removed, baseline=changed(BASELINE, behind=3)))


def with_score(each, name, score, *evidence):
    cells = each.cells | {name: Cell(evidence=list(evidence))}
    return changed(each, scores=each.scores | {name: score}, cells=cells)


@cache
def own_checks():
    """A row check, a Python metric, the local judge, and a metric that is only reported."""
    metrics = {
        "must_contain": MetricResult(type="must_contain", check=True),
        "cites": MetricResult(type="python"),
        "local_faithfulness": MetricResult(type="local_faithfulness"),
        "tone": MetricResult(type="aspect_critic", judged=True, gate=False),
    }

    def side(number, wrong):
        each = row(number, "generation" if wrong else None, scores={}, cells={})
        claim, fact = each.response.split(". ")[0] + ".", each.reference
        doubt = {"ok": not wrong, "reason": fact, "source": "contradicts" if wrong else "supports"}
        each = with_score(
            each, "local_faithfulness", 0.9 - 0.4 * wrong, Evidence(kind="claim", text=claim, **doubt)
        )
        uncited = [Evidence(kind="note", ok=False, reason="It names no source.")] * wrong
        each = with_score(with_score(each, "cites", 1.0 - wrong, *uncited), "tone", 1.0 - wrong)
        if number % 4:
            return changed(each, scores=each.scores | {"must_contain": None})
        lacks = [Evidence(kind="note", ok=False, reason="The answer lacks “30 days”.")] * wrong
        return changed(with_score(each, "must_contain", 1.0 - wrong, *lacks), must_contain=["30 days"])

    reasons = [
        Finding(code="check_failed", verdict="fail", metric="must_contain", rows=["q4"], reruns=16),
        Finding(code="check_known_to_fail", verdict="pass", metric="must_contain", rows=["q8"]),
    ]
    head, base = [side(n, n in (4, 8)) for n in range(12)], [side(n, n == 8) for n in range(12)]
    return decided(
        head, base, "fail", metrics=metrics, blamed=["must_contain"], broke=["q4"], reasons=reasons
    )


@cache
def costly():
    """The scores hold, but a new model and prompt make the application slower and dearer."""
    reasons = [
        Finding(
            code="resource_over_limit",
            verdict="fail",
            metric="latency",
            setting="max_increase",
            value=4.5,
            limit=0.75,
        ),
        Finding(code="resource_rose", verdict="pass", metric="tokens", value=3600, limit=1200),
    ]
    resources = {
        "latency": ResourceResult(
            value=4.5, baseline=0.75, limits=ResourceLimits(max_increase=0.5), verdict="fail"
        ),
        "tokens": ResourceResult(value=3600, baseline=1200),
        "cost": ResourceResult(value=0.00051, baseline=0.00042, limits=ResourceLimits(max=0.01)),
    }
    prompts = {
        "before": "Answer briefly, from the passages.",
        "after": "Answer at length, from the passages.",
    }
    changes = [
        RequestChange(what="model", requests=40, before="small-1", after="large-2"),
        RequestChange(what="system prompt", requests=40, **prompts),
    ]
    result = decided(rows(), rows(), "fail", reasons=reasons)
    return worded(changed(result, resources=resources, replay=ReplayInfo(live=40, changes=changes)))


@cache
def conversation():
    turns = [
        Message(type="human", content="Do you sell tents?"),
        Message(type="ai", content="Yes, three kinds."),
    ]
    follow_up = {
        "user_input": "How long do I have to return one?",
        "conversation_id": "c1",
        "sent_history": turns,
    }
    head, base = [row(0, "retrieval", **follow_up), *rows()[1:]], [row(0, **follow_up), *rows()[1:]]
    reasons = [Finding(code="rows_broke", verdict="fail", rows=["q0"], reruns=16)]
    return decided(
        head, base, "fail", blamed=["faithfulness", "context_recall"], broke=["q0"], reasons=reasons
    )


@cache
def lower_is_better():
    metrics = {"noise_sensitivity": MetricResult(lower_is_better=True, limits=Limits(max=0.15))}
    head, base = (
        [
            row(
                n,
                "generation" if noisy and n < 6 else None,
                scores={"noise_sensitivity": 0.1 + 0.5 * (noisy and n < 6)},
            )
            for n in range(20)
        ]
        for noisy in (True, False)
    )
    reasons = [Finding(code="above_max", verdict="fail", metric="noise_sensitivity", value=0.25, limit=0.15)]
    return decided(head, base, "fail", metrics=metrics, blamed=metrics, reasons=reasons)


@cache
def nine_metrics():
    more = ["non_llm_context_precision_with_reference", "factual_correctness", "semantic_similarity"]
    more += ["context_entity_recall", "passage_recall", "hit_rate"]
    head, base = (
        [
            changed(
                r,
                scores=r.scores | dict.fromkeys(more, r.scores["faithfulness"]),
                tags=["international-orders"],
            )
            for r in side
        ]
        for side in (rows({0: "retrieval"}), rows())
    )
    reasons = [Finding(code="rows_broke", verdict="fail", rows=["q0"], reruns=16)]
    metrics = METRICS | dict.fromkeys(more, MetricResult())
    return decided(head, base, "fail", metrics=metrics, blamed=more, broke=["q0"], reasons=reasons)


STORIES = {
    story.__name__: story
    for story in [
        passing, failing, trade_off, gain_with_cost, inconclusive, first_run, error, withheld, changed_test,
        own_checks, costly, conversation, lower_is_better, nine_metrics,
    ]
}  # fmt: skip
