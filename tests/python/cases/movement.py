"""Operators that only move elements."""

import numpy as np

from cases.case import MOVABLE
from tflite_files import options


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


OPERATORS = {
    "CONCATENATION": (concatenation, MOVABLE),
    "PAD": (pad, MOVABLE),
    "RESHAPE": (reshape, MOVABLE),
    "SHAPE": (shape_of, MOVABLE),
    "SPLIT": (split, MOVABLE),
}

TUNED = {}
