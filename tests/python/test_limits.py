"""Past a limit, the refusal is cheap and names it. Below them, large models run."""

import numpy as np
import onnx
import pytest
from ai_edge_litert import schema_py_generated as schema

import pinnace
from bench import graphs
from capped import attempt
from onnx_files import Graph, field
from tflite_files import File, Shared, handle, options, subgraph

SIDE = 1 << 20
"""A square of float32 with this side has 4 TiB."""
MILLION = 1_000_000


def tflite_unary(shape):
    file = File()
    file.output(file.apply("ABS", [file.input("float32", shape)], "float32"))
    return file


def onnx_unary(shape):
    graph = Graph()
    graph.output(graph.node("Abs", graph.input("float32", shape)))
    return graph


def tflite_filled(shape):
    file = File()
    operands = [file.integers(shape), file.constant(np.array(1, np.float32))]
    file.output(file.apply("FILL", operands, "float32"))
    return file


def onnx_filled(shape):
    graph = Graph()
    graph.output(graph.node("ConstantOfShape", graph.constant(shape, "int64")))
    return graph


def tflite_broadcast():
    file = File()
    operands = [file.input("float32", (-1,)), file.integers([SIDE, SIDE])]
    square = file.apply("BROADCAST_TO", operands, "float32")
    file.output(file.apply("SUM", [square, file.integers([0, 1])], "float32"))
    return file


def onnx_broadcast():
    graph = Graph()
    operands = [graph.input("float32", ["n"]), graph.constant([SIDE, SIDE])]
    graph.output(graph.node("ReduceSum", graph.node("Expand", *operands)))
    return graph


def tflite_state():
    file = File()
    file.output(file.apply("ABS", [file.variable("float32", (SIDE, SIDE))], "float32"))
    return file


def onnx_sparse():
    graph = Graph()
    values = onnx.numpy_helper.from_array(np.float32([1]), "sparse")
    places = onnx.numpy_helper.from_array(np.int64([0]))
    graph.proto.sparse_initializer.append(
        onnx.helper.make_sparse_tensor(values, places, [SIDE, SIDE])
    )
    graph.output("sparse")
    return graph


def tflite_nested(depth):
    file = File()
    for level in range(depth + 1):
        if level:
            file.subgraph()
        operands = [file.constant(np.array(True)), file.input("float32", (1,))]
        table = options("If", thenSubgraphIndex=level + 1, elseSubgraphIndex=depth)
        is_last = level == depth
        file.output(operands[1] if is_last else file.apply("IF", operands, "float32", None, table))
    return file


def onnx_with_nodes(graph, nodes):
    """`nodes` are the bytes of more fields of the graph."""
    model = graph.model()
    model.ClearField("graph")
    return model.SerializeToString() + field(7, graph.proto.SerializeToString() + nodes)


def onnx_nested(depth):
    graph = Graph()
    graph.input("bool", (), "c")
    result = field(12, field(1, b"y"))
    leaf = body = field(1, field(1, b"c") + field(2, b"y") + field(4, b"Not")) + result
    for _ in range(depth):
        branches = field(5, field(1, b"then_branch") + field(6, body))
        branches += field(5, field(1, b"else_branch") + field(6, leaf))
        body = field(1, field(1, b"c") + field(2, b"y") + field(4, b"If") + branches) + result
    return onnx_with_nodes(graph, body)


def tflite_repeated(count):
    file = tflite_unary((1,))
    file.graph.operators = [Shared(file.graph.operators[0])] * count
    return file


def onnx_chain(count):
    graph = Graph()
    graph.input("float32", (1,), "0")
    graph.output(f"{count:x}")
    nodes = (field(1, b"%x" % i) + field(2, b"%x" % (i + 1)) + b'"\3Neg' for i in range(count))
    return onnx_with_nodes(graph, b"".join(field(1, node) for node in nodes))


def onnx_repeated(count):
    return onnx_with_nodes(onnx_unary((1,)), field(1, field(4, b"Abs")) * (count - 1))


