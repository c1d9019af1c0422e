"""Runs neural networks from many threads, directly on the caller's memory."""

from . import _native
from ._buffer import Buffer
from ._context import Context
from ._description import describe, metadata
from ._native import Fence, Request
from ._network import Network, load
from ._pool import Pool
from ._queue import Queue
from ._records import (
    Backend,
    CacheReport,
    Entry,
    Error,
    Metadata,
    Node,
    Plan,
    PortMetadata,
    Quantization,
    Report,
    Status,
    Step,
    StepTime,
    TensorInfo,
)

__all__ = [
    "Backend",
    "Buffer",
    "CacheReport",
    "Context",
    "Entry",
    "Error",
    "Fence",
    "Metadata",
    "Network",
    "Node",
    "Plan",
    "Pool",
    "PortMetadata",
    "Quantization",
    "Queue",
    "Report",
    "Request",
    "Status",
    "Step",
    "StepTime",
    "TensorInfo",
    "describe",
    "load",
    "metadata",
]
__version__ = _native.version
