"""Which groups of nodes come to run in integers, and which are left alone."""

import numpy as np
import onnx
import pytest
from onnxruntime import quantization

import pinnace
from agreement import random_values
from onnx_files import Graph, check_graph, only, onnx_runtime
from onnx_quantizing import (
    check_layers,
    computing,
    dequantized_input,
    dequantized_weights,
    encoding,
    quantized_output,
    within_a_step,
)

IMAGE = (1, 6, 5, 7)
PER_CHANNEL = np.linspace(0.005, 0.01, 6)


def fused(graph):
    return computing(check_graph(graph, compare=within_a_step))


def convolved(graph, *bias, **weights):
    x = dequantized_input(graph, IMAGE)
    return graph.node("Conv", x, dequantized_weights(graph, (6, 6, 2, 2), **weights), *bias)


# ---- Groups in the QDQ form ----


def test_clamps_and_moves_on_both_sides_do_not_part_a_group():
    graph = Graph()
    x = graph.node("Transpose", dequantized_input(graph, ("batch", 5, 7, 6)), perm=[0, 3, 1, 2])
    x = graph.node("Pad", x, graph.constant([0, 0, 1, 2, 0, 0, 2, 1]))
    bias = graph.constant(np.linspace(-3, 3, 6), np.float32)
    x = graph.node("Conv", x, dequantized_weights(graph, (6, 6, 2, 2), PER_CHANNEL, axis=0), bias)
    x = graph.node("MaxPool", graph.node("Relu", x), kernel_shape=[2, 2])
    x = graph.node("Clip", x, "", graph.constant(15, np.float32))
    quantized_output(graph, graph.node("Reshape", x, graph.constant([0, -1])))
    assert fused(graph) == ["convolution", "max_pool"]


def test_channel_with_tiny_weights_and_a_bias_at_the_end_of_int32_stays_in_the_group():
    graph = Graph()
    x = dequantized_input(graph, IMAGE, scale=2**-4)
    weights = dequantized_weights(graph, (6, 6, 2, 2), [2**-26] * 2 + [0.01] * 4, axis=0)
    bias = graph.constant([2, -2, 0, 1, 2, 3], np.float32)
    quantized_output(graph, graph.node("Conv", x, weights, bias))
    assert fused(graph) == ["convolution"]


def test_clamp_on_a_half_rounds_to_even():
    graph = Graph()
    bounds = [graph.constant(bound, np.float32) for bound in (-2.25, 1.25)]
    quantized_output(graph, graph.node("Clip", convolved(graph), *bounds), 0.5, 0)
    network = pinnace.load(bytes(graph))
    result = only(network.run([random_values(np.random.default_rng(0), np.int8, IMAGE)]))
    assert (computing(network), result.min(), result.max()) == (["convolution"], -4, 2)


def test_clamp_after_padding_also_clamps_the_padding():
    graph = Graph()
    x = graph.node("Pad", convolved(graph), graph.constant([0, 0, 1, 1] * 2))
    quantized_output(graph, graph.node("Clip", x, graph.constant(2, np.float32)))
    assert "dequantize" in fused(graph)


def test_transposed_convolution_keeps_a_scale_for_each_channel():
    graph = Graph()
    x = dequantized_input(graph, ("batch", 4, "height", 5))
    weights = dequantized_weights(graph, (4, 6, 2, 2), PER_CHANNEL, axis=1)
    quantized_output(graph, graph.node("ConvTranspose", x, weights, strides=[2, 2]))
    operators = fused(graph)
    assert "transposed_convolution" in operators
    assert "dequantize" not in operators


def test_weights_that_the_graph_quantises_and_a_bias_that_it_adds_are_absorbed():
    graph, rng = Graph(), np.random.default_rng(0)
    parameters = encoding(graph, PER_CHANNEL, [0] * 6)
    weights = graph.constant(rng.normal(0, 0.3, (6, 40)), np.float32)
    weights = graph.node("QuantizeLinear", weights, *parameters, axis=0)
    weights = graph.node("Transpose", graph.node("DequantizeLinear", weights, *parameters, axis=0))
    x = graph.node("MatMul", dequantized_input(graph, (3, 40)), weights)
    quantized_output(graph, graph.node("Add", graph.constant(np.arange(6), np.float32), x))
    assert fused(graph) == ["fully_connected"]


