"""Dumps and traces, read as their users read them."""

import json
import os
import re
import subprocess
import time
from decimal import Decimal
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

from test_command import DIGIT, MODEL, failure_of, identity, report_of, text_of
from test_command_execution import mixed_model

HOSTILE = [
    b'"}], "traceEvents": [{"',
    b"back\\slash\\",
    b"line\nend\r\t\x01\x1f\x7f",
    b"../../escape",
    b"%s%n",
    "caf\u00e9 \u2028 \U0001f600".encode(),
    b"\xff\xc0\xaf \x80 \xe0\x9f\xbf \xed\xa0\x80 \xf4\x90\x80\x80 \xe2\x82",
    b"long" * 2000,
]

# A file's nodes are named by their operators, so only the builder can give them any name.
TRACE_NAMED_NODES = """
#include <pinnace/builder.h>

int main(int argc, char **argv) {
    pnn_builder *builder;
    if (pnn_builder_create(NULL, &builder, NULL)) return 1;
    pnn_tensor_info info = {sizeof info, .type = PNN_FLOAT32};
    pnn_tensor_id x = pnn_builder_input(builder, &info);
    for (int i = 2; i < argc; i++) {
        pnn_tensor_id y = pnn_builder_tensor(builder, &info);
        pnn_node_spec node = {sizeof node, "tanh", &x, 1, &y, 1, .origin = argv[i]};
        pnn_builder_node(builder, &node);
        x = y;
    }
    pnn_builder_output(builder, x, NULL);

    float value = 1;
    pnn_binding input = {sizeof input, .data = &value, .length = sizeof value};
    pnn_binding output = {sizeof output, .held = true};
    pnn_context_options options = {sizeof options, .profile = true};
    pnn_model *model;
    pnn_network *network;
    pnn_context *context;
    pnn_request *request;
    return pnn_builder_finish(builder, &model, NULL) ||
           pnn_network_prepare(model, NULL, &network, NULL) ||
           pnn_context_create(network, &options, &context, NULL) ||
           pnn_request_create(network, NULL, &request, NULL) ||
           pnn_request_bind_inputs(request, &input, 1, NULL) ||
           pnn_request_bind_outputs(request, &output, 1, NULL) ||
           pnn_run(context, request, NULL, NULL) || pnn_context_write_trace(context, argv[1], NULL);
}
"""


def load_dumps(folder):
    return {path.name: np.load(path) for path in folder.iterdir()}


@pytest.mark.parametrize("flags", [[], ["--warm-up"]], ids=str)
def test_dumps_hold_the_runs_inputs_and_outputs(command, tmp_path, flags):
    model, file, x = mixed_model(tmp_path)
    folder = tmp_path / "new" / "dumps"
    text = text_of(command, "run", model, "--input", file, "--dump-dir", folder, *flags)
    assert f"written to {folder}\n" in text
    dumps = load_dumps(folder)
    assert sorted(dumps) == ["000000-input-0-x.npy", "000000-output-0-y.npy"]
    np.testing.assert_array_equal(dumps["000000-input-0-x.npy"], x, strict=True)
    np.testing.assert_allclose(dumps["000000-output-0-y.npy"], np.tanh(x * x) + x, atol=1e-6)


@pytest.mark.parametrize("backends", ["cpu", "reference", "example,cpu"])
def test_dumps_hold_the_tensors_between_nodes(command, tmp_path, backends):
    model, file, x = mixed_model(tmp_path)
    flags = ["--dump-dir", tmp_path / "dumps", "--dump-tensors", "--backend", backends]
    text_of(command, "run", model, "--input", file, *flags)
    tensors = {
        match[1]: values
        for name, values in load_dumps(tmp_path / "dumps").items()
        if (match := re.fullmatch(r"000000-tensor-\d+-(.+)\.npy", name))
    }
    np.testing.assert_array_equal(tensors["square"], x * x, strict=True)
    np.testing.assert_allclose(tensors["squashed"], np.tanh(x * x), atol=1e-6)


