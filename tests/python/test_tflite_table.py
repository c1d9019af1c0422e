"""The list of operators in the manual is the reader's, and each of its types is tested."""

import re
import subprocess

import pytest

import pinnace
from cases import OPERATORS
from scripts.corpus import ROOT
from tflite_files import File


@pytest.fixture(scope="module")
def page(command):
    return subprocess.check_output([command.with_name("operator_table")], text=True)


def test_page_is_current(page):
    assert (ROOT / "docs" / "operators.md").read_text() == page, "run `make docs`"


def test_listed_types_are_those_that_have_cases(page):
    rows = re.findall(r"^\| (\w+) \| ([a-z][a-z0-9 ]+) \|", page, re.MULTILINE)
    listed = [(operator, kind) for operator, kinds in rows for kind in kinds.split()]
    tested = [
        (operator.removeprefix("CUSTOM:"), kind)
        for operator, (_, kinds) in OPERATORS.items()
        for kind in kinds
    ]
    assert set(listed) ^ set(tested) == set()
    assert len(listed) == len(tested)


def test_what_is_left_out_is_refused_by_name(page):
    names = re.findall(r"\b[A-Z][A-Z0-9_]+\b", page.partition("## Left out")[2])
    assert {"HASHTABLE", "SKIP_GRAM", "STABLEHLO_ADD"} <= set(names)
    file = File()
    source = file.input("float32", (1, 4))
    file.output(*(file.apply(name, [source], "float32") for name in names))
    with pytest.raises(pinnace.Error) as caught:
        pinnace.load(bytes(file))
    assert re.findall(r"\((\w+):[^;]*not implemented", str(caught.value)) == names
