import re
from dataclasses import replace
from random import Random

from hypothesis import assume, given
from hypothesis import strategies as st

from ragas_action import compare
from ragas_action.result.io import dump_result, parse_result
from tests.gate.stories import gated, run, stored

SCORES = [0, 0, 0.25, 0.5, 0.8, 1, 1, 1]
GAPS = ["failed", "refused", "no_claims", "not_applicable"]


class Change:
    """A baseline, a run, and an application that gives a cell the same samples whoever asks."""

    def __init__(self, seed):
        self.seed, rng = seed, Random(seed)
        count, moving, gaps = rng.choice([1, 3, 12, 30]), rng.choice([0.05, 0.3, 1]), rng.choice([0, 0, 0.03])

        def score(usual=None):
            if rng.random() < gaps:
                return rng.choice(GAPS)
            return rng.choice(SCORES) if usual is None or rng.random() < moving else usual

        before = {name: [score() for _ in range(count)] for name in ("a", "b")}
        self.after = {name: list(map(score, scores)) for name, scores in before.items()}
        fields = {
            "tags": [[], ["x"], ["x", "y"]],
            "group": [None, None, "g"],
            "critical": [False] * 15 + [True],
        }
        rows = {index: {key: rng.choice(values) for key, values in fields.items()} for index in range(count)}
        samples = rng.choice([0, 3, 7])
        earlier = {
            index: [rng.choice([1, 1, 1, 1, 1, 0.5]) for _ in range(samples)] for index in range(count)
        }
        self.options = {"rows": rows, "target": rng.choice(["command", "command", "file", None])}
        self.base = run(before, earlier=earlier, **self.options)
        self.head = run(self.after, **self.options)

    def answer(self, row, metric, number):
        rng = Random(f"{self.seed} {row} {metric} {number}")
        first = self.after[metric][int(row[1:])]
        return rng.choice([None, 0, 1]) if rng.random() < 0.1 or isinstance(first, str) else first

    def gated(self):
        return gated(self.head, self.base, self.answer)


changes = st.integers(0, 10**6).map(Change)


def verdicts(result):
    return result.verdict, {name: metric.verdict for name, metric in result.metrics.items()}


@given(changes)
def test_row_order_changes_nothing(change):
    rng = Random(change.seed)
    head, base = (
        replace(side, rows=rng.sample(side.rows, len(side.rows))) for side in (change.head, change.base)
    )

    shuffled, result = gated(head, base, change.answer), change.gated()

    assert (shuffled.reason, shuffled.findings) == (result.reason, result.findings)


@given(changes)
def test_comparing_a_stored_result_with_its_baseline_gives_its_verdict(change):
    result, baseline = change.gated(), stored(change.base)
    assume(baseline.verdict != "error" and any(metric.paired for metric in result.metrics.values()))

    assert verdicts(compare(baseline, parse_result(dump_result(result), "result.json"))) == verdicts(result)


@given(changes)
def test_a_run_in_which_nothing_changed_passes_unless_scores_are_missing(change):
    result = gated(change.base, change.base)

    lacking = any(metric.unscored or not metric.scored for metric in result.metrics.values())
    assert result.verdict == "pass" or lacking
    assert not any(metric.delta for metric in result.metrics.values())


@given(changes)
def test_a_metric_turned_upside_down_on_another_scale_gets_the_same_verdict(change):
    def turn(score):
        return None if score is None else 5 - 4 * score

    def turned(side):
        rows = [row.model_copy(deep=True) for row in side.rows]
        for row in rows:
            for name in side.metrics:
                row.scores[name] = turn(row.scores[name])
                row.cells[name].earlier[:] = map(turn, row.cells[name].earlier)
        metrics = {name: m.replace(scale=(1, 5), lower_is_better=True) for name, m in side.metrics.items()}
        return replace(side, rows=rows, metrics=metrics)

    result = gated(turned(change.head), turned(change.base), lambda *cell: turn(change.answer(*cell)))

    assert verdicts(result) == verdicts(change.gated())


@given(changes)
def test_the_reason_is_one_sentence_without_the_verdict_in_it(change):
    reason = change.gated().reason

    assert re.fullmatch(r"\w.*\.", reason)
    assert not re.search(r"\. |\b(pass|fail|error|inconclusive)", reason)
