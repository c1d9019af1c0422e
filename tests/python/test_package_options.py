"""Deadlines, pools, entry points, the cache, plug-ins, and seeing inside a run."""

import gc
import json
import logging
import mmap
import os
import shutil
import sys
import time
import weakref
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import numpy as np
import pytest

import pinnace
from package_cases import DIGITS, X, assert_doubled, convolution, doubling, refused, slow, threads
from tflite_files import File, options


@pytest.mark.parametrize(
    ("option", "status"),
    [("deadline", "DEADLINE_MISSED"), ("start_deadline", "START_MISSED")],
)
def test_deadlines_are_on_the_monotonic_clock(option, status):
    context = pinnace.load(doubling()).context()
    for past in (time.monotonic(), 0, -1):
        with refused(status):
            context.run([X], **{option: past})
    for future in (time.monotonic() + 1000, 1e300, float("inf"), None):
        assert_doubled(context.run([X], **{option: future}))
    with pytest.raises(ValueError, match="NaN"):
        context.run([X], **{option: float("nan")})


def test_long_run_is_stopped_by_a_deadline_a_timeout_or_another_thread():
    network, large, small = slow()
    context = network.context()
    with refused("DEADLINE_MISSED"):
        context.run([large], deadline=time.monotonic() + 0.05)
    with refused("TIMED_OUT"):
        context.run([large], timeout=0.05)
    with ThreadPoolExecutor(1) as executor:
        running = executor.submit(context.run, [large])
        while wait([running], 0.01).not_done:
            context.cancel()
    assert running.exception().status is pinnace.Status.CANCELLED
    np.testing.assert_equal(context.run([small]), network.run([small]))


def test_preparing_has_a_deadline_and_a_memory_limit():
    with refused("DEADLINE_MISSED"):
        pinnace.load(DIGITS, deadline=time.monotonic())
    with pytest.raises(pinnace.Error, match="memory"):
        pinnace.load(DIGITS, memory_limit=1000)
    assert pinnace.load(DIGITS, deadline=time.monotonic() + 1000, memory_limit=1 << 30).nodes


def test_times_are_reported_in_seconds_when_asked():
    context = pinnace.load(doubling()).context()
    start = time.monotonic()
    context.run([X], timed=True)
    report = context.report
    assert 0 < report.device_time <= report.run_time <= time.monotonic() - start
    assert report.since_fences == report.since_submit == report.run_time
    context.run([X])
    assert context.report == pinnace.Report(0, 0, {"y": X.shape}, 0, 0, 0, 0)


def test_pool_is_shared_scheduled_as_asked_and_lasts_as_long_as_its_users():
    before, cpu = threads(), min(os.sched_getaffinity(0))
    pool = pinnace.Pool(3, cpus=[cpu], policy="batch")
    serial = pinnace.load(convolution())
    network = pinnace.load(convolution(), pool=pool)
    contexts = [network.context(), serial.context(pool=pool)]
    assert (pool.threads, network.threads) == (3, 3)
    del pool
    started = threads() - before
    assert [(os.sched_getaffinity(each), os.sched_getscheduler(each)) for each in started] == [
        ({cpu}, os.SCHED_BATCH)
    ] * 2

    image = np.empty((1, 64, 64, 3), np.float32)
    for context in contexts:
        request = context.network.request([image])
        for seed in range(3):
            np.random.default_rng(seed).random(dtype=np.float32, out=image)
            np.testing.assert_equal(context.run(request, keep_awake=0.01), serial.run([image]))


@pytest.mark.parametrize("kind", [pinnace.Pool, pinnace.Queue])
@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"threads": -1}, "threads"),
        ({"threads": 5000}, "1024"),
        ({"cpus": []}, "cpus"),
        ({"cpus": [-1]}, "cpus"),
        ({"policy": "eager"}, "'fifo'.*'eager'"),
        ({"policy": "fifo", "policy_priority": 1000}, "policy"),
    ],
)
def test_bad_threads_are_refused(kind, arguments, words):
    with pytest.raises(pinnace.Error, match=words):
        kind(**{"threads": 2} | arguments)


