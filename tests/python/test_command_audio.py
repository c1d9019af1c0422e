"""How the command reads audio, and runs a model over its windows."""

import re
import struct

import numpy as np
import pytest

from test_command import failure_of, identity, report_of, text_of
from test_command_inputs import received, write

PCM, FLOAT = 1, 3


def wave_file(path, samples, rate=1000, kind=PCM):
    """`samples` has a column for each channel, or is one channel."""
    samples = samples.reshape(len(samples), -1 if samples.size else 1)
    frame = samples.shape[1] * samples.itemsize
    form = (kind, samples.shape[1], rate, rate * frame, frame, 8 * samples.itemsize)
    body = b"WAVEfmt " + struct.pack("<IHHIIHH", 16, *form) + b"LIST\4\0\0\0INFO"
    body += b"data" + struct.pack("<I", samples.nbytes) + samples.tobytes()
    return write(path, b"RIFF" + struct.pack("<I", len(body)) + body)


@pytest.mark.parametrize(
    ("samples", "kind"),
    [
        (np.uint8([0, 128, 192, 96]), PCM),
        (np.int16([-32768, 0, 16384, -8192]), PCM),
        (np.int32([-(2**31), 0, 2**30, -(2**29)]), PCM),
        (np.float32([-1, 0, 0.5, -0.25]), FLOAT),
        (np.int16([[-32768, -32768], [99, -99], [8192, 24576], [0, -16384]]), PCM),
    ],
)
@pytest.mark.parametrize("name", ["in.WAV", "no extension"])
def test_samples_are_scaled_and_mixed_to_mono(command, tmp_path, samples, kind, name):
    model, path = identity(tmp_path, "float32", [1, -1]), tmp_path / name
    result = received(command, model, wave_file(path, samples, kind=kind))
    assert result.tolist() == [[-1, 0, 0.5, -0.25]]


@pytest.mark.parametrize(
    ("dtype", "quantization", "expected"),
    [("int16", None, [-16384, 8192]), ("int8", (1 / 128, 3), [-61, 35])],
)
def test_samples_take_the_input_s_encoding(command, tmp_path, dtype, quantization, expected):
    path = wave_file(tmp_path / "in.wav", np.int16([-16384, 8192]))
    assert (
        received(command, identity(tmp_path, dtype, [2], quantization), path).tolist() == expected
    )


@pytest.mark.parametrize(
    ("flags", "starts"),
    [([], [0, 4, 8]), (["--hop=0.002"], [0, 2, 4, 6]), (["--hop=0.007"], [0, 7])],
)
def test_windows_cover_the_audio_and_are_timed(command, tmp_path, flags, starts):
    samples = np.arange(1, 11, dtype=np.int16)
    model, path = identity(tmp_path, "int16", [4]), wave_file(tmp_path / "in.wav", samples)
    windows = report_of(command, "run", model, "--input", path, *flags)["windows"]
    assert [(each["start"], each["end"]) for each in windows] == [
        (start / 1000, min(start + 4, 10) / 1000) for start in starts
    ]
    padded = np.append(samples, [0] * 4).tolist()
    assert received(command, model, path, *flags).tolist() == [padded[at : at + 4] for at in starts]


def test_wrong_audio_is_explained(command, tmp_path):
    path = wave_file(tmp_path / "in.wav", np.int16([1, 2, 3]))

    def failure(shape, source, *flags):
        model = identity(tmp_path, "float32", shape)
        return failure_of(command, "run", model, "--input", source, *flags)

    assert "at 1000 Hz, but the model takes 8000 Hz" in failure([3], path, "--sample-rate=8000")
    assert "not one row of samples" in failure([2, 3], path)
    assert "cannot decode" in failure([3], write(tmp_path / "cut.wav", path.read_bytes()[:20]))
    assert "no samples" in failure([3], wave_file(tmp_path / "empty.wav", np.int16([])))
    assert "need audio" in failure([3], "1,2,3", "--hop=1")


def test_yamnet_hears_speech_with_no_other_flag(command, corpus, tmp_path):
    run = [command, "run", corpus / "tflite" / "yamnet.tflite", "--input"]
    speech = corpus / "inputs" / "speech.wav"
    assert report_of(*run, speech)["outputs"][0]["top"][0]["label"] == "Speech"
    assert re.search(r"0\.975 to 1\.950 s +[\d.]+ Speech\n", text_of(*run, speech))
    other = wave_file(tmp_path / "in.wav", np.int16([0] * 99), 44100)
    assert "at 44100 Hz, but the model takes 16000 Hz" in failure_of(*run, other)
