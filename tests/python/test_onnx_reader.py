"""The ONNX reader: damaged files, functions, the storage of constants, and what is left out."""

import contextlib

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

import pinnace
from onnx_files import Graph, only
from pinnace import Status, onnx_backend

X = np.float32([1, -2, 3])


def failure(source, **options):
    with pytest.raises(pinnace.Error) as caught:
        pinnace.load(source, **options)
    return caught.value


def parse(text):
    header = '<ir_version: 10, opset_import: ["" : 21, "own" : 1]>'
    return onnx.parser.parse_model(header + text).SerializeToString()


def function(text):
    return '<domain: "own", opset_import: ["" : 21, "own" : 1]>' + text


def adding(edit=lambda tensor: None):
    graph = Graph()
    graph.output(graph.node("Add", graph.input("float32", (3,)), graph.constant(X)))
    edit(graph.proto.initializer[0])
    return bytes(graph)


def varied():
    return parse(
        """
        main (float[N, 3] x, bool c, int64 n) => (float[N, 3] y, float[M, N, 3] s, float[N, 3] z)
        <float[3] w = {1, 2, 3}> {
            a = own.Leak <slope = 0.5> (x)
            b = If (c) <then_branch = t () => (float[N, 3] r) { r = Add (a, w) },
                        else_branch = e () => (float[N, 3] r) { r = Neg (x) }>
            y, s = Loop (n, c, b) <body = l (int64 i, bool g, float[N, 3] v)
                                          => (bool g, float[N, 3] u, float[N, 3] v) {
                u = Mul (v, w)
            }>
            z = Scan (y) <num_scan_inputs = 1, body = k (float[3] p) => (float[3] q) {
                q = Sub (p, w)
            }>
        }"""
        + function("Leak <slope> (x) => (y) { y = LeakyRelu <alpha: float = @slope> (x) }")
    )


# ---- Damaged files ----


def test_every_truncation_is_an_error():
    content = varied()
    pinnace.load(content)
    for length in range(len(content)):
        # Without its last field, the file is whole and calls a function that it lacks.
        assert failure(content[:length]).status in (Status.BAD_MODEL, Status.UNSUPPORTED)


def test_mutated_files_are_refused_or_run():
    content, rng, ran = np.frombuffer(varied(), np.uint8), np.random.default_rng(0), 0
    for _ in range(3000):
        changed = content.copy()
        places = rng.integers(len(changed), size=rng.integers(1, 3))
        changed[places] = rng.choice([0, 1, 2, 7, 127, 255, *changed[places - 1]], len(places))
        with contextlib.suppress(pinnace.Error):
            network = pinnace.load(changed.tobytes(), memory_limit=1 << 24)
            inputs = [np.ones(each.default_shape, each.dtype) for each in network.inputs]
            network.run(inputs, timeout=1)
            ran += 1
    assert 0 < ran < 3000


CALLER = "main (float[3] x) => (float[3] y) { y = own.F0 (x) }"


def test_recursive_function_is_refused():
    error = failure(parse(CALLER + function("F0 (x) => (y) { y = own.F0 (x) }")))
    assert "nest at most" in str(error)


def test_functions_that_double_at_each_level_are_refused():
    levels = [
        function(f"F{i} (x) => (y) {{ a = own.F{i + 1} (x) y = own.F{i + 1} (a) }}")
        for i in range(30)
    ]
    error = failure(parse(CALLER + "".join(levels) + function("F30 (x) => (y) {y = Identity(x)}")))
    assert error.status == Status.LIMIT_EXCEEDED


@pytest.mark.parametrize(
    ("nodes", "message"),
    [
        ("y = Neg (nothing)", "'nothing' is not an input"),
        ("y = Neg (y)", "'y' is not an input"),
        ("y = Neg (x) y = Neg (x)", "'y' is given a value twice"),
        ("y = Add (x)", "input 1 is missing"),
        ("z = Neg (x)", "'y' is not an input"),
    ],
)
def test_broken_graph_is_explained(nodes, message):
    error = failure(parse(f"main (float[3] x) => (float[3] y) {{ {nodes} }}"))
    assert error.status == Status.BAD_MODEL
    assert message in str(error)


# ---- Functions ----


def test_attributes_pass_through_functions_and_have_defaults():
    content = parse(
        """main (float[3] x) => (float[3] a, float[3] b, float[3] c, float[3] d) {
            a = own.Outer <outer = 0.5> (x)
            b = own.Outer (x)
            c = own.Bare (x)
            d = own.Inner <inner = 2.0> (x)
        }"""
        + function("Outer <outer> (x) => (y) { y = own.Inner <inner: float = @outer> (x) }")
        + function(
            "Inner <inner: float = 0.25> (x) => (y) { y = LeakyRelu <alpha: float = @inner> (x) }"
        )
        + function("Bare <slope> (x) => (y) { y = LeakyRelu <alpha: float = @slope> (x) }")
    )
    results = pinnace.load(content).run([X])
    assert [each[1] for each in results.values()] == pytest.approx([-1, -0.5, -0.02, -4])


