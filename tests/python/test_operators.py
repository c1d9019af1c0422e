"""Every operator agrees with LiteRT's reference kernels on random single-operator models."""

import re
from pathlib import Path

import pytest

from agreement import BACKENDS, check_file
from operator_cases import OPERATORS, make_case

ROWS = [(operator, dtype) for operator, (_, dtypes) in OPERATORS.items() for dtype in dtypes]
TUNED = {
    *("CONV_2D", "DEPTHWISE_CONV_2D", "FULLY_CONNECTED", "AVERAGE_POOL_2D", "MAX_POOL_2D"),
    *("MEAN", "RESIZE_BILINEAR", "ADD", "MUL", "SOFTMAX"),
}


@pytest.mark.parametrize(
    "seeds", [range(30), pytest.param(range(30, 500), marks=pytest.mark.slow)], ids=["few", "many"]
)
@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize(("operator", "dtype"), ROWS)
def test_operator_agrees_with_litert(operator, dtype, backend, seeds):
    used = set()
    for seed in seeds:
        case = make_case(operator, dtype, seed)
        network = check_file(case, case.rng, backend, context=f"seed {seed}")
        used |= {node.backend for node in network.nodes}
    if backend != "reference" and operator in TUNED:
        assert "cpu" in used


def test_every_documented_operator_has_cases():
    page = (Path(__file__).parents[2] / "docs" / "operators.md").read_text()
    cells = [line.split("|")[-2] for line in page.splitlines() if line.startswith("| `")]
    assert set(re.findall(r"\b[A-Z][A-Z0-9_]+\b", " ".join(cells))) == set(OPERATORS)
