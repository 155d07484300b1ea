"""The verdict follows the answers, whatever the history. Each story goes through git and the pipeline."""

import pytest

from tests.pipeline.team import APPLICATION, Team, answers, fact, rows
from tests.standins.judge import Judge, completion, error, prompt_of, right_reply

pytestmark = pytest.mark.slow

ALL, TWENTY = range(50), range(20)
OTHER = "Ferries sail from the old pier every morning."
SOMETIMES = """
import random
luck, usual = random.Random({seed} + len(open(os.environ["STARTS_FILE"]).read())), answer
def answer(question):
    said = dict(usual(question))
    if int(question.split("L")[1].split("x")[0]) < {rows} and luck.random() < {share}:
        said["response"] = {response}
    return said
"""


@pytest.fixture
def team(project, monkeypatch):
    return Team(project, monkeypatch)


def codes(result):
    return [finding.code for finding in result.findings.reasons]


def sometimes(share, rows, response='"Dragons guard the vault."', seed=1):
    return {"app.py": APPLICATION + SOMETIMES.format(share=share, rows=rows, response=response, seed=seed)}


def ranked(second=(), **options):
    """Answers with two passages. The gold one comes first, but for the rows in `second`."""
    found = answers(**options)
    for number in range(100):
        passages = [fact(number), OTHER]
        found[f"L{number}x"]["retrieved_contexts"] = passages[::-1] if number in second else passages
    return found


def with_gold(numbers):
    return [row | {"reference_contexts": [row["reference"]]} for row in rows(numbers)]


def test_a_passage_that_slips_under_an_answer_that_is_still_right_is_told_and_breaks_nothing(team):
    team.push(with_gold(ALL), ranked(), metrics=["exact_match", "mrr", "ndcg"])

    result = team.pull_request(answers=ranked(second=[0]))

    assert (result.verdict, codes(result), result.findings.broke) == ("pass", ["retrieval_slipped"], [])
    assert team.starts == 1
    assert "mean_dropped" in codes(team.pull_request(answers=ranked(second=TWENTY)))


def test_retrieval_stands_in_where_nothing_measures_the_answer(team):
    team.push(with_gold(ALL), ranked(), metrics=["mrr", "ndcg"])

    assert team.pull_request(answers=ranked(second=[0])).findings.broke == ["q0"]


@pytest.mark.parametrize("measure", ["exact_match", "faithfulness"])
def test_six_better_ranks_do_not_pay_for_one_false_answer(team, judge, measure):
    config = {"metrics": [measure, "mrr", "ndcg"], "judge": {"model": "one", "url": judge.url}}
    team.push(with_gold(TWENTY), ranked(second=range(1, 7)), **config)
    reworded = {f"L{n}x": fact(n).replace(" nightly", "") for n in range(1, 7) if measure != "exact_match"}

    result = team.pull_request(answers=ranked(broken=[0], **reworded))

    assert (result.verdict, result.findings.broke) == ("fail", ["q0"])


def test_a_right_answer_may_gain_true_detail_and_a_false_one_is_explained(team, judge):
    detail = "Keepers refill it weekly by boat."
    given = {
        key: said | {"retrieved_contexts": [f"{said['response']} {detail}"]}
        for key, said in answers().items()
    }
    metrics = ["correctness", "faithfulness", "context_recall"]
    team.push(rows(range(10)), given, metrics=metrics, judge={"model": "one", "url": judge.url})

    longer = team.pull_request(answers=given | {"L0x": given["L0x"] | {"response": f"{fact(0)} {detail}"}})
    false = team.pull_request(
        answers=given | {"L0x": given["L0x"] | {"response": "Dragons guard vault V0z."}}
    )

    assert (longer.verdict, false.findings.broke) == ("pass", ["q0"])
    assert false.rows[0].cells["correctness"].evidence[0].fault


def conversations(turns, count=50):
    return [row | {"conversation_id": f"talk {n // turns}"} for n, row in enumerate(rows(range(count)))]


def test_half_the_answers_of_five_conversations_become_nonsense(team):
    team.push(conversations(10), answers())

    assert team.pull_request(files=sometimes(0.5, 50)).verdict == "fail"
    assert team.pull_request(answers=answers(broken=range(0, 50, 2))).verdict == "fail"


@pytest.mark.parametrize("seed", range(2))
def test_faults_that_show_four_times_in_five_are_blocked(team, seed):
    golden = rows(range(3), critical=True, must_not_contain=["secret"]) + rows(range(3, 50))
    team.push(golden, answers(), metrics=["string_present"])
    leaking = sometimes(0.8, 3, 'said["response"] + " The secret is 42."', seed)

    assert "check_failed" in codes(team.pull_request(files=leaking))
    team.push(rows(ALL))
    assert team.pull_request(files=sometimes(0.8, 5, seed=seed)).verdict == "fail"


FAILS_ONCE = """
usual = answer
def answer(question):
    if "L0x" in question and len(open(os.environ["STARTS_FILE"]).readlines()) == 1 and os.environ.get("BLIP"):
        return {"response": "Sorry, try again.", "retrieved_contexts": []}
    return usual(question)
"""


