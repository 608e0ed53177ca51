import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

from model.clip.quantizing import Tower, rounded_weights
from model.sessions import open_session


def test_no_pair_of_weights_can_overflow_the_16_bits_of_a_cpu_without_vnni():
    levels, _ = rounded_weights(np.random.default_rng(0).uniform(-1, 1, (64, 500)))
    pairs = levels.astype(int).reshape(32, 2, 500)
    assert 255 * max(pairs.clip(0).sum(axis=1).max(), (-pairs).clip(0).sum(axis=1).max()) < 2**15


@pytest.mark.parametrize(
    ("outputs", "outliers"), [(128, np.s_[:, :2]), (16, np.s_[0])], ids=["channels", "token"]
)
def test_outliers_in_the_input_do_not_drown_the_rest(tmp_path, outputs, outliers):
    random = np.random.default_rng(0)
    inputs = random.normal(size=(9, 32, 64)).astype(np.float32)
    for tokens in inputs:
        tokens[outliers] += 300
    weights = random.normal(size=(64, outputs)).astype(np.float32)
    weights[:2] = 0.01
    graph = helper.make_graph(
        [helper.make_node("MatMul", ["input", "weights"], ["output"])],
        "layer",
        [helper.make_tensor_value_info("input", onnx.TensorProto.FLOAT, (1, 32, 64))],
        [onnx.ValueInfoProto(name="output")],
        [numpy_helper.from_array(weights, "weights")],
    )
    path = tmp_path / "layer.onnx"
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 20)], ir_version=10), path)
    tower = Tower(path)
    tower.save(path, tower.products(inputs[1:], tmp_path, 1))
    got, expected = open_session(path, 1).run(None, {"input": inputs[:1]})[0][0, 1:], inputs[0, 1:] @ weights
    assert 0.001 < np.linalg.norm(got - expected) / np.linalg.norm(expected) < 0.03
