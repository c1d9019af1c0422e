"""scripts/setup.sh, against stand-ins for the system's tools."""

import shutil
import subprocess

import pytest

from scripts.corpus import ROOT


def set_up(folder, purpose, missing, user_id=0):
    """Returns what the script said, and its calls of sudo and apt-get."""
    log = folder / "log"
    log.touch()
    stand_ins = {
        "id": f"echo {user_id}",
        "dpkg-query": f'case " {missing} " in *" $4 "*) exit 1; esac; echo install ok installed',
        "apt-get": f"echo apt-get $@ >> '{log}'",
        "sudo": f"echo sudo $@ >> '{log}'",
    }
    for name, body in stand_ins.items():
        (folder / name).write_text(f"#!/bin/sh\n{body}\n")
        (folder / name).chmod(0o755)
    for name in ("bash", "env", "uname"):
        (folder / name).symlink_to(shutil.which(name))
    said = subprocess.check_output(
        [ROOT / "scripts" / "setup.sh", purpose], env={"PATH": folder}, text=True
    )
    return said, log.read_text().splitlines()


def test_demo_installs_nothing_that_only_tests_need(tmp_path):
    assert set_up(tmp_path, "build", missing="qemu-user libcmocka-dev python3-venv") == ("", [])


@pytest.mark.parametrize(("user_id", "program"), [(0, "apt-get"), (1000, "sudo")])
def test_only_what_is_missing_is_installed_and_announced(tmp_path, user_id, program):
    said, calls = set_up(tmp_path, "test", "cmake qemu-user", user_id)
    assert said.endswith(": cmake qemu-user\n")
    assert [call.split()[0] for call in calls] == [program, program]
    assert calls[-1].endswith("--no-install-recommends cmake qemu-user")


@pytest.mark.parametrize("purpose", ["library", "build", "test"])
def test_everything_that_builds_the_library_gets_its_hash(tmp_path, purpose):
    _, calls = set_up(tmp_path, purpose, missing="libxxhash-dev")
    assert calls[-1].endswith("--no-install-recommends libxxhash-dev")
