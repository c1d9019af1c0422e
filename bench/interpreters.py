"""The memory of several LiteRT interpreters, measured as native/memory.c measures contexts."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from ai_edge_litert.interpreter import Interpreter


def anonymous_bytes() -> float:
    text = Path("/proc/self/smaps_rollup").read_text()
    return 1024 * float(text.partition("\nAnonymous:")[2].split()[0])


def measure_here(model: Path, count: int) -> list[float]:
    before = anonymous_bytes()
    interpreters, gains = [], []
    for _ in range(count):
        interpreter = Interpreter(str(model), num_threads=1)
        interpreter.allocate_tensors()
        for detail in interpreter.get_input_details():
            np.copyto(interpreter.tensor(detail["index"])(), 1)
        interpreter.invoke()
        interpreters.append(interpreter)
        gains.append(anonymous_bytes() - before)
    return gains


def measure(model: Path, count: int) -> list[float]:
    """The bytes that a new process has gained after each of `count` interpreters has run."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(measure_here, model, count).result()
