"""The public interface against its baseline, and what the library costs to link."""

import re

from scripts.corpus import ROOT
from scripts.interface import BASELINE, exports, list_facts
from test_command import text_of


def recorded(prefix):
    lines = BASELINE.read_text().splitlines()
    return {line.split()[-1] for line in lines if line.startswith(prefix)}


def test_interface_is_the_baseline(command, gstreamer):
    facts, baseline = list_facts(command.parent), set(BASELINE.read_text().splitlines())
    assert not baseline - facts, "programs may rely on these"
    assert not facts - baseline, "run `make interface` if these are meant to be permanent"


def test_libraries_export_their_headers_functions_and_nothing_else(command):
    names = [exports(command.with_name(f"libpinnace{part}.so")) for part in ("", "-media")]
    declared = re.findall(
        r"^c (pnn_\w+): (?!typedef|extern).*\(", BASELINE.read_text(), re.MULTILINE
    )
    assert {*names[0], *names[1]} == set(declared) - {"pnn_plugin"}


def test_stripped_library_is_under_2_mb_and_needs_only_the_c_library(command, tmp_path):
    text_of("strip", "-o", tmp_path / "stripped.so", command.with_name("libpinnace.so"))
    assert (tmp_path / "stripped.so").stat().st_size < 2_000_000
    needed = re.findall(r"NEEDED +lib(\w+)", text_of("objdump", "-p", tmp_path / "stripped.so"))
    assert {"c"} <= set(needed) <= {"c", "m", "dl", "pthread"}


def test_reference_names_every_function():
    named = set(re.findall(r"`(pnn_\w+)`", (ROOT / "docs" / "c.md").read_text()))
    assert recorded("libpinnace") == named - {"pnn_status", "pnn_error"}


def test_man_page_and_manual_name_every_flag():
    page = text_of(
        "groff", "-man", "-ww", "-Tascii", "-P-cbou", "-rHY=0", ROOT / "cli" / "pinnace.1"
    )
    assert set(re.findall(r"--[a-z-]+", page)) == recorded("command")
    manual = (ROOT / "docs" / "command.md").read_text()
    assert set(re.findall(r"--[a-z][a-z-]+", manual)) | {"--version"} == recorded("command")
