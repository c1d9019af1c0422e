"""Transforms and random numbers, in what ONNX's node tests leave out."""

import numpy as np
import pytest

import pinnace
from onnx_files import Graph


@pytest.mark.parametrize("length", [4, 7, 8, 13])
def test_transforms_are_cut_or_padded_to_their_length(length):
    graph = Graph(20)
    inputs = graph.input(np.float32, [None] * 3), graph.constant(length), graph.constant(0)
    graph.output(graph.node("DFT", *inputs), graph.node("DFT", *inputs, inverse=1, onesided=1))
    network = pinnace.load(bytes(graph))
    for parts in (1, 2):
        values = np.random.default_rng(0).standard_normal((5, 3, parts), np.float32)
        numbers = values @ np.array([1, 1j][:parts])
        spectrum, signal = network.run([values]).values()
        np.testing.assert_allclose(spectrum @ [1, 1j], np.fft.fft(numbers, length, 0), atol=1e-5)
        np.testing.assert_allclose(signal[..., 0], np.fft.irfft(numbers, length, 0), atol=1e-5)


def test_random_numbers_have_their_distributions_and_differ_by_node():
    graph = Graph()
    like = graph.input(np.float64, [None])
    graph.output(
        graph.node("RandomUniform", shape=[4000], low=2.0, high=5.0),
        graph.node("RandomUniformLike", like, low=2.0, high=5.0),
        graph.node("RandomNormal", shape=[4000], mean=1.0, scale=2.0, seed=3.0),
        graph.node("Multinomial", graph.constant(np.log([[1, 3]]), np.float32), sample_size=4000),
    )
    uniform, alike, normal, classes = pinnace.load(bytes(graph)).run([np.zeros(4000)]).values()
    assert (alike.dtype, classes.dtype) == (np.float64, np.int32)
    assert not np.allclose(uniform, alike)
    assert (uniform.min(), uniform.max()) == pytest.approx((2, 5), abs=0.01)
    assert (normal.mean(), normal.std()) == pytest.approx((1, 2), abs=0.1)
    assert classes.mean() == pytest.approx(0.75, abs=0.03)