def test_subgraph_in_a_function_sees_its_attributes_and_left_out_inputs():
    content = parse(
        "main (float[3] x, bool c) => (float[3] y) { y = own.F <slope = 3.0> (c, x) }"
        + function(
            """F <slope> (c, x, low) => (y) { y = If (c) <
                then_branch = t () => (float[3] r) { r = LeakyRelu <alpha: float = @slope> (x) },
                else_branch = e () => (float[3] r) { r = Clip (x, low) }> }"""
        )
    )
    network = pinnace.load(content)
    assert [only(network.run([X, np.array(c)]))[1] for c in (True, False)] == [-6, -2]


# ---- Constants ----

TYPES = [
    *("FLOAT", "DOUBLE", "FLOAT16", "BFLOAT16", "COMPLEX64", "BOOL"),
    *(f"{sign}INT{bits}" for sign in ("", "U") for bits in (2, 4, 8, 16, 32, 64)),
]


@pytest.mark.parametrize("storage", ["raw", "listed", "node"])
@pytest.mark.parametrize("shape", [(), (0, 2), (3, 3)])
@pytest.mark.parametrize("name", TYPES)
def test_every_storage_of_a_constant(name, shape, storage):
    element = getattr(TensorProto, name)
    values = np.random.default_rng(0).integers(-100, 100, shape)
    values = np.asarray(values).astype(helper.tensor_dtype_to_np_dtype(element))
    tensor = numpy_helper.from_array(values, "c")
    if storage == "listed":
        tensor = helper.make_tensor("c", element, shape, values.flatten())
    graph = Graph(opset=25)
    if storage == "node":
        graph.proto.node.append(helper.make_node("Constant", [], ["c"], value=tensor))
    else:
        graph.proto.initializer.append(tensor)
    graph.proto.output.append(helper.make_tensor_value_info("c", element, None))
    (result,) = onnx_backend.run_model(graph.model(), [])
    assert (result.dtype, result.shape) == (values.dtype, shape)
    assert result.tolist() == values.tolist()


def test_constant_that_is_listed_as_an_input_is_not_one():
    graph = Graph(opset=7)
    x, constant = graph.input("float32", ("batch", 3), "x"), graph.constant(X)
    graph.output(graph.node("Add", x, graph.input("float32", (3,), constant)))
    (only,) = pinnace.load(bytes(graph)).inputs
    assert (only.name, only.shape, only.dimension_names) == ("x", (-1, 3), ("batch", None))


@pytest.mark.parametrize(
    ("dims", "message"),
    [
        ([4], "needs 16 bytes, and has 12"),
        ([2], "needs 8 bytes, and has 12"),
        ([-3], "negative"),
        ([2**30] * 3, "too large"),
    ],
)
def test_constant_must_have_its_elements(dims, message):
    def edit(tensor):
        tensor.dims[:] = dims

    assert message in str(failure(adding(edit)))


# ---- External data ----


def external(location, **entries):
    def edit(tensor):
        tensor.ClearField("raw_data")
        tensor.data_location = TensorProto.EXTERNAL
        for key, value in {"location": location, **entries}.items():
            tensor.external_data.add(key=key, value=str(value))

    return adding(edit)


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path


def assert_adds(source, **options):
    np.testing.assert_array_equal(only(pinnace.load(source, **options).run([X])), 2 * X)


@pytest.mark.parametrize("offset", [0, 1, 4096])
@pytest.mark.parametrize("location", ["weights", "./inner/a..b"])
def test_external_data_is_read_at_any_offset(tmp_path, monkeypatch, location, offset):
    write(tmp_path / location, bytes(offset) + X.tobytes() + b"more")
    assert_adds(write(tmp_path / "model", external(location, offset=offset, length=12)))
    monkeypatch.chdir(tmp_path)
    assert_adds("model")


def test_model_in_memory_needs_a_data_folder(tmp_path):
    write(tmp_path / "weights", X.tobytes())
    assert "data_folder" in str(failure(external("weights")))
    assert_adds(external("weights"), data_folder=tmp_path)
    assert pinnace.describe(external("weights"), data_folder=tmp_path)


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        ({"location": "absent"}, "cannot open"),
        ({"location": "weights", "offset": 13}, "truncated"),
        ({"location": "weights", "length": 2**63}, "truncated"),
        ({"location": "weights", "offset": 4}, "needs 12 bytes"),
        ({"location": "weights", "offset": -1}, "for a number"),
        ({"location": ""}, "external data"),
    ],
)
def test_bad_external_data_is_explained(tmp_path, entries, message):
    write(tmp_path / "weights", X.tobytes())
    assert message in str(failure(write(tmp_path / "model", external(**entries))))