@pytest.mark.parametrize("values", [np.int8([[-3, 4]]), np.float16([1.5]), np.int64([[], []])])
def test_dumps_keep_the_type_and_shape(command, tmp_path, values):
    np.save(tmp_path / "in.npy", values)
    model = identity(tmp_path, values.dtype, values.shape)
    text_of(command, "run", model, "--input", tmp_path / "in.npy", "--dump-dir", tmp_path / "dumps")
    for found in (dumps := load_dumps(tmp_path / "dumps")).values():
        np.testing.assert_array_equal(found, values, strict=True)
    assert len(dumps) == 2


@pytest.mark.parametrize("names", [HOSTILE[:4], HOSTILE[4:]], ids=["first", "second"])
def test_no_name_leads_a_dump_out_of_its_folder(command, tmp_path, names):
    model, file, _ = mixed_model(tmp_path, names)
    folder = tmp_path / "a" / "b" / "dumps"
    text_of(command, "run", model, "--input", file, "--dump-dir", folder, "--dump-tensors")
    written = [path for path in (tmp_path / "a").rglob("*") if path.is_file()]
    assert len(written) >= len(names)
    assert {path.parent for path in written} == {folder}
    assert all(re.fullmatch(r"000000-[\w.-]+\.npy", path.name, re.ASCII) for path in written)


@pytest.mark.parametrize("flag", ["--dump-dir", "--trace"])
def test_path_that_cannot_be_written_is_a_failure(command, tmp_path, flag):
    (tmp_path / "file").touch()
    message = failure_of(command, "run", MODEL, "--input", DIGIT, flag, tmp_path / "file" / "in")
    assert re.search(r"/file.*Not a directory", message)


def read_trace(path):
    """The steps, which must be complete events in a row on one track."""
    text = path.read_bytes().decode("utf-8")
    trace = json.loads(text, parse_float=Decimal, parse_constant=pytest.fail)
    assert trace.get("displayTimeUnit", "ms") in {"ms", "ns"}
    for event in trace["traceEvents"]:
        assert event["ph"] in {"X", "M"}
        assert isinstance(event["name"], str)
        assert isinstance(event["pid"], int)
        assert isinstance(event.get("args", {}), dict)
    steps = [event for event in trace["traceEvents"] if event["ph"] == "X"]
    [track] = {step["tid"] for step in steps}
    assert isinstance(track, int)
    assert all(step["ts"] >= 0 and step["dur"] >= 0 for step in steps)
    assert all(one["ts"] + one["dur"] <= other["ts"] for one, other in pairwise(steps))
    return steps


@pytest.mark.parametrize(
    "arguments", [["run"], ["run", "--warm-up"], ["bench", "--runs", 2, "--profile"]], ids=str
)
def test_trace_has_an_event_for_each_step(command, tmp_path, arguments):
    model, file, _ = mixed_model(tmp_path)
    path = tmp_path / "trace.json"
    flags = ["--input", file, "--trace", path, "--backend", "example,cpu"]
    start = time.monotonic()
    assert report_of(command, *arguments, model, *flags)["trace"] == str(path)
    microseconds = (time.monotonic() - start) * 1e6
    steps = read_trace(path)
    names = ["upload", "multiply", "download", "tanh", "upload", "add", "download"]
    assert [step["name"] for step in steps] == names
    assert 0 < steps[-1]["ts"] - steps[0]["ts"] < microseconds


def test_trace_keeps_hostile_node_names_as_text(command, tmp_path):
    program, folder = tmp_path / "program", command.parent
    build = [os.environ.get("CC", "cc"), "-xc", "-", "-o", program, f"-L{folder}", "-lpinnace"]
    build += [f"-Wl,-rpath,{folder}", f"-I{Path(__file__).parents[2] / 'include'}"]
    subprocess.run(build, input=TRACE_NAMED_NODES, text=True, check=True)
    subprocess.run([program, tmp_path / "trace.json", *HOSTILE], check=True)

    shown = [step["args"]["nodes"][0]["origin"] for step in read_trace(tmp_path / "trace.json")]
    assert shown == [name.decode(errors="backslashreplace") for name in HOSTILE]
