"""The streams example."""

import re

import numpy as np
import pytest
from PIL import Image

from bench.models import check_outputs
from test_command import DIGIT, MODEL, call
from tflite_files import run_litert


@pytest.fixture
def serve(command, tmp_path):
    """Runs the example on some bytes of frames, and returns its process and the results."""

    def run(model, content):
        frames, results = tmp_path / "frames.raw", tmp_path / "results.raw"
        frames.write_bytes(content)
        process = call(command.with_name("streams"), model, frames, results)
        return process, results.read_bytes()

    return run


def moving_digit(count):
    with Image.open(DIGIT) as image:
        pixels = np.asarray(image.convert("L"))
    frames = [np.roll(pixels, (number // 8 - 3, number % 8 - 3), (0, 1)) for number in range(count)]
    return np.reshape(frames, (count, 1, 28, 28, 1))


def check_results(model, frames, results):
    content, offset, distinct = model.read_bytes(), 0, set()
    for frame in frames:
        expected, actual = run_litert(content, [frame]), []
        for wanted in expected:
            values = np.frombuffer(results, wanted.dtype, wanted.size, offset)
            actual.append(values.reshape(wanted.shape))
            offset += wanted.nbytes
        check_outputs(actual, expected, exact=True)
        distinct.add(expected[0].tobytes())
    assert offset == len(results)
    assert len(distinct) == len(frames), "a mix-up of frames would not show"


def check_served(process, count):
    """Returns a row's bytes and stride."""
    assert (process.returncode, process.stderr) == (0, "")
    heading, *lines = process.stdout.splitlines()
    pattern = r"frame (\d+) of stream (\d): (\d+) bytes copied, done [\d.]+ ms after its fence"
    reports = [tuple(map(int, re.fullmatch(pattern, line).groups())) for line in lines]
    assert sorted(reports) == [(number, number % 4, 0) for number in range(count)]
    return tuple(map(int, re.search(r"rows of (\d+) bytes, (\d+) apart", heading).groups()))


@pytest.mark.parametrize("count", [0, 3, 50])
def test_four_streams_get_each_frames_result_without_a_copy(serve, count):
    frames = moving_digit(count)
    process, results = serve(MODEL, frames.tobytes())
    check_served(process, count)
    check_results(MODEL, frames, results)


@pytest.mark.parametrize(
    ("name", "side", "dtype"),
    [
        ("mobilenet_v1_025_128_uint8", 128, np.uint8),
        ("mediapipe_hand_landmark_lite_fp16", 224, np.float32),
    ],
)
def test_leading_convolution_reads_padded_frames_in_place(serve, corpus, name, side, dtype):
    model = corpus / "tflite" / f"{name}.tflite"
    with Image.open(corpus / "inputs" / "grace_hopper.bmp") as image:
        pixels = np.asarray(image.convert("RGB").resize((side, side)))
    frames = np.stack([np.roll(pixels[None], 7 * number, 2) for number in range(10)])
    frames = (frames / 255 if dtype == np.float32 else frames).astype(dtype)
    process, results = serve(model, frames.tobytes())
    row_bytes, row_stride = check_served(process, len(frames))
    assert row_stride > row_bytes
    check_results(model, frames, results)


def test_frames_before_a_broken_one_are_still_served(serve):
    frames = moving_digit(12)
    process, results = serve(MODEL, frames.tobytes()[:-1])
    assert process.returncode == 1
    assert re.fullmatch(r"streams: .* ends inside frame 11; .*\n", process.stderr)
    check_results(MODEL, frames[:-1], results)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "give MODEL FRAMES RESULTS"),
        ([DIGIT, MODEL, "results.raw"], "TFLite"),
        ([MODEL, "absent.raw", "results.raw"], "absent.raw: No such file"),
        ([MODEL, MODEL, "absent/results.raw"], "absent/results.raw: No such file"),
    ],
)
def test_either_process_failing_ends_both_with_one_line(command, tmp_path, arguments, cause):
    process = call(command.with_name("streams"), *arguments, cwd=tmp_path)
    assert process.returncode in (1, 2)
    assert re.fullmatch(f"streams: .*{cause}.*\n", process.stderr)
