import ast
import sys
from pathlib import Path

import pytest

import ragas_action.target
from ragas_action.config.target import TargetSettings
from ragas_action.errors import TargetError
from ragas_action.rows import Row
from ragas_action.target import check_target
from tests.target.asked import ENV, replies, responses, rows, write_app


@pytest.fixture
def run(tmp_path):
    def run(source, asked, python="app:answer", **settings):
        write_app(tmp_path, source)
        return replies(tmp_path, asked, python=python, **settings)

    return run


@pytest.mark.parametrize(
    ("source", "response"),
    [
        ("def answer(row): return row['user_input']", "Q?"),
        ("def answer(query: dict): return query['id']", "a"),
        ("def answer(user_question): return user_question", "Q?"),
        ("def answer(query_str): return query_str", "Q?"),
        ("def answer(sample): return sample['id']", "a"),
        ("def answer(anything: str): return anything", "Q?"),
        (
            "def answer(question, locale, k=3, prompt='p'): return f'{question} {locale} {k} {prompt}'",
            "Q? de 3 p",
        ),
        ("def answer(**row): return row['locale']", "de"),
        ("def answer(user_input, **rest): return user_input", "Q?"),
    ],
)
def test_parameters_get_what_their_names_ask_for(run, source, response):
    assert responses(run(source, [Row(id="a", user_input="Q?", extra={"locale": "de"})])) == {"a": response}


def test_every_usual_return_value_is_an_answer(run):
    source = """
        from collections import namedtuple
        from dataclasses import dataclass
        from types import SimpleNamespace as Object

        @dataclass
        class Result:
            response: str
            retrieved_contexts: list

        async def later(): return "A", ["p"]

        VALUES = [
            {"answer": "A", "contexts": [Object(page_content="p")], "took": object()},
            Result("A", ["p"]),
            namedtuple("Pair", "retrieved_contexts response")(["p"], "A"),
            ("A", ["p"]),
            Object(response="A", source_nodes=[Object(text="p")]),
            {"query": "Q", "result": "A", "source_documents": [Object(page_content="p")]},
            {"input": "Q", "answer": "A", "context": [Object(page_content="p")]},
            later(),
            (["p"], "A"),
            iter(["", "A"]),
            Object(content="A"),
        ]
        def answer(id): return VALUES[int(id[1:]) - 1]
    """
    got = run(source, rows(11))
    assert responses(got) == dict.fromkeys(got, "A")
    assert [got[f"q{number}"].answer.retrieved_contexts for number in range(1, 10)] == [["p"]] * 9


def test_an_emoji_that_a_chunker_cut_in_two_does_not_cost_the_row(run):
    source = r"def answer(question): return 'Café \ud83d!', ['\ude00 one', 'two \ud83d']"
    answer = run(source, rows(1))["q1"].answer
    assert (answer.response, answer.retrieved_contexts) == ("Café \ufffd!", ["\ufffd one", "two \ufffd"])


@pytest.mark.parametrize(
    "source",
    [
        "import threading; all_here = threading.Barrier(3)\n"
        "def answer(q): print('{', end=''); os.write(1, b'x'); all_here.wait(); return q",
        "import asyncio; all_here = asyncio.Barrier(3)\nasync def answer(q): await all_here.wait(); return q",
    ],
)
def test_rows_run_at_once_whatever_the_function_prints(run, source):
    got = run(source, rows(6), concurrency=3, timeout=20)
    assert responses(got) == {row.id: row.user_input for row in rows(6)}
    assert all(reply.seconds > 0 for reply in got.values())


def test_one_at_a_time_stays_in_the_importing_thread(run):
    source = """
        import asyncio, sqlite3
        db = sqlite3.connect(":memory:")
        def answer(q): return asyncio.run(asyncio.sleep(0, db.execute("select ?", [q]).fetchone()[0]))
    """
    assert responses(run(source, rows(2), concurrency=1)) == {"q1": "Question 1?", "q2": "Question 2?"}


def test_an_exception_a_hang_and_no_value_each_cost_only_their_row(run):
    source = """
        def answer(id):
            if id == "q1": raise KeyError("private")
            if id == "q2": print("waiting for the index"); time.sleep(600)
            if id != "q3": return "A"
    """
    got = run(source, rows(5), concurrency=3, timeout=1.5)
    assert responses(got) == {"q1": None, "q2": None, "q3": None, "q4": "A", "q5": "A"}
    assert got["q1"].failure == "the function raised KeyError"
    assert 'app.py", line 4' in got["q1"].output
    assert "<string>" not in got["q1"].output
    assert "within 1.5 s" in got["q2"].failure
    assert "waiting for the index" in got["q2"].output


