"""Loading a model, and what the package says about it."""

import os
import pickle
import re
from importlib import metadata

import numpy as np
import pytest

import pinnace
from scripts.corpus import ROOT
from tflite_files import File, run_litert

DIGITS = ROOT / "examples" / "demo" / "digits.tflite"
HEADER = (ROOT / "include" / "pinnace" / "pinnace.h").read_text()


def test_version_is_the_header_s():
    assert f'#define PNN_VERSION "{pinnace.__version__}"' in HEADER
    assert metadata.version("pinnace") == pinnace.__version__


def test_statuses_are_the_header_s():
    body = HEADER.partition("typedef enum pnn_status")[2].partition("}")[0]
    declared = {name: int(value) for name, value in re.findall(r"PNN_(\w+) = (\d+)", body)}
    assert declared == {"OK": 0} | {status.name: status.value for status in pinnace.Status}


def test_types_ship_with_the_package():
    assert {"py.typed", "_native.pyi"} <= {file.name for file in metadata.files("pinnace")}


@pytest.mark.parametrize(
    "source",
    [
        lambda path: path,
        str,
        lambda path: path.read_bytes(),
        lambda path: bytearray(path.read_bytes()),
        lambda path: memoryview(b"\0" + path.read_bytes())[1:],
    ],
    ids=["path", "str", "bytes", "bytearray", "misaligned view"],
)
def test_every_kind_of_source_gives_litert_s_answer(source):
    network = pinnace.load(source(DIGITS))
    image = np.random.default_rng(1).integers(
        256, size=network.inputs[0].default_shape, dtype=np.uint8
    )
    (actual,) = network.run([image]).values()
    (expected,) = run_litert(DIGITS.read_bytes(), [image])
    np.testing.assert_allclose(actual, expected, atol=1e-4 * np.abs(expected).max(), strict=True)


def test_source_may_be_overwritten_after_loading(tmp_path):
    content = bytearray(DIGITS.read_bytes())
    path = tmp_path / os.fsdecode(b"mod\xe8le.tflite")
    path.write_bytes(content)
    networks = [pinnace.load(content), pinnace.load(path)]
    content[:] = bytes(len(content))
    path.write_bytes(b"")

    intact = pinnace.load(DIGITS)
    image = np.random.default_rng(2).integers(
        256, size=intact.inputs[0].default_shape, dtype=np.uint8
    )
    for network in networks:
        np.testing.assert_equal(network.run([image]), intact.run([image]))


def test_inputs_and_outputs_are_described():
    file = File()
    pixels = file.input(np.uint8, (-1, 3), (0.5, 128), name="pixels")
    real = file.tensor(np.float32, (-1, 3), name="real")
    file.node("DEQUANTIZE", [pixels], [real])
    file.output(real)
    network = pinnace.load(bytes(file))

    quantization = pinnace.Quantization(scales=(0.5,), zero_points=(128,), axis=None)
    assert network.inputs == (
        pinnace.TensorInfo("pixels", np.dtype(np.uint8), (-1, 3), quantization, (1, 3)),
    )
    (output,) = network.outputs
    assert (output.name, output.dtype, output.shape) == ("real", np.float32, (-1, 3))
    assert output.quantization is None


def test_quantization_along_an_axis_is_described():
    file = File()
    file.output(file.input(np.int8, (2, 3), ([0.5, 1, 2], [1, 2, 3], 1)))
    quantization = pinnace.load(bytes(file)).inputs[0].quantization
    assert quantization == pinnace.Quantization((0.5, 1.0, 2.0), (1, 2, 3), axis=1)


def test_names_that_are_not_utf8_stay_distinct_and_usable():
    file = File()
    file.output(*(file.input(np.float32, (1,), name=name) for name in (b"\xfe", b"\xff")))
    network = pinnace.load(bytes(file))
    inputs = {info.name: np.float32([index]) for index, info in enumerate(network.inputs)}
    assert [values.item() for values in network.run(inputs).values()] == [0, 1]


@pytest.mark.parametrize("backends", [None, "cpu,reference", ["cpu", "reference"]])
def test_convolutions_go_to_the_first_backend(backends):
    network = pinnace.load(DIGITS, backends=backends)
    assert [backend.name for backend in network.backends] == ["cpu", "reference"]
    assert {node.backend for node in network.nodes if node.origin == "CONV_2D"} == {"cpu"}


def test_backend_names_its_device():
    network = pinnace.load(DIGITS, backends=["cpu:portable", "reference"])
    assert network.backends[0] == pinnace.Backend("cpu", "portable")


def test_plan_covers_every_placed_node():
    network = pinnace.load(DIGITS, backends="reference")
    plan = network.context().plan
    assert {step.backend for step in plan.steps} == {"reference"}
    computed = {node for step in plan.steps for node in step.nodes}
    assert computed >= {node for node in network.nodes if node.backend}
    assert plan.arena_bytes > 0
    assert plan.bytes_copied == 0
    assert DIGITS.stat().st_size / 2 < network.weight_bytes < DIGITS.stat().st_size * 2


def test_threads_are_as_asked():
    assert [pinnace.load(DIGITS, threads=count).threads for count in (1, 3)] == [1, 3]
    assert 1 <= pinnace.load(DIGITS, threads=0).threads <= len(os.sched_getaffinity(0))


@pytest.mark.parametrize(
    ("source", "options", "status", "words"),
    [
        ("no/such.tflite", {}, "SYSTEM_ERROR", "no/such.tflite"),
        (b"", {}, "BAD_MODEL", r"\w"),
        (ROOT / "Makefile", {}, "BAD_MODEL", "TFLite"),
        (DIGITS, {"backends": ["abacus"]}, "INVALID_ARGUMENT", "abacus"),
        (DIGITS, {"threads": -1}, "INVALID_ARGUMENT", "threads"),
    ],
)
def test_bad_load_raises_an_error_that_names_the_cause(source, options, status, words):
    with pytest.raises(pinnace.Error, match=words) as caught:
        pinnace.load(source, **options)
    assert caught.value.status is pinnace.Status[status]


def test_long_message_arrives_whole():
    file = File()
    tensor = file.input(np.float32, (4,))
    for index in range(2000):
        tensor = file.apply(f"Mystery{index}Operator", [tensor], np.float32)
    file.output(tensor)
    with pytest.raises(pinnace.Error) as caught:
        pinnace.load(bytes(file))
    assert caught.value.status is pinnace.Status.UNSUPPORTED
    assert len(set(re.findall(r"Mystery\d+Operator", str(caught.value)))) == 2000


def test_error_can_pass_between_processes():
    error = pickle.loads(pickle.dumps(pinnace.Error("too late", pinnace.Status.BUSY)))
    assert (str(error), error.status) == ("too late", pinnace.Status.BUSY)


@pytest.mark.parametrize("kind", [pinnace.Network, pinnace.Context, pinnace.Request, pinnace.Fence])
def test_objects_cannot_be_made_empty(kind):
    with pytest.raises(TypeError):
        kind()
