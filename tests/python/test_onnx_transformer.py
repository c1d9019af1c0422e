"""What ONNX's node tests leave out of products, normalisations and attention."""

import numpy as np
import pytest
from onnx.reference import ReferenceEvaluator

import pinnace
from agreement import assert_agree
from onnx_files import Graph, check_graph


def draw(*shapes, dtype=np.float32):
    rng = np.random.default_rng(0)
    return [(rng.uniform(-1, 1, shape) * 2).astype(dtype) for shape in shapes]


def single(operator, inputs, opset=23, outputs=1, **attributes):
    """One node, with every dimension open. An input may be None."""
    graph = Graph(opset)
    names = ["" if x is None else graph.input(x.dtype, [None] * x.ndim) for x in inputs]
    graph.output(*np.atleast_1d(graph.node(operator, *names, outputs=outputs, **attributes)))
    return graph, [x for x in inputs if x is not None]


def check_by_definition(graph, inputs):
    """For what ONNX Runtime lacks."""
    feeds = {each.name: x for each, x in zip(graph.proto.input, inputs, strict=True)}
    expected = ReferenceEvaluator(graph.model()).run(None, feeds)
    assert_agree(pinnace.load(bytes(graph)).run(inputs), expected, "definition")


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int32, np.int64, np.uint64])
@pytest.mark.parametrize(
    "shapes",
    [
        ((5,), (5,)),
        ((5,), (2, 5, 3)),
        ((2, 3, 5), (5,)),
        ((2, 1, 3, 5), (4, 5, 19)),
        ((0, 5), (5, 3)),
        ((3, 0), (0, 2)),
    ],
)
def test_matmul_follows_numpy(shapes, dtype):
    inputs = [np.abs(x * 9).astype(dtype) for x in draw(*shapes)]
    graph, _ = single("MatMul", inputs)
    assert_agree(pinnace.load(bytes(graph)).run(inputs), [np.asarray(np.matmul(*inputs))], "numpy")


@pytest.mark.parametrize("shape", [(5,), (3, 5), (2, 3, 5), (2, 0, 5)])
def test_matmul_takes_constant_weights(shape):
    graph, (x, weights) = Graph(), draw(shape, (5, 7))
    graph.output(graph.node("MatMul", graph.input(x.dtype, shape), graph.constant(weights)))
    check_graph(graph, [x])


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("addend", [(), (1,), (4,), (3, 1), (3, 4)])
@pytest.mark.parametrize("options", [{}, {"transB": 1}, {"transA": 1, "alpha": 0.5, "beta": 2.0}])
def test_gemm_takes_constants(options, addend, dtype):
    left, right = (
        (5, 3) if "transA" in options else (3, 5),
        (4, 5) if "transB" in options else (5, 4),
    )
    graph, (x, *constants) = Graph(9), draw(left, right, addend, dtype=dtype)
    operands = graph.input(dtype, left), *map(graph.constant, constants)
    graph.output(graph.node("Gemm", *operands, **options))
    check_graph(graph, [x])


def test_integer_gemm_is_scaled_as_reals():
    inputs = [(x * 9).astype(np.int32) for x in draw((3, 5), (5, 4), (4,))]
    check_by_definition(*single("Gemm", inputs, alpha=0.5, beta=1.5))


@pytest.mark.parametrize("operator", ["Softmax", "LogSoftmax", "Hardmax"])
@pytest.mark.parametrize("opset", [7, 11, 13])
@pytest.mark.parametrize("options", [{}, {"axis": 0}, {"axis": 2}])
def test_softmax_has_each_opset_s_axes(operator, opset, options):
    graph, inputs = single(operator, draw((2, 3, 4)), opset, **options)
    check_graph(graph, inputs, draw((3, 1, 9)), draw((0, 3, 4)))


@pytest.mark.parametrize("operator", ["Softmax", "LogSoftmax"])
def test_softmax_keeps_float64_s_digits(operator):
    def compare(outputs, expected, _):
        np.testing.assert_allclose(*outputs.values(), *expected, rtol=1e-13)

    check_graph(*single(operator, draw((3, 5), dtype=np.float64)), compare=compare)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(("axis", "row"), [(-1, (5,)), (-1, (1,)), (1, (3, 5)), (1, (5,))])