def tflite_variables(count):
    file = tflite_unary((1,))
    for index in range(count):
        file.node("ASSIGN_VARIABLE", [handle(file, f"variable{index}"), 0], [])
    return file


def tflite_entries(count):
    file = tflite_unary((1,))
    for index in range(count):
        file.signature(f"entry{index}", {}, {})
    return file


def tflite_endless(turn, is_constant):
    """The value that it carries is an input, or else a constant, with which planning can fold."""
    file = File()
    with subgraph(file) as condition:
        file.input("float32", (-1, 1))
        file.output(file.constant(np.array(True)))
    with subgraph(file) as body:
        x = file.input("float32", (-1, 1))
        if turn == "idles":
            x = file.apply("NEG", [x], "float32")
        elif turn == "doubles":
            x = file.apply("CONCATENATION", [x, x], "float32", None, options("Concatenation"))
        elif turn == "labours":
            column = file.apply(
                "ADD", [x, file.constant(np.zeros((2048, 1), np.float32))], "float32"
            )
            operands = [file.integers([2048, 2048]), file.constant(np.array(0, np.float32))]
            column = file.apply(
                "BATCH_MATMUL", [file.apply("FILL", operands, "float32"), column], "float32"
            )
            table = options("Reducer", keepDims=True)
            x = file.apply("SUM", [column, file.integers([0, 1])], "float32", None, table)
        file.output(x)
    first = np.zeros((1, 1), np.float32)
    x = file.constant(first) if is_constant else file.input("float32", first.shape)
    table = options("While", condSubgraphIndex=condition, bodySubgraphIndex=body)
    file.output(file.apply("WHILE", [x], "float32", None, table))
    return file


def onnx_endless(turn, is_constant):
    graph, body = Graph(), Graph(prefix="inner")
    body.input("int64", ())
    condition, x = body.input("bool", ()), body.input("float32", ["n", 1])
    if turn == "doubles":
        x = body.node("Concat", x, x, axis=0)
    elif turn == "labours":
        column = body.node("Add", x, body.constant(np.zeros((2048, 1), np.float32)))
        weights = body.node("ConstantOfShape", body.constant([2048, 2048]))
        x = body.node("ReduceSum", body.node("MatMul", weights, column))
    body.output(condition, x)
    first = np.zeros((1, 1), np.float32)
    x = graph.constant(first) if is_constant else graph.input("float32", first.shape)
    graph.output(graph.node("Loop", "", "", x, body=body.proto))
    return graph


@pytest.fixture
def capped(tmp_path):
    def write_and_attempt(model, **choices):
        (tmp_path / "model").write_bytes(bytes(model))
        return attempt(tmp_path / "model", **choices)

    return write_and_attempt


@pytest.mark.parametrize(
    ("make", "arguments", "words"),
    [
        (tflite_unary, [(1,) * 11], "the limit is 10"),
        (onnx_unary, [(1,) * 11], "the limit of 10"),
        (tflite_filled, [(1,) * 11], "the limit of 10"),
        (onnx_filled, [(1,) * 11], "the limit of 10"),
        (onnx_unary, [(1 << 31,)], "2147483647"),
        (tflite_unary, [(SIDE,) * 4], "2^59"),
        (onnx_unary, [(SIDE,) * 4], "2^59"),
        (tflite_unary, [(SIDE, SIDE)], "memory limit"),
        (onnx_unary, [(SIDE, SIDE)], "memory limit"),
        (tflite_filled, [(SIDE, SIDE)], "memory limit"),
        (onnx_filled, [(SIDE, SIDE)], "memory limit"),
        (tflite_broadcast, [], "memory limit"),
        (onnx_broadcast, [], "memory limit"),
        (tflite_state, [], "memory limit"),
        (onnx_sparse, [], "memory limit"),
        (tflite_nested, [33], "32 deep"),
        (onnx_nested, [33], "32 deep"),
        (tflite_nested, [3000], "32 deep"),
        (onnx_nested, [3000], "32 deep"),
        (tflite_repeated, [MILLION + 1], "1000000 operators"),
        (onnx_repeated, [MILLION + 1], "the limit is 1000000"),
        (tflite_variables, [4097], "4096 variables"),
        (tflite_entries, [1025], "1024 entry points"),
    ],
)
def test_refusal_is_cheap_and_names_the_limit(capped, make, arguments, words):
    _, status, message = capped(make(*arguments), seconds=5, megabytes=128)
    assert status == "LIMIT_EXCEEDED", message
    assert words in message


