"""Includes follow the layers in docs/architecture.md."""

import re
from pathlib import Path

import pytest

from scripts.corpus import ROOT

LAYERS = re.findall(
    r"^\| `(src/\w+)/` \|", (ROOT / "docs/architecture.md").read_text(), re.MULTILINE
)
CLIENTS = [
    "src/backends/opencl",
    "bench",
    "cli",
    "examples",
    "gstreamer",
    "media",
    "nnapi",
    "python",
]
# Folders side by side, of which none may use another.
RIVALS = ["src/formats/onnx", "src/formats/tflite", "src/backends/cpu", "src/backends/reference"]


def folder_among(folders, path):
    return next((each for each in folders if path.is_relative_to(each)), None)


def may_include(source, header):
    if client := folder_among(CLIENTS, source):
        return header.is_relative_to(client)
    own, other = folder_among(LAYERS, source), folder_among(LAYERS, header)
    if not other or folder_among(CLIENTS, header) or LAYERS.index(other) > LAYERS.index(own):
        return False
    sides = folder_among(RIVALS, source), folder_among(RIVALS, header)
    return None in sides or sides[0] == sides[1]


def includes():
    for folder in ["src", *CLIENTS]:
        for source in (ROOT / folder).rglob("*.[ch]"):
            places = [*source.parents[: len(source.parents) - len(ROOT.parents)], ROOT / "src"]
            for name in re.findall(r'^#\s*include ["<](.*)[">]', source.read_text(), re.MULTILINE):
                found = [(each / name).resolve() for each in places if (each / name).is_file()]
                if found:
                    yield source.relative_to(ROOT), found[0].relative_to(ROOT)


def test_no_include_crosses_the_layers():
    assert sorted(LAYERS) == sorted(f"src/{each.name}" for each in ROOT.glob("src/*/"))
    pairs = set(includes())
    assert len(pairs) > 500
    assert [
        f"{source} includes {header}" for source, header in pairs if not may_include(source, header)
    ] == []


@pytest.mark.parametrize(
    ("source", "header"),
    [
        ("src/base/a.c", "src/graph/b.h"),
        ("src/formats/onnx/a.c", "src/formats/tflite/b.h"),
        ("src/runtime/a.c", "src/backends/opencl/b.h"),
        ("src/backends/opencl/a.c", "src/base/b.h"),
        ("cli/a.c", "media/b.h"),
    ],
)
def test_such_an_include_would_be_caught(source, header):
    assert not may_include(Path(source), Path(header))
