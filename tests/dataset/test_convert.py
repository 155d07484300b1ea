import json
from pathlib import Path

from tests.dataset.files import jsonl


def test_convert_prints_rows_under_ragass_names_and_says_what_it_took(cli):
    Path("a.csv").write_text("id,Frage,answer,contexts,lang\n1,Wie?,So.,a // b,de\n")
    done = cli("convert", "a.csv", "--columns", "user_input=Frage", "--passage-separator", "//")
    row = {"id": "1", "user_input": "Wie?", "response": "So.", "retrieved_contexts": ["a", "b"], "lang": "de"}
    assert (done.exit_code, done.stdout) == (0, jsonl(row))
    assert "'answer' as response" in done.stderr


def test_its_output_converts_to_itself_and_holds_no_command_for_a_runner(cli):
    question = "é ##[error]x \u2028 \x1b[31m"
    calls = [{"name": "f"}]
    Path("a.jsonl").write_text(jsonl({"input": question, "expected_tools": calls, "tags": "a,b", "n": 1.5}))
    printed = cli("convert", "a.jsonl").stdout
    assert json.loads(printed)["user_input"] == question
    assert "##[" not in printed
    Path("b.jsonl").write_text(printed)
    assert cli("convert", "b.jsonl").stdout == printed


def test_bad_input_exits_2_and_prints_no_row(cli):
    Path("a.jsonl").write_text('{"question": "a"}\n{"question"\n')
    for options, message in [
        ((), "a.jsonl, line 2"),
        (("--limit", "0"), "limit"),
        (("--columns", "x"), "FIELD=COLUMN"),
    ]:
        done = cli("convert", "a.jsonl", *options)
        assert (done.exit_code, done.stdout) == (2, "")
        assert message in done.stderr
