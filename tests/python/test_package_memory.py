"""Buffers, padded rows, requests and working memory."""

import gc
import mmap
import os
import sys

import numpy as np
import pytest

import pinnace
from package_cases import DIGITS, X, assert_doubled, convolution, doubling, refused


@pytest.fixture
def network():
    return pinnace.load(doubling())


def doubled_in(buffer):
    """X at the start of the buffer, and room for its double."""
    x, y = (buffer.array(X.shape, np.float32, offset=offset) for offset in (0, 32))
    x[...] = X
    return x, y


def test_tensors_at_offsets_in_one_buffer_are_used_in_place(network):
    memory = np.full(16, -1, np.float32)
    buffer = pinnace.Buffer(memory)
    assert (buffer.nbytes, buffer.read_only, buffer.is_dma_buf) == (64, False, False)
    x, y = doubled_in(buffer)
    context = network.context()
    assert context.run([x], [y])["y"] is y
    assert memory.tolist() == [*X.flat, -1, -1, *(2 * X).flat, -1, -1]
    assert context.report.bytes_copied == 0


def test_run_reads_and_writes_part_of_a_descriptor(network, tmp_path):
    with (tmp_path / "ring").open("w+b", buffering=0) as file:
        file.write(bytes(5000) + X.tobytes() + bytes(5000))
        buffer = pinnace.Buffer.from_descriptor(file, 5000, 48)
        assert pinnace.Buffer.from_descriptor(file.fileno(), 5000).nbytes == 5024
        x, y = buffer.array((2, *X.shape), np.float32)
        network.run(network.request([x], [y], forbid_copies=True))
        assert os.pread(file.fileno(), 24, 5024) == (2 * X).tobytes()
    assert_doubled(network.run([y]), 2 * X)


def test_read_only_buffers_serve_only_as_inputs(network, tmp_path):
    X.tofile(tmp_path / "x")
    with (tmp_path / "x").open("rb") as file:
        mapped = pinnace.Buffer.from_descriptor(file)
    for buffer in (mapped, pinnace.Buffer(X.tobytes()), pinnace.Buffer(X, read_only=True)):
        assert buffer.read_only
        view = buffer.array(X.shape, np.float32)
        assert_doubled(network.run([view]))
        with refused("INVALID_ARGUMENT", "'y' must be writable"):
            network.run([X + 1], [view])


def test_buffer_is_given_back_after_its_last_user(network):
    memory, calls = bytearray(64), []
    with pinnace.Buffer(memory, released=lambda: calls.append(memory.extend(b"!"))) as buffer:
        x, y = doubled_in(buffer)
    context, request = network.context(), network.request([x])
    context.run([x], [y])
    del x, y
    assert_doubled(context.run(request))
    assert calls == []
    request.bind_inputs([X])
    assert (len(calls), len(memory)) == (1, 65)
    buffer.release()
    with refused("INVALID_ARGUMENT", "released"):
        buffer.array((1,), np.uint8)


def test_refused_run_does_not_keep_a_buffer(network):
    calls = []
    x, y = doubled_in(pinnace.Buffer(bytearray(64), released=lambda: calls.append(1)))
    with refused("INVALID_ARGUMENT", "overlap"):
        network.run([x], [x])
    del x, y
    assert calls == [1]


def test_exception_in_a_release_callback_is_reported(monkeypatch):
    reported = []
    monkeypatch.setattr(sys, "unraisablehook", reported.append)
    with pytest.raises(KeyError):  # The buffer goes while this is being raised.
        [pinnace.Buffer(bytearray(1), released=lambda: 1 / 0), {}["absent"]]
    assert [each.exc_type for each in reported] == [ZeroDivisionError]


@pytest.mark.parametrize(
    ("shape", "dtype", "options", "words"),
    [
        ((17,), np.float32, {}, "68 bytes at offset 0"),
        ((1,), np.float32, {"offset": 61}, "offset 61"),
        ((1,), np.float32, {"offset": -4}, "offset"),
        ((-1,), np.float32, {}, "dimension"),
        ((1,), object, {}, "objects"),
        ((2, 2), np.uint8, {"row_stride": 4}, "rank 4"),
        ((1, 2, 2, 3), np.uint8, {"row_stride": 5}, "a row has 6"),
        ((1, 2, 2, 3), np.uint8, {"row_stride": 59}, "65 bytes"),
    ],
)
def test_bad_view_of_a_buffer_is_refused(shape, dtype, options, words):
    with refused("INVALID_ARGUMENT", words):
        pinnace.Buffer(bytearray(64)).array(shape, dtype, **options)


def test_failed_import_makes_no_callback(tmp_path):
    calls = []
    X.tofile(tmp_path / "x")
    with (tmp_path / "x").open("rb") as file, refused("INVALID_ARGUMENT"):
        pinnace.Buffer.from_descriptor(file, 8, X.nbytes, released=lambda: calls.append(1))
    with refused("INVALID_ARGUMENT", "contiguous"):
        pinnace.Buffer(X[:, 0], released=lambda: calls.append(1))
    assert calls == []


CANVAS = np.random.default_rng(0).random((2, 6, 9, 3), np.float32)
PADDED = {
    "two images": CANVAS[:, :, :7],
    "crop": CANVAS[1:, 1:5, 2:8],
    "every other row": CANVAS[:, ::2],
    "one row each": CANVAS[:, 2:3],
    "one column": CANVAS[:, :, 4:5],
    "new axis": CANVAS[0, :, :7][None],
    "in a buffer": pinnace.Buffer(CANVAS).array(
        (2, 6, 8, 3), np.float32, offset=12, row_stride=108
    ),
}


