"""Runs ONNX's own node tests, and says which of those in scope pass, are refused or go wrong.

python -m scripts.onnx_node_tests [--backends LIST] [OPERATOR or PATTERN ...]
"""

import argparse
import pickle
import re
import warnings
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
from onnx.backend.test.loader import load_model_tests

import pinnace
from pinnace import onnx_backend
from scripts.corpus import ROOT

LEFT_OUT_TYPES = {
    number
    for name, number in onnx.TensorProto.DataType.items()
    if name == "STRING" or re.match(r"FLOAT\dE", name)
}


@dataclass(frozen=True)
class Case:
    """One test. Each of `runs` is inputs and the outputs that they should give."""

    name: str
    model: onnx.ModelProto
    runs: list[tuple[Any, Any]]
    rtol: float
    atol: float


def graphs(graph: onnx.GraphProto) -> Iterator[onnx.GraphProto]:
    yield graph
    for node in graph.node:
        for attribute in node.attribute:
            if attribute.HasField("g"):
                yield from graphs(attribute.g)


def operators(model: onnx.ModelProto) -> set[str]:
    return {
        f"{node.domain}.{node.op_type}".removeprefix("ai.onnx.").removeprefix(".")
        for graph in graphs(model.graph)
        for node in graph.node
    }


def is_in_scope(model: onnx.ModelProto) -> bool:
    """Operators of the standard domain alone, on tensors of numbers and no float below 16 bits."""
    if any(
        "." in name or re.search("Sequence(?!$)|ToSequence|FromSequence|Optional", name)
        for name in operators(model)
    ):
        return False
    for graph in graphs(onnx.shape_inference.infer_shapes(model).graph):
        for value in (*graph.input, *graph.output, *graph.value_info):
            is_tensor = value.type.WhichOneof("value") in ("tensor_type", None)
            if not is_tensor or value.type.tensor_type.elem_type in LEFT_OUT_TYPES:
                return False
    return True


def load_cases() -> list[Case]:
    """Making them takes a while, so they are kept in build/."""
    path = ROOT / "build" / f"onnx-{onnx.__version__}-node-tests.pickle"
    if not path.exists():
        with warnings.catch_warnings(action="ignore"):
            tests = load_model_tests(kind="node")
        rows = [(each.name, each.model, each.data_sets, each.rtol, each.atol) for each in tests]
        path.parent.mkdir(exist_ok=True)
        path.with_suffix(".draft").write_bytes(pickle.dumps(rows))
        path.with_suffix(".draft").replace(path)
    return [Case(*row) for row in pickle.loads(path.read_bytes())]


def as_array(values: Any) -> Any:
    is_message = isinstance(values, onnx.TensorProto)
    return onnx.numpy_helper.to_array(values) if is_message else np.asarray(values)


def compare(actual: Any, wanted: Any, case: Case) -> None:
    """By the rules of ONNX's own runner, except that integers must be equal."""
    assert (actual.dtype, actual.shape) == (wanted.dtype, wanted.shape), (
        f"{actual.dtype}{actual.shape} should be {wanted.dtype}{wanted.shape}"
    )
    if "float" not in wanted.dtype.name:
        np.testing.assert_array_equal(actual, wanted)
        return
    rtol = max(case.rtol, 2**-6) if wanted.dtype.name == "bfloat16" else case.rtol
    np.testing.assert_allclose(actual.astype(float), wanted.astype(float), rtol, case.atol)


def judge(case: Case, backends: str | None) -> tuple[str, str]:
    """Returns "passed", "refused", "failed" (any other error) or "wrong", and the details."""
    try:
        prepared = onnx_backend.prepare(case.model, backends=backends)
        for inputs, outputs in case.runs:
            results = prepared.run([as_array(values) for values in inputs])
            for actual, wanted in zip(results, outputs, strict=True):
                compare(actual, as_array(wanted), case)
    except pinnace.Error as error:
        return "refused" if error.status == pinnace.Status.UNSUPPORTED else "failed", str(error)
    except AssertionError as error:
        return "wrong", " ".join(str(error).split())
    return "passed", ""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--backends")
    parser.add_argument("choices", nargs="*", help="operators, or patterns for tests' names")
    arguments = parser.parse_args()
    counts: Counter[str] = Counter()
    for case in load_cases():
        if arguments.choices and not any(
            choice in operators(case.model) or re.search(choice, case.name)
            for choice in arguments.choices
        ):
            continue
        verdict, details = "out of scope", ""
        if is_in_scope(case.model):
            verdict, details = judge(case, arguments.backends)
        counts[verdict] += 1
        if details:
            print(f"{verdict} {case.name}: {details[:200]}")
    print(dict(counts))


if __name__ == "__main__":
    main()
