"""What the generators of random single-operator models share."""

import math

import numpy as np

from agreement import assert_agree, random_values
from tflite_files import DTYPES, File

SAME, VALID = 0, 1
NONE, RELU, RELU_N1_TO_1, RELU6, TANH = range(5)

QUANTIZED = ("int8", "uint8", "int16")

# Around the widths of vectors and tiles.
CHANNELS = (1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 24, 31, 33, 40)


class Case(File):
    """A file for one operator and type, and the random choices that go into it.

    `kind` is a word from the operator's types in docs/operators.md, and `dtype` the data's type.
    """

    def __init__(self, operator, kind, rng):
        super().__init__()
        self.operator, self.kind, self.rng = operator, kind, rng
        self.dtype = np.dtype("float32" if kind.startswith("dynamic") else kind)
        self.quantized = self.dtype.name in QUANTIZED
        # {tensor: function that gives its values}, for inputs that cannot be just any.
        self.inputs = {}
        # Where LiteRT is wrong or refuses: a function from the inputs to a list of outputs.
        self.expected = None
        self.resolver = "BUILTIN_REF"
        # Checks the outputs against the expected ones. Any other says why it is needed.
        self.compare = assert_agree
        self.runs = 2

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
        if dtype.name not in QUANTIZED:
            return None
        if dtype == np.int16:
            return self.scale(typical_scale / 256), 0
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

    def draw_inputs(self):
        """New values for every input."""
        values = []
        for index in self.graph.inputs:
            tensor = self.graph.tensors[index]
            if index in self.inputs:
                values.append(np.asarray(self.inputs[index](), DTYPES[tensor.type]))
            else:
                values.append(random_values(self.rng, DTYPES[tensor.type], tensor.shape))
        return values

    def finish(self, inputs, quantization, table=None, dtype=None):
        self.output(self.apply(self.operator, inputs, dtype or self.dtype, quantization, table))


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


EIGHT_BIT = ("int8", "uint8")
NUMERIC = ("float32", *EIGHT_BIT)
MOVABLE = (*NUMERIC, "int32", "int64")
