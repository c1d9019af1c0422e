"""Every block of code in the manual runs. test_installing.py has those that install."""

import re

import pytest

from manual import FENCED, PAGES, blocks_of, furnish, installed_in, run, run_commands, run_python
from scripts.corpus import ROOT
from test_command import DIGIT, MODEL

HEADERS = ["pinnace/backend.h", "stdio.h", "stdlib.h", "string.h"]
FLAGS = ["-std=c11", "-D_GNU_SOURCE", "-O2", "-Wall", "-Wextra", "-Wshadow", "-Werror"]
# `make test` is what runs these tests, so here it is only shown to be a target.
MAKE = f'make() {{ command make -C "{ROOT}" $([[ $1 == test ]] && echo --dry-run) "$@"; }}\n'


def is_slow(block):
    return "torch" in block.code or "build-exported" in block.code


def pages_with(*languages):
    """A page that has slow blocks runs without them, and again whole as a slow test."""
    for page in PAGES:
        blocks = [each for each in blocks_of(page) if each.language in languages or each.file_name]
        blocks = [each for each in blocks if "sh" in languages or not each.file_name]
        quick, name = [each for each in blocks if not is_slow(each)], str(page.relative_to(ROOT))
        if quick and page.name != "install.md":
            yield pytest.param(page, quick, id=name)
        if quick != blocks:
            yield pytest.param(page, blocks, id=f"all of {name}", marks=pytest.mark.slow)


@pytest.fixture(scope="module")
def prefix(command, tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefix")
    run(["cmake", "--install", command.parent, "--prefix", folder], ROOT)
    return folder


@pytest.fixture
def folder(corpus, tmp_path):
    furnish(tmp_path, corpus)
    return tmp_path


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_page_has_only_code_that_is_run_and_links_that_lead_somewhere(page):
    for block in blocks_of(page):
        assert block.file_name or block.language in ("c", "python", "sh", "console", "text")
    prose = FENCED.sub("", page.read_text(encoding="utf-8"))
    assert "\n\n    " not in prose
    for path, anchor in re.findall(r"\]\((?!https:)([^#)]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists()
        headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if anchor else [""]
        assert anchor in [
            re.sub(r"[^\w -]", "", each).replace(" ", "-").lower() for each in headings
        ]


@pytest.mark.parametrize(("page", "blocks"), list(pages_with("python")))
def test_python_runs(folder, page, blocks):
    run_python(blocks, folder)


@pytest.mark.parametrize(("page", "blocks"), list(pages_with("sh", "console")))
def test_commands_run(prefix, folder, page, blocks):
    run_commands(blocks, folder, installed_in(prefix), MAKE)


@pytest.mark.parametrize(("page", "blocks"), list(pages_with("c")))
def test_c_functions_run_in_their_page_s_program(command, folder, page, blocks):
    parts = [f'#line {block.line} "{page.name}"\n{block.code}' for block in blocks]
    program = ROOT / "tests" / "docs" / f"{page.stem}.c"
    (folder / "example.c").write_text("".join([*parts, f'#include "{program}"\n']), "utf-8")
    words = ["cc", *FLAGS, *(f"--include={header}" for header in HEADERS), "-Iinclude", "example.c"]
    run([*words, "-lpinnace", f"-L{command.parent}", f"-Wl,-rpath,{command.parent}"], folder)
    run(["./a.out", MODEL, DIGIT], folder)
