import re
from random import Random

from hypothesis import given
from hypothesis import strategies as st

from ragas_action.gate import carry_samples, decide
from ragas_action.result.io import dump_result, parse_result
from tests.gate.stories import asked, result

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
        self.base = result(before, earlier=earlier, **self.options)
        self.head = result(self.after, **self.options)

    def answer(self, row, metric, number):
        rng = Random(f"{self.seed} {row} {metric} {number}")
        first = self.after[metric][int(row[1:])]
        return rng.choice([None, 0, 1]) if rng.random() < 0.1 or isinstance(first, str) else first

    def decided(self):
        return decide(asked(self.head, self.base, self.answer), self.base)


changes = st.integers(0, 10**6).map(Change)


def with_rows(run, rows):
    return run.model_copy(update={"rows": rows})


def verdicts(run):
    return run.verdict, {name: metric.verdict for name, metric in run.metrics.items()}


@given(changes)
def test_row_order_changes_nothing(change):
    decided, rng = change.decided(), Random(change.seed)
    head, base = (with_rows(run, rng.sample(run.rows, len(run.rows))) for run in (decided, change.base))
    assert with_rows(decide(head, base), []) == with_rows(decided, [])


@given(changes)
def test_deciding_a_stored_result_again_changes_nothing(change):
    stored = carry_samples(change.decided(), change.base)
    again = decide(parse_result(dump_result(stored), "result.json"), change.base)
    assert carry_samples(again, change.base) == stored


@given(changes)
def test_merged_shards_get_the_verdict_of_one_run(change):
    shards = [with_rows(change.head, change.head.rows[start::3]) for start in range(3)]
    rows = [row for shard in shards for row in asked(shard, change.base, change.answer, every_move=True).rows]
    assert decide(with_rows(change.head, rows), change.base).verdict == change.decided().verdict


@given(changes)
def test_a_run_in_which_nothing_changed_passes_unless_scores_are_missing(change):
    decided = decide(asked(change.base, change.base), change.base)
    missing = any(metric.unscored for metric in decided.metrics.values())
    assert decided.verdict == "pass" or (missing and decided.verdict == "error")
    assert not any(metric.delta for metric in decided.metrics.values())


@given(changes)
def test_a_metric_turned_upside_down_on_another_scale_gets_the_same_verdict(change):
    def turn(score):
        return None if score is None else 5 - 4 * score

    def turned(run):
        run = run.model_copy(deep=True)
        for name, metric in run.metrics.items():
            run.metrics[name] = metric.model_copy(update={"scale": (1, 5), "lower_is_better": True})
            for row in run.rows:
                row.scores[name] = turn(row.scores[name])
                for samples in (row.cells[name].earlier, row.cells[name].again):
                    samples[:] = map(turn, samples)
        return run

    decided = change.decided()
    assert verdicts(decide(turned(decided), turned(change.base))) == verdicts(decided)


@given(changes)
def test_the_reason_is_one_sentence_without_the_verdict_in_it(change):
    reason = change.decided().reason
    assert reason.endswith(".")
    assert not re.search(r"\. |\b(pass|fail|error|inconclusive)", reason)
