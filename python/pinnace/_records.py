"""The plain values that the extension returns and raises. It passes their fields by position."""

import enum
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypeAlias, get_args

import numpy as np


class Status(enum.IntEnum):
    """The kind of a failure. The values are those of `pnn_status` in pinnace.h."""

    INVALID_ARGUMENT = 1
    BAD_MODEL = 2
    UNSUPPORTED = 3
    OUT_OF_MEMORY = 4
    LIMIT_EXCEEDED = 5
    SYSTEM_ERROR = 6
    BUSY = 7
    OUTPUT_TOO_SMALL = 8
    COPY_FORBIDDEN = 9
    BACKEND_FAILED = 10
    CANCELLED = 11
    DEADLINE_MISSED = 12
    START_MISSED = 13
    TIMED_OUT = 14
    SUPERSEDED = 15
    QUEUE_FULL = 16
    WAIT_FAILED = 17
    PENDING = 18
    LOOP_TIMED_OUT = 19
    BAD_VALUE = 20
    INPUT_NEEDED = 21


class Error(Exception):
    """A failure in Pinnace. The network and the context stay usable."""

    __module__ = "pinnace"

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message, status)
        self.status = Status(status)

    def __str__(self) -> str:
        return str(self.args[0])


@dataclass(frozen=True)
class Quantization:
    """real = scale * (stored - zero_point), with one pair for each index along `axis`.

    Where `axis` is None, one pair serves the whole tensor.
    """

    scales: tuple[float, ...]
    zero_points: tuple[int, ...]
    axis: int | None


@dataclass(frozen=True)
class TensorInfo:
    """An input or an output."""

    name: str
    dtype: np.dtype[np.generic]
    shape: tuple[int, ...] | None
    """-1 for a dimension that depends on the inputs; None if even the rank does."""
    quantization: Quantization | None
    default_shape: tuple[int, ...] | None
    """For an input, `shape` with its open dimensions as the model suggests them."""
    dimension_names: tuple[str | None, ...] | None = None
    """For an input, such as ("batch", None). None if the model names no dimension of it."""


@dataclass(frozen=True)
class Node:
    """An operator in the graph, with its name and position in the model's file."""

    name: str
    origin: str
    origin_index: int
    backend: str | None
    """None if nothing has to run for it, as for a reshape."""


@dataclass(frozen=True)
class Entry:
    """An entry point, which TFLite calls a signature."""

    name: str
    inputs: tuple[TensorInfo, ...]
    outputs: tuple[TensorInfo, ...]
    nodes: tuple[Node, ...]


@dataclass(frozen=True)
class PortMetadata:
    """What a model's file says of one input or output. What it does not say is empty, or 0."""

    origin: str
    """The tensor's own name, which a TFLite signature hides."""
    origin_index: int
    saved_shape: tuple[int, ...] | None
    shape: tuple[int, ...] | None
    """As the file declares it, with -1 where it may vary. For an output it may be wrong."""
    dimension_names: tuple[str, ...]
    title: str
    description: str
    mean: tuple[float, ...]
    """The model wants (value - mean) / deviation, where a pixel's value is from 0 to 255."""
    deviation: tuple[float, ...]
    sample_rate: int
    label_file: str
    labels: tuple[str, ...] = ()
    """That file's lines."""


@dataclass(frozen=True)
class Metadata:
    """What a model's file says of it. What it does not say is empty."""

    format: str
    name: str
    description: str
    graph_description: str
    version: str
    author: str
    license: str
    domain: str
    producer: str
    producer_version: str
    fault: str
    """What could not be read. Damaged metadata does not keep a model from running."""
    properties: dict[str, str]
    """ONNX's metadata_props, or those of TFLite's metadata buffers that hold text."""
    files: dict[str, bytes]
    """Those in the zip that is appended to a TFLite model."""
    inputs: dict[str, PortMetadata]
    outputs: dict[str, PortMetadata]


CacheResult: TypeAlias = Literal["unused", "hit", "absent", "invalid"]


@dataclass(frozen=True)
class CacheReport:
    """What loading did with the cache. "absent" and "invalid" are misses."""

    result: CacheResult
    saved: bool
    """After a miss, whether the file could be written. The log says why not."""
    path: Path | None


def cache_report(result: int, saved: int, path: bytes | None) -> CacheReport:
    decoded = None if path is None else Path(os.fsdecode(path))
    return CacheReport(get_args(CacheResult)[result], bool(saved), decoded)


@dataclass(frozen=True)
class Backend:
    """A backend and what it runs on, such as "cpu" and "avx2"."""

    name: str
    device: str


@dataclass(frozen=True)
class Step:
    """One kernel of a plan, and the nodes that it computes."""

    name: str
    backend: str | None
    """None for the runtime's own steps, such as "copy"."""
    nodes: tuple[Node, ...]
    shape: tuple[int, ...]
    """Of its first output."""
    multiply_adds: int


@dataclass(frozen=True)
class Plan:
    """The steps that run the model at one set of input shapes."""

    arena_bytes: int
    """Working memory: intermediate tensors, and every thread's scratch."""
    bytes_copied: int
    """By its "copy" steps, on every run."""
    steps: tuple[Step, ...]
    not_real_time: Step | None
    """The first step that may allocate, lock or make a system call."""
    shapes_vary: bool
    """Whether other values in the inputs or the state may give the outputs other shapes."""


@dataclass(frozen=True)
class StepTime:
    """When a step started, on the clock of `time.monotonic`, and the seconds that it took."""

    step: Step
    start: float
    duration: float


@dataclass(frozen=True)
class Report:
    """What a run did. Times are in seconds, and are 0 unless the run was `timed`."""

    bytes_copied: int
    """Of inputs and outputs that could not be used in place."""
    bytes_transferred: int
    """Of other tensors, to and from backends' own memory."""
    output_shapes: dict[str, tuple[int, ...] | None]
    """Set by any run that gets as far as planning, even if its outputs do not fit."""
    device_time: float
    """In the backends' steps."""
    run_time: float
    """From start to end, less any time that it yielded to other runs."""
    since_fences: float
    """To the end, from when it had nothing left to wait on."""
    since_submit: float
