"""Turns a tower's matrix products into 8-bit ones, with the care that keeps its vectors where they were.

Plain dynamic int8 drifts because a few channels and a few tokens are tens of times larger than the rest and
use up the 256 levels. So each channel is centred, part of its size is moved into the weights (SmoothQuant,
Xiao et al. 2023), the input of a narrowing layer is scaled token by token, and the first layers stay exact.
"""

import shutil
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from model.sessions import open_session

# SmoothQuant's alpha: how much of a channel's size moves into the weights.
MIGRATION = 0.4
# A product over fewer tokens is a pooling head's: cheap, and its errors do not average out.
LEAST_TOKENS = 16
RUNTIME_OPS = "com.microsoft"


@dataclass(frozen=True)
class Product:
    """`input @ weights + bias`, and for each channel of the input its mean and its usual extremes."""

    node: onnx.NodeProto
    weights: np.ndarray
    bias: np.ndarray | float
    mean: np.ndarray
    low: np.ndarray
    high: np.ndarray


class Tower:
    """An ONNX graph with its constants apart, as arrays, since protobuf holds no more than 2 GB."""

    def __init__(self, path: Path) -> None:
        model = onnx.load(path)
        self._constants = {tensor.name: numpy_helper.to_array(tensor) for tensor in model.graph.initializer}
        del model.graph.initializer[:]
        # A copy, for protobuf frees nothing while any part of the message is alive.
        self._model = onnx.ModelProto.FromString(model.SerializeToString())

    def save(self, path: Path, rounded: Sequence[Product] = (), exposed: Iterable[str] = ()) -> None:
        """With the products `rounded` in 8 bits, and the tensors `exposed` as further outputs."""
        graph, constants = self._model.graph, dict(self._constants)
        replaced = {product.node.output[0]: _in_8_bits(product, constants) for product in rounded}
        nodes = [new for node in graph.node for new in replaced.get(node.output[0], [node])]
        outputs = [*graph.output, *(onnx.ValueInfoProto(name=name) for name in exposed)]
        model = helper.make_model(
            helper.make_graph(nodes, graph.name, graph.input, outputs),
            opset_imports=[*self._model.opset_import, helper.make_opsetid(RUNTIME_OPS, 1)],
            ir_version=self._model.ir_version,
        )
        for name in sorted(constants.keys() & {name for node in nodes for name in node.input}):
            model.graph.initializer.append(numpy_helper.from_array(constants[name], name))
        (weights := path.with_suffix(".weights")).unlink(missing_ok=True)
        onnx.save(model, path, save_as_external_data=True, location=weights.name)
        # onnx lets only the owner read it.
        shutil.copymode(path, weights)

    def products(self, inputs: Sequence[np.ndarray], scratch: Path, threads: int) -> list[Product]:
        """The products worth rounding, in the order they run, with what `inputs` brought to each."""
        found = [(node, parts) for node in self._model.graph.node if (parts := self._linear(node))]
        names = sorted({node.input[0] for node, _ in found})
        if not names:
            return []
        self.save(scratch / "watched.onnx", exposed=names)
        session = open_session(scratch / "watched.onnx", threads)
        seen: dict[str, list[np.ndarray]] = {}
        for row in inputs:
            for name, values in zip(names, session.run(names, {"input": row[None]}), strict=True):
                if len(tokens := values.reshape(-1, values.shape[-1])) >= LEAST_TOKENS:
                    seen.setdefault(name, []).append(np.stack([tokens.mean(0), tokens.min(0), tokens.max(0)]))
        return [
            Product(node, *parts, *np.mean(seen[node.input[0]], axis=0))
            for node, parts in found
            if node.input[0] in seen
        ]

    def _linear(self, node: onnx.NodeProto) -> tuple[np.ndarray, np.ndarray | float] | None:
        """The weights, (inputs, outputs), and the bias of a node that is a linear layer."""
        if node.op_type not in ("MatMul", "Gemm") or not set(node.input[1:]) <= self._constants.keys():
            return None
        weights, *bias = (self._constants[name] for name in node.input[1:])
        given = {attribute.name: helper.get_attribute_value(attribute) for attribute in node.attribute}
        if weights.ndim != 2 or given.get("transA") or not given.get("alpha", 1) == given.get("beta", 1) == 1:
            return None
        return weights.T if given.get("transB") else weights, bias[0] if bias else 0.0


def rounded_weights(weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Levels in int8, and each output channel's step between levels.

    Without VNNI, x86 adds the products of rows 2i and 2i + 1 in 16 bits, and clips. Keeping the pair's sum within
    128 rules that out (255 * 128 < 2**15), for less than the whole bit that 7-bit weights would cost.
    """
    pairs = np.add.reduceat(weights, np.arange(0, len(weights), 2))
    steps = np.maximum(np.abs(weights).max(axis=0), np.abs(pairs).max(axis=0)).clip(1e-12) / 127
    return np.round(weights / steps).astype(np.int8), steps


def _in_8_bits(product: Product, constants: dict[str, np.ndarray]) -> list[onnx.NodeProto]:
    """x W + b = ((x - centre) / size) (size W) + (centre W + b). New constants are added to `constants`."""
    nodes: list[onnx.NodeProto] = []
    output = product.node.output[0]

    def op(kind: str, *inputs: str | np.ndarray, **attributes: Any) -> str:
        name = f"{output}/{len(nodes)}"
        constants.update(
            {f"{name}/{at}": part for at, part in enumerate(inputs) if not isinstance(part, str)}
        )
        names = [part if isinstance(part, str) else f"{name}/{at}" for at, part in enumerate(inputs)]
        nodes.append(helper.make_node(kind, names, [name], **attributes))
        return name

    # An MLP's second layer gets mostly zeros, which centring would spoil, and a few enormous tokens.
    narrows = product.weights.shape[0] > product.weights.shape[1]
    centre = 0 * product.mean if narrows else product.mean
    reach = np.maximum(centre - product.low, product.high - centre)
    reach = reach.clip(max(float(np.median(reach)) / 2, 1e-6))
    size = reach**MIGRATION / np.sqrt(np.square(product.weights).mean(axis=1)).clip(1e-6) ** (1 - MIGRATION)
    size /= np.median(size)
    levels, steps = rounded_weights(product.weights * size[:, None])
    bias = product.bias + centre @ product.weights
    if narrows:
        smooth = op("Mul", product.node.input[0], 1 / size)
        peaks = op("Max", op("ReduceMax", op("Abs", smooth), np.array([-1])), np.array(1e-12, np.float32))
        scaled = op("DynamicQuantizeMatMul", op("Div", smooth, peaks), levels, steps, domain=RUNTIME_OPS)
        op("Add", op("Mul", scaled, peaks), bias)
    else:
        smooth = op("Mul", op("Sub", product.node.input[0], centre), 1 / size)
        op("DynamicQuantizeMatMul", smooth, levels, steps, "", bias, domain=RUNTIME_OPS)
    nodes[-1].output[0] = output
    return nodes
