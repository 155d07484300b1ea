import json
import subprocess
import sys

import pytest

from ragas_action.dataset import table
from tests.dataset.files import jsonl, load, load_rows, pairs, refusal

ROWS = [{"question": "Why?", "ground_truth": "Because."}, {"question": "How?", "ground_truth": "So."}]
COLUMNS = {"question": ["Why?", "How?"], "ground_truth": ["Because.", "So."]}
PAIRS = [("Why?", "Because."), ("How?", "So.")]


@pytest.mark.parametrize(
    "data",
    [
        ROWS,
        COLUMNS,
        {"version": 2, "prompt": "Be brief.", "authors": [{"name": "x"}], "results": ROWS},
        {"questions": ROWS},
        {"eval": {"train": COLUMNS}},
        {"a": ROWS[0], "b": ROWS[1]},
        {name: dict(enumerate(values)) for name, values in COLUMNS.items()},
        {"columns": list(COLUMNS), "index": [0, 1], "data": PAIRS},
        [{"conversation_id": "c", "turns": ROWS}],
    ],
)
@pytest.mark.parametrize("name", ["set.json", "set.YAML"])
def test_rows_are_found_in_every_usual_shape(name, data):
    assert pairs(load(name, json.dumps(data, indent=1))) == PAIRS


def test_lines_in_a_json_file_and_one_row_alone_are_read():
    assert pairs(load("set.json", jsonl(*ROWS))) == PAIRS
    assert pairs(load_rows(ROWS[0] | {"related": [ROWS[1]]})) == PAIRS[:1]


@pytest.mark.parametrize(
    ("name", "text", "lines"),
    [
        ("a.jsonl", '\ufeff\r\n{"question": "a\u2028b"}\r\n{}\r\n\r\n{"question": "c"}', [2, 5]),
        (
            "a.json",
            '{"n": "]",\n "rows": [\n  {"question": "[{",\n   "x": [1]},\n  {"question": "b"}]}',
            [3, 5],
        ),
        ("a.yml", "# set\n- turns:\n  - query: a\n\n  - query: b\n", [3, 5]),
        ("a.csv", 'Title\n\nquestion,x\n"a\nb",1\n,\nc,2\n', [4, 7]),
    ],
)
def test_a_row_knows_the_line_on_which_it_starts(name, text, lines):
    assert [row.line for row in load(name, text).rows] == lines


def test_nested_turns_share_their_conversations_group_and_columns():
    rows = load_rows({"id": "c1", "tag": "billing", "turns": ROWS}, {"id": "c2", "turns": ROWS[:1]}).rows
    assert [(row.group, row.tags) for row in rows] == [("c1", ["billing"]), ("c1", ["billing"]), ("c2", [])]


def test_several_lists_of_rows_need_a_split():
    text = json.dumps({"train": ROWS[:1], "test": ROWS[1:]})
    assert "dataset.split to one of 'train', 'test'" in refusal(load, "a.json", text)
    assert pairs(load("a.json", split="test")) == PAIRS[1:]


def test_what_looks_like_a_number_or_a_null_stays_as_typed():
    typed = ["007", "no", "1.10", "NA", "2024-01-02"]
    in_yaml = "".join(f"- question: q\n  reference: {text}\n" for text in typed)
    in_csv = "question,reference\n" + "".join(f"q,{text}\n" for text in [*typed, "null"])
    assert [row.reference for row in load("a.yml", in_yaml).rows] == typed
    assert [row.reference for row in load("a.csv", in_csv).rows] == [*typed, "null"]
    assert pairs(load("a.jsonl", '{"question": 0, "reference": 1.10}')) == [("0", "1.10")]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        (
            "a.jsonl",
            '{"question": "a"}\n{"question": "b"\n{"question": "c"}',
            "a.jsonl, line 2: This is not valid",
        ),
        (
            "a.jsonl",
            '{"question": "a"}\n{"question": "b\n{"question": "c"}',
            "a.jsonl, line 2: This is not valid",
        ),
        ("a.jsonl", '{"question": "a"}\n\n{"question": "b", "x": [\n{"question": "c"}\n', "a.jsonl, line 3:"),
        ("a.jsonl", '{"question": "a"}\n"b"', "line 2: This row is not an object"),
        ("a.jsonl", '{"question": "a", "question": "b"}', "'question' appears twice"),
        ("a.json", '[\n{"question": "a"},\n]', "a.json, line "),
        ("a.json", json.dumps({"question": ["a", "b"], "reference": ["c"]}), "'reference' has 1"),
        ("a.jsonl", "\n", "The dataset is empty"),
        ("a.json", '{"results": []}', "The dataset is empty"),
        ("a.yml", "# nothing", "The dataset is empty"),
        ("a.csv", "question,reference\n", "The dataset is empty"),
        ("a.csv", "question\ncafé".encode("cp1252"), "set dataset.encoding"),
        ("a.xls", "x", "ends in one of .jsonl"),
        ("a.xlsx", "question", "not a readable Excel workbook"),
        ("a.parquet", "question", "not a readable Parquet file"),
        ("a.parquet", "version https://git-lfs.github.com/spec/v1\n", "lfs: true"),
        ("a.jsonl", None, "a.jsonl: There is no such file."),
    ],
)
def test_a_broken_file_is_refused_with_its_cause(name, content, message):
    assert message in refusal(load, name, content)


def test_another_encoding_is_read_once_it_is_named():
    assert load("a.csv", "question\ncafé".encode("utf-16"), encoding="utf-16").rows[0].user_input == "café"


def test_input_past_a_limit_is_refused(tmp_path):
    with (tmp_path / "big.jsonl").open("wb") as file:
        file.truncate(table.MAX_FILE_BYTES + 1)
    assert "limit of 256 MiB" in refusal(load, "big.jsonl")
    long = "x" * (table.MAX_TEXT + 1)
    assert "line 1: A cell is past the limit" in refusal(load_rows, {"question": long})
    assert "line 2: A cell is past the limit" in refusal(load, "a.csv", f"question\n{long}")
    for depth in (70, 100_000):
        assert "limit of 64 levels" in refusal(load, "a.json", '{"x": ' + "[" * depth + "]" * depth + "}")
    assert "limit of 64 levels" in refusal(load_rows, {"question": "q", "contexts": "['a', " + "[" * 5000})
    assert "1,000 columns" in refusal(load_rows, *({"question": "q", f"c{n}": 1} for n in range(1001)))
    bomb = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))
    assert "aliases expand past the limit" in refusal(load, "a.yml", bomb)


def test_text_formats_load_without_the_heavy_libraries():
    load("a.csv", "question\nWhy?")
    load("a.yml", "- question: Why?")
    load("a.json", json.dumps(ROWS))
    script = """
import sys
from ragas_action.cli import main
for name in ("a.csv", "a.yml", "a.json"):
    main(["convert", name], standalone_mode=False)
print(sorted({"pandas", "pyarrow", "numpy", "openpyxl", "ragas", "datasets"} & set(sys.modules)))
"""
    printed = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stdout
    assert printed.count("Why?") == 3
    assert printed.endswith("[]\n")
