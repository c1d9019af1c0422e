"""Silero VAD, whose nested branches depend on the rate, over a whole recording."""

import wave

import numpy as np
import pytest

import pinnace
from agreement import BACKENDS, FLOAT_TOLERANCE
from onnx_files import onnx_runtime


def windows(corpus, rate):
    """Each is 32 ms, after the 4 ms before it."""
    with wave.open(str(corpus / "inputs" / "speech.wav")) as file:
        samples = np.frombuffer(file.readframes(file.getnframes()), "<i2")
        samples = samples.reshape(-1, file.getframerate() // rate).mean(axis=1) / 32768
    history, step = rate // 250, rate * 32 // 1000
    padded = np.pad(samples, (history, -len(samples) % step)).astype(np.float32)
    return [padded[None, at : at + history + step] for at in range(0, len(samples), step)]


@pytest.mark.parametrize("backend", ["cpu", "reference"])
@pytest.mark.parametrize("rate", [16000, 8000])
def test_stream_agrees_with_onnx_runtime_in_a_real_time_plan(corpus, rate, backend):
    path = corpus / "onnx" / "silero_vad.onnx"
    stream = pinnace.load(path, backends=BACKENDS[backend], states={"state": "stateN"}).context()
    oracle, state = onnx_runtime(str(path)), np.zeros((2, 1, 128), np.float32)
    actual, expected = [], []
    for window in windows(corpus, rate):
        speech, state = oracle([window, state, np.array(rate)])
        expected.append(speech)
        actual.append(stream.run([window, np.array(rate)])["output"])
    assert np.min(expected) < 0.1
    assert np.max(expected) > 0.9
    np.testing.assert_allclose(actual, expected, 0, FLOAT_TOLERANCE * np.max(expected), strict=True)
    assert stream.plan.not_real_time is None
