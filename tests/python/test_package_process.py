"""Exit, fork and Ctrl-C with runs in flight. Each case has a process of its own."""

import subprocess
import sys
import textwrap

import pytest

from package_cases import PATIENCE, convolution, doubling

PREAMBLE = """
import gc, os, signal, sys, threading, warnings
import numpy as np
warnings.filterwarnings("ignore", ".*fork", DeprecationWarning)
{before_import}
import pinnace
network = pinnace.load("doubling.tflite", threads=2)
slow = pinnace.load("slow.tflite", backends="reference")
x = np.ones((2, 3), np.float32)
large = np.zeros((1, 512, 512, 16), np.float32)
never = os.eventfd(0)

def say(word):
    # One write. print makes two, and another thread's word can land between them.
    os.write(1, f"{{word}}\\n".encode())

def say_how(fence):
    error = fence.exception(0)
    say(error.status.name if error else "OK")
"""


@pytest.fixture
def python(tmp_path):
    """Runs a script, which must end well and quietly. Returns the words that it said."""
    (tmp_path / "doubling.tflite").write_bytes(doubling())
    (tmp_path / "slow.tflite").write_bytes(convolution(side=31, channels=16))

    def run(script, before_import=""):
        source = PREAMBLE.format(before_import=before_import) + textwrap.dedent(script)
        command = [sys.executable, "-X", "dev", "-c", source]
        ended = subprocess.run(
            command, cwd=tmp_path, capture_output=True, text=True, timeout=PATIENCE
        )
        assert (ended.returncode, ended.stderr) == (0, "")
        return ended.stdout.split()

    return run


def test_exit_cancels_runs_and_makes_their_callbacks(python):
    said = python("""
        kept = pinnace.Queue(1)
        kept.submit(slow.context(), [large], callback=say_how)
        buffer = pinnace.Buffer(x, released=lambda: say("released"))
        frame = buffer.array(x.shape, x.dtype)
        fence = pinnace.Queue(1).submit(network.context(), [frame], after=[never])
        fence = kept.submit(network.context(), [x], after=[fence], callback=say_how)
        del buffer, frame
    """)
    assert sorted(said) == ["CANCELLED", "CANCELLED", "released"]


def test_exit_stops_a_stream_that_feeds_itself_and_daemon_threads(python):
    said = python("""
        queue, context, request = pinnace.Queue(2), network.context(), network.request([x])
        going = threading.Event()
        def again(fence):
            going.set()
            try:
                queue.submit(context, request, callback=again)
            except pinnace.Error:
                say("closed")
        def keep_running():
            while True:
                network.run([x])
        queue.submit(context, request, callback=again)
        waiting = queue.submit(network.context(), [x], after=[never])
        for target in (keep_running, waiting.wait, lambda: slow.run([large])):
            threading.Thread(target=target, daemon=True).start()
        going.wait()
    """)
    assert said == ["closed"]


def test_queue_may_be_used_and_closed_late_in_the_exit(python):
    said = python(
        """
        class Owner:
            def __init__(self):
                self.queue = pinnace.Queue(1)
                self.fence = self.queue.submit(slow.context(), [large])
            def __del__(self):
                self.queue.close(cancel=True)
                say_how(self.fence)
        def late():
            global owner
            owner = Owner()
        """,
        before_import="import atexit; atexit.register(lambda: late())",
    )
    assert said == ["CANCELLED"]


def test_child_of_a_fork_can_work_and_exit_and_the_parent_goes_on(python):
    said = python("""
        gate = os.eventfd(0)
        queue = pinnace.Queue(2)
        finished = queue.submit(network.context(), [x])
        finished.wait()
        running = queue.submit(slow.context(), [large])
        waiting = queue.submit(network.context(), [x], after=[gate], callback=say_how)
        if os.fork() == 0:
            own = pinnace.Queue(1)
            for call in (
                waiting.wait,
                waiting.cancel,
                lambda: queue.submit(network.context(), [x]),
                lambda: own.submit(network.context(), [x], after=[waiting]),
            ):
                try:
                    call()
                except pinnace.Error as error:
                    say(str(error).split()[-2])
            say(finished.result()["y"].sum())
            say(network.run([x])["y"].sum())
            say(own.submit(network.context(pool=pinnace.Pool(2)), [x]).result()["y"].sum())
            queue.close()
            queue.close(cancel=True)
            del queue, finished, running, waiting, network, slow
            gc.collect()
            sys.exit()
        assert os.wait()[1] == 0
        assert not waiting.done()
        os.eventfd_write(gate, 1)
        running.cancel()
        queue.close()
    """)
    assert said == ["parent"] * 4 + ["12.0"] * 3 + ["OK"]


def test_forks_amid_planning_and_callbacks_never_hang(python):
    said = python("""
        queue, stop = pinnace.Queue(2), threading.Event()
        def again(fence, context=network.context(), sizes=iter(range(1 << 60))):
            if not stop.is_set():
                rows = np.ones((next(sizes) % 50, 3), np.float32)
                queue.submit(context, [rows], callback=again)
        again(None)
        for _ in range(40):
            if os.fork() == 0:
                signal.alarm(60)
                queue.close()
                os._exit(int(network.run([np.ones((99, 3), np.float32)])["y"].sum() != 594))
            say(os.wait()[1])
        stop.set()
        queue.submit(network.context(), [x]).wait()
        sys.unraisablehook = lambda _: None  # The last callback may find the queue closed.
    """)
    assert said == ["0"] * 40


def test_callback_may_fork(python):
    said = python("""
        def fork(fence):
            if os.fork():
                say(os.wait()[1])
        with pinnace.Queue(1) as queue:
            queue.submit(network.context(), [x], callback=fork)
    """)
    assert said == ["0"]


@pytest.mark.parametrize("call", ["fence.wait()", "fence.result(1000)", "queue.close()"])
def test_ctrl_c_interrupts_a_wait_and_the_run_goes_on(python, call):
    said = python(f"""
        queue = pinnace.Queue(1)
        fence = queue.submit(network.context(), [x], after=[never], callback=say_how)
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        try:
            signal.setitimer(signal.ITIMER_REAL, 0.1)
            {call}
        except KeyboardInterrupt:
            say("interrupted")
        os.eventfd_write(never, 1)
        queue.close()
    """)
    assert said == ["interrupted", "OK"]
