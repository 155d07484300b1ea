import os
import shutil
import sys
from textwrap import dedent

import pytest

from tests.evals import golden, scores

ENV = {"PATH": os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"]}  # noqa: PTH120


def write(project, files):
    for name, text in files.items():
        (project.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (project.folder / name).write_text(dedent(text))


def run(project, source=None, *args, **settings):
    write(project, {"evals/checks.py": source} if source else {})
    project.write(metrics={"mine": {"python": "evals.checks:check", **settings}})
    return project.run(*args, env=ENV)


def keep_as_baseline(project):
    shutil.copy(project.folder / ".ragas/out/result.json", project.folder / "base.json")
    return "--baseline", "base.json"


@pytest.mark.parametrize("keyword", ["def", "async def"])
def test_a_function_returns_a_bool_a_number_none_or_a_score_with_its_reason(project, keyword):
    source = f"""
        {keyword} check(row):
            print("noise")
            failed = dict(score=False, reason="No source.")
            return dict(q1=True, q2=0.25, q3=None, q4=failed)[row["id"]]
    """
    result = run(project, source)

    assert scores(result, "mine") == [1, 0.25, None, 0]
    assert result.rows[2].cells["mine"].state == "not_applicable"
    assert "No source." in (project.folder / ".ragas/out/report.html").read_text()


def test_it_sees_the_golden_row_and_all_that_the_application_returned_in_one_process(project):
    source = """
        import os
        def check(row):
            return {"score": row["source"] in row["citations"], "reason": f"{row['response']} {os.getpid()}"}
    """
    write(
        project,
        {"checks.py": source, "app.py": "def answer(q): return {'response': 'Hi', 'citations': ['a']}"},
    )
    rows = [{"user_input": f"From {source}?", "source": source} for source in "abc"]
    target = {"python": "app:answer", "interpreter": sys.executable}

    result = project.write(rows=rows, target=target, metrics={"cites": {"python": "checks.py:check"}}).run()

    assert scores(result, "cites") == [1, 0, 0]
    (reason,) = {row.cells["cites"].evidence[0].reason for row in result.rows}
    assert reason.startswith("Hi ")


@pytest.mark.parametrize(
    ("body", "edited"),
    [
        ("return VALUE", "evals/checks.py"),
        ("from . import helper; return helper.value", "evals/helper.py"),
        ("import lib.deep; return lib.deep.value", "lib/deeper.py"),
        ("return importlib.import_module(f'lib.{\"deeper\"}').value", "lib/deeper.py"),
        ("return float(open('evals/data/value.txt').read())", "evals/data/value.txt"),
    ],
)
def test_an_edit_to_what_it_uses_gives_fresh_scores_and_is_not_blamed_on_the_application(
    project, body, edited
):
    files = {
        "evals/checks.py": f"import importlib\nVALUE = 0.9\ndef check(row): {body}",
        "evals/helper.py": "value = 0.9",
        "evals/data/value.txt": "0.9",
        "lib/deep.py": "from lib.deeper import value",
        "lib/deeper.py": "value = 0.9",
    }
    write(project, files)
    before = run(project)
    stamp = (project.folder / edited).stat()
    write(project, {edited: files[edited].replace("0.9", "0.1")})
    os.utime(project.folder / edited, ns=(stamp.st_atime_ns, stamp.st_mtime_ns))

    after = run(project, None, *keep_as_baseline(project))

    assert (scores(before, "mine"), scores(after, "mine")) == ([0.9] * 4, [0.1] * 4)
    assert after.verdict == "pass"
    assert not after.metrics["mine"].delta


COUNTING = """
    import os
    def check(row):
        with open("calls.txt", "a") as calls:
            calls.write("x")
        return float(os.environ.get("LEVEL", 1))
"""


def test_it_is_computed_on_every_run_and_so_is_never_stale(project, monkeypatch):
    run(project, COUNTING)
    monkeypatch.setenv("LEVEL", "0.5")

    assert scores(run(project, None, *keep_as_baseline(project)), "mine") == [0.5] * 4


def test_with_reuse_it_is_called_again_only_when_its_code_changes(project):
    run(project, COUNTING, reuse=True)
    write(project, {"evals/other.py": "", "README.md": ""})

    run(project, reuse=True)
    assert (project.folder / "calls.txt").read_text() == "x" * 4
    run(project, COUNTING + "    # edited\n", reuse=True)
    assert (project.folder / "calls.txt").read_text() == "x" * 8


@pytest.mark.parametrize(
    ("ending", "words"),
    [
        ("row['nothing']", ["KeyError: 'nothing'", 'checks.py", line 2']),
        ("os._exit(3)", ["its process exited with code 3"]),
        ("'yes'", ["returned no score"]),
        ("float('nan')", ["returned no score"]),
        ("{'passed': True}", ["returned no score"]),
        ("7", ["7, outside its scale of 0 to 5"]),
    ],
)
def test_a_failure_on_one_row_names_it_and_is_an_error_even_if_the_metric_is_only_reported(
    project, ending, words
):
    source = f"import os\ndef check(row): return {ending} if row['id'] == 'q3' else 1"

    result = run(project, source, scale=[0, 5], gate=False)

    assert (result.verdict, project.last.exit_code) == ("error", 2)
    for word in ["row q3", *words]:
        assert word in project.last.output


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("import nothing_of_this_name", "ModuleNotFoundError"),
        ("def chek(row): pass", "has no attribute 'check'"),
        ("def check(question, answer): pass", "takes one argument"),
        ("def check(row) pass", "SyntaxError"),
    ],
)
def test_a_function_that_cannot_be_loaded_fails_before_anything_is_spent(project, judge, source, words):
    write(project, {"checks.py": source})
    metrics = {"faithfulness": None, "mine": {"python": "checks:check"}}
    project.write(judge, target=project.application(golden()), metrics=metrics).run(env=ENV)

    assert project.last.exit_code == 2
    assert words in project.last.output
    assert not judge.chat_requests
    assert not (project.folder / "starts.log").exists()
