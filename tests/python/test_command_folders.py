"""The command on a folder of inputs."""

import json
import os
import subprocess

import numpy as np
import pytest

from test_command import call, failure_of, identity
from test_command_inputs import picture, write

NAMES = ["a red.png", "b broken.jpg", "ç green.bmp"]


@pytest.fixture
def run(command, tmp_path):
    folder = tmp_path / "my photos é"
    folder.mkdir()
    picture(folder / NAMES[2], [[[0, 200, 0]]])
    picture(folder / NAMES[0], [[[200, 0, 0]]])
    write(folder / NAMES[1], b"\xff\xd8")
    write(folder / ".DS_Store", b"junk")
    labels = write(tmp_path / "labels é.txt", b"red\ngreen\nblue\n")
    model = identity(tmp_path, np.uint8, [1, 1, 1, 3])
    return [command, "run", model, "--labels", labels, "--input", folder]


def test_each_file_gets_a_line_and_a_bad_one_loses_no_other(run):
    result = call(*run)
    assert (result.returncode, result.stderr) == (1, "pinnace: 1 of 3 files failed\n")
    lines = result.stdout.splitlines()
    assert [line.split(": ")[0] for line in lines] == [str(run[-1] / name) for name in NAMES]
    assert [line.split(": ")[1] for line in lines] == ["200.0000 red", "failed", "200.0000 green"]


def test_json_has_a_line_for_each_file_and_outputs_keep_its_name(run, tmp_path):
    result = call(*run, "--json", "--output-dir", tmp_path / "out")
    reports = [json.loads(line) for line in result.stdout.splitlines()]
    assert [bool(each["error"]) for each in reports] == [False, True, False]
    assert np.load(tmp_path / "out" / NAMES[2] / "y.npy").ravel().tolist() == [0, 200, 0]
    (run[-1] / NAMES[1]).unlink()
    assert call(*run).returncode == 0


def test_terminal_gets_a_progress_bar(run):
    master, terminal = os.openpty()
    subprocess.run(run, stdout=subprocess.DEVNULL, stderr=terminal, check=False)
    shown = os.read(master, 4096).decode()
    os.close(master), os.close(terminal)
    assert f"[{'#' * 20}{' ' * 10}] 2/3" in shown


def test_file_name_stays_text(run):
    picture(run[-1] / "z\n\x1b[2J.png", [[[0, 0, 9]]])
    assert r"z\x0a\x1b[2J.png: 9.0000 blue" in call(*run).stdout


def test_empty_folder_is_explained(run, tmp_path):
    (tmp_path / "empty").mkdir()
    assert "has no files" in failure_of(*run[:-1], tmp_path / "empty")
