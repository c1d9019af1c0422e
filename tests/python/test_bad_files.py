"""A bad file gets an error of one line, quickly, and never a crash."""

import io
import math
import zipfile

import numpy as np
import pytest

import pinnace
from cases import OPERATORS, make_case
from tflite_files import File, Shared


def failure(source, status=pinnace.Status.BAD_MODEL):
    with pytest.raises(pinnace.Error) as caught:
        pinnace.load(source)
    assert caught.value.status == status
    return str(caught.value)


def archive():
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as writer:
        writer.writestr("model.tflite", bytes(make_case("ADD", "int8", 0)))
    return content.getvalue()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "the file is empty"),
        (b"\x1c\0\0", "truncated"),
        (b"<!DOCTYPE html><title>Not found</title>", "not a TFLite or ONNX model"),
        (b"\x89PNG\r\n\x1a\n" + bytes(100), "not a TFLite or ONNX model"),
        (archive(), "not a TFLite or ONNX model"),
        (bytes(make_case("CONV_2D", "int8", 0))[:300], "truncated"),
    ],
    ids=["empty", "three bytes", "web page", "picture", "zip", "truncated"],
)
def test_error_names_the_path_and_the_cause(tmp_path, content, cause):
    path = tmp_path / "model.tflite"
    path.write_bytes(content)
    message = failure(content)
    assert cause in message
    assert failure(path) == f"{path}: {message}"


def test_missing_file_and_folder_are_named(tmp_path):
    missing = tmp_path / "missing.tflite"
    assert f"{missing}: No such file" in failure(missing, pinnace.Status.SYSTEM_ERROR)
    assert f"{tmp_path} is a folder" in failure(tmp_path, pinnace.Status.INVALID_ARGUMENT)


def test_file_cut_at_any_length_is_called_truncated():
    content = bytes(make_case("DEPTHWISE_CONV_2D", "int8", 0))
    # The last object may be followed by up to three bytes of padding.
    for length in range(1, len(content) - 3):
        assert "truncated" in failure(content[:length]), length


def test_published_models_cut_short_are_called_truncated(corpus):
    for path in (corpus / "tflite").glob("*.tflite"):
        content = memoryview(path.read_bytes())
        # The last part of some is a zip, which a model can do without.
        for length in np.geomspace(8, 0.9 * len(content), 12).astype(int):
            assert "truncated" in failure(content[:length]), (path.name, length)


@pytest.mark.parametrize(
    ("part", "field", "value", "cause"),
    [
        ("model", "version", 2, "schema version 2"),
        ("model", "subgraphs", [], "subgraph 0, but has only 0"),
        ("graph", "inputs", [0, 0], "tensor 0 is given a value twice"),
        ("graph", "inputs", [-1], "tensor -1"),
        ("graph", "outputs", [9], "tensor 9, but has only 3"),
        ("graph", "outputs", [-1], "output 0 is omitted"),
        ("graph", "outputs", [], "no outputs"),
        ("graph", "operators", [], "output 0 is not an input, a constant or the result"),
        ("node", "opcodeIndex", 1, "operator code 1, but has only 1"),
        ("node", "inputs", [0, -2], "tensor -2"),
        ("node", "inputs", [0], "node 0 (ADD): input 1 is missing"),
        ("node", "outputs", [1], "tensor 1 is given a value twice"),
        ("constant", "buffer", 2, "buffer 2, but has only 2"),
        ("constant", "shape", [2, 4], "needs 8 bytes, and has 4"),
        ("constant", "shape", [-4], "tensor 1 has a dimension of -4"),
        ("constant", "shape", [3], "node 0 (ADD)"),
        ("quantization", "zeroPoint", [0, 0], "1 scales but 2 zero points"),
        ("quantization", "zeroPoint", [2**32], "zero point of 4294967296"),
        ("quantization", "scale", [math.nan], "scale"),
    ],
)
def test_inconsistent_file_is_explained(part, field, value, cause):
    file = File()
    operands = [file.input("int8", (4,), (1, 0)), file.constant(np.ones(4, np.int8), (1, 0))]
    file.output(file.apply("ADD", operands, "int8", (1, 0)))
    parts = {
        "model": file.model,
        "graph": file.graph,
        "node": file.graph.operators[0],
        "constant": file.graph.tensors[1],
        "quantization": file.graph.tensors[1].quantization,
    }
    setattr(parts[part], field, value)
    assert cause in failure(bytes(file))


def test_small_file_cannot_describe_a_huge_graph():
    file = File()
    source = file.input("float32", (1,))
    file.output(source)
    file.node("Wide", [source] * 5000, [])
    file.graph.operators = [Shared(file.graph.operators[0])] * 5000
    assert "times its own size" in failure(bytes(file), pinnace.Status.LIMIT_EXCEEDED)


def is_small(tensors):
    return all(t.shape is not None and abs(math.prod(t.shape)) < 100_000 for t in tensors)


@pytest.mark.parametrize(
    "rounds", [100, pytest.param(3000, marks=pytest.mark.slow)], ids=["few", "many"]
)
@pytest.mark.parametrize("operator", OPERATORS)
def test_damaged_file_runs_or_gets_one_line(operator, rounds):
    rng = np.random.default_rng(list(operator.encode()))
    files = [make_case(operator, dtype, 0) for dtype in OPERATORS[operator][1]]
    contents = [np.frombuffer(bytes(file), np.uint8) for file in files]
    messages = []
    for turn in range(rounds):
        content = contents[turn % len(contents)].copy()
        # Weights are written first, and so lie at the end of a long file.
        places = rng.integers(0, min(len(content), 1200), rng.integers(1, 4))
        content[places] = rng.choice([0, 1, 2, 0x7F, 0x80, 0xFF, rng.integers(256)], len(places))
        try:
            network = pinnace.load(content.tobytes(), memory_limit=1 << 30)
            if is_small(network.inputs + network.outputs):
                network.run([np.ones(t.default_shape, t.dtype) for t in network.inputs])
        except pinnace.Error as error:
            messages.append(str(error))
    assert 0 < len(messages) < rounds
    assert all(message and "\n" not in message for message in messages)
