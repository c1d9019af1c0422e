"""Operators on the elements at one position."""

import numpy as np

from cases.case import EIGHT_BIT, NUMERIC
from tflite_files import options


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


OPERATORS = {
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
    "QUANTIZE": (quantize, NUMERIC),
    "DEQUANTIZE": (dequantize, ("float16", *EIGHT_BIT)),
}

TUNED = {"ADD": NUMERIC, "MUL": NUMERIC}
