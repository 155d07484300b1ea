import re
import shlex

import pytest

from ragas_action.config.gate import GateSettings, Limits
from ragas_action.report import Links, render_comment
from ragas_action.report.verdict import headline
from ragas_action.result.findings import Findings, Move
from ragas_action.result.metrics import MetricResult
from ragas_action.result.models import Result
from ragas_action.result.rows import Cell
from ragas_action.result.run import Problem, Shard
from tests.report import stories
from tests.report.github_markdown import Page
from tests.report.stories import changed, decided, row, rows

BLOB = "https://git.test/o/r/blob/abc"


def read(result, **options):
    return Page(render_comment(result, **options)).text


def first_line(result, **options):
    return render_comment(result, **options).splitlines()[0]


def test_a_failure_names_the_cause_of_its_worst_row():
    text = read(stories.failing())
    assert text.startswith(f"❌ {headline(stories.failing())} What broke.")
    assert text.index("return a tent?") < text.index("Baseline Current")
    assert "context_recall 1.00 → 0.00 (in 16 of 16 re-runs)" in text
    assert "Run it with ragas-action run --id q0, then read it with ragas-action show q0" in text
    assert "Retrieval changed in 7; only the answer changed in 1." in text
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
    assert "Passage 1 dropped to rank 3; the answer is the same." in text
    assert "Dropped from rank 1 to 3: “The tent can be returned within 30 days." in text


def test_another_chunk_size_or_top_k_is_pointed_out():
    cut = {"retrieved_contexts": ["The tent"], "context_digests": ["cut"]}
    text = read(decided([row(number, "retrieval", **cut) for number in range(4)], rows(count=4)))
    assert (
        "A typical question now gets 1 passage, not 3. A typical passage now has 8 characters, not 45."
        in text
    )
    assert "typical" not in read(stories.failing())


def test_withheld_text_still_says_what_moved_and_how_to_opt_in():
    text = read(stories.withheld())
    assert "Passage 1 is no longer retrieved, and the answer changed" in text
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
    assert "set a target" in read(decided(rows(), target=None))
    assert "not run" not in read(decided(rows({1: "generation"}), rows(), target=None))
    assert "not run" not in read(decided(rows(), rows(), target=None, config=None))
    assert "not run" not in read(decided(rows(), rows()))


def test_a_first_run_and_an_old_baseline_are_told():
    assert read(stories.first_run()).count("no baseline") == 1
    assert "The baseline is 3 commits behind" in read(stories.changed_test())


def test_a_shard_does_not_claim_a_verdict():
    text = read(decided(rows(), rows(), shard=Shard(index=2, count=4)))
    assert text.startswith("⏳ Partial")
    assert "✅" not in text


def test_reused_scores_are_told_and_have_no_latency():
    text = read(decided(rows(), rows(), reused=True))
    assert "touches none of paths, so the application was not run" in text
    assert "median" not in text
    assert "median latency 550 ms, p95 750 ms" in read(stories.failing())


def test_an_error_shows_no_partial_score():
    refused = {
        "scores": {"faithfulness": None},
        "cells": {"faithfulness": Cell(state="failed", cause="503.")},
    }
    result = decided([row(n, **refused) for n in range(9)] + rows({20: "retrieval"})[9:], rows(), "error")
    page = Page(
        render_comment(result.replace(error=Problem(stage="judge", what="Too few scores.", row="q0")))
    )
    assert page.text.startswith("🛑 Could not evaluate")
    assert "ragas-action run --id q0" in page.text
    assert "faithfulness: 503 (9 rows): q0, q1" in page.text
    assert "table" not in page.tags
    assert "→" not in page.text


def test_changes_to_the_test_come_before_the_scores():
    above = read(stories.changed_test()).split("Baseline Current")[0]
    for change in [
        "from 0.8 to 0.6",
        "2 rows removed: q0, q1",
        "reference: q2",
        "metric removed: answer_relevancy",
        "rules still hold",
    ]:
        assert change in above


def test_an_accepted_failure_says_so_at_the_top():
    text = read(stories.failing(), accepted="octocat accepted this.")
    assert text.startswith(
        f"❌ {headline(stories.failing())} A maintainer accepted it. [!NOTE] octocat accepted"
    )


