"""Writes small ONNX files, and compares Pinnace with ONNX Runtime on them."""

import numpy as np
import onnx
import onnxruntime

import pinnace
from agreement import BACKENDS, assert_agree, random_values


class Graph:
    """A model or a subgraph under construction. Values are names."""

    def __init__(self, opset=21, prefix="value"):
        self.opset, self.prefix, self.count = opset, prefix, 0
        self.proto = onnx.GraphProto(name=prefix)

    def name(self):
        self.count += 1
        return f"{self.prefix}{self.count}"

    def input(self, dtype, shape, name=None):
        """A dimension may be a name, or None."""
        element = onnx.helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        name = name or self.name()
        self.proto.input.append(onnx.helper.make_tensor_value_info(name, element, shape))
        return name

    def constant(self, values, dtype=None):
        tensor = onnx.numpy_helper.from_array(np.asarray(values, dtype), self.name())
        self.proto.initializer.append(tensor)
        return tensor.name

    def node(self, operator, *inputs, outputs=1, **attributes):
        """Returns the output, or a list of several. `operator` may begin with its domain."""
        domain, _, kind = operator.rpartition(".")
        names = [self.name() for _ in range(outputs)]
        self.proto.node.append(
            onnx.helper.make_node(kind, inputs, names, domain=domain, **attributes)
        )
        return names[0] if outputs == 1 else names

    def output(self, *names):
        self.proto.output.extend(map(onnx.helper.make_empty_tensor_value_info, names))

    def model(self):
        domains = {node.domain for node in self.proto.node} - {""}
        versions = [("", self.opset), *((domain, 1) for domain in sorted(domains))]
        imports = [onnx.helper.make_opsetid(*version) for version in versions]
        return onnx.helper.make_model(self.proto, opset_imports=imports, ir_version=10)

    def __bytes__(self):
        return self.model().SerializeToString()


def field(number, content):
    """Protocol Buffers' own writer refuses deep nesting."""
    head, length = bytearray([number << 3 | 2]), len(content)
    while length > 127:
        head.append(length & 127 | 128)
        length >>= 7
    return bytes(head) + bytes([length]) + content


def only(outputs):
    (values,) = outputs.values()
    return values


def onnx_runtime(content, optimised=False):
    """A function from a list of inputs to the list of outputs."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    if not optimised:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(content, options)
    names = [each.name for each in session.get_inputs()]
    return lambda inputs: session.run(None, dict(zip(names, inputs, strict=True)))


def check_graph(graph, *runs, compare=assert_agree):
    """Each run is a list of inputs; the default is random ones. Returns the network for `cpu`."""
    content = bytes(graph)
    networks = {name: pinnace.load(content, backends=each) for name, each in BACKENDS.items()}
    rng, oracle = np.random.default_rng(0), onnx_runtime(content)
    tensors = networks["cpu"].inputs
    for inputs in runs or [[random_values(rng, one.dtype, one.default_shape) for one in tensors]]:
        expected = oracle(inputs)
        for name, network in networks.items():
            compare(network.run(inputs), expected, name)
    return networks["cpu"]
