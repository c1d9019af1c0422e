"""The yardstick for an arena: the most bytes live at once in a TFLite file's own graph."""

import math
from typing import Any

import numpy as np
from ai_edge_litert import schema_py_generated as schema

TYPE_NAMES = {
    code: name.lower() for name, code in vars(schema.TensorType).items() if name.isupper()
}


def tensor_bytes(tensor: Any) -> int:
    elements = math.prod(int(tensor.Shape(axis)) for axis in range(tensor.ShapeLength()))
    return elements * int(np.dtype(TYPE_NAMES[tensor.Type()]).itemsize)


def peak_live_bytes(content: bytes) -> int:
    """Follows the first subgraph in the file's order, at the shapes that the file declares.

    A tensor is live from the node that writes it to the last one that reads it, both included. An
    input is live from the start, and an output to the end. What depends on no input is a weight,
    and does not count.
    """
    graph = schema.Model.GetRootAs(content).Subgraphs(0)
    node_count = graph.OperatorsLength()
    first = {graph.Inputs(i): 0 for i in range(graph.InputsLength())}
    last = dict(first)
    for position in range(node_count):
        node = graph.Operators(position)
        read = {node.Inputs(i) for i in range(node.InputsLength())} & first.keys()
        if read:
            written = {node.Outputs(i) for i in range(node.OutputsLength())}
            first.update(dict.fromkeys(written, position))
            last.update(dict.fromkeys(read | written, position))
    last.update({graph.Outputs(i): node_count for i in range(graph.OutputsLength())})

    live = np.zeros(node_count + 1, np.int64)
    for tensor, start in first.items():
        live[start : last[tensor] + 1] += tensor_bytes(graph.Tensors(tensor))
    return int(live.max())
