"""Particular cases of the operators in cases/weighted.py."""

import numpy as np
import pytest

from agreement import BACKENDS, assert_agree, check_file, random_values
from cases import make_case
from cases.case import RELU
from cases.weighted_files import layer, ones, run, transposed, window
from tflite_files import File, options, run_litert

UNIT = (1, 0)


@pytest.fixture(params=BACKENDS)
def backend(request):
    return request.param


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_same_padding_is_never_negative(backend):
    source = ones(1, 17, 18, 7)
    file = layer("CONV_2D", source, ones(16, 3, 3, 7), window("Conv2D", 10))
    np.testing.assert_array_equal(run(file, backend, source), 63 * ones(1, 2, 2, 16), strict=True)


def test_depthwise_kernel_with_unequal_sides(backend):
    source = ones(1, 8, 8, 2)
    file = layer("DEPTHWISE_CONV_2D", source, ones(1, 3, 1, 2), window("DepthwiseConv2D", 2))
    expected = np.float32([3, 3, 3, 2]).reshape(1, 4, 1, 1) * ones(1, 4, 4, 2)
    np.testing.assert_array_equal(run(file, backend, source), expected, strict=True)


@pytest.mark.parametrize("dtype", ["float32", "int8"])
def test_transposed_convolution_pads_each_axis_and_applies_its_activation(dtype, backend):
    source = np.array([[1, 2], [-3, 4]], dtype).reshape(1, 2, 2, 1)
    weights = np.arange(1, 9, dtype=dtype).reshape(1, 4, 2, 1)
    table = window("TransposeConv", 2, fusedActivationFunction=RELU)
    file = transposed(source, weights, [1, 4, 4, 1], table, UNIT if dtype == "int8" else None)
    expected = [[3, 4, 6, 8], [2, 0, 14, 20], [0, 0, 26, 32], [0, 0, 20, 24]]
    assert run(file, backend, source)[0, :, :, 0].tolist() == expected


def test_uint8_inputs_times_int8_weights_do_not_saturate(backend):
    source, weights = np.full((1, 4), 255, np.uint8), np.full((1, 4), 127, np.int8)
    file = layer("FULLY_CONNECTED", source, weights, None, None, [UNIT, UNIT, (4, 0)], np.int16)
    assert run(file, backend, source).tolist() == [[129_540 / 4]]


@pytest.mark.parametrize("operator", ["CONV_2D", "DEPTHWISE_CONV_2D"])
def test_padding_is_the_zero_point(operator, backend, rng):
    source, bias = np.full((1, 5, 6, 4), -128, np.int8), np.int32([-9, 0, 5, 100])
    filters, name = (4, "Conv2D") if operator == "CONV_2D" else (1, "DepthwiseConv2D")
    weights = random_values(rng, np.int8, (filters, 3, 3, 4))
    file = layer(operator, source, weights, window(name), bias, [(1, -128), UNIT, UNIT])
    np.testing.assert_array_equal(run(file, backend, source), np.broadcast_to(bias, source.shape))


def test_each_row_of_weights_has_its_own_scale(backend):
    source, weights = np.full((1, 4), 5, np.int8), np.full((2, 4), 50, np.int8)
    file = layer(
        "FULLY_CONNECTED", source, weights, None, None, [UNIT, ([0.01, 0.1], [0, 0]), UNIT]
    )
    assert run(file, backend, source).tolist() == [[10, 100]]


def test_int16_sum_without_a_bias_has_64_bits(backend):
    source, weights = np.full((1, 1024), 32767, np.int16), np.full((1, 1024), 127, np.int8)
    file = layer("FULLY_CONNECTED", source, weights, None, None, [UNIT, UNIT, (127 * 1024, 0)])
    assert run(file, backend, source).tolist() == [[4_261_282_816 / (127 * 1024)]]


def test_int16_sum_with_an_int32_bias_has_64_bits(backend):
    """LiteRT's has 32, and wraps."""
    source, weights = np.full((1, 1024), 32767, np.int16), np.full((1, 1024), 127, np.int8)
    scales = [UNIT, UNIT, (127 * 1024, 0)]
    file = layer("FULLY_CONNECTED", source, weights, None, np.int32([-127 * 1024]), scales)
    assert run(file, backend, source).tolist() == [[32766]]


@pytest.mark.parametrize("kind", ["float32", "int8", "uint8", "int16", "dynamic"])
@pytest.mark.parametrize("operator", ["CONV_2D", "DEPTHWISE_CONV_2D"])
def test_omitted_bias_is_zero(operator, kind, backend):
    """LiteRT refuses most of these files, so the answer is that with a bias of zeros."""
    for seed in range(4):
        case = make_case(operator, kind, seed)
        bias = case.model.buffers[-1]
        bias.data = np.zeros_like(bias.data)
        inputs = case.draw_inputs()
        expected = run(case, "reference", *inputs)
        case.graph.operators[0].inputs[2:] = [-1] * (seed % 2)
        assert_agree({"output": run(case, backend, *inputs)}, [expected])