@pytest.mark.parametrize("image", PADDED.values(), ids=PADDED)
def test_padded_rows_are_read_in_place(image):
    network = pinnace.load(convolution())
    request = network.request([image], forbid_copies=True)
    np.testing.assert_allclose(network.run(request)["y"], network.run([image.copy()])["y"], 1e-5)
    assert request.report.bytes_copied == 0


@pytest.mark.parametrize(
    "image", [CANVAS[:, :4], CANVAS[:, ::-1], CANVAS[:, :, ::2], CANVAS[..., ::-1]]
)
def test_other_strides_are_copied_by_a_run_and_refused_by_a_request(image):
    network = pinnace.load(convolution())
    context = network.context()
    np.testing.assert_equal(context.run([image]), network.run([image.copy()]))
    assert context.report.bytes_copied == image.nbytes
    with refused("INVALID_ARGUMENT", "'x' must be C-contiguous"):
        network.request([image])


@pytest.mark.parametrize(("x_offset", "y_offset"), [(1, 32), (0, 33)])
def test_misaligned_array_is_copied_on_every_run_unless_that_is_forbidden(
    network, x_offset, y_offset
):
    buffer = pinnace.Buffer(np.zeros(16, np.float32))
    x, y = (buffer.array(X.shape, np.float32, offset=at) for at in (x_offset, y_offset))
    request = network.request([x], [y])
    for step in range(2):
        x[...] = X + step
        assert_doubled(network.run(request), X + step)
        assert request.report.bytes_copied == X.nbytes
    with refused("COPY_FORBIDDEN"):
        network.run(network.request([x], [y], forbid_copies=True))


def test_request_holds_its_outputs_and_fits_them_to_its_inputs(network):
    x = X.copy()
    context, request = network.context(), network.request([x])
    held = request.outputs["y"]
    for _ in range(2):
        x += 1
        assert context.run(request)["y"] is held
        assert_doubled(request.outputs, x)
    request.bind_inputs({"x": X[:1]})
    assert_doubled(context.run(request), X[:1])
    assert request.report.output_shapes == context.report.output_shapes == {"y": (1, 3)}
    del request, context
    gc.collect()
    assert_doubled({"y": held}, x)


def test_report_gives_the_shape_of_an_output_that_did_not_fit(network):
    request = network.request([X], [np.empty((1, 3), np.float32)])
    with pytest.raises(pinnace.Error, match="'y'"):
        network.run(request)
    request.bind_outputs([np.empty(request.report.output_shapes["y"], np.float32)])
    assert_doubled(network.run(request))


def test_one_address_may_be_bound_in_different_ways_in_turn():
    network = pinnace.load(convolution())
    context = network.context()
    images = [CANVAS, CANVAS[:1], CANVAS[:1, :, :6], CANVAS.reshape(3, 6, 6, 3)[:1]]
    for image in images:
        expected = network.run([image.copy()])["y"]
        np.testing.assert_allclose(context.run([image])["y"], expected, 1e-5, strict=True)
    with refused("INVALID_ARGUMENT", "int32"):
        context.run([image.view(np.int32)])


def test_failed_binding_changes_nothing(network):
    request = network.request([X.copy()])
    with refused("INVALID_ARGUMENT", "float64"):
        request.bind_inputs([np.zeros(X.shape)])
    assert_doubled(network.run(request))


def test_misused_request_is_refused(network):
    with refused("INVALID_ARGUMENT", "'x' is missing"):
        network.run(network.request())
    with refused("INVALID_ARGUMENT", "another network"):
        pinnace.load(doubling()).context().run(network.request([X]))
    with refused("INVALID_ARGUMENT", "its own outputs"):
        network.run(network.request([X]), [X.copy()])
    with pytest.raises(TypeError, match="Request"):
        network.context().allocate([X])


def digit():
    network = pinnace.load(DIGITS)
    shape = network.inputs[0].default_shape
    image = np.random.default_rng(0).integers(256, size=shape, dtype=np.uint8)
    return network, image, network.run([image])


@pytest.mark.parametrize("lock_memory", [False, True])
def test_allocating_and_freeing_may_be_repeated(lock_memory):
    network, image, expected = digit()
    context = network.context(lock_memory=lock_memory)
    for step in (context.free, context.allocate, context.allocate, context.free, context.free):
        step()
    np.testing.assert_equal(context.run([image]), expected)
    assert context.plan.not_real_time is None


def test_warming_up_runs_but_leaves_the_request_s_arrays(network):
    y = np.full_like(X, 7)
    context, request = network.context(profile=True), network.request([X], [y])
    context.warm_up(request)
    context.warm_up()
    assert (y == 7).all()
    assert context.plan_for(request).steps[0].shape == X.shape
    assert_doubled(context.run(request))


def test_contexts_work_in_supplied_memory_until_they_are_freed():
    network, image, expected = digit()
    contexts, calls = [network.context(), pinnace.load(DIGITS).context()], []
    memory = mmap.mmap(-1, contexts[0].plan.arena_bytes)
    with pinnace.Buffer(memory, released=lambda: calls.append(memory.close())) as buffer:
        for context in contexts:
            context.supply(buffer)
    np.testing.assert_equal([context.run([image]) for context in contexts], [expected] * 2)
    assert any(memory[:])
    contexts.pop(0)
    assert calls == []
    context.free()
    assert memory.closed
    np.testing.assert_equal(context.run([image]), expected)


def test_supplied_memory_that_is_too_small_is_refused():
    network, image, _ = digit()
    context = network.context()
    needed = context.plan.arena_bytes
    context.supply(pinnace.Buffer(mmap.mmap(-1, 64)))
    with pytest.raises(pinnace.Error, match=str(needed)):
        context.run([image])
