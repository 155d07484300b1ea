import json
from pathlib import Path

import jsonschema
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from ragas_action.config.settings import Config
from ragas_action.errors import ConfigError
from ragas_action.metrics.schema import config_schema
from ragas_action.project import load_project, locate, project_from

TOP = Path(__file__).parents[2]
START = "dataset: golden.jsonl\njudge:\n  model: m\n"
BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 40))


def load(tmp_path, text):
    (tmp_path / "ragas.yml").write_text(text)
    return load_project(locate(tmp_path)).config


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("datset: golden.jsonl\n", 1, ["Unknown key 'datset'", "Did you mean 'dataset'?"]),
        (START + "  temprature: 0\n", 4, ["in `judge`", "'temperature'"]),
        (START + "  base_url: http://127.0.0.1:9\n", 4, ["Did you mean 'url'?"]),
        (START + "  timeout: soon\n", 4, ["`judge.timeout`", "number"]),
        (
            START + "metrics:\n  - faithfulness\n  - context_recal\n",
            6,
            ["Unknown metric", "'context_recall'"],
        ),
        (START + "metrics:\n  faithfulness:\n    mni: 0.8\n", 6, ["Unknown key 'mni'", "'min'"]),
        (START + "metrics:\n  faithfulness: 0.8\n", 5, ["must be a map", "min"]),
        (START + "metrics:\n  faithfulness: {min: 80}\n", 5, ["outside", "percentage"]),
        (START + "metrics:\n  faithfulness: {min: .nan}\n", 5, ["finite"]),
        (START + "metrics:\n  noise_sensitivity: {min: 0.2}\n", 5, ["Lower is better", "`max`"]),
        (START + "metrics:\n  factual_correctness: {mode: f2}\n", 5, ["`mode`", "'f1'"]),
        (START + "metrics:\n  polite: {type: aspect_critic}\n", 5, ["needs `definition`"]),
        (START + "metrics:\n  faithfulness: {min: 0.9}\n  faithfulness:\n", 6, ["appears twice"]),
        (START + "metrics: [{faithfulness: {min: 0.9}}, faithfulness]\n", 4, ["given twice"]),
        (START + "metrics: []\n", 4, ["at least 1"]),
        (START + "  provider: anthropic\n", 1, ["needs embeddings", "provider: local"]),
        ("dataset: golden.jsonl\n", 1, ["needs a judge"]),
        ("judge: m\n", 1, ["`dataset` is missing"]),
        (START + "\tmodel: n\n", 4, ["spaces"]),
        (START + "paths: " + "[" * 100, 4, ["limit of 64"]),
        (BOMB, 19, ["aliases expand"]),
    ],
    ids=lambda value: value[0] if isinstance(value, list) else "",
)
def test_a_mistake_is_named_with_its_line_and_its_fix(tmp_path, text, line, words):
    with pytest.raises(ConfigError) as raised:
        load(tmp_path, text)

    assert raised.value.where == f"ragas.yml, line {line}"
    assert all(word in str(raised.value) for word in words), raised.value


@pytest.mark.parametrize("key", ["api_key", "api_key_env"])
def test_a_key_pasted_into_the_file_is_refused_and_not_repeated(tmp_path, key):
    with pytest.raises(ConfigError, match="environment variable") as raised:
        load(tmp_path, f"{START}  {key}: sk-live-abcdef123456\n")

    assert "sk-live" not in str(raised.value)


def test_a_file_saved_on_windows_with_choices_in_any_case_reads_the_same(tmp_path):
    clean = load(tmp_path, START + "  provider: azure\n")
    (tmp_path / "ragas.yml").write_bytes(
        (START + "  provider: Azure\n").replace("\n", "\r\n").encode("utf-16")
    )

    assert load_project(locate(tmp_path)).config == clean


keys = st.sampled_from(
    [*Config.model_fields, "model", "path", "min", "type", "faithfulness", "command", "url", 1]
)
values = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | keys | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=3),
    max_leaves=8,
)


@given(st.sampled_from(list(Config.model_fields)), values)
def test_any_value_gives_a_config_or_an_error_that_says_where(section, value):
    try:
        project = project_from({"dataset": "g.jsonl", "judge": "m", section: value}, locate("ragas.yml"))
    except ConfigError as error:
        assert error.where
        assert error.fix
    else:
        assert project.config.metrics


def test_the_published_schema_is_current_and_agrees_with_the_loader():
    schema = json.loads((TOP / "docs/ragas.schema.json").read_text())
    assert schema == config_schema()

    for example in TOP.glob("examples/*/ragas*.yml"):
        jsonschema.validate(yaml.safe_load(example.read_text()), schema)
    own = {"polite": {"type": "aspect_critic", "definition": "?"}, "cites": {"python": "checks:cites"}}
    jsonschema.validate({"dataset": "g", "documents": "docs/", "metrics": own}, schema)
    for wrong in ({"datset": "g"}, {"dataset": "g", "metrics": {"faithfulness": {"mni": 1}}}):
        with pytest.raises(jsonschema.ValidationError):
            jsonschema.validate(wrong, schema)
