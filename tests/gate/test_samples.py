from dataclasses import dataclass, replace
from random import Random

import pytest

from ragas_action.suite.plan import Sampling
from tests.gate.stories import M, app, codes, gated, jitter, recorded, run


def earlier(result):
    return [row.cells[M].earlier for row in result.rows]


def test_a_first_baseline_takes_four_samples_where_it_can():
    assert earlier(recorded(app([1, "not_applicable"]))) == [[1, 1, 1], []]
    assert earlier(recorded(run([1], target="file"))) == [[]]


def test_each_push_adds_a_sample_and_the_oldest_goes():
    baseline = app([0.8], earlier={0: [0.71, 0.72, 0.73, 0.74, 0.75, 0.76, 0.77]})

    assert earlier(recorded(app([0.8]), baseline)) == [[0.72, 0.73, 0.74, 0.75, 0.76, 0.77, 0.8]]


@pytest.mark.parametrize(
    "head",
    [
        run([1]),
        run([1], target="file"),
        replace(app([1]), sampling=Sampling.REUSED),
        app([1], rows={0: {"replayed": True}}),
    ],
)
def test_a_score_carried_forward_is_not_a_new_sample(head):
    assert earlier(gated(head, app([1], earlier={0: [0.9]}))) == [[0.9]]


def test_a_file_of_new_answers_is_a_sample_of_every_row():
    assert earlier(gated(run([1, 0.98], target="file"), run([1, 1]))) == [[1], [1]]


def test_a_score_with_a_new_level_starts_afresh_and_one_that_came_back_does_not():
    result = recorded(
        app([0.9, 0.9] + [1] * 48), recorded(app([1] * 50)), lambda row, *_: 0.9 if row == "q0" else 1
    )

    assert earlier(result)[:3] == [[0.9] * 4, [1] * 4, [1] * 4]


def test_a_row_that_the_judge_failed_on_keeps_its_past():
    assert earlier(recorded(app(["failed"] + [1] * 49), app([1] * 50, earlier={0: [0.9]})))[0] == [0.9, 1]


@pytest.mark.parametrize("target", ["command", "file", None])
@pytest.mark.parametrize(
    "damage",
    [lambda scores: [0] * 4 + scores[4:], lambda scores: [score - 0.04 for score in scores]],
    ids=["a few rows broken", "a small drop"],
)
def test_a_merged_regression_is_not_blamed_on_the_next_pull_request(target, damage):
    noise = {index: [1, 0.6, 1, 1, 1, 0.9, 1] for index in range(40)}
    merged = recorded(run(damage(jitter(40)), target=target), run(jitter(40, 1), earlier=noise))

    assert gated(run(damage(jitter(40, 1)), target=target), merged).verdict == "pass"


def test_a_row_that_was_mended_is_guarded_from_then_on():
    mended = recorded(app([1] * 50), recorded(app([0] + [1] * 49)))

    assert gated(app([0] + [1] * 49), mended).verdict == "fail"


@pytest.mark.parametrize("pushes", [1, 3])
def test_an_outage_does_not_lower_the_bar_however_long_it_lasts(pushes):
    baseline = recorded(app([1] * 50))
    for _ in range(pushes):
        baseline = recorded(app([0] * 50), baseline)

    assert gated(app([0] + [1] * 49), baseline).findings.broke == ["q0"]
    assert codes(gated(app([1] * 50), baseline)) == ["outage_ignored"]
    assert gated(app([0] * 50), baseline).verdict == "inconclusive"
    assert not any(row.cells[M].collapsed for row in recorded(app([1] * 50), baseline).rows)


@dataclass
class Declining:
    """An application that now and then says that it does not know, and always on its `broken` first rows."""

    seed: int
    rate: float
    target: str = "command"
    sampling: Sampling = Sampling.LIVE
    rows: int = 100
    broken: int = 0
    right: str = "Answer {luck}"
    wrong: str = "I don't know."

    def __post_init__(self):
        self.luck = Random(self.seed)

    def score(self, row, *_):
        return float(self.luck.random() >= self.rate and int(row[1:]) >= self.broken)

    def answers(self):
        scores = [self.score(f"q{at}") for at in range(self.rows)]
        words = [self.right if is_right else self.wrong for is_right in scores]
        rows = {
            at: {"response_digest": said.format(luck=self.luck.random(), row=at)}
            for at, said in enumerate(words)
        }
        head = run(scores, target=self.target, rows=rows)
        for row in head.rows:
            row.cells[M] = row.cells[M].replace(fingerprint=row.response_digest)
        return replace(head, sampling=self.sampling)

    def pushed(self, times, baseline=None):
        for _ in range(times):
            baseline = recorded(self.answers(), baseline, self.score)
        return baseline

    def verdict(self, baseline):
        return gated(self.answers(), baseline, self.score).verdict


