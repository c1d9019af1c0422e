"""Particular cases of the operators in cases/elementwise.py."""

import numpy as np
import pytest

import pinnace
from agreement import BACKENDS, assert_agree
from cases.case import EIGHT_BIT, Case
from tflite_files import run_litert


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("dtype", EIGHT_BIT)
@pytest.mark.parametrize(
    "operator", ["ADD", "SUB", "MUL", "PRELU", "QUANTIZE", "RELU6", "HARD_SWISH"]
)
def test_every_8_bit_value_at_scales_far_apart(operator, dtype, backend):
    rng = np.random.default_rng(0)
    lowest = int(np.iinfo(dtype).min)
    values = np.tile(np.arange(lowest, lowest + 256).astype(dtype), (16, 1))
    for _ in range(20):
        case = Case(operator, dtype, rng)
        scale = 10 ** rng.uniform(-3.5, 0.5)
        inputs = [case.operand(values.shape, case.quantization(scale))]
        if operator in ("ADD", "SUB", "MUL", "PRELU"):
            other = case.quantization(10 ** rng.uniform(-3.5, 0.5))
            inputs.append(case.operand([16, 1], other, constant=True))
            scale = scale * other[0] * 50 if operator == "MUL" else max(scale, other[0])
        case.finish(inputs, case.quantization(scale * 10 ** rng.uniform(-1.2, 1.2)))
        network = pinnace.load(bytes(case), backends=BACKENDS[backend])
        assert_agree(network.run([values]), run_litert(bytes(case), [values]))
