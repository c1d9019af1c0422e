"""The command's cache, log, plug-ins, streams and paced runs."""

import re
import shutil
import time
from pathlib import Path

import numpy as np
import pytest

from test_command import DIGIT, MODEL, call, failure_of, report_of, save, text_of
from tflite_files import File


def mixed_model(folder, names=("x", "square", "squashed", "y")):
    """y = tanh(x * x) + x, of which the example backend takes all but the tanh."""
    model = File()
    x = model.input(np.float32, [2, 3], name=names[0])
    square, squashed, y = (model.tensor(np.float32, name=name) for name in names[1:])
    model.node("MUL", [x, x], [square])
    model.node("TANH", [square], [squashed])
    model.node("ADD", [squashed, x], [y])
    model.output(y)
    values = np.random.default_rng(0).uniform(-1, 1, (2, 3)).astype(np.float32)
    np.save(folder / "in.npy", values)
    return save(folder, model), folder / "in.npy", values


def test_cache_misses_then_hits_with_the_same_answer(command, tmp_path):
    run = [command, "run", MODEL, "--input", DIGIT]
    plain = report_of(*run)
    assert "cache" not in plain
    run += ["--cache-dir", tmp_path / "new" / "cache"]

    cold, warm = report_of(*run), report_of(*run)
    [file] = (tmp_path / "new" / "cache").iterdir()
    assert cold["cache"] == {"result": "absent", "file": str(file), "saved": True}
    assert warm["cache"] == {"result": "hit", "file": str(file), "saved": False}

    file.write_bytes(file.read_bytes()[:-100])
    mended = report_of(*run)
    assert mended["cache"] == {"result": "invalid", "file": str(file), "saved": True}
    assert plain["outputs"] == cold["outputs"] == warm["outputs"] == mended["outputs"]


@pytest.mark.parametrize(
    "arguments",
    [["run", "--input", DIGIT], ["bench", "--runs", 1], ["inspect"]],
    ids=lambda a: a[0],
)
def test_cache_result_is_shown(command, tmp_path, arguments):
    start = [command, *arguments, MODEL, "--cache-dir", tmp_path]
    file = Path(re.search(r"^cache +miss: saved (.+)$", text_of(*start), re.MULTILINE)[1])
    assert f"hit: {file}\n" in text_of(*start)
    file.write_bytes(b"junk")
    assert f"miss, on a stale or damaged file: saved {file}\n" in text_of(*start)


def test_unwritable_cache_is_no_failure_and_the_log_says_why(command, tmp_path):
    (tmp_path / "file").touch()
    inspect = [command, "inspect", MODEL, "--cache-dir", tmp_path / "file" / "cache"]
    assert re.search(r"miss.*: could not save .* \(--verbose says why\)", text_of(*inspect))
    result = call(*inspect, "--verbose")
    assert result.returncode == 0
    assert re.search(r"pinnace: warning: .*Not a directory", result.stderr)


def test_log_goes_to_standard_error(command):
    run = [command, "run", MODEL, "--input", DIGIT, "--backend", "example,cpu"]
    result = call(*run, "--verbose")
    assert result.stdout == text_of(*run)
    assert re.fullmatch(r"(pinnace: info: .+\n)+", result.stderr)
    assert "(CONV_2D): example does not claim it: it only adds" in result.stderr


@pytest.mark.parametrize("by_path", [False, True])
def test_plugin_runs_its_share_of_a_model(command, tmp_path, by_path):
    model, file, x = mixed_model(tmp_path)
    plugin = command.with_name("pinnace-backends") / "example.so"
    backend = shutil.copy(plugin, tmp_path / "my own.so") if by_path else "example"
    arguments = ["--input", file, "--output-dir", tmp_path, "--backend", f"{backend},cpu"]
    report = report_of(command, "run", model, *arguments)
    assert report["backends"][0] == {"name": "example", "device": "a simulated accelerator"}
    assert (report["bytes_copied"], report["bytes_transferred"]) == (2 * x.nbytes, 2 * x.nbytes)
    np.testing.assert_allclose(np.load(tmp_path / "y.npy"), np.tanh(x * x) + x, atol=1e-6)


