"""Runs clang-tidy on every C file of some configured builds."""

import argparse
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

CLANG_TIDY = Path(sys.executable).with_name("clang-tidy")


def list_checks(builds: list[Path]) -> list[tuple[str, Path]]:
    """Pairs of a file and a build. A later build adds only new files, and files with new macros."""
    first_build: dict[tuple[str, frozenset[str]], Path] = {}
    for build in builds:
        for entry in json.loads((build / "compile_commands.json").read_text()):
            macros = frozenset(word for word in entry["command"].split() if word.startswith("-D"))
            first_build.setdefault((entry["file"], macros), build)
    return sorted({(file, build) for (file, _), build in first_build.items()})


def is_clean(file: str, build: Path) -> bool:
    command = [str(CLANG_TIDY), "--quiet", "-p", str(build), file]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode:
        print(result.stdout + result.stderr, flush=True)
    return result.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("builds", type=Path, nargs="+")
    parser.add_argument("--jobs", type=int, default=2)
    options = parser.parse_args()

    checks = list_checks(options.builds)
    with ThreadPoolExecutor(options.jobs) as pool:
        clean = sum(pool.map(lambda check: is_clean(*check), checks))
    print(f"clang-tidy: {clean} of {len(checks)} files are clean")
    return 0 if clean == len(checks) else 1


if __name__ == "__main__":
    sys.exit(main())
