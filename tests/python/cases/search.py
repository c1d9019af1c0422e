"""Operators that find, sort and choose."""

import numpy as np
from flatbuffers import flexbuffers

from agreement import assert_agree, random_values
from tflite_files import options

DETECTION = "TFLite_Detection_PostProcess"


def repetitive(case, shape):
    """A function that gives values, among which there are often ties and zeros."""

    def draw():
        values = random_values(case.rng, case.dtype, shape)
        few = np.append(values.ravel()[:3], np.zeros(1, case.dtype))
        return np.where(
            case.rng.random(shape) < case.pick(0, 0.5, 1), case.rng.choice(few, shape), values
        )

    return draw


def varying(case, dtype, shape, draw, quantization=None):
    tensor = case.input(dtype, shape, quantization)
    case.inputs[tensor] = draw
    return tensor


def either(case, values, quantization=None):
    """A constant, or an input that always has these values."""
    if case.flag():
        return case.constant(values, quantization)
    return varying(case, values.dtype, values.shape, lambda: values, quantization)


def finish(case, inputs, outputs, table=None):
    case.node(case.operator, inputs, outputs, table)
    case.output(*outputs)


def top_k(case):
    shape, quantization = case.shape(), case.quantization()
    if case.flag():
        shape = [case.between(1, 3), case.between(30, 1100)]
    k = case.pick(1, min(5, shape[-1]), shape[-1], case.between(1, shape[-1]))
    source = varying(case, case.dtype, shape, repetitive(case, shape), quantization)
    count = either(case, np.array(case.pick(k, [k]), case.pick("int32", "int32", "int16")))
    values = case.tensor(case.dtype, (), quantization)
    finish(case, [source, count], [values, case.tensor(case.pick("int32", "int32", "int16"))])


def where(case):
    """Some element is not zero, because LiteRT's Python cannot return an empty result."""
    shape = case.shape(1, 5)

    def draw():
        values = repetitive(case, shape)()
        values.flat[case.between(0, values.size - 1)] = 1
        return values

    source = varying(case, case.dtype, shape, draw, case.quantization())
    case.runs = 3
    case.finish([source], None, dtype="int64")


def unique(case):
    shape, quantization = [case.pick(1, 2, case.between(3, 300))], case.quantization()
    source = varying(case, case.dtype, shape, repetitive(case, shape), quantization)
    indexes = case.tensor(case.pick("int32", "int64"))
    table = options("Unique", idxOutType=case.graph.tensors[indexes].type)
    case.runs = 3
    finish(case, [source], [case.tensor(case.dtype, (), quantization), indexes], table)


def bucketize(case):
    """Values often lie on a boundary, and large integers round to one."""
    shape, centre = case.shape(), case.pick(0, 0, 2**25)
    boundaries = np.sort(centre + case.rng.integers(-20, 20, case.between(1, 12)) / 2)
    source = varying(
        case, case.dtype, shape, lambda: centre + case.rng.integers(-48, 48, shape) / 4
    )
    case.finish([source], None, options("Bucketize", boundaries=boundaries.tolist()), "int32")


def suppression(case):
    """On a grid, so that overlaps often equal the threshold. Every box has an area."""
    count, is_soft = case.between(1, 70), case.operator.endswith("V5")

    def boxes():
        corners = case.rng.integers(0, 6, (count, 2))
        return np.hstack([corners, corners + case.rng.choice([-4, -2, 1, 2, 3, 4], (count, 2))]) / 8

    settings = [case.pick(0, 0.25, 0.5, 0.5, 0.7, 1), case.pick(-np.inf, -1, 0, 0, 0.5)]
    settings += [case.pick(0, 0.1, 0.5)] * is_soft
    inputs = [
        varying(case, "float32", (count, 4), boxes),
        varying(case, "float32", (count,), repetitive(case, (count,))),
        either(case, np.array(case.pick(1, 10, count + 2, case.between(1, count)), np.int32)),
        *(either(case, np.array(setting, np.float32)) for setting in settings),
    ]
    types = ("int32", "float32", "int32") if is_soft else ("int32", "int32")
    finish(case, inputs, [case.tensor(dtype) for dtype in types])


def detection_options(**changes):
    """A change to None leaves the option out."""
    fields = {
        "num_classes": 2,
        "max_detections": 3,
        "max_classes_per_detection": 1,
        "nms_score_threshold": 0.25,
        "nms_iou_threshold": 0.5,
        "y_scale": 10.0,
        "x_scale": 8.0,
        "h_scale": 5.0,
        "w_scale": 4.0,
    } | changes
    return bytes(flexbuffers.Dumps({k: v for k, v in fields.items() if v is not None}))


