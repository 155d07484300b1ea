"""A DeBERTa-v3 classifier on ONNX Runtime, built in memory from its safetensors, so torch is not needed.

Not every model has an ONNX export, and numpy takes twice as long for this one.

It computes in float32, one text at a time. Integer weights would be faster, but their rounding differs
between processors and with the batch, and a score that moves with the runner looks like a regression.
"""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from onnx import ModelProto, TensorProto, helper, numpy_helper
from safetensors import safe_open

Floats = NDArray[np.float32]

_ARCHITECTURE = {
    "model_type": "deberta-v2",
    "hidden_act": "gelu",
    "pooler_hidden_act": "gelu",
    "relative_attention": True,
    "pos_att_type": ["c2p", "p2c"],
    "max_relative_positions": -1,
    "share_att_key": True,
    "norm_rel_ebd": "layer_norm",
    "position_biased_input": False,
    "type_vocab_size": 0,
    "conv_kernel_size": 0,
}
"""The settings that the graph is written for."""
_MAY_BE_UNSET = ("hidden_act", "pooler_hidden_act", "max_relative_positions", "conv_kernel_size")
"""Those for which transformers has that value as its default."""
_ATTENTION_TERMS = 3
_WORDS = "deberta.embeddings.word_embeddings.weight"


class Deberta:
    def __init__(self, weights: Path, config: Mapping[str, Any]) -> None:
        _check_architecture(config)
        self._buckets = _buckets(config["position_buckets"], config["max_position_embeddings"])
        with safe_open(weights, "np") as tensors:
            self._words = tensors.get_tensor(_WORDS)
            graph = _Graph(tensors, config)
            model = graph.classifier()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # a text for each core is faster than all cores on one text
        options.enable_mem_pattern = False  # it keeps a plan for every length of text
        values = [onnxruntime.OrtValue.ortvalue_from_numpy(array) for array in graph.weights.values()]
        options.add_external_initializers(list(graph.weights), values)
        onnxruntime.disable_telemetry_events()
        self._session = onnxruntime.InferenceSession(
            model.SerializeToString(), options, providers=["CPUExecutionProvider"]
        )

    def probabilities(self, tokens: Sequence[int]) -> list[float]:
        """One for each label. Several threads may call this at once."""
        places = np.arange(len(tokens))
        buckets = self._buckets[places[:, None] - places[None, :]]
        feed = {
            "words": self._words[list(tokens)].astype(np.float32),
            "buckets": buckets - buckets.min(),
            "first_bucket": np.array([buckets.min()]),
            "end_bucket": np.array([buckets.max() + 1]),
        }
        return [float(value) for value in self._session.run(None, feed)[0][0]]


def _check_architecture(config: Mapping[str, Any]) -> None:
    """Raises for a model that the graph would load and then compute wrongly."""
    settings = {key: _ARCHITECTURE[key] for key in _MAY_BE_UNSET} | dict(config)
    terms = config.get("pos_att_type") or []
    settings["pos_att_type"] = sorted(terms.split("|") if isinstance(terms, str) else terms)
    for key, value in _ARCHITECTURE.items():
        if settings.get(key) != value:
            raise ValueError(f"it is not a DeBERTa-v3 model: its {key} is {settings.get(key)}, not {value}")


def _buckets(count: int, longest: int) -> NDArray[np.int64]:
    """The position table's row for each distance between two tokens. Negative ones index from the end.

    Near tokens have a row each, and far ones share rows on a logarithmic scale.
    """
    distance = np.concatenate([np.arange(longest), np.arange(-longest, 0)])
    near, size = count // 2, np.abs(distance)
    far = np.ceil(np.log(np.maximum(size, near) / near) / math.log((longest - 1) / near) * (near - 1)) + near
    rows: NDArray[np.int64] = np.where(size <= near, distance, np.sign(distance) * far).astype(np.int64)
    return np.clip(rows + count, 0, 2 * count - 1)


