"""Adds to build-seeds/ what harvest.py does not get from the tests.

PYTHONPATH=tests/python python -m tests.fuzz.seeds
"""

import io
import zipfile
from pathlib import Path

import numpy as np
import onnx
from ai_edge_litert import schema_py_generated as schema

from cases import make_case
from flat_builder import Builder
from scripts.onnx_node_tests import as_array, load_cases
from tests.fuzz import nnapi_seeds
from tests.fuzz.harvest import LONGEST, keep

HERE = Path(__file__).parent


def pack(builder, value):
    """A dictionary is a table by the numbers of its fields, in which an integer is a byte."""
    if isinstance(value, str):
        return builder.CreateString(value)
    if isinstance(value, np.ndarray):
        return builder.CreateNumpyVector(value)
    if isinstance(value, list):
        places = [pack(builder, item) for item in value]
        builder.StartVector(4, len(places), 4)
        for place in reversed(places):
            builder.PrependUOffsetTRelative(place)
        return builder.EndVector()
    places = {slot: pack(builder, item) for slot, item in value.items() if type(item) is not int}
    builder.StartObject(max(value) + 1)
    for slot, item in value.items():
        if slot in places:
            builder.PrependUOffsetTRelativeSlot(slot, places[slot], 0)
        else:
            builder.PrependUint32Slot(slot, item, 0)
    return builder.EndObject()


def tflite_with_metadata():
    normalization = {0: 1, 1: {0: np.float32([127.5]), 1: np.float32([1, 2, 3])}}
    port = {0: "image", 1: "text", 3: {0: 4, 1: {0: 16000}}, 4: [normalization]}
    port[6] = [{0: "labels.txt", 2: 2}]
    about = {0: "name", 1: "text", 2: "1", 3: [{1: "text", 2: [port], 3: [port]}], 4: "a", 5: "b"}
    builder, file = Builder(), make_case("ABS", "float32", 0)
    entries = {"TFLITE_METADATA": builder.finish(pack(builder, about), b"M001"), "key": b"text\0"}
    file.model.metadata = []
    for name, content in entries.items():
        file.model.metadata.append(schema.MetadataT(name, len(file.model.buffers)))
        file.model.buffers.append(schema.BufferT(np.frombuffer(content, np.uint8)))
    content = io.BytesIO(bytes(file))
    with zipfile.ZipFile(content, "a") as archive:
        archive.writestr(zipfile.ZipInfo("labels.txt"), "one\ntwo\n")
    return content.getvalue()


def onnx_node_tests():
    """Their axes and sizes are inputs, which become constants here, to be mutated."""
    for case in load_cases():
        if "_expanded" in case.name or case.model.ByteSize() > LONGEST:
            continue
        graph = case.model.graph
        for port, values in list(zip(graph.input, case.runs[0][0], strict=False))[1:]:
            if port.type.HasField("tensor_type") and as_array(values).size <= 16:
                graph.initializer.append(onnx.numpy_helper.from_array(as_array(values), port.name))
                graph.input.remove(port)
        yield case.model.SerializeToString()


def arrays():
    for dtype in ("<f4", ">f8", "<f2", "i1", ">u2", "<i8", "?", ">c8"):
        for version, shape in enumerate(((), (0, 3), (2, 3, 2)), 1):
            content = io.BytesIO()
            np.lib.format.write_array(content, np.ones(shape, dtype, order="F"), (version, 0))
            yield content.getvalue()


def main():
    keep("tflite", tflite_with_metadata())
    for content in onnx_node_tests():
        keep("onnx", content)
    for content in arrays():
        keep("npy", content)
    for text in nnapi_seeds.scripts():
        keep("nnapi", text.encode())
    for path in HERE.glob("*.graphs"):
        for text in path.read_text().split("\n\n"):
            keep("graph", text.encode())


if __name__ == "__main__":
    main()