def detection(case):
    anchors, classes = case.between(1, 120), case.pick(1, 2, 3, 7, 16, 20, 45, 90)
    each, is_regular = case.pick(1, 1, 2, 3, 5), case.pick(None, False, True)
    table = detection_options(
        num_classes=classes,
        max_detections=case.pick(1, 3, 10, 40),
        max_classes_per_detection=each,
        detections_per_class=case.pick(None, 1, 4),
        use_regular_nms=is_regular,
        nms_score_threshold=case.pick(-9.0, 0.0, 0.5, 0.99, 4.0),
        nms_iou_threshold=case.pick(0.1, 0.3, 0.6, 1.0),
    )
    sizes = case.rng.integers(1, 255, (anchors, 4))
    shape = (1, anchors, classes + case.between(0, 1))
    inputs = [
        case.operand((1, anchors, case.pick(4, 4, 6)), case.quantization(0.02)),
        varying(
            case,
            case.dtype,
            shape,
            repetitive(case, shape),
            (1 / 256, 3) if case.quantized else None,
        ),
        either(case, sizes.astype(np.uint8), (1 / 255, 0))
        if case.quantized
        else either(case, np.float32(sizes / 255)),
    ]
    finish(case, inputs, [case.tensor("float32") for _ in range(4)], table)

    def compare(outputs, expected, label):
        """LiteRT leaves junk in the slots that it does not use, where Pinnace writes zeros."""
        slots, count = np.arange(expected[1].size), expected[3][0]
        used = slots < count if is_regular else (slots // each < count) & (slots % each < classes)
        for values in expected[:3]:
            values[0, ~used] = 0
        assert_agree(outputs, expected, label)

    case.compare = compare


def embedding_lookup_sparse(case):
    dense = [case.between(1, 4) for _ in range(case.between(1, 3))]
    entries, table = case.between(1, 20), case.shape(2, 3)

    def positions():
        flat = np.sort(case.rng.integers(0, np.prod(dense), entries))
        return np.stack(np.unravel_index(flat, dense), axis=1)

    inputs = [
        varying(case, "int32", (entries,), lambda: case.rng.integers(0, table[0], entries)),
        varying(case, "int32", (entries, len(dense)), positions),
        either(case, np.array(dense, np.int32)),
        varying(case, "float32", (entries,), lambda: case.rng.uniform(0.1, 2, entries)),
        case.operand(table, None, constant=case.flag()),
    ]
    case.finish(inputs, None, options("EmbeddingLookupSparse", combiner=case.between(0, 2)))


def lsh_projection(case):
    """The hash reads keys differently at lengths past 7, 16, 32 and each 64 bytes."""
    functions, bits = case.pick((1, 32), (2, 31), (case.between(1, 6), case.between(1, 12)))
    row_bytes = case.pick(1, 3, 4, 12, 13, 28, 29, 60, 61, 124, 125, case.between(1, 300))
    shape = [case.between(1, 6), max(1, row_bytes // case.dtype.itemsize)]
    inputs = [
        either(case, random_values(case.rng, np.float32, (functions, bits))),
        case.operand(shape[: case.pick(1, 2, 2, 2, 2)], case.quantization()),
        *[case.input("float32", shape[:1]) for _ in range(case.between(0, 1))],
    ]
    case.finish(inputs, None, options("LSHProjection", type=case.between(1, 2)), "int32")


def hashtable_lookup(case):
    shape, quantization = case.shape(1, 3), case.quantization()
    keys, count = np.sort(case.rng.choice(100, shape[0], replace=False)) - 50, case.between(1, 12)
    inputs = [
        varying(case, "int32", (count,), lambda: case.rng.choice([*keys, *keys + 1, -99], count)),
        either(case, keys.astype(np.int32)),
        case.operand(shape, quantization, constant=case.flag()),
    ]
    finish(case, inputs, [case.tensor(case.dtype, (), quantization), case.tensor("uint8")])


ORDERED = ("float32", "int8", "uint8", "int16", "int32", "int64")
ANY = (*ORDERED, "bool", "complex64")

OPERATORS = {
    "BUCKETIZE": (bucketize, ("float32", "float64", "int32", "int64")),
    DETECTION: (detection, ("float32", "uint8")),
    "EMBEDDING_LOOKUP_SPARSE": (embedding_lookup_sparse, ("float32",)),
    "HASHTABLE_LOOKUP": (hashtable_lookup, ANY),
    "LSH_PROJECTION": (lsh_projection, ANY),
    "NON_MAX_SUPPRESSION_V4": (suppression, ("float32",)),
    "NON_MAX_SUPPRESSION_V5": (suppression, ("float32",)),
    "TOPK_V2": (top_k, ORDERED),
    "UNIQUE": (unique, ORDERED),
    "WHERE": (where, ("float32", "int8", "uint8", "int32", "uint32", "int64", "bool")),
}

TUNED = {DETECTION: ("float32", "uint8"), "TOPK_V2": ("float32", "int8", "uint8")}
