"""If, Loop and Scan."""

import numpy as np
import pytest

import pinnace
from onnx_files import Graph, check_graph, only


def subgraph(prefix, build, *inputs):
    """`build` takes the graph and its inputs, each given as (type, shape), and returns outputs."""
    graph = Graph(prefix=prefix)
    graph.output(*build(graph, *(graph.input(*each) for each in inputs)))
    return graph.proto


def branch(graph, condition, then, otherwise, outputs=1):
    name = graph.name()
    return graph.node(
        "If",
        condition,
        outputs=outputs,
        then_branch=subgraph(f"{name}_then", then),
        else_branch=subgraph(f"{name}_else", otherwise),
    )


def floats(*shape):
    return np.random.default_rng(1).normal(size=shape).astype(np.float32)


TURN = ("int64", ()), ("bool", ())


@pytest.mark.parametrize("dtype", ["float32", "float16"])
def test_nested_branches_see_outer_values_and_constants(dtype):
    graph = Graph()
    first, second = graph.input("bool", ()), graph.input("bool", (1,))
    x, weights = graph.input(dtype, ("n", 100)), graph.constant(np.arange(100), dtype)

    def inner(then):
        return [
            branch(
                then,
                second,
                lambda g: [g.node("Add", x, weights)],
                lambda g: [g.node("Identity", weights)],
            )
        ]

    graph.output(branch(graph, first, inner, lambda g: [g.node("Neg", x)]))
    choices = [(True, True, 2), (True, False, 2), (False, True, 3), (True, True, 0)]
    check_graph(
        graph, *([np.array(a), np.array([b]), np.ones((n, 100), dtype)] for a, b, n in choices)
    )


def test_fault_in_a_branch_fails_only_the_runs_that_take_it():
    graph = Graph()
    condition, x = graph.input("bool", ()), graph.input("float32", (2, 3))
    graph.output(
        branch(
            graph,
            condition,
            lambda g: [g.node("Neg", x)],
            lambda g: [g.node("Neg", g.node("Squeeze", x, g.constant([5])))],
        )
    )
    network = pinnace.load(bytes(graph))
    with pytest.raises(pinnace.Error, match=r"else_branch.*Squeeze"):
        network.run([np.array(False), floats(2, 3)])
    np.testing.assert_array_equal(only(network.run([np.array(True), floats(2, 3)])), -floats(2, 3))


def summing_loop(graph, limit, start, x):
    def turn(g, index, condition, total):
        total = g.node("Add", total, g.node("Mul", x, g.node("Cast", index, to=1)))
        return g.node("Identity", condition), total, g.node("Neg", total)

    body = subgraph("body", turn, *TURN, ("float32", None))
    return graph.node("Loop", limit, "", start, outputs=2, body=body)


def test_counted_loop_is_unrolled_and_stacks_its_results():
    graph = Graph()
    x = graph.input("float32", (2, 3))
    graph.output(*summing_loop(graph, graph.constant(5), x, x))
    plan = check_graph(graph).context().plan
    assert not plan.shapes_vary
    assert plan.not_real_time is None


def test_count_may_be_an_input_and_a_carried_value_may_change_its_rank():
    graph = Graph()
    limit, x = graph.input("int64", ()), graph.input("float32", ("n", 3))
    graph.output(*summing_loop(graph, limit, graph.constant(0, "float32"), x))
    check_graph(graph, *([np.array(turns), floats(n, 3)] for turns, n in [(3, 2), (1, 4), (2, 0)]))


def test_loop_that_ends_on_data_may_take_no_turns():
    graph = Graph()
    starts, x = graph.input("bool", ()), graph.input("float32", (1,))

    def turn(g, _index, _condition, value):
        doubled = g.node("Add", value, value)
        return g.node("Less", doubled, g.constant(100, "float32")), doubled, g.node("Neg", value)

    body = subgraph("body", turn, *TURN, ("float32", (1,)))
    graph.output(*graph.node("Loop", "", starts, x, outputs=2, body=body))
    network = pinnace.load(bytes(graph))
    for goes, first, seen in [(True, 20, [20, 40, 80]), (True, 70, [70]), (False, 1, [])]:
        last, stack = network.run([np.array(goes), np.float32([first])]).values()
        assert last.tolist() == [first * 2 ** len(seen)]
        assert stack.tolist() == [[-each] for each in seen]


def test_input_of_a_body_hides_an_outer_name():
    graph = Graph()
    x = graph.input("float32", (2,))

    def turn(g, _index, condition, value):
        return g.node("Identity", condition), g.node("Add", value, value)

    body = subgraph("body", turn, *TURN, ("float32", (2,), x))
    graph.output(graph.node("Loop", graph.constant(3), "", graph.node("Neg", x), body=body))
    np.testing.assert_array_equal(only(pinnace.load(bytes(graph)).run([floats(2)])), -8 * floats(2))


def running_sum(g, state, a, b):
    total = g.node("Add", state, g.node("Mul", a, b))
    return total, g.node("Neg", total), g.node("Sub", a, b)


def test_scan_follows_axes_and_directions():
    graph = Graph()
    inputs = [graph.input("float32", shape) for shape in [(3,), ("n", 3), (3, "n")]]
    graph.output(
        *graph.node(
            "Scan",
            *inputs,
            outputs=3,
            body=subgraph("body", running_sum, *[("float32", (3,))] * 3),
            num_scan_inputs=2,
            scan_input_axes=[0, -1],
            scan_input_directions=[0, 1],
            scan_output_axes=[-1, 0],
            scan_output_directions=[1, 0],
        )
    )
    network = check_graph(graph, *([floats(3), floats(n, 3), floats(3, n)] for n in (1, 5)))
    with pytest.raises(pinnace.Error):
        network.run([floats(3), floats(2, 3), floats(3, 4)])


def test_scan_of_opset_8_has_a_batch_axis():
    graph = Graph(opset=8)
    inputs = [graph.input("float32", shape) for shape in [(2, 3), (2, 4, 3), (2, 4, 3)]]
    body = subgraph("body", running_sum, *[("float32", (3,))] * 3)
    graph.output(
        *graph.node("Scan", "", *inputs, outputs=3, body=body, num_scan_inputs=2, directions=[1, 0])
    )
    check_graph(graph)


def test_unknown_operator_in_a_branch_is_refused_by_name():
    graph = Graph()
    condition, x = graph.input("bool", ()), graph.input("float32", (2,))
    graph.output(branch(graph, condition, lambda g: [g.node("Mystery", x)], lambda g: [x]))
    with pytest.raises(pinnace.Error, match=r"Mystery.*not implemented") as caught:
        pinnace.load(bytes(graph))
    assert caught.value.status == pinnace.Status.UNSUPPORTED


def test_graph_with_the_wrong_number_of_outputs_is_rejected():
    graph = Graph()
    condition, x = graph.input("bool", ()), graph.input("float32", (2,))
    graph.output(branch(graph, condition, lambda g: [x], lambda g: [x, x]))
    with pytest.raises(pinnace.Error, match=r"If.*2 outputs, and needs 0 and 1"):
        pinnace.load(bytes(graph))
