"""Published models agree with LiteRT's reference kernels, and give their known answers."""

import dataclasses
import functools
import struct

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema
from PIL import Image

import pinnace
from agreement import BACKENDS, assert_agree, random_values
from tflite_files import File, LiteRT, options

SMALL = [
    "ds_cnn_small_int16",
    "dtln_int8",
    "micro_speech_int8",
    "micro_wake_word_okay_nabu_int8",
    "mlperf_anomaly_float",
    "mlperf_anomaly_int8",
    "mlperf_kws_hybrid",
    "mlperf_kws_int8",
    "mlperf_resnet8_float",
    "mlperf_resnet8_int8",
    "mlperf_vww_96_float",
    "mlperf_vww_96_int8",
    "mnist_lstm_float",
    "mnist_lstm_int8",
    "mobilenet_v1_025_128_uint8",
    "multi_signature_toy",
    "person_detect_int8",
]

# On any backend but `cpu`, these are slow tests.
LARGE = [
    "deeplabv3_257_float",
    "edsr_super_resolution_int8",
    "mediapipe_face_detection_full_sparse_fp16",
    "mediapipe_face_detection_short_fp16",
    "mediapipe_face_mesh_fp16",
    "mediapipe_hand_landmark_lite_fp16",
    "mediapipe_palm_detection_lite_fp16",
    "mediapipe_selfie_segmentation_fp16",
    "mobilenet_v2_224_int8",
    "mobilenet_v2_224_uint8",
    "mobilenet_v3_small_224_uint8",
    "movenet_lightning_192_int8",
    "ocr_bilstm_while_hybrid",
    "ssd_mobilenet_v1_300_uint8",
    "yamnet",
]

STATEFUL = {"dtln_int8", "micro_wake_word_okay_nabu_int8", "mnist_lstm_float", "mnist_lstm_int8"}

# The reference resolver lacks RFFT2D.
RESOLVERS = {"yamnet": "BUILTIN_WITHOUT_DEFAULT_DELEGATES"}

# On one photo, LiteRT's reference kernels and XNNPACK are 1.8e-4 apart, which is over the
# tolerance. So `reference` is held to the former, and the tuned kernels to XNNPACK. Those are
# 1.2e-4 from LiteRT's reference kernels.
ILL_CONDITIONED = "mediapipe_selfie_segmentation_fp16"

# At its own size, LiteRT's reference kernels take about a minute a frame.
UPSCALER = "edsr_super_resolution_int8"
SMALL_FRAME = (1, 27, 48, 3)

PHOTOS = ("parrot.jpg", "cat.bmp", "face.jpg")


def model_path(corpus, name):
    return corpus / "tflite" / f"{name}.tflite"


def photo(path, tensor):
    """The picture at the input's size: in the type's whole range, or 0 to 1 for reals."""
    _, height, width, channels = tensor.default_shape
    with Image.open(path) as image:
        resized = image.convert("RGB" if channels == 3 else "L").resize((width, height))
    pixels = np.asarray(resized, np.int32).reshape(tensor.default_shape)
    if tensor.dtype == np.float32:
        return (pixels / 255).astype(np.float32)
    return (pixels + np.iinfo(tensor.dtype).min).astype(tensor.dtype)


def noise(rng, tensor):
    if tensor.dtype == np.float32:
        return rng.uniform(-1, 1, tensor.default_shape).astype(np.float32)
    return random_values(rng, tensor.dtype, tensor.default_shape)


def mend_bias_axes(file):
    """LiteRT refuses biases that name the axis of their filters."""
    for tensor in file.graph.tensors:
        if len(tensor.shape) == 1 and tensor.quantization:
            tensor.quantization.quantizedDimension = 0


def use_builtin_transposed_convolution(file):
    """Only XNNPACK has MediaPipe's."""
    nodes, file.graph.operators = file.graph.operators, []
    for node in nodes:
        if file.model.operatorCodes[node.opcodeIndex].customCode != b"Convolution2DTransposeBias":
            file.graph.operators.append(node)
            continue
        padding, across, down = struct.unpack("<3i", bytes(node.customOptions))
        table = options("TransposeConv", padding=padding - 1, strideW=across, strideH=down)
        image, weights, bias = node.inputs
        shape = file.integers(file.graph.tensors[node.outputs[0]].shape)
        file.node("TRANSPOSE_CONV", [shape, weights, image, bias], node.outputs, table)


