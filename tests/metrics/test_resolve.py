import pytest

from ragas_action.errors import ConfigError
from ragas_action.metrics.catalog import SUITES
from ragas_action.metrics.resolve import plan_metrics
from ragas_action.project import locate, project_from

DEFAULT = SUITES["ragas_rag_default"]


def resolved(metrics, judge="m"):
    project = project_from({"dataset": "g.jsonl", "judge": judge, "metrics": metrics}, locate("ragas.yml"))
    return {metric.name: metric for metric in plan_metrics(project.config)}


@pytest.mark.parametrize(
    ("written", "names"),
    [
        (None, DEFAULT),
        ("ragas_rag_full", SUITES["ragas_rag_full"]),
        ("Faithfulness, bleu", ("Faithfulness", "bleu")),
        (["ragas_rag_default", {"bleu": {"min": 0.1}}], (*DEFAULT, "bleu")),
    ],
)
def test_metrics_may_be_a_suite_a_list_or_a_map(written, names):
    assert tuple(resolved(written)) == names


@pytest.mark.parametrize("order", [1, -1])
def test_a_metrics_own_settings_win_over_its_suites(order):
    metrics = resolved([{"ragas_rag_default": {"min": 0.5}}, {"faithfulness": {"min": 0.9}}][::order])

    assert (metrics["faithfulness"].limits.min, metrics["context_recall"].limits.min) == (0.9, 0.5)


def test_tags_and_gate_are_settings_of_any_metric():
    metric = resolved({"bleu": {"tags": "billing, legal", "gate": False}})["bleu"]

    assert (metric.gate, metric.options) == (False, {})
    assert metric.applies_to(["faq", "legal"])
    assert not metric.applies_to(["faq"])


def test_the_local_metrics_and_a_python_function_need_no_judge():
    metrics = resolved({"local_faithfulness": None, "cites": {"python": "evals.checks:cites"}}, judge=None)

    assert [metric.kind.backend for metric in metrics.values()] == ["local", "python"]


@pytest.mark.parametrize(
    ("written", "words"),
    [
        ("zzz", "docs/reference.md lists"),
        ({"cites": {"python": "evals.checks"}}, "a colon"),
        ({"cites": {"python": "a:b", "type": "bleu"}}, "Remove one"),
        ({"cites": {"python": "a:b", "scael": [0, 5]}}, "'scale'"),
    ],
)
def test_a_mistake_gets_a_short_fix(written, words):
    with pytest.raises(ConfigError) as raised:
        resolved(written)

    assert words in raised.value.fix
    assert len(raised.value.fix) < 150


def test_the_local_judge_has_a_keyless_suite_and_refuses_a_metric_that_needs_a_language_model():
    assert tuple(resolved(None, judge={"provider": "local"})) == SUITES["local_rag_default"]

    with pytest.raises(ConfigError, match="Use 'local_faithfulness'"):
        resolved("faithfulness", judge={"provider": "local"})