def test_a_failed_import_names_the_interpreter(run):
    got = run("import not_installed", rows(2))
    assert got["q2"].failure == "loading app:answer raised ModuleNotFoundError"
    assert "not_installed" in got["q2"].output
    assert str(Path(sys.executable).parent) in got["q2"].output


def test_a_file_with_its_neighbours_under_a_chosen_interpreter(tmp_path):
    (tmp_path / "my-app").mkdir()
    (tmp_path / "my-app/words.py").write_text(
        "import sys\nclass bot: say = lambda q: str(sys.flags.optimize)"
    )
    write_app(tmp_path / "my-app", "from words import bot")
    got = replies(tmp_path, rows(1), python="my-app/app.py:bot.say", interpreter=f"'{sys.executable}' -O")
    assert responses(got) == {"q1": "1"}


@pytest.mark.parametrize(
    "settings", [{"python": "gone.py:f"}, {"python": "a:f", "interpreter": "gone/python"}]
)
def test_what_is_missing_is_known_before_the_run(tmp_path, settings):
    with pytest.raises(TargetError, match=r"There is no .*gone"):
        check_target(TargetSettings(**settings), tmp_path, ENV)


def test_the_shim_keeps_to_the_syntax_of_python_3_7():
    source = Path(ragas_action.target.__file__).with_name("shim.py").read_text()
    assert "ragas_action" not in ast.dump(ast.parse(source, feature_version=(3, 7)))


def test_an_answer_with_its_latency_is_not_taken_for_one_with_a_passage(run):
    assert "not a number" in run("def answer(question): return 'A', 0.52", rows(1))["q1"].output


def test_a_pair_that_reports_a_failure_is_not_scored_as_an_empty_answer(run):
    source = """
        FAILURES = [(None, "quota"), ("", "quota"), (False, "quota"), (None, {"error": "quota"})]
        VALUES = [*FAILURES, ("Half", OSError("quota")), (None, ["p"]), ("A", "p")]
        def answer(id): return VALUES[int(id[1:]) - 1]
    """
    got = run(source, rows(7))
    assert ["quota" in got[f"q{number}"].output for number in range(1, 6)] == [True] * 5
    assert [(got[row].answer.response, got[row].answer.retrieved_contexts) for row in ("q6", "q7")] == [
        ("", ["p"]),
        ("A", ["p"]),
    ]


def test_an_interpreter_that_is_no_program_is_named(run, tmp_path):
    (tmp_path / "broken").write_bytes(b"\x00")
    (tmp_path / "broken").chmod(0o755)
    with pytest.raises(TargetError, match="cannot be started"):
        run("", rows(2), interpreter="./broken")


def test_blocks_chunks_and_a_graphs_state_are_read_as_the_response(run):
    source = """
        from types import SimpleNamespace as Object

        BLOCKS = [{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": "ha"}, "ha"]
        def chunks(): return (Object(type="AIMessageChunk", content=part) for part in ("ha", BLOCKS[:2]))
        async def in_a_loop():
            for chunk in chunks(): yield chunk
        async def later(): return in_a_loop()

        VALUES = [
            iter([{"context": [Object(page_content="p")]}, {"answer": "h"}, {"answer": "aha"}]),
            (chunks(), ["p"]),
            {"answer": Object(type="ai", content=BLOCKS), "contexts": ["p"]},
            {"answer": chunks(), "contexts": ["p"]},
            Object(type="ai", content=BLOCKS),
            BLOCKS,
            later(),
            (Object(content=part) for part in ("h", [{"type": "text", "text": "aha"}])),
            ((chunk, {"langgraph_node": "answer"}) for chunk in chunks()),
            {"messages": [Object(type="human", content="Q"), Object(type="ai", content=BLOCKS)]},
        ]
        def answer(id): return VALUES[int(id[1:]) - 1]
    """
    got = run(source, rows(10))
    assert responses(got) == dict.fromkeys(got, "haha")
    assert [got[f"q{number}"].answer.retrieved_contexts for number in range(1, 5)] == [["p"]] * 4


def test_a_generator_of_snapshots_or_of_events_and_an_enum_give_their_text(run):
    source = r"""
        import enum
        VALUES = [
            iter(["At", "At ten", "At ten."]),
            iter(['data: {"token": "At ten."}\n\n', "data: [DONE]\n\n"]),
            {"answer": enum.Enum("Time", {"TEN": "At ten."}).TEN},
        ]
        def answer(id): return VALUES[int(id[1:]) - 1]
    """
    assert list(responses(run(source, rows(3))).values()) == ["At ten."] * 3


def test_a_value_that_is_no_text_is_not_scored_as_it_prints(run):
    source = """
        async def forgotten(): return "At ten."
        def answer(id): return {"answer": [forgotten(), OSError("no"), b"At", iter([b"At"])][int(id[1:]) - 1]}
    """
    assert ["must be text" in reply.output for reply in run(source, rows(4)).values()] == [True] * 4