@pytest.mark.parametrize(
    ("make", "argument", "result"),
    [
        (tflite_unary, (1,) * 10, 1),
        (onnx_unary, (1,) * 10, 1),
        (tflite_nested, 32, 1),
        (onnx_nested, 32, False),
        (tflite_variables, 4096, 1),
        (tflite_entries, 1024, 1),
        pytest.param(onnx_chain, MILLION, 1, marks=pytest.mark.slow),
    ],
)
def test_model_at_a_limit_runs(capped, make, argument, result):
    caps = {"seconds": 120, "megabytes": 8192} if argument == MILLION else {}
    assert capped(make(argument), **caps) == ["done", [result, result]]


@pytest.mark.parametrize("form", graphs.WRITERS)
def test_graph_that_outgrows_the_memory_limit_names_it(form):
    content = graphs.WRITERS[form](graphs.make_graph("long", 500))
    messages = set()
    for limit in range(1 << 16, 1 << 22, 1 << 15):
        try:
            pinnace.load(content, memory_limit=limit).context().allocate()
            break
        except pinnace.Error as error:
            messages.add((error.status.name, str(error).endswith(f"memory limit is {limit}")))
    assert messages == {("LIMIT_EXCEEDED", True)}


@pytest.mark.parametrize("is_constant", [False, True], ids=["input", "constant"])
@pytest.mark.parametrize("make", [tflite_endless, onnx_endless])
@pytest.mark.parametrize("turn", ["idles", "labours"])
def test_endless_loop_is_prepared_and_then_times_out(capped, make, turn, is_constant):
    assert capped(make(turn, is_constant), seconds=5)[:2] == ["run", "LOOP_TIMED_OUT"]


@pytest.mark.parametrize("is_constant", [False, True], ids=["input", "constant"])
@pytest.mark.parametrize("make", [tflite_endless, onnx_endless])
def test_loop_that_grows_without_end_meets_a_limit(capped, make, is_constant):
    _, status, message = capped(make("doubles", is_constant), memory_limit=4 << 20)
    assert status == "LIMIT_EXCEEDED", message
    assert "memory limit" in message or "2147483647" in message


def evaluate(graph, inputs):
    functions = {
        "Add": np.add,
        "Concat": lambda *parts: np.concatenate(parts, 1),
        "If": lambda holds, x: abs(x) if holds else -x,
        "Less": np.less,
        "Neg": np.negative,
        "Reshape": np.reshape,
        "Transpose": lambda x: x.transpose(graphs.SWAP),
    }
    values = {index: value.data for index, value in enumerate(graph.values)}
    values.update(zip(graph.inputs, inputs, strict=True))
    for node in graph.nodes:
        operands = [values[index] for index in node.inputs]
        if node.operator == "Split":
            values.update(zip(node.outputs, np.split(*operands, len(node.outputs), 1), strict=True))
        else:
            values[node.outputs[0]] = functions[node.operator](*operands)
    return [values[index] for index in graph.outputs]


@pytest.mark.parametrize("kind", graphs.KINDS)
def test_benchmarks_graphs_give_the_right_answers(kind):
    """More tensors are live at once than the arena's planner seeks gaps among."""
    graph, rng = graphs.make_graph(kind, 1500), np.random.default_rng(0)
    for write in graphs.WRITERS.values():
        network = pinnace.load(write(graph))
        inputs = [
            rng.normal(size=each.default_shape).astype(each.dtype)
            if each.dtype == np.float32
            else np.array([-1])
            for each in network.inputs
        ]
        np.testing.assert_equal(list(network.run(inputs).values()), evaluate(graph, inputs))


