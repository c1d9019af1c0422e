"""The element pinnaceinfer, in pipelines under gst-launch-1.0."""

import base64
import re
import shlex
import sys

import numpy as np
import pytest
from PIL import Image

from frames import nv12, scene
from test_command import DIGIT, LABELS, MODEL, call, identity, save, text_of
from test_command_inputs import noise, write
from tflite_files import File, options

pytestmark = pytest.mark.usefixtures("gstreamer")


def words_of(pipeline):
    return ["gst-launch-1.0", "--messages", *shlex.split(pipeline), "!", "fakesink"]


def launch(pipeline):
    """The element's messages, unescaped, and the regions and tensors that frames carry."""
    process = call(*words_of(f"{pipeline} ! printmeta"))
    assert (process.returncode, re.sub(r"(?m)^(region|tensor)\|.*\n", "", process.stderr)) == (
        0,
        "",
    )
    messages = [each.replace("\\", "") for each in re.findall(r": pinnace, .*", process.stdout)]
    regions = re.findall(r"region\|(\w+)\|(.*)\|(.*)", process.stderr)
    tensors = [
        np.frombuffer(base64.b64decode(data), dtype).reshape([*map(int, re.findall(r"\d+", shape))])
        for dtype, shape, data in re.findall(r"tensor\|(\w+)\|(.*)\|(.*)", process.stderr)
    ]
    return messages, [(*each[:2], [*map(int, each[2].split())]) for each in regions], tensors


def decoded(path, form):
    decoder = {".png": "pngdec", ".jpg": "jpegdec"}[path.suffix]
    return f"filesrc location={path} ! {decoder} ! videoconvert ! video/x-raw,format={form}"


@pytest.mark.parametrize("form", ["NV12", "I420", "YUY2", "RGB", "BGR", "GRAY8"])
def test_label_is_attached_and_posted_for_each_format(form):
    messages, regions, tensors = launch(
        f"{decoded(DIGIT, form)} ! pinnaceinfer model={MODEL} labels={LABELS} top=2"
    )
    assert [region[:2] for region in regions] == [("classification", n) for n in ("four", "nine")]
    assert (regions[0][2], tensors) == ([0, 0, 28, 28], [])
    assert "label=(string)four, index=(uint)4" in messages[0]
    assert f"route=(string){'memory' if form == 'GRAY8' else 'converted'}" in messages[0]


def test_parrot_is_a_macaw(corpus):
    model, inputs = corpus / "tflite" / "mobilenet_v2_224_uint8.tflite", corpus / "inputs"
    infer = f"pinnaceinfer model={model} labels={inputs / 'imagenet_labels.txt'} threads=2"
    _, [region], _ = launch(f"{decoded(inputs / 'parrot.jpg', 'NV12')} ! {infer}")
    assert region[1] == "macaw"


@pytest.mark.parametrize("memory", ["identity", "todescriptor"])
def test_boxes_are_in_the_frame_s_pixels(corpus, tmp_path, memory):
    image, places = scene(corpus)
    source = f"filesrc location={write(tmp_path / 'in.nv12', nv12(image, 1536))} ! rawvideoparse"
    source += " format=nv12 width=1280 height=720 colorimetry=bt709 frame-size=1658880"
    source += " plane-strides=<1536,1536> plane-offsets=<0,1105920>"
    model = corpus / "tflite" / "ssd_mobilenet_v1_300_uint8.tflite"
    infer = f"pinnaceinfer model={model} labels={corpus / 'inputs' / 'coco_labels.txt'}"
    [message], regions, _ = launch(f"{source} ! {memory} ! {infer} fit=letterbox")
    found = {label: box for kind, label, box in regions if kind == "detection"}
    for label, (left, top, right, bottom) in places.items():
        x, y, width, height = found[label]
        assert left - 40 < x < x + width < right + 40
        assert top - 40 < y < y + height < bottom + 40
        assert width * height > 0.4 * (right - left) * (bottom - top)
        assert f"x=(uint){x}, y=(uint){y}" in message


