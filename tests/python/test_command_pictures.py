"""Boxes and masks in the picture's own pixels, and the pictures that the command draws."""

import numpy as np
import pytest
from PIL import Image

from test_command import DIGIT, MODEL, failure_of, identity, report_of, text_of
from test_command_inputs import picture, write


def pixels_of(path):
    with Image.open(path) as image:
        return np.asarray(image.convert("RGB")).astype(int)


def edges_of(box):
    return [int(box[edge]) for edge in ("left", "top", "right", "bottom")]


@pytest.fixture
def detect(command, corpus):
    model = corpus / "tflite" / "ssd_mobilenet_v1_300_uint8.tflite"
    return [command, "run", model, "--labels", corpus / "inputs" / "coco_labels.txt", "--input"]


@pytest.mark.parametrize("fit", ["stretch", "crop", "letterbox", "letterbox-corner"])
def test_box_is_in_the_picture_s_pixels_however_it_is_fitted(detect, corpus, tmp_path, fit):
    cat = corpus / "inputs" / "cat.bmp"
    alone = report_of(*detect, cat)["boxes"][0]
    height, width, _ = pixels_of(cat).shape
    wide = np.pad(pixels_of(cat), [(0, 0), (width // 4, width // 4), (0, 0)], "edge")
    box = report_of(*detect, picture(tmp_path / "wide.png", wide), "--fit", fit)["boxes"][0]
    assert alone["label"] == box["label"] == "cat"
    expected = np.add(edges_of(alone), [width // 4, 0, width // 4, 0])
    np.testing.assert_allclose(edges_of(box), expected, atol=0.1 * max(width, height))


def test_boxes_are_printed_and_drawn_where_they_are(detect, corpus, tmp_path):
    source, drawn = corpus / "inputs" / "grace_hopper.bmp", tmp_path / "drawn é.png"
    run = [*detect, source, "--threshold=0.7", "--draw", drawn]
    [box] = report_of(*run)["boxes"]
    assert box["label"] == "person"
    assert "person" in text_of(*run)
    left, top, right, bottom = edges_of(box)
    changed = (pixels_of(drawn) != pixels_of(source)).any(axis=2)
    assert changed[top:bottom, left].all()
    assert changed[bottom - 1, left:right].all()
    assert not changed[top + 40 : bottom - 10, left + 10 : right - 10].any()


def test_mask_covers_the_bird(command, corpus, tmp_path):
    inputs, model = corpus / "inputs", corpus / "tflite" / "deeplabv3_257_float.tflite"
    source, drawn = inputs / "bird_segmentation.bmp", tmp_path / "drawn.bmp"
    report = report_of(command, "run", model, "--input", source, "--draw", drawn)
    assert [each["label"] for each in report["regions"][:2]] == ["background", "bird"]
    painted = (pixels_of(drawn) != pixels_of(source)).any(axis=2)[40:]
    with Image.open(inputs / "bird_segmentation_mask.bmp") as image:
        bird = np.asarray(image.convert("L").resize(pixels_of(source).shape[1::-1]))[40:] > 0
    assert (painted & bird).sum() / (painted | bird).sum() > 0.8


@pytest.mark.parametrize("shape", [[1, 60, 60, 3], [1, 3, 60, 60]])
def test_mask_is_placed_without_the_bars(command, tmp_path, shape):
    pixels = np.full((300, 600, 3), [200, 0, 0])
    pixels[150:, 300:] = 0, 0, 200
    run = [command, "run", identity(tmp_path, np.uint8, shape), "--fit=letterbox"]
    run += ["--input", picture(tmp_path / "in.png", pixels), "--draw", tmp_path / "out.png"]
    regions = report_of(*run, "--labels", write(tmp_path / "names", b"a\nb\nc"))["regions"]
    assert [(each["label"], each["share"]) for each in regions] == [("a", 0.75), ("c", 0.25)]
    painted = (pixels_of(tmp_path / "out.png") != pixels).any(axis=2)
    assert np.mean(painted[30:] != (pixels[30:, :, 2] > 0)) < 0.001


def test_what_cannot_be_drawn_is_explained(command, tmp_path):
    run = [command, "run", MODEL, "--input", DIGIT, "--draw"]
    assert "gives neither" in failure_of(*run, tmp_path / "out.png")
    assert "ends in .png" in failure_of(*run, tmp_path / "out.svg")
    run[2] = identity(tmp_path, np.uint8, [1, 8, 8, 3])
    assert "No such file" in failure_of(*run, tmp_path / "absent" / "out.png")
