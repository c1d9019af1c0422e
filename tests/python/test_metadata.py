"""What a model's file says of it, in Python and in the command, and the defaults that follow."""

import zipfile

import numpy as np
import onnx
import pytest

import pinnace
from described_files import add_buffer, metadata_bytes, port, with_zip
from onnx_files import Graph
from test_command import call, report_of, save, text_of
from test_command_inputs import picture, received
from tflite_files import File, options

LABELS = {"readme.txt": "no", "names.txt": "\ufeffred\r\ngrün\r\nblue\r\n"}
ABOUT = metadata_bytes([port("image", [10, 20, 30], [2])], [port("colours", labels="names.txt")])


def colours(about=ABOUT):
    """One pixel in, and its channels out as three scores."""
    file = File()
    x = file.input(np.float32, (1, 1, 1, 3), name="x")
    y = file.tensor(np.float32, (1, 1, 1, 3), name="y")
    file.node("CONCATENATION", [x], [y], options("Concatenation"))
    file.output(y)
    add_buffer(file, "min_runtime_version", b"1.5.0\0\0\0")
    add_buffer(file, "binary", b"\1\2\3")
    add_buffer(file, "TFLITE_METADATA", about)
    return bytes(file)


def best_label(command, folder, content, *flags):
    source = picture(folder / "in.png", [[[0, 200, 0]]])
    report = report_of(command, "run", save(folder, content), "--input", source, *flags)
    return report["outputs"][0]["top"][0]["label"]


def test_python_and_inspect_give_all_of_it(command, tmp_path):
    model = save(tmp_path, with_zip(colours(), LABELS))
    about = pinnace.metadata(model)
    assert about == pinnace.metadata(model.read_bytes())
    assert (about.format, about.name, about.description) == ("tflite", "toy", "for tests")
    assert (about.version, about.author, about.license, about.fault) == ("v1", "nobody", "MIT", "")
    assert about.properties == {"min_runtime_version": "1.5.0"}
    assert about.files == {name: text.encode() for name, text in LABELS.items()}
    image = about.inputs["x"]
    assert (image.title, image.mean, image.deviation) == ("image", (10, 20, 30), (2,))
    assert about.outputs["y"].labels == ("red", "grün", "blue")

    report = report_of(command, "inspect", model)
    assert report["metadata"]["properties"] == about.properties
    text = text_of(command, "inspect", model)
    assert all(words in text for words in ["name: toy", "mean: [10, 20, 30]", "labels: names.txt"])


def test_mean_and_deviation_are_the_model_s_unless_given(command, tmp_path):
    model = save(tmp_path, with_zip(colours(), LABELS))
    source = picture(tmp_path / "in.png", [[[50, 50, 50]]])
    assert received(command, model, source).ravel().tolist() == [20, 15, 10]
    assert received(command, model, source, "--mean=0").ravel().tolist() == [25, 25, 25]
    assert received(command, model, source, "--std=1").ravel().tolist() == [40, 30, 20]


@pytest.mark.parametrize("concatenated", [False, True])
@pytest.mark.parametrize("compression", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_labels_come_from_a_zip_of_any_kind(command, tmp_path, compression, concatenated):
    content = with_zip(colours(), LABELS, compression, concatenated)
    assert best_label(command, tmp_path, content) == "grün"
    assert pinnace.metadata(content).outputs["y"].labels[1] == "grün"


def test_label_file_overrides_the_model_s(command, tmp_path):
    (tmp_path / "own.txt").write_text("r\ng\nb\n")
    content = with_zip(colours(), LABELS)
    assert best_label(command, tmp_path, content, "--labels", tmp_path / "own.txt") == "g"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (colours(), "no zip"),
        (with_zip(colours(), {"other.txt": "a"}), "No such file"),
        (with_zip(colours(), LABELS).replace(b"blue", b"blur"), "damaged"),
    ],
    ids=["absent", "other", "damaged"],
)
def test_model_runs_without_labels_that_cannot_be_read(command, tmp_path, content, cause):
    result = call(command, "run", save(tmp_path, content), "--input", "1,3,2")
    assert result.returncode == 0
    assert "class 1" in result.stdout
    assert cause in result.stderr


@pytest.mark.parametrize(
    ("about", "cause"),
    [
        (ABOUT[:4] + b"M002" + ABOUT[8:], "M001"),
        (ABOUT[:40], ""),
        (metadata_bytes([port("image", [0], [0])], []), "deviation"),
    ],
    ids=["version", "truncated", "zero"],
)
def test_damaged_metadata_is_reported_and_the_model_runs(about, cause):
    found = pinnace.metadata(colours(about))
    assert found.fault
    assert cause in found.fault
    assert found.inputs["x"].deviation == ()
    x = np.ones((1, 1, 1, 3), np.float32)
    np.testing.assert_array_equal(pinnace.load(colours(about)).run([x])["y"], x)


def test_no_damage_to_metadata_keeps_a_model_from_loading():
    content, rng = colours(), np.random.default_rng(0)
    start, faults = content.index(ABOUT), 0
    for _ in range(1000):
        damaged = np.frombuffer(content, np.uint8).copy()
        damaged[start + rng.integers(len(ABOUT), size=2)] = rng.integers(256, size=2)
        faults += bool(pinnace.metadata(damaged.tobytes()).fault)
    assert faults > 100


def test_onnx_properties_stay_text(command, tmp_path):
    graph = Graph()
    graph.output(graph.node("Relu", graph.input(np.float32, ["batch", 2], "x")))
    model = graph.model()
    model.producer_name, model.model_version, model.doc_string = "maker", 7, "what it does"
    properties = {"names": "{0: 'cat'}", 'a"\n': "\x1b[2J"}
    onnx.helper.set_model_props(model, properties)
    onnx.save(model, tmp_path / "model.onnx")
    about = pinnace.metadata(tmp_path / "model.onnx")
    assert (about.format, about.producer, about.version) == ("onnx", "maker", "7")
    assert (about.description, about.properties) == ("what it does", properties)
    assert about.inputs["x"].dimension_names == ("batch", "")
    inspect = [command, "inspect", tmp_path / "model.onnx"]
    assert report_of(*inspect)["metadata"]["properties"] == properties
    assert text_of(*inspect).replace("\n", "").isprintable()


def test_published_model_names_its_rate_and_labels(corpus):
    about = pinnace.metadata(corpus / "tflite" / "yamnet.tflite")
    [samples], [scores] = about.inputs.values(), about.outputs.values()
    assert (samples.sample_rate, len(scores.labels), scores.labels[0]) == (16000, 521, "Speech")
