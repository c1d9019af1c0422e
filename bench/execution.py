"""Measures what the runtime adds around its kernels, in C, and shows each figure beside its target.

Whatever is compared takes turns in short rounds, and a figure is the median over the rounds. Memory
is what a new process gains that no file backs. Run nothing else meanwhile.
"""

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from bench import interpreters, verdicts
from bench.verdicts import Row, Samples
from scripts import corpus

PROGRAM = "measure_execution"
MODEL = "mobilenet_v2_224_int8.tflite"


@dataclass(frozen=True)
class Figure:
    judge: Callable[[Samples], list[Row]]
    rounds: int = 1
    round_ms: float = 0
    """For each side. It is 0 where a round is a single event."""


FIGURES = {
    "rebound": Figure(verdicts.judge_rebound, 31, 20),
    "round-trip": Figure(verdicts.judge_round_trip, 31, 50),
    "streams": Figure(verdicts.judge_streams, 31, 300),
    "overload": Figure(verdicts.judge_overload, 7, 1500),
    "cancel": Figure(verdicts.judge_cancel, 500),
    "idle": Figure(verdicts.judge_idle, 3, 1000),
    "memory": Figure(verdicts.judge_memory),
    "start": Figure(verdicts.judge_start, 31),
    "denormals": Figure(verdicts.judge_denormals, 31, 10),
}


def parse_options(arguments: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m bench.execution", description=__doc__)
    parser.add_argument("build", type=Path, help="a folder built with -DPINNACE_BENCH=ON")
    parser.add_argument("--figures", nargs="+", default=list(FIGURES), choices=list(FIGURES))
    parser.add_argument("--model", type=Path, help=f"default: the corpus's {MODEL}")
    parser.add_argument("--rounds", type=int, help="default: each figure's own")
    parser.add_argument("--round-ms", type=float, help="default: each figure's own")
    options = parser.parse_args(arguments)
    if any(value is not None and not value > 0 for value in (options.rounds, options.round_ms)):
        parser.error("--rounds and --round-ms must be above 0")
    if not (options.build / PROGRAM).is_file():
        parser.error(f"{options.build} has no {PROGRAM}: build it with -DPINNACE_BENCH=ON")
    return options


def parse_samples(output: str) -> Samples:
    samples: Samples = {}
    for line in output.splitlines():
        series, value = line.split()
        samples.setdefault(series, []).append(float(value))
    return samples


def take_samples(build: Path, name: str, model: Path, rounds: int, round_ms: float) -> Samples:
    """Raises CalledProcessError if the program fails, which has then said why."""
    with tempfile.TemporaryDirectory() as folder:
        command = [build.resolve() / PROGRAM, name, model, rounds, round(round_ms * 1e6), folder]
        output = subprocess.check_output([str(word) for word in command], text=True)
    samples = parse_samples(output)
    if name == "memory":
        samples["interpreters"] = interpreters.measure(model, len(samples["contexts"]))
    return samples


def format_line(title: str, value: str, target: str, verdict: str, detail: str) -> str:
    return f"{title:36}  {value:>9}  {target:>8}  {verdict:7}  {detail}"


def format_row(row: Row) -> str:
    value = f"{row.value:.1f}" if row.value >= 10 else f"{row.value:.3f}"
    target = f"{row.target[0]} {row.target[1]} {row.unit}" if row.target else ""
    return format_line(row.title, f"{value} {row.unit}", target, row.verdict, row.detail)


def main(arguments: list[str] | None = None) -> int:
    options = parse_options(arguments)
    model = options.model or (corpus.find() or sys.exit(corpus.ABSENT)) / "tflite" / MODEL
    print(__doc__, f"The model is {model.name}, but for the one-node graphs.\n", sep="\n")
    print(format_line("figure", "measured", "target", "verdict", "from"), flush=True)
    all_measured = True
    for name in options.figures:
        figure = FIGURES[name]
        rounds, round_ms = options.rounds or figure.rounds, options.round_ms or figure.round_ms
        try:
            rows = figure.judge(take_samples(options.build, name, model, rounds, round_ms))
        except subprocess.CalledProcessError as failure:
            print(format_line(name, "", "", "FAILED", f"status {failure.returncode}"), flush=True)
            all_measured = False
        else:
            print(*map(format_row, rows), sep="\n", flush=True)
    return 0 if all_measured else 1


if __name__ == "__main__":
    sys.exit(main())