# What LiteRT's reference kernels need changed. Pinnace runs the file as it is.
EDITS = {
    "mediapipe_selfie_segmentation_fp16": use_builtin_transposed_convolution,
    "person_detect_int8": mend_bias_axes,
}


def litert(corpus, name, xnnpack=False):
    content = model_path(corpus, name).read_bytes()
    if xnnpack:
        return LiteRT(content, "AUTO")
    if name in EDITS:
        file = File()
        file.model = schema.ModelT.InitFromPackedBuf(content)
        file.graph = file.model.subgraphs[0]
        EDITS[name](file)
        content = bytes(file)
    return LiteRT(content, RESOLVERS.get(name, "BUILTIN_REF"))


def only_input(path):
    (tensor,) = next(iter(pinnace.describe(path).values())).inputs
    return tensor


@functools.lru_cache(maxsize=1)
def frames(corpus, name, xnnpack):
    """Consecutive inputs, with LiteRT's outputs. Those are slow to make, so backends share them."""
    tensors = next(iter(pinnace.describe(model_path(corpus, name)).values())).inputs
    if name == UPSCALER:
        tensors = [dataclasses.replace(tensors[0], default_shape=SMALL_FRAME)]
    rng, turns = np.random.default_rng(0), 50 if name in STATEFUL else 2
    inputs = {f"noise {turn}": [noise(rng, tensor) for tensor in tensors] for turn in range(turns)}
    if len(tensors[0].shape) == 4:
        inputs |= {file: [photo(corpus / "inputs" / file, tensors[0])] for file in PHOTOS}
    oracle = litert(corpus, name, xnnpack)
    return [(label, values, oracle.run(values)) for label, values in inputs.items()]


@pytest.mark.parametrize(
    ("name", "backend", "threads"),
    [
        pytest.param(
            name, backend, threads, marks=[pytest.mark.slow] * (name in LARGE and backend != "cpu")
        )
        for name in SMALL + LARGE
        for backend, threads in [("reference", 1), ("cpu", 1), ("cpu", 3), ("portable", 1)]
    ],
)
def test_model_agrees_with_litert(corpus, name, backend, threads):
    path = model_path(corpus, name)
    shapes = {only_input(path).name: SMALL_FRAME} if name == UPSCALER else None
    network = pinnace.load(path, threads, BACKENDS[backend], shapes=shapes)
    assert bool(network.variables) == (name in STATEFUL)
    stream = network.context()
    xnnpack = name == ILL_CONDITIONED and backend != "reference"
    for label, inputs, expected in frames(corpus, name, xnnpack):
        assert_agree(stream.run(inputs), expected, label)


@pytest.mark.parametrize(
    "window",
    [(48, 64), pytest.param((540, 960), marks=pytest.mark.slow)],
    ids=["corners", "whole"],
)
def test_upscaler_agrees_at_its_own_size(corpus, window):
    """A pixel depends on none that is 16 away, so LiteRT can give a corner from a part."""
    network = pinnace.load(model_path(corpus, UPSCALER), threads=2)
    frame = photo(corpus / "inputs" / PHOTOS[0], network.inputs[0])
    ((name, result),) = network.run([frame]).items()
    (height, width), is_whole = window, window == frame.shape[1:3]
    kept = [2 * (size if is_whole else size - 16) for size in window]
    corners = [(np.s_[:, :height, :width], np.s_[:, : kept[0], : kept[1]])]
    if not is_whole:
        corners += [(np.s_[:, -height:, -width:], np.s_[:, -kept[0] :, -kept[1] :])]
    for part, compared in corners:
        (expected,) = litert(corpus, UPSCALER).run([frame[part].copy()])
        assert_agree({name: result[compared]}, [expected[compared]])


