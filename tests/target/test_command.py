import asyncio
import json
import os
import signal
import subprocess
import sys
import time

import pytest

from ragas_action.config.target import TargetSettings
from ragas_action.errors import TargetError
from ragas_action.rows import Row
from ragas_action.target import check_target
from tests.target.asked import ENV, ends, opened, replies, responses, rows, write_app

COMMAND = "python app.py"
ANSWER = """
def answer(row, **fields):
    print(json.dumps({"id": row["id"], "response": row["user_input"], **fields}))
"""


@pytest.fixture
def run(tmp_path):
    def run(source, asked, env=None, **settings):
        write_app(tmp_path, ANSWER + source)
        return replies(tmp_path, asked, env, command=COMMAND, **settings)

    return run


@pytest.mark.parametrize("lines", ["sys.stdin", "reversed(sys.stdin.readlines())"])
def test_an_application_may_stream_or_read_everything_first(run, lines):
    asked = rows(3000)
    got = run(f"for line in {lines}: answer(json.loads(line), retrieved_contexts=['x' * 200])", asked)
    assert responses(got) == {row.id: row.user_input for row in asked}


def test_lines_may_be_megabytes_long(run):
    asked = [Row(id="long", user_input="é" * 1_000_000)]
    assert responses(run("answer(json.loads(input()))", asked)) == {"long": asked[0].user_input}


def test_the_application_gets_nothing_that_gives_the_answer_away(run):
    secret = {"reference": "r", "reference_contexts": ["r"], "rubrics": {"1": "r"}, "response": "r"}
    extra = {"locale": "de", "Ground Truth": "r", "reference_url": "r", "answer": "r", "expectedOutput": "r"}
    row = Row(id="a", user_input="Q?", tags=["t"], group="g", extra=extra, **secret)
    got = run("line = input(); answer(json.loads(line), response=line)", [row])
    sent = {"id": "a", "user_input": "Q?", "tags": ["t"], "group": "g", "locale": "de"}
    assert json.loads(got["a"].answer.response) == sent


def test_prints_and_logs_are_not_taken_for_answers(run):
    source = """
for line in sys.stdin:
    row = json.loads(line)
    print(line)
    print(json.dumps({"level": "debug", "id": row["id"], "response": "a draft"}))
    print(json.dumps({"id": row["id"], "retrieved_contexts": ["before reranking"]}))
    print(json.dumps({"id": row["id"], "error": "trying again"}))
    sys.stdout.buffer.write(b'\\xff\\xfe [1] {"broken\\n')
    print('50%\\r{"step": 1} thinking {', end="")
    answer(row, retrieved_contexts=["final"])
"""
    got = run(source, rows(2))
    assert responses(got) == {"q1": "Question 1?", "q2": "Question 2?"}
    assert got["q2"].answer.retrieved_contexts == ["final"]


def test_echoed_columns_are_neither_a_log_nor_an_answer(run):
    row = Row(id="a", user_input="Q?", extra={"level": "hard", "text": "a column"})
    got = run("line = input(); print(line); row = json.loads(line); answer(row, **row)", [row])
    assert responses(got) == {"a": "Q?"}


def test_numeric_ids_and_a_last_line_without_a_newline(run):
    source = """sys.stdout.write('{"id": 1, "response": "a"}\\n{"id": 2.0, "response": ""}')"""
    assert responses(run(source, [Row(id="1"), Row(id="2")])) == {"1": "a", "2": ""}


def test_a_retriever_needs_no_response(run):
    got = run("""print('{"id": "q1", "retrieved_contexts": ["p"]}')""", rows(1))
    assert got["q1"].answer.retrieved_contexts == ["p"]


def test_passages_that_were_logged_before_a_crash_are_no_answer(run):
    source = """for row in map(json.loads, sys.stdin):
    if row["id"] == "q2": print('{"id": "q2", "retrieved_contexts": ["p"]}'); 1 / 0
    answer(row)"""
    assert "exited with code 1" in run(source, rows(2))["q2"].failure


def test_a_crash_keeps_earlier_answers_and_shows_the_last_output(run):
    source = """for row in map(json.loads, sys.stdin):
    if row["id"] == "q2": print('x ' * 99999); raise KeyError('private')
    answer(row)"""
    got = run(source, rows(3))
    assert responses(got) == {"q1": "Question 1?", "q2": None, "q3": None}
    assert got["q2"].failure == "the application exited with code 1 before answering"
    assert "KeyError: 'private'" in got["q2"].output
    assert len(got["q2"].output) <= 4001


@pytest.mark.parametrize(
    ("line", "failure"),
    [
        ('{"response": "private"}', "an answer that has no row's id"),
        ('{"id": "q1", "result_text": "private"}', "holds no response"),
        ('{"id": "q1", "error": "private", "response": ""}', "reported an error"),
        ('{"id": "q1", "response": "a", "tool_calls": [{"private": 1}]}', "wrong shape"),
    ],
)
def test_a_wrong_answer_says_what_is_wrong_without_its_text(run, line, failure):
    reply = run(f"print({line!r})", rows(1))["q1"]
    assert failure in reply.failure
    assert "private" not in reply.failure


