"""Whatever values a caller gives, every backend gives the same result or the same error."""

import re

import numpy as np
import pytest

import pinnace
from agreement import BACKENDS
from cases import OPERATORS, make_case
from guarded import guarded
from scripts.onnx_node_tests import as_array, is_in_scope, load_cases

# A value that decides a shape may ask for any amount.
MEMORY_LIMIT = 4 << 20

REFUSALS = {"BAD_VALUE", "INVALID_ARGUMENT", "LIMIT_EXCEEDED"}

# `cpu` multiplies the zeros of padding and masks, so what is not finite may spread further than it
# does on `reference`. In a Fourier transform, each multiplies zeros that the other does not.
SPREADING = re.compile("conv|attention", re.IGNORECASE)
FOURIER = re.compile("fft|dft|stft", re.IGNORECASE)


def spoil(values, rng):
    """Puts a few of the type's awkward values in: for an index, a divisor, or arithmetic."""
    if values.dtype.kind in "iu":
        limits = np.iinfo(values.dtype)
        awkward = [limits.min, limits.max, 0, max(limits.min, -1), min(limits.max, 1000)]
    elif values.dtype.kind in "fc":
        awkward = [np.nan, np.inf, -np.inf, 0, -0.0]
    else:
        return values
    values = values.copy()
    if values.size:
        places = rng.integers(values.size, size=rng.integers(1, 3, endpoint=True))
        values.flat[places] = rng.choice(np.array(awkward, values.dtype), len(places))
    return values


def outcome(network, inputs):
    try:
        return list(network.context().run(inputs, loop_timeout=0.05).values())
    except pinnace.Error as error:
        return error


def assert_alike(found, wanted, label):
    if isinstance(wanted, pinnace.Error) or isinstance(found, pinnace.Error):
        statuses = [getattr(each, "status", None) for each in (found, wanted)]
        if pinnace.Status.LOOP_TIMED_OUT in statuses:
            return
        assert statuses[0] == statuses[1], (label, found, wanted)
        assert statuses[0].name in REFUSALS, (label, found)
        return
    for ours, right in zip(found, wanted, strict=True):
        if right.dtype.kind not in "fc":
            np.testing.assert_array_equal(ours, right, label, strict=True)
            continue
        compared = np.full(right.shape, True)
        if SPREADING.search(label):
            compared = np.isfinite(ours)
        if FOURIER.search(label):
            compared = np.isfinite(ours) & np.isfinite(right)
        ours, right = ours[compared], right[compared]
        bound = 1e-3 * max(float(np.abs(right[np.isfinite(right)]).max(initial=0)), 1)
        np.testing.assert_allclose(ours, right, 0, bound, err_msg=label, strict=True)


def check_model(content, draw_inputs, rng, rounds, label):
    networks = {
        name: pinnace.load(content, backends=each, memory_limit=MEMORY_LIMIT)
        for name, each in BACKENDS.items()
    }
    for turn in range(rounds):
        inputs = list(draw_inputs())
        for index in rng.choice(len(inputs), 1 + turn % 2) if inputs else ():
            inputs[index] = spoil(inputs[index], rng)
        inputs = [guarded(each, turn % 2 == 0, False, i) for i, each in enumerate(inputs)]
        outcomes = {name: outcome(network, inputs) for name, network in networks.items()}
        for name, found in outcomes.items():
            assert_alike(found, outcomes["reference"], f"{label}, turn {turn}, {name}")


@pytest.mark.parametrize(
    "seeds", [range(1), pytest.param(range(1, 25), marks=pytest.mark.slow)], ids=["few", "many"]
)
@pytest.mark.parametrize("operator", OPERATORS)
def test_tflite_operator(operator, seeds):
    for kind in OPERATORS[operator][1]:
        for seed in seeds:
            case = make_case(operator, kind, seed)
            check_model(bytes(case), case.draw_inputs, case.rng, 4, f"{operator} {kind} {seed}")


@pytest.mark.parametrize("rounds", [2, pytest.param(20, marks=pytest.mark.slow)])
def test_onnx_node_tests(rounds):
    count = 0
    for case in load_cases():
        if "_expanded" in case.name or not is_in_scope(case.model):
            continue
        content = case.model.SerializeToString()
        try:
            declared = pinnace.load(content, memory_limit=MEMORY_LIMIT).inputs
        except pinnace.Error:
            continue
        inputs = [as_array(values) for values in case.runs[0][0]]
        # NumPy's own types leave out bfloat16 and the integers below a byte.
        if [each.dtype for each in inputs] != [each.dtype for each in declared]:
            continue
        check_model(content, inputs.copy, np.random.default_rng(0), rounds, case.name)
        count += 1
    assert count > 1000