@pytest.mark.parametrize(
    "kind", [("command", Sampling.LIVE), ("command", Sampling.ONCE), ("file", Sampling.ONCE)], ids=str
)
def test_an_application_that_often_declines_in_the_same_words_is_not_taken_for_one_that_is_down(kind):
    applications = [Declining(seed, 0.15, *kind) for seed in range(5)]
    baselines = [application.pushed(7) for application in applications]

    kept = [sample for baseline in baselines for samples in earlier(baseline) for sample in samples]
    assert sum(kept) / len(kept) == pytest.approx(0.85, abs=0.03)
    assert list(map(Declining.verdict, applications, baselines)).count("fail") <= 1


def test_failures_that_move_from_row_to_row_with_every_push_become_the_level():
    baseline = Declining(0, 0, "file", Sampling.ONCE).pushed(4)
    merged = [Declining(seed, 0.15, "file", Sampling.ONCE) for seed in range(5)]

    assert {each.verdict(baseline) for each in merged} == {"fail"}
    assert [each.verdict(each.pushed(5, baseline)) for each in merged].count("fail") <= 1


@pytest.mark.parametrize("rows", [30, 100])
@pytest.mark.parametrize("right", ["Answer {luck}", "Answer {row}"])
@pytest.mark.parametrize("wrong", ["I don't know.", "Guess {luck}"])
def test_random_failures_that_were_merged_are_not_blamed_on_the_next_pull_requests(rows, right, wrong):
    options = {"rows": rows, "right": right, "wrong": wrong}
    baseline = Declining(0, 0, **options).pushed(5)
    merged = [Declining(seed, 0.2, **options) for seed in range(5)]

    for pushes in (1, 2):
        assert [each.verdict(each.pushed(pushes, baseline)) for each in merged].count("fail") <= 1


@pytest.mark.parametrize(
    ("change", "verdict"),
    [
        (Declining(2, 0), "pass"),
        (Declining(2, 0, broken=1), "fail"),
        (Declining(2, 0, broken=15), "fail"),
        (Declining(2, 0.15), "inconclusive"),
        (Declining(2, 0.15, broken=10), "fail"),
        (Declining(2, 0.6), "fail"),
    ],
)
def test_a_push_that_met_a_flaky_backend_still_guards_the_next_pull_request(change, verdict):
    baseline = Declining(1, 0.15).pushed(1, Declining(0, 0).pushed(5))

    assert change.verdict(baseline) == verdict


@pytest.mark.parametrize(("broken", "verdict"), [(0, "pass"), (1, "inconclusive"), (15, "fail")])
def test_a_file_of_answers_that_met_an_outage_on_other_rows_still_guards(broken, verdict):
    file = ("file", Sampling.ONCE)
    baseline = Declining(3, 0.15, *file).pushed(1, Declining(0, 0, *file).pushed(5))

    assert Declining(2, 0, *file, broken=broken).verdict(baseline) == verdict


def test_steps_too_small_to_block_are_told_as_drift():
    baseline, told = recorded(app([1] * 50)), []
    for step in range(1, 7):
        head = app([1 - 0.012 * step] * 50)
        result = gated(head, baseline)
        told.append((result.verdict, "drifted_from_best" in codes(result)))
        baseline = recorded(head, baseline)

    assert told == [("pass", False)] * 4 + [("pass", True)] * 2
    assert result.findings.reasons[0].value == pytest.approx(0.072)
    assert recorded(app([1] * 50), baseline).metrics[M].below_best == 0


def test_an_outage_that_begins_after_the_first_samples_does_not_lower_the_bar():
    baseline = recorded(app([1] * 20), answer=lambda *_: 0)

    assert gated(app([0] * 4 + [1] * 16), baseline).verdict == "fail"


def test_an_outage_on_rows_that_failed_anyway_does_not_make_a_file_of_answers_look_noisy():
    def file(scores, answers):
        rows = {at: {"response": answer, "response_digest": answer} for at, answer in enumerate(answers)}
        return run(scores, target="file", rows=rows)

    usual = [f"answer {at}" for at in range(15)]
    baseline = recorded(file([0] * 15, ["Sorry."] * 15), recorded(file([0] * 2 + [1] * 13, usual)))

    assert gated(file([0] * 5 + [1] * 10, usual), baseline).verdict == "fail"
