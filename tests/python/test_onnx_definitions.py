"""What the text of ONNX's operators says of awkward values and shapes, beyond its node tests."""

import numpy as np
import pytest

import pinnace
from agreement import BACKENDS
from onnx_files import Graph

f, i32, i64 = np.float32, np.int32, np.int64
NAN, INF, LOWEST = np.nan, np.inf, -(2**31)
THREE = f([1, 2, 3])


def run(operator, opset, inputs, attributes, backend):
    graph = Graph(opset)
    names = [graph.input(each.dtype, each.shape) for each in inputs]
    graph.output(graph.node(operator, *names, **attributes))
    return pinnace.load(bytes(graph), backends=BACKENDS[backend]).run(inputs).popitem()[1]


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize(
    ("operator", "opset", "inputs", "attributes", "wanted"),
    [
        ("Div", 14, [f([1, -1, 0]), f([0, 0, 0])], {}, f([INF, -INF, NAN])),
        ("Div", 14, [i32([LOWEST]), i32([-1])], {}, i32([LOWEST])),
        ("Mod", 13, [i32([LOWEST]), i32([-1])], {}, i32([0])),
        ("Mod", 28, [f([0, -0.0, INF, 1]), f([-2, 2, 1, 0])], {}, f([-0.0, 0, NAN, NAN])),
        ("Mod", 28, [f([1, -1, 1]), f([INF, INF, -INF])], {}, f([1, INF, -INF])),
        ("Mod", 28, [f([1, INF, 1]), f([INF, 1, 0])], {"fmod": 1}, f([1, NAN, NAN])),
        (
            "BitShift",
            28,
            [i32([-5, 5, -5]), i32([32, -1, -1])],
            {"direction": "RIGHT"},
            i32([-1, 0, -1]),
        ),
        (
            "BitShift",
            28,
            [i32([-5, 1, 1]), i32([32, -1, 31])],
            {"direction": "LEFT"},
            i32([0, 0, LOWEST]),
        ),
        ("Pow", 15, [f([-INF, -0.0]), f(0.5)], {}, f([INF, 0])),
        ("Sqrt", 13, [f([-1, INF])], {}, f([NAN, INF])),
        ("Round", 22, [f([-0.0, NAN, -INF])], {}, f([-0.0, NAN, -INF])),
        ("Ceil", 13, [f([-0.0, NAN, -INF])], {}, f([-0.0, NAN, -INF])),
        ("Log1p", 29, [f([-0.0, -1, -2, INF])], {}, f([-0.0, -INF, NAN, INF])),
        ("Expm1", 29, [f([-0.0, -INF, INF])], {}, f([-0.0, -1, INF])),
        ("LogCumSumExp", 29, [f([-INF, -INF, INF, INF, NAN])], {}, f([-INF, -INF, INF, INF, NAN])),
        ("OneHot", 28, [i64([-3, 2, -(2**63)]), i64(2), f([5, 6])], {}, np.full((3, 2), f(5))),
        ("Flatten", 21, [np.zeros((0, 2, 3), f)], {}, np.zeros((0, 6), f)),
        ("Flatten", 21, [THREE], {}, THREE[:, None]),
        ("Gemm", 29, [THREE, np.ones((3, 2), f)], {"transA": 1}, f([6, 6])),
        ("Gemm", 29, [np.ones((2, 3, 1), f), THREE[:, None]], {"transA": 1}, f([[[6]], [[6]]])),
        ("Gemm", 29, [THREE[None], THREE[:, None], f([NAN])], {"beta": 0.0}, f([[14]])),
        ("ScatterND", 29, [THREE, np.zeros((1, 0), i64), -THREE[None]], {}, -THREE),
        ("Shape", 25, [THREE], {"start": -9, "end": 9}, i64([3])),
        ("ReduceLogSum", 28, [THREE[:0]], {}, f([-INF])),
        ("ReduceMax", 20, [i32([])], {}, i32([LOWEST])),
        ("LpNormalization", 22, [f([0, 0])], {}, f([0, 0])),
    ],
)
def test_result_is_the_defined_one(operator, opset, inputs, attributes, wanted, backend):
    found = run(operator, opset, list(map(np.asarray, inputs)), attributes, backend)
    np.testing.assert_array_equal(found, wanted, strict=True)
    np.testing.assert_array_equal(np.signbit(found[found == 0]), np.signbit(wanted[wanted == 0]))


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("index", [3, -4, 2**32, 2**63 - 1, -(2**63)])
@pytest.mark.parametrize(
    "operator", ["Gather", "GatherElements", "GatherND", "ScatterElements", "ScatterND"]
)
def test_index_out_of_range_is_an_error(operator, index, backend):
    inputs = [THREE, i64([[index]] if operator.endswith("ND") else [index])]
    with pytest.raises(pinnace.Error, match=f"index {index} is outside") as caught:
        run(operator, 21, inputs + [f([0])] * operator.startswith("Scatter"), {}, backend)
    assert caught.value.status == pinnace.Status.BAD_VALUE


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("dtype", ["int8", "uint16", "int32", "int64", "uint64"])
@pytest.mark.parametrize(
    ("operator", "attributes"), [("Div", {}), ("Mod", {}), ("Mod", {"fmod": 1})]
)
def test_integer_division_by_zero_is_an_error(operator, attributes, dtype, backend):
    with pytest.raises(pinnace.Error, match="by zero") as caught:
        run(operator, 21, [np.ones(40, dtype), np.arange(40, dtype=dtype)], attributes, backend)
    assert caught.value.status == pinnace.Status.BAD_VALUE
