from xml.etree import ElementTree

from ragas_action.report import badge_svg, trend_svg
from ragas_action.result.metrics import MetricResult
from ragas_action.result.models import Result
from tests.report import stories


def test_the_badge_puts_every_metric_on_one_scale():
    metrics = {
        "noise": MetricResult(mean=0.1, lower_is_better=True),
        "tone": MetricResult(mean=3, scale=(1, 5)),
    }
    assert "<title>ragas: 0.70</title>" in badge_svg(Result(verdict="pass", metrics=metrics))
    assert "<title>ragas: error</title>" in badge_svg(Result(verdict="error", metrics=metrics))


def test_scores_past_the_declared_scale_keep_the_badge_between_0_and_1():
    rows = [{"id": str(score), "scores": {"tone": score}} for score in (70, 90)]
    result = Result(verdict="pass", metrics={"tone": MetricResult(mean=80, scale=(0, 5))}, rows=rows)
    assert "<title>ragas: 0.89</title>" in badge_svg(result)


def test_the_trend_has_a_point_for_each_baseline_and_this_run():
    for story, points in [(stories.failing, 8), (stories.first_run, 1)]:
        lines = ElementTree.fromstring(trend_svg(story())).findall(".//{*}polyline")
        assert [len(line.get("points").split()) for line in lines] == [points] * 3