def test_plugin_is_found_by_name_when_the_command_is_on_the_path(command, tmp_path):
    (tmp_path / "pinnace").symlink_to(command)
    arguments = ["inspect", MODEL, "--backend", "example,cpu,reference"]
    result = call("pinnace", *arguments, env={"PATH": str(tmp_path)}, cwd="/")
    assert "example on a simulated accelerator" in result.stdout


def test_plugin_that_cannot_serve_is_explained(command, tmp_path):
    bench = [command, "bench", mixed_model(tmp_path)[0], "--backend"]
    assert re.search(r"TANH.*example: it only adds", failure_of(*bench, "example"))
    assert f"no plug-in {tmp_path}/absent.so" in failure_of(*bench, tmp_path / "absent.so")


def test_inspect_says_whether_the_plan_is_real_time(command, tmp_path):
    inspect = [command, "inspect", mixed_model(tmp_path)[0]]
    [entry] = report_of(*inspect)["entries"]
    assert (entry["real_time"], "not_real_time" in entry) == (True, False)
    assert re.search(r"real-time +yes\n", text_of(*inspect))

    inspect += ["--backend", "example,cpu"]
    [entry] = report_of(*inspect)["entries"]
    assert (entry["real_time"], entry["not_real_time"]["name"]) == (False, "upload")
    reason = r'real-time +no, because of the step "upload"\n +for node 0 \(MUL\) on example\n'
    assert re.search(reason, text_of(*inspect))


def test_warm_up_is_timed_apart_from_the_first_run(command):
    bench = [command, "bench", MODEL, "--runs", 1]
    assert "warm_up_ms" not in report_of(*bench)
    assert report_of(*bench, "--warm-up")["warm_up_ms"] > 0
    assert re.search(r"warm-up +[\d.]+ ms\nfirst run", text_of(*bench, "--warm-up"))


def in_order(times):
    values = [times[key] for key in ["minimum", "p50", "p90", "p99", "maximum"]]
    return values[0] > 0 and values == sorted(values)


@pytest.mark.parametrize(("count", "threads"), [(1, 1), (4, 2), (100, 1)])
def test_streams_share_the_runs(command, count, threads):
    bench = [command, "bench", MODEL, "--runs", 300, "--streams", count, "--threads", threads]
    streams = report_of(*bench)["streams"]
    assert (len(streams["runs_of_each"]), sum(streams["runs_of_each"])) == (count, 300)
    assert in_order(streams["latency_ms"])
    # No more than `count` runs are under way at a time.
    assert 0 < streams["runs_per_second"] * streams["latency_ms"]["mean"] / 1000 <= count
    assert re.search(rf"streams +{count}, at [\d.]+ runs a second", text_of(*bench))


def test_streams_run_on_a_plugin(command, tmp_path):
    arguments = ["--runs", 50, "--streams", 3, "--backend", "example,cpu"]
    assert (
        report_of(command, "bench", mixed_model(tmp_path)[0], *arguments)["streams"]["runs"] == 50
    )


def test_paced_runs_wait_for_their_period(command):
    start = time.monotonic()
    paced = report_of(command, "bench", MODEL, "--runs", 8, "--period", 40.5)["paced"]
    assert time.monotonic() - start >= 8 * 0.0405
    assert (paced["runs"], paced["period_ms"]) == (8, 40.5)
    assert in_order(paced["run_ms"])


def test_runs_longer_than_the_period_are_late(command):
    bench = [command, "bench", MODEL, "--runs", 5, "--period", 0.001, "--backend", "reference"]
    line = (
        r"paced +p50 [\d.]+ ms, p99 [\d.]+, maximum [\d.]+ \(5 runs, one every 0.001 ms, 5 late\)"
    )
    assert re.search(line, text_of(*bench))
