"""Mixed and awkward changes, as pull requests through git, the real pipeline and default settings."""

import json

import pytest

from ragas_action.report.verdict import headline
from ragas_action.result.io import dump_result
from tests.pipeline.team import APPLICATION, Team, answers, fact, rows
from tests.standins.judge import Judge, completion, right_reply

pytestmark = pytest.mark.slow

ALL, TEN = range(50), range(10)
GRADED = "def graded(row):\n    return float(row['response'].split()[0])\n"


@pytest.fixture
def empty(project, monkeypatch):
    return Team(project, monkeypatch)


@pytest.fixture
def team(empty):
    empty.push(rows(ALL), answers())
    return empty


def outcome(result):
    return result.verdict, result.findings.reasons[0].code, len(result.findings.broke)


def graded(team, scores):
    """Answers that state their own score, for a metric that reads it."""
    team.config["metrics"] = {"quality": {"python": "checks:graded"}}
    return answers(**{f"L{n}x": f"{score} points" for n, score in enumerate(scores)})


def test_seven_broken_are_not_bought_by_one_fixed_and_the_application_starts_twice(empty):
    empty.push(rows(ALL), answers(broken=[49]))
    assert empty.starts == 2

    result = empty.pull_request(answers=answers(broken=range(7)))

    assert (result.verdict, len(result.findings.broke)) == ("fail", 7)
    assert headline(result) in empty.comment.splitlines()[0]
    assert (empty.exit_code, empty.starts, result.baseline.rejudged) == (1, 2, False)


def test_a_loss_beside_a_gain_is_blocked_and_a_gain_with_a_cost_reads_as_one(empty):
    empty.push(rows(ALL), graded(empty, [1] * 30 + [0.1] * 20), {"checks.py": GRADED})

    lost_documents = empty.pull_request(answers=graded(empty, [0] * 13 + [1] * 27 + [0.1] * 10))
    reranker = empty.pull_request(answers=graded(empty, [0.35] * 5 + [1] * 37 + [0.1] * 8))

    assert outcome(lost_documents) == ("fail", "rows_broke", 13)
    assert (*outcome(reranker), len(reranker.findings.fixed)) == ("pass", "gain_with_cost", 5, 12)


def test_a_drop_of_two_millionths_passes_and_five_answers_at_six_tenths_do_not(empty):
    empty.push(rows(ALL), graded(empty, [1] * 50), {"checks.py": GRADED})

    assert empty.pull_request(answers=graded(empty, [0.999998] * 50)).verdict == "pass"
    assert empty.pull_request(answers=graded(empty, [0.6] * 5 + [1] * 45)).verdict == "fail"


def test_merges_too_small_to_block_add_up_to_a_drift_that_is_told(empty):
    for step in range(4):
        empty.push(rows(TEN), graded(empty, [1 - 0.015 * step] * 10), {"checks.py": GRADED})

    result = empty.pull_request(answers=graded(empty, [0.94] * 10))

    assert result.verdict == "pass"
    assert "quality has drifted 0.06 from its best level on the default branch" in empty.comment


def reworded(golden):
    return [row | {"user_input": row["user_input"] + "?"} for row in golden]


def renumbered(golden):
    return [row | {"id": f"q{49 - int(row['id'][1:])}"} for row in golden]


def without(field, golden):
    return [{key: value for key, value in row.items() if key != field} for row in golden]


EDITS = {
    "deleted": rows(range(10, 50)),
    "reworded": reworded(rows(ALL)),
    "reworded, with no ids": without("id", reworded(rows(ALL))),
    "renumbered": renumbered(rows(ALL)),
    "deleted, and the others renumbered": renumbered(rows(range(10, 50))),
    "replaced under the same ids": [
        row | {"id": f"q{n}", "user_input": f"Tell me about L{n + 50}x"}
        for n, row in enumerate(rows(range(50, 60)))
    ]
    + rows(range(10, 50)),
    "replaced by questions from the same template": [
        row | {"id": f"q{n}"} for n, row in enumerate(rows(range(50, 60)))
    ]
    + rows(range(10, 50)),
    "left without a reference": without("reference", rows(TEN)) + rows(range(10, 50)),
    "given references that nothing meets": rows(TEN, reference="Whale fat.") + rows(range(10, 50)),
    "put in one group": rows(ALL, group="all"),
}


