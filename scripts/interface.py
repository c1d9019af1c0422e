"""Lists the public interface, one fact a line, and adds what is new to the baseline.

python -m scripts.interface BUILD_FOLDER
"""

import enum
import inspect
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pycparser import CParser, c_ast, c_generator

import pinnace
import pinnace.onnx
import pinnace.onnx_backend
import pinnace.tflite
from scripts.corpus import ROOT

BASELINE = ROOT / "tests" / "interface.txt"
LIBRARIES = ["libpinnace.so", "libpinnace-media.so", "libneuralnetworks.so"]
STANDARD_TYPES = ["bool", "size_t"]
STANDARD_TYPES += [f"{sign}int{bits}_t" for sign in ("", "u") for bits in (8, 16, 32, 64)]


def output_of(*words: str | Path, **keywords: Any) -> str:
    return str(subprocess.check_output(words, encoding="utf-8", **keywords))


def exports(library: Path) -> list[str]:
    return output_of("nm", "--dynamic", "--defined-only", "--just-symbols", library).split()


def preprocess(*flags: str) -> str:
    """All the headers, without the standard ones, which pycparser cannot read."""
    headers = {path.name: path.read_text() for path in (ROOT / "include" / "pinnace").iterdir()}
    first = [headers.pop(name) for name in ("pinnace.h", "builder.h", "metadata.h", "media.h")]
    source = "".join(f"typedef int {name};\n" for name in STANDARD_TYPES)
    source += re.sub(r"#include .*", "", "".join([*first, *headers.values()]))
    return output_of("cc", "-E", "-P", "-D__attribute__(x)=", *flags, "-", input=source)


def spelled(node: Any) -> str:
    return " ".join(c_generator.CGenerator().visit(node).split())


def declared_facts(node: Any) -> Iterator[str]:
    if isinstance(node, c_ast.Enumerator):
        yield f"{node.name} = {spelled(node.value)}"
    elif isinstance(node, c_ast.Struct) and node.decls:
        for place, field in enumerate(node.decls):
            yield f"{node.name} field {place:02}: {spelled(field)}"
        if node.decls[0].name != "size":
            yield f"{node.name} has no size, and {len(node.decls)} fields"
    else:
        for child in node:
            yield from declared_facts(child)


def c_facts() -> Iterator[str]:
    for node in CParser().parse(preprocess()).ext:
        facts = list(declared_facts(node))
        if node.name not in STANDARD_TYPES:
            yield from facts or [f"{node.name}: {spelled(node)}"]
    for name, value in re.findall(r"#define (PNN_\w+) (.*)", preprocess("-dM")):
        if name not in ("PNN_VERSION", "PNN_API", "PNN_CHECKED"):
            yield f"{name} = {value}"


def parameter_facts(name: str, function: Any) -> Iterator[str]:
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:  # The extension states none for it.
        return
    for place, each in enumerate(parameters):
        where = "keyword" if each.kind is each.KEYWORD_ONLY else place
        has_plain_default = isinstance(each.default, int | float | str | None)
        yield f"{name} {where}: {each.name}" + (f"={each.default}" if has_plain_default else "")


def python_facts(name: str, value: Any) -> Iterator[str]:
    yield f"{name} = {value.value}" if isinstance(value, enum.Enum) else name
    if isinstance(value, enum.EnumType):
        members = set(value.__members__)
    elif inspect.isclass(value):
        own = [each for each in value.__mro__ if each.__module__.startswith("pinnace")]
        members = {key for each in own for key in [*vars(each), *inspect.get_annotations(each)]}
    else:
        members = set()
    if callable(value) and not isinstance(value, enum.EnumType):
        yield from (
            each for each in parameter_facts(name, value) if not re.search(": _|: self$", each)
        )
    for member in members:
        if not member.startswith("_"):
            yield from python_facts(f"{name}.{member}", getattr(value, member, None))


def command_facts(command: Path) -> Iterator[str]:
    for name in re.findall(r"^  (\w+) ", output_of(command, "--help"), re.MULTILINE):
        for flag in re.findall(r"^  (--\S+)", output_of(command, name, "--help"), re.MULTILINE):
            yield f"{name} {flag}"


def element_facts(build: Path) -> Iterator[str]:
    settings = {"GST_PLUGIN_PATH": str(build / "gstreamer-1.0"), "LC_ALL": "C"}
    listing = output_of("gst-inspect-1.0", "pinnaceinfer", env=os.environ | settings)
    names = re.findall(r"^  ([a-z-]+) +: ", listing.partition("Properties:")[2], re.MULTILINE)
    yield from sorted(set(names) - {"name", "parent", "qos"})


def list_facts(build: Path) -> set[str]:
    facts = {f"c {each}" for each in c_facts()}
    facts |= {f"{library} {name}" for library in LIBRARIES for name in exports(build / library)}
    for module in pinnace, pinnace.onnx, pinnace.onnx_backend, pinnace.tflite:
        for name in module.__all__:
            members = python_facts(f"{module.__name__}.{name}", getattr(module, name))
            facts |= {f"python {each}" for each in members}
    facts |= {f"command {each}" for each in command_facts(build / "pinnace")}
    return facts | {f"pinnaceinfer {each}" for each in element_facts(build)}


def main() -> None:
    facts, recorded = list_facts(Path(sys.argv[1])), set(BASELINE.read_text().splitlines())
    BASELINE.write_text("".join(f"{line}\n" for line in sorted(facts | recorded)))
    if recorded - facts:
        sys.exit(
            "\n".join(["Programs may rely on these, which are gone:", *sorted(recorded - facts)])
        )


if __name__ == "__main__":
    main()
