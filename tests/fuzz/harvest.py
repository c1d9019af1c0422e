"""A plug-in for pytest that keeps the first small model which each test loads, as a seed.

pytest -p tests.fuzz.harvest
"""

import functools
import os
import zlib

import pinnace
from scripts.corpus import ROOT

SEEDS = ROOT / "build-seeds"
LONGEST = 4096

load, served = pinnace.load, set()


def keep(target, content):
    (SEEDS / target).mkdir(parents=True, exist_ok=True)
    (SEEDS / target / f"{zlib.crc32(content):08x}").write_bytes(content)


@functools.wraps(load)
def load_and_keep(path_or_bytes, *arguments, **options):
    content, test = path_or_bytes, os.environ.get("PYTEST_CURRENT_TEST")
    if isinstance(content, bytes) and len(content) <= LONGEST and test not in served:
        served.add(test)
        keep("tflite" if content[4:8] == b"TFL3" else "onnx", content)
    return load(content, *arguments, **options)


def pytest_configure():
    pinnace.load = load_and_keep
