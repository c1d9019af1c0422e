"""A plug-in for pytest that keeps the small models which the tests load, as seeds.

pytest -p tests.fuzz.harvest
"""

import os
import zlib
from collections import Counter

import pinnace
from scripts.corpus import ROOT

SEEDS = ROOT / "build-seeds"
LONGEST, FROM_EACH_TEST = 4096, 2

load, kept = pinnace.load, Counter()


def keep(target, content):
    (SEEDS / target).mkdir(parents=True, exist_ok=True)
    (SEEDS / target / f"{zlib.crc32(content):08x}").write_bytes(content)


def load_and_keep(source, *arguments, **options):
    test = os.environ.get("PYTEST_CURRENT_TEST")
    is_small = isinstance(source, bytes) and len(source) <= LONGEST
    if is_small and kept[test] < FROM_EACH_TEST and source != kept["last"]:
        kept[test] += 1
        kept["last"] = source
        keep("tflite" if source[4:8] == b"TFL3" else "onnx", source)
    return load(source, *arguments, **options)


def pytest_configure():
    pinnace.load = load_and_keep
