"""The command as a whole: its options, failures, bench and inspect, the demo and the example."""

import json
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

from tflite_files import File, options, run_litert

DEMO = Path(__file__).parents[2] / "examples" / "demo"
MODEL, DIGIT, LABELS = DEMO / "digits.tflite", DEMO / "digit.png", DEMO / "labels.txt"


def call(*arguments, **keywords):
    return subprocess.run(
        [str(argument) for argument in arguments],
        capture_output=True,
        encoding="utf-8",
        timeout=120,
        check=False,
        **keywords,
    )


def text_of(*arguments):
    result = call(*arguments)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


def report_of(*arguments):
    return json.loads(text_of(*arguments, "--json"), parse_constant=pytest.fail)


def failure_of(*arguments, status=1):
    """The message of a call that must fail with one line, and print nothing else."""
    result = call(*arguments)
    assert (result.returncode, result.stdout) == (status, "")
    assert re.fullmatch(r"pinnace: .+\n", result.stderr)
    return result.stderr


def save(folder, model):
    path = folder / "model.tflite"
    path.write_bytes(bytes(model))
    return path


def identity(folder, dtype, shape, quantization=None, names=(("x", "y"),)):
    """A model that gives back each input, so that its outputs show what the command made."""
    model = File()
    for input_name, output_name in names:
        source = model.input(dtype, shape, quantization, input_name)
        copy = model.tensor(dtype, shape, quantization, output_name)
        model.node("CONCATENATION", [source], [copy], options("Concatenation"))
        model.output(copy)
    return save(folder, model)


def test_demo_names_the_digit(command):
    lines = text_of(command, "run", MODEL, "--input", DIGIT, "--labels", LABELS).splitlines()
    assert "28x28 picture, as grey with stored values 0 to 255" in lines[1]
    assert re.fullmatch(r" +(0\.9\d+|1\.0+)  four \(class 4\)", lines[3])
    assert len(lines) == 8
    assert MODEL.stat().st_size < 200_000


@pytest.mark.parametrize(
    "flags", [[], ["--threads", 3], ["--threads", 0], ["--backend", "reference"]], ids=str
)
def test_run_gives_the_reference_answer(command, tmp_path, flags):
    pixels = np.random.default_rng(0).integers(0, 256, (1, 28, 28, 1), np.uint8)
    np.save(tmp_path / "in.npy", pixels)
    arguments = ["--input", tmp_path / "in.npy", "--output-dir", tmp_path, *flags]
    assert report_of(command, "run", MODEL, *arguments)["bytes_copied"] == 0
    [expected] = run_litert(MODEL.read_bytes(), [pixels])
    np.testing.assert_allclose(np.load(tmp_path / "scores.npy"), expected, atol=1e-4)


def test_example_names_the_digit(command):
    assert text_of(command.with_name("classify"), MODEL, DIGIT).startswith("class 4, ")


@pytest.mark.parametrize("arguments", [[], [MODEL, LABELS], [LABELS, DIGIT]])
def test_example_fails_with_one_line(command, arguments):
    result = call(command.with_name("classify"), *arguments)
    assert result.returncode == 1
    assert re.fullmatch(r"classify: .+\n", result.stderr)


@pytest.mark.parametrize(
    ("picture", "label"), [("parrot.jpg", "macaw"), ("cat.bmp", "Egyptian cat")]
)
def test_mobilenet_names_the_animal(command, corpus, picture, label):
    model, inputs = corpus / "tflite" / "mobilenet_v2_224_uint8.tflite", corpus / "inputs"
    arguments = ["--input", inputs / picture, "--labels", inputs / "imagenet_labels.txt"]
    assert report_of(command, "run", model, *arguments)["outputs"][0]["top"][0]["label"] == label


def test_version_is_the_librarys(command):
    header = (DEMO.parents[1] / "include" / "pinnace" / "pinnace.h").read_text()
    version = re.search(r'PNN_VERSION "(.+)"', header)[1]
    assert text_of(command, "--version") == f"pinnace {version}\n"
    assert report_of(command, "--version") == {"version": version}


def test_help_lists_only_the_options_that_apply(command):
    assert re.search(r"run .*\n +bench .*\n +compare .*\n +inspect ", text_of(command, "--help"))
    run, bench = text_of(command, "run", "--help"), text_of(command, "bench", "-h")
    assert ("--labels" in run, "--profile" in run, "--threads" in run) == (True, False, True)
    assert ("--labels" in bench, "--profile" in bench) == (False, True)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "no command"),
        (["walk"], '"walk" is not a command'),
        (["run"], "run needs a model"),
        (["run", "a", "b"], 'unexpected "b"'),
        (["run", "a", "--colour"], "--colour is not an option"),
        (["run", "a", "-xy"], "-xy is not an option"),
        (["run", "a", "--input"], "--input needs a value"),
        (["run", "a", "--output-dir="], "--output-dir needs a value"),
        (["run", "a", "--json=yes"], "--json takes no value"),
        (["run", "a", "--profile"], "run has no --profile"),
        (["run", "a", "--threads", "-1"], "from 0 to 1024"),
        (["run", "a", "--threads", "2x"], "from 0 to 1024"),
        (["bench", "a", "--runs", "0"], "from 1 to"),
        (["bench", "a", "--streams", "0"], "from 1 to 1024"),
        (["bench", "a", "--period", "0"], "takes milliseconds"),
        (["bench", "a", "--period", "nan"], "takes milliseconds"),
        (["bench", "a", "--period", "5ms"], "takes milliseconds"),
        (["bench", "a", "--period", "5", "--streams", "2"], "cannot be given with --period"),
        (["bench", "a", "--dump-dir", "d"], "bench has no --dump-dir"),
        (["run", "a", "--dump-tensors"], "--dump-tensors needs --dump-dir"),
        (["run", "a", "--mean", "1,2,3,4"], "one per channel"),
        (["run", "a", "--mean", "nan"], "one per channel"),
        (["run", "a", "--std", "1,0,1"], "above zero"),
    ],
)
def test_wrong_command_line_is_explained(command, arguments, cause):
    assert cause in failure_of(command, *arguments, status=2)