@pytest.mark.parametrize(("operator", "function"), [("Add", np.add), ("Sub", np.subtract)])
@pytest.mark.parametrize("dtype", [np.int8, np.uint8])
def test_every_pair_of_8_bit_terms_is_rounded_as_floats_are(operator, function, dtype):
    rng, limits = np.random.default_rng(0), np.iinfo(dtype)
    values = np.arange(limits.min, limits.max + 1).astype(dtype)
    terms = [values.repeat(256), np.tile(values, 256)]
    halves = [(0.05, 0.05, 0.1), (0.25, 0.75, 0.5)]
    for scales in np.float32([*halves, *10 ** rng.uniform(-2, -1.2, (30, 3))]):
        graph, zeros = Graph(), rng.choice(values, 3)
        inputs = [dequantized_input(graph, (65536,), scales[i], zeros[i], dtype) for i in (0, 1)]
        quantized_output(graph, graph.node(operator, *inputs), scales[2], zeros[2], dtype)
        reals = [(np.float32(terms[i]) - zeros[i]) * scales[i] for i in (0, 1)]
        wanted = np.clip(np.rint(function(*reals) / scales[2]) + zeros[2], limits.min, limits.max)
        network = pinnace.load(bytes(graph), backends="cpu")
        assert len(computing(network)) == 1
        np.testing.assert_array_equal(only(network.run(terms)), wanted)


def test_table_that_is_gathered_from_stays_small():
    graph = Graph()
    table = dequantized_weights(graph, (1000, 64))
    quantized_output(graph, graph.node("Gather", table, graph.input(np.int64, (3,))), 0.02)
    network = check_graph(graph, [np.array([5, -1, 700])])
    assert computing(network) == ["gather", "look_up"]
    assert network.weight_bytes < 2 * 1000 * 64


def test_functions_of_one_tensor_are_one_table():
    graph = Graph()
    x = dequantized_input(graph, IMAGE)
    parameters = encoding(graph, 1 / 256, -128)
    gate = graph.node("QuantizeLinear", graph.node("HardSigmoid", x), *parameters)
    gate = graph.node("DequantizeLinear", gate, *parameters)
    quantized_output(graph, graph.node("Mul", x, gate), 0.03)
    assert computing(check_graph(graph)) == ["look_up"]


def test_change_of_type_is_a_table_and_no_change_is_nothing():
    for zero, dtype, nodes in ((131, np.uint8, ["look_up"]), (3, np.int8, [])):
        graph = Graph()
        quantized_output(graph, dequantized_input(graph, IMAGE), 0.05, zero, dtype)
        assert computing(check_graph(graph)) == nodes


def test_number_that_raises_the_rank_is_not_part_of_a_table():
    graph = Graph()
    x = graph.node("Mul", dequantized_input(graph, (40,)), graph.constant([[3]], np.float32))
    quantized_output(graph, x)
    assert "look_up" not in computing(check_graph(graph))


def exposed(graph):
    x = convolved(graph)
    graph.output(x)
    return x


def mixed_types(graph):
    x = dequantized_input(graph, IMAGE, zero=128, dtype=np.uint8)
    return graph.node("Add", x, dequantized_input(graph, IMAGE))


NEAR_MISSES = {
    "the floats are an output": exposed,
    "scales along the input channels": lambda graph: convolved(graph, scale=PER_CHANNEL, axis=1),
    "a bias at run time": lambda graph: convolved(graph, graph.input(np.float32, (6,))),
    "a bias past 32 bits": lambda graph: convolved(
        graph, graph.constant([2e6, *range(5)], np.float32)
    ),
    "a bias far below the sums' step": lambda graph: convolved(
        graph, graph.constant([0.24] * 6, np.float32), scale=[10, *[0.01] * 5], axis=0
    ),
    "a sum of two types": mixed_types,
}


@pytest.mark.parametrize("name", NEAR_MISSES)
def test_near_miss_stays_in_floats(name):
    graph = Graph()
    quantized_output(graph, NEAR_MISSES[name](graph))
    assert "dequantize" in fused(graph)


# ---- Groups in the dynamic form ----


def dynamic_group(operator, shape, weights, scales, zeros, spoil=None, **attributes):
    graph = Graph()
    x, scale, zero = graph.node("DynamicQuantizeLinear", graph.input(np.float32, shape), outputs=3)
    stored = graph.constant(random_values(np.random.default_rng(0), np.uint8, weights))
    zero = graph.constant(9, np.uint8) if spoil == "zero point" else zero
    scale = graph.input(np.float32, ()) if spoil == "scale" else scale
    sums = graph.node(operator, x, stored, zero, graph.constant(zeros, np.uint8), **attributes)
    factor = graph.node("Mul", scale, graph.constant(scales, np.float32))
    graph.output(graph.node("Mul", graph.node("Cast", sums, to=onnx.TensorProto.FLOAT), factor))
    if spoil == "sums":
        graph.output(sums)
    return graph


def identical(outputs, expected, context):
    for actual, wanted in zip(outputs.values(), expected, strict=True):
        np.testing.assert_array_equal(actual, wanted, context, strict=True)


