"""Writes small TFLite files, and runs files on LiteRT's reference kernels."""

import contextlib

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType

from flat_builder import Builder

DTYPES = {
    getattr(schema.TensorType, name.upper()): np.dtype(name)
    for name in (
        *("float16", "float32", "float64", "complex64", "bool", "int8", "int16", "int32", "int64"),
        *("uint8", "uint16", "uint32", "uint64"),
    )
}
TENSOR_TYPES = {dtype: code for code, dtype in DTYPES.items()}


def options(name, **fields):
    """An operator's options table, such as options("Conv2D", strideH=2)."""
    table = getattr(schema, f"{name}OptionsT")()
    for field, value in fields.items():
        assert hasattr(table, field), f"{name}Options has no {field}"
        setattr(table, field, value)
    return table


class File:
    """A model under construction. Tensors are indexes into the newest subgraph.

    A quantisation is (scale, zero point) or (scales, zero points, axis).
    """

    def __init__(self):
        self.model = schema.ModelT()
        self.model.version = 3
        self.model.operatorCodes = []
        self.model.subgraphs = []
        self.model.buffers = [schema.BufferT()]
        self.model.signatureDefs = []
        self.subgraph()

    def subgraph(self):
        self.graph = schema.SubGraphT()
        self.graph.tensors, self.graph.operators = [], []
        self.graph.inputs, self.graph.outputs = [], []
        self.model.subgraphs.append(self.graph)

    def tensor(self, dtype, shape=(), quantization=None, name=None):
        """A dimension of -1 is open, and 1 by default."""
        tensor = schema.TensorT()
        tensor.name = f"tensor{len(self.graph.tensors)}" if name is None else name
        tensor.type = TENSOR_TYPES[np.dtype(dtype)]
        tensor.shape = [1 if size < 0 else size for size in shape]
        if -1 in shape:
            tensor.shapeSignature = list(shape)
        if quantization is not None:
            scales, zero_points, axis = (*quantization, 0)[:3]
            tensor.quantization = schema.QuantizationParametersT()
            tensor.quantization.scale = np.atleast_1d(scales).astype(np.float32)
            tensor.quantization.zeroPoint = np.atleast_1d(zero_points).astype(np.int64)
            tensor.quantization.quantizedDimension = axis
        self.graph.tensors.append(tensor)
        return len(self.graph.tensors) - 1

    def input(self, dtype, shape, quantization=None, name=None):
        self.graph.inputs.append(self.tensor(dtype, shape, quantization, name))
        return self.graph.inputs[-1]

    def constant(self, values, quantization=None):
        index = self.tensor(values.dtype, values.shape, quantization)
        buffer = schema.BufferT()
        buffer.data = np.frombuffer(values.tobytes(), np.uint8)
        self.graph.tensors[index].buffer = len(self.model.buffers)
        self.model.buffers.append(buffer)
        return index

    def nibbles(self, values, quantization=None, kind="INT4"):
        """A constant of int4, or of another type that is narrower than a byte."""
        bits = int(kind[-1])
        fields = np.append(values.ravel(), [0] * (-values.size % (8 // bits))).astype(np.uint8)
        packed = np.unpackbits(fields[:, None], axis=1, count=bits, bitorder="little")
        index = self.constant(np.packbits(packed, bitorder="little"), quantization)
        self.graph.tensors[index].type = getattr(schema.TensorType, kind)
        self.graph.tensors[index].shape = list(values.shape)
        return index

    def variable(self, dtype, shape, quantization=None):
        """A tensor that an operator reads and overwrites."""
        index = self.tensor(dtype, shape, quantization)
        self.graph.tensors[index].isVariable = True
        return index

    def integers(self, values, dtype=np.int32):
        return self.constant(np.array(values, dtype))

    def node(self, operator, inputs, outputs, table=None):
        """`operator` is a builtin's name, or else is taken for a custom operator's.

        `table` is from `options`, or is a custom operator's bytes. Returns the node.
        """
        code = schema.OperatorCodeT()
        code.builtinCode = getattr(schema.BuiltinOperator, operator, schema.BuiltinOperator.CUSTOM)
        code.deprecatedBuiltinCode = min(code.builtinCode, 127)
        if code.builtinCode == schema.BuiltinOperator.CUSTOM:
            code.customCode = operator
        node = schema.OperatorT()
        node.opcodeIndex = len(self.model.operatorCodes)
        node.inputs, node.outputs = list(inputs), list(outputs)
        name = type(table).__name__[:-1]
        if isinstance(table, bytes):
            node.customOptions = list(table)
        elif hasattr(schema.BuiltinOptions2, name):
            node.builtinOptions2 = table
            node.builtinOptions2Type = getattr(schema.BuiltinOptions2, name)
        elif table is not None:
            node.builtinOptions = table
            node.builtinOptionsType = getattr(schema.BuiltinOptions, name)
        self.model.operatorCodes.append(code)
        self.graph.operators.append(node)
        return node

    def apply(self, operator, inputs, dtype, quantization=None, table=None):
        """Adds a node with one output, whose shape is left for the runtime to infer."""
        output = self.tensor(dtype, (), quantization)
        self.node(operator, inputs, [output], table)
        return output

    def output(self, *tensors):
        self.graph.outputs.extend(tensors)

    def signature(self, key, inputs, outputs):
        """Names the newest subgraph, and its inputs and outputs by {name: tensor}."""

        def tensor_map(name, tensor):
            entry = schema.TensorMapT()
            entry.name, entry.tensorIndex = name, tensor
            return entry

        signature = schema.SignatureDefT()
        signature.signatureKey = key
        signature.subgraphIndex = len(self.model.subgraphs) - 1
        signature.inputs = [tensor_map(*item) for item in inputs.items()]
        signature.outputs = [tensor_map(*item) for item in outputs.items()]
        self.model.signatureDefs.append(signature)

    def __bytes__(self):
        builder = Builder()
        return builder.finish(self.model.Pack(builder), b"TFL3")


class Shared:
    """Stands for a table that is written once, however many offsets lead to it."""

    def __init__(self, table):
        self.table, self.offset = table, None

    def Pack(self, builder):  # noqa: N802
        self.offset = self.offset or self.table.Pack(builder)
        return self.offset


class LiteRT:
    """The first subgraph of a file, which keeps its state from one run to the next."""

    def __init__(self, content, resolver="BUILTIN_REF"):
        self.interpreter = Interpreter(
            model_content=content, experimental_op_resolver_type=OpResolverType[resolver]
        )
        self.shapes = None
        # The public lists come with every detail of each tensor, which is slow.
        self.inputs = self.interpreter._interpreter.InputIndices()
        self.outputs = self.interpreter._interpreter.OutputIndices()

    def run(self, inputs):
        interpreter = self.interpreter
        shapes = [values.shape for values in inputs]
        if shapes != self.shapes:
            for index, shape in zip(self.inputs, shapes, strict=True):
                interpreter.resize_tensor_input(index, shape)
            interpreter.allocate_tensors()
            self.shapes = shapes
        for index, values in zip(self.inputs, inputs, strict=True):
            interpreter.set_tensor(index, values)
        interpreter.invoke()
        return [interpreter.get_tensor(index) for index in self.outputs]


def run_litert(content, inputs):
    """The outputs, in order, of one run on LiteRT's reference kernels."""
    return LiteRT(content).run(inputs)


def index_list(values, dtype):
    """A sparse axis's segments or indexes, and the tag of their type."""
    name = f"{np.dtype(dtype).name.capitalize()}Vector"
    table = getattr(schema, f"{name}T")()
    table.values = np.array(values, dtype)
    return table, getattr(schema.SparseIndexVector, name)


def sparse_constant(file, values, blocks, order, compressed, quantization=None, index_type="int32"):
    """Adds a constant without those of its zeros that the layout lets it leave out.

    `blocks` is {axis: size}. Each adds an axis after the tensor's own. `order` is that in which all
    of the axes are stored, and `compressed` says for each in turn whether it omits empty parts.
    """
    sizes = [(size // blocks.get(i, 1), blocks.get(i, 1)) for i, size in enumerate(values.shape)]
    axes = [*range(0, 2 * values.ndim, 2), *(2 * axis + 1 for axis in blocks)]
    rest = [axis for axis in range(2 * values.ndim) if axis not in axes]
    tree = values.reshape(np.ravel(sizes)).transpose([axes[each] for each in order] + rest)
    parts, levels = [tree], []
    for extent, omits in zip(tree.shape, compressed, strict=False):
        kept = [[i for i in range(extent) if not omits or part[i].any()] for part in parts]
        level = schema.DimensionMetadataT(format=int(omits), denseSize=extent)
        if omits:
            segments = np.cumsum([0, *map(len, kept)])
            indexes = [i for each in kept for i in each]
            level.arraySegments, level.arraySegmentsType = index_list(segments, "int32")
            level.arrayIndices, level.arrayIndicesType = index_list(indexes, index_type)
        parts = [part[i] for part, each in zip(parts, kept, strict=True) for i in each]
        levels.append(level)
    index = file.constant(np.array(parts, values.dtype), quantization)
    file.graph.tensors[index].shape = list(values.shape)
    file.graph.tensors[index].sparsity = schema.SparsityParametersT(
        traversalOrder=list(order), blockMap=list(blocks), dimMetadata=levels
    )
    return index


@contextlib.contextmanager
def subgraph(file):
    """Within it, `file` adds to a new subgraph, whose index it gives."""
    outer = file.graph
    file.subgraph()
    yield len(file.model.subgraphs) - 1
    file.graph = outer


def resource(file):
    """A tensor for a variable's handle."""
    index = file.tensor("int32")
    file.graph.tensors[index].type = schema.TensorType.RESOURCE
    return index


def handle(file, name, container=""):
    index = resource(file)
    file.node("VAR_HANDLE", [], [index], options("VarHandle", container=container, sharedName=name))
    return index
