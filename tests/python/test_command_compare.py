"""pinnace compare, and the graph that inspect writes."""

import json
import xml.etree.ElementTree as ET

import numpy as np
import pytest

from onnx_files import Graph
from test_command import DIGIT, MODEL, call, failure_of, identity, report_of, save, text_of
from tflite_files import File, options


def chain(folder, factor):
    """tanh, then a product with `factor`, then a logistic."""
    file = File()
    x = file.apply("TANH", [file.input(np.float32, [1, 8])], np.float32)
    x = file.apply(
        "MUL", [x, file.constant(np.float32([factor]))], np.float32, None, options("Mul")
    )
    file.output(file.apply("LOGISTIC", [x], np.float32))
    return save(folder, file)


def difference_of(*arguments):
    result = call(*arguments, "--json")
    assert result.returncode == 1
    return json.loads(result.stdout), result.stderr


@pytest.mark.parametrize(
    "flags", [[], ["--input", DIGIT], ["--with=cpu:portable,reference"]], ids=str
)
def test_backends_agree(command, flags):
    assert report_of(command, "compare", MODEL, *flags)["agree"]
    assert "scores agrees" in text_of(command, "compare", MODEL, *flags)


def test_first_node_that_differs_between_backends_is_named(command, tmp_path):
    """With no tolerance, the order of a long sum shows."""
    rng, file = np.random.default_rng(0), File()
    x = file.apply("NEG", [file.input(np.float32, [1, 999])], np.float32)
    weights = file.constant(rng.standard_normal((32, 999), np.float32))
    bias = file.constant(rng.standard_normal(32, np.float32))
    x = file.apply(
        "FULLY_CONNECTED", [x, weights, bias], np.float32, None, options("FullyConnected")
    )
    file.output(file.apply("NEG", [x], np.float32))
    report, message = difference_of(command, "compare", save(tmp_path, file), "--tolerance=0")
    assert message == "pinnace: the outputs differ, from node 1 (FULLY_CONNECTED) on\n"
    assert report["first"]["nodes"][0]["backend"] == "cpu"


def test_first_node_that_differs_from_a_dump_is_named(command, tmp_path):
    given, saved = ["--input", "1,2,3,4,-1,-2,-3,0"], tmp_path / "saved é"
    text_of(command, "run", chain(tmp_path, 2), *given, "--dump-dir", saved, "--dump-tensors")
    assert report_of(command, "compare", chain(tmp_path, 2), *given, "--saved", saved)["agree"]
    compare = [command, "compare", chain(tmp_path, 2.5), *given, "--saved", saved]
    report, message = difference_of(*compare)
    assert "from node 1 (MUL) on" in message
    assert (report["first"]["differing"], report["first"]["index"]) == (7, 3)
    assert "node 1 (MUL), as multiply on cpu" in call(*compare).stdout
    assert report_of(*compare, "--tolerance=0.1")["agree"]


@pytest.mark.parametrize(
    ("values", "saved"),
    [
        (np.int64([2**60]), np.int64([2**60 + 1])),
        (np.float32([1, np.nan]), np.float32([1, 1])),
        (np.float32([np.inf, 1]), np.float32([np.inf, 2])),
        (np.complex64([1j]), np.complex64([1])),
        (np.uint8([1, 2]), np.uint8([1])),
    ],
    ids=["int64", "nan", "infinity", "complex", "shape"],
)
def test_no_kind_of_difference_is_missed(command, tmp_path, values, saved):
    np.save(tmp_path / "in.npy", values)
    compare = [command, "compare", identity(tmp_path, values.dtype, [-1]), "--saved", tmp_path]
    compare += ["--input", tmp_path / "in.npy"]
    assert "y.npy" in failure_of(*compare)
    np.save(tmp_path / "y.npy", values)
    assert report_of(*compare)["agree"]
    np.save(tmp_path / "y.npy", saved)
    assert not difference_of(*compare)[0]["agree"]


def drawn_graph(command, model):
    """The texts of each node that Graphviz draws, and the number of edges."""
    path = model.with_name("graph.dot")
    text_of(command, "inspect", model, "--dot", path)
    root = ET.fromstring(text_of("dot", "-Tsvg", path))
    nodes = root.iterfind(".//{*}g[@class='node']")
    texts = [[text.text for text in node.iterfind("{*}text")] for node in nodes]
    return texts, len(root.findall(".//{*}g[@class='edge']"))


def test_graph_shows_each_node_s_backend(command, tmp_path):
    texts, edges = drawn_graph(command, chain(tmp_path, 2))
    assert [each[1:] for each in texts if len(each) > 1] == [
        [origin, "on cpu"] for origin in ["0 TANH", "1 MUL", "2 LOGISTIC"]
    ]
    assert edges == 4


def test_names_stay_text_in_the_graph(command, tmp_path):
    names = ['a"]; evil [label="', "\\N \\G\\", "<b>&amp;</b>", "é{a|b}"]
    model = identity(tmp_path, np.uint8, [1], names=[names[:2], names[2:], ("\n\x1b", b"\xff")])
    texts = [each[0] for each in drawn_graph(command, model)[0]]
    assert {*names, r"\x0a\x1b", r"\xff"} <= set(texts)


def test_bodies_are_drawn(command, tmp_path):
    graph = Graph()
    x, bodies = graph.input(np.float32, [2]), {}
    for name, operator in [("then_branch", "Sin"), ("else_branch", "Cos")]:
        body = Graph(prefix=name)
        body.output(body.node(operator, x))
        bodies[name] = body.proto
    graph.output(graph.node("If", graph.input(bool, []), **bodies))
    texts, _ = drawn_graph(command, save(tmp_path, graph))
    assert sorted(each[1].split()[1] for each in texts if len(each) > 1) == ["Cos", "If", "Sin"]
