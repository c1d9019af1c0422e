from collections.abc import Sequence
from typing import Any, TypeAlias, final

import numpy.typing as npt
from typing_extensions import Buffer

from ._records import Backend, Node, Plan, Report, TensorInfo

# NumPy declares the buffer protocol only from Python 3.12, and a dict's values are invariant.
_Arrays: TypeAlias = dict[str, Any] | Sequence[npt.NDArray[Any] | Buffer]

version: str

def load(source: str | Buffer, threads: int, backends: str | None, /) -> Network: ...

@final
class Network:
    @property
    def inputs(self) -> tuple[TensorInfo, ...]: ...
    @property
    def outputs(self) -> tuple[TensorInfo, ...]: ...
    @property
    def nodes(self) -> tuple[Node, ...]: ...
    @property
    def backends(self) -> tuple[Backend, ...]: ...
    @property
    def weight_bytes(self) -> int: ...
    @property
    def threads(self) -> int: ...
    def run(self, inputs: _Arrays) -> dict[str, npt.NDArray[Any]]: ...
    def context(self) -> Context: ...

@final
class Context:
    @property
    def report(self) -> Report: ...
    @property
    def plan(self) -> Plan: ...
    def run(
        self, inputs: _Arrays, outputs: _Arrays | None = None
    ) -> dict[str, npt.NDArray[Any]]: ...
