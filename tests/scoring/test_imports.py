"""ragas takes over a second to import, so only a run that needs it may do so."""

import subprocess
import sys

from tests.evals import golden

LOADED = "print([name for name in ('numpy', 'ragas') if name in sys.modules])"


def last_line_of(program, folder):
    command = [sys.executable, "-c", f"import sys\n{program}\n{LOADED}"]
    return subprocess.run(
        command, cwd=folder, capture_output=True, text=True, check=True
    ).stdout.splitlines()[-1]


def test_metrics_with_no_judge_import_no_ragas(project):
    rows = [row | {"expect": "answer", "reference_contexts": row["retrieved_contexts"]} for row in golden()]
    project.write(None, rows, metrics=["mrr", "passage_recall", "exact_match"])

    program = "import ragas_action\nassert ragas_action.run().verdict == 'pass'"
    assert "ragas" not in last_line_of(program, project.folder)
