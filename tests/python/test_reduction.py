"""Particular cases of the operators in cases/reduction.py."""

import numpy as np
import pytest

import pinnace
from agreement import BACKENDS, random_values
from tflite_files import File, options


@pytest.mark.parametrize("backend", BACKENDS)
def test_great_int8_enlargement_stays_inside_the_image(backend):
    """LiteRT's rounded step overshoots here, and it reads past the last row."""
    file = File()
    inputs = [file.input("int8", (1, 3, 1, 8), (1, 0)), file.integers([823, 1])]
    file.output(file.apply("RESIZE_BILINEAR", inputs, "int8", (1, 0), options("ResizeBilinear")))
    image = random_values(np.random.default_rng(0), np.int8, (1, 3, 1, 8))
    (result,) = pinnace.load(bytes(file), backends=BACKENDS[backend]).run([image]).values()
    assert (result[0, 549:] == image[0, 2]).all()


def run(backend, operator, values, *operands, table=None, scale=None, result=None, dtype=None):
    """One node, on an input and then constants. Arrays among those become inputs too."""
    file = File()
    inputs = [file.input(values.dtype, values.shape, scale)]
    for each in operands:
        varies = isinstance(each, np.ndarray)
        inputs.append(file.input(each.dtype, each.shape) if varies else file.integers(each))
    file.output(file.apply(operator, inputs, dtype or values.dtype, result or scale, table))
    arrays = [values, *(each for each in operands if isinstance(each, np.ndarray))]
    (output,) = pinnace.load(bytes(file), backends=BACKENDS[backend]).run(arrays).values()
    return output


@pytest.mark.parametrize("backend", BACKENDS)
def test_int8_sum_saturates(backend):
    assert run(backend, "SUM", np.full(128, 2, np.int8), [0], scale=(1, 0)) == 127


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("width", [17, 18])
@pytest.mark.parametrize("value", [32767, -32768])
def test_int16_average_pool_keeps_the_ends_of_the_range(backend, width, value):
    table = options("Pool2D", padding=1, strideH=1, strideW=1, filterHeight=17, filterWidth=17)
    image = np.full((1, 17, width, 9), value, np.int16)
    result = run(backend, "AVERAGE_POOL_2D", image, table=table, scale=(1, 0))
    np.testing.assert_array_equal(result, image[:, :1, 16:], strict=True)


@pytest.mark.parametrize("backend", BACKENDS)
def test_nearest_resize_with_half_pixel_centres(backend):
    table = options("ResizeNearestNeighbor", halfPixelCenters=True)
    image = np.float32([10, 20, 30]).reshape(1, 1, 3, 1)
    result = run(backend, "RESIZE_NEAREST_NEIGHBOR", image, [1, 2], table=table)
    assert result.ravel().tolist() == [10, 30]


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize(
    ("operator", "dtype", "answer"),
    [
        ("SUM", "float32", 0),
        ("MEAN", "float32", np.nan),
        ("MEAN", "int32", 0),
        ("REDUCE_PROD", "int32", 1),
        ("REDUCE_MAX", "float32", -np.inf),
        ("REDUCE_MIN", "int64", 2**63 - 1),
        ("REDUCE_ANY", "bool", False),
        ("REDUCE_ALL", "bool", True),
    ],
)
def test_reduction_of_nothing(backend, operator, dtype, answer):
    result = run(backend, operator, np.zeros((2, 0), dtype), [1])
    np.testing.assert_array_equal(result, np.full(2, answer, dtype), strict=True)


@pytest.mark.parametrize("backend", BACKENDS)
def test_reduction_of_a_scalar_is_the_scalar(backend):
    assert run(backend, "SUM", np.array(3, np.float32), [0]) == 3


@pytest.mark.parametrize("backend", BACKENDS)
def test_long_rows_of_8_bit_log_softmax_do_not_overflow(backend):
    """LiteRT's 32-bit sum wraps from 4096 equal elements on."""
    result = run(
        backend, "LOG_SOFTMAX", np.zeros(50000, np.int8), scale=(0.1, 0), result=(1 / 16, 127)
    )
    assert (result == 127 - round(16 * np.log(50000))).all()


def test_segment_sum_takes_gaps_and_no_data():
    result = run("cpu", "SEGMENT_SUM", np.int32([1, 2, 4]), np.int32([1, 1, 3]))
    assert result.tolist() == [0, 3, 0, 4]
    assert run("cpu", "SEGMENT_SUM", np.zeros((0, 3), np.int32), np.int32([])).shape == (0, 3)


ROW = np.float32([1, 2, 3])
BYTES = np.int8([1, 2, 3])


def windowed(function):
    return {"table": options("ReduceWindow", reduceFunction=function)}


@pytest.mark.parametrize(
    ("operator", "operands", "keywords", "message"),
    [
        ("SUM", (ROW, [1]), {}, "axis 1 is outside rank 1"),
        ("REDUCE_ANY", (ROW, [0]), {}, "must be bool"),
        ("REDUCE_MAX", (BYTES, [0]), {"scale": (1, 0), "result": (2, 0)}, "share one scale"),
        ("ARG_MAX", (ROW, [0, 0]), {"dtype": "int32"}, "one axis, not 2"),
        ("ARG_MAX", (ROW[:0], [0]), {"dtype": "int32"}, "no elements"),
        ("ARG_MIN", (ROW, [0]), {}, "int32 or int64"),
        ("CUMSUM", (ROW, -2), {}, "axis -2 is outside"),
        ("UNSORTED_SEGMENT_SUM", (ROW, np.int32([0, 2, 1]), 2), {}, "index 2 is outside"),
        ("UNSORTED_SEGMENT_MAX", (ROW, [0, 1], 2), {}, "does not begin with"),
        ("UNSORTED_SEGMENT_MIN", (ROW, [0, 0, 0], -1), {}, "not negative"),
        ("REDUCE_WINDOW", (ROW, ROW[:1], [2], [0], [1]), windowed(1), "strides must be"),
        ("REDUCE_WINDOW", (ROW, ROW[:1], [2, 2], [1], [1]), windowed(1), "sizes must be"),
        ("REDUCE_WINDOW", (ROW, ROW[:0], [2], [1], [1]), windowed(1), "not one element"),
        ("REDUCE_WINDOW", (ROW, ROW[:1], [2], [1], [1]), windowed(0), "function 0"),
        ("REDUCE_WINDOW", (ROW, ROW[:1], [2], [1], [1]), windowed(5), "need bool"),
        ("LOG_SOFTMAX", (BYTES,), {"scale": (1, 0)}, "scale 1/16"),
        ("L2_NORMALIZATION", (BYTES,), {"scale": (1, 0)}, "scale 1/128"),
        ("SOFTMAX", (BYTES,), {"scale": (1, 0), "dtype": "int16"}, "scale 1/65536"),
    ],
)
def test_bad_node_is_refused(operator, operands, keywords, message):
    with pytest.raises(pinnace.Error, match=message):
        run("cpu", operator, *operands, **keywords)
