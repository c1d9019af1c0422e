"""Each way of installing, tried from another folder as a new user would."""

import ctypes
import os
import shutil
import sys
from dataclasses import replace

import numpy as np
import pytest

from manual import blocks_of, furnish, installed_in, run, run_commands, run_python, run_shell
from onnx_files import Graph
from scripts.corpus import ROOT
from test_command import MODEL, save

STARTING = blocks_of(ROOT / "docs" / "getting-started.md")
INSTALLING = blocks_of(ROOT / "docs" / "install.md")
# With the options of the other builds, a compiler cache already has the results.
CMAKE = 'cmake() { command cmake "$@" $([[ $1 == -B ]] && echo $CMAKE_ARGS); }\n'


def follow_manual(words, home):
    """Runs the block that has these words, in the checkout."""
    [block] = [each for each in INSTALLING if words in each.code]
    run_shell(replace(block, code=block.code.replace("~", str(home))), ROOT, None, CMAKE)


def classify_by_command_and_in_c(prefix, corpus, tmp_path):
    (folder := tmp_path / "elsewhere é").mkdir()
    furnish(folder, corpus)
    run_commands(STARTING, folder, installed_in(prefix))
    assert "statically linked" in run(["file", "alone"], folder)
    assert str(prefix) in run(["ldd", "first"], folder, installed_in(prefix))
    # What is installed finds its own libraries and plug-ins.
    run([prefix / "bin" / "pinnace", "backends"], folder, expected=["opencl"])
    assert str(ROOT) not in run(["ldd", prefix / "bin" / "pinnace"], folder)
    assert list(prefix.glob("share/man/man1/pinnace.1*"))
    return folder


def classify_in_python(venv, corpus, tmp_path):
    run([venv / "bin" / "pip", "install", "--quiet", "pillow"], tmp_path)
    furnish(tmp_path, corpus)
    blocks = [each for each in STARTING if each.language == "python"]
    run_python(blocks, tmp_path, venv / "bin" / "python")


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    follow_manual("make package", tmp_path_factory.mktemp("home"))
    return [max(ROOT.glob(f"dist/*.{kind}"), key=os.path.getmtime) for kind in ("deb", "whl")]


def test_every_block_of_the_page_has_a_test_here():
    assert len(INSTALLING) == 5


def test_prefix_serves_even_after_it_is_moved(corpus, tmp_path):
    follow_manual("~/.local", tmp_path)
    prefix = (tmp_path / ".local").rename(tmp_path / "moved")
    folder = classify_by_command_and_in_c(prefix, corpus, tmp_path)
    lists = folder / "CMakeLists.txt"
    lists.write_text(lists.read_text().replace("::media", "::media_static"))
    run(["cmake", "--build", "out"], folder, installed_in(prefix))
    assert "libpinnace" not in run(["ldd", "out/first"], folder)
    run(["out/first", "mobilenet_v2_224_uint8.tflite", "parrot.jpg"], folder, None, ["class 89"])


def test_debian_package_serves(packages, corpus, tmp_path):
    run(["dpkg", "--extract", packages[0], tmp_path / "root"], tmp_path)
    run(["dpkg", "--field", packages[0], "Depends"], tmp_path, expected=["libyuv", "libgstreamer"])
    classify_by_command_and_in_c(tmp_path / "root" / "usr", corpus, tmp_path)


def test_wheel_serves(packages, corpus, tmp_path):
    run([sys.executable, "-m", "venv", "venv"], tmp_path)
    run(["venv/bin/pip", "install", "--quiet", packages[1]], tmp_path)
    classify_in_python(tmp_path / "venv", corpus, tmp_path)


@pytest.mark.slow
def test_git_url_serves(corpus, tmp_path):
    follow_manual("git+file", tmp_path)
    classify_in_python(tmp_path / "venv", corpus, tmp_path)


def test_cross_build_installs(tmp_path):
    follow_manual("~/board", tmp_path)
    [library] = tmp_path.rglob("libpinnace.so")
    assert "aarch64" in run(["file", "--dereference", "--brief", library], tmp_path)


def outcome(folder, model):
    """What loading and preparing say, with the library in that folder."""
    library, message = ctypes.CDLL(str(folder / "libpinnace.so")), ctypes.create_string_buffer(999)
    error = (ctypes.c_size_t * 3)(ctypes.addressof(message), len(message))
    loaded, prepared = ctypes.c_void_p(), ctypes.c_void_p()
    if library.pnn_model_load(bytes(model), None, ctypes.byref(loaded), error) == 0:
        library.pnn_network_prepare(loaded, None, ctypes.byref(prepared), error)
    return "prepared" if prepared else message.value.decode()


def test_formats_and_backends_can_be_left_out(tmp_path):
    graph = Graph()
    graph.output(graph.node("Relu", graph.input(np.float32, [2])))
    onnx_model, small = save(tmp_path, graph), tmp_path / "small"
    follow_manual("~/small", tmp_path)
    assert "Python_EXECUTABLE" not in (small / "CMakeCache.txt").read_text()
    assert outcome(small, MODEL) == "prepared"
    assert "leaves out ONNX" in outcome(small, onnx_model)
    chosen = ["-DPINNACE_TFLITE=OFF", "-DPINNACE_ONNX=ON", "-DPINNACE_CPU=OFF"]
    run(["cmake", *chosen, small], tmp_path)
    run(["cmake", "--build", small, "--parallel", "4"], tmp_path)
    shutil.copy(small / "libpinnace.so", tmp_path)  # The first is still loaded, under its name.
    assert outcome(tmp_path, onnx_model) == "prepared"
    assert "leaves out TFLite" in outcome(tmp_path, MODEL)
    assert b"pnn_cpu_backend" not in (small / "libpinnace.a").read_bytes()
