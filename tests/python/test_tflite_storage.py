"""Constants that are sparse, or are stored after the FlatBuffer."""

import itertools

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema

import pinnace
from agreement import BACKENDS, assert_agree, random_inputs
from cases import make_case
from tflite_files import File, options, run_litert, sparse_constant

VALUES = np.float32([[0, 0, 1, 2, 0, 0], [0, 0, 0, 3, 0, 0], [0] * 6, [4, 0, 0, 0, 0, 5]])


def failure(content, status=pinnace.Status.BAD_MODEL, **arguments):
    with pytest.raises(pinnace.Error) as caught:
        pinnace.load(content, **arguments)
    assert caught.value.status == status
    return str(caught.value)


def densified(*layout):
    file = File()
    file.output(file.apply("DENSIFY", [sparse_constant(file, VALUES, *layout)], "float32"))
    return file


def test_axes_and_blocks_may_be_stored_in_any_order_and_format():
    """LiteRT takes only dense blocks that come last."""
    for order in itertools.permutations(range(4)):
        for compressed in itertools.product([False, True], repeat=4):
            file = densified({1: 3, 0: 2}, order, compressed)
            assert_agree(pinnace.load(bytes(file)).run([]), [VALUES], f"{order} {compressed}")


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("blocks", [{}, {1: 4}])
def test_sparse_weights_go_straight_to_an_operator(backend, blocks):
    rng = np.random.default_rng(0)
    weights = np.float32(rng.normal(size=(10, 16)) * (rng.random((10, 16)) < 0.2))
    file, order = File(), range(2 + len(blocks))
    operands = [
        file.input("float32", (3, 16)),
        sparse_constant(file, weights, blocks, order, [axis == 1 for axis in order]),
        file.constant(np.ones(10, np.float32)),
    ]
    file.output(file.apply("FULLY_CONNECTED", operands, "float32", None, options("FullyConnected")))
    network = pinnace.load(bytes(file), backends=BACKENDS[backend])
    inputs = random_inputs(rng, network)
    assert_agree(network.run(inputs), run_litert(bytes(file), inputs))
    assert [node.backend == "cpu" for node in network.nodes] == [backend != "reference"]


@pytest.mark.parametrize(
    ("part", "field", "value", "cause"),
    [
        ("sparsity", "traversalOrder", [0, 0, 2], "each axis once"),
        ("sparsity", "traversalOrder", [0, 1], "each axis once"),
        ("sparsity", "blockMap", [2], "does not divide"),
        ("sparsity", "blockMap", [0, 1, 1], "more blocks than axes"),
        ("rows", "denseSize", 5, "differs from its shape"),
        ("rows", "format", 2, "unknown format"),
        ("block", "denseSize", 4, "does not divide"),
        ("block", "denseSize", 0, "does not divide"),
        ("segments", "values", [0, 1, 2], "too few segments"),
        ("segments", "values", [0, 2, 1, 2, 4], "segment lies outside"),
        ("segments", "values", [0, 1, 2, 2, 5], "segment lies outside"),
        ("indexes", "values", [1, 1, 0, 3], "index lies outside"),
        ("indexes", "values", [1, 1, 0, -1], "index lies outside"),
        ("tensor", "buffer", 0, "too few values"),
        ("tensor", "shape", [-1, 6], "open or too large"),
    ],
)
def test_inconsistent_sparsity_is_explained(part, field, value, cause):
    file = densified({1: 2}, range(3), [False, True, False])
    tensor = file.graph.tensors[0]
    rows, columns, block = tensor.sparsity.dimMetadata
    parts = {"tensor": tensor, "sparsity": tensor.sparsity, "rows": rows, "block": block}
    parts |= {"segments": columns.arraySegments, "indexes": columns.arrayIndices}
    setattr(parts[part], field, value)
    message = failure(bytes(file))
    assert message.startswith("sparse tensor 0: ")
    assert cause in message


def test_sparse_constants_expand_only_up_to_the_memory_limit():
    file = File()
    for _ in range(8):
        file.output(sparse_constant(file, VALUES, {}, range(2), [False, True]))
        file.graph.tensors[-1].shape = [4, 1 << 16]
    content, limited = bytes(file), pinnace.Status.LIMIT_EXCEEDED
    assert "limit" in failure(content, limited, memory_limit=4 << 20)
    assert pinnace.load(content, memory_limit=64 << 20).outputs[7].shape == (4, 1 << 16)


def write_with_appended_data(file, path, offset):
    """Moves every buffer and all custom options to `offset` and beyond. The gap takes no disk."""
    places = [(buffer, "data", "offset", "size") for buffer in file.model.buffers[1:]]
    large = ("customOptions", "largeCustomOptionsOffset", "largeCustomOptionsSize")
    places += [(node, *large) for node in file.graph.operators if node.customOptions]
    with path.open("wb") as writer:
        writer.seek(offset)
        for table, data, *fields in places:
            content = bytes(getattr(table, data))
            vars(table).update(zip(fields, (writer.tell(), len(content)), strict=True))
            setattr(table, data, None)
            writer.write(content + bytes(-len(content) % 16))
        writer.seek(0)
        writer.write(bytes(file))


@pytest.mark.parametrize("offset", [1 << 20, (1 << 20) + 1, (1 << 32) + 64])
@pytest.mark.parametrize("operator", ["CONV_2D", "DENSIFY", "CUSTOM:Convolution2DTransposeBias"])
def test_data_may_lie_after_the_flatbuffer(tmp_path, operator, offset):
    case = make_case(operator, "float32", 0)
    inputs = case.draw_inputs()
    expected = pinnace.load(bytes(case)).run(inputs)
    write_with_appended_data(case, tmp_path / "large.tflite", offset)
    assert_agree(pinnace.load(tmp_path / "large.tflite").run(inputs), list(expected.values()))


@pytest.mark.parametrize(("offset", "size"), [(1 << 32, 96), (16, 1 << 40), (16, (1 << 64) - 8)])
def test_appended_data_must_lie_in_the_file(offset, size):
    file = File()
    file.output(file.constant(VALUES))
    file.model.buffers[1] = schema.BufferT(offset=offset, size=size)
    assert "damaged" in failure(bytes(file))