def test_a_hang_ends_the_application_and_its_children(run, tmp_path):
    source = """
import subprocess
open("pid", "w").write(str(subprocess.Popen(["sleep", "600"]).pid))
if (row := json.loads(input()))["id"] == "q1": answer(row)
while True: print("still here"); time.sleep(0.05)
"""
    got = run(source, rows(2), timeout=1.5)
    assert got["q1"].answer
    assert "no answer for 1.5 s" in got["q2"].failure
    assert "still here" in got["q2"].output
    assert ends((tmp_path / "pid").read_text())


def test_a_crash_is_seen_though_a_child_holds_the_output_open(run):
    got = run("import subprocess; subprocess.Popen(['sleep', '600']); sys.exit('Gone')", rows(1))["q1"]
    assert (got.failure, got.output) == ("the application exited with code 1 before answering", "Gone")


def test_neither_a_queue_of_rows_nor_a_busy_loop_causes_a_timeout(tmp_path):
    write_app(tmp_path, ANSWER + "for line in sys.stdin: time.sleep(0.1); answer(json.loads(line))")

    async def busy():
        got = []
        async with opened(tmp_path, command=COMMAND, timeout=1.5) as app:
            async for reply in app.ask(rows(17)):
                got.append(reply)
                time.sleep(1.6 if len(got) == 1 else 0)
        return got

    got = asyncio.run(busy())
    assert [reply.failure for reply in got] == [None] * 17
    assert got[0].seconds is None, "it would hold the start-up"
    assert all(reply.seconds for reply in got[1:])


def test_latency_is_the_applications_own_figure_or_unknown_when_it_works_out_of_order(run):
    got = run("a, b = map(json.loads, sys.stdin); answer(b); answer(a, seconds=7)", rows(2))
    assert (got["q1"].seconds, got["q2"].seconds) == (7, None)


@pytest.mark.parametrize("how", ["close", "cancel"])
def test_answers_come_as_they_arrive_and_stopping_kills_the_application(tmp_path, how):
    write_app(tmp_path, ANSWER + "answer(json.loads(input()), response=str(os.getpid())); time.sleep(600)")

    async def first():
        async with opened(tmp_path, command=f"{COMMAND}; true") as app:
            stream = app.ask(rows(2))
            reply = await anext(stream)
            if how == "close":
                await stream.aclose()
            else:
                with pytest.raises(TimeoutError):
                    await asyncio.wait_for(anext(stream), 0.01)
            return ends(reply.answer.response)

    assert asyncio.run(first())


def test_the_application_does_not_inherit_the_runners_tokens(run):
    token = "ghs_0123456789"
    withheld = ["GH_TOKEN", "INPUT_CONFIG", "ACTIONS_ID_TOKEN_REQUEST_URL", "GITHUB_OUTPUT", "GITHUB_ENV"]
    env = dict.fromkeys(withheld, "x") | {"GITHUB_TOKEN": token, "REMOTE": f"https://x:{token}@host"}
    kept = {"OPENAI_API_KEY": "sk-own", "GITHUB_SHA": "x"}
    got = run("answer(json.loads(input()), response=' '.join(os.environ))", rows(1), env | kept)
    assert set(got["q1"].answer.response.split()) & {*env, *kept} == set(kept)


def test_a_missing_program_is_known_before_the_run(tmp_path):
    for command in ("cd . && python app.py", "A=1 python app.py", "source x; y", "for a in b; do :; done"):
        check_target(TargetSettings(command=command), tmp_path, ENV)
    with pytest.raises(TargetError, match="no program 'pyton'"):
        check_target(TargetSettings(command="pyton app.py"), tmp_path, ENV)


@pytest.mark.parametrize(
    ("printed", "cause"),
    [
        ("answer", "not JSON on one line"),
        ("json.dumps(answer, indent=2)", "not JSON on one line"),
        ("json.dumps(answer | {'msg': 'ok'})", "`msg` marks it as a log"),
    ],
)
def test_an_answer_that_is_passed_over_is_told_why(tmp_path, printed, cause):
    write_app(tmp_path, f"answer = {{'id': 'q1', 'response': 'A'}}\nprint({printed})")
    assert cause in replies(tmp_path, rows(1), command=COMMAND)["q1"].failure


def test_a_command_may_open_its_input_by_name(run):
    assert responses(run("answer(json.loads(open('/dev/stdin').read()))", rows(1))) == {"q1": "Question 1?"}


@pytest.mark.parametrize("target", ["command: python app.py | cat", "python: app:answer"])
def test_the_application_ends_when_we_are_killed(tmp_path, target):
    source = """
        import signal
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        def answer(question):
            open("pid", "w").write(str(os.getpid()))
            time.sleep(60)
        if __name__ == "__main__": answer(input())
    """
    write_app(tmp_path, source)
    (tmp_path / "golden.jsonl").write_text('{"user_input": "Q?", "reference": "A"}')
    (tmp_path / "ragas.yml").write_text(f"dataset: golden.jsonl\nmetrics: [exact_match]\ntarget:\n  {target}")
    os.mkfifo(tmp_path / "pid")
    argv = [sys.executable, "-m", "ragas_action", "run"]
    with subprocess.Popen(argv, cwd=tmp_path, env=ENV, start_new_session=True) as run:
        pid = int((tmp_path / "pid").read_text())
        os.killpg(run.pid, signal.SIGKILL)
    assert ends(pid)