def test_an_inconclusive_run_says_whether_it_blocks_and_what_would_settle_it():
    text = read(stories.inconclusive())
    assert "does not block the merge" in text
    assert "20 rows can show a drop of" in text
    strict = stories.inconclusive().model_copy(update={"gate": GateSettings(inconclusive="fail")})
    assert "This blocks the merge" in read(strict)


def test_a_mean_just_under_its_limit_is_not_rounded_onto_it():
    metrics = {"faithfulness": MetricResult(limits=Limits(min=0.8))}
    result = decided([row(0, scores={"faithfulness": 0.7996})], metrics=metrics)
    assert "faithfulness 0.7996 ≥ 0.80" in read(result)


def test_a_row_that_the_judge_failed_on_is_told_beside_the_scores():
    gap = row(0, scores=row(0).scores | {"faithfulness": None}, cells={"faithfulness": Cell(state="failed")})
    metrics = {"faithfulness": MetricResult(unscored=1)}
    text = read(decided([gap, *rows()[1:]], rows(), metrics=metrics))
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
    many = [wordy.model_copy(update={"id": f"q{number}"}) for number in range(300)]
    comment = render_comment(result.model_copy(update={"rows": many, "notes": ["<" * 999] * 99}), limit=limit)
    assert len(comment.encode()) <= limit
    assert Page(comment).text.startswith(f"❌ {headline(result)[:30]}")
    assert comment.count("<details") == comment.count("</details>")


def test_a_job_summary_has_room_for_more_rows():
    assert "3 more in the full report" in read(stories.failing())
    assert "more in the full report" not in read(stories.failing(), limit=1_000_000)


def figures(verdict="pass", **fields):
    metric = MetricResult(verdict=verdict, paired=50, **fields)
    return read(Result(verdict=verdict, metrics={"f": metric}, baseline=stories.BASELINE))


def test_an_interval_that_includes_zero_does_not_contradict_the_verdict():
    gain = figures(baseline=0.94, mean=1, delta=0.06, interval=(-0.01, 0.13), improved=True)
    assert "+0.06 improved" in gain
    text = figures("fail", baseline=1, mean=0.94, delta=-0.06, interval=(-0.13, 0.01))
    assert "−0.06 (−0.13 to +0.01)" in text
    assert "It can include zero" in text
    assert "It can include zero" not in figures(
        "fail", baseline=1, mean=0.5, delta=-0.5, interval=(-0.6, -0.4)
    )


def test_a_small_drop_that_fails_is_not_shown_as_no_change():
    assert "0.900 0.899 −0.001" in figures("fail", baseline=0.9, mean=0.899, delta=-0.001, worsened=True)


def test_the_figures_add_up():
    text = figures(baseline=0.95, mean=0.93, delta=0, paired_baseline=0.96, paired_mean=0.96)
    assert "f 0.96 0.96 0.00" in text
    assert "of the 50 rows compared. Over all rows, the mean is 0.93." in text
    assert "f 0.916 0.834 −0.082" in figures(baseline=0.916, mean=0.834, delta=-0.082)


def test_a_result_from_before_the_paired_means_were_stored_adds_up_too():
    result = decided([*rows(count=2), row(2, "retrieval")], rows(count=2))
    old = {name: changed(m, paired_mean=None, paired_baseline=None) for name, m in result.metrics.items()}
    assert "context_recall 1.00 1.00 0.00" in read(changed(result, metrics=old))


def retrieving(old, new):
    head, base = (
        row(0, retrieved_contexts=texts, context_digests=texts, scores={"context_recall": recall}, cells={})
        for texts, recall in ((new, 0.0), (old, 1.0))
    )
    return read(decided([head], [base]))


@pytest.mark.parametrize(
    ("old", "new", "said", "unsaid"),
    [
        (
            ["A is 1.", "B is 2."],
            ["A is 1. C is 3.", "B is 2. D."],
            "The same text is retrieved, with more",
            "Lost",
        ),
        (["A is 1. B is 2."], ["A is", "1. B is\n2."], "The same text is retrieved, cut", "New at"),
        (["A is 1. B is 2."], ["A is 1."], "Lost from a passage (was rank 1): “B is 2.”", "New at"),
        (["A is 1. B is 2."], ["A is 1. B is 3."], "“B is 2.” New at rank 1: “B is 3.”", "same text"),
        (["甲是一。", "乙是二。"], ["甲是一。乙是二。"], "The same text is retrieved", "Lost"),
        (["A is 1.", "B is 2."], ["C is 3."], "All 2 passages are gone", "same text"),
    ],
    ids=["larger chunks", "smaller chunks", "cut short", "edited", "no spaces", "other passages"],
)
def test_text_that_is_only_cut_another_way_is_not_called_lost(old, new, said, unsaid):
    text = retrieving(old, new)
    assert said in text
    assert unsaid not in text