@pytest.mark.parametrize("operator", ["LayerNormalization", "RMSNormalization"])
def test_normalisation_takes_constants(operator, axis, row, dtype):
    graph, (x, *constants) = Graph(23), draw((2, 3, 5), row, row, dtype=dtype)
    constants = map(graph.constant, constants[: 1 + (operator == "LayerNormalization")])
    graph.output(graph.node(operator, graph.input(dtype, ["n", 3, 5]), *constants, axis=axis))
    check_by_definition(graph, [x])
    assert_agree(pinnace.load(bytes(graph)).run([x[:0]]), [x[:0]], "empty")


def test_attention_decodes_from_an_empty_past():
    def step(length, past):
        return draw(
            (2, length, 24), (2, length, 12), (2, length, 10), (2, 2, past, 6), (2, 2, past, 5)
        )

    *fresh, keys, values = step(3, 0)
    graph, _ = single(
        "Attention",
        [*fresh, None, keys, values],
        outputs=3,
        q_num_heads=4,
        kv_num_heads=2,
        is_causal=1,
    )
    for length, past in (3, 0), (1, 3), (2, 4):
        check_by_definition(graph, step(length, past))


@pytest.mark.parametrize("options", [{"scale": 0.0}, {"softcap": 0.5}, {"left_window_size": 1}])
@pytest.mark.parametrize("columns", [1, 3, 5])
def test_attention_pads_a_short_mask(columns, options):
    inputs = draw((2, 2, 4, 3), (2, 1, 5, 3), (2, 1, 5, 2), (4, columns), dtype=np.float64)
    check_by_definition(*single("Attention", inputs, 25, **options))


def test_attention_survives_any_length():
    queries, keys, values = draw(*[(2, 1, 3, 4)] * 3)
    lengths = np.array([np.iinfo(np.int64).min + 3, np.iinfo(np.int64).max])
    graph, inputs = single(
        "Attention", [queries, keys, values, None, None, None, lengths], 24, is_causal=1
    )
    (output,) = pinnace.load(bytes(graph)).run(inputs).values()
    (unmasked,) = pinnace.load(bytes(single("Attention", inputs[:3])[0])).run(inputs[:3]).values()
    assert not output[0].any()
    np.testing.assert_array_equal(output[1], unmasked[1])


@pytest.mark.parametrize(
    ("operator", "shapes", "message"),
    [
        ("Attention", [(1, 3, 2, 4), (1, 2, 2, 4), (1, 2, 2, 4)], "do not fit"),
        ("Attention", [(1, 2, 2, 4), (1, 2, 2, 4), (1, 2, 2, 4), (2, 3)], "the mask"),
        ("Attention", [(1, 2, 4)] * 3, "q_num_heads is 0"),
        ("MatMul", [(3,), (4,)], "not matrices"),
    ],
)
def test_operands_that_do_not_fit_are_an_error(operator, shapes, message):
    graph, inputs = single(operator, draw(*shapes))
    with pytest.raises(pinnace.Error, match=message):
        pinnace.load(bytes(graph)).run(inputs)


@pytest.mark.parametrize("route", [-1, 2])
def test_route_to_no_matrix_fails_the_run(route):
    graph, inputs = single("GroupedMatMul", [*draw((1, 3), (2, 3, 4)), np.array([[route]])], 29)
    network = pinnace.load(bytes(graph))
    with pytest.raises(pinnace.Error, match="GroupedMatMul"):
        network.run(inputs)


@pytest.mark.parametrize("length", [0, 1, 7])
def test_causal_convolution_takes_any_length(length):
    inputs = draw((2, 3, length), (3, 1, 3), (3,), (2, 3, 4))
    check_by_definition(*single("CausalConvWithState", inputs, 29, 2, dilation=2))


@pytest.mark.parametrize("length", [0, 3])
def test_linear_attention_takes_any_length(length):
    inputs = draw((2, length, 12), (2, length, 6), (2, length, 4), (2, 2, 3, 2))
    options = {"q_num_heads": 4, "kv_num_heads": 2, "update_rule": "linear"}
    check_by_definition(*single("LinearAttention", inputs, 29, 2, **options))


@pytest.mark.parametrize("shared", [None, 0, 1])
def test_log_of_summed_exponentials_keeps_what_else_is_wanted(shared):
    graph = Graph(11)
    exponentials = graph.node("Exp", graph.input(np.float32, (2, 3, 4)))
    steps = exponentials, graph.node("ReduceSum", exponentials, axes=[0, 2], keepdims=0)
    graph.output(graph.node("Log", steps[1]), *([] if shared is None else [steps[shared]]))
    check_graph(graph)
