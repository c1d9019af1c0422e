"""Queues and fences."""

import asyncio
import gc
import os
import select
import sys
import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import pinnace
from package_cases import PATIENCE, Gate, X, assert_doubled, doubling, refused, slow, threads
from pinnace import Status


@pytest.fixture
def network():
    return pinnace.load(doubling())


@pytest.fixture
def queue():
    made = pinnace.Queue(1)
    yield made
    made.close(cancel=True)


def status(fence):
    error = fence.exception(PATIENCE)
    return error and error.status


def test_fence_is_pending_until_its_run_ends(network, queue):
    gate, x = Gate(), np.zeros_like(X)
    context, request = network.context(), network.request([x])
    fence = queue.submit(context, request, after=[gate], timed=True)
    assert (fence.done(), fence.wait(0), fence.wait(timeout=0.06)) == (False, False, False)
    assert select.select([fence], [], [], 0)[0] == []
    with pytest.raises(TimeoutError):
        fence.result(0.001)
    with refused("PENDING"):
        _ = fence.report
    for call in (
        lambda: request.bind_inputs([X]),
        lambda: network.run(request),
        lambda: queue.submit(network.context(), request),
        lambda: context.run([X]),
        context.free,
    ):
        with refused("BUSY"):
            call()

    x[...] = X
    gate.open()
    assert select.select([fence], [], [], PATIENCE)[0] == [fence]
    assert (fence.done(), fence.wait(), fence.exception()) == (True, True, None)
    assert_doubled(fence.result())
    request.bind_inputs([X[:1]])
    assert_doubled(context.run(request), X[:1])
    report = fence.report
    assert report.output_shapes == {"y": X.shape}
    assert 0 < report.run_time <= report.since_fences <= report.since_submit - 0.05


def test_runs_chain_through_fences_and_across_queues(network, queue):
    gate, first = Gate(), network.request([X])
    second = network.request([first.outputs["y"]])
    fence = queue.submit(network.context(), first, after=[gate.fileno()])
    with pinnace.Queue(1) as other:
        last = other.submit(network.context(), second, after=[fence])
        gate.open()
    assert_doubled(last.result(0), 2 * X)


def test_failure_passes_down_a_chain(network, queue):
    first = queue.submit(network.context(), [X], after=[Gate()])
    second = queue.submit(network.context(), [X], after=[first])
    first.cancel()
    with refused("CANCELLED"):
        second.result(PATIENCE)


def test_fault_of_a_submitted_request_ends_its_fence(network, queue):
    x = X.copy()
    with refused("INVALID_ARGUMENT", "overlap"):
        queue.submit(network.context(), [x], [x]).result(PATIENCE)


def test_deadlines_and_cancel_stop_submitted_runs(queue):
    network, large, small = slow()
    context, soon = network.context(), time.monotonic() + 0.02
    fences = [
        queue.submit(context, [small], after=[Gate()], deadline=soon),
        queue.submit(context, [small], after=[Gate()], start_deadline=soon),
        queue.submit(context, [large], timeout=0.02),
    ]
    assert list(map(status, fences)) == [
        Status.DEADLINE_MISSED,
        Status.START_MISSED,
        Status.TIMED_OUT,
    ]
    fence = queue.submit(context, [large])
    assert not fence.wait(0.02)
    fence.cancel()
    assert status(fence) is Status.CANCELLED


def test_newest_frame_wins_and_a_full_queue_says_so(network):
    gate, context = Gate(), network.context()
    with pinnace.Queue(1, depth=2) as queue:
        fences = [queue.submit(context, [X + i], after=[gate], replace=True) for i in range(2)]
        assert status(fences[0]) is Status.SUPERSEDED
        queue.submit(context, [X])
        request = network.request([X])
        with refused("QUEUE_FULL"):
            queue.submit(context, request)
        gate.open()
    assert_doubled(fences[1].result(0), X + 1)
    assert_doubled(context.run(request))


def test_priority_is_the_submission_s_or_else_the_network_s(network):
    eager, order = pinnace.load(doubling(), priority="high"), []
    cases = {"low": (eager, "low"), "medium": (network, None), "high": (eager, None)}
    gate = Gate()
    with pinnace.Queue(1) as queue:
        start = queue.submit(network.context(), [X], after=[gate])
        for name, (owner, priority) in cases.items():
            queue.submit(
                owner.context(),
                [X],
                priority=priority,
                after=[start],
                callback=lambda _, name=name: order.append(name),
            )
        gate.open()
    assert order == ["high", "medium", "low"]


def test_callback_gets_its_fence_and_may_submit_the_same_request(network, queue):
    x, finished, fences = X.copy(), threading.Event(), []
    context, request = network.context(), network.request([x])

    def again(fence):
        x[...] = fence.result(0)["y"]
        fences.append(fence)
        if len(fences) < 10:
            queue.submit(context, request, callback=again)
        else:
            finished.set()

    first = queue.submit(context, request, callback=again)
    assert finished.wait(PATIENCE)
    assert fences[0] is first
    np.testing.assert_array_equal(x, X * 1024)


def test_callback_may_wait_for_a_later_run_and_close_its_queue(network, queue):
    results, finished = [], threading.Event()

    def callback(_):
        results.append(queue.submit(network.context(), [X]).result(PATIENCE))
        queue.close()
        finished.set()

    queue.submit(network.context(), [X], callback=callback)
    assert finished.wait(PATIENCE)
    assert_doubled(*results)
    with refused("INVALID_ARGUMENT", "closed"):
        queue.submit(network.context(), [X])


