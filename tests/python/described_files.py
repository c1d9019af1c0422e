"""Adds metadata and a zip to a TFLite file, as TensorFlow's tools do."""

import io
import zipfile

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema


def pack(builder, value):
    """A dict is a table, by field number. An int is a byte; other scalars are NumPy's."""
    if isinstance(value, str | bytes):
        return builder.CreateString(value)
    if isinstance(value, np.ndarray):
        return builder.CreateNumpyVector(value)
    if isinstance(value, list):
        items = [pack(builder, item) for item in value]
        builder.StartVector(4, len(items), 4)
        for item in reversed(items):
            builder.PrependUOffsetTRelative(item)
        return builder.EndVector()
    scalars = {field: item for field, item in value.items() if isinstance(item, int | np.uint32)}
    children = {field: pack(builder, item) for field, item in value.items() if field not in scalars}
    builder.StartObject(max(value, default=0) + 1)
    for field, item in scalars.items():
        prepend = builder.PrependUint8Slot if isinstance(item, int) else builder.PrependUint32Slot
        prepend(field, item, 0)
    for field, child in children.items():
        builder.PrependUOffsetTRelativeSlot(field, child, 0)
    return builder.EndObject()


def port(title="", mean=None, deviation=None, sample_rate=None, labels=None):
    table = {0: title}
    if mean is not None:
        table[4] = [{0: 1, 1: {0: np.float32(mean), 1: np.float32(deviation)}}]
    if sample_rate:
        table[3] = {0: 4, 1: {0: np.uint32(sample_rate)}}
    if labels:
        table[6] = [{0: "readme.txt", 2: 1}, {0: labels, 2: 2}, {0: "translated.txt", 2: 2}]
    return table


def metadata_bytes(inputs, outputs, name="toy"):
    builder = flatbuffers.Builder()
    graph = {1: "its graph", 2: inputs, 3: outputs}
    root = {0: name, 1: "for tests", 2: "v1", 3: [graph], 4: "nobody", 5: "MIT"}
    builder.Finish(pack(builder, root), b"M001")
    return bytes(builder.Output())


def add_buffer(file, name, content):
    entry = schema.MetadataT(name=name, buffer=len(file.model.buffers))
    file.model.metadata = [*(file.model.metadata or []), entry]
    file.model.buffers.append(schema.BufferT(data=np.frombuffer(content, np.uint8)))


def with_zip(content, files, compression=zipfile.ZIP_STORED, concatenated=False):
    """A zip that is merely concatenated counts its offsets from its own start."""
    stream = io.BytesIO(b"" if concatenated else content)
    with zipfile.ZipFile(stream, "a", compression) as archive:
        archive.comment = b"a comment"
        for name, data in files.items():
            archive.writestr(name, data)
    return (content if concatenated else b"") + stream.getvalue()