def test_every_model_in_the_corpus_is_tested(corpus):
    assert {path.stem for path in (corpus / "tflite").glob("*.tflite")} == {*SMALL, *LARGE}


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("name", [name for name in SMALL if name.startswith("mlperf")])
def test_open_batch_changes_between_runs(corpus, name, backend):
    network = pinnace.load(model_path(corpus, name), backends=BACKENDS[backend])
    (tensor,) = network.inputs
    assert (tensor.shape[0], tensor.default_shape[0]) == (-1, 1)
    stream, rng = network.context(), np.random.default_rng(0)
    for batch in (1, 3, 2, 1):
        inputs = [np.concatenate([noise(rng, tensor) for _ in range(batch)])]
        assert_agree(stream.run(inputs), litert(corpus, name).run(inputs), f"batch {batch}")


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize(
    ("name", "pattern", "shapes"),
    [
        ("micro_speech_int8", (None, 1960), [(3, 1960), (1, 1960)]),
        (UPSCALER, (1, None, None, 3), [(1, 9, 14, 3), (1, 12, 7, 3)]),
        ("mediapipe_face_mesh_fp16", (1, 192, 256, 3), [(1, 192, 256, 3)]),
    ],
)
def test_input_that_the_file_fixes_can_be_resized(corpus, backend, name, pattern, shapes):
    path, rng = model_path(corpus, name), np.random.default_rng(0)
    tensor = only_input(path)
    assert -1 not in tensor.shape[1:]
    stream = pinnace.load(path, backends=BACKENDS[backend], shapes={tensor.name: pattern}).context()
    for shape in shapes:
        inputs = [random_values(rng, tensor.dtype, shape)]
        assert_agree(stream.run(inputs), litert(corpus, name).run(inputs), str(shape))


@pytest.mark.parametrize("backend", BACKENDS)
def test_every_signature_has_the_names_and_results_that_litert_gives_it(corpus, backend):
    name, rng = "multi_signature_toy", np.random.default_rng(0)
    network = pinnace.load(model_path(corpus, name), backends=BACKENDS[backend])
    oracle = litert(corpus, name).interpreter
    assert set(network.entries) == set(oracle.get_signature_list())
    for key, entry in network.entries.items():
        inputs = {tensor.name: noise(rng, tensor) for tensor in entry.inputs}
        outputs = network.run(inputs, entry=key)
        expected = oracle.get_signature_runner(key)(**inputs)
        assert set(outputs) == set(expected)
        assert_agree(outputs, [expected[each] for each in outputs], key)


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize(
    ("file", "answer"), [("no_person_96_grey.bmp", 0), ("person_96_grey.bmp", 1)]
)
def test_person_detector_runs_although_its_biases_name_a_wrong_axis(corpus, backend, file, answer):
    network = pinnace.load(model_path(corpus, "person_detect_int8"), backends=BACKENDS[backend])
    with Image.open(corpus / "inputs" / file) as image:
        # These pictures hold the input's bytes, already signed.
        pixels = np.asarray(image).view(np.int8).reshape(1, 96, 96, 1)
    (scores,) = network.run([pixels]).values()
    assert scores.argmax() == answer


@pytest.mark.parametrize("backend", BACKENDS)
def test_keyword_spotter_gives_the_int16_output_that_arm_published(corpus, backend):
    network = pinnace.load(model_path(corpus, "ds_cnn_small_int16"), backends=BACKENDS[backend])
    given, expected = (
        np.load(corpus / "inputs" / f"ds_cnn_small_int16_{part}.npy")
        for part in ("input", "expected")
    )
    assert_agree(network.run([given]), [expected])


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("name", ["mnist_lstm_float", "mnist_lstm_int8"])
def test_lstm_reads_the_ten_digits(corpus, name, backend):
    network = pinnace.load(model_path(corpus, name), backends=BACKENDS[backend])
    (tensor,), stream = network.inputs, network.context()
    for digit in range(10):
        with Image.open(corpus / "inputs" / f"digit_{digit}.png") as image:
            pixels = np.asarray(image.convert("L")).reshape(tensor.default_shape) / 255
        if tensor.quantization:
            (scale,), (zero_point,) = tensor.quantization.scales, tensor.quantization.zero_points
            pixels = np.round(pixels / scale) + zero_point
        stream.reset()
        (scores,) = stream.run([pixels.astype(tensor.dtype)]).values()
        assert scores.argmax() == digit
