"""Runs neural networks from many threads, directly on the caller's memory."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING

from . import _native
from ._native import Context, Network
from ._records import Backend, Error, Node, Plan, Quantization, Report, Status, Step, TensorInfo

if TYPE_CHECKING:
    from typing_extensions import Buffer

__all__ = [
    "Backend",
    "Context",
    "Error",
    "Network",
    "Node",
    "Plan",
    "Quantization",
    "Report",
    "Status",
    "Step",
    "TensorInfo",
    "load",
]
__version__ = _native.version


def load(
    path_or_bytes: "str | os.PathLike[str] | Buffer",
    threads: int = 1,
    backends: str | Sequence[str] | None = None,
) -> Network:
    """Loads a model from a file or from its bytes, and prepares it to run.

    `threads` work together on each run; 0 means as many as the process may use. A node goes to the
    first of `backends` that claims it; the default is ["cpu", "reference"].
    """
    if isinstance(path_or_bytes, os.PathLike):
        path_or_bytes = os.fsdecode(path_or_bytes)
    if backends is not None and not isinstance(backends, str):
        backends = ",".join(backends)
    return _native.load(path_or_bytes, threads, backends)
