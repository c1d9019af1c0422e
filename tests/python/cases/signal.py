"""Fourier transforms, complex numbers and random numbers."""

import numpy as np

from cases.search import either, varying
from tflite_files import options


def complex_to_real(case):
    case.finish([case.operand(case.shape(), None)], None, dtype="float32")


def rfft2d(case):
    lengths = [case.pick(1, 1, 2, 4, 8, 16), 2 ** case.between(1, 9)]
    if case.between(0, 2) == 0:
        # LiteRT refuses lengths that are not powers of two, and is wrong for a width of 1.
        lengths = [case.between(1, 12), case.pick(1, 400, *(case.between(2, 70) for _ in range(4)))]
        case.expected = lambda inputs: [np.fft.rfft2(inputs[0], lengths).astype(np.complex64)]
    sides = [case.pick(length, length, case.between(1, length + 3)) for length in lengths]
    source = case.operand([case.between(1, 3) for _ in range(case.between(0, 2))] + sides, None)
    case.finish([source, either(case, np.array(lengths, np.int32))], None, dtype="complex64")


def seeds(case):
    """Not both zero, for which LiteRT draws its own."""
    first, second = case.rng.integers(-(2**63), 2**63, 2).tolist()
    first, second = case.pick((first, second), (1, 0), (0, 7), (87654321, 1234))
    case.runs = 4
    return options("Random", seed=first, seed2=second)


def random_reals(case):
    case.finish([either(case, np.array(case.shape(0, 4), np.int32))], None, seeds(case))


def multinomial(case):
    shape = (case.between(1, 4), case.between(1, 40))

    def logits():
        masked = (case.rng.random(shape) < 0.2) & (np.arange(shape[1]) != shape[1] // 2)
        return np.where(masked, -np.inf, case.rng.normal(case.pick(0, 1000), 2, shape))

    samples = either(case, np.array(case.between(1, 21), np.int32))
    inputs = [varying(case, "float32", shape, logits), samples]
    case.finish(inputs, None, seeds(case), case.pick("int32", "int64"))


OPERATORS = {
    "COMPLEX_ABS": (complex_to_real, ("complex64",)),
    "IMAG": (complex_to_real, ("complex64",)),
    "MULTINOMIAL": (multinomial, ("float32",)),
    "RANDOM_STANDARD_NORMAL": (random_reals, ("float32",)),
    "RANDOM_UNIFORM": (random_reals, ("float32",)),
    "REAL": (complex_to_real, ("complex64",)),
    "RFFT2D": (rfft2d, ("float32",)),
}

TUNED = {"COMPLEX_ABS": ("complex64",), "RFFT2D": ("float32",)}
