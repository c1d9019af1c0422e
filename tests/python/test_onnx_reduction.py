"""Reductions and Einsum, in what ONNX's node tests leave out."""

import numpy as np
import pytest

import pinnace
from onnx_files import Graph, check_graph

RNG = np.random.default_rng(0)


def positive(*shape):
    return RNG.uniform(0.5, 2, shape).astype(np.float32)


@pytest.mark.parametrize("opset", [7, 13, 18])
def test_axes_are_attributes_or_inputs_by_the_opset(opset):
    graph = Graph(opset)
    x = graph.input(np.float32, ["batch", 3, None])
    for kind in ["Sum", "Mean", "Max", "Prod", "L1", "L2", "LogSum", "LogSumExp", "SumSquare"]:
        name = f"Reduce{kind}"
        if opset >= (13 if kind == "Sum" else 18):
            graph.output(graph.node(name, x, graph.constant([0, 2]), keepdims=0))
        else:
            graph.output(graph.node(name, x, axes=[0, 2], keepdims=0))
        graph.output(graph.node(name, x))
    check_graph(graph, [positive(2, 3, 4)], [positive(1, 3, 1)])


@pytest.mark.parametrize("noop", [0, 1])
def test_the_number_of_axes_may_change_between_runs(noop):
    graph = Graph()
    x, axes = graph.input(np.float32, [2, 3]), graph.input(np.int64, [None])
    graph.output(graph.node("ReduceSum", x, axes, noop_with_empty_axes=noop))
    check_graph(graph, *([positive(2, 3), np.array(each, np.int64)] for each in ([1], [], [0, -1])))


@pytest.mark.parametrize("dtype", [np.float32, np.int64])
@pytest.mark.parametrize(
    ("equation", "shapes"),
    [
        ("bhid,bjhd->bhij", [(2, 3, 4, 5), (2, 6, 3, 5)]),
        ("abcd,dce", [(2, 3, 4, 5), (5, 4, 2)]),
        ("...ij, ...jk -> ...ki", [(2, 1, 3, 4), (5, 4, 2)]),
        ("ij,jk,kl->li", [(2, 3), (3, 4), (4, 5)]),
        ("iji,jkk->ik", [(3, 2, 3), (2, 4, 4)]),
        ("iii", [(3, 3, 3)]),
        ("i,i", [(4,), (4,)]),
        ("a,B", [(2,), (3,)]),
        ("ij,jk->ik", [(2, 0), (0, 3)]),
        ("ij,jk->ik", [(2, 1), (4, 3)]),
        ("ij,jk->ik", [(2, 4), (1, 3)]),
        ("bij,jikb", [(2, 1, 4), (1, 3, 5, 1)]),
    ],
)
def test_einsum_is_numpys(equation, shapes, dtype):
    graph = Graph()
    inputs = [graph.input(dtype, [None] * len(shape)) for shape in shapes]
    graph.output(graph.node("Einsum", *inputs, equation=equation))
    values = [RNG.integers(-4, 5, shape).astype(dtype) for shape in shapes]
    (result,) = pinnace.load(bytes(graph)).run(values).values()
    np.testing.assert_array_equal(result, np.einsum(equation, *values), strict=True)


@pytest.mark.parametrize(("declared", "rows"), [(None, 1), (None, 4), (4, 1), (4, 4)])
def test_einsum_packs_weights_that_it_need_not_repeat(declared, rows):
    graph, weights, x = Graph(), positive(rows, 3), positive(2, 4)
    operands = graph.input(np.float32, [2, declared]), graph.constant(weights)
    graph.output(graph.node("Einsum", *operands, equation="ij,jk->ik"))
    names = {node.name for node in check_graph(graph, [x]).nodes}
    assert ("fully_connected" in names) == (declared == 4 or rows == 4)
    assert ("broadcast" in names) == (declared is None)


def test_einsum_refuses_summed_axes_that_only_have_the_same_product():
    graph = Graph()
    operands = [graph.input(np.float32, [None] * 2) for _ in range(2)]
    graph.output(graph.node("Einsum", *operands, equation="ij,ij"))
    with pytest.raises(pinnace.Error, match="do not broadcast"):
        pinnace.load(bytes(graph)).run([positive(2, 3), positive(3, 2)])


@pytest.mark.parametrize("equation", ["i", "ijk", "ij,j", "ij->k", "ij->ii", "i.j", "ij->i-"])
def test_an_equation_that_does_not_fit_is_named(equation):
    graph = Graph()
    graph.output(graph.node("Einsum", graph.input(np.float32, [2, 2]), equation=equation))
    with pytest.raises(pinnace.Error, match="does not fit its operands"):
        pinnace.load(bytes(graph))


def test_einsum_whose_partial_product_has_too_many_axes_names_the_limit():
    graph = Graph()
    operands = [graph.input(np.float32, [1] * rank) for rank in (6, 6, 6, 6)]
    graph.output(graph.node("Einsum", *operands, equation="abcdef,ghijkl,ghijkl,abcdef->"))
    with pytest.raises(pinnace.Error, match="limit of 10"):
        pinnace.load(bytes(graph))
