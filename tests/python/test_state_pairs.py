"""Outputs that feed inputs on the next run, in both formats."""

import numpy as np
import pytest

import pinnace
from onnx_files import Graph, only
from tflite_files import File


def onnx_total():
    graph = Graph()
    total = graph.node(
        "Add", graph.input("float32", (2,), "x"), graph.input("float32", (2,), "sum")
    )
    graph.output(total, graph.node("Neg", total))
    return bytes(graph)


def tflite_total():
    file = File()
    inputs = [file.input(np.float32, [2], name=name) for name in ("x", "sum")]
    total = file.apply("ADD", inputs, np.float32)
    file.output(total, file.apply("NEG", [total], np.float32))
    return bytes(file)


def first_output(content):
    return next(iter(pinnace.describe(content).values())).outputs[0].name


@pytest.mark.parametrize("make", [onnx_total, tflite_total])
def test_pair_becomes_the_state_of_each_context(make):
    network = pinnace.load(make(), states={"sum": first_output(make())})
    assert [each.name for each in network.inputs] == ["x"]
    assert [each.name for each in network.variables] == ["sum"]

    def step(context):
        return only(context.run([np.float32([1, 2])])).tolist()

    one, other = network.context(), network.context()
    assert [step(one), step(one), step(other)] == [[-1, -2], [-2, -4], [-1, -2]]
    other.restore(one.save())
    one.reset()
    assert [step(one), step(other)] == [[-1, -2], [-3, -6]]


def growing_cache():
    graph = Graph()
    past, x = graph.input("int32", ("length",), "past"), graph.input("int32", (1,))
    present = graph.node("Concat", past, x, axis=0)
    graph.output(present, graph.node("Neg", present))
    return bytes(graph), present


def test_state_may_start_empty_and_grow():
    content, present = growing_cache()
    stream = pinnace.load(content, states={"past": (present, (0,))}).context()
    seen = [only(stream.run([np.int32([value])])).tolist() for value in (1, 2, 3)]
    assert seen == [[-1], [-1, -2], [-1, -2, -3]]


def test_bad_pairs_are_named():
    content, present = growing_cache()
    with pytest.raises(pinnace.Error, match="input 'past' and output 'future'"):
        pinnace.load(content, states={"past": "future"})
    with pytest.raises(pinnace.Error, match=r"first shape .* does not fit"):
        pinnace.load(content, states={"past": (present, (1, 1))})


def test_pair_does_not_hide_an_unsupported_node():
    graph = Graph()
    output = graph.node("Mystery", graph.input("float32", (2,), "state"))
    graph.output(output)
    with pytest.raises(pinnace.Error, match=r"Mystery.*not implemented"):
        pinnace.load(bytes(graph), states={"state": output})
