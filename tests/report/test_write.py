import csv
import json
from itertools import product
from pathlib import Path
from typing import get_args

import pytest
from junitparser import JUnitXml

from ragas_action.config.gate import GateSettings
from ragas_action.report import REPORT_FILES, Report, write_reports
from ragas_action.report.junit import junit_xml
from ragas_action.result.io import read_result
from ragas_action.result.metrics import MetricResult, Verdict
from ragas_action.result.models import Result
from ragas_action.result.run import RunInfo, Shard
from ragas_action.rows import Message
from tests.report import stories
from tests.report.stories import decided, row


def table(result, out):
    write_reports(Report(result), out)
    with (out / "rows.csv").open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_an_error_replaces_every_file_of_the_run_before(tmp_path):
    out = tmp_path / "new" / "out"
    write_reports(Report(stories.failing()), out)
    assert read_result(out / "result.json") == stories.failing()
    write_reports(Report(stories.error()), out)
    files = {path.name: path.read_text() for path in out.iterdir()}
    assert files.keys() == set(REPORT_FILES)
    assert not [name for name, text in files.items() if "faithfulness" in text]


def test_a_result_of_the_first_release_renders(tmp_path):
    result = read_result(Path(__file__).parents[1] / "result/format1/result.json")
    write_reports(Report(result), tmp_path)
    comment = (tmp_path / "report.md").read_text()
    assert [name for name in result.metrics if f"{name} |" not in comment] == []
    assert result.rows[0].id in (tmp_path / "report.html").read_text()


def test_the_page_keeps_the_rows_that_got_better_apart_from_those_that_may_be_noise(tmp_path):
    base = stories.rows(dict.fromkeys([0, 1, 2], "generation"))
    write_reports(Report(decided(stories.rows(), base, fixed=["q1"])), tmp_path)
    page = (tmp_path / "report.html").read_text()
    assert "Got better (1)" in page
    assert "Scored better (2)" in page


def test_junit_is_red_exactly_when_the_exit_code_is_not_zero():
    verdicts, shards = get_args(Verdict), [None, Shard(index=1, count=2)]
    for verdict, own, policy, shard in product(verdicts, verdicts, ["pass", "fail"], shards):
        result = Result(
            verdict=verdict,
            metrics={"f": MetricResult(mean=0.5, verdict=own)},
            gate=GateSettings(inconclusive=policy),
            run=RunInfo(shard=shard),
        )
        report = JUnitXml.fromstring(junit_xml(Report(result)))
        red = sum(case.is_failure or case.is_error for suite in report for case in suite)
        assert red == report.failures + report.errors
        assert bool(red) == bool(result.exit_code)


def test_csv_has_each_score_beside_its_baseline(tmp_path):
    lines = table(stories.failing(), tmp_path)
    wanted = ["id", "line", "faithfulness", "faithfulness_baseline", "faithfulness_delta", "moved"]
    assert [lines[2][column] for column in wanted] == ["q2", "3", "0.5", "1.0", "-0.5", "generation"]
    assert len(lines) == 40


def test_csv_holds_all_that_a_judge_read(tmp_path):
    line, source = table(stories.failing(), tmp_path)[0], stories.failing().rows[0]
    assert json.loads(line["retrieved_contexts"]) == source.retrieved_contexts
    assert (line["response"], line["reference"]) == (source.response, source.reference)


def test_csv_keeps_extra_columns_and_conversations(tmp_path):
    asked = [Message(type="human", content="Hi")]
    (line,) = table(decided([row(0, user_input=asked, extra={"line": "red", "sum": "=1+1"})]), tmp_path)
    assert (line["line"], line["extra.line"], line["sum"]) == ("1", "red", "'=1+1")
    assert line["user_input"] == '[{"type":"human","content":"Hi"}]'


@pytest.mark.parametrize("name", ["report.md", "report.html", "junit.xml", "rows.csv"])
def test_no_file_of_an_error_shows_a_partial_score(tmp_path, name):
    partial = decided([row(0, scores={"faithfulness": 0.4321})], metrics={"faithfulness": MetricResult()})
    write_reports(Report(partial), tmp_path)
    assert "0.43" in (tmp_path / name).read_text()
    write_reports(
        Report(partial.model_copy(update={"verdict": "error", "reason": "Out of budget."})), tmp_path
    )
    assert "0.43" not in (tmp_path / name).read_text()
