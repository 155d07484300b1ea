import subprocess
import sys

from ragas_action.report import Report, print_summary, write_reports
from ragas_action.result.findings import Changes
from tests.report import stories


def test_an_error_goes_to_standard_error_whole(capsys):
    print_summary(Report(stories.error()))
    out, err = capsys.readouterr()
    assert out == ""
    assert "ragas.yml:6: The application exited with code 1" in err
    assert "Run `python app/answer.py` by hand" in err
    assert "  | KeyError: 'index'" in err


def test_a_first_run_shows_its_lowest_rows_and_the_way_to_the_page(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    print_summary(Report(stories.first_run()), tmp_path / "my out/report.html")
    out = capsys.readouterr().out
    assert (
        "Lowest scores.\n  q1 (unsupported) How long is the warranty on a tent?\n    context_recall 0.00."
        in out
    )
    assert "ragas-action show --out 'my out' q1\n" in out
    assert "ragas-action baseline" in out
    assert out.endswith("Report: my out/report.html\n")
    print_summary(Report(stories.first_run()), recording=True)
    assert "ragas-action baseline" not in capsys.readouterr().out


def test_commands_work_from_the_folder_in_which_they_are_printed(capsys, tmp_path, monkeypatch):
    (tmp_path / ".git").mkdir()
    (tmp_path / "app").mkdir()
    (tmp_path / "app/ragas.yml").touch()
    monkeypatch.chdir(tmp_path / "app")
    result = stories.changed(stories.failing(), run=stories.changed(stories.RUN, config="app/ragas.yml"))
    print_summary(Report(result), tmp_path / "app/.ragas/out/report.html")
    assert "row: ragas-action show q0\nRun it again: ragas-action run --id q0\n" in capsys.readouterr().out


def test_a_terminal_gets_a_table_in_which_markup_stays_text(capsys, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setenv("COLUMNS", "100")
    result = stories.failing()
    print_summary(
        Report(result.model_copy(update={"metrics": {"[red]:tada:": result.metrics["faithfulness"]}}))
    )
    out = capsys.readouterr().out
    assert "────" in out
    assert "[red]:tada:" in out


def test_a_new_row_with_no_score_has_only_its_question(capsys):
    head = [stories.row(0), stories.row(1, scores={})]
    print_summary(Report(stories.decided(head, head[:1], changes=Changes(added=["q1"]))))
    assert "1 question added.\n  q1 How long is the warranty on a tent?\n\n" in capsys.readouterr().out


def test_a_log_and_the_files_need_no_slow_import(tmp_path):
    write_reports(Report(stories.failing()), tmp_path)
    program = """
import sys, pathlib
from ragas_action import report
from ragas_action.result.io import read_result
result = read_result(pathlib.Path("result.json"))
report.write_reports(report.Report(result), pathlib.Path("again"))
report.print_summary(report.Report(result))
sys.exit(", ".join({"rich", "pandas", "numpy", "ragas"} & sys.modules.keys()) or None)
"""
    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.startswith("Blocked: 8 answers")
