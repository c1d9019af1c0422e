"""Adds to build-seeds/ what harvest.py does not get from the tests.

PYTHONPATH=tests/python python -m tests.fuzz.seeds
"""

import io
import zipfile
from pathlib import Path

import numpy as np
import onnx

from cases import make_case
from described_files import add_buffer, metadata_bytes, port, with_zip
from scripts.onnx_node_tests import as_array, load_cases
from tests.fuzz import nnapi_seeds
from tests.fuzz.harvest import LONGEST, keep

HERE = Path(__file__).parent


def tflite_with_metadata():
    file, described = make_case("ABS", "float32", 0), port("x", [127], [1, 2], 16000, "labels.txt")
    add_buffer(file, "TFLITE_METADATA", metadata_bytes([described], [described]))
    add_buffer(file, "min_runtime_version", b"1.5.0\0")
    return with_zip(bytes(file), {zipfile.ZipInfo("labels.txt"): "one\ntwo\n"})


def onnx_node_tests():
    """Their axes and sizes are inputs, which become constants here, to be mutated."""
    for case in load_cases():
        if "_expanded" in case.name or case.model.ByteSize() > LONGEST:
            continue
        graph = case.model.graph
        for given, values in list(zip(graph.input, case.runs[0][0], strict=False))[1:]:
            if given.type.HasField("tensor_type") and as_array(values).size <= 16:
                graph.initializer.append(onnx.numpy_helper.from_array(as_array(values), given.name))
                graph.input.remove(given)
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
