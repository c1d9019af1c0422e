"""Random single-operator models, over shapes, options and types."""

import math

import numpy as np

from agreement import random_values
from tflite_files import File, options

SAME, VALID = 0, 1
NONE, RELU, RELU_N1_TO_1, RELU6, TANH = range(5)

# Around the widths of vectors and tiles.
CHANNELS = (1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 24, 31, 33, 40)


class Case(File):
    """A file for one operator and type, and the random choices that go into it."""

    def __init__(self, operator, dtype, rng):
        super().__init__()
        self.operator, self.dtype, self.rng = operator, np.dtype(dtype), rng
        self.quantized = self.dtype.itemsize == 1

    def between(self, low, high):
        return int(self.rng.integers(low, high, endpoint=True))

    def pick(self, *choices):
        return choices[self.rng.integers(len(choices))]

    def flag(self):
        return self.pick(False, True)

    def activation(self):
        return self.pick(NONE, NONE, RELU, RELU_N1_TO_1, RELU6)

    def shape(self, lowest_rank=1, highest_rank=4):
        rank = self.between(lowest_rank, highest_rank)
        return [self.between(1, 5) for _ in range(rank - 1)] + [self.pick(*CHANNELS)][:rank]

    def image(self, height=1, width=1, channels=None):
        """At least `height` by `width`."""
        height, width = height + self.between(0, 9), width + self.between(0, 12)
        return [self.pick(1, 1, 2), height, width, channels or self.pick(*CHANNELS)]

    def scale(self, typical):
        """Often a power of two, which makes ties for the rounding to break."""
        scale = typical * 2 ** self.rng.uniform(-1, 1)
        return np.float32(2 ** round(math.log2(scale)) if self.between(0, 3) == 0 else scale)

    def quantization(self, typical_scale=0.05, dtype=None):
        dtype = np.dtype(dtype or self.dtype)
        if dtype.itemsize != 1:
            return None
        lowest = int(np.iinfo(dtype).min)
        offset = self.pick(0, 128, 255, *(self.between(64, 192) for _ in range(5)))
        return self.scale(typical_scale), lowest + offset

    def operand(self, shape, quantization, constant=False):
        if constant:
            return self.constant(random_values(self.rng, self.dtype, shape), quantization)
        return self.input(self.dtype, shape, quantization)

    def make_input(self, constant):
        self.graph.tensors[constant].buffer = 0
        self.graph.inputs.append(constant)

    def finish(self, inputs, quantization, table=None, dtype=None):
        self.output(self.apply(self.operator, inputs, dtype or self.dtype, quantization, table))


def weighted(case, input_shape, weight_shape, channel_axis, table):
    """Finishes an operator with weights and a bias. Few of its results are saturated."""
    channels = weight_shape[channel_axis]
    depth = math.prod(weight_shape) // channels
    quantization = case.quantization()
    source = case.operand(input_shape, quantization)
    weights = random_values(case.rng, case.dtype, weight_shape)
    if case.quantized:
        if case.dtype == np.uint8:
            scales, zero_points = np.array([case.scale(0.01)]), [case.between(90, 160)]
        else:
            scales = np.array([case.scale(0.01) for _ in range(case.pick(1, channels, channels))])
            zero_points = [0] * len(scales)
            weights = np.maximum(weights, -127)
        spread = 6000 * math.sqrt(depth)
        bias = case.rng.normal(0, spread, channels).astype(np.int32)
        operands = [
            case.constant(weights, (scales, zero_points, channel_axis)),
            case.constant(bias, (scales * quantization[0], [0] * len(scales))),
        ]
        quantization = case.quantization(quantization[0] * 0.01 * spread / 30)
    else:
        bias = random_values(case.rng, np.float32, channels)
        operands = [case.constant(weights / np.float32(math.sqrt(depth))), case.constant(bias)]
    if case.between(0, 9) == 0:
        case.make_input(operands[0])
    # LiteRT refuses most convolutions without a bias.
    if case.operator == "FULLY_CONNECTED":
        operands[1:] = case.pick(operands[1:], operands[1:], [-1], [])
    case.finish([source, *operands], quantization, table)


def window(case):
    """A kernel's size, the smallest image that it fits, and its options."""
    height, width = case.pick((1, 1), (3, 3), (3, 3), (5, 5), (case.between(1, 4), 2), (3, 1))
    strides = case.pick((1, 1), (1, 1), (2, 2), (case.between(1, 4), case.between(1, 4)))
    dilations = case.pick((1, 1), (1, 1), (1, 1), (case.between(1, 3), case.between(1, 3)))
    fields = {
        "padding": case.pick(SAME, VALID),
        "strideH": strides[0],
        "strideW": strides[1],
        "fusedActivationFunction": case.activation(),
    }
    if case.operator.endswith("CONV_2D"):
        fields |= {"dilationHFactor": dilations[0], "dilationWFactor": dilations[1]}
    reach = ((height - 1) * dilations[0] + 1, (width - 1) * dilations[1] + 1)
    return (height, width), reach if fields["padding"] == VALID else (1, 1), fields


