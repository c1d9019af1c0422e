"""Times Pinnace beside its peers, on the same files and inputs, all called from Python.

Outputs are checked first. The runtimes then take turns in short rounds, each in a process that is
stopped outside its turn. A ratio is the peer's time over Pinnace's, so above 1 Pinnace is faster:
the median over the rounds, with the quartiles in brackets. Run nothing else meanwhile.
"""

import argparse
import contextlib
import sys
from importlib import metadata
from pathlib import Path

import numpy as np

import pinnace
from bench.liveness import peak_live_bytes
from bench.models import HEADLINE, Case, WrongOutputError, check_outputs, make_case
from bench.runtimes import PEERS
from bench.worker import Worker, WorkerError
from scripts import corpus


def parse_options(arguments: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m bench.compare", description=__doc__)
    parser.add_argument(
        "--models", nargs="+", default=HEADLINE, help="files, or parts of names in the corpus"
    )
    parser.add_argument("--peers", nargs="*", default=list(PEERS), choices=list(PEERS))
    parser.add_argument("--threads", nargs="+", type=int, default=[1, 2], help="default: 1 2")
    parser.add_argument("--rounds", type=int, default=21, help="default: 21")
    parser.add_argument("--round-ms", type=float, default=60, help="default: 60")
    options = parser.parse_args(arguments)
    if min(options.rounds, *options.threads) < 1:
        parser.error("--rounds and --threads must be at least 1")
    return options


def find_models(folder: Path, wanted: list[str]) -> list[Path]:
    paths = []
    for name in wanted:
        matches = [path for path in sorted(folder.glob("*.tflite")) if name in path.name]
        if Path(name).is_file():
            matches = [Path(name)]
        if not matches:
            sys.exit(f"{name} is not a file, nor part of the name of a model in {folder}")
        paths += matches
    return paths


def load_and_check(
    workers: dict[str, Worker], case: Case, threads: int
) -> tuple[dict[str, Worker], list[str]]:
    """Returns the workers whose times can be believed, and remarks on the runtimes' outputs."""
    believed, remarks = {}, []
    for runtime, worker in workers.items():
        try:
            outputs = worker.load(case, threads)
            remark = check_outputs(
                outputs, case.expected, exact=runtime == "pinnace", is_quantized=case.is_quantized
            )
            believed[runtime] = worker
        except (WorkerError, WrongOutputError) as failure:
            remark = f"not timed: {failure}"
        if remark:
            remarks.append(f"{runtime}: {remark}")
    return believed, remarks


def alternate(workers: dict[str, Worker], rounds: int, seconds: float) -> dict[str, list[float]]:
    times: dict[str, list[float]] = {runtime: [] for runtime in workers}
    order = list(workers)
    for _ in range(rounds):
        for runtime in order:
            times[runtime].append(workers[runtime].round(seconds))
        order = order[1:] + order[:1]
    return times


def format_time(times: dict[str, list[float]], runtime: str) -> str:
    return f"{np.median(times[runtime]) * 1e3:.3f}" if runtime in times else "-"


def format_ratio(times: dict[str, list[float]], peer: str) -> str:
    if not {"pinnace", peer} <= times.keys():
        return "-"
    low, median, high = np.percentile(np.divide(times[peer], times["pinnace"]), [25, 50, 75])
    return f"{median:.2f} ({low:.2f}-{high:.2f})"


def format_arena(case: Case, threads: int) -> list[str]:
    arena = pinnace.load(case.path, threads=threads).context().plan.arena_bytes
    live = peak_live_bytes(case.path.read_bytes())
    return [f"{arena / 1024:.0f}", f"{live / 1024:.0f}", f"{arena / live:.2f}"]


def format_reference_share(case: Case, threads: int) -> str:
    """Of the time in steps, taking each at its quickest of a few runs."""
    context = pinnace.load(case.path, threads=threads).context(profile=True)
    runs = []
    for _ in range(5):
        context.run(case.inputs)
        runs.append([step.duration for step in context.profile()])
    times = np.min(runs, 0)
    is_reference = [step.backend == "reference" for step in context.plan.steps]
    return f"{times[is_reference].sum() / times.sum():.1%}"


def main(arguments: list[str] | None = None) -> int:
    options = parse_options(arguments)
    folder = corpus.find() or sys.exit(corpus.ABSENT)
    paths = find_models(folder / "tflite", options.models)

    columns = [("threads", 7), ("pinnace ms", 10)]
    for peer in options.peers:
        columns += [(f"{peer} ms", len(peer) + 3), ("ratio", 17)]
    columns += [("arena KiB", 9), ("live KiB", 8), ("share", 5), ("in reference", 12)]
    name_width = max(len(path.stem) for path in paths)

    def print_row(name: str, cells: list[str]) -> None:
        padded = (cell.rjust(width) for cell, (_, width) in zip(cells, columns, strict=True))
        print(name.ljust(name_width), *padded, sep="  ", flush=True)

    packages = ["pinnace", *(PEERS[peer] for peer in options.peers)]
    print(__doc__, ", ".join(f"{name} {metadata.version(name)}" for name in packages), sep="\n")
    print_row("model", [title for title, _ in columns])

    all_right = True
    notes = []
    with contextlib.ExitStack() as stack:
        workers = {
            runtime: stack.enter_context(contextlib.closing(Worker(runtime)))
            for runtime in ["pinnace", *options.peers]
        }
        for path in paths:
            try:
                case = make_case(path, folder / "inputs" / "grace_hopper.bmp")
            except ValueError:
                notes.append(f"{path.stem}: not timed, since LiteRT refuses the file")
                continue
            for threads in options.threads:
                believed, remarks = load_and_check(workers, case, threads)
                times = alternate(believed, options.rounds, options.round_ms / 1e3)
                cells = [str(threads), format_time(times, "pinnace")]
                for peer in options.peers:
                    cells += [format_time(times, peer), format_ratio(times, peer)]
                if "pinnace" in believed:
                    cells += [*format_arena(case, threads), format_reference_share(case, threads)]
                cells += ["-"] * (len(columns) - len(cells))
                print_row(path.stem, cells)
                notes += [f"{path.stem}, {remark}" for remark in remarks]
                all_right &= "pinnace" in believed
    if notes:
        print("\nAgainst LiteRT's reference kernels:", *dict.fromkeys(notes), sep="\n  ")
    return 0 if all_right else 1


if __name__ == "__main__":
    sys.exit(main())
