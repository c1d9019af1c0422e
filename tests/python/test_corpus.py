"""Published models agree with LiteRT's reference kernels, and give their known answers."""

import functools
import re

import numpy as np
import pytest
from PIL import Image

import pinnace
from agreement import BACKENDS, assert_agree, random_values
from tflite_files import run_litert

AGREEING = [
    "deeplabv3_257_float",
    "mediapipe_face_detection_short_fp16",
    "mediapipe_face_mesh_fp16",
    "mediapipe_hand_landmark_lite_fp16",
    "mediapipe_palm_detection_lite_fp16",
    "micro_speech_int8",
    "mlperf_anomaly_float",
    "mlperf_anomaly_int8",
    "mlperf_kws_int8",
    "mlperf_resnet8_float",
    "mlperf_resnet8_int8",
    "mlperf_vww_96_float",
    "mlperf_vww_96_int8",
    "mobilenet_v1_025_128_uint8",
    "mobilenet_v2_224_int8",
    "mobilenet_v2_224_uint8",
    "mobilenet_v3_small_224_uint8",
    "multi_signature_toy",
]

# For each model that does not run yet, operators that its refusal must name.
REFUSED = {
    "ds_cnn_small_int16": {"CONV_2D", "SOFTMAX"},
    "dtln_int8": {"UNIDIRECTIONAL_SEQUENCE_LSTM"},
    "edsr_super_resolution_int8": {"DEPTH_TO_SPACE"},
    "mediapipe_face_detection_full_sparse_fp16": {"DENSIFY", "DEPTH_TO_SPACE"},
    "mediapipe_selfie_segmentation_fp16": {"Convolution2DTransposeBias"},
    "micro_wake_word_okay_nabu_int8": {"CALL_ONCE", "VAR_HANDLE", "ASSIGN_VARIABLE", "SPLIT_V"},
    "mlperf_kws_hybrid": {"CONV_2D"},
    "mnist_lstm_float": {"UNIDIRECTIONAL_SEQUENCE_LSTM"},
    "mnist_lstm_int8": {"UNIDIRECTIONAL_SEQUENCE_LSTM"},
    "movenet_lightning_192_int8": {"ARG_MAX", "CAST", "GATHER_ND", "PACK"},
    "ocr_bilstm_while_hybrid": {"WHILE", "TRANSPOSE"},
    "ssd_mobilenet_v1_300_uint8": {"TFLite_Detection_PostProcess"},
    "yamnet": {"RFFT2D", "COMPLEX_ABS"},
}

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


@functools.lru_cache(maxsize=1)
def samples(corpus, name):
    """Inputs, with LiteRT's outputs. Those are slow to make, so the backends share them."""
    content = model_path(corpus, name).read_bytes()
    tensors = pinnace.load(content, backends="reference").inputs
    rng = np.random.default_rng(0)
    inputs = {f"noise {turn}": [noise(rng, tensor) for tensor in tensors] for turn in range(2)}
    if len(tensors[0].shape) == 4:
        inputs |= {file: [photo(corpus / "inputs" / file, tensors[0])] for file in PHOTOS}
    return [(label, values, run_litert(content, values)) for label, values in inputs.items()]


@pytest.mark.parametrize(
    ("backend", "threads"), [("reference", 1), ("cpu", 1), ("cpu", 3), ("portable", 1)]
)
@pytest.mark.parametrize("name", AGREEING, scope="module")
def test_model_agrees_with_litert(corpus, name, backend, threads):
    network = pinnace.load(model_path(corpus, name), threads, BACKENDS[backend])
    for label, inputs, expected in samples(corpus, name):
        assert_agree(network.run(inputs), expected, label)


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("name", [name for name in AGREEING if name.startswith("mlperf")])
def test_open_batch_changes_between_runs(corpus, name, backend):
    content = model_path(corpus, name).read_bytes()
    network = pinnace.load(content, backends=BACKENDS[backend])
    (tensor,) = network.inputs
    assert (tensor.shape[0], tensor.default_shape[0]) == (-1, 1)
    stream, rng = network.context(), np.random.default_rng(0)
    for batch in (1, 3, 2, 1):
        inputs = [np.concatenate([noise(rng, tensor) for _ in range(batch)])]
        assert_agree(stream.run(inputs), run_litert(content, inputs), f"batch {batch}")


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


@pytest.mark.parametrize("name", REFUSED)
def test_model_that_cannot_run_names_what_it_needs(corpus, name):
    with pytest.raises(pinnace.Error) as caught:
        pinnace.load(model_path(corpus, name))
    assert caught.value.status == pinnace.Status.UNSUPPORTED
    assert REFUSED[name] <= set(re.findall(r"node \d+ \((\w+):", str(caught.value)))


def test_every_model_in_the_corpus_is_tested(corpus):
    names = {path.stem for path in (corpus / "tflite").glob("*.tflite")}
    assert names == {*AGREEING, *REFUSED, "person_detect_int8"}
