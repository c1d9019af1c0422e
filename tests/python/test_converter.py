"""Models fresh from TensorFlow's converter load, and agree with LiteRT's reference kernels."""

import numpy as np
import pytest

import pinnace
from agreement import BACKENDS, assert_agree, random_values
from scripts.corpus import ROOT
from tflite_files import LiteRT

pytestmark = pytest.mark.slow


def converted(name):
    path = ROOT / "build-converted" / f"{name}.tflite"
    if not path.is_file():
        pytest.fail(f"{path} is missing: run `make converted`")
    return path.read_bytes()


def draw(rng, tensor, batch=1):
    shape = (batch, *tensor.default_shape[1:])
    if tensor.dtype == np.int32:
        return rng.integers(0, 500, shape, np.int32)  # Tokens.
    if tensor.dtype == np.float32:
        return rng.uniform(-1, 1, shape).astype(np.float32)
    return random_values(rng, tensor.dtype, shape)


def assert_within_a_step(outputs, expected, context):
    """A dynamic-range layer rounds its input to 1/127 of the largest magnitude. Where a float
    operator before it differs in the last bit, a value may round the other way."""
    ((actual,), (wanted,)) = outputs.values(), expected
    bound = np.abs(wanted).max() / 127
    np.testing.assert_allclose(actual, wanted, 0, bound, err_msg=context, strict=True)


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("form", ["float", "dynamic", "int8"])
@pytest.mark.parametrize("model", ["cnn", "lstm", "transformer"])
def test_converted_model_agrees_with_litert(model, form, backend):
    content, rng = converted(f"{model}_{form}"), np.random.default_rng(0)
    network = pinnace.load(content, backends=BACKENDS[backend])
    (tensor,) = network.inputs
    stream, oracle = network.context(), LiteRT(content)
    compare = assert_within_a_step if form == "dynamic" else assert_agree
    for batch in (1, 3, 2, 1) if tensor.shape[0] == -1 else (1, 1, 1, 1):
        inputs = [draw(rng, tensor, batch)]
        compare(stream.run(inputs), oracle.run(inputs), f"batch {batch}")


@pytest.mark.parametrize("backend", BACKENDS)
def test_signatures_share_their_state(backend):
    content, rng = converted("two_signatures"), np.random.default_rng(0)
    network = pinnace.load(content, backends=BACKENDS[backend])
    stream, oracle = network.context(), LiteRT(content).interpreter
    assert set(network.entries) == set(oracle.get_signature_list()) == {"push", "peek"}
    for key in ("peek", "push", "push", "peek", "push", "peek"):
        frame = draw(rng, network.entries[key].inputs[0])
        outputs = stream.run({"frame": frame}, entry=key)
        expected = oracle.get_signature_runner(key)(frame=frame)
        assert_agree(outputs, [expected[name] for name in outputs], key)
