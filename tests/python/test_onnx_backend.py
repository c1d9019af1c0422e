"""ONNX's standard backend interface, and bfloat16 at the command."""

import subprocess

import numpy as np
import onnx
import pytest

import pinnace
from onnx_files import Graph
from pinnace import onnx_backend

BFLOAT16 = onnx.helper.tensor_dtype_to_np_dtype(onnx.TensorProto.BFLOAT16)


def negation(dtype):
    graph = Graph()
    graph.output(graph.node("Neg", graph.input(dtype, (3,), "x")))
    return onnx.shape_inference.infer_shapes(graph.model())


@pytest.mark.parametrize("dtype", [np.float32, np.float16, BFLOAT16, np.int64])
@pytest.mark.parametrize("form", ["array", "list", "dict"])
def test_inputs_may_be_an_array_a_list_or_a_dict(dtype, form):
    model = negation(dtype)
    x = np.array([1, -2, 3], dtype)
    outputs = onnx_backend.prepare(model).run({"array": x, "list": [x], "dict": {"x": x}}[form])
    assert outputs[0] is outputs[model.graph.output[0].name]
    assert (outputs[0].dtype, outputs[0].tolist()) == (dtype, [-1, 2, -3])


def test_node_runs_alone_with_an_input_left_out():
    node = onnx.helper.make_node("Clip", ["x", "", "high"], ["y"])
    (result,) = onnx_backend.run_node(node, [np.float32([-5, 5]), np.float32(2)])
    assert result.tolist() == [-5, 2]


def test_only_the_device_cpu_is_supported():
    assert onnx_backend.supports_device("CPU:0")
    assert not onnx_backend.supports_device("CUDA")
    with pytest.raises(ValueError, match="CUDA"):
        onnx_backend.prepare(negation("float32"), "CUDA")


def test_options_reach_load():
    with pytest.raises(pinnace.Error, match="absent"):
        onnx_backend.prepare(negation("float32"), backends="absent")


def test_command_takes_bfloat16_as_bits_and_shows_it_as_numbers(command, tmp_path):
    onnx.save(negation(BFLOAT16), tmp_path / "model.onnx")
    x = np.array([1, -2.5, 3], BFLOAT16)
    np.save(tmp_path / "x.npy", x.view(np.uint16))
    arguments = [command, "run", "model.onnx", "--input", "x.npy", "--output-dir", "out"]
    text = subprocess.check_output(arguments, cwd=tmp_path, text=True)
    assert "bfloat16[3], minimum -3, mean -0.5, maximum 2.5" in text
    (written,) = (tmp_path / "out").iterdir()
    assert np.load(written).view(BFLOAT16).tolist() == [-1, 2.5, -3]
