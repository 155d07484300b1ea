import re
import shlex

import pytest

from ragas_action.config.gate import GateSettings, Limits, ResourceLimits
from ragas_action.privacy import withhold_text
from ragas_action.report import Links, Report, render_comment
from ragas_action.report.verdict import headline
from ragas_action.result.findings import Changes, Findings, Move
from ragas_action.result.metrics import MetricResult, ResourceResult
from ragas_action.result.models import Result
from ragas_action.result.rows import Cell, Evidence
from ragas_action.result.run import Problem, Shard
from tests.report import stories
from tests.report.github_markdown import Page
from tests.report.stories import changed, decided, row, rows

BLOB = "https://git.test/o/r/blob/abc"


def read(result, accepted=None, **options):
    return Page(render_comment(Report(result, accepted=accepted), **options)).text


def blocked(head, base, **run):
    """A run whose means failed, so that the rows which dropped are listed."""
    return decided(head, base, "fail", blamed=stories.METRICS, **run)


def first_line(result, **options):
    return render_comment(Report(result), **options).splitlines()[0]


def test_a_failure_names_the_cause_of_its_worst_row():
    text = read(stories.failing())
    assert text.startswith("❌ Blocked: 8 answers are unsupported. 8 questions broke. Retrieval changed in 7")
    assert text.index("return a tent?") < text.index("Baseline Current")
    assert "context_recall 1.00 → 0.00 · Passage 1 is no longer retrieved" in text
    assert "Run it with ragas-action run --id q0, then read it with ragas-action show q0" in text
    assert "No longer retrieved: “The tent can be returned within 30 days. Keep your receipt.”" in text
    assert "Unsupported claim: “The tent can be returned within 14 days.” Judge: No passage says so." in text
    assert "Answer before: The tent can be returned within 30 days." in text


def test_a_claim_that_the_reference_lacks_is_not_called_unsupported():
    def side(score, ok):
        claim = Evidence(kind="claim", text="It is green.", ok=ok, reason="The reference is silent.")
        return [stories.with_score(row(0, scores={}, cells={}), "facts", score, claim)]

    metrics = {"facts": MetricResult(type="factual_correctness", judged=True)}
    text = read(decided(side(0.5, False), side(1.0, True), "fail", metrics=metrics, broke=["q0"]))
    assert "Claim is not in the reference: “It is green.”" in text
    assert "nsupported" not in text


def test_a_refusal_is_declined_and_has_no_unsupported_claim():
    text = read(blocked([row(0, "generation", response="I don't know.")], rows(count=1), broke=["q0"]))
    assert "Declined. faithfulness" in text
    assert "nsupported" not in text


def test_a_passage_that_was_of_no_use_before_is_not_blamed():
    def side(score, passages):
        said = [
            Evidence(kind="passage", rank=at, ok=text == "A", reason=text)
            for at, text in enumerate(passages, 1)
        ]
        return [stories.with_score(row(0, context_digests=passages, scores={}, cells={}), "p", score, *said)]

    head, base, metrics = side(0.3, ["B", "C", "A"]), side(0.5, ["B", "A"]), {"p": MetricResult()}
    text = read(decided(head, base, "fail", metrics=metrics, broke=["q0"]))
    assert "Passage 2 is not useful" in text
    assert "Passage 1 is not useful" not in text


def test_the_worst_answer_comes_first_with_its_word_also_where_text_is_withheld():
    def side(number, score, fault=None, **fields):
        said = Evidence(kind="note", ok=False, fault=fault, reason="It misses the point.")
        return stories.with_score(
            row(number, scores={}, cells={}, **fields), "right", score, *[said] * bool(fault)
        )

    head = [side(0, 0, "incomplete"), side(1, 0, "declined"), side(2, 0.5, "false")]
    base, metrics = [side(number, 1) for number in range(3)], {"right": MetricResult(judged=True)}
    result = decided(head, base, "fail", metrics=metrics, broke=stories.ids(0, 1, 2))
    for text in (read(result), read(withhold_text(result))):
        assert re.findall(r"(\w+)\. right 1", text) == ["False", "Declined", "Incomplete"]
    assert "misses the point" not in text


def test_a_wrong_number_is_listed_above_an_answer_that_is_only_worded_otherwise():
    reworded = row(1, response="Two years.", scores={"alike": 0.2})
    head = [row(0, "generation", scores={"alike": 0.7}), reworded]
    base = [row(number, scores={"alike": 1.0}) for number in range(2)]
    text = read(decided(head, base, "fail", metrics={"alike": MetricResult()}, broke=["q1", "q0"]))
    assert text.index("14 days") < text.index("Two years.")


def test_an_edited_reference_is_shown_beside_the_old_one():
    text = read(stories.changed_test())
    assert "Reference before: The tent ships for $5, or free above $50. Reference now: The tent ships" in text


