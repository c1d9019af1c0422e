"""LiteRT's `Interpreter`, over Pinnace. Change one import:

    from pinnace.tflite import Interpreter

It has the tensors that are inputs and outputs, not those between the nodes. As in LiteRT, a wrong
argument raises ValueError, a failure to prepare or run raises RuntimeError, and an interpreter
takes one call at a time.
"""

import enum
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt

from . import _description
from ._context import Context
from ._network import load
from ._options import FilePath
from ._pool import Pool
from ._records import Error
from ._signature import Array, Shape, Signature, Tensor

__all__ = ["Interpreter", "OpResolverType", "SignatureRunner", "load_delegate"]


class OpResolverType(enum.Enum):
    """BUILTIN_REF chooses the backend `reference`. The others all mean the default."""

    AUTO = 0
    BUILTIN = 1
    BUILTIN_REF = 2
    BUILTIN_WITHOUT_DEFAULT_DELEGATES = 3


def load_delegate(library: str, options: dict[str, str] | None = None) -> None:
    """Raises ValueError, as LiteRT does for a delegate that cannot be loaded."""
    raise ValueError(
        f"Failed to load delegate from {library}: Pinnace has backends instead, as in "
        "Interpreter(..., backends='opencl,cpu,reference')"
    )


@contextmanager
def raising(kind: type[Exception], prefix: str = "") -> Iterator[None]:
    try:
        yield
    except Error as error:
        raise kind(f"{prefix}{error}") from error


def accepts(declared: Shape | None, shape: Shape) -> bool:
    return declared is None or (
        len(declared) == len(shape)
        and all(a in (-1, b) for a, b in zip(declared, shape, strict=True))
    )


def widened(declared: Shape | None, other: Shape | None) -> Shape | None:
    """The closest shape that accepts both."""
    if declared is None or other is None or len(declared) != len(other):
        return None
    return tuple(a if a == b else -1 for a, b in zip(declared, other, strict=True))


