"""Fixtures that all the Python tests share, and the rule that under CI a skip is a failure."""

import os
from pathlib import Path

import pytest

from scripts.corpus import ABSENT, ROOT, find


@pytest.fixture(scope="session")
def corpus():
    """The folder that holds tflite/ and inputs/."""
    return find() or pytest.skip(ABSENT)


@pytest.fixture(scope="session")
def command():
    """The built `pinnace` command."""
    path = Path(os.environ.get("PINNACE_COMMAND", ROOT / "build" / "pinnace")).resolve()
    if not path.is_file():
        pytest.fail(f"{path} is missing: build it with `make`, or set PINNACE_COMMAND")
    return path


@pytest.fixture(scope="session")
def gstreamer(command, tmp_path_factory):
    """Has GStreamer find the built element, and those in tests/gstreamer."""
    folders = [command.with_name("gstreamer-1.0"), command.parent / "tests" / "gstreamer"]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GST_PLUGIN_PATH", os.pathsep.join(map(str, folders)))
        patch.setenv("GST_REGISTRY", str(tmp_path_factory.mktemp("gstreamer") / "registry.bin"))
        yield


def forbid_skip_under_ci(report):
    if os.environ.get("CI") and report.skipped and not hasattr(report, "wasxfail"):
        report.outcome = "failed"
        report.longrepr = f"CI allows no skips. {report.longrepr[2]}"
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    return forbid_skip_under_ci((yield))


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_make_collect_report():
    return forbid_skip_under_ci((yield))
