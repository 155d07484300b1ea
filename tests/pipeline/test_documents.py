"""Pull requests that edit the documents or accept a question, through git and the whole run."""

import json

import pytest

from tests.pipeline.team import Team, answers, fact, rows

pytestmark = pytest.mark.slow

NUMBERS = range(1, 13)
NEW_FACT = fact(3).replace("21", "25")
REFUSAL = "I don't know: the documents do not say."
METRICS = {"exact_match": {"min": 0.9}, "passage_recall": {}, "mrr": {}}


def golden(numbers=NUMBERS, **changed):
    quoting = [row | {"reference_contexts": [row["reference"]]} for row in rows(numbers)]
    return [row | changed.get(row["id"], {}) for row in quoting]


def page(numbers=NUMBERS, old="", new=""):
    return "\n\n".join(map(fact, numbers)).replace(old, new)


def following(text, response=None, **options):
    """The application's answers once the documents say `text` of the third lighthouse."""
    return answers(**options) | {"L3x": {"response": response or text, "retrieved_contexts": [text]}}


REWRITTEN = {"docs/lights.md": page(old=fact(3), new=NEW_FACT)}
REMOVED = {"docs/lights.md": page(old=fact(3))}
MENDED = golden(q3={"reference": NEW_FACT, "reference_contexts": [NEW_FACT]})
WITHOUT = [row for row in golden() if row["id"] != "q3"]


@pytest.fixture
def team(project, monkeypatch):
    team = Team(project, monkeypatch)
    team.start = lambda rows=None, given=None: team.push(
        rows or golden(), given or answers(), {"docs/lights.md": page()}, documents="docs/", metrics=METRICS
    )
    return team


def codes(result):
    return [(each.code, each.rows) for each in result.findings.reasons if each.verdict != "pass"]


def test_a_word_added_to_a_quoted_sentence_passes(team):
    team.start()
    edited = fact(3).replace("burns", "usually burns")

    result = team.pull_request(
        None, following(edited, fact(3)), {"docs/lights.md": page(old=fact(3), new=edited)}
    )

    assert (result.verdict, result.documents.out_of_date) == ("pass", [])


def test_a_quotation_that_is_edited_around_its_answer_passes_and_is_named(team, cli):
    old, new = (f"{fact(3)[:-1]} and has {steps} steps." for steps in (90, 95))
    rows = golden(q3={"reference_contexts": [old]})
    team.push(
        rows,
        following(old, fact(3)),
        {"docs/lights.md": page(old=fact(3), new=old)},
        documents="docs/",
        metrics=METRICS,
    )

    result = team.pull_request(None, following(new, fact(3)), {"docs/lights.md": page(old=fact(3), new=new)})

    assert (result.verdict, result.documents.misquoted, result.findings.fell) == ("pass", ["q3"], [])
    assert ("until the quotation is updated" in team.comment, new in cli("check").output) == (True, True)


@pytest.mark.parametrize("before", [golden(), rows(NUMBERS)], ids=["quotations", "baseline passages"])
def test_a_changed_fact_is_blocked_as_out_of_date(team, project, before):
    team.push(before, answers(), {"docs/lights.md": page()}, documents="docs/")

    result = team.pull_request(None, following(NEW_FACT), REWRITTEN)

    assert (codes(result), result.findings.broke, team.exit_code) == ([("out_of_date", ["q3"])], [], 1)
    assert result.documents.out_of_date[0].suggestion["reference"] == NEW_FACT
    assert "Blocked: 1 question is out of date" in team.comment.splitlines()[0]
    for shown in ("docs/lights.md", "<del>21</del>", "<ins><b>25</b></ins>", NEW_FACT, "Ragas-Accept: q3"):
        assert shown in team.comment
    assert "scored worse" not in team.comment
    assert f"docs/lights.md now says “{NEW_FACT}”" in project.last.output
    assert "<ins>25</ins>" in (project.folder / ".ragas/out/report.html").read_text()


def test_with_the_row_mended_it_passes_unless_the_answer_does_not_follow(team):
    team.start()

    result = team.pull_request(MENDED, following(NEW_FACT), REWRITTEN)
    assert (result.verdict, result.documents.mended, result.documents.out_of_date) == ("pass", ["q3"], [])

    assert team.pull_request(MENDED, following(NEW_FACT, "Dragons."), REWRITTEN).findings.broke == ["q3"]
    assert team.pull_request(MENDED, answers(), REWRITTEN).findings.broke == ["q3"]


@pytest.mark.parametrize(
    "after",
    [WITHOUT, [*WITHOUT, {"id": "q3", "user_input": rows([3])[0]["user_input"], "expect": "refusal"}]],
    ids=["deleted", "refusal"],
)
def test_a_row_retires_with_its_source(team, after):
    team.start()

    result = team.pull_request(after, following(fact(4), REFUSAL), REMOVED)

    assert (result.verdict, result.removed_rows) == ("pass", [])
    assert "no longer hold the answer: <code>q3</code>" in team.comment


def test_most_rows_may_retire_at_once(team):
    team.start()

    result = team.pull_request(golden([1, 2]), answers(range(3, 13)), {"docs/lights.md": page([1, 2])})

    assert (result.verdict, len(result.documents.retired)) == ("pass", 10)


