"""Gives model files to the C program that refuses each resource in turn while it uses them."""

import os
import subprocess

import numpy as np
import onnx
import pytest

from cases import OPERATORS, make_case
from described_files import add_buffer, metadata_bytes, port, with_zip
from onnx_files import Graph
from onnx_quantizing import dequantized_input, dequantized_weights, quantized_output
from scripts.onnx_node_tests import is_in_scope, load_cases, operators
from test_onnx_control import summing_loop
from tflite_files import File, options


def refuse_each_resource(command, folder, contents):
    """`contents` is {name: bytes}. The program prints each path before it starts on it."""
    for name, content in contents.items():
        (folder / name).write_bytes(content)
    process = subprocess.run(
        [command.parent / "tests" / "test_model_files"],
        env=os.environ | {"MODELS": "\n".join(contents)},
        cwd=folder,
        capture_output=True,
        text=True,
    )
    assert process.returncode == 0, process.stdout[-300:] + process.stderr


def test_tflite_file_with_metadata_and_a_zip(command, tmp_path):
    file = File()
    x = file.input(np.float32, (1, 3))
    y = file.apply("SOFTMAX", [x], np.float32, table=options("Softmax", beta=1))
    file.output(y)
    file.signature("classify", {"colour": x}, {"scores": y})
    add_buffer(file, "min_runtime_version", b"1.5.0")
    about = metadata_bytes([port("colour", [1, 2, 3], [2])], [port("scores", labels="names.txt")])
    add_buffer(file, "TFLITE_METADATA", about)
    content = with_zip(bytes(file), {"names.txt": "red\ngreen\nblue\n"})
    refuse_each_resource(command, tmp_path, {"described.tflite": content})


def test_onnx_file_with_properties_external_data_a_loop_and_integers(command, tmp_path):
    graph = Graph()
    image = dequantized_input(graph, ("batch", 2, 5, 5))
    convolved = graph.node("Conv", image, dequantized_weights(graph, (4, 2, 3, 3)))
    quantized_output(graph, graph.node("Relu", convolved))
    x = graph.input("float32", (2, 3))
    turns = graph.node("Cast", graph.node("ReduceMax", graph.node("Exp", x), keepdims=0), to=7)
    graph.output(*summing_loop(graph, turns, x, x))
    model = graph.model()
    model.producer_name, model.doc_string = "tests", "a model"
    onnx.helper.set_model_props(model, {"author": "nobody", "labels": "a b c d"})
    path = tmp_path / "described.onnx"
    onnx.save(model, path, save_as_external_data=True, location="weights", size_threshold=64)
    assert (tmp_path / "weights").is_file()
    refuse_each_resource(command, tmp_path, {path.name: path.read_bytes()})


@pytest.mark.slow
def test_each_tflite_operator(command, tmp_path):
    """In its first kind, and in int8 where it has that."""
    contents = {
        f"{operator}-{kind}": bytes(make_case(operator, kind, 0))
        for operator, (_, kinds) in OPERATORS.items()
        for index, kind in enumerate(kinds)
        if index == 0 or kind == "int8"
    }
    refuse_each_resource(command, tmp_path, contents)


@pytest.mark.slow
def test_each_onnx_operator(command, tmp_path):
    """In the smallest of ONNX's node tests that has it."""
    cases = [case for case in load_cases() if is_in_scope(case.model)]
    cases.sort(key=lambda case: (len(case.model.graph.node), case.name), reverse=True)
    chosen = {operator: case for case in cases for operator in operators(case.model)}
    contents = {case.name: case.model.SerializeToString() for case in chosen.values()}
    refuse_each_resource(command, tmp_path, contents)
