"""The benchmarks are fair: outputs are checked, one runtime is awake, and a miss is reported."""

import re
from pathlib import Path

import numpy as np
import pytest

import pinnace
from bench import execution, scale
from bench.case import Case
from bench.measures import load_and_check
from bench.models import WrongOutputError, check_outputs, make_case
from bench.onnx_models import SERIES_LENGTH, Sweep
from bench.results import Record
from bench.runtimes import load_series
from bench.worker import Worker
from onnx_files import Graph
from scripts.corpus import ROOT

DIGITS = ROOT / "examples" / "demo" / "digits.tflite"
REAL = np.float32([1, 100])
QUANTIZED = np.uint8([0, 200])


@pytest.mark.parametrize(
    ("actual", "expected"),
    [
        (REAL[:0], REAL),
        (REAL.astype(np.float64), REAL),
        (np.float32([np.nan, 100]), REAL),
        (np.float32([3, 100]), REAL),
        (np.zeros_like(QUANTIZED), QUANTIZED),
    ],
)
def test_another_answer_is_wrong_even_for_a_peer(actual, expected):
    with pytest.raises(WrongOutputError):
        check_outputs([actual], [expected], exact=False)


@pytest.mark.parametrize(
    ("actual", "expected"), [(np.float32([1.02, 100]), REAL), (np.uint8([0, 199]), QUANTIZED)]
)
def test_small_difference_marks_a_peer_and_fails_pinnace(actual, expected):
    assert check_outputs([expected], [expected], exact=True) == ""
    assert "off by" in check_outputs([actual], [expected], exact=False)
    with pytest.raises(WrongOutputError):
        check_outputs([actual], [expected], exact=True)


def test_worker_is_stopped_between_turns_and_not_believed_when_wrong():
    case = make_case(DIGITS, DIGITS.with_name("digit.png"))
    record = Record(case.name, 2)
    with Worker("pinnace") as worker:
        workers = {"pinnace": worker}
        assert load_and_check(workers, case, record) == workers
        assert not record.remarks
        assert worker.round(0.001) > 0
        assert "State:\tT" in Path(f"/proc/{worker.process.pid}/status").read_text()

        other = Case(case.path, case.inputs, [case.expected[0] + 1])
        assert not load_and_check(workers, other, record)
    assert "not timed" in record.remarks["pinnace"]


def test_start_counts_the_memory_of_a_run_and_no_other_runtime_is_present(tmp_path):
    graph = Graph()
    graph.output(graph.node("Neg", graph.input("float32", (2**22,))))
    path, values = tmp_path / "negate.onnx", np.ones(2**22, np.float32)
    path.write_bytes(bytes(graph))
    with Worker("pinnace") as worker:
        _, gain = worker.start(Case(path, [values], [-values]), 1)
        assert "litert" not in Path(f"/proc/{worker.process.pid}/maps").read_text()
    assert 0.9 * values.nbytes < gain < 1.5 * values.nbytes


def shares(*counts):
    return {f"stream_{index}": [count] for index, count in enumerate(counts)}


ROUND_TRIP = {"eventfd": [10], "fence": [19], "descriptor": [30]}
OVERLOAD = {"peak": [100], "offered": [200], "served": [91], **shares(24, 25, 25, 25)}
CANCEL = {"latency": [1e5, 2e5, 9e5], "stopped": [1, 1, 1], "whole": [5e6]}
START = {
    f"{way}_{stage}": [time]
    for way, time in [("cold", 9), ("cached", 5), ("token", 4)]
    for stage in ("prepared", "ran")
}
DENORMALS = {
    f"{way}_{values}": [time]
    for way in ("alone", "pool", "queue")
    for values, time in [("normal", 10), ("denormal", 500), ("flushed", 10.5)]
}


@pytest.mark.parametrize(
    ("figure", "good", "change"),
    [
        ("rebound", {"kernel": [20], "trivial": [310], "cpu": [400]}, {"trivial": [330]}),
        ("round-trip", ROUND_TRIP, {"fence": [21]}),
        ("streams", {"streams": [96], "processes": [100]}, {"streams": [94]}),
        ("overload", OVERLOAD, {"served": [89]}),
        ("overload", OVERLOAD, shares(25, 25, 23, 25)),
        ("cancel", CANCEL, {"latency": [1e5, 2e5, 11e5]}),
        ("idle", {"used": [0, 0], "wake_ups": [0, 0], "watched": [1e9, 1e9]}, {"used": [0, 900]}),
        ("memory", {"contexts": [5, 7], "interpreters": [4, 8]}, {"contexts": [3, 9]}),
        ("start", START, {"cached_ran": [10]}),
        ("denormals", DENORMALS, {"pool_flushed": [12]}),
    ],
)
def test_verdict_turns_at_the_target(figure, good, change):
    judge = execution.FIGURES[figure].judge
    assert {row.verdict for row in judge(good)} - {""} == {"met"}
    assert [row.verdict for row in judge(good | change)].count("MISSED") == 1


@pytest.mark.usefixtures("corpus")
def test_every_execution_figure_is_measured(command, capsys):
    assert execution.main([str(command.parent), "--rounds", "2", "--round-ms", "30"]) == 0
    assert len(re.findall(r"  (met|MISSED)  ", capsys.readouterr().out)) == 14


def test_scale_benchmark_times_each_stage_in_both_formats(command, capsys):
    arguments = ["--kinds", "ports", "--nodes", "20", "40", "--rounds", "1"]
    assert scale.main([str(command.parent), *arguments]) == 0
    assert len(re.findall(r"\nports +\w+ +\d0( +[\d.]+ +[\d.]+x){4}", capsys.readouterr().out)) == 4


def test_execution_figure_that_fails_is_reported_and_the_rest_go_on(command, capfd):
    picture = DIGITS.with_name("digit.png")
    arguments = ["--model", str(picture), "--figures", "start", "rebound", "--rounds", "1"]
    assert execution.main([str(command.parent), *arguments]) == 1
    output = capfd.readouterr()
    assert re.search(r"\nstart +FAILED .*\nrebound run", output.out)
    assert "bad model" in output.err


def test_peer_of_a_quantised_model_may_move_one_float_but_not_all():
    expected = [np.linspace(0, 1, 20, dtype=np.float32)]
    moved = [np.concatenate([expected[0][-1:], expected[0][1:]])]
    assert check_outputs(moved, expected, exact=False, is_quantized=True)
    for outputs, exact in ((moved, True), ([np.zeros(20, np.float32)], False)):
        with pytest.raises(WrongOutputError):
            check_outputs(outputs, expected, exact=exact, is_quantized=True)


def test_series_is_planned_at_every_run():
    graph = Graph()
    graph.output(graph.node("Neg", graph.input("float32", ("length",))))
    plans = []
    network = pinnace.load(bytes(graph), log=lambda _, text: plans.append("planned" in text))
    context = network.context()
    sweep = Sweep([[np.ones(1 + length, np.float32)] for length in range(SERIES_LENGTH)])
    loaded = load_series(sweep, lambda inputs: list(context.run(inputs).values()))
    loaded.run()
    loaded.run()
    assert sum(plans) == 2 * len(sweep)
    assert [each.sum() for each in loaded.outputs()] == list(range(-1, -1 - len(sweep), -1))
