"""Every operator agrees with LiteRT's reference kernels on random single-operator models."""

import re
from pathlib import Path

import numpy as np
import pytest

import pinnace
from agreement import BACKENDS, assert_agree, check_file, random_values
from operator_cases import EIGHT_BIT, NUMERIC, OPERATORS, Case, make_case
from tflite_files import File, options, run_litert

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


@pytest.mark.parametrize("backend", BACKENDS)
def test_great_int8_enlargement_stays_inside_the_image(backend):
    """LiteRT's rounded step overshoots here, and it reads past the last row."""
    file = File()
    inputs = [file.input("int8", (1, 3, 1, 8), (1, 0)), file.integers([823, 1])]
    file.output(file.apply("RESIZE_BILINEAR", inputs, "int8", (1, 0), options("ResizeBilinear")))
    image = random_values(np.random.default_rng(0), np.int8, (1, 3, 1, 8))
    (result,) = pinnace.load(bytes(file), backends=BACKENDS[backend]).run([image]).values()
    assert (result[0, 549:] == image[0, 2]).all()


def test_every_documented_operator_has_cases():
    page = (Path(__file__).parents[2] / "docs" / "operators.md").read_text()
    cells = [line.split("|")[-2] for line in page.splitlines() if line.startswith("| `")]
    assert set(re.findall(r"\b[A-Z][A-Z0-9_]+\b", " ".join(cells))) == set(OPERATORS)