def convolution(case):
    kernel, smallest, fields = window(case)
    groups = case.pick(1, 1, 1, 1, 2, 3)
    depth, channels = case.pick(*CHANNELS), case.pick(*CHANNELS)
    image = case.image(*smallest, depth * groups)
    weighted(case, image, [channels * groups, *kernel, depth], 0, options("Conv2D", **fields))


def depthwise_convolution(case):
    kernel, smallest, fields = window(case)
    image, multiplier = case.image(*smallest), case.pick(1, 1, 1, 2, 8)
    table = options("DepthwiseConv2D", depthMultiplier=multiplier, **fields)
    weighted(case, image, [1, *kernel, image[3] * multiplier], 3, table)


def fully_connected(case):
    shape, keep = case.shape(), case.flag()
    depth = shape[-1] if keep else math.prod(shape[case.between(0, len(shape) - 1) :])
    table = options("FullyConnected", keepNumDims=keep, fusedActivationFunction=case.activation())
    weighted(case, shape, [case.pick(*CHANNELS), depth], 0, table)


def pool(case):
    (height, width), smallest, fields = window(case)
    quantization = case.quantization()
    table = options("Pool2D", filterHeight=height, filterWidth=width, **fields)
    case.finish([case.operand(case.image(*smallest), quantization)], quantization, table)


def mean(case):
    shape, axes = case.image(), [1, 2]
    if case.flag():
        shape = case.shape(1, 5)
        axes = [case.between(-len(shape), len(shape) - 1) for _ in range(case.between(1, 3))]
    quantization = case.quantization()
    inputs = [case.operand(shape, quantization), case.integers(axes)]
    result = case.pick(quantization, case.quantization())
    case.finish(inputs, result, options("Reducer", keepDims=case.flag()))


def resize(case):
    image, quantization = case.image(), case.quantization()
    doubled = [2 * image[1], 2 * image[2]]
    size = case.pick(doubled, *([case.between(1, 20), case.between(1, 20)] for _ in range(3)))
    corners, centres = case.pick((False, False), (True, False), (False, True))
    name = case.operator.title().replace("_", "")
    table = options(name, alignCorners=corners, halfPixelCenters=centres)
    case.finish([case.operand(image, quantization), case.integers(size)], quantization, table)


def broadcast_pair(case, first, second):
    """Two operands that broadcast in either direction, of which one may be constant."""
    full = case.shape(0, 5)

    def partial():
        return [case.pick(size, 1) for size in full[case.between(0, len(full)) :]]

    shapes = case.pick(
        (full, full),
        (full, full[-1:]),
        (full, partial()),
        (partial(), full),
        (partial(), partial()),
    )
    constant = case.pick(None, None, 0, 1)
    return [
        case.operand(shapes[0], first, constant == 0),
        case.operand(shapes[1], second, constant == 1),
    ]


def arithmetic(case):
    inputs = broadcast_pair(case, case.quantization(), case.quantization())
    table = options(case.operator.title(), fusedActivationFunction=case.activation())
    case.finish(inputs, case.quantization(0.2 if case.operator == "MUL" else 0.08), table)


def extremum(case):
    quantization = case.quantization()
    case.finish(broadcast_pair(case, quantization, quantization), quantization)


def prelu(case):
    shape = case.shape()
    slope = case.pick(shape, shape[-1:], [case.pick(size, 1) for size in shape[1:]] or [1])
    inputs = [
        case.operand(shape, case.quantization()),
        case.operand(slope, case.quantization(0.005), constant=case.between(0, 3) > 0),
    ]
    case.finish(inputs, case.quantization())


def unary(case):
    quantization = case.quantization(case.pick(0.01, 0.05, 0.2))
    result = case.pick(quantization, case.quantization())
    if case.quantized:
        lowest = int(np.iinfo(case.dtype).min)
        fixed = {"LOGISTIC": (1 / 256, lowest), "TANH": (1 / 128, lowest + 128)}
        result = fixed.get(case.operator, result)
    case.finish([case.operand(case.pick(case.shape(0), [1000]), quantization)], result)


def softmax(case):
    source = case.operand(case.shape(), case.quantization(case.pick(0.01, 0.05, 0.2)))
    result = (1 / 256, int(np.iinfo(case.dtype).min)) if case.quantized else None
    case.finish([source], result, options("Softmax", beta=case.pick(1.0, 1.0, 0.5, 2.3)))