def test_a_deleted_row_whose_source_remains_still_blocks(team):
    team.start()

    result = team.pull_request(WITHOUT, answers([3]), {"docs/lights.md": page() + "\n\nMind the steps."})

    assert (result.verdict, result.findings.broke, result.documents.retired) == ("fail", ["q3"], [])


def test_a_fact_that_changes_under_a_failing_row_is_named_here_and_by_check(team, cli):
    team.start(given=answers([3]))

    result = team.pull_request(None, None, REWRITTEN)

    assert codes(result) == [("out_of_date", ["q3"])]
    said = cli("check").output
    assert ("Out of date: 1 row\n  q3" in said, NEW_FACT in said, "1 of 1 have a question" in said) == (
        True,
    ) * 3


def test_a_split_page_puts_nothing_out_of_date_and_hides_no_break(team):
    team.start()
    split = {
        "docs/lights.md": None,
        "docs/north.md": page(range(1, 7)),
        "docs/a/south.md": page(range(7, 13)),
    }

    moved, broken = team.pull_request(None, None, split), team.pull_request(None, answers([8]), split)

    assert (moved.verdict, moved.documents.uncovered, broken.findings.broke) == ("pass", [], ["q8"])
    assert not (moved.documents.out_of_date or broken.documents.out_of_date)


def test_a_page_that_no_question_covers_is_named_and_never_blocks(team, cli):
    team.start()

    result = team.pull_request(None, None, {"docs/sea birds.md": "Puffins nest on the north cliffs."})

    command = "ragas-action generate 'docs/sea birds.md' -n 3"
    assert (result.verdict, command in team.comment, command in cli("check").output) == ("pass", True, True)


def test_an_out_of_date_row_hides_no_other_break_even_where_paths_leave_out_the_documents(team):
    team.config["paths"] = ["app.py"]
    team.start()

    assert codes(team.pull_request(None, None, REWRITTEN)) == [("out_of_date", ["q3"])]
    assert team.pull_request(None, following(NEW_FACT, broken=[5]), REWRITTEN).findings.broke == ["q5"]


def test_in_a_public_repository_no_text_of_a_document_is_shown(team, project, cli):
    team.private = False
    team.start()
    secret = fact(3).replace("21 litres", "25 firkins")

    result = team.pull_request(None, following(secret), {"docs/lights.md": page(old=fact(3), new=secret)})

    assert (codes(result), "docs/lights.md" in team.comment) == ([("out_of_date", ["q3"])], True)
    assert b"firkins" not in project.stored_bytes()
    said = cli("check", env={"CI": "true"}).output
    assert ("Out of date" in said, "firkins" in said) == (True, False)


def test_shards_are_merged_with_their_marks(team, project, cli, tmp_path):
    team.start()
    after = golden([1, 2, 3, 5, 6, 7, 8, 9, 10, 11, 12])
    files = {"docs/lights.md": page(old=fact(3), new=NEW_FACT).replace(fact(4), "")}
    for shard in (1, 2):
        args = ("--shard", f"{shard}/2", "--out", tmp_path / f"part{shard}")
        team.pull_request(after, following(NEW_FACT, broken=[4]), files, args=args)
        stored = json.loads((tmp_path / f"part{shard}/result.json").read_text())
        stored["run"]["commit"] = "0" * 40  # each call made a commit of its own
        (tmp_path / f"part{shard}/result.json").write_text(json.dumps(stored))

    result = project.run(tmp_path / "part1/result.json", tmp_path / "part2/result.json", command="merge")

    assert (codes(result), result.documents.retired) == ([("out_of_date", ["q3"])], ["q4"])


def test_a_trailer_accepts_its_question_alone_until_the_merge(team):
    team.start()
    trailer = "Ragas-Accept: q3 the judge <misreads> this table"

    result = team.pull_request(None, answers([3]), trailers=[trailer])
    assert (result.verdict, "Accepted by Test" in team.comment) == ("pass", True)
    assert "the judge &#60;misreads&#62; this table" in team.comment
    assert team.pull_request(None, answers([3, 5]), trailers=[trailer]).findings.broke == ["q5"]

    team.push(trailers=[trailer])
    assert team.pull_request(None, answers([3])).findings.broke == ["q3"]


@pytest.mark.parametrize(
    ("after", "given", "files"),
    [
        (None, following(NEW_FACT), REWRITTEN),
        (WITHOUT, answers([3]), None),
        (golden(q3={"must_contain": ["whale oil"], "critical": True}), answers([3]), None),
    ],
    ids=["out of date", "removed", "checked"],
)
def test_a_trailer_accepts_any_kind_of_row(team, after, given, files):
    team.start()

    assert team.pull_request(after, given, files, trailers=["Ragas-Accept: q3 intended"]).verdict == "pass"


def test_a_trailer_accepts_a_new_row_that_fails_its_check(team):
    team.start()
    after = golden(range(1, 14), q13={"must_contain": ["whale oil"]})

    assert team.pull_request(after, trailers=["Ragas-Accept: q13 not yet"]).verdict == "pass"
    assert team.pull_request(after, trailers=["Ragas-Accept: q31 not yet"]).verdict == "fail"
    assert "does not count: no question has that id" in team.comment


def test_a_trailer_cannot_accept_a_crash_which_would_stop_every_later_baseline(team):
    team.start()
    crashing = {key: answer for key, answer in answers().items() if key != "L3x"}

    assert team.pull_request(None, crashing, trailers=["Ragas-Accept: q3 for now"]).verdict == "error"