@pytest.mark.parametrize("subcommand", ["run", "bench", "inspect"])
def test_bad_model_gets_one_line(command, tmp_path, subcommand):
    assert "No such file" in failure_of(command, subcommand, tmp_path / "absent\n.tflite")
    assert "TFLite" in failure_of(command, subcommand, DIGIT)
    failure_of(command, subcommand, save(tmp_path, MODEL.read_bytes()[:30_000]))


def test_unknown_backend_is_named(command):
    assert "abacus" in failure_of(command, "bench", MODEL, "--backend", "abacus")


def test_output_that_cannot_be_written_is_a_failure(command):
    with Path("/dev/full").open("w") as full:
        result = subprocess.run(
            [command, "--help"], stdout=full, stderr=subprocess.PIPE, check=False
        )
    assert (result.returncode, result.stderr) == (1, b"pinnace: cannot write to standard output\n")


def test_every_unsupported_node_is_listed_and_inspect_shows_the_rest(command, tmp_path):
    model = File()
    value = model.input(np.float32, [1, 4], name="x")
    for index in range(600):
        value = model.apply(f"Custom{index}End", [value], np.float32)
    model.output(value)
    path = save(tmp_path, model)

    message = failure_of(command, "bench", path)
    assert len(message) > 16384
    assert all(f"Custom{index}End" in message for index in range(600))

    text = call(command, "inspect", path)
    assert (text.returncode, text.stderr) == (1, message)
    assert "x: float32[1,4]" in text.stdout
    assert "1 Custom599End" in text.stdout
    report = json.loads(call(command, "inspect", path, "--json").stdout)
    assert message == f"pinnace: {report['error']}\n"
    assert len(report["entries"][0]["operators"]) == 600


def test_inspect_describes_the_model(command):
    report = report_of(command, "inspect", MODEL, "--backend", "reference")
    [entry] = report["entries"]
    assert entry["inputs"] == [
        {
            "name": "pixels",
            "type": "uint8",
            "shape": [1, 28, 28, 1],
            "quantization": {"scales": [pytest.approx(1 / 255)], "zero_points": [0]},
            "metadata": {},
        }
    ]
    assert [(output["name"], output["shape"]) for output in entry["outputs"]] == [
        ("scores", [1, 10])
    ]
    assert entry["operators"] == {"DEQUANTIZE": 1, "CONV_2D": 2, "FULLY_CONNECTED": 1, "SOFTMAX": 1}
    assert list(entry["placement"]) == ["reference"]
    assert entry["arena_bytes"] >= 12 * 12 * 16 * 4

    text = text_of(command, "inspect", MODEL)
    assert "pixels: uint8[1,28,28,1], scale 0.00392157, zero point 0" in text
    assert re.search(r"2 convolution +cpu\n", text)
    assert re.search(r"arena +\d+\.\d KiB\n", text)


def test_entry_chooses_a_signature(command, tmp_path):
    model = File()
    for index, (key, operator) in enumerate([("sum", "ADD"), ("product", "MUL")]):
        if index:
            model.subgraph()
        x = model.input(np.float32, [-1])
        y = model.apply(operator, [x, x], np.float32)
        model.output(y)
        model.signature(key, {"x": x}, {"y": y})
    path = save(tmp_path, model)
    np.save(tmp_path / "x.npy", np.float32([5]))
    run = [command, "run", path, "--input", tmp_path / "x.npy"]

    assert report_of(*run)["outputs"][0]["mean"] == 10
    assert report_of(*run, "--entry", "product")["outputs"][0]["mean"] == 25
    assert 'no entry point "ratio"' in failure_of(*run, "--entry", "ratio")
    entries = report_of(command, "inspect", path)["entries"]
    assert [entry["nodes"][0]["name"] for entry in entries] == ["add", "multiply"]
    assert entries[0]["inputs"][0]["shape"] == [None]
    assert report_of(command, "inspect", path, "--entry", "product")["entries"] == entries[1:]


def test_bench_reports_times_and_memory(command):
    report = report_of(command, "bench", MODEL, "--runs", 25, "--threads", 2)
    assert (report["runs"], report["threads"], report["inputs"][0]["file"]) == (25, 2, None)
    times = [report["run_ms"][key] for key in ["minimum", "p50", "p90", "p99", "maximum"]]
    assert times == sorted(times)
    assert min(times[0], report["load_ms"], report["prepare_ms"], report["first_run_ms"]) > 0
    assert report["peak_memory_bytes"] > report["weight_bytes"] > 60_000
    assert "profile" not in report


def test_profile_gives_each_steps_share_of_peak(command):
    bench = [command, "bench", MODEL, "--runs", 5, "--input", DIGIT, "--profile"]
    profile = report_of(*bench)["profile"]
    [step] = [step for step in profile["steps"] if step["shape"] == [1, 5, 5, 32]]
    assert step["multiply_adds"] == 5 * 5 * 32 * 4 * 4 * 16
    rate = step["multiply_adds"] / step["ms"] * 1000
    assert step["share_of_peak"] == pytest.approx(rate / profile["peak_multiply_adds_per_second"])
    assert profile["ms"] == pytest.approx(sum(step["ms"] for step in profile["steps"]))

    text = text_of(*bench)
    assert f"from {DIGIT}" in text
    assert re.search(r"% +[\d.]+% +cpu +\[1,5,5,32\]", text)
