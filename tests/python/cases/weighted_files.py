"""Files of one operator with given weights."""

import numpy as np

import pinnace
from agreement import BACKENDS
from cases.case import SAME
from tflite_files import File, options


def run(file, backend, *inputs):
    (result,) = pinnace.load(bytes(file), backends=BACKENDS[backend]).run(list(inputs)).values()
    return result


def layer(operator, source, weights, table, bias=None, scales=(None,) * 3, dtype=None):
    """`scales` are the quantisations of the input, the weights and the output."""
    file = File()
    inputs = [file.input(source.dtype, source.shape, scales[0]), file.constant(weights, scales[1])]
    if bias is not None:
        bias_scales = scales[0] and (scales[0][0] * scales[1][0], 0)
        inputs.append(file.constant(bias, bias_scales))
    file.output(file.apply(operator, inputs, dtype or source.dtype, scales[2], table))
    return file


def window(name, stride=1, padding=SAME, **fields):
    return options(name, strideH=stride, strideW=stride, padding=padding, **fields)


def transposed(source, weights, shape, table, quantization=None):
    file = File()
    inputs = [file.integers(shape), file.constant(weights, quantization)]
    inputs.append(file.input(source.dtype, source.shape, quantization))
    file.output(file.apply("TRANSPOSE_CONV", inputs, source.dtype, quantization, table))
    return file


def ones(*shape):
    return np.ones(shape, np.float32)