def quantize(case):
    dtype = case.pick(np.int8, np.uint8)
    source = case.operand(case.shape(0), case.quantization())
    case.finish([source], case.quantization(dtype=dtype), dtype=dtype)


def dequantize(case):
    shape, quantization = case.shape(), case.quantization()
    if case.quantized and case.flag():
        axis = case.between(0, len(shape) - 1)
        pairs = [case.quantization() for _ in range(shape[axis])]
        quantization = (*zip(*pairs, strict=True), axis)
    case.finish([case.operand(shape, quantization)], None, dtype=np.float32)


def pad(case):
    shape, quantization = case.shape(1, 5), case.quantization()
    amounts = [[case.pick(0, 0, 1, 3), case.pick(0, 0, 1, 2)] for _ in shape]
    amounts = case.integers(amounts, case.pick(np.int32, np.int64))
    case.finish([case.operand(shape, quantization), amounts], quantization)


def concatenation(case):
    shape, quantization = case.shape(1, 5), case.quantization()
    axis = case.between(-len(shape), len(shape) - 1)
    inputs = []
    for position in range(case.between(1, 4)):
        shape[axis] = case.between(1, 9)
        inputs.append(case.operand(shape, quantization, constant=position == 2))
    case.finish(inputs, quantization, options("Concatenation", axis=axis))


def split(case):
    shape, quantization, parts = case.shape(), case.quantization(), case.between(1, 4)
    axis = case.between(-len(shape), len(shape) - 1)
    shape[axis] *= parts
    inputs = [case.integers(axis), case.operand(shape, quantization)]
    outputs = [case.tensor(case.dtype, (), quantization) for _ in range(parts)]
    case.node("SPLIT", inputs, outputs, options("Split", numSplits=parts))
    case.output(*outputs)


def reshape(case):
    shape, quantization = case.shape(), case.quantization()
    target = [int(size) for size in case.rng.permutation([*shape, 1])]
    if case.flag():
        target[: case.between(1, len(target))] = [-1]
    source = case.operand(shape, quantization)
    if case.flag():
        case.finish([source, case.integers(target)], quantization)
    else:
        case.finish([source], quantization, options("Reshape", newShape=target))


def shape_of(case):
    dtype, code = case.pick((np.int32, 2), (np.int64, 4))
    source = case.operand(case.shape(1, 5), case.quantization())
    case.finish([source], None, options("Shape", outType=code), dtype)


EIGHT_BIT = ("int8", "uint8")
NUMERIC = ("float32", *EIGHT_BIT)
MOVABLE = (*NUMERIC, "int32", "int64")

# Each operator's generator, and the types of its first input.
OPERATORS = {
    "CONV_2D": (convolution, NUMERIC),
    "DEPTHWISE_CONV_2D": (depthwise_convolution, NUMERIC),
    "FULLY_CONNECTED": (fully_connected, NUMERIC),
    "AVERAGE_POOL_2D": (pool, NUMERIC),
    "MAX_POOL_2D": (pool, NUMERIC),
    "MEAN": (mean, NUMERIC),
    "RESIZE_BILINEAR": (resize, NUMERIC),
    "RESIZE_NEAREST_NEIGHBOR": (resize, NUMERIC),
    "ADD": (arithmetic, NUMERIC),
    "SUB": (arithmetic, NUMERIC),
    "MUL": (arithmetic, NUMERIC),
    "DIV": (arithmetic, ("float32",)),
    "MAXIMUM": (extremum, NUMERIC),
    "MINIMUM": (extremum, NUMERIC),
    "PRELU": (prelu, NUMERIC),
    "RELU": (unary, NUMERIC),
    "RELU6": (unary, NUMERIC),
    "RELU_N1_TO_1": (unary, NUMERIC),
    "RELU_0_TO_1": (unary, NUMERIC),
    "LOGISTIC": (unary, NUMERIC),
    "TANH": (unary, NUMERIC),
    "HARD_SWISH": (unary, NUMERIC),
    "SOFTMAX": (softmax, NUMERIC),
    "QUANTIZE": (quantize, NUMERIC),
    "DEQUANTIZE": (dequantize, ("float16", *EIGHT_BIT)),
    "PAD": (pad, MOVABLE),
    "CONCATENATION": (concatenation, MOVABLE),
    "SPLIT": (split, MOVABLE),
    "RESHAPE": (reshape, MOVABLE),
    "SHAPE": (shape_of, MOVABLE),
}


def make_case(operator, dtype, seed):
    case = Case(operator, dtype, np.random.default_rng([seed, *f"{operator} {dtype}".encode()]))
    OPERATORS[operator][0](case)
    return case