def test_wide_node_may_come_before_all_that_it_reads(capped):
    graph = graphs.make_graph("wide", 10_000)
    graph.nodes.reverse()
    assert capped(graphs.write_onnx(graph)) == ["done", [1, 10_000]]


def test_scan_may_have_thousands_of_sequences(capped):
    graph, body = Graph(), Graph(prefix="inner")
    body.output(body.node("Sum", *(body.input("float32", [1]) for _ in range(3000))))
    sequences = [graph.input("float32", [1, 1])] * 3000
    graph.output(graph.node("Scan", *sequences, body=body.proto, num_scan_inputs=3000))
    assert capped(graph) == ["done", [3000, 3000]]


def test_values_that_pass_between_segments_are_not_all_kept(capped):
    graph = Graph()
    x = graph.input("float32", [1 << 18])
    for index in range(100):
        body = Graph(prefix=f"inner{index}_")
        body.output(body.node("Neg", x))
        holds = graph.node("Less", graph.node("ReduceMax", x), graph.constant(0, "float32"))
        x = graph.node("If", holds, then_branch=body.proto, else_branch=body.proto)
    graph.output(x)
    assert capped(graph, memory_limit=16 << 20) == ["done", [1, 1]]


ROWS, COLUMNS = (1 << 21) + 1, 256
"""A float32 table of just over 2 GiB, whose last row lies past that."""


def write_table(path, offset):
    """All but its first and last elements are holes in the file."""
    with path.open("r+b" if path.exists() else "wb") as writer:
        for place, value in ((0, 3), (ROWS * COLUMNS - 1, 7)):
            writer.seek(offset + 4 * place)
            writer.write(np.float32(value).tobytes())


def large_tflite(folder, operator):
    file = File()
    table = file.constant(np.zeros(1, np.float32))
    file.graph.tensors[table].shape = [ROWS, COLUMNS]
    file.model.buffers[-1] = schema.BufferT(offset=4096, size=4 * ROWS * COLUMNS)
    if operator == "gather":
        rows = file.apply("MUL", [file.input("int32", (2,)), file.integers([0, ROWS - 1])], "int32")
        file.output(file.apply("GATHER", [table, rows], "float32"))
    else:
        operands = [file.input("float32", (1, COLUMNS)), table, -1]
        file.output(file.apply("FULLY_CONNECTED", operands, "float32"))
    (folder / "model").write_bytes(bytes(file))
    write_table(folder / "model", 4096)


def large_onnx(folder, operator):
    graph = Graph()
    table = graph.proto.initializer.add(name="table", dims=[ROWS, COLUMNS])
    table.data_type, table.data_location = onnx.TensorProto.FLOAT, onnx.TensorProto.EXTERNAL
    table.external_data.add(key="location", value="data")
    if operator == "gather":
        rows = graph.node("Mul", graph.input("int64", [2]), graph.constant([0, ROWS - 1]))
        graph.output(graph.node("Gather", "table", rows))
    else:
        graph.output(graph.node("Gemm", graph.input("float32", [1, COLUMNS]), "table", transB=1))
    (folder / "model").write_bytes(bytes(graph))
    write_table(folder / "data", 0)


@pytest.mark.slow
@pytest.mark.parametrize("operator", ["gather", "product"])
@pytest.mark.parametrize("write", [large_tflite, large_onnx])
def test_model_of_over_two_gigabytes_runs(tmp_path, write, operator):
    """The cap leaves room to map the file and to hold its weights once."""
    write(tmp_path, operator)
    assert attempt(tmp_path / "model", seconds=120, megabytes=4608) == ["done", [3, 7]]
