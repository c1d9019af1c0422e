"""Graphs of any number of nodes, each of which is large in another way, in both formats."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import flatbuffers
import numpy as np
import onnx
from ai_edge_litert import schema_py_generated as schema

from bench.case import Array

# ONNX's name for each operator, and TFLite's.
BUILTINS = {
    "Abs": "ABS",
    "Add": "ADD",
    "Concat": "CONCATENATION",
    "If": "IF",
    "Less": "LESS",
    "Neg": "NEG",
    "Reshape": "RESHAPE",
    "Split": "SPLIT",
    "Transpose": "TRANSPOSE",
}
SWAP = (0, 2, 1)


@dataclass
class Value:
    dtype: str
    shape: Sequence[int] = ()
    """Of an input or a constant. -1 is open, so that preparing leaves planning for later."""
    data: Array | None = None


@dataclass
class Node:
    """Concat and Split work on axis 1, Transpose swaps that with axis 2, and If is Abs or Neg."""

    operator: str
    inputs: list[int]
    outputs: list[int]


@dataclass
class Graph:
    values: list[Value] = field(default_factory=list)
    nodes: list[Node] = field(default_factory=list)
    inputs: list[int] = field(default_factory=list)
    outputs: list[int] = field(default_factory=list)

    def value(self, dtype: str = "float32") -> int:
        self.values.append(Value(dtype))
        return len(self.values) - 1

    def input(self, shape: Sequence[int] = (-1, 2, 4), dtype: str = "float32") -> int:
        self.values.append(Value(dtype, shape))
        self.inputs.append(len(self.values) - 1)
        return self.inputs[-1]

    def constant(self, numbers: float | Sequence[int], dtype: str = "float32") -> int:
        data = np.array(numbers, dtype)
        self.values.append(Value(dtype, data.shape, data))
        return len(self.values) - 1

    def node(self, operator: str, *inputs: int, dtype: str = "float32") -> int:
        self.nodes.append(Node(operator, list(inputs), [self.value(dtype)]))
        return self.nodes[-1].outputs[0]


def long(graph: Graph, count: int) -> list[int]:
    """One chain, with a constant for every other node."""
    x = graph.input()
    for i in range(count // 2):
        x = graph.node("Neg", graph.node("Add", x, graph.constant(i)))
    return [x]


def transposes(graph: Graph, count: int) -> list[int]:
    """One chain, half of which preparing takes out."""
    x = graph.input()
    for _ in range(count // 2):
        x = graph.node("Transpose", graph.node("Neg", x))
    return [x]


def skips(graph: Graph, count: int) -> list[int]:
    """One chain, whose second half reads each result of the first."""
    kept = [graph.input()]
    for _ in range(count // 2):
        kept.append(graph.node("Neg", kept[-1]))
    x = kept.pop()
    while kept:
        x = graph.node("Add", x, kept.pop())
    return [x]


def branches(graph: Graph, count: int) -> list[int]:
    """One chain of branches that only a run can decide, so that the first run plans them."""
    x, zero = graph.input((-1,)), graph.constant(0)
    for _ in range(count // 4):
        x = graph.node("If", graph.node("Less", x, zero, dtype="bool"), x)
    return [x]


def wide(graph: Graph, count: int) -> list[int]:
    """Every node reads the input, and one joins their results."""
    x = graph.input()
    return [graph.node("Concat", *(graph.node("Add", x, graph.constant(i)) for i in range(count)))]


def parts(graph: Graph, count: int) -> list[int]:
    """One node gives every other its input, between two transposes that cancel."""
    split = Node("Split", [graph.node("Transpose", graph.input((-1, 2, 2 * count)))], [])
    split.outputs = [graph.value() for _ in range(count)]
    graph.nodes.append(split)
    joined = graph.node("Concat", *(graph.node("Neg", part) for part in split.outputs))
    return [graph.node("Transpose", joined)]


def ports(graph: Graph, count: int) -> list[int]:
    """Every node has an input and an output of its own, and half of those inputs are shapes."""
    return [
        graph.node("Neg", graph.node("Reshape", graph.input(), graph.input((1,), "int64")))
        for _ in range(count // 2)
    ]


KINDS: dict[str, Callable[[Graph, int], list[int]]] = {
    kind.__name__: kind for kind in (long, transposes, skips, branches, wide, parts, ports)
}


def make_graph(kind: str, count: int) -> Graph:
    graph = Graph()
    graph.outputs = KINDS[kind](graph, count)
    return graph


def onnx_node(node: Node) -> onnx.NodeProto:
    inputs, outputs = [f"v{i}" for i in node.inputs], [f"v{i}" for i in node.outputs]
    if node.operator != "If":
        attributes: dict[str, dict[str, object]] = {
            "Concat": {"axis": 1},
            "Split": {"axis": 1},
            "Transpose": {"perm": SWAP},
        }
        made = onnx.helper.make_node(node.operator, inputs, outputs)
        for item in attributes.get(node.operator, {}).items():
            made.attribute.append(onnx.helper.make_attribute(*item))
        return made
    then, other = (
        onnx.GraphProto(
            node=[onnx.helper.make_node(operator, inputs[1:], ["result"])],
            output=[onnx.ValueInfoProto(name="result")],
        )
        for operator in ("Abs", "Neg")
    )
    return onnx.helper.make_node("If", inputs[:1], outputs, then_branch=then, else_branch=other)


def write_onnx(graph: Graph) -> bytes:
    model = onnx.ModelProto(ir_version=10, opset_import=[onnx.helper.make_opsetid("", 17)])
    model.graph.node.extend(map(onnx_node, graph.nodes))
    for index in graph.inputs:
        value = graph.values[index]
        element = onnx.helper.np_dtype_to_tensor_dtype(np.dtype(value.dtype))
        model.graph.input.append(
            onnx.helper.make_tensor_value_info(f"v{index}", element, value.shape)
        )
    model.graph.output.extend(onnx.ValueInfoProto(name=f"v{index}") for index in graph.outputs)
    model.graph.initializer.extend(
        onnx.numpy_helper.from_array(value.data, f"v{index}")
        for index, value in enumerate(graph.values)
        if value.data is not None
    )
    return bytes(model.SerializeToString())


def tflite_subgraph(graph: Graph, model: schema.ModelT) -> schema.SubGraphT:
    """It adds to `graph` the operands that ONNX has as attributes."""
    order, axis = graph.constant(SWAP, "int32"), graph.constant(1, "int32")
    subgraph = schema.SubGraphT(tensors=[], inputs=graph.inputs, outputs=graph.outputs)
    for index, value in enumerate(graph.values):
        tensor = schema.TensorT(name=f"v{index}")
        tensor.type = getattr(schema.TensorType, value.dtype.upper())
        if value.shape:
            tensor.shape, tensor.shapeSignature = [abs(size) for size in value.shape], value.shape
        if value.data is not None:
            tensor.buffer = len(model.buffers)
            model.buffers.append(schema.BufferT(data=np.frombuffer(value.data, np.uint8)))
        subgraph.tensors.append(tensor)
    subgraph.operators = []
    tables = {"Concat": schema.ConcatenationOptionsT(axis=1), "If": schema.IfOptionsT(1, 2)}
    for node in graph.nodes:
        added = {"Split": [axis, *node.inputs], "Transpose": [*node.inputs, order]}
        operator = schema.OperatorT(
            list(BUILTINS).index(node.operator), added.get(node.operator, node.inputs), node.outputs
        )
        if table := tables.get(node.operator):
            operator.builtinOptions = table
            operator.builtinOptionsType = getattr(schema.BuiltinOptions, type(table).__name__[:-1])
        subgraph.operators.append(operator)
    return subgraph


def write_tflite(graph: Graph) -> bytes:
    codes = [getattr(schema.BuiltinOperator, name) for name in BUILTINS.values()]
    model = schema.ModelT(3, [schema.OperatorCodeT(code, builtinCode=code) for code in codes])
    graphs = [Graph(list(graph.values), graph.nodes, graph.inputs, graph.outputs)]
    for operator in ("Abs", "Neg"):
        graphs.append(body := Graph())
        body.outputs = [body.node(operator, body.input((-1,)))]
    model.buffers = [schema.BufferT()]
    model.subgraphs = [tflite_subgraph(each, model) for each in graphs]
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    return bytes(builder.Output())


WRITERS = {"tflite": write_tflite, "onnx": write_onnx}
