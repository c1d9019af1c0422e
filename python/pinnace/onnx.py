"""ONNX Runtime's `InferenceSession`, over Pinnace. Change one import:

    import pinnace.onnx as ort

A missing input raises ValueError, as it does there. Other failures raise `pinnace.Error`.
"""

import logging
import os
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import numpy.typing as npt

from . import _description
from ._context import Context
from ._native import version as __version__
from ._network import load
from ._options import Source, invalid, native_source
from ._records import Error, PortMetadata, Status, TensorInfo
from ._session_options import ExecutionMode, GraphOptimizationLevel, RunOptions, SessionOptions

__all__ = [
    "ExecutionMode",
    "GraphOptimizationLevel",
    "InferenceSession",
    "ModelMetadata",
    "NodeArg",
    "RunOptions",
    "SessionOptions",
    "__version__",
    "get_available_providers",
    "get_device",
    "set_default_logger_severity",
]

Array = npt.NDArray[Any]
CPU = "CPUExecutionProvider"
NO_VERSION = 2**63 - 1
LOG = logging.getLogger("pinnace")


@dataclass(frozen=True)
class NodeArg:
    name: str
    type: str
    shape: list[int | str | None]


@dataclass(frozen=True)
class ModelMetadata:
    producer_name: str
    graph_name: str
    domain: str
    description: str
    graph_description: str
    version: int
    custom_metadata_map: dict[str, str]


def get_available_providers() -> list[str]:
    return [CPU]


def get_device() -> str:
    return "CPU"


def set_default_logger_severity(severity: int) -> None:
    """Sets the level of the logger "pinnace": 0 for everything, up to 4."""
    LOG.setLevel(10 * (severity + 1))


def node_arg(info: TensorInfo, port: PortMetadata) -> NodeArg:
    """Sizes that preparing could not infer are as the file declares them."""
    sizes = port.shape or () if info.shape is None else info.shape
    shape: list[int | str | None] = [None if size < 0 else size for size in sizes]
    if port.shape is not None and len(port.shape) == len(shape):
        for axis, (size, name) in enumerate(zip(port.shape, port.dimension_names, strict=True)):
            if shape[axis] is None:
                shape[axis] = size if size >= 0 else name or None
    element = {"float32": "float", "float64": "double"}.get(info.dtype.name, info.dtype.name)
    return NodeArg(info.name, f"tensor({element})", shape)


def overridden(inputs: Sequence[TensorInfo], sizes: Mapping[str, int]) -> dict[str, list[int]]:
    return {
        each.name: [
            sizes.get(name or "", size)
            for name, size in zip(each.dimension_names, each.shape, strict=True)
        ]
        for each in inputs
        if each.shape and each.dimension_names and not sizes.keys().isdisjoint(each.dimension_names)
    }


