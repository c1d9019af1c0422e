"""The example that runs YOLOX on NV12 frames. tests/c/media has the converter's own tests."""

import re

import numpy as np
from PIL import Image

from frames import nv12, scene
from onnx_files import onnx_runtime
from test_command import call


def best_boxes(model, image):
    """Each class's best score and box, by Pillow and ONNX Runtime."""
    padded = Image.new("RGB", (416, 416), (114, 114, 114))
    padded.paste(image.resize((416, 234), Image.Resampling.BOX))
    pixels = np.float32(padded)[None, ..., ::-1].transpose(0, 3, 1, 2)
    [[cells]] = onnx_runtime(model.read_bytes())([pixels])
    grid = np.array([(x, y, s) for s in (8, 16, 32) for y, x in np.ndindex(416 // s, 416 // s)])
    centres, halves = (cells[:, :2] + grid[:, :2]), np.exp(cells[:, 2:4]) / 2
    boxes = np.hstack([centres - halves, centres + halves]) * grid[:, 2:] * 1280 / 416
    scores = cells[:, 4:5] * cells[:, 5:]
    return scores.max(axis=0), np.clip(boxes[scores.argmax(axis=0)], 0, [1280, 720] * 2)


def test_yolox_finds_what_is_in_padded_720p_nv12(command, corpus, tmp_path):
    model, (image, places) = corpus / "onnx" / "yolox_nano.onnx", scene(corpus)
    labels = (corpus / "inputs" / "coco80_labels.txt").read_text().splitlines()
    frames = tmp_path / "frames.nv12"
    frames.write_bytes(nv12(Image.new("RGB", image.size), 1536) + nv12(image, 1536))
    with frames.open() as stream:
        process = call(command.with_name("detect"), model, 1280, 720, 1536, stdin=stream)
    assert (process.returncode, process.stderr) == (0, "")
    scores, boxes = best_boxes(model, image)
    found = set()
    for line in process.stdout.splitlines():
        frame, index, score, *box = map(float, re.findall(r"[\d.]+", line))
        assert frame == 1
        np.testing.assert_allclose(score, scores[int(index)], atol=0.03)
        np.testing.assert_allclose(box, boxes[int(index)], atol=8)
        found.add(labels[int(index)])
    assert found == {labels[index] for index in np.flatnonzero(scores > 0.5)} >= set(places)