def test_no_edit_of_the_golden_set_hides_ten_broken_rows_and_each_is_green_on_its_own(team):
    for edit, golden in EDITS.items():
        hiding = team.pull_request(golden, answers(broken=TEN))
        assert (hiding.verdict, len(hiding.findings.broke), team.starts) == ("fail", 10, 2), edit
        assert team.pull_request(golden).verdict == "pass", edit


def test_a_reference_may_be_updated_whether_or_not_the_answer_follows(team):
    golden = rows(range(3), reference="It is electric now.") + rows(range(3, 50))

    result = team.pull_request(golden, answers(L0x="It is electric now."))

    assert (result.verdict, result.findings.changes.edited) == ("pass", ["q0", "q1", "q2"])


def test_the_base_commits_rules_hold_for_the_change_that_loosens_them(empty):
    own_answers = [
        row | {"response": row["reference"], "tags": ["easy"] * (n >= 10)} for n, row in enumerate(rows(ALL))
    ]
    always = {"python": "checks:always"}
    checks = {"checks.py": "def always(row):\n    return True\n"}
    empty.push(own_answers, answers(), checks, metrics={"exact_match": {"min": 0.9}, "fine": always})
    loosened = [
        {"gate": {"tests": False}, "metrics": {"exact_match": None, "fine": always}},
        {"metrics": {"exact_match": {"gate": False}, "fine": always}},
        {"metrics": {"exact_match": {"tags": ["easy"]}, "fine": always}},
        {"metrics": {"fine": always}},
        {"metrics": {"exact_match": always, "fine": always}},
        {"target": None},
    ]

    for config in loosened:
        assert len(empty.pull_request(answers=answers(broken=TEN), **config).findings.broke) == 10, config
        assert empty.pull_request(**config).verdict == "pass", config


@pytest.mark.parametrize("private", [True, False])
def test_a_metric_that_is_turned_round_or_stretched_hides_nothing_and_blocks_no_gain(empty, private):
    empty.private = private
    empty.push(rows(TEN), graded(empty, [0.9] * 10), {"checks.py": GRADED})

    for option in ({"lower_is_better": True}, {"scale": [0, 100]}):
        metrics = {"quality": {"python": "checks:graded"} | option}
        assert empty.pull_request(answers=graded(empty, [0] + [0.9] * 9), metrics=metrics).verdict == "fail"
    assert empty.pull_request(answers=graded(empty, [1] + [0.9] * 9), metrics=metrics).verdict == "pass"


def test_a_python_metric_whose_imports_change_is_still_compared_in_a_public_repository(empty):
    empty.private = False
    empty.push(
        rows(TEN), graded(empty, [0.9] * 10), {"checks.py": "import shared\n" + GRADED, "shared.py": ""}
    )
    edit, stricter = {"shared.py": "TOP_K = 5\n"}, {"checks.py": GRADED.replace("return", "return 0.5 *")}

    better = empty.pull_request(answers=graded(empty, [1] + [0.9] * 9), files=edit)
    worse = empty.pull_request(answers=graded(empty, [0] + [0.9] * 9), files=edit)
    redefined = empty.pull_request(answers=graded(empty, [1] + [0.9] * 9), files=stricter)

    assert (better.verdict, worse.findings.broke) == ("pass", ["q0"])
    assert better.reason.endswith("this change redefines quality.")
    assert (redefined.verdict, redefined.findings.changes.redefined) == ("pass", ["quality"])


def test_a_looser_limit_holds_only_from_the_next_change_on(empty):
    empty.push(rows(TEN), answers(), gate={"tests": False}, metrics={"exact_match": {"min": 0.9}})
    looser = {"answers": answers(broken=range(2)), "metrics": {"exact_match": {"min": 0.5}}}

    assert empty.pull_request(**looser).reason == "exact_match is 0.80, below its minimum of 0.90."
    empty.push(**looser)
    assert empty.pull_request(answers=answers(broken=range(3))).verdict == "pass"


def test_a_target_that_is_deleted_with_its_code_needs_accepting_and_is_no_error(team):
    own_answers = [row | {"response": row["reference"]} for row in rows(ALL)]

    result = team.pull_request(own_answers, files={"app.py": None}, target=None)

    assert (result.verdict, result.findings.reasons[0].code) == ("fail", "not_compared")