@pytest.mark.parametrize("asymmetric", [False, True])
def test_dynamic_range_rows_round_as_litert_does(asymmetric, backend):
    """Rows full of halves, of one sign, of one value and of zeros, through the identity."""
    halves = np.arange(-127, 128, 0.5)
    rows = [halves, halves + 0.5, halves * 0.3, np.abs(halves), -np.abs(halves), halves * 0]
    rows += [np.minimum(halves - 1, 126), halves * 0 + 3, halves * 1e-20, halves * 1e20]
    rows[1] = np.append(rows[1][:-1], -127)
    source = np.float32(rows)
    table = options("FullyConnected", asymmetricQuantizeInputs=asymmetric)
    identity = np.eye(len(halves), dtype=np.int8)
    file = layer("FULLY_CONNECTED", source, identity, table, None, [None, UNIT, None])
    # One step of a row's scale is 4e-3 of its largest value or more.
    np.testing.assert_allclose(
        run(file, backend, source), run_litert(bytes(file), [source])[0], rtol=1e-6
    )


@pytest.mark.parametrize("asymmetric", [False, True])
@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf, 3e38, 1e-45])
def test_extreme_dynamic_range_row_leaves_the_others_alone(value, asymmetric, backend, rng):
    source, weights = random_values(rng, np.float32, (3, 20)), random_values(rng, np.int8, (5, 20))
    table = options("FullyConnected", asymmetricQuantizeInputs=asymmetric)
    file = layer("FULLY_CONNECTED", source, weights, table, None, [None, (0.01, 0), None])
    expected = run(file, backend, source)
    source[1] = [value, -value, *[0] * 18]
    np.testing.assert_array_equal(run(file, backend, source)[::2], expected[::2])


def test_dynamic_range_weights_may_change_between_runs(backend, rng):
    """LiteRT keeps their first sums, so each run is compared with a new interpreter's."""
    file = File()
    inputs = [file.input("float32", (3, 9)), file.input("int8", (9, 5), (0.01, 0))]
    table = options("BatchMatMul", asymmetricQuantizeInputs=True)
    file.output(file.apply("BATCH_MATMUL", inputs, "float32", None, table))
    check_file(file, rng, backend)


@pytest.mark.parametrize("operator", ["CONV_2D", "FULLY_CONNECTED"])
def test_old_dynamic_range_weights_are_signed_though_called_uint8(operator, backend, rng):
    shape, table = ((4, 1, 1, 8), window("Conv2D")) if operator == "CONV_2D" else ((4, 8), None)
    weights = rng.integers(-127, 128, shape).astype(np.uint8)
    file = layer(operator, ones(2, 3, 3, 8), weights, table, ones(4), [None, (0.01, 0), None])
    check_file(file, rng, backend)


def test_int8_inputs_give_int16_results(backend, rng):
    """LiteRT reads the operands as uint8, so it is given them as that."""
    source, weights = random_values(rng, np.int8, (3, 40)), random_values(rng, np.int8, (9, 40))
    bias = np.arange(9, dtype=np.int32) * 1000

    def convert(values, offset):
        return (values.astype(int) + offset).astype(np.uint8 if offset else np.int8)

    def build(offset):
        scales = [(0.05, offset + 7), (0.01, offset), (0.003, 0)]
        operands = convert(source, offset), convert(weights, offset)
        return layer("FULLY_CONNECTED", *operands, None, bias, scales, np.int16)

    expected = run_litert(bytes(build(128)), [convert(source, 128)])
    assert_agree({"output": run(build(0), backend, source)}, expected)


@pytest.mark.parametrize("constant", [False, True])
def test_int8_matrices_give_int32_sums(constant, backend, rng):
    file = File()
    right = random_values(rng, np.int8, (33, 5))
    inputs = [file.input("int8", (2, 3, 33))]
    inputs.append(file.constant(right) if constant else file.input("int8", right.shape))
    file.output(file.apply("BATCH_MATMUL", inputs, "int32", None, options("BatchMatMul")))
    check_file(file, rng, backend)


def test_product_over_nothing_is_zero(backend):
    file = File()
    inputs = [file.input("float32", (2, 3, 0)), file.input("float32", (0, 4))]
    file.output(file.apply("BATCH_MATMUL", inputs, "float32"))
    result = run(file, backend, ones(2, 3, 0), ones(0, 4))
    np.testing.assert_array_equal(result, 0 * ones(2, 3, 4), strict=True)
