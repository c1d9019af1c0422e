"""Reductions, normalisations, pools and resizes."""

import numpy as np

from cases.case import NUMERIC, window
from tflite_files import options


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


def softmax(case):
    source = case.operand(case.shape(), case.quantization(case.pick(0.01, 0.05, 0.2)))
    result = (1 / 256, int(np.iinfo(case.dtype).min)) if case.quantized else None
    case.finish([source], result, options("Softmax", beta=case.pick(1.0, 1.0, 0.5, 2.3)))


OPERATORS = {
    "AVERAGE_POOL_2D": (pool, NUMERIC),
    "MAX_POOL_2D": (pool, NUMERIC),
    "MEAN": (mean, NUMERIC),
    "RESIZE_BILINEAR": (resize, NUMERIC),
    "RESIZE_NEAREST_NEIGHBOR": (resize, NUMERIC),
    "SOFTMAX": (softmax, NUMERIC),
}

TUNED = {
    "AVERAGE_POOL_2D": NUMERIC,
    "MAX_POOL_2D": NUMERIC,
    "MEAN": NUMERIC,
    "RESIZE_BILINEAR": NUMERIC,
    "SOFTMAX": NUMERIC,
}