def test_bad_options_are_refused():
    with refused("INVALID_ARGUMENT", "'high'.*'urgent'"):
        pinnace.load(DIGITS, priority="urgent")
    with refused("INVALID_ARGUMENT", "threads or a pool"):
        pinnace.load(DIGITS, threads=2, pool=pinnace.Pool(1))
    network = pinnace.load(doubling())
    with pytest.raises(TypeError, match="Pool"):
        network.context(pool=2)
    for arguments, keywords in [((), {}), (([X], None, "main"), {}), (([X],), {"output": [X]})]:
        with pytest.raises(TypeError):
            network.run(*arguments, **keywords)


def test_entry_points_are_chosen_by_name():
    file = File()
    x = file.input(np.float32, X.shape)
    y = file.apply("ADD", [x, x], np.float32, table=options("Add"))
    file.output(y)
    file.signature("double", {"x": x}, {"y": y})
    file.subgraph()
    x = file.input(np.float32, X.shape)
    square = file.apply("MUL", [x, x], np.float32, table=options("Mul"))
    cube = file.apply("MUL", [x, square], np.float32, table=options("Mul"))
    file.output(square, cube)
    file.signature("powers", {"base": x}, {"square": square, "cube": cube})
    network = pinnace.load(bytes(file))
    assert list(network.entries) == list(pinnace.describe(bytes(file))) == ["double", "powers"]
    assert [tensor.name for tensor in network.entries["powers"].inputs] == ["base"]

    context, powers = network.context(), {"square": X**2, "cube": X**3}
    for runner in (network, context):
        assert_doubled(runner.run([X]))
        np.testing.assert_equal(runner.run({"base": X}, entry="powers"), powers)
        np.testing.assert_equal(runner.run(network.request([X], entry="powers")), powers)
        with refused("INVALID_ARGUMENT", "'roots'.*'double', 'powers'"):
            runner.run([X], entry="roots")
    assert context.report.output_shapes == dict.fromkeys(powers, X.shape)


def test_model_that_cannot_run_can_be_described():
    file = File()
    file.output(file.apply("Mystery", [file.input(np.float32, (4,))], np.float32))
    (entry,) = pinnace.describe(bytes(file)).values()
    assert entry.inputs[0].shape == (4,)
    assert "Mystery" in entry.nodes[0].origin


def test_peak_is_measured_for_the_backends_that_have_one():
    peaks = pinnace.load(doubling()).measure_peak()
    assert list(peaks) == ["cpu"]
    assert peaks["cpu"] > 0


def test_cache_is_missed_hit_and_mended(tmp_path):
    image = np.random.default_rng(0).random((1, 5, 5, 3), np.float32)
    plain = pinnace.load(convolution())
    assert plain.cache == pinnace.CacheReport("unused", False, None)

    def cache(**token):
        network = pinnace.load(convolution(), cache_folder=tmp_path / "cache", **token)
        np.testing.assert_equal(network.run([image]), plain.run([image]))
        return network.cache

    first = cache()
    (path,) = (tmp_path / "cache").glob("*.pnncache")
    assert first == pinnace.CacheReport("absent", True, path)
    assert cache().result == "hit"
    path.write_bytes(b"junk")
    assert cache() == pinnace.CacheReport("invalid", True, path)
    results = [cache(cache_token=token).result for token in ("one", b"one", b"one\0")]
    assert results == ["absent", "hit", "absent"]


def test_log_takes_a_logger_and_says_why_the_cache_was_not_saved(tmp_path, caplog):
    (tmp_path / "file").touch()
    caplog.set_level(logging.INFO)
    network = pinnace.load(DIGITS, cache_folder=tmp_path / "file", log=logging.getLogger().log)
    assert not network.cache.saved
    assert {record.levelname for record in caplog.records} == {"INFO", "WARNING"}
    assert str(tmp_path / "file") in caplog.text


