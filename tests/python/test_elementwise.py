"""Particular cases of the operators in cases/elementwise.py."""

import numpy as np
import pytest

import pinnace
from agreement import BACKENDS, assert_agree, random_values
from cases.case import EIGHT_BIT, RELU, Case
from cases.elementwise import COMPARISONS
from tflite_files import File, options, run_litert

every_backend = pytest.mark.parametrize("backend", BACKENDS)


def run(backend, operator, inputs, dtype=None, quantizations=(None,) * 3, table=None):
    """One node's result. The last quantisation is the output's."""
    file = File()
    operands = [
        file.input(values.dtype, values.shape, quantization)
        for values, quantization in zip(inputs, quantizations, strict=False)
    ]
    file.output(file.apply(operator, operands, dtype or inputs[0].dtype, quantizations[-1], table))
    (result,) = pinnace.load(bytes(file), backends=BACKENDS[backend]).run(inputs).values()
    return result


def check_on_every_backend(case, inputs):
    expected = run_litert(bytes(case), inputs)
    for name, backends in BACKENDS.items():
        assert_agree(pinnace.load(bytes(case), backends=backends).run(inputs), expected, name)


def every_value(dtype):
    return np.arange(np.iinfo(dtype).min, np.iinfo(dtype).max + 1).astype(dtype)


@pytest.mark.parametrize("dtype", EIGHT_BIT)
@pytest.mark.parametrize(
    "operator", ["ADD", "SUB", "MUL", "PRELU", "QUANTIZE", "RELU6", "HARD_SWISH"]
)
def test_every_8_bit_value_at_scales_far_apart(operator, dtype):
    rng = np.random.default_rng(0)
    values = np.tile(every_value(dtype), (16, 1))
    for _ in range(20):
        case = Case(operator, dtype, rng)
        scale = 10 ** rng.uniform(-3.5, 0.5)
        inputs = [case.operand(values.shape, case.quantization(scale))]
        if operator in ("ADD", "SUB", "MUL", "PRELU"):
            other = case.quantization(10 ** rng.uniform(-3.5, 0.5))
            inputs.append(case.operand([16, 1], other, constant=True))
            scale = scale * other[0] * 50 if operator == "MUL" else max(scale, other[0])
        case.finish(inputs, case.quantization(scale * 10 ** rng.uniform(-1.2, 1.2)))
        check_on_every_backend(case, [values])


@pytest.mark.parametrize("operator", ["ADD", "SUB"])
@pytest.mark.parametrize(
    "count", [8, pytest.param(300, marks=pytest.mark.slow)], ids=["few", "many"]
)
def test_every_pair_of_8_bit_terms(operator, count):
    rng = np.random.default_rng(count)
    for turn in range(count):
        case = Case(operator, EIGHT_BIT[turn % 2], rng)
        values = every_value(case.dtype)
        inputs = [case.operand([65536], case.quantization()) for _ in range(2)]
        case.finish(inputs, case.quantization(case.pick(0.014, 0.05, 0.1)))
        check_on_every_backend(case, [values.repeat(256), np.tile(values, 256)])


@pytest.mark.parametrize(
    "count", [20, pytest.param(2000, marks=pytest.mark.slow)], ids=["few", "many"]
)
def test_rsqrt_of_every_int8_value(count):
    rng = np.random.default_rng(count)
    for _ in range(count):
        case = Case("RSQRT", "int8", rng)
        scale = case.scale(0.05)
        case.finish([case.operand([256], (scale, -128))], (case.scale(0.001 / scale**0.5), -128))
        check_on_every_backend(case, [every_value(np.int8)])


