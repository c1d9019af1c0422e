"""Unusual and wrong ways in which files describe the operators in cases/weighted.py."""

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema

import pinnace
from agreement import BACKENDS, assert_agree, check_file, random_values
from cases.case import NONE, RELU, VALID
from cases.weighted_files import layer, ones, run, transposed, window
from tflite_files import File, LiteRT, options, run_litert


@pytest.fixture(params=BACKENDS)
def backend(request):
    return request.param


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize("rows", [1, 4])
def test_shuffled_weights(rows, backend, rng):
    source, weights = np.zeros((rows, 48), np.uint8), random_values(rng, np.uint8, (8, 48))
    table = options("FullyConnected", weightsFormat=1)
    scales = [(1 / 128, 128), (0.01, 128), (2**-10, 0)]
    bias = np.arange(8, dtype=np.int32) * 100
    file = layer("FULLY_CONNECTED", source, weights, table, bias, scales, np.int16)
    file.graph.operators[0].outputs.append(file.tensor("uint8", source.shape, scales[0]))
    check_file(file, rng, backend)


def blockwise(rows=3, block=32, scale_count=None, zero_point=None, activation=NONE, kind="INT4"):
    rng = np.random.default_rng(block)
    file = File()
    inputs = [
        file.input("float32", (rows, 192)),
        file.nibbles(rng.integers(-8, 8, (9, 192)), kind=kind),
    ]
    inputs.append(file.constant(random_values(rng, np.float32, 9)))
    shape = scale_count or (9, 192 // block)
    details = schema.BlockwiseQuantizationT()
    details.scales = file.constant(rng.uniform(0.01, 0.1, shape).astype(np.float16))
    details.zeroPoints = -1 if zero_point is None else file.integers(np.full(shape, zero_point))
    details.blockSize = block
    quantization = file.graph.tensors[inputs[1]].quantization = schema.QuantizationParametersT()
    quantization.detailsType = schema.QuantizationDetails.BlockwiseQuantization
    quantization.details = details
    table = options("FullyConnected", fusedActivationFunction=activation)
    file.output(file.apply("FULLY_CONNECTED", inputs, "float32", None, table))
    return file


@pytest.mark.parametrize(
    "choices", [{}, {"rows": 1, "block": 64}, {"zero_point": 0}, {"activation": RELU}]
)
def test_blockwise_int4_weights(choices, backend, rng):
    """LiteRT's reference kernels lack them, and its others leave out the activation."""
    file = blockwise(**choices)
    source = random_values(rng, np.float32, file.graph.tensors[0].shape)
    (expected,) = LiteRT(bytes(file), "BUILTIN_WITHOUT_DEFAULT_DELEGATES").run([source])
    if "activation" in choices:
        expected = np.maximum(expected, 0)
    assert_agree({"output": run(file, backend, source)}, [expected])


def with_block_fields(**fields):
    file = blockwise()
    vars(file.graph.tensors[1].quantization.details).update(fields)
    return file


@pytest.mark.parametrize(
    "fields", [{"blockShape": [1, 32], "blockSize": size} for size in (0, 64)] + [{"zeroPoints": 0}]
)
def test_blocks_may_be_described_in_other_ways(fields, backend, rng):
    source = random_values(rng, np.float32, (3, 192))
    expected = run(blockwise(), backend, source)
    np.testing.assert_array_equal(run(with_block_fields(**fields), backend, source), expected)


def zero_points_first():
    """An index of 0 is the field's default, and so is not written."""
    file = blockwise(zero_point=1)
    tensors, details = file.graph.tensors, file.graph.tensors[1].quantization.details
    place, details.zeroPoints = details.zeroPoints, 0
    tensors[0], tensors[place] = tensors[place], tensors[0]
    file.graph.inputs[0] = file.graph.operators[0].inputs[0] = place
    return file


@pytest.mark.parametrize("kind", ["INT4", "INT2"])
@pytest.mark.parametrize("block", [32, 64])
def test_blockwise_embeddings(block, kind, backend):
    file = blockwise(block=block, kind=kind)
    file.graph.inputs, file.graph.outputs, file.graph.operators = [], [], []
    file.output(file.apply("EMBEDDING_LOOKUP", [file.input("int32", (4,)), 1], "float32"))
    indexes = np.int32([8, 0, 3, 8])
    assert_agree({"output": run(file, backend, indexes)}, run_litert(bytes(file), [indexes]))


def test_int2_embeddings(backend, rng):
    file, indexes = File(), np.int32([4, 0, 3])
    table = file.nibbles(rng.integers(-2, 2, (5, 12)), (rng.uniform(1, 2, 5), [0] * 5), "INT2")
    file.output(file.apply("EMBEDDING_LOOKUP", [file.input("int32", (3,)), table], "float32"))
    assert_agree({"output": run(file, backend, indexes)}, run_litert(bytes(file), [indexes]))


@pytest.mark.parametrize(("operator", "quantization"), [("CAST", None), ("DEQUANTIZE", (0.3, 1))])
@pytest.mark.parametrize("kind", ["INT2", "INT4", "UINT4"])
@pytest.mark.parametrize("count", [1, 38, 39, 40])
def test_constants_narrower_than_a_byte_widen(operator, quantization, kind, count, backend, rng):
    file = File()
    constant = file.nibbles(rng.integers(0, 16, count), quantization, kind)
    file.output(file.apply(operator, [constant], "float32"))
    check_file(file, rng, backend)


@pytest.mark.parametrize("operator", ["CONV_2D", "DEPTHWISE_CONV_2D"])
def test_open_channels_are_not_taken_for_the_one_that_stands_for_them(operator, backend, rng):
    source = random_values(rng, np.float32, (1, 4, 4, 3))
    shape, name = (
        ((6, 2, 2, 1), "Conv2D") if operator == "CONV_2D" else ((1, 2, 2, 6), "DepthwiseConv2D")
    )
    file = layer(operator, source, random_values(rng, np.float32, shape), window(name), ones(6))
    expected = run_litert(bytes(file), [source])
    file.graph.tensors[0].shape = [1, 4, 4, 1]
    file.graph.tensors[0].shapeSignature = [1, 4, 4, -1]
    assert_agree({"output": run(file, backend, source)}, expected)


def unit_transposed(shape, channels=2):
    return transposed(ones(1, 2, 2, channels), ones(3, 2, 2, 2), shape, window("TransposeConv", 2))


def product(left, right):
    return layer("BATCH_MATMUL", left, right, options("BatchMatMul"))


def with_inputs(file, count):
    file.graph.operators[0].inputs += [0] * (count - len(file.graph.operators[0].inputs))
    return file


def mediapipe(fields):
    return layer("Convolution2DTransposeBias", ones(1, 2, 2, 1), ones(1, 2, 2, 1), fields, ones(1))


@pytest.mark.parametrize(
    ("file", "message"),
    [
        (unit_transposed([1, 4, 4]), "must have 4 dimensions"),
        (unit_transposed([2, 4, 4, 3]), r"cannot make an output \[2, 4, 4, 3\]"),
        (unit_transposed([1, 4, 4, 2]), "cannot make an output"),
        (unit_transposed([1, -4, 4, 3]), "cannot make an output"),
        (unit_transposed([1, 4, 4, 3], channels=6), "does not fit the input"),
        (product(ones(2, 3), ones(2, 4, 2)), "not matrices that can be multiplied"),
        (product(ones(4), ones(1, 3, 2)), "not matrices that can be multiplied"),
        (product(ones(2, 1, 3), ones(3, 3, 2)), "do not broadcast"),
        (product(ones(1, 3), np.ones((1, 3, 2), np.int32)), "weights must be"),
        (product(ones(1, 3), np.ones((1, 3, 2), np.int8)), "weights need one scale"),
        (with_inputs(product(ones(2, 2), ones(2, 2)), 3), "3 inputs, and takes at most 2"),
        (
            layer("CONV_3D", ones(1, 2, 2, 2), ones(1, 1, 1, 2, 2), window("Conv3D", strideD=1)),
            "rank 5",
        ),
        (
            layer("CONV_2D", ones(1, 2, 2, 2), ones(1, 1, 1, 2), window("Conv2D", 0, VALID)),
            "strides",
        ),
        (
            layer(
                "FULLY_CONNECTED", ones(2), ones(2, 2), options("FullyConnected", weightsFormat=2)
            ),
            "weights format 2",
        ),
        (mediapipe(b"\1\0\0\0"), "not a padding and two strides"),
        (blockwise(scale_count=53), "a constant scale for each whole block"),
        (blockwise(block=54, scale_count=32), "a constant scale for each whole block"),
        (blockwise(zero_point=1), "blockwise weights have zero points"),
        (zero_points_first(), "blockwise weights have zero points"),
        (with_block_fields(blockShape=[2, 16]), "each whole block of a row"),
        (mediapipe(bytes(12)), "not a padding and two strides"),
    ],
)
def test_refusal_names_the_cause(file, message):
    with pytest.raises(pinnace.Error, match=message):
        pinnace.load(bytes(file))
