from pathlib import Path
from types import SimpleNamespace

import pytest
from huggingface_hub import try_to_load_from_cache

from ragas_action.action.caches import model_key, model_outputs
from ragas_action.local_judge.models import FILES, REVISIONS
from ragas_action.project import locate


def inputs(folder, settings):
    (folder / "ragas.yml").write_text(f"dataset: golden.jsonl\n{settings}")
    return SimpleNamespace(location=locate(folder), slug="ragas")


@pytest.mark.parametrize(
    ("settings", "cached"),
    [
        ("judge: {provider: local}", True),
        ("judge: gpt-4o-mini\nmetrics: {grounded: {type: local_faithfulness}}", True),
        ("metrics: [rouge]", True),
        ("judge: gpt-4o-mini", False),
        ("judge: [", False),
    ],
)
def test_models_are_restored_only_where_they_may_be_used(tmp_path, settings, cached):
    assert bool(model_outputs(inputs(tmp_path, settings), {})) is cached


def test_the_key_changes_with_each_whole_model_in_the_folders_where_hugging_face_looks(tmp_path):
    given, env = inputs(tmp_path, "judge: {provider: local}"), {"HF_HOME": str(tmp_path)}
    outputs, keys = model_outputs(given, env), [model_key(given, env)]
    for folder, (model, revision) in zip(outputs["model-path"].splitlines(), REVISIONS.items(), strict=True):
        snapshot = Path(folder, "snapshots", revision)
        snapshot.mkdir(parents=True)
        for file in FILES:
            assert model_key(given, env) == keys[-1]
            (snapshot / file).touch()
            assert try_to_load_from_cache(model, file, tmp_path / "hub", revision) == str(snapshot / file)
        keys.append(model_key(given, env))

    assert len(set(keys)) == 3
    assert all(key.startswith(outputs["model-key"]) for key in keys)
