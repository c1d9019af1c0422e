"""Particular cases of the operators in cases/weighted.py."""

import numpy as np
import pytest

from agreement import BACKENDS, check_file
from cases import make_case
from cases.case import NUMERIC


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("dtype", NUMERIC)
@pytest.mark.parametrize("operator", ["CONV_2D", "DEPTHWISE_CONV_2D"])
def test_omitted_bias_is_zero(operator, dtype, backend):
    """LiteRT refuses most of these files, so it is given a bias of zeros."""
    for seed in range(4):
        case = make_case(operator, dtype, seed)
        bias = case.model.buffers[-1]
        bias.data = np.zeros_like(bias.data)
        with_zeros = bytes(case)
        case.graph.operators[0].inputs[2:] = [-1] * (seed % 2)
        check_file(case, case.rng, backend, twin=with_zeros)
