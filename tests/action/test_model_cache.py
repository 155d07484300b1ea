from pathlib import Path

import pytest
from huggingface_hub import try_to_load_from_cache

from ragas_action.action.model_cache import model_outputs
from ragas_action.local_judge.download import FILES, MODEL, REVISION
from ragas_action.project import locate


def outputs(folder, settings, **env):
    (folder / "ragas.yml").write_text(f"dataset: golden.jsonl\n{settings}")
    return model_outputs(locate(folder), env)


@pytest.mark.parametrize(
    ("settings", "cached"),
    [
        ("judge: {provider: local}", True),
        ("judge: gpt-4o-mini\nmetrics: {grounded: {type: local_faithfulness}}", True),
        ("judge: {provider: local, model: models/own}", False),
        ("judge: gpt-4o-mini", False),
        ("judge: [", False),
    ],
)
def test_the_model_is_cached_only_where_it_is_used(tmp_path, settings, cached):
    assert bool(outputs(tmp_path, settings)) is cached


def test_the_folder_is_the_one_in_which_hugging_face_looks(tmp_path):
    found = outputs(tmp_path, "judge: {provider: local}", HF_HOME=str(tmp_path))
    weights = Path(found["model-weights"])
    weights.parent.mkdir(parents=True)
    weights.touch()
    assert try_to_load_from_cache(MODEL, FILES[-1], tmp_path / "hub", REVISION) == str(weights)
    assert weights.is_relative_to(found["model-path"])
