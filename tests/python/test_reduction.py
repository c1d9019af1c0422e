"""Particular cases of the operators in cases/reduction.py."""

import numpy as np
import pytest

import pinnace
from agreement import BACKENDS, random_values
from tflite_files import File, options


@pytest.mark.parametrize("backend", BACKENDS)
def test_great_int8_enlargement_stays_inside_the_image(backend):
    """LiteRT's rounded step overshoots here, and it reads past the last row."""
    file = File()
    inputs = [file.input("int8", (1, 3, 1, 8), (1, 0)), file.integers([823, 1])]
    file.output(file.apply("RESIZE_BILINEAR", inputs, "int8", (1, 0), options("ResizeBilinear")))
    image = random_values(np.random.default_rng(0), np.int8, (1, 3, 1, 8))
    (result,) = pinnace.load(bytes(file), backends=BACKENDS[backend]).run([image]).values()
    assert (result[0, 549:] == image[0, 2]).all()
