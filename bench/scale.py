"""Shows how the cost of each stage grows with a graph, whether that is long or wide.

Each figure is milliseconds of processor time, and the least of a few new processes. Beside it is
how many times as much a node costs as in the smallest graph: 1 is linear.
"""

import argparse
import sys
from pathlib import Path

from bench import graphs
from bench.execution import take_samples

STAGES = ("load", "prepare", "plan", "first_run")

# Larger graphs leave the caches. A quadratic stage grows as much as the graph does.
MOST_GROWTH = 3


def measure(build: Path, kind: str, form: str, count: int, rounds: int) -> list[float]:
    path = build / "graphs" / f"{kind}_{count}.{form}"
    if not path.is_file() or path.stat().st_mtime < Path(graphs.__file__).stat().st_mtime:
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(graphs.WRITERS[form](graphs.make_graph(kind, count)))
    samples = take_samples(build, "stages", path, rounds, 0)
    return [min(samples[stage]) / 1e6 for stage in STAGES]


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m bench.scale", description=__doc__)
    parser.add_argument("build", type=Path, help="a folder built with -DPINNACE_BENCH=ON")
    parser.add_argument("--kinds", nargs="+", default=list(graphs.KINDS), choices=graphs.KINDS)
    parser.add_argument("--nodes", nargs="+", default=[10_000, 100_000], type=int)
    parser.add_argument("--rounds", default=3, type=int)
    options = parser.parse_args(arguments)
    print(__doc__, *(f"{kind}: {graphs.KINDS[kind].__doc__}" for kind in options.kinds), sep="\n")
    print(f"\n{'graph':18} {'nodes':>7}", *(f"{stage:>9}{'':6}" for stage in STAGES))
    counts, worst = sorted(options.nodes), 1.0
    for kind in options.kinds:
        for form in graphs.WRITERS:
            rows = [measure(options.build, kind, form, count, options.rounds) for count in counts]
            for count, row in zip(counts, rows, strict=True):
                growth = [a / b * counts[0] / count for a, b in zip(row, rows[0], strict=True)]
                cells = (f"{a:9.1f} {b:4.1f}x" for a, b in zip(row, growth, strict=True))
                print(f"{kind:11} {form:6} {count:7}", *cells, flush=True)
                worst = max(worst, *growth)
    verdict = "met" if worst <= MOST_GROWTH else "MISSED"
    print(f"\nThe most growth is {worst:.1f}x. The target is at most {MOST_GROWTH}x: {verdict}.")
    return 0


if __name__ == "__main__":
    sys.exit(main())
