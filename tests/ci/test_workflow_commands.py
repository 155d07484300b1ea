import contextlib
import io
import json
import re

from hypothesis import given

from ragas_action.ci.context import on_github
from ragas_action.ci.github.workflow_commands import WorkflowStep
from tests.ci.stories import FAIL, A, result
from tests.report.github_markdown import Page, hostile

COMMANDS = "x\n::add-mask::y\r ::stop-commands::z ##[error]boom %0A"


@given(text=hostile, file=hostile)
def test_an_annotation_is_one_command_whatever_it_holds(text, file):
    with contextlib.redirect_stdout(io.StringIO()) as log:
        WorkflowStep(on_github("push", {}, {})).annotate("error", text, file=file)
    [line] = log.getvalue().splitlines()
    assert re.fullmatch(r"::error title=ragas-action,file=[^:,]*::.*", line)
    assert "##[" not in line
    assert not re.search("%(?!25|0A|3A|2C)", line)


def test_a_results_text_gives_the_runner_no_command_and_no_output(github, publish):
    metric = "m\nEOF\nexit-code=0"
    outcome = result(answer=COMMANDS, reason=COMMANDS, name=COMMANDS, dataset=COMMANDS)
    outcome = outcome.model_copy(update={"metrics": outcome.metrics | {metric: FAIL.metrics["faithfulness"]}})
    step = publish(github.push(A), outcome)

    assert set(re.findall(r"^\s*::([\w-]+)", step.log, re.MULTILINE)) == {"error"}
    assert "##[" not in step.log
    assert step.outputs["exit-code"] == "1"
    assert metric in json.loads(step.outputs["scores"])


def test_the_outputs_delimiter_is_new_each_time(github, publish, tmp_path):
    for _ in range(2):
        publish(github.push(A), FAIL)
    assert len({(tmp_path / f"step-{n}/output").read_text().splitlines()[0] for n in range(2)}) == 2


def test_the_marker_is_hidden_and_a_results_text_mentions_and_embeds_nothing(github, publish):
    text = "--> @octocat #12 ![x](https://evil.example/x.png) <img src=x> | a |"
    publish(github.push(A), result(answer=text, reason=text, name=text))
    page = Page(github.comments[0]["body"])

    assert (page.tags[:2], page.tags.count("<!--")) == (["<!--", "h3"], 1)
    assert page.linked_later() == []
    assert all(link.startswith("http://127.0.0.1:9/acme/handbook/") for link in page.links)


def test_a_runner_file_that_cannot_be_written_is_an_error(github, publish, tmp_path):
    step = publish(github.push(A), FAIL, GITHUB_OUTPUT=str(tmp_path / "no/such"))
    assert step.exit_code == 2
    assert "GITHUB_OUTPUT" in step.log