def test_a_reference_that_is_taken_away_is_still_shown():
    text = read(decided([row(0, reference=None)], rows(count=1), changes=Changes(edited=["q0"])))
    assert "Reference before: The tent can be returned within 30 days. Reference now: empty" in text


def test_a_passage_that_sank_is_shown_with_both_ranks():
    old = row(0)
    head = row(
        0,
        retrieved_contexts=old.retrieved_contexts[::-1],
        context_digests=old.context_digests[::-1],
        scores=old.scores | {"context_recall": 0.0},
        cells={},
    )
    text = read(blocked([head], [old]))
    assert "Passage 1 dropped to rank 3; the answer is the same." in text


def test_another_chunk_size_or_top_k_is_pointed_out():
    cut = {"retrieved_contexts": ["The tent"], "context_digests": ["cut"]}
    text = read(blocked([row(number, "retrieval", **cut) for number in range(4)], rows(count=4)))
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


def test_a_baseline_without_its_text_cannot_show_that_passages_are_gone():
    old = row(0, retrieved_contexts=None, context_digests=["a", "b"])
    text = read(blocked([row(0, "retrieval")], [old]))
    assert "All 2 passages are different" in text
    assert "In its place" not in text


def test_rows_link_to_their_line():
    result = blocked(rows({2: "retrieval"}, 3), rows(count=3), dataset="evals/my set (1).csv")
    links = Page(render_comment(Report(result, links=Links(BLOB)))).links
    assert links == [f"{BLOB}/evals/my%20set%20%281%29.csv?plain=1#L3"]


@pytest.mark.parametrize("dataset", ["../../../../other/repo", "/etc/x", None])
def test_a_dataset_outside_the_repository_gets_no_link(dataset):
    result = blocked(rows({2: "retrieval"}, 3), rows(count=3), dataset=dataset)
    assert Page(render_comment(Report(result, links=Links(BLOB)))).links == []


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


def test_reused_scores_are_told():
    text = read(decided(rows(), rows(), reused=True))
    assert "touches none of paths, so the application was not run" in text


def test_an_error_shows_no_partial_score():
    refused = {
        "scores": {"faithfulness": None},
        "cells": {"faithfulness": Cell(state="failed", cause="503.")},
    }
    result = decided([row(n, **refused) for n in range(9)] + rows({20: "retrieval"})[9:], rows(), "error")
    page = Page(
        render_comment(Report(result.replace(error=Problem(stage="judge", what="Too few scores.", row="q0"))))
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
        "1 row edited: q2",
        "metric removed: answer_relevancy",
        "rules still hold",
    ]:
        assert change in above


def test_an_accepted_failure_says_so_at_the_top():
    text = read(stories.failing(), accepted="octocat accepted this.")
    assert text.startswith(
        f"❌ {headline(stories.failing())} A maintainer accepted it. [!NOTE] octocat accepted"
    )


def test_an_inconclusive_run_says_whether_it_blocks():
    text = read(stories.inconclusive())
    assert "does not block the merge" in text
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


def test_a_result_of_only_ids_and_scores_renders():
    bare = {"verdict": "pass", "metrics": {"f": {"mean": 0.5}}, "rows": [{"id": "q1", "scores": {"f": 0.5}}]}
    assert "q1 f 0.50" in read(Result.model_validate(bare))


@pytest.mark.parametrize("limit", [64_000, 6_000, 2_000, 300, 100])
def test_the_comment_fits_by_dropping_detail_and_never_the_verdict(limit):
    result = stories.failing()
    wordy = result.rows[0].model_copy(update={"user_input": "😀<" * 5000, "response": "<é> " * 5000})
    many = [wordy.model_copy(update={"id": f"q{number}"}) for number in range(300)]
    comment = render_comment(
        Report(result.model_copy(update={"rows": many, "notes": ["<" * 999] * 99})), limit=limit
    )
    assert len(comment.encode()) <= limit
    assert Page(comment).text.startswith(f"❌ {headline(result)[:30]}")
    assert comment.count("<details") == comment.count("</details>")


def test_a_job_summary_has_room_for_more_rows():
    assert "3 more in the full report" in read(stories.failing())
    assert "more in the full report" not in read(stories.failing(), limit=1_000_000)


def figures(verdict="pass", **fields):
    metric = MetricResult(verdict=verdict, paired=50, **fields)
    return read(Result(verdict=verdict, metrics={"f": metric}, baseline=stories.BASELINE))


def test_no_mark_stands_beside_a_figure_that_says_otherwise():
    assert "❌ f 1.00 0.94 −0.06" in (
        text := figures("fail", baseline=1, mean=0.94, delta=-0.06, interval=(-0.13, 0.01))
    )
    assert "+0.01" not in text
    text = figures("fail", baseline=0.8, mean=0.9, delta=0.1, reason="got worse on 2 questions")
    assert "❌ f" not in text
    assert "f: It got worse on 2 questions." in text
    known = {"check": True, "scored": 3, "mean": 1 / 3}
    assert "Current f row check 1 of 3 pass" in figures(**known)