def test_a_new_judge_in_a_public_repository_hides_nothing_and_another_port_is_no_new_judge(empty, judge):
    empty.private = False
    first = empty.push(
        rows(TEN), answers(), metrics=["faithfulness"], judge={"model": "one", "url": judge.url}
    )

    with Judge() as moved:
        same = empty.pull_request(answers=answers(broken=[0]), judge={"model": "one", "url": moved.url})
    other = empty.pull_request(answers=answers(broken=[0]), judge={"model": "two", "url": judge.url})

    assert (first.verdict, same.findings.broke) == ("pass", ["q0"])
    assert (other.verdict, other.findings.broke) == ("fail", ["q0"])


def test_a_table_cut_to_two_rows_is_not_green(project):
    for name, count in (("base", 50), ("head", 2)):
        lines = ["user_input,faithfulness", *(f"Question {number},1.0" for number in range(count))]
        (project.folder / f"{name}.csv").write_text("\n".join(lines))

    result = project.run("base.csv", "head.csv", command="compare")

    assert (
        headline(result) == "Blocked: faithfulness could be compared on too few of the baseline's questions."
    )


def test_a_new_critical_row_with_the_worst_score_is_blocked_and_an_ordinary_one_is_shown(team):
    critical = team.pull_request(rows(ALL) + rows([50], critical=True), answers(broken=[50]))
    ordinary = team.pull_request(rows(range(51)), answers(broken=[50]))

    assert (critical.verdict, critical.findings.broke, ordinary.verdict) == ("fail", ["q50"], "pass")
    assert "L50x" in team.comment


def test_an_outage_during_a_push_does_not_lower_the_bar(team):
    assert team.push(env={"BACKEND": "down"}).metrics["exact_match"].mean == 0

    result = team.pull_request(answers=answers(broken=range(25)))

    assert (result.verdict, len(result.findings.broke), result.metrics["exact_match"].delta) == (
        "fail",
        25,
        -0.5,
    )


def test_a_regression_that_was_merged_knowingly_is_not_blamed_on_later_changes(team):
    team.push(answers=answers(broken=range(25)))

    assert team.pull_request().verdict == "pass"
    assert team.pull_request(answers=answers(broken=range(20))).verdict == "pass"


FLAKY = """
calls, right = [], answer
def answer(question):
    calls.append(question)
    if {}:
        raise ConnectionError("reset")
    return right(question)
"""


def test_a_call_that_fails_once_is_tried_again_and_a_row_that_keeps_failing_is_never_green(team):
    assert (
        team.pull_request(files={"app.py": APPLICATION + FLAKY.format("len(calls) == 7")}).verdict == "pass"
    )

    result = team.pull_request(files={"app.py": APPLICATION + FLAKY.format("'L7x' in question")})

    assert (result.verdict, "ragas-action run --id q7" in team.comment) == ("error", True)


def test_a_judge_that_turns_stricter_behind_the_same_name_is_not_blamed_on_the_change(empty, judge):
    empty.push(rows(TEN), answers(), metrics=["faithfulness"], judge={"model": "one", "url": judge.url})
    judge.on_chat = lambda body: completion(body, [right_reply(body).replace('"verdict": 1', '"verdict": 0')])

    result = empty.pull_request(answers=answers(**{f"L{n}x": fact(n).replace(" nightly", "") for n in TEN}))

    assert (result.verdict, result.metrics["faithfulness"].mean) == ("pass", 0)
    assert "now rates the baseline" in empty.comment


def test_the_targets_own_module_counts_whatever_paths_says(empty):
    empty.push(rows(TEN), answers(), {"README.md": "Read me."}, paths=["answers.json"])

    assert empty.pull_request(files={"README.md": "Docs."}).run.reused
    broken = APPLICATION + "\nanswers['L0x']['response'] = 'No.'\n"
    assert empty.pull_request(files={"app.py": broken}).verdict == "fail"


def test_a_check_blocks_on_a_new_row_and_the_application_never_sees_it(team):
    golden = rows(ALL) + rows([50], must_contain=["LITRES", "[source]"], must_not_contain="dragons")

    result = team.pull_request(golden)

    assert outcome(result) == ("fail", "check_failed", 1)
    assert "source" not in json.dumps(result.rows[-1].answer_extra)


