"""The benchmark's fairness: outputs are checked, and only one runtime is awake."""

import contextlib
from pathlib import Path

import numpy as np
import pytest

from bench import compare
from bench.models import Case, WrongOutputError, check_outputs, make_case
from bench.worker import Worker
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


def test_ratio_is_the_median_of_paired_rounds():
    times = {"pinnace": [1.0, 10.0, 100.0], "peer": [3.0, 10.0, 200.0]}
    assert compare.format_ratio(times, "peer") == "2.00 (1.50-2.50)"


def test_worker_is_stopped_between_turns_and_not_believed_when_wrong():
    case = make_case(DIGITS, DIGITS.with_name("digit.png"))
    with contextlib.closing(Worker("pinnace")) as worker:
        workers = {"pinnace": worker}
        assert compare.load_and_check(workers, case, 2) == (workers, [])
        assert worker.round(0.001) > 0
        assert "State:\tT" in Path(f"/proc/{worker.process.pid}/status").read_text()

        other = Case(case.path, case.inputs, [case.expected[0] + 1])
        believed, remarks = compare.load_and_check(workers, other, 1)
    assert not believed
    assert "not timed" in remarks[0]


@pytest.mark.usefixtures("corpus")
def test_table_has_a_row_for_each_thread_count(capsys):
    arguments = ["--models", "vww_96_int8", "--peers", "litert", "--rounds", "1", "--round-ms", "1"]
    assert compare.main(arguments) == 0
    lines = capsys.readouterr().out.splitlines()
    rows = [line.split() for line in lines if line.startswith("mlperf_vww_96_int8 ")]
    assert [row[1] for row in rows] == ["1", "2"]
    assert not any("-" in row for row in rows)