def test_a_rise_that_may_be_luck_is_not_called_an_improvement():
    rise = {"baseline": 0.8, "mean": 0.84, "delta": 0.04, "improved": True}
    assert "improved" not in figures(**rise, interval=(0.005, 0.075))
    assert "improved" in figures(**rise, interval=(0.03, 0.05))


def test_a_millisecond_more_is_no_ratio():
    latency = ResourceResult(value=0.002, baseline=0.001, limits=ResourceLimits(max=1))
    assert "1 ms 2 ms – ≤ 1.0 s" in read(changed(stories.passing(), resources={"latency": latency}))


def test_a_small_drop_that_fails_is_not_shown_as_no_change():
    assert "0.900 0.899 −0.001" in figures("fail", baseline=0.9, mean=0.899, delta=-0.001, worsened=True)


def test_the_figures_add_up():
    text = figures(baseline=0.95, mean=0.93, delta=0, paired_baseline=0.96, paired_mean=0.96)
    assert "f 0.96 0.96 0.00" in text
    assert "f 0.92 0.83 −0.09" in figures(baseline=0.916, mean=0.834, delta=-0.082)


def retrieving(old, new):
    head, base = (
        row(0, retrieved_contexts=texts, context_digests=texts, scores={"context_recall": recall}, cells={})
        for texts, recall in ((new, 0.0), (old, 1.0))
    )
    return read(blocked([head], [base]))


@pytest.mark.parametrize(
    ("old", "new", "said", "unsaid"),
    [
        (
            ["A is 1.", "B is 2."],
            ["A is 1. C is 3.", "B is 2. D."],
            "The same text is retrieved, with more",
            "No longer",
        ),
        (["A is 1. B is 2."], ["A is", "1. B is\n2."], "The same text is retrieved, cut", "In its place"),
        (["A is 1. B is 2."], ["A is 1."], "No longer retrieved: “B is 2.”", "In its place"),
        (["A is 1. B is 2."], ["A is 1. B is 3."], "“B is 2.” In its place: “B is 3.”", "same text"),
        (["甲是一。", "乙是二。"], ["甲是一。乙是二。"], "The same text is retrieved", "No longer"),
        (["A is 1.", "B is 2."], ["C is 3."], "All 2 passages are gone", "same text"),
    ],
    ids=["larger chunks", "smaller chunks", "cut short", "edited", "no spaces", "other passages"],
)
def test_text_that_is_only_cut_another_way_is_not_called_lost(old, new, said, unsaid):
    text = retrieving(old, new)
    assert said in text
    assert unsaid not in text


def test_a_drop_that_did_not_show_in_every_rerun_says_so():
    moves = [Move(row="q6", metric="faithfulness", repeated=True, reruns=16, reproduced=13)]
    result = changed(stories.passing(), findings=Findings(broke=["q6"], fell=moves))
    assert "faithfulness 1.00 → 0.50 (in 13 of 16 re-runs)" in read(result)


def test_a_trade_off_shows_both_lists():
    comment = render_comment(Report(stories.trade_off()))
    assert "**2 questions got worse.**" in comment
    assert "<details open><summary>3 questions got better" in comment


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
    assert "Judge:" not in text
    assert "without a score" not in text


def test_the_applications_resources_stand_apart_from_the_judges_spending():
    text = read(stories.costly())
    assert "❌ Latency (p95) 750 ms 4.5 s 6.0x rise ≤ 50% Tokens per question 1,200 3,600 3.0x" in text
    assert "Cost per question $0.00042 $0.00051 +21% ≤ $0.01" in text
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
    text = read(blocked([row(0, "retrieval", id=key)], [row(0, id=key)], **run))
    again, show = map(
        shlex.split, re.search("Run it with (.*), then read it with (.*?) Metric Baseline", text).groups()
    )
    assert again[2:] == ["--config", "my app/ragas.yml", "--dataset", "a b.csv", "--id", key]
    assert show[2:] == ["--config", "my app/ragas.yml", *["--"] * key.startswith("-"), key]


@pytest.mark.parametrize("key", ["a\nb", "x'" * 300])
def test_an_id_that_cannot_be_printed_exactly_gets_no_command(key):
    assert "--id" not in read(blocked([row(0, "retrieval", id=key)], [row(0, id=key)]))


def test_a_crash_in_a_public_repository_says_where_the_output_went():
    crash = Result(verdict="error", error={"stage": "target", "what": "It exited."}, run={"text": "withheld"})
    assert "output is withheld" in read(crash)
