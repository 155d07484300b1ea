import asyncio
import json

import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper, save

from ragas_action.errors import JudgeError
from ragas_action.local_judge.embeddings import LocalEmbeddings
from tests.local_judge.tiny import write_tokenizer


def embedding_of_ace(folder, files):
    """The model's state for a token is its id, and the ids of "ace" are 1, 3 and 5."""
    graph = helper.make_graph(
        [helper.make_node("Gather", ["table", "input_ids"], ["states"])],
        "ids",
        [helper.make_tensor_value_info("input_ids", TensorProto.INT64, [None, None])],
        [helper.make_tensor_value_info("states", TensorProto.FLOAT, None)],
        [numpy_helper.from_array(np.arange(40, dtype=np.float32)[:, None], "table")],
    )
    save(
        helper.make_model(graph, opset_imports=[helper.make_opsetid("", 20)], ir_version=9),
        folder / "model.onnx",
    )
    write_tokenizer(folder)
    (folder / "1_Pooling").mkdir()
    for name, settings in files.items():
        (folder / name).write_text(json.dumps(settings))
    return np.frombuffer(asyncio.run(LocalEmbeddings(".", folder).vectors(["ace"]))[0], "<f4").item()


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({}, 3),
        ({"1_Pooling/config.json": {"pooling_mode": "mean"}}, 3),
        ({"1_Pooling/config.json": {"pooling_mode": "cls"}}, 1),
        ({"1_Pooling/config.json": {"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}}, 1),
        ({"sentence_bert_config.json": {"max_seq_length": 2}}, 2),
        (
            {
                "sentence_bert_config.json": {"unpad_inputs": None},
                "tokenizer_config.json": {"model_max_length": 2},
            },
            2,
        ),
    ],
)
def test_text_is_cut_and_pooled_as_old_and_new_files_say(tmp_path, files, expected):
    assert embedding_of_ace(tmp_path, files) == expected


@pytest.mark.parametrize("pooling", [{"pooling_mode": "lasttoken"}, {"pooling_mode_max_tokens": True}])
def test_another_pooling_is_refused(tmp_path, pooling):
    with pytest.raises(JudgeError, match="only cls and mean"):
        embedding_of_ace(tmp_path, {"1_Pooling/config.json": pooling})