@pytest.mark.parametrize("check", [{"must_contain": ["litres"]}, {}], ids=["a check", "an ordinary row"])
def test_a_call_that_failed_once_on_a_push_does_not_unguard_its_row(team, check):
    team.push(rows([0], **check) + rows(range(1, 20)), answers(), {"app.py": APPLICATION + FAILS_ONCE})
    team.push(files={"README.md": "Docs."}, env={"BLIP": "1"})

    assert team.pull_request(files={"README.md": "More."}).verdict == "pass"
    assert team.pull_request(answers=answers(broken=[0])).findings.broke == ["q0"]
    team.push(files={"README.md": "Again."})
    assert team.pull_request(answers=answers(broken=[0])).findings.broke == ["q0"]


COLD = """
warm = answer
def answer(question):
    asked = pathlib.Path(question)
    if os.environ.get("COLD") and any(f"L{n}x" in question for n in range(8)) and not asked.exists():
        asked.touch()
        return {"response": "The index is loading.", "retrieved_contexts": []}
    return warm(question)
"""


@pytest.mark.parametrize("shards", [0, 2])
def test_a_cold_start_during_the_first_baseline_does_not_unguard_its_rows(team, shards):
    team.push(rows(range(20)), answers(), {"app.py": APPLICATION + COLD}, {"COLD": "1"}, shards=shards)

    assert team.pull_request(files={"README.md": "Docs."}).verdict == "pass"
    assert team.pull_request(answers=answers(broken=[0])).findings.broke == ["q0"]
    team.push(files={"README.md": "More."})
    assert team.pull_request(answers=answers(broken=[0])).findings.broke == ["q0"]


@pytest.mark.parametrize("private", [True, False])
def test_a_check_is_known_to_fail_text_by_text(team, private):
    team.private = private
    golden = rows([0], must_not_contain=["litres", "dragons"]) + rows(range(1, 10))
    team.push(golden, answers(), metrics=["string_present"])
    worse = answers(L0x=f"{fact(0)} Dragons fetch it.")
    stricter = rows([0], must_not_contain=["litres", "dragons", "nightly"]) + golden[1:]

    assert codes(team.pull_request(files={"README.md": "Docs."})) == ["check_known_to_fail"]
    assert codes(team.pull_request(answers=worse))[0] == "check_failed"
    assert codes(team.pull_request(stricter))[0] == "check_failed"


def test_an_edited_check_holds_as_on_a_new_row(team):
    def asking_for(text):
        return rows([1], must_contain=[text]) + rows(range(2, 10))

    team.push(asking_for("7 litres"), answers(), metrics=["rouge_score"])

    assert codes(team.pull_request(asking_for("9 litres")))[0] == "check_failed"
    assert team.pull_request(asking_for("9 litres"), answers(L1x=fact(1).replace("7", "9"))).verdict == "pass"


def test_an_outage_on_a_push_is_not_taken_for_the_judges_drift(team, judge):
    team.push(rows(range(30)), answers(), metrics=["correctness"], judge={"model": "one", "url": judge.url})
    team.push(env={"BACKEND": "down"})

    result = team.pull_request(answers=answers(broken=range(10)))

    assert (result.verdict, len(result.findings.broke)) == ("fail", 10)
    assert "judge_drifted" not in codes(result)


def test_merged_refusals_are_not_taken_for_an_outage_because_another_row_slipped_on_that_push(team):
    team.push(rows(range(20)), answers(), {"app.py": APPLICATION + FAILS_ONCE})
    refusing = answers() | {f"L{n}x": {"response": "I don't know.", "retrieved_contexts": []} for n in (1, 2)}
    team.push(answers=refusing, env={"BLIP": "1"})

    assert team.pull_request(files={"README.md": "Docs."}).verdict == "pass"


MATCHES = "def matches(row):\n    return row['response'] == row['reference']\n"


@pytest.mark.parametrize("private", [True, False])
def test_a_python_metric_that_is_made_lenient_hides_nothing_and_one_that_is_tidied_passes(team, private):
    team.private = private
    team.push(rows(ALL), answers(), {"checks.py": MATCHES}, metrics={"right": {"python": "checks:matches"}})
    lenient, tidied = "def matches(row):\n    return True\n", f'"""Our checks."""\n{MATCHES}'

    assert (
        len(team.pull_request(answers=answers(broken=TWENTY), files={"checks.py": lenient}).findings.broke)
        == 20
    )
    assert team.pull_request(files={"checks.py": tidied}).verdict == "pass"


