"""ONNX's elementwise operators, in the versions and at the values that its node tests leave out."""

import ml_dtypes
import numpy as np
import pytest
from onnx import TensorProto, helper
from onnx.reference import ReferenceEvaluator

import pinnace
from agreement import BACKENDS
from onnx_files import Graph, check_graph, only

EDGES = np.float32([np.nan, np.inf, -np.inf, 0, -0.0, 1, -1, 0.3, -2.5, 90, -90, 1e30, -1e30])
INTEGERS = [np.int8, np.uint8, np.int16, np.uint16, np.int32, np.uint32, np.int64, np.uint64]


def assert_close(outputs, expected, context):
    """Element by element, with NaN and infinities in the same places."""
    for actual, wanted in zip(outputs.values(), expected, strict=True):
        np.testing.assert_allclose(actual, wanted, 1e-5, 1e-6, err_msg=context, strict=True)


def run(graph, *inputs):
    return list(pinnace.load(bytes(graph)).run(list(inputs)).values())


@pytest.mark.parametrize("operator", ["Max", "Min", "Sum", "Mean", "Greater", "LessOrEqual", "Div"])
def test_every_pair_of_edge_values_agrees(operator):
    graph = Graph()
    rows, columns = graph.input("float32", ["rows", 1]), graph.input("float32", ["columns"])
    graph.output(graph.node(operator, rows, columns))
    check_graph(graph, [EDGES[:, None], EDGES], [EDGES[:0, None], EDGES], compare=assert_close)


@pytest.mark.parametrize(
    ("operator", "attributes"),
    [
        ("Softplus", {}),
        ("Reciprocal", {}),
        ("Erf", {}),
        ("Sign", {}),
        ("IsNaN", {}),
        ("IsInf", {"detect_positive": 0, "detect_negative": 0}),
        ("Selu", {"alpha": 0.5}),
        ("Celu", {"alpha": 0.25}),
        ("Celu", {"alpha": -40.0}),
        ("HardSigmoid", {"alpha": 1 / 6}),
        ("ThresholdedRelu", {"alpha": -1.0}),
        ("Shrink", {"bias": 0.25, "lambd": 1.0}),
    ],
)
def test_functions_agree_at_edge_values(operator, attributes):
    graph = Graph()
    graph.output(graph.node(operator, graph.input("float32", ["length"]), **attributes))
    check_graph(graph, [EDGES], [EDGES[:0]], compare=assert_close)


def test_old_clip_and_dropout_have_attributes():
    graph = Graph(opset=7)
    x = graph.node("Dropout", graph.input("float32", [9]), ratio=0.9)
    graph.output(graph.node("Clip", x, min=-1.0, max=0.5), graph.node("Clip", x, max=0.0))
    check_graph(graph)


@pytest.mark.parametrize(
    ("opset", "dtype"), [(7, "float32"), (13, "float16"), (13, "float32"), (13, "float64")]
)
def test_clip_without_a_bound_stops_at_the_end_of_the_finite_range(opset, dtype):
    graph = Graph(opset)
    x, one = graph.input(dtype, [3]), graph.constant(1, dtype)
    graph.output(graph.node("Clip", x))
    graph.output(graph.node("Clip", x, one) if opset > 10 else graph.node("Clip", x, min=1.0))
    largest = np.finfo(dtype).max
    outputs = run(graph, np.array([-np.inf, np.inf, np.nan], dtype))
    np.testing.assert_equal(outputs, [[-largest, largest, np.nan], [1, largest, np.nan]])


@pytest.mark.parametrize(
    ("dtype", "lowest", "highest"),
    [("float32", 2, -1), ("int8", -3, 100), ("int64", -(2**60) - 1, 2**60 + 1), ("uint64", 1, 9)],
)
def test_clip_keeps_constant_bounds_exact(dtype, lowest, highest):
    graph = Graph()
    bounds = [graph.constant(bound, dtype) for bound in (lowest, highest)]
    graph.output(graph.node("Clip", graph.input(dtype, [50]), *bounds))
    check_graph(graph)


@pytest.mark.parametrize("exponent", [1, 2, 3, 0.5, -0.5, 2.5, [[2]]])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_constant_powers_agree(exponent, dtype):
    graph = Graph()
    graph.output(graph.node("Pow", graph.input("float32", [7]), graph.constant(exponent, dtype)))
    check_graph(graph, [EDGES[[0, 1, 3, 5, 7, 8, 9]]], compare=assert_close)