@pytest.mark.parametrize(
    "location",
    [
        "../model_other/data",
        "inner/../../model_other/data",
        "{outside}",
        "link",
        "folder_link/data",
    ],
)
def test_external_data_cannot_leave_the_folder(tmp_path, location):
    outside = write(tmp_path / "model_other" / "data", X.tobytes())
    model = write(tmp_path / "model" / "model.onnx", external(location.format(outside=outside)))
    model.with_name("inner").mkdir()
    model.with_name("link").symlink_to(outside)
    model.with_name("folder_link").symlink_to(outside.parent)
    error = failure(model)
    assert error.status == Status.BAD_MODEL
    assert "the model's folder" in str(error)


def test_links_of_a_hugging_face_cache_are_followed(tmp_path):
    write(tmp_path / "blobs" / "1a", external("model.onnx_data"))
    write(tmp_path / "blobs" / "2b", X.tobytes())
    write(tmp_path / "elsewhere", X.tobytes())
    folder = tmp_path / "snapshots" / "3c" / "onnx"
    folder.mkdir(parents=True)
    (folder / "model.onnx").symlink_to("../../../blobs/1a")
    (folder / "model.onnx_data").symlink_to("../../../blobs/2b")
    assert_adds(folder / "model.onnx")
    (folder / "model.onnx_data").unlink()
    (folder / "model.onnx_data").symlink_to("../../../elsewhere")
    assert "link out of" in str(failure(folder / "model.onnx"))


@pytest.mark.parametrize("shared", [["1a"], ["2b"], ["1a", "2b"]])
def test_blobs_may_lie_in_the_store_that_a_cache_shares(tmp_path, shared):
    blobs, folder = tmp_path / "models--a" / "blobs", tmp_path / "models--a" / "snapshots" / "3c"
    folder.mkdir(parents=True)
    for name, blob, content in [("model", "1a", external("data")), ("data", "2b", X.tobytes())]:
        write(blobs / blob, content)
        (folder / name).symlink_to(f"../../blobs/{blob}")
        if blob in shared:
            (blobs / blob).replace(write(tmp_path / "blobs" / blob / "hash", b""))
            (blobs / blob).symlink_to(f"../../blobs/{blob}/hash")
    if "2b" in shared:
        assert "link out of" in str(failure(folder / "model"))
    write(tmp_path / "blobs" / ".huggingface-shared-blobs", b"1")
    assert_adds(folder / "model")
    (blobs / "2b").unlink()
    (blobs / "2b").symlink_to(write(tmp_path / "elsewhere", X.tobytes()))
    assert "link out of" in str(failure(folder / "model"))


# ---- The format, and what is left out ----


def test_format_is_told_by_content(tmp_path):
    assert_adds(write(tmp_path / "model.tflite", adding()))
    assert_adds(adding()[2:] + adding()[:2])  # With its first field last.
    assert "not a TFLite or ONNX" in str(failure(write(tmp_path / "a.onnx", b"version https://")))


@pytest.mark.parametrize(
    ("kind", "name"),
    [
        ("string[3]", "string"),
        ("float8e4m3fn[3]", "float8_e4m3fn"),
        ("seq(float[3])", "sequence"),
        ("optional(float[3])", "optional"),
    ],
)
@pytest.mark.parametrize("nodes", ["y = Identity (x)", "y = Shape (x)"])
def test_type_that_is_left_out_is_refused_by_name(kind, name, nodes):
    error = failure(parse(f"main ({kind} x) => ({kind} y) {{ {nodes} }}"))
    assert error.status == Status.UNSUPPORTED
    assert f"type {name}" in str(error)


def test_scan_of_an_unknown_operator_is_refused_by_its_name():
    body = "k (float[3] p) => (float[3] q) { q = own.Thing (p) }"
    scan = f"y = Scan (x) <num_scan_inputs = 1, body = {body}>"
    error = failure(parse(f"main (float[N, 3] x) => (float[N, 3] y) {{ {scan} }}"))
    assert error.status == Status.UNSUPPORTED
    assert "Thing" in str(error)


def test_one_error_names_every_operator_that_is_left_out():
    names = ["SplitToSequence", "ai.onnx.ml.Scaler", "ai.onnx.preview.training.Adam", "own.Thing"]
    graph = Graph()
    value = graph.input("float32", (3,))
    for name in names:
        value = graph.node("Neg", graph.node(name, value))
    graph.output(value)
    assert pinnace.describe(bytes(graph))
    error = failure(bytes(graph))
    assert error.status == Status.UNSUPPORTED
    assert str(error).startswith("4 unsupported nodes")
    assert all(name in str(error) for name in names)


def test_opset_from_the_future_is_refused():
    graph = Graph(opset=onnx.defs.onnx_opset_version() + 1)
    graph.output(graph.node("Neg", graph.input("float32", (3,))))
    assert f"opset {graph.opset}" in str(failure(bytes(graph)))