@pytest.mark.parametrize(
    "operator",
    [
        "ABS",
        "RELU",
        "LEAKY_RELU",
        "QUANTIZE",
        "LOGISTIC",
        "TANH",
        "EXP",
        "LOG",
        "SQRT",
        "RSQRT",
        "GELU",
        "GELU_TANH",
    ],
)
@pytest.mark.parametrize(
    "count", [3, pytest.param(60, marks=pytest.mark.slow)], ids=["few", "many"]
)
def test_every_int16_value(operator, count):
    rng = np.random.default_rng(count)
    values = every_value(np.int16)[32768 * operator.endswith("SQRT") :]
    for _ in range(count):
        case = Case(operator.removesuffix("_TANH"), "int16", rng)
        source = case.operand(values.shape, case.quantization(10 ** rng.uniform(-2, -0.8)))
        result = (2**-15, 0) if operator in ("LOGISTIC", "TANH") else case.quantization()
        table = {
            "GELU_TANH": options("Gelu", approximate=True),
            "LEAKY_RELU": options("LeakyRelu", alpha=rng.uniform(-1, 1)),
        }.get(operator)
        case.finish([source], result, table)
        check_on_every_backend(case, [values])


@every_backend
@pytest.mark.parametrize("dtype", ["float32", "int32"])
def test_sub_and_div_keep_their_order_whichever_side_is_broadcast(backend, dtype):
    many, one = np.array([[2, 4, 8], [16, 32, 64]], dtype), np.array([8], dtype)
    for a, b in ((many, one), (one, many)):
        np.testing.assert_array_equal(run(backend, "SUB", [a, b]), a - b)
        np.testing.assert_array_equal(run(backend, "DIV", [a, b]), (a / b).astype(dtype))


@every_backend
@pytest.mark.parametrize("dtype", ["int32", "int64", "uint64", "int8"])
def test_integers_wrap(backend, dtype):
    rng = np.random.default_rng(0)
    a, b = (random_values(rng, np.dtype(dtype), [100]) for _ in range(2))
    a[0], b[0] = np.iinfo(dtype).min, np.array(-1).astype(dtype)
    b[b == 0] = 1
    functions = {
        "ADD": np.add,
        "SUB": np.subtract,
        "MUL": np.multiply,
        "FLOOR_DIV": np.floor_divide,
        "FLOOR_MOD": np.mod,
        "MAXIMUM": np.maximum,
    }
    with np.errstate(over="ignore"):
        for operator, function in functions.items():
            np.testing.assert_array_equal(run(backend, operator, [a, b]), function(a, b), operator)
    np.testing.assert_array_equal(run(backend, "ABS", [a]), np.abs(a))
    np.testing.assert_array_equal(run(backend, "LESS", [a, b], np.bool_), a < b)
    np.testing.assert_array_equal(run(backend, "POW", [a, b & 63]), a ** (b & 63))


@every_backend
@pytest.mark.parametrize(
    ("operator", "second", "quantization", "message"),
    [
        ("DIV", np.int32(0), None, "divided by zero"),
        ("DIV", np.int8(5), (0.1, 5), "divided by zero"),
        ("FLOOR_DIV", np.int16(0), None, "divided by zero"),
        ("FLOOR_MOD", np.int64(0), None, "divided by zero"),
        ("POW", np.int32(-1), None, "negative power"),
    ],
)
def test_integer_without_a_result_fails_the_run(backend, operator, second, quantization, message):
    inputs = [np.ones(2, second.dtype), np.array([1, second], second.dtype)]
    with pytest.raises(pinnace.Error, match=message):
        run(backend, operator, inputs, quantizations=[quantization] * 3)


@every_backend
@pytest.mark.parametrize("dtype", ["int8", "uint8", "int16", "int32", "uint32", "int64", "uint64"])
def test_cast_of_a_real_truncates_and_saturates(backend, dtype):
    limits = np.iinfo(dtype)
    values = np.float32([np.nan, np.inf, -np.inf, 1e30, -1e30, limits.max + 1, 2.9, -0.9])
    expected = [0, limits.max, limits.min, limits.max, limits.min, limits.max, 2, 0]
    assert run(backend, "CAST", [values], dtype).tolist() == expected


def test_cast_to_float16_rounds_once_to_even():
    halves = np.arange(0x7C01, dtype=np.uint16).view(np.float16).astype(np.float64)
    halves[-1] = 65536
    ties = (halves[1:] + halves[:-1]) / 2
    values = np.concatenate([halves, -ties, np.nextafter(ties, 0), ties * (1 + 1e-12), [np.nan]])
    with np.errstate(over="ignore"):
        expected = values.astype(np.float16)
    np.testing.assert_array_equal(run("cpu", "CAST", [values], np.float16), expected)


