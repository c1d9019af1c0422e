"""Each runtime at its best honest setting, with its inputs in place before the timed call."""

import functools
import sys
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from bench.models import Array, Case


@dataclass(frozen=True)
class Loaded:
    run: Callable[[], object]
    outputs: Callable[[], list[Array]]
    """Those of the last run."""


def load_pinnace(case: Case, threads: int) -> Loaded:
    import pinnace

    context = pinnace.load(case.path, threads=threads).context()
    outputs = [np.zeros_like(expected) for expected in case.expected]
    return Loaded(functools.partial(context.run, case.inputs, outputs), lambda: outputs)


def load_litert(case: Case, threads: int) -> Loaded:
    from ai_edge_litert.interpreter import Interpreter

    interpreter = Interpreter(str(case.path), num_threads=threads)
    interpreter.allocate_tensors()
    for detail, values in zip(interpreter.get_input_details(), case.inputs, strict=True):
        interpreter.set_tensor(detail["index"], values)
    indexes = [detail["index"] for detail in interpreter.get_output_details()]
    return Loaded(interpreter.invoke, lambda: [interpreter.get_tensor(i) for i in indexes])


def load_openvino(case: Case, threads: int) -> Loaded:
    # Importing OpenVINO reports to a statistics service, unless this package seems to be missing.
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
    import openvino

    core = openvino.Core()
    model = core.read_model(case.path)
    model.reshape({index: list(values.shape) for index, values in enumerate(case.inputs)})
    settings = {
        "PERFORMANCE_HINT": "LATENCY",
        "INFERENCE_PRECISION_HINT": "f32",
        "INFERENCE_NUM_THREADS": threads,
    }
    request = core.compile_model(model, "CPU", settings).create_infer_request()
    for tensor, values in zip(request.input_tensors, case.inputs, strict=True):
        tensor.data[...] = values
    return Loaded(
        functools.partial(request.infer, share_outputs=True),
        lambda: [tensor.data.copy() for tensor in request.output_tensors],
    )


# Each peer, with the package that provides it.
PEERS = {"litert": "ai-edge-litert", "openvino": "openvino"}
LOADERS = {"pinnace": load_pinnace, "litert": load_litert, "openvino": load_openvino}
