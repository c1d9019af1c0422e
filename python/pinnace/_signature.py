"""The tensors behind `pinnace.tflite.Interpreter`."""

from typing import Any

import numpy as np
import numpy.typing as npt

from . import _description
from ._context import Context
from ._records import PortMetadata, TensorInfo

Array = npt.NDArray[Any]
Shape = tuple[int, ...]


class Tensor:
    """An input or an output, and the array that holds it once it is allocated."""

    def __init__(self, info: TensorInfo, port: PortMetadata) -> None:
        self.info, self.port = info, port
        self.shape = port.saved_shape or ()
        self.array: Array | None = None

    def allocate(self) -> Array:
        if self.array is None or self.array.shape != self.shape:
            self.array = np.zeros(self.shape, self.info.dtype)
        return self.array

    def allocated(self) -> Array:
        if self.array is None:
            raise ValueError("Tensor is unallocated. Try calling allocate_tensors() first")
        return self.array

    def set(self, value: npt.ArrayLike) -> None:
        value, array, where = np.asarray(value), self.allocated(), f"input {self.port.origin_index}"
        if value.dtype.newbyteorder("=") != array.dtype:
            raise ValueError(
                f"Cannot set tensor: Got value of type {value.dtype.name.upper()} but expected "
                f"type {array.dtype.name.upper()} for {where}, name: {self.port.origin}"
            )
        if value.shape != array.shape:
            raise ValueError(
                f"Cannot set tensor: Dimension mismatch. Got {value.shape} but expected "
                f"{array.shape} for {where}."
            )
        array[...] = value

    def details(self) -> dict[str, Any]:
        quantization, signature = self.info.quantization, self.port.shape
        scales = quantization.scales if quantization else ()
        zero_points = quantization.zero_points if quantization else ()
        return {
            "name": self.port.origin,
            "index": self.port.origin_index,
            "shape": np.array(self.shape, np.int32),
            "shape_signature": np.array(
                signature if signature and -1 in signature else self.shape, np.int32
            ),
            "dtype": self.info.dtype.type,
            "quantization": (scales[0], zero_points[0]) if len(scales) == 1 else (0.0, 0),
            "quantization_parameters": {
                "scales": np.array(scales, np.float32),
                "zero_points": np.array(zero_points, np.int32),
                "quantized_dimension": (quantization.axis or 0) if quantization else 0,
                "block_size": 0,
            },
            "sparsity_parameters": {},
        }


class Signature:
    """One entry point's tensors, and the request that is bound to them."""

    def __init__(self, description: _description.Description, name: str) -> None:
        entry, about = description.entries[name], description.metadata[name]
        self.name = name
        self.inputs = {each.name: Tensor(each, about.inputs[each.name]) for each in entry.inputs}
        self.outputs = {each.name: Tensor(each, about.outputs[each.name]) for each in entry.outputs}
        self.context: Context | None = None  # That it is allocated in.

    def allocate(self, context: Context) -> None:
        arrays = {name: tensor.allocate() for name, tensor in self.inputs.items()}
        self.request = context.network.request(arrays, entry=self.name)
        varies = context.plan_for(self.request).shapes_vary
        declared = context.network.entries[self.name].outputs
        fixed = {}
        for info, (name, shape) in zip(
            declared, self.request.report.output_shapes.items(), strict=True
        ):
            tensor = self.outputs[name]
            if shape is not None and -1 not in shape:
                tensor.shape = shape
            array = tensor.allocate()
            if not varies or (info.shape is not None and -1 not in info.shape):
                fixed[name] = array
        self.request.bind_outputs(fixed)
        self.context = context

    def invoke(self, context: Context) -> None:
        for name, array in context.run(self.request, loop_timeout=float("inf")).items():
            self.outputs[name].array, self.outputs[name].shape = array, array.shape
