import pytest

from ragas_action.config.gate import GateSettings, Limits
from ragas_action.gate import decide
from ragas_action.report import Links, render_comment
from ragas_action.result.findings import Findings, Move
from ragas_action.result.metrics import MetricResult
from ragas_action.result.models import Result
from ragas_action.result.rows import Cell
from ragas_action.result.run import Shard
from tests.gate.stories import jitter
from tests.gate.stories import result as scored
from tests.report import stories
from tests.report.github_markdown import Page
from tests.report.stories import decided, row, rows

BLOB = "https://git.test/o/r/blob/abc"


def read(result, **options):
    return Page(render_comment(result, **options)).text


def first_line(result, **options):
    return render_comment(result, **options).splitlines()[0]


def test_a_failure_names_the_cause_of_its_worst_row():
    text = read(stories.failing())
    assert text.startswith(f"❌ Ragas check failed {stories.failing().reason}")
    assert "Retrieval moved in 7; only generation moved in 1." in text
    assert "Lost passage (was rank 1): “The tent can be returned within 30 days. Keep your receipt.”" in text
    assert "Unsupported claim: “The tent can be returned within 14 days.” Judge: No passage says so." in text
    assert "Answer before: The tent can be returned within 30 days." in text


def test_a_claim_that_the_baseline_supported_is_said_to_have_lost_its_support():
    cell = row(0).cells["faithfulness"]
    doubted = [said.model_copy(update={"ok": False, "reason": "It is gone."}) for said in cell.evidence]
    head = row(0, cells={"faithfulness": Cell(evidence=doubted)}, scores=row(0).scores | {"faithfulness": 0})
    assert "Claim lost its support: “The tent can be" in read(decided([head], rows(count=1)))


def test_a_passage_that_sank_is_shown_with_both_ranks():
    old = row(0)
    head = row(
        0,
        retrieved_contexts=old.retrieved_contexts[::-1],
        context_digests=old.context_digests[::-1],
        scores=old.scores | {"context_recall": 0.0},
        cells={},
    )
    text = read(decided([head], [old]))
    assert "Retrieval moved: passage 1 fell to rank 3; the answer is the same." in text
    assert "Fell from rank 1 to 3: “The tent can be returned within 30 days." in text


def test_another_chunk_size_or_top_k_is_pointed_out():
    cut = {"retrieved_contexts": ["The tent"], "context_digests": ["cut"]}
    text = read(decided([row(number, "retrieval", **cut) for number in range(4)], rows(count=4)))
    assert "A typical row now gets 1 passage, not 3. A typical passage now has 8 characters, not 45." in text
    assert "typical" not in read(stories.failing())


def test_withheld_text_still_says_what_moved_and_how_to_opt_in():
    text = read(stories.withheld())
    assert "passage 1 is no longer retrieved, and the answer changed" in text
    assert "report.text: show" in text
    assert "14 days" not in text


def test_rows_link_to_their_line():
    result = decided(rows({2: "retrieval"}, 3), rows(count=3), dataset="evals/my set (1).csv")
    links = Page(render_comment(result, links=Links(BLOB))).links
    assert links == [f"{BLOB}/evals/my%20set%20%281%29.csv?plain=1#L3"]


@pytest.mark.parametrize("dataset", ["../../../../other/repo", "/etc/x", None])
def test_a_dataset_outside_the_repository_gets_no_link(dataset):
    result = decided(rows({2: "retrieval"}, 3), rows(count=3), dataset=dataset)
    assert Page(render_comment(result, links=Links(BLOB))).links == []


def test_with_no_target_and_no_changed_answer_the_first_line_says_so():
    assert "the application was not run" in first_line(decided(rows(), rows(), target=None))
    assert "the application was not run" in first_line(decided(rows(), target=None))
    assert "not run" not in read(decided(rows({1: "generation"}), rows(), target=None))
    assert "not run" not in read(decided(rows(), rows(), target=None, config=None))
    assert "not run" not in read(decided(rows(), rows()))


def test_a_first_run_and_an_old_baseline_are_told():
    assert read(stories.first_run()).count("no baseline") == 1
    assert "The baseline is 3 commits behind" in read(stories.changed_test())


def test_a_shard_does_not_claim_a_verdict():
    text = read(decided(rows(), rows(), shard=Shard(index=2, count=4)))
    assert text.startswith("⏳ Ragas check is partial: shard 2 of 4 awaits merge")
    assert "✅" not in text


def test_reused_scores_are_told_and_have_no_latency():
    text = read(decided(rows(), rows(), reused=True))
    assert "touches none of paths, so the application was not run" in text
    assert "median" not in text
    assert "median latency 550 ms, p95 750 ms" in read(stories.passing())