@pytest.mark.parametrize(
    ("memory", "route"), [("identity", "memory"), ("todescriptor", "descriptor")]
)
def test_frame_that_fits_is_read_in_place(tmp_path, memory, route):
    file, frames = File(), noise(3, 1, 6, 8, 3)
    window = options("Pool2D", strideH=2, strideW=2, filterHeight=2, filterWidth=2)
    x = file.input(np.uint8, (1, 6, 8, 3), (1, 0))
    file.output(file.apply("MAX_POOL_2D", [x], np.uint8, (1, 0), window))
    source = f"filesrc location={write(tmp_path / 'in.rgb', frames.tobytes())}"
    source += " ! rawvideoparse format=rgb width=8 height=6"
    messages, regions, tensors = launch(
        f"{source} ! {memory} ! pinnaceinfer model={save(tmp_path, file)}"
    )
    assert [f"route=(string){route}, bytes-copied=(guint64)0" in m for m in messages] == [True] * 3
    np.testing.assert_array_equal(tensors, frames.reshape(3, 1, 3, 2, 4, 2, 3).max(axis=(3, 5)))
    assert regions == []
    assert "tensors=" in messages[0]


@pytest.mark.parametrize("colorimetry", ["bt601", "bt709", "bt2020", "1:4:0:0"])
def test_colours_follow_the_caps_and_the_properties(tmp_path, colorimetry):
    Image.new("RGB", (16, 16), (40, 90, 220)).save(tmp_path / "in.png")
    source = decoded(tmp_path / "in.png", f"NV12,colorimetry={colorimetry}")
    infer = f"pinnaceinfer model={identity(tmp_path, np.float32, [1, 3, 4, 4])}"
    messages, _, [tensor] = launch(f"{source} ! {infer} bgr=1 mean=20,0,0 std=2 post-messages=0")
    np.testing.assert_allclose(tensor[0, :, 0, 0], [100, 45, 20], atol=2)
    assert messages == []


# A child's peak begins at its parent's, so the parent must be smaller than pytest.
PEAK_OF_CHILD = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def test_elements_that_name_one_model_share_its_weights(tmp_path):
    file, weights = File(), np.ones((256, 128 * 128 * 3), np.float32)
    operands = [file.input(np.float32, (1, 128, 128, 3)), file.constant(weights), -1]
    file.output(
        file.apply("FULLY_CONNECTED", operands, np.float32, None, options("FullyConnected"))
    )
    model = save(tmp_path, file)

    def peak_bytes(models):
        chain = "".join(f" ! pinnaceinfer model={each}" for each in models)
        words = words_of(f"videotestsrc num-buffers=2{chain}")
        return 1024 * int(text_of(sys.executable, "-c", PEAK_OF_CHILD, *words).split()[-1])

    (tmp_path / "link").symlink_to(model)
    copies = [write(tmp_path / name, model.read_bytes()) for name in "ab"]
    apart, together = peak_bytes([model, *copies]), peak_bytes([model, model, tmp_path / "link"])
    assert apart - together > 1.5 * weights.nbytes


@pytest.mark.parametrize(
    ("properties", "cause"),
    [
        ("", "model is not set"),
        ("model=absent.tflite", "absent.tflite: No such file"),
        (f"model={LABELS}", "TFLite"),
        (f"model={MODEL} labels=absent.txt", "absent.txt"),
        (f"model={MODEL} labels={MODEL.with_name('README.md')}", "labels fit none"),
        (f"model={MODEL} mean=1,2,3", "has 3 values, but the input has 1"),
        (f"model={MODEL} std=x", 'not "x"'),
        (f"model={MODEL} backends=abacus", "abacus"),
    ],
    ids=lambda text: text.rpartition("/")[2],
)
def test_wrong_property_is_an_error_on_the_bus(properties, cause):
    # gst-launch 1.22 may wait for ever after any element fails to preroll. A live source does not
    # preroll.
    source = "videotestsrc is-live=true num-buffers=1"
    process = call(*words_of(f"{source} ! pinnaceinfer {properties}"))
    assert process.returncode in (1, 255)
    assert cause in process.stderr
