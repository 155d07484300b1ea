"""The first line and the lists, on random runs that go through the real gate."""

import re
from random import Random

import pytest
from hypothesis import given, settings

from ragas_action.report import Report, render_comment
from ragas_action.report.view import Detail, build_view
from tests.gate.stories import app, gated, recorded
from tests.gate.test_properties import changes
from tests.report.stories import BASELINE

FIGURE = re.compile(r"\d+(?:[.,]\d+)*")


def view_of(result):
    result = result.replace(baseline=BASELINE)
    return build_view(Report(result), Detail(rows=99))


@settings(max_examples=150)
@given(changes)
def test_each_figure_of_the_first_line_is_a_tables_or_counts_a_list(change):
    view = view_of(change.gated())
    if view.error:
        return
    lines = [*view.metrics, *(part for part in view.slices if part.icon)]
    cells = [cell for each in lines for cell in (each.baseline, each.current)]
    shown = set(FIGURE.findall(" ".join([*cells, *(metric.limit for metric in view.metrics)])))
    counts = {str(len(listed.rows)) for listed in (view.worst, view.better, view.added)}

    assert set(FIGURE.findall(view.headline)) <= shown | counts
    assert re.fullmatch(r"[^;]{10,130}\.", view.headline)
    assert ". " not in view.headline
    assert not [m for m in view.metrics if m.icon in ("❌", "⚠️") and not m.change.startswith("−")]


@pytest.mark.parametrize("seed", range(15))
def test_an_unchanged_noisy_application_gets_a_few_lines_and_no_question(seed):
    luck = Random(seed)

    def score(*_):
        return luck.choice([1, 1, 1, 0.9, 0.8, 0.5, 0])

    baseline = recorded(app([score() for _ in range(50)]), answer=score)
    result = gated(app([score() for _ in range(50)]), baseline, score)
    comment = render_comment(Report(result.replace(baseline=BASELINE)))

    assert comment.startswith("### ✅ Passed: no significant drop.")
    assert "Question" not in comment
    assert len([line for line in comment.splitlines() if line]) <= 6
