"""ONNX's standard backend interface. It needs the `onnx` package.

As that interface has it, bfloat16 and the integers narrower than a byte are arrays of `ml_dtypes`.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import numpy.typing as npt
import onnx
from onnx.backend import base

from ._network import Network, load

Array = npt.NDArray[Any]

__all__ = ["Backend", "is_compatible", "prepare", "run_model", "run_node", "supports_device"]


def as_stored(values: npt.ArrayLike, stored: np.dtype[Any]) -> Array:
    """Pinnace takes a bfloat16 as its bits, and a narrow integer as a whole byte."""
    array = np.asarray(values)
    if array.dtype.name == "bfloat16":
        return array.view(np.uint16)
    return array.astype(stored) if array.dtype.name.endswith(("int4", "int2")) else array


def as_declared(array: Array, element_type: int) -> Array:
    if element_type == onnx.TensorProto.UNDEFINED:
        return array
    declared = onnx.helper.tensor_dtype_to_np_dtype(element_type)
    if declared.name == "bfloat16":
        return array.view(declared)
    return array.astype(declared) if declared.name.endswith(("int4", "int2")) else array


class Prepared(base.BackendRep):
    """A model that is ready to run, from any thread."""

    def __init__(self, network: Network, graph: onnx.GraphProto) -> None:
        self.network = network
        self._output_types = [each.type.tensor_type.elem_type for each in graph.output]
        self._outputs = base.namedtupledict("Outputs", [each.name for each in network.outputs])

    def run(self, inputs: Any, **options: Any) -> tuple[Any, ...]:
        """Takes one array, a list or a dict, and the options of `Network.run`."""
        types = {each.name: each.dtype for each in self.network.inputs}
        arrays: Any
        if isinstance(inputs, Mapping):
            arrays = {
                name: as_stored(values, types[name]) if name in types else values
                for name, values in inputs.items()
            }
        else:
            arrays = [inputs] if isinstance(inputs, np.ndarray) else list(inputs)
            arrays[: len(types)] = map(as_stored, arrays, types.values())
        results = self.network.run(arrays, **options).values()
        return self._outputs(*map(as_declared, results, self._output_types))


class Backend(base.Backend):
    """The options of `prepare` are those of `pinnace.load`."""

    @classmethod
    def supports_device(cls, device: str) -> bool:
        return device.partition(":")[0] == "CPU"

    @classmethod
    def prepare(cls, model: onnx.ModelProto, device: str = "CPU", **options: Any) -> Prepared:
        if not cls.supports_device(device):
            raise ValueError(f"the device must be CPU, not {device!r}; see the option `backends`")
        return Prepared(load(model.SerializeToString(), **options), model.graph)

    @classmethod
    def run_node(
        cls,
        node: onnx.NodeProto,
        inputs: Any,
        device: str = "CPU",
        outputs_info: Sequence[tuple[np.dtype[Any], tuple[int, ...]]] | None = None,
        **options: Any,
    ) -> tuple[Any, ...]:
        """`inputs` has an array for each input that is not left out."""
        arrays = dict(zip(filter(None, node.input), map(np.asarray, inputs), strict=True))
        declared = [
            onnx.helper.make_tensor_value_info(
                name, onnx.helper.np_dtype_to_tensor_dtype(array.dtype), array.shape
            )
            for name, array in arrays.items()
        ]
        outputs = [onnx.helper.make_empty_tensor_value_info(name) for name in node.output if name]
        opset = options.pop("opset_version", onnx.defs.onnx_opset_version())
        model = onnx.helper.make_model(
            onnx.helper.make_graph([node], "node", declared, outputs),
            opset_imports=[onnx.helper.make_opsetid("", opset)],
        )
        model = onnx.shape_inference.infer_shapes(model)
        return cls.prepare(model, device, **options).run(arrays)


is_compatible = Backend.is_compatible
prepare = Backend.prepare
run_model = Backend.run_model
run_node = Backend.run_node
supports_device = Backend.supports_device