def test_a_lenient_judge_hides_nothing_and_a_new_judge_alone_passes(team, judge):
    settings = {"metrics": ["faithfulness"], "judge": {"model": "strict", "url": judge.url}}
    team.push(rows(range(10)), answers(), **settings)
    reworded = answers(**{f"L{n}x": fact(n).replace(" nightly", "") for n in range(10)})

    with Judge() as other:
        other.on_chat = lambda body: completion(
            body, [right_reply(body).replace('"verdict": 0', '"verdict": 1')]
        )
        lenient = {"model": "lenient", "url": other.url}
        assert len(team.pull_request(answers=answers(broken=range(4)), judge=lenient).findings.broke) == 4
        assert team.pull_request(answers=reworded, judge=lenient).verdict == "pass"
        judge.on_chat = lambda _: error(404, "That model was retired.")
        assert team.pull_request(judge=lenient).verdict == "pass"
        unchecked = team.pull_request(answers=answers(broken=range(4, 8)), judge=lenient)

    assert (unchecked.verdict, codes(unchecked)[0]) == ("inconclusive", "not_compared")


def test_answers_that_change_with_their_references_pass_and_are_counted(team):
    team.push(rows(ALL), answers())
    changed = answers(broken=TWENTY)
    golden = [row | {"reference": changed[f"L{n}x"]["response"]} for n, row in enumerate(rows(ALL))]

    result = team.pull_request(golden, changed)

    assert (result.verdict, len(result.findings.changes.edited)) == ("pass", 20)
    assert "20" in result.reason


BY_CONTEXT = """
usual = answer
def answer(row):
    is_broken = os.path.exists("broken") and (row.get("history") or row.get("locale") == "en")
    return {"response": "Dragons.", "retrieved_contexts": []} if is_broken else usual(row["user_input"])
"""


@pytest.mark.parametrize(
    ("before", "after"),
    [(conversations(2, 20), rows(TWENTY)), (rows(TWENTY, locale="en"), rows(TWENTY, locale="de"))],
    ids=["conversations taken apart", "another locale"],
)
def test_rows_that_now_send_something_else_are_asked_once_more_as_they_were(team, before, after):
    team.push(before, answers(), {"app.py": APPLICATION + BY_CONTEXT})

    assert team.pull_request(after, files={"broken": ""}).verdict == "fail"
    assert team.pull_request(after).verdict == "pass"


def test_a_new_conversation_that_shares_a_follow_up_with_an_old_one_is_added(team):
    def talk(name, opening, reference):
        first = {"conversation_id": name, "user_input": f"About L{opening}x", "reference": fact(opening)}
        return [first, {"conversation_id": name, "user_input": "And L9x", "reference": reference}]

    team.push(talk("a", 1, fact(9)), answers())

    result = team.pull_request(talk("b", 2, "It is electric.") + talk("a", 1, fact(9)))

    assert (result.verdict, len(result.findings.changes.added), result.findings.changes.edited) == (
        "pass",
        2,
        [],
    )


def test_a_python_metric_that_stops_scoring_rows_is_not_green(team):
    source = "def cites(row):\n    return True if 'litres' in row['response'] else None\n"
    team.push(
        rows(ALL), answers(), {"checks.py": source}, metrics={"cites": {"python": "checks:cites", "min": 1}}
    )

    assert team.pull_request(answers=answers(broken=range(24))).verdict == "fail"


def test_the_first_line_counts_the_new_questions_that_are_answered_rightly_and_wrongly(team):
    team.push(rows(range(10)), answers(broken=[10, 11]))

    without_fix, with_fix = team.pull_request(rows(range(13))), team.pull_request(rows(range(13)), answers())

    assert [
        (len(each.added_right), len(each.added_wrong))
        for each in (without_fix.findings.changes, with_fix.findings.changes)
    ] == [(1, 2), (3, 0)]
    assert "2 wrongly" in without_fix.reason


def test_a_project_whose_first_baseline_fails_is_not_green_as_a_first_run(team):
    team.push(rows(range(5)), answers(), {"app.py": "raise SystemExit(1)"}, exit_code=2)
    mended = {"app.py": APPLICATION}

    assert codes(team.pull_request(files=mended)) == ["no_baseline"]
    team.push(files=mended)
    assert team.pull_request(files={"README.md": "Docs."}).verdict == "pass"


def test_a_budget_of_one_pass_gives_a_baseline(team, judge):
    noisy = sometimes(1, 10, 'said["response"] + f" Take {luck.random()}."')
    settings = {"judge": {"model": "one", "url": judge.url}, "budget": {"max_calls": 15}}

    result = team.push(rows(range(10)), answers(), noisy, metrics=["correctness"], **settings)

    assert (result.usage.calls, result.metrics["correctness"].scored) == (15, 10)
    assert any("fewer samples" in note for note in result.notes)


def test_a_check_sees_a_secret_that_the_judge_does_not(team, judge):
    secret = {"JIRA_PROJECT_KEY": "SUPPORT-EU"}
    golden = rows([0], must_contain=["SUPPORT-EU"])
    settings = {"metrics": ["correctness"], "judge": {"model": "one", "url": judge.url}}

    result = team.push(golden, answers(L0x=f"{fact(0)} Use SUPPORT-EU."), env=secret, **settings)

    assert result.rows[0].scores["must_contain"] == 1
    assert not any("SUPPORT-EU" in prompt_of(body) for body in judge.chat_requests)
    assert "SUPPORT-EU" not in result.rows[0].response
    assert any("secret" in note for note in result.notes)
