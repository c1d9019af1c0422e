from collections.abc import Callable, Generator, Sequence
from typing import Any, Protocol, TypeAlias, TypeVar, final

import numpy.typing as npt
from typing_extensions import Buffer

from . import _network
from ._options import HasFileno
from ._records import Backend, CacheReport, Entry, Error, Plan, PortMetadata, Report, TensorInfo

class _SupportsDLPack(Protocol):
    def __dlpack__(self) -> Any: ...

# NumPy declares the buffer protocol only from Python 3.12, and a dict's values are invariant.
_Arrays: TypeAlias = dict[str, Any] | Sequence[npt.NDArray[Any] | Buffer | _SupportsDLPack]
_Outputs: TypeAlias = dict[str, npt.NDArray[Any]]
_Scheduling: TypeAlias = tuple[bytes, int, int]
_Released: TypeAlias = Callable[[], object] | None
_Ports: TypeAlias = tuple[PortMetadata, ...]
_Texts: TypeAlias = tuple[str, str, str, str, str, str, str, str, str, str, str]
_Metadata: TypeAlias = tuple[
    _Texts, bool, tuple[tuple[str, str], ...], bool, tuple[tuple[_Ports, _Ports], ...]
]
_NetworkT = TypeVar("_NetworkT", bound=Network)
_ContextT = TypeVar("_ContextT", bound=Context)

version: str

def load(
    kind: type[_NetworkT],
    source: str | bytes,
    pool: object,
    backends: bytes | None,
    priority: int,
    deadline: float | None,
    cache_folder: bytes | None,
    cache_token: bytes | str | None,
    memory_limit: int,
    log: Callable[[int, str], object] | None,
    shapes: tuple[tuple[bytes, tuple[int, ...] | None], ...],
    states: tuple[tuple[bytes, bytes, tuple[int, ...] | None], ...],
    data_folder: bytes | None,
    random_seed: int,
    /,
) -> _NetworkT: ...
def describe(
    source: str | bytes, data_folder: bytes | None, /
) -> tuple[list[Entry], _Metadata]: ...
def pool(threads: int, scheduling: _Scheduling, /) -> tuple[object, int]: ...
def queue(threads: int, depth: int, scheduling: _Scheduling, /) -> Queue: ...
def import_memory(
    source: npt.NDArray[Any] | Buffer, read_only: bool, released: _Released, /
) -> Memory: ...
def import_descriptor(
    descriptor: int | HasFileno, offset: int, length: int, read_only: bool, released: _Released, /
) -> Memory: ...

class Network:
    @property
    def inputs(self) -> tuple[TensorInfo, ...]: ...
    @property
    def outputs(self) -> tuple[TensorInfo, ...]: ...
    @property
    def variables(self) -> tuple[TensorInfo, ...]: ...
    @property
    def backends(self) -> tuple[Backend, ...]: ...
    @property
    def cache(self) -> CacheReport: ...
    @property
    def weight_bytes(self) -> int: ...
    @property
    def threads(self) -> int: ...
    def run(
        self,
        inputs: Request | _Arrays,
        outputs: _Arrays | None = None,
        *,
        entry: str | None = None,
        deadline: float | None = None,
        start_deadline: float | None = None,
        timeout: float | None = None,
        timed: bool = False,
        keep_awake: float | None = None,
        loop_timeout: float | None = None,
    ) -> _Outputs: ...
    def close(self) -> None: ...
    def _context(
        self,
        kind: type[_ContextT],
        pool: object,
        profile: bool,
        lock_memory: bool,
        dump_folder: bytes | None,
        dump_tensors: bool,
        flush_denormals: bool,
        /,
    ) -> _ContextT: ...
    def _request(self, entry: str | None, forbid_copies: bool, /) -> Request: ...
    def _entries(self) -> list[Entry]: ...
    def _measure_peak(self, index: int, /) -> float: ...

class Context:
    @property
    def report(self) -> Report: ...
    @property
    def network(self) -> _network.Network: ...
    def run(
        self,
        inputs: Request | _Arrays,
        outputs: _Arrays | None = None,
        *,
        entry: str | None = None,
        deadline: float | None = None,
        start_deadline: float | None = None,
        timeout: float | None = None,
        timed: bool = False,
        keep_awake: float | None = None,
        loop_timeout: float | None = None,
    ) -> _Outputs: ...
    def reset(self) -> None: ...
    def save(self) -> bytes: ...
    def restore(self, saved: Buffer, /) -> None: ...
    def free(self) -> None: ...
    def cancel(self) -> None: ...
    def _plan(
        self, request: Request | None, /
    ) -> tuple[Plan, tuple[tuple[float, float], ...] | None]: ...
    def _allocate(self, request: Request | None, /) -> None: ...
    def _warm_up(self, request: Request | None, /) -> None: ...
    def _supply(self, memory: Memory, /) -> None: ...
    def _write_trace(self, path: bytes, /) -> None: ...

@final
class Request:
    @property
    def outputs(self) -> _Outputs: ...
    @property
    def report(self) -> Report: ...
    def bind_inputs(self, inputs: _Arrays, /) -> None: ...
    def bind_outputs(self, outputs: _Arrays, /) -> None: ...

@final
class Fence:
    @property
    def report(self) -> Report: ...
    def wait(self, timeout: float | None = None) -> bool: ...
    def result(self, timeout: float | None = None) -> _Outputs: ...
    def exception(self, timeout: float | None = None) -> Error | None: ...
    def done(self) -> bool: ...
    def cancel(self) -> None: ...
    def fileno(self) -> int: ...
    def __await__(self) -> Generator[Any, None, _Outputs]: ...

@final
class Memory:
    def describe(self) -> tuple[int, bool, bool]: ...
    def __buffer__(self, flags: int, /) -> memoryview: ...

@final
class Queue:
    def submit(
        self,
        context: Context,
        request: Request,
        priority: int,
        replace: bool,
        fences: tuple[Fence, ...],
        descriptors: bytes,
        callback: Callable[[Fence], object] | None,
        deadline: float | None,
        start_deadline: float | None,
        timeout: float | None,
        timed: bool,
        keep_awake: float | None,
        loop_timeout: float | None,
        /,
    ) -> Fence: ...
    def serve(self) -> None: ...
    def shut(self) -> None: ...
    def close(self, cancel: bool, /) -> None: ...