def test_log_may_use_the_network_and_may_raise(monkeypatch):
    contexts, reported = [], []
    monkeypatch.setattr(sys, "unraisablehook", reported.append)

    def log(level, message):
        if contexts:
            raise LookupError(contexts.pop().run([X[:1]]))

    network = pinnace.load(doubling(), log=log)
    context = network.context()
    contexts.append(context)
    assert_doubled(context.run([X]))
    (report,) = reported
    assert_doubled(report.exc_value.args[0], X[:1])


def test_owner_of_a_network_and_its_log_is_collected():
    class Owner:
        def __init__(self):
            self.context = pinnace.load(doubling(), log=self.log).context()
            self.request = self.context.network.request([X])

        def log(self, level, message):
            pass

    owner = weakref.ref(Owner())
    gc.collect()
    assert owner() is None


def three_steps():
    """y = tanh(x * x) + 1, and the example backend has no tanh."""
    file = File()
    x = file.input(np.float32, X.shape, name="x")
    square = file.tensor(np.float32, X.shape, name="square")
    file.node("MUL", [x, x], [square], options("Mul"))
    operands = [file.apply("TANH", [square], np.float32), file.constant(np.float32([1]))]
    y = file.tensor(np.float32, X.shape, name="y")
    file.node("ADD", operands, [y], options("Add"))
    file.output(y)
    return bytes(file)


def test_plug_in_is_loaded_by_path_and_imports_buffers(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(command.with_name("pinnace-backends") / "example.so", "mine.so")
    network = pinnace.load(three_steps(), backends=[Path("mine.so"), "reference"])
    assert [node.backend for node in network.nodes] == ["example", "reference", "example"]
    context, calls = network.context(), []
    expected = np.tanh(X * X) + 1
    np.testing.assert_allclose(context.run([X])["y"], expected, 1e-6)
    assert (context.report.bytes_copied, context.report.bytes_transferred) == (48, 48)

    with pinnace.Buffer(mmap.mmap(-1, 48), released=lambda: calls.append(1)) as buffer:
        x, y = buffer.array((2, *X.shape), np.float32)
    x[...] = X
    context.run([memoryview(x)], [y])
    np.testing.assert_allclose(y, expected, 1e-6)
    assert context.report.bytes_copied == 0
    del x, y
    assert calls == [1]
    with pytest.raises(pinnace.Error, match=r"absent\.so"):
        pinnace.load(three_steps(), backends=Path("absent.so"))


def test_runs_are_dumped(tmp_path):
    context = pinnace.load(three_steps()).context(dump_folder=tmp_path, dump_tensors=True)
    context.run([X + 1])
    y = context.run([X])["y"]
    for pattern, expected in [("input-0-x", X), ("output-0-y", y), ("tensor-*-square", X * X)]:
        (path,) = tmp_path.glob(f"000001-{pattern}.npy")
        np.testing.assert_array_equal(np.load(path), expected, strict=True)


def test_profile_and_trace_give_each_step_s_time(tmp_path):
    network = pinnace.load(three_steps(), backends="reference")
    context = network.context(profile=True)
    start = time.monotonic()
    context.run([X])
    end = time.monotonic()
    profile = context.profile()
    assert tuple(each.step for each in profile) == context.plan.steps
    assert all(start <= each.start <= each.start + each.duration <= end for each in profile)
    context.write_trace(tmp_path / "trace.json")
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    assert sum(event["ph"] == "X" for event in events) == len(profile) == 3
    with refused("INVALID_ARGUMENT", "profile=True"):
        network.context().profile()


def test_context_may_flush_denormals():
    network, tiny = pinnace.load(doubling()), np.full((1, 3), 1e-40, np.float32)
    assert not network.context(flush_denormals=True).run([tiny])["y"].any()
    assert_doubled(network.context().run([tiny]), tiny)