class _Graph:
    """Writes the network as ONNX nodes. Each method returns the name of its output."""

    def __init__(self, tensors: Any, config: Mapping[str, Any]) -> None:
        self.weights: dict[str, Floats] = {}
        self._tensors = tensors
        self._layers = config["num_hidden_layers"]
        self._width = config["hidden_size"]
        self._heads = config["num_attention_heads"]
        self._epsilon = config["layer_norm_eps"]
        self._nodes: list[Any] = []
        self._constants: list[TensorProto] = []

    def classifier(self) -> ModelProto:
        states = self._norm("words", "deberta.embeddings.LayerNorm")
        table = self._weight(self._read("deberta.encoder.rel_embeddings.weight"))
        positions = self._norm(table, "deberta.encoder.LayerNorm")
        for number in range(self._layers):
            layer = f"deberta.encoder.layer.{number}"
            attended = self._attention(states, positions, f"{layer}.attention.self")
            if number == self._layers - 1:  # the classifier reads the first token alone
                states, attended = (self._op("Gather", name, self._ints(0)) for name in (states, attended))
            states = self._residual(attended, states, f"{layer}.attention.output")
            wide = self._op("Gelu", self._dense(states, f"{layer}.intermediate.dense"))
            states = self._residual(wide, states, f"{layer}.output")
        pooled = self._op("Gelu", self._dense(states, "pooler.dense"))
        output = self._op("Softmax", self._dense(pooled, "classifier"))

        declare = helper.make_tensor_value_info
        inputs = [
            declare("words", TensorProto.FLOAT, ["tokens", self._width]),
            declare("buckets", TensorProto.INT64, ["tokens", "tokens"]),
            declare("first_bucket", TensorProto.INT64, [1]),
            declare("end_bucket", TensorProto.INT64, [1]),
        ]
        outputs = [declare(output, TensorProto.FLOAT, None)]
        graph = helper.make_graph(self._nodes, "deberta", inputs, outputs, self._constants)
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 20)], ir_version=9)

    def _attention(self, states: str, positions: str, name: str) -> str:
        """Disentangled attention: content to content, content to position, and position to content."""
        query, key, value = (
            self._split(self._dense(states, f"{name}.{part}_proj")) for part in ("query", "key", "value")
        )
        scores = self._op("MatMul", query, self._flip(key))
        buckets = self._op("Expand", "buckets", self._op("Shape", scores))
        by_query = self._op("MatMul", query, self._flip(self._in_reach(positions, f"{name}.key_proj")))
        by_key = self._op("MatMul", self._in_reach(positions, f"{name}.query_proj"), self._flip(key))
        scores = self._op("Add", scores, self._op("GatherElements", by_query, buckets, axis=2))
        scores = self._op("Add", scores, self._op("GatherElements", by_key, buckets, axis=1))
        scale = self._constant(np.array((_ATTENTION_TERMS * self._width / self._heads) ** -0.5, np.float32))
        mixed = self._op("MatMul", self._op("Softmax", self._op("Mul", scores, scale)), value)
        return self._op("Reshape", self._op("Transpose", mixed, perm=[1, 0, 2]), self._ints(-1, self._width))

    def _in_reach(self, positions: str, projection: str) -> str:
        """The rows of the position table that this text uses. The runtime projects the table once."""
        projected = self._split(self._dense(positions, projection))
        return self._op("Slice", projected, "first_bucket", "end_bucket", self._ints(1))

    def _split(self, states: str) -> str:
        by_head = self._op("Reshape", states, self._ints(0, self._heads, -1))
        return self._op("Transpose", by_head, perm=[1, 0, 2])

    def _flip(self, by_head: str) -> str:
        return self._op("Transpose", by_head, perm=[0, 2, 1])

    def _residual(self, states: str, earlier: str, name: str) -> str:
        return self._norm(self._op("Add", self._dense(states, f"{name}.dense"), earlier), f"{name}.LayerNorm")

    def _dense(self, states: str, name: str) -> str:
        weight, bias = self._weight(self._read(f"{name}.weight")), self._constant(self._read(f"{name}.bias"))
        return self._op("Gemm", states, weight, bias, transB=1)

    def _norm(self, states: str, name: str) -> str:
        scale, bias = (self._constant(self._read(f"{name}.{part}")) for part in ("weight", "bias"))
        return self._op("LayerNormalization", states, scale, bias, epsilon=self._epsilon)

    def _op(self, kind: str, *inputs: str, **attributes: Any) -> str:
        output = f"{kind}{len(self._nodes)}"
        self._nodes.append(helper.make_node(kind, inputs, [output], **attributes))
        return output

    def _read(self, name: str) -> Floats:
        return np.asarray(self._tensors.get_tensor(name), np.float32)

    def _ints(self, *values: int) -> str:
        return self._constant(np.array(values, np.int64))

    def _constant(self, array: NDArray[Any]) -> str:
        self._constants.append(numpy_helper.from_array(array, f"constant{len(self._constants)}"))
        return self._constants[-1].name

    def _weight(self, array: Floats) -> str:
        """A large constant. It goes to the runtime beside the graph, which saves two copies of it."""
        name = f"weight{len(self.weights)}"
        self.weights[name] = array
        tensor = TensorProto(name=name, data_type=TensorProto.FLOAT, dims=array.shape)
        tensor.data_location = TensorProto.EXTERNAL
        tensor.external_data.add(key="location", value=name)
        self._constants.append(tensor)
        return name