def test_an_error_shows_no_partial_score():
    refused = {
        "scores": {"faithfulness": None},
        "cells": {"faithfulness": Cell(state="failed", cause="503.")},
    }
    result = decided([row(n, **refused) for n in range(9)] + rows({20: "retrieval"})[9:], rows())
    assert result.verdict == "error"
    page = Page(render_comment(result))
    assert page.text.startswith("🛑 Ragas check could not evaluate")
    assert "faithfulness: 503 (9 rows): q0, q1" in page.text
    assert "table" not in page.tags
    assert "→" not in page.text


def test_changes_to_the_test_come_before_the_scores():
    above = read(stories.changed_test()).split("Baseline Current")[0]
    for change in ["from 0.8 to 0.6", "2 rows removed: q0, q1", "reference: q2", "dropped: answer_relevancy"]:
        assert change in above


def test_an_accepted_failure_says_so_at_the_top():
    text = read(stories.failing(), accepted="octocat accepted this.")
    assert text.startswith(
        "❌ Ragas check failed, and a maintainer accepted it [!NOTE] octocat accepted this."
    )


def test_an_inconclusive_run_says_whether_it_blocks_and_what_would_settle_it():
    text = read(stories.inconclusive())
    assert "does not block the merge" in text
    assert "20 rows can show a drop of" in text
    strict = stories.inconclusive().model_copy(update={"gate": GateSettings(inconclusive="fail")})
    assert "An inconclusive run blocks the merge" in read(strict)


def test_a_mean_just_under_its_limit_is_not_rounded_onto_it():
    metrics = {"faithfulness": MetricResult(limits=Limits(min=0.8))}
    result = decided([row(0, scores={"faithfulness": 0.7996})], metrics=metrics)
    assert "faithfulness 0.7996 ≥ 0.80" in read(result)


def test_a_row_that_the_judge_failed_on_is_told_beside_the_scores():
    gap = row(0, scores=row(0).scores | {"faithfulness": None}, cells={"faithfulness": Cell(state="failed")})
    text = read(decided([gap, *rows()[1:]], rows()))
    assert "faithfulness: Its mean leaves out 1 row that could not be scored." in text
    assert "faithfulness: the judge failed (1 row): q0" in text


def test_flaky_rows_are_listed():
    findings = Findings(flaky=[Move(row="q7", metric="faithfulness")])
    text = read(stories.passing().model_copy(update={"findings": findings}))
    assert "flaky on the default branch faithfulness (1 row): q7" in text


def test_a_result_of_only_ids_and_scores_renders():
    bare = {"verdict": "pass", "metrics": {"f": {"mean": 0.5}}, "rows": [{"id": "q1", "scores": {"f": 0.5}}]}
    assert "q1 f 0.50" in read(Result.model_validate(bare))


@pytest.mark.parametrize("limit", [64_000, 6_000, 2_000, 300, 100])
def test_the_comment_fits_by_dropping_detail_and_never_the_verdict(limit):
    result = stories.failing()
    wordy = result.rows[0].model_copy(update={"user_input": "😀<" * 5000, "response": "<é> " * 5000})
    many = [wordy.model_copy(update={"id": f"row {number}"}) for number in range(300)]
    comment = render_comment(result.model_copy(update={"rows": many, "notes": ["<" * 999] * 99}), limit=limit)
    assert len(comment.encode()) <= limit
    assert Page(comment).text.startswith(f"❌ Ragas check failed {result.reason[:30]}")
    assert comment.count("<details") == comment.count("</details>")


def test_a_job_summary_has_room_for_more_rows():
    assert "3 more in the full report" in read(stories.failing())
    assert "more in the full report" not in read(stories.failing(), limit=1_000_000)


def test_a_range_that_includes_zero_does_not_contradict_the_verdict():
    whole, broken = scored([1] * 50), scored([0] * 3 + [1] * 47)
    assert "+0.06 improved" in read(decide(whole, broken))
    text = read(decide(broken, whole))
    assert "−0.06 (−0.13 to +0.01)" in text
    assert "It can include zero" in text
    assert "It can include zero" not in read(decide(scored([0] * 25 + [1] * 25), whole))


def test_a_small_fall_that_fails_is_not_shown_as_no_change():
    assert "0.900 0.899 −0.001" in read(decide(scored([0.899] * 50), scored([0.9] * 50)))


def test_a_critical_rows_fall_gets_no_advice_on_the_size_of_the_set():
    rows = {0: {"critical": True}}
    unsure = decide(scored([0, *jitter(60, 1)], rows=rows), scored([1, *jitter(60)], rows=rows))
    assert unsure.verdict == "inconclusive"
    assert "can show a drop" not in read(unsure)


def test_a_crash_in_a_public_repository_says_where_the_output_went():
    crash = Result(verdict="error", error={"stage": "target", "what": "It exited."}, run={"text": "withheld"})
    assert "output is withheld" in read(crash)
