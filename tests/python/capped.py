"""Loads and runs a model in a process whose memory and processor time are capped."""

import json
import re
import resource
import subprocess
import sys
from pathlib import Path

import numpy as np

import pinnace


def attempt(path, seconds=10, megabytes=512, **options):
    """The stage that failed with its status and message, or else "done" and each output's ends.

    Inputs are ones, and a loop has a tenth of a second. A process that passes a cap fails the test.
    """
    command = [sys.executable, __file__, json.dumps([str(path), seconds, megabytes, options])]
    ended = subprocess.run(command, capture_output=True, text=True)
    assert (ended.returncode, ended.stderr) == (0, ""), (ended.returncode, ended.stderr)
    return json.loads(ended.stdout)


def go_through(path, options):
    stage = "load"
    try:
        network = pinnace.load(path, **options)
        stage = "run"
        inputs = [np.ones(each.default_shape, each.dtype) for each in network.inputs]
        outputs = network.run(inputs, loop_timeout=0.1).values()
    except pinnace.Error as error:
        return stage, error.status.name, str(error)
    return "done", *([each.flat[0].item(), each.flat[-1].item()] for each in outputs)


def main(path, seconds, megabytes, options):
    held = int(re.search(r"VmSize:\s*(\d+)", Path("/proc/self/status").read_text())[1]) << 10
    caps = {
        resource.RLIMIT_AS: held + (megabytes << 20),
        resource.RLIMIT_CPU: seconds,
        resource.RLIMIT_CORE: 0,
    }
    for kind, cap in caps.items():
        resource.setrlimit(kind, (cap, cap))
    print(json.dumps(go_through(path, options)))


if __name__ == "__main__":
    main(*json.loads(sys.argv[1]))