@pytest.mark.parametrize("kind", [ValueError, SystemExit])
def test_exception_in_a_callback_is_reported_and_the_queue_goes_on(network, monkeypatch, kind):
    reported, context = [], network.context()
    monkeypatch.setattr(sys, "unraisablehook", reported.append)

    def fail(_):
        raise kind

    with pinnace.Queue(1) as queue:
        fences = [queue.submit(context, [X], callback=fail) for _ in range(2)]
    assert [each.exc_type for each in reported] == [kind, kind]
    assert_doubled(fences[1].result(0))


def test_block_that_raises_cancels_its_runs(network):
    ended, queue = [], pinnace.Queue(1)
    fence = queue.submit(network.context(), [X], after=[Gate()], callback=ended.append)
    with pytest.raises(KeyError), queue:
        raise KeyError
    assert ended == [fence]
    assert status(fence) is Status.CANCELLED
    queue.close()


def test_queue_is_scheduled_as_asked():
    before, cpu = threads(), min(os.sched_getaffinity(0))
    with pinnace.Queue(2, cpus={cpu}, policy="batch"):
        batch = [t for t in threads() - before if os.sched_getscheduler(t) == os.SCHED_BATCH]
        assert len(batch) >= 2
        assert all(os.sched_getaffinity(thread) == {cpu} for thread in batch)


def test_bad_submission_is_refused_and_leaves_everything_usable(network, queue):
    context, request = network.context(), network.request([X])
    for kind, arguments, options in [
        (TypeError, (network, request), {}),
        (TypeError, (context, request), {"callback": 1}),
        (TypeError, (context, request), {"timeout": "soon"}),
        (pinnace.Error, (context, request), {"after": [-1]}),
        (pinnace.Error, (context, request), {"priority": 3}),
        (pinnace.Error, (context, request, [X.copy()]), {}),
        (pinnace.Error, (context, network.request()), {}),
        (pinnace.Error, (pinnace.load(doubling()).context(), request), {}),
    ]:
        with pytest.raises(kind):
            queue.submit(*arguments, **options)
    assert_doubled(context.run(request))


def test_run_keeps_its_arrays_when_everything_is_dropped():
    gate, released, y = Gate(), threading.Event(), np.zeros_like(X)
    memory = X.copy()
    alive = weakref.ref(memory)
    x = pinnace.Buffer(memory, released=released.set).array(X.shape, np.float32)
    before = set(threading.enumerate())
    pinnace.Queue(1).submit(pinnace.load(doubling()).context(), [x], [y], after=[gate])
    (courier,) = set(threading.enumerate()) - before
    del x, memory
    gc.collect()
    assert alive() is not None
    assert not released.is_set()

    gate.open()
    assert released.wait(PATIENCE)
    assert alive() is None
    assert_doubled({"y": y})
    courier.join(PATIENCE)
    assert not courier.is_alive()


def test_queue_may_be_collected_by_its_own_callback(network):
    gate, finished, collected = Gate(), threading.Event(), []
    owner = [pinnace.Queue(1)]
    alive = weakref.ref(owner[0])

    def collect(_):
        cycle = [owner.pop()]
        cycle.append(cycle)
        del cycle
        gc.collect()
        collected.append(alive() is None)

    context = network.context()
    owner[0].submit(context, [X], after=[gate], callback=collect)
    last = owner[0].submit(context, [X], callback=lambda _: finished.set())
    gate.open()
    assert finished.wait(PATIENCE)
    assert collected == [True]
    assert_doubled(last.result(0))


def test_many_threads_submit_replace_and_cancel(network):
    ended = []

    def stream(seed):
        rng, context, submitted = np.random.default_rng(seed), network.context(), []
        for _ in range(200):
            x = rng.random((rng.integers(1, 4), 3), np.float32)
            fence = queue.submit(context, [x], replace=rng.random() < 0.3, callback=ended.append)
            submitted.append((x, fence))
            if rng.random() < 0.2:
                fence.cancel()
        return submitted

    with pinnace.Queue(2, depth=800) as queue, ThreadPoolExecutor(4) as executor:
        runs = [run for submitted in executor.map(stream, range(4)) for run in submitted]
    assert sorted(map(id, ended)) == sorted(id(fence) for _, fence in runs)
    assert {None} <= set(map(status, ended)) <= {None, Status.CANCELLED, Status.SUPERSEDED}
    for x, fence in runs:
        if not fence.exception():
            assert_doubled(fence.result(), x)


def test_closed_queue_keeps_no_references_and_no_descriptors(network):
    x, context = X.copy(), network.context()

    def exercise():
        with pinnace.Queue(1) as queue:
            for _ in range(20):
                fence = queue.submit(context, [x], callback=exercise.__eq__)
                assert fence.fileno() >= 0
                queue.submit(context, [x], after=[fence]).wait()

    def counts():
        exercise()
        gc.collect()
        descriptors = len(os.listdir("/proc/self/fd"))  # noqa: PTH208
        return descriptors, [sys.getrefcount(each) for each in (x, context, network, exercise)]

    assert counts() == counts()


def test_event_loop_can_wait_for_a_fence(network, queue):
    async def run():
        gate, ready, loop = Gate(), asyncio.Event(), asyncio.get_running_loop()
        fence = queue.submit(network.context(), [X], after=[gate])
        loop.add_reader(fence, ready.set)
        gate.open()
        await ready.wait()
        loop.remove_reader(fence)
        return fence.result(0)

    assert_doubled(asyncio.run(run()))