@pytest.mark.parametrize(
    ("node", "group", "attributes"),
    [
        ("fully_connected", ("MatMulInteger", (2, 9, 37), (37, 6), 0.01, 128), {}),
        ("fully_connected", ("MatMulInteger", (9, 37), (37, 6), PER_CHANNEL, range(120, 126)), {}),
        ("convolution", ("ConvInteger", (3, 4, 6, 5), (6, 4, 3, 3), 0.01, 99), {"pads": [1] * 4}),
        ("convolution", ("ConvInteger", (2, 4, 30), (6, 4, 3), [0.01], 99), {}),
        (
            "depthwise_convolution",
            ("ConvInteger", (2, 9, 6, 5), (9, 1, 3, 3), 0.01, 99),
            {"group": 9},
        ),
    ],
)
def test_dynamic_group_is_one_node_with_the_same_bits(node, group, attributes):
    network = check_graph(dynamic_group(*group, **attributes), compare=identical)
    assert computing(network) == [node]
    assert {each.backend for each in network.nodes if each.name == node} == {"cpu"}


@pytest.mark.parametrize("fill", [0, 3, -3])
def test_dynamic_group_takes_a_flat_input(fill):
    graph = dynamic_group("MatMulInteger", (2, 8), (8, 6), 0.01, 128)
    check_graph(graph, [np.full((2, 8), fill, np.float32)], compare=identical)


@pytest.mark.parametrize(
    ("scales", "spoil"),
    [
        (0.01, "zero point"),
        (0.01, "scale"),
        (0.01, "sums"),
        (-0.01, None),
        (PER_CHANNEL[:, None], None),
    ],
)
def test_dynamic_near_miss_is_left_alone(scales, spoil):
    graph = dynamic_group("MatMulInteger", (6, 37), (37, 6), scales, 128, spoil)
    assert "dynamic_quantize" in computing(check_graph(graph, compare=identical))


# ---- Whole models, as ONNX Runtime's tools quantise them ----


def small_network(rng):
    graph = Graph(opset=17)

    def weights(*shape):
        return graph.constant(rng.normal(0, np.prod(shape[1:]) ** -0.5, shape), np.float32)

    def layer(x, shape, **attributes):
        return graph.node("Conv", x, weights(*shape), weights(shape[0]), **attributes)

    x = graph.input(np.float32, ("batch", 3, 12, 12), "image")
    stem = graph.node("Relu", layer(x, (16, 3, 3, 3), pads=[1] * 4))
    x = layer(stem, (16, 1, 3, 3), pads=[1] * 4, group=16)
    x = graph.node(
        "Add", layer(graph.node("Mul", x, graph.node("Sigmoid", x)), (16, 16, 1, 1)), stem
    )
    pools = [graph.node(kind, x, kernel_shape=[2, 2]) for kind in ("MaxPool", "AveragePool")]
    x = graph.node("Flatten", graph.node("GlobalAveragePool", graph.node("Concat", *pools, axis=1)))
    x = graph.node("Gemm", x, weights(24, 32), weights(24), transB=1)
    x = graph.node("MatMul", graph.node("LeakyRelu", x), weights(24, 10))
    graph.proto.output.append(onnx.helper.make_tensor_value_info(x, 1, ("batch", 10)))
    return graph.model()


class Samples(quantization.CalibrationDataReader):
    def __init__(self, images):
        self.feeds = iter([{"image": images}])

    def get_next(self):
        return next(self.feeds, None)


@pytest.mark.parametrize("per_channel", [False, True])
@pytest.mark.parametrize("form", ["QDQ", "QOperator", "dynamic"])
def test_quantised_network_runs_in_integers_on_the_cpu(tmp_path, form, per_channel):
    rng, source, path = np.random.default_rng(0), tmp_path / "float.onnx", tmp_path / "int.onnx"
    onnx.save(small_network(rng), source)
    images = rng.normal(0, 1, (4, 3, 12, 12)).astype(np.float32)
    # Without VNNI, ONNX Runtime saturates sums of uint8 times int8.
    options = {"per_channel": per_channel, "weight_type": quantization.QuantType.QUInt8}
    if form == "dynamic":
        quantization.quantize_dynamic(source, path, **options)
    else:
        options |= {
            "quant_format": quantization.QuantFormat[form],
            "activation_type": quantization.QuantType.QUInt8,
        }
        quantization.quantize_static(source, path, Samples(images), **options)
    network = pinnace.load(path, backends="cpu")
    operators = computing(network)
    assert sum("convolution" in each or each == "fully_connected" for each in operators) == 5
    assert not {"cast", "dynamic_quantize"} & set(operators)
    assert operators.count("quantize") == operators.count("dequantize") == (form != "dynamic")
    if form != "dynamic":
        check_layers(onnx.load(path), images, "cpu")
        return
    # The floats between the products differ in their last bits, which can move an input by a step.
    (wanted,) = onnx_runtime(path.read_bytes())([images])
    np.testing.assert_allclose(only(network.run([images])), wanted, 0, np.ptp(wanted) / 255)
