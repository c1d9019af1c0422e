"""The corpus's float ONNX models agree with ONNX Runtime."""

import numpy as np
import pytest

import pinnace
from agreement import BACKENDS
from onnx_files import onnx_runtime

TOLERANCES = {np.dtype(np.float32): 1e-4, np.dtype(np.float16): 1e-2}

# The shapes of each model's input, run after run, and the limit of its values.
MODELS = {
    "magika_v3_3": ([(1, 2048), (2, 2048)], 257),
    "micro_kws_fp32": ([(1, 1960)], 26),
    "mnist": ([(1, 1, 28, 28)], 1),
    "ppocr_v2_cls": ([(1, 3, 48, 192), (2, 3, 48, 100)], 1),
    "squeezenet_fp16": ([(1, 3, 224, 224)], 1),
    "super_resolution_espcn": ([(1, 1, 224, 224)], 1),
    "ultraface_rfb_320": ([(1, 3, 240, 320)], 1),
    "yolox_nano": ([(1, 3, 416, 416)], 255),
}
SMALL = ["micro_kws_fp32", "mnist", "ppocr_v2_cls"]


def cases():
    for name in MODELS:
        for backend in BACKENDS:
            is_quick = backend == "cpu" or name in SMALL
            yield pytest.param(name, backend, marks=[] if is_quick else [pytest.mark.slow])


@pytest.mark.parametrize(("name", "backend"), list(cases()))
def test_model_agrees_with_onnx_runtime(corpus, name, backend):
    path = corpus / "onnx" / f"{name}.onnx"
    network = pinnace.load(path, backends=BACKENDS[backend])
    oracle, rng = onnx_runtime(path.read_bytes()), np.random.default_rng(0)
    context, (tensor,) = network.context(), network.inputs
    shapes, limit = MODELS[name]
    for shape in shapes:
        inputs = [rng.uniform(0, limit, shape).astype(tensor.dtype)]
        outputs = context.run(inputs)
        for (output, actual), wanted in zip(outputs.items(), oracle(inputs), strict=True):
            bound = TOLERANCES[wanted.dtype] * float(np.abs(wanted).max())
            assert 0 < bound < np.inf
            np.testing.assert_allclose(actual, wanted, 0, bound, err_msg=output, strict=True)
