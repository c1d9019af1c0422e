"""Convolutions and matrix products."""

import math

import numpy as np

from agreement import random_values
from cases.case import CHANNELS, NUMERIC, window
from tflite_files import options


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


OPERATORS = {
    "CONV_2D": (convolution, NUMERIC),
    "DEPTHWISE_CONV_2D": (depthwise_convolution, NUMERIC),
    "FULLY_CONNECTED": (fully_connected, NUMERIC),
}

TUNED = {"CONV_2D": NUMERIC, "DEPTHWISE_CONV_2D": NUMERIC, "FULLY_CONNECTED": NUMERIC}
