"""Reads the blocks of code in a page, and runs them as a reader would.

Blocks share a folder, in which the corpus's files and the checkout's folders can be found by name.
One whose first line is a comment with a file's name is saved as that. A `console` block's other
lines, and the comment after a `print`, must be in what is printed.
"""

import os
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from scripts.corpus import ROOT

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("examples/**/*.md")])
FENCED = re.compile(r"^ *```(\w*)\n(.*?)^ *```", re.MULTILINE | re.DOTALL)


@dataclass
class Block:
    language: str
    code: str
    line: int

    @property
    def file_name(self):
        named = re.match(r"(?:#|/\*) (\w+\.\w+)(?: \*/)?\n", self.code)
        return named and named[1]


def blocks_of(page):
    text = page.read_text(encoding="utf-8")
    found = FENCED.finditer(text)
    return [Block(each[1], each[2], text.count("\n", 0, each.start(2)) + 1) for each in found]


def furnish(folder, corpus):
    names = ["build", "build-exported", "examples", "include", "scripts"]
    files = [each for kind in ("tflite", "onnx", "inputs") for each in (corpus / kind).iterdir()]
    for path in [*(ROOT / name for name in names), *files]:
        (folder / path.name).symlink_to(path)


def installed_in(prefix):
    """The environment of someone who has installed into this prefix."""
    [libraries] = {path.parent for path in prefix.rglob("libpinnace.so")}
    return os.environ | {
        "PATH": os.pathsep.join(
            [str(prefix / "bin"), str(Path(sys.executable).parent), os.environ["PATH"]]
        ),
        "CMAKE_PREFIX_PATH": str(prefix),
        "LD_LIBRARY_PATH": str(libraries),
        "PKG_CONFIG_PATH": str(libraries / "pkgconfig"),
        "GST_PLUGIN_PATH": str(libraries / "gstreamer-1.0"),
        "GST_REGISTRY": str(prefix / "registry.bin"),
    }


def run(words, folder, environment=None, expected=()):
    process = subprocess.run(
        words, cwd=folder, env=environment, capture_output=True, encoding="utf-8", check=False
    )
    assert process.returncode == 0, f"{words}\n{process.stdout[-3000:]}\n{process.stderr[-3000:]}"
    for text in expected:
        assert text in process.stdout
    return process.stdout


def run_shell(block, folder, environment=None, preamble=""):
    script, expected = block.code, []
    if block.language == "console":
        lines = block.code.replace("\\\n", "").splitlines()
        script = "\n".join(line[2:] for line in lines if line.startswith("$ "))
        expected = [line for line in lines if not line.startswith("$ ")]
    # Unlike -e, this also catches a failure before &&.
    checked = (
        f"{line}\n(($? == 0)) || exit 1\n" for line in script.replace("\\\n", "").splitlines()
    )
    run(["bash", "-c", preamble + "".join(checked)], folder, environment, expected)


def run_python(blocks, folder, python=sys.executable):
    code = "".join(block.code for block in blocks)
    expected = [f"{text}\n" for text in re.findall(r"print\(.*\)  # (.*)", code)]
    run([python, "-W", "error", "-c", code], folder, None, expected)


def run_commands(blocks, folder, environment, preamble=""):
    for block in blocks:
        if block.file_name:
            (folder / block.file_name).write_text(block.code, encoding="utf-8")
        elif block.language in ("sh", "console"):
            run_shell(block, folder, environment, preamble)