@pytest.mark.parametrize(
    ("move", "said"),
    [
        ({"repeated": False, "reruns": 4, "reproduced": 3}, "(in 3 of 4 re-runs; may be noise)"),
        ({"repeated": False}, "(may be noise)"),
        ({"repeated": True}, "(reproduced)"),
    ],
)
def test_a_drop_says_how_often_it_reproduced(move, said):
    findings = Findings(fell=[Move(row="q6", metric="faithfulness", **move)])
    assert f"faithfulness 1.00 → 0.50 {said}" in read(changed(stories.passing(), findings=findings))


def test_a_trade_off_shows_both_lists():
    comment = render_comment(stories.trade_off())
    assert "**2 questions got worse.**" in comment
    assert "<details open><summary>3 questions were fixed" in comment


def test_new_rows_have_their_scores_and_a_removed_row_that_broke_is_shown():
    text = read(stories.changed_test())
    assert "golden.jsonl:41faithfulness 0.50 · answer_relevancy 0.91 · context_recall 1.00" in text
    assert "return a tent? removed by this change" in text
    assert "warranty on a tent" not in text
    assert "run --id q0" not in text


def test_checks_reasons_and_doubts_are_told_apart_from_a_judges_verdicts():
    text = read(stories.own_checks())
    assert "must_contain passed → failed" in text
    assert "Check failed: The answer lacks “30 days”." in text
    assert "row check 2 of 3 pass 1 of 3 pass −1" in text
    assert "1 question with a check that fails on the baseline too" in text
    assert "cites: It names no source." in text
    assert "may be unsupported: “The stove can be returned within 14 days.” The passages seem to" in text
    assert "tone only reported" in text
    assert "✅ tone" not in text
    assert "Judge:" not in text.split("Reproduce")[0]
    assert "without a score" not in text


def test_the_applications_resources_stand_apart_from_the_judges_spending():
    text = read(stories.costly())
    assert "❌ Latency (p95) 750 ms 4.5 s 6.0x rise ≤ 50% Tokens per question 1,200 3,600 3.0x" in text
    assert "Cost per question $0.00042 $0.00051 +21% ≤ $0.01" in text
    assert text.index("Latency (p95) 750") < text.index("faithfulness")
    assert "judge: 36 calls, 32,400 tokens, $0.02 · 124 judge calls reused at no cost" in text


def test_changed_requests_are_quoted_only_where_text_may_be_shown():
    assert "system prompt (40 requests): Answer briefly, from the passages. → Answer at" in read(
        stories.costly()
    )
    text = read(changed(stories.costly(), run=changed(stories.RUN, text="withheld")))
    assert "system prompt (40 requests)" in text
    assert "briefly" not in text


def test_a_follow_up_is_shown_after_its_history():
    assert "Follows: User: “Do you sell tents?” Application: “Yes, three kinds.”" in read(
        stories.conversation()
    )


@pytest.mark.parametrize("key", ["a b", "$(touch x); `y`", "it's", "--out", "é*"])
def test_a_rows_commands_survive_the_shell(key):
    run = {"config": "my app/ragas.yml", "command": "ragas-action run --dataset 'a b.csv' --id other"}
    text = read(decided([row(0, "retrieval", id=key)], [row(0, id=key)], **run))
    again, show = map(
        shlex.split, re.search("Run it with (.*), then read it with (.*?) Scores by", text).groups()
    )
    assert again[2:] == ["--config", "my app/ragas.yml", "--dataset", "a b.csv", "--id", key]
    assert show[2:] == ["--config", "my app/ragas.yml", *["--"] * key.startswith("-"), key]


@pytest.mark.parametrize("key", ["a\nb", "x'" * 300])
def test_an_id_that_cannot_be_printed_exactly_gets_no_command(key):
    assert "--id" not in read(decided([row(0, "retrieval", id=key)], [row(0, id=key)]))


def test_a_crash_in_a_public_repository_says_where_the_output_went():
    crash = Result(verdict="error", error={"stage": "target", "what": "It exited."}, run={"text": "withheld"})
    assert "output is withheld" in read(crash)