@pytest.mark.parametrize("dtype", INTEGERS)
def test_integers_wrap_and_keep_their_signs(dtype):
    graph = Graph()
    x, divisors = graph.input(dtype, [40, 1]), graph.constant(np.array([7, -7, 1]).astype(dtype))
    graph.output(graph.node("BitwiseNot", x), graph.node("Mod", x, divisors))
    for operator in ("Add", "Sub", "Mul", "Div", "BitwiseAnd", "BitwiseOr"):
        graph.output(graph.node(operator, x, divisors))
    check_graph(graph)


def test_casts_to_short_floats_round_once_to_even():
    graph = Graph()
    x = graph.input("float64", [5])
    for short in (TensorProto.BFLOAT16, TensorProto.FLOAT16):
        graph.output(graph.node("Cast", graph.node("Cast", x, to=short), to=TensorProto.DOUBLE))
    values = np.float64([1 + 2**-8, 1 + 2**-8 + 2**-40, 1 + 2**-11 + 2**-40, 3 * 2.0**-134, 3.4e38])
    bfloat16, float16 = run(graph, values)
    assert bfloat16.tolist() == [1, 1 + 2**-7, 1, 2.0**-132, np.inf]
    assert float16.tolist() == [1 + 2**-8, 1 + 2**-8, 1 + 2**-10, 0, np.inf]


@pytest.mark.parametrize(
    ("dtype", "wanted"), [("int32", [7, -8, 7, -8, 1]), ("float32", [0, -8, 7, 0, 0])]
)
def test_outside_int4_an_integer_wraps_and_a_float_gives_zero(dtype, wanted):
    graph = Graph()
    narrow = graph.node("Cast", graph.input(dtype, [5]), to=TensorProto.INT4)
    graph.output(graph.node("Cast", narrow, to=TensorProto.INT32))
    assert run(graph, np.array([-9, -8, 7, 8, 257], dtype))[0].tolist() == wanted


@pytest.mark.parametrize(
    ("operator", "attributes", "reason"),
    [
        ("Cast", {"to": TensorProto.STRING}, "type string"),
        ("Cast", {"to": TensorProto.FLOAT8E5M2}, "type float8_e5m2"),
        ("Gelu", {"approximate": "sigmoid"}, "approximate 'sigmoid'"),
        ("BitCast", {"to": TensorProto.INT64}, "differ in width"),
    ],
)
def test_what_cannot_run_is_named(operator, attributes, reason):
    graph = Graph(opset=26)
    graph.output(graph.node(operator, graph.input("float32", [2]), **attributes))
    with pytest.raises(pinnace.Error, match=reason):
        pinnace.load(bytes(graph))


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("narrow", [np.float16, ml_dtypes.bfloat16])
def test_every_narrow_float_widens_exactly_and_every_tie_goes_to_even(narrow, backend):
    def cast(values, dtype):
        graph = Graph()
        wanted = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        graph.output(graph.node("Cast", graph.input(values.dtype, values.shape), to=wanted))
        network = pinnace.load(bytes(graph), backends=BACKENDS[backend])
        return only(network.run([values.view(network.inputs[0].dtype)])).view(dtype)

    every = np.arange(65536, dtype=np.uint16).view(narrow)
    with np.errstate(all="ignore"):
        wide = every.astype(np.float32)
        is_normal = ~(abs(wide) < 2e-38) | (wide == 0)
        np.testing.assert_array_equal(cast(every, np.float32)[is_normal], wide[is_normal])
        ties = (wide[:-1] / 2 + wide[1:] / 2)[is_normal[:-1] & is_normal[1:]]
        given = np.concatenate([ties, np.nextafter(ties, 0), ties * 1.0001, ties * 3])
        np.testing.assert_array_equal(
            cast(given, narrow).astype(np.float32), given.astype(narrow).astype(np.float32)
        )


BLOCK_BYTES = {"q4_0": 18, "q4_1": 20, "q5_0": 22, "q5_1": 24, "q8_0": 34, "q8_1": 36}
BLOCK_BYTES |= {"iq4_nl": 18, "mxfp4": 17}


@pytest.mark.parametrize("name", BLOCK_BYTES)
def test_packed_blocks_agree_with_onnx_s_reference(name):
    blocks = np.random.default_rng(0).integers(256, size=(6, BLOCK_BYTES[name]), dtype=np.uint8)
    blocks[:, :4] = blocks[:, :4] & 0x9F | 0x20  # Scales of ordinary sizes.
    graph = Graph(29)
    x = graph.input("uint8", [None])
    graph.output(graph.node("DequantizePacked", x, format=f"gguf:{name}", shape=[3, 64]))
    (expected,) = ReferenceEvaluator(graph.model()).run(None, {x: blocks.ravel()})
    (actual,) = pinnace.load(bytes(graph)).run([blocks.ravel()]).values()
    np.testing.assert_array_equal(actual, expected)