class Interpreter:
    """Takes LiteRT's arguments, and `backends` as `pinnace.load` does.

    Its other experimental options only tune LiteRT's own delegates, and are ignored.
    """

    def __init__(
        self,
        model_path: FilePath | None = None,
        model_content: bytes | None = None,
        experimental_delegates: Sequence[object] | None = None,
        num_threads: int | None = None,
        experimental_op_resolver_type: OpResolverType = OpResolverType.AUTO,
        experimental_preserve_all_tensors: bool = False,
        *,
        backends: str | Sequence[str] | None = None,
        **experimental: object,
    ) -> None:
        for name in experimental:
            if not name.startswith("experimental_"):
                raise TypeError(f"Interpreter() got an unexpected keyword argument {name!r}")
        if bool(model_path) == bool(model_content):
            raise ValueError("Exactly one of `model_path` and `model_content` must be given.")
        if experimental_delegates:
            raise ValueError("Pinnace has no delegates. Choose `backends` instead.")
        if experimental_preserve_all_tensors:
            raise ValueError(
                "Pinnace keeps no inner tensors. A context's `dump_tensors` saves them."
            )
        if num_threads is not None and (not isinstance(num_threads, int) or num_threads < 1):
            raise ValueError("num_threads should be an int, and >= 1")
        # Resizing prepares the model anew, by when its file may have gone.
        try:
            self._content = (
                Path(model_path).read_bytes() if model_path else bytes(model_content or b"")
            )
        except OSError as error:
            raise ValueError(f"Could not open '{error.filename}': {error.strerror}") from error
        with raising(ValueError, f"{os.fsdecode(model_path)}: " if model_path else ""):
            description = _description.read(self._content)
        self._signatures = {name: Signature(description, name) for name in description.entries}
        self._main = next(iter(self._signatures.values()))
        self._has_signatures = description.names_entries
        is_reference = experimental_op_resolver_type.name == "BUILTIN_REF"
        self._backends = backends or ("reference" if is_reference else None)
        self._pool = Pool(num_threads) if num_threads and num_threads > 1 else None
        self._resized: dict[str, Shape | None] = {}
        self._prepared: dict[str, Shape | None] = {}  # What that was when `_context` was made.
        self._context: Context | None = None

    def _resize(self, name: str, tensor: Tensor, shape: Shape) -> None:
        """An input that is resized once gets a fixed shape, which is the fastest. If it is resized
        again, or is one of several of its name, the dimensions that differ are left open."""
        if min(shape, default=0) < 0:
            raise ValueError(f"A dimension cannot be negative, as in {list(shape)}")
        tensor.shape = shape
        if accepts(self._resized.get(name, tensor.info.shape), shape):
            return
        wanted = widened(self._resized.get(name, shape), shape)
        for signature in self._signatures.values():
            other = signature.inputs.get(name, tensor)
            wanted = widened(wanted, other.shape)
        self._resized[name] = wanted

    def _allocate(self, signature: Signature) -> Context:
        with raising(RuntimeError):
            if self._context is None or self._prepared != self._resized:
                self._context, self._prepared = self._prepare(), dict(self._resized)
            if signature.context is not self._context:
                signature.allocate(self._context)
        return self._context

    def _prepare(self) -> Context:
        network = load(
            self._content, backends=self._backends, shapes=self._resized, pool=self._pool
        )
        context = network.context()
        if self._context is not None:
            with suppress(Error):  # Variables whose shapes have changed start afresh.
                context.restore(self._context.save())
        return context

    def _tensor(self, index: int, subgraph_index: int = 0) -> Tensor:
        for tensor in (*self._main.inputs.values(), *self._main.outputs.values()):
            if tensor.port.origin_index == index and subgraph_index == 0:
                return tensor
        raise ValueError(
            f"Tensor {index} is not an input or an output, and Pinnace keeps no others"
        )

    def allocate_tensors(self) -> None:
        self._allocate(self._main)

    def get_input_details(self) -> list[dict[str, Any]]:
        return [tensor.details() for tensor in self._main.inputs.values()]

    def get_output_details(self) -> list[dict[str, Any]]:
        return [tensor.details() for tensor in self._main.outputs.values()]

    def get_tensor_details(self, subgraph_index: int = 0) -> list[dict[str, Any]]:
        """Of the inputs and the outputs only."""
        indexes = {each["index"] for each in self.get_input_details() + self.get_output_details()}
        return [self._tensor(index, subgraph_index).details() for index in sorted(indexes)]

    def resize_tensor_input(
        self, input_index: int, tensor_size: Sequence[int], strict: bool = False
    ) -> None:
        shape = tuple(int(size) for size in tensor_size)
        for name, tensor in self._main.inputs.items():
            if tensor.port.origin_index != input_index:
                continue
            if strict and not accepts(tensor.port.shape, shape):
                raise RuntimeError(
                    f"Cannot resize {tensor.port.shape} to {shape}: strict=True only allows "
                    "changing the dimensions that are -1"
                )
            if shape != tensor.shape:
                self._resize(name, tensor, shape)
                tensor.array = self._main.context = None
            return
        raise ValueError(f"Tensor {input_index} is not an input")

    def set_tensor(self, tensor_index: int, value: npt.ArrayLike) -> None:
        self._tensor(tensor_index).set(value)

    def get_tensor(self, tensor_index: int, subgraph_index: int = 0) -> Array:
        return self._tensor(tensor_index, subgraph_index).allocated().copy()

    def tensor(self, tensor_index: int) -> Callable[[], Array]:
        """Gives a function that gives the tensor itself. Unlike LiteRT's, it is safe to keep."""
        return lambda: self._tensor(tensor_index).allocated().view()

    def invoke(self) -> None:
        if self._main.context is None:
            raise RuntimeError("Invoke called on model that is not ready. Call allocate_tensors().")
        # Another signature may have had the model prepared anew.
        is_current = self._main.context is self._context
        context = self._main.context if is_current else self._allocate(self._main)
        try:
            self._main.invoke(context)
        except Error as error:
            raise RuntimeError(str(error)) from error

    def reset_all_variables(self) -> None:
        if self._context is not None:
            self._context.reset()

    def get_signature_list(self) -> dict[str, dict[str, list[str]]]:
        return {
            name: {"inputs": sorted(each.inputs), "outputs": sorted(each.outputs)}
            for name, each in sorted(self._signatures.items())
            if self._has_signatures
        }

    def get_signature_runner(self, signature_key: str | None = None) -> "SignatureRunner":
        keys = list(self.get_signature_list())
        if signature_key is None and len(keys) != 1:
            raise ValueError(f"The model has {len(keys)} signatures, so a key is needed: {keys}")
        key = keys[0] if signature_key is None else signature_key
        if key not in keys:
            raise ValueError(f"Invalid signature_key {key!r}. The model has {keys}")
        return SignatureRunner(self, key)


class SignatureRunner:
    """Runs one signature on arrays of any shapes, which are given by name."""

    def __init__(self, interpreter: Interpreter, signature_key: str) -> None:
        self._interpreter, self._signature = interpreter, interpreter._signatures[signature_key]

    def __call__(self, /, **inputs: npt.ArrayLike) -> dict[str, Array]:
        interpreter, signature = self._interpreter, self._signature
        if inputs.keys() != signature.inputs.keys():
            raise ValueError(
                f"Invalid inputs {sorted(inputs)}: the signature takes {sorted(signature.inputs)}"
            )
        arrays = {name: np.asarray(value) for name, value in inputs.items()}
        for name, tensor in signature.inputs.items():
            if arrays[name].shape != tensor.shape:
                interpreter._resize(name, tensor, arrays[name].shape)
                signature.context = None
        context = interpreter._allocate(signature)
        for name, tensor in signature.inputs.items():
            tensor.set(arrays[name])
        with raising(RuntimeError):
            signature.invoke(context)
        return {name: each.allocated().copy() for name, each in sorted(signature.outputs.items())}

    def get_input_details(self) -> dict[str, dict[str, Any]]:
        return {name: each.details() for name, each in sorted(self._signature.inputs.items())}

    def get_output_details(self) -> dict[str, dict[str, Any]]:
        return {name: each.details() for name, each in sorted(self._signature.outputs.items())}
