"""Every operator agrees with LiteRT's reference kernels on random single-operator models."""

import pytest

import pinnace
from agreement import BACKENDS
from cases import FAMILIES, TUNED, make_case
from tflite_files import LiteRT

ROWS = [
    pytest.param(operator, kind, id=f"{family.__name__.removeprefix('cases.')}-{operator}-{kind}")
    for family in FAMILIES
    for operator, (_, kinds) in family.OPERATORS.items()
    for kind in kinds
]


def check_case(case, label):
    """Runs it several times on one context of each backend. Returns whether `cpu` had a part."""
    content = bytes(case)
    oracle = case.expected or LiteRT(content, case.resolver).run
    networks = {name: pinnace.load(content, backends=each) for name, each in BACKENDS.items()}
    streams = {name: network.context() for name, network in networks.items()}
    for run in range(case.runs):
        inputs = case.draw_inputs()
        expected = oracle(inputs)
        shapes = [values.shape for values in inputs]
        for name, stream in streams.items():
            case.compare(stream.run(inputs), expected, f"{name}, {label}, run {run}, {shapes}")
    return any(node.backend == "cpu" for node in networks["cpu"].nodes)


@pytest.mark.parametrize(
    "seeds", [range(30), pytest.param(range(30, 500), marks=pytest.mark.slow)], ids=["few", "many"]
)
@pytest.mark.parametrize(("operator", "kind"), ROWS)
def test_operator_agrees_with_litert(operator, kind, seeds):
    on_cpu = [check_case(make_case(operator, kind, seed), f"seed {seed}") for seed in seeds]
    assert any(on_cpu) or kind not in TUNED.get(operator, ())
