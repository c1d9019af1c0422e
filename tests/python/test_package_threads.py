"""One network, many Python threads."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import pinnace
from scripts.corpus import ROOT

DIGITS = ROOT / "examples" / "demo" / "digits.tflite"


def images(network, count):
    shape = network.inputs[0].default_shape
    return list(np.random.default_rng(0).integers(256, size=(count, *shape), dtype=np.uint8))


@pytest.mark.parametrize("threads", [1, 3])
def test_eight_threads_get_the_serial_results_amid_failures(threads):
    serial = pinnace.load(DIGITS)
    inputs = images(serial, 200)
    network = pinnace.load(DIGITS, threads=threads)

    def work(image):
        with pytest.raises(pinnace.Error):
            network.run([image.ravel()])
        return network.run([image])

    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(work, inputs))
    np.testing.assert_equal(results, [serial.run([image]) for image in inputs])


@pytest.fixture
def no_preemption():
    """Python then switches threads only where one lets go of the GIL."""
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    yield
    sys.setswitchinterval(interval)


@pytest.mark.usefixtures("no_preemption")
@pytest.mark.parametrize(
    "second_call",
    [lambda context: context.run([]), lambda context: context.plan],
    ids=["run", "plan"],
)
def test_run_lets_go_of_the_gil_and_a_second_call_is_told_busy(second_call):
    network = pinnace.load(DIGITS, backends="reference")
    (image,) = images(network, 1)
    context = network.context()
    expected = context.run([image])
    done = threading.Event()

    def keep_running():
        for _ in range(10_000):
            outputs = context.run([image])
            if done.is_set():
                return outputs
        return None

    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(keep_running)
        try:
            while not running.running() and not running.done():
                done.wait(0.001)
            with pytest.raises(pinnace.Error) as caught:
                second_call(context)
        finally:
            done.set()
    assert caught.value.status is pinnace.Status.BUSY
    np.testing.assert_equal(running.result(), expected)