class InferenceSession:
    """Takes ONNX Runtime's arguments, and `backends` as `pinnace.load` does. Safe from any thread.

    Providers other than the CPU's are passed over, as they are where they are not available.
    """

    def __init__(
        self,
        path_or_bytes: Source,
        sess_options: SessionOptions | None = None,
        providers: Sequence[str | tuple[str, dict[Any, Any]]] | None = None,
        provider_options: Sequence[dict[Any, Any]] | None = None,
        *,
        backends: str | Sequence[str] | None = None,
        **ignored: object,
    ) -> None:
        options = self._options = sess_options or SessionOptions()
        source = native_source(path_or_bytes)
        folder = options._entries.get("session.model_external_initializers_file_folder_path")
        description = _description.read(source, folder)
        entry = next(iter(description.entries.values()))
        self._about = description.metadata[entry.name]
        self._warn_of(providers or ())
        if options.optimized_model_filepath:
            LOG.warning(
                "%s is not written: Pinnace has no such format", options.optimized_model_filepath
            )
        self._network = load(
            source,
            options.intra_op_num_threads,
            backends,
            shapes=overridden(entry.inputs, options._dimensions),
            data_folder=folder,
            random_seed=int.from_bytes(os.urandom(8)) | 1,
            log=LOG.log,
        )
        self._types = {each.name: each.dtype for each in self._network.inputs}
        self._output_names = [each.name for each in self._network.outputs]
        self._profiled = self._network.context(profile=True) if options.enable_profiling else None
        self._profile_lock = threading.Lock()
        self._idle: list[Context] = []

    @staticmethod
    def _warn_of(providers: Sequence[str | tuple[str, dict[Any, Any]]]) -> None:
        for provider in providers:
            name = provider if isinstance(provider, str) else provider[0]
            if name != CPU:
                LOG.warning("%s is not available; `backends` chooses among Pinnace's own", name)

    def get_inputs(self) -> list[NodeArg]:
        return [node_arg(each, self._about.inputs[each.name]) for each in self._network.inputs]

    def get_outputs(self) -> list[NodeArg]:
        return [node_arg(each, self._about.outputs[each.name]) for each in self._network.outputs]

    def get_overridable_initializers(self) -> list[NodeArg]:
        """There are none: every initialiser is a constant."""
        return []

    def get_modelmeta(self) -> ModelMetadata:
        about = self._about
        return ModelMetadata(
            about.producer,
            about.name,
            about.domain,
            about.description,
            about.graph_description,
            int(about.version) if about.format == "onnx" and about.version else NO_VERSION,
            dict(about.properties),
        )

    def get_session_options(self) -> SessionOptions:
        return self._options

    def get_providers(self) -> list[str]:
        return [CPU]

    def get_provider_options(self) -> dict[str, dict[str, str]]:
        return {CPU: {}}

    def set_providers(
        self,
        providers: Sequence[str | tuple[str, dict[Any, Any]]] | None = None,
        provider_options: Sequence[dict[Any, Any]] | None = None,
    ) -> None:
        self._warn_of(providers or ())

    def run(
        self,
        output_names: Sequence[str] | None,
        input_feed: Mapping[str, Any],
        run_options: RunOptions | None = None,
    ) -> list[Array]:
        """Arrays must have their inputs' types. Lists are converted."""
        missing = [name for name in self._types if name not in input_feed]
        if missing:
            raise ValueError(
                f"Required inputs ({missing}) are missing from input feed ({list(input_feed)})."
            )
        for name in output_names or ():
            if name not in self._output_names:
                raise invalid(f"the model has no output {name!r}; it has {self._output_names}")
        arrays = {
            name: np.asarray(value, self._types.get(name)) if isinstance(value, list) else value
            for name, value in input_feed.items()
        }
        outputs = self._run(arrays, run_options)
        return [outputs[name] for name in output_names or self._output_names]

    def _run(self, arrays: dict[str, Any], options: RunOptions | None) -> dict[str, Array]:
        profiled = self._profiled
        if profiled is not None:
            with self._profile_lock:
                return run_in(profiled, arrays, options)
        try:
            context = self._idle.pop()
        except IndexError:
            context = self._network.context()
        try:
            return run_in(context, arrays, options)
        finally:
            self._idle.append(context)

    def run_async(
        self,
        output_names: Sequence[str] | None,
        input_feed: Mapping[str, Any],
        callback: Callable[[list[Array], Any, str], object],
        user_data: Any,
        run_options: RunOptions | None = None,
    ) -> None:
        """Calls `callback` on another thread, with the outputs, `user_data` and any error."""

        def work() -> None:
            try:
                outputs, failure = self.run(output_names, input_feed, run_options), ""
            except (Error, ValueError) as error:
                outputs, failure = [], str(error)
            callback(outputs, user_data, failure)

        threading.Thread(target=work).start()

    def end_profiling(self) -> str:
        """Writes the last run's steps as a Chrome trace, and returns the file's name."""
        with self._profile_lock:
            context, self._profiled = self._profiled, None
        if context is None:
            return ""
        path = f"{self._options.profile_file_prefix}_{time.strftime('%Y-%m-%d_%H-%M-%S')}.json"
        context.write_trace(path)
        return path


def run_in(
    context: Context, arrays: dict[str, Any], options: RunOptions | None
) -> dict[str, Array]:
    if options is None:
        return context.run(arrays, loop_timeout=float("inf"))
    options._running.add(context)
    try:
        if options.terminate:
            raise Error("Exiting due to terminate flag being set to true.", Status.CANCELLED)
        return context.run(arrays, loop_timeout=float("inf"))
    finally:
        options._running.discard(context)
