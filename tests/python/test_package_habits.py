"""DLPack, asyncio, `with`, pickling and the stubs."""

import asyncio
import multiprocessing
import pickle
import re
import sys

import numpy as np
import pytest

import pinnace
from package_cases import DIGITS, PATIENCE, Gate, X, assert_doubled, doubling, refused, slow
from scripts.corpus import ROOT
from test_command import call


class Foreign:
    """A tensor that offers DLPack and nothing else."""

    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


def test_dlpack_tensors_are_read_and_written_in_place():
    network, x, y = pinnace.load(doubling()), X.copy(), np.zeros_like(X)
    request = network.request([Foreign(x)], [Foreign(y)], forbid_copies=True)
    context = network.context()
    for _ in range(2):
        x += 1
        context.run(request)
        np.testing.assert_array_equal(y, 2 * x)
    result = network.run([Foreign(x)])["y"]
    assert np.shares_memory(np.from_dlpack(Foreign(result)), result)


def test_tensor_that_cannot_be_shared_is_explained():
    with refused("INVALID_ARGUMENT", "input 'x' cannot be shared by DLPack"):
        pinnace.load(doubling()).run([Foreign(X.astype(">f4"))])


def test_awaiting_a_run_lets_other_tasks_go_on():
    async def main():
        network, gate = pinnace.load(doubling()), Gate()
        with pinnace.Queue(threads=1) as queue:
            fence = queue.submit(network.context(), [X], after=[gate])
            asyncio.get_running_loop().call_later(0.01, gate.open)
            waiting = [asyncio.ensure_future(fence) for _ in range(2)]
            return [*await asyncio.wait_for(asyncio.gather(*waiting), PATIENCE), await fence]

    for outputs in asyncio.run(main()):
        assert_doubled(outputs)


def test_cancelling_the_task_cancels_the_run():
    async def main():
        network, long_input, _ = slow()
        with pinnace.Queue(threads=1) as queue:
            fence = queue.submit(network.context(), [long_input])
            with pytest.raises(TimeoutError):
                await asyncio.wait_for(fence, 0.05)
            with refused("CANCELLED"):
                await fence

    asyncio.run(main())


def test_closed_network_refuses_runs_and_its_contexts_go_on():
    with pinnace.Pool(2) as pool, pinnace.load(doubling(), pool=pool) as network:
        with network.context() as context:
            assert_doubled(context.run([X]))
        assert_doubled(network.run([X]))
    assert_doubled(context.run([X]))
    for use in (lambda: network.run([X]), network.context, lambda: pickle.dumps(network)):
        with refused("INVALID_ARGUMENT", "closed"):
            use()
    network.close()


def test_network_pickles_as_its_path_and_options(tmp_path, monkeypatch):
    monkeypatch.chdir(DIGITS.parent)
    network = pinnace.load(DIGITS.name, 2, "reference", shapes={"pixels": (None, 28, 28, 1)})
    pickled = pickle.dumps(network)
    assert len(pickled) < 1000
    monkeypatch.chdir(tmp_path)
    copy = pickle.loads(pickled)
    assert (copy.threads, copy.backends, copy.inputs) == (2, network.backends, network.inputs)


def test_pickle_of_the_first_release_loads():
    pickled = b"cpinnace._network\nreload\n(V%s\n(dVthreads\nI2\nstR." % bytes(DIGITS)
    assert pickle.loads(pickled).threads == 2


def test_network_from_bytes_with_a_pool_pickles():
    content = bytearray(doubling())
    network = pinnace.load(content, pool=pinnace.Pool(2))
    content[:] = bytes(len(content))
    copy = pickle.loads(pickle.dumps(network))
    assert copy.threads == 2
    assert_doubled(copy.run([X]))


def test_network_runs_in_other_processes():
    network = pinnace.load(doubling())
    with multiprocessing.get_context("spawn").Pool(2) as workers:
        results = workers.map(network.run, [[X + index] for index in range(4)])
    for index, outputs in enumerate(results):
        assert_doubled(outputs, X + index)


def test_stubs_name_all_that_the_extension_has():
    stubs = (ROOT / "python" / "pinnace" / "_native.pyi").read_text()
    native = vars(pinnace._native)
    members = [vars(each) for each in native.values() if isinstance(each, type)]
    names = {name for each in [native, *members] for name in each if not name.startswith("__")}
    assert names | {"__await__"} <= set(re.findall(r"\w+(?=[(:])", stubs))


@pytest.mark.slow
def test_pytorch_tensors_pass_without_a_copy(tmp_path):
    (tmp_path / "model.tflite").write_bytes(doubling())
    (tmp_path / "pinnace").symlink_to(pinnace.__path__[0])
    script = """
import pinnace, torch
network, x, y = pinnace.load("model.tflite"), torch.rand(4, 3), torch.zeros(4, 3)
network.context().run(network.request([x], [y], forbid_copies=True))
assert torch.equal(y, 2 * x)
result = network.run([x])["y"]
assert torch.from_dlpack(result).data_ptr() == result.ctypes.data
try:
    network.run([x.requires_grad_()])
except pinnace.Error as error:
    print(error)
"""
    process = call(ROOT / ".venv" / "exporter" / "bin" / "python", "-c", script, cwd=tmp_path)
    assert process.returncode == 0, process.stderr
    assert "detach" in process.stdout


@pytest.mark.slow
def test_ray_example_classifies_on_a_local_cluster():
    pytest.importorskip("ray")
    process = call(sys.executable, ROOT / "examples" / "ray_data.py", DIGITS, DIGITS.parent)
    assert process.returncode == 0, process.stderr
    assert "digit.png: class 4\n" in process.stdout