def test_a_private_row_with_no_id_is_still_compared_after_its_punctuation_is_edited(empty):
    def golden_set(mark):
        unnamed = (
            {"user_input": row["user_input"] + mark, "reference": row["reference"]} for row in rows(TEN)
        )
        return {"golden.jsonl": "".join(json.dumps(row) + "\n" for row in unnamed)}

    empty.private, empty.untracked = False, golden_set("")
    empty.push(answers=answers())
    empty.untracked = golden_set("?")

    assert outcome(empty.pull_request(answers=answers(broken=[9]))) == ("fail", "rows_broke", 1)


@pytest.mark.parametrize("shards", [0, 2])
def test_a_private_golden_set_cannot_be_cut_short_to_hide_a_broken_row(empty, shards):
    empty.private = False
    empty.untracked = {"golden.jsonl": "".join(json.dumps(row) + "\n" for row in rows(TEN))}
    empty.push(answers=answers())
    fewer = {"path": "golden.jsonl", "limit": 8}

    assert empty.pull_request(dataset=fewer, shards=shards).verdict == "pass"
    result = empty.pull_request(answers=answers(broken=[9]), dataset=fewer, shards=shards)
    assert result.findings.broke == ["q9"]
    assert (empty.exit_code, "ighthouse" in empty.comment) == (1, False)

    empty.untracked = {"golden.jsonl": "".join(json.dumps(row) + "\n" for row in rows(range(8)))}
    deleted = empty.pull_request(answers=answers(broken=[8, 9]), shards=shards)
    assert outcome(deleted) == ("fail", "not_compared", 0)


def test_a_change_to_a_committed_golden_set_publishes_no_row_of_the_private_one(empty, project):
    empty.private = False
    empty.untracked = {"golden.jsonl": "".join(json.dumps(row) + "\n" for row in rows(TEN))}
    empty.push(answers=answers())
    public = "".join(json.dumps(row) + "\n" for row in rows(range(9)))

    result = empty.pull_request(files={"public.jsonl": public}, dataset="public.jsonl")

    assert (result.verdict, result.findings.changes.removed) == ("pass", ["q9"])
    assert b"L9x" not in project.stored_bytes()


def test_compare_pairs_the_renumbered_rows_of_a_private_golden_set_by_question(empty, project, tmp_path):
    empty.private, base = False, tmp_path / "base.json"
    empty.untracked = {"golden.jsonl": "".join(json.dumps(row) + "\n" for row in rows(TEN))}
    base.write_bytes(dump_result(empty.push(answers=answers(broken=[4]))))
    renumbered = [row | {"id": f"q{n + 1}"} for n, row in enumerate(rows(TEN))]
    empty.untracked = {"golden.jsonl": "".join(json.dumps(row) + "\n" for row in renumbered)}
    empty.pull_request(answers=answers(broken=[3, 4]))

    result = project.run(base, ".ragas/out/result.json", "--out", "compared", command="compare")

    assert (result.findings.broke, result.findings.changes.removed) == (["q4"], [])


def test_merge_keeps_apart_the_private_rows_that_its_shards_did(empty):
    empty.private, tagged = False, rows(TEN, tags=["oil"])
    empty.untracked = {"golden.jsonl": "".join(json.dumps(row) + "\n" for row in tagged)}
    empty.push(answers=answers(), metrics={"exact_match": {"tags": ["oil"]}})
    empty.untracked = {"golden.jsonl": "".join(json.dumps(row) + "\n" for row in [*tagged[:9], *rows([9])])}

    assert empty.pull_request(shards=2).findings.changes.removed == ["q9 (removed)"]


def test_a_dropped_free_metric_still_has_the_judge_say_what_declines(empty, judge):
    golden = rows(range(9)) + rows([9], expect="refusal")
    config = {"judge": {"model": "judge", "url": judge.url}, "metrics": ["exact_match", "faithfulness"]}
    empty.push(golden, answers(L9x="Ez dakit."), **config)

    result = empty.pull_request(metrics=["faithfulness"])

    assert (result.verdict, result.rows[9].scores["exact_match"]) == ("pass", 1)
