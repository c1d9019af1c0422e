"""Small networks and checks that the tests of the package's execution model share."""

import contextlib
import os

import numpy as np
import pytest

import pinnace
from scripts.corpus import ROOT
from tflite_files import File, options

DIGITS = ROOT / "examples" / "demo" / "digits.tflite"
X = np.arange(6, dtype=np.float32).reshape(2, 3)
PATIENCE = 120  # Seconds to wait for what must happen.


def doubling():
    """y = x + x, on any number of rows."""
    file = File()
    x, y = file.input(np.float32, (-1, 3), name="x"), file.tensor(np.float32, (-1, 3), name="y")
    file.node("ADD", [x, x], [y], options("Add"))
    file.output(y)
    return bytes(file)


def convolution(side=3, channels=3):
    """y is a square convolution of x, whose batch, height and width are open."""
    file = File()
    shape = (-1, -1, -1, channels)
    x, y = file.input(np.float32, shape, name="x"), file.tensor(np.float32, shape, name="y")
    weights = np.random.default_rng(0).random((channels, side, side, channels), np.float32)
    constants = [file.constant(weights), file.constant(np.zeros(channels, np.float32))]
    file.node("CONV_2D", [x, *constants], [y], options("Conv2D", strideH=1, strideW=1))
    file.output(y)
    return bytes(file)


def slow():
    """A network, an input that takes it about a minute, and one that takes no time."""
    network = pinnace.load(convolution(side=31, channels=16), backends="reference")
    return network, np.zeros((1, 512, 512, 16), np.float32), np.ones((1, 2, 2, 16), np.float32)


def assert_doubled(outputs, x=X):
    assert list(outputs) == ["y"]
    np.testing.assert_array_equal(outputs["y"], 2 * x, strict=True)


@contextlib.contextmanager
def refused(status, words=None):
    with pytest.raises(pinnace.Error, match=words) as caught:
        yield
    assert caught.value.status is pinnace.Status[status], str(caught.value)


class Gate:
    """An eventfd that holds back the runs submitted after it, until it is opened."""

    def __init__(self):
        self.descriptor = os.eventfd(0)

    def fileno(self):
        return self.descriptor

    def open(self):
        os.eventfd_write(self.descriptor, 1)

    def __del__(self):
        os.close(self.descriptor)


def threads():
    return {int(name) for name in os.listdir("/proc/self/task")}  # noqa: PTH208