def test_cast_to_the_same_type_is_a_view():
    file = File()
    cast = file.apply("CAST", [file.input(np.float32, [3])], np.float32)
    file.output(file.apply("NEG", [cast], np.float32))
    network = pinnace.load(bytes(file), backends="cpu")
    assert "cast" not in [node.name for node in network.nodes]
    assert_agree(network.run([np.float32([1, 2, 3])]), [np.float32([-1, -2, -3])])


@every_backend
def test_only_not_equal_holds_for_nan(backend):
    a, b = np.float32([np.nan, 1, np.nan]), np.float32([1, np.nan, np.nan])
    for operator, function in COMPARISONS.items():
        np.testing.assert_array_equal(run(backend, operator, [a, b], np.bool_), function(a, b))


def test_8_bit_comparison_at_scales_from_1_upward():
    a, b = every_value(np.int8).reshape(-1, 1), every_value(np.int8)
    found = run("cpu", "LESS", [a, b], np.bool_, [(1, 3), (2.5, -7), None])
    np.testing.assert_array_equal(found, a - 3.0 < (b + 7.0) * 2.5)


def test_8_bit_quotient_of_any_pair_is_the_nearest_step():
    a, b = every_value(np.int8).reshape(-1, 1), np.delete(every_value(np.int8), 128 + 9)
    found = run("cpu", "DIV", [a, b], None, [(0.5, -3), (0.25, 9), (0.125, 1)])
    exact = np.clip((a + 3.0) / (b - 9.0) * 16 + 1, -128, 127)
    assert np.abs(found - exact).max() <= 0.5001


@every_backend
@pytest.mark.parametrize(
    ("operator", "expected"),
    [("NEG", [-4, -20, -36]), ("SQRT", [-20, -20, -12]), ("RSQRT", [127, 127, -18])],
)
def test_quantized_functions_on_both_sides_of_zero(backend, operator, expected):
    values = np.int8([-6, 10, 26])
    assert run(backend, operator, [values], None, [(0.25, 10), (0.25, -20)]).tolist() == expected


def test_fake_quant_with_a_narrow_range():
    table = options("FakeQuant", min=-1, max=1, numBits=2, narrowRange=True)
    found = run("cpu", "FAKE_QUANT", [np.float32([-3, -0.6, 0.4, 0.6, 3])], table=table)
    assert found.tolist() == [-1, -1, 0, 1, 1]


@pytest.mark.parametrize(
    ("operator", "dtypes", "quantizations", "table", "message"),
    [
        ("ADD", ["float32", "int32"], [None] * 3, None, "one known type"),
        ("ADD", ["int8"] * 2, [(1, 0), None, (1, 0)], None, "exactly one scale"),
        ("ADD", ["bool"] * 2, [None] * 3, None, "does not take bool"),
        ("FLOOR_DIV", ["int8"] * 2, [(1, 0)] * 3, None, "does not take quantised"),
        ("MAXIMUM", ["int8"] * 2, [(1, 0), (2, 0), (1, 0)], None, "share one scale"),
        ("MUL", ["int16"] * 2, [(1, 5)] * 3, None, "zero point of 0"),
        (
            "MUL",
            ["complex64"] * 2,
            [None] * 3,
            options("Mul", fusedActivationFunction=RELU),
            "cannot be clamped",
        ),
        ("LESS", ["float32"] * 2, [None] * 3, None, "output must be bool"),
        ("SELECT", ["float32"] * 3, [None] * 3, None, "condition must be bool"),
        ("EXP", ["int32"], [None] * 2, None, "integers that have no scale"),
        ("TANH", ["int16"], [(1, 0)] * 2, None, "scale 1/32768"),
        ("FAKE_QUANT", ["float32"], [None] * 2, options("FakeQuant", max=1), "num_bits"),
        ("FAKE_QUANT", ["float32"], [None] * 2, options("FakeQuant", numBits=8), "its min"),
    ],
)
def test_refusal_names_the_cause(operator, dtypes, quantizations, table, message):
    with pytest.raises(pinnace.Error, match=message):
        run("cpu", operator, [np.ones(2, each) for each in dtypes], None, quantizations, table)
