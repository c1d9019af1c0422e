"""Each script runs twice, with only its import changed, and must see the same things."""

import json
import threading
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
from ai_edge_litert import interpreter as litert

import pinnace.onnx
import pinnace.tflite
from onnx_files import Graph
from package_cases import DIGITS, PATIENCE, X, doubling
from tflite_files import File, options


def assert_same(ours, theirs, where="the result"):
    assert type(ours) is type(theirs), where
    if isinstance(theirs, dict):
        assert list(ours) == list(theirs), where
        for key in theirs:
            assert_same(ours[key], theirs[key], f"{where}[{key!r}]")
    elif isinstance(theirs, list | tuple):
        assert len(ours) == len(theirs), where
        for index, pair in enumerate(zip(ours, theirs, strict=True)):
            assert_same(*pair, f"{where}[{index}]")
    elif isinstance(theirs, np.ndarray):
        margin = 1e-4 * np.abs(theirs).max(initial=0) if theirs.dtype.kind == "f" else 0
        np.testing.assert_allclose(ours, theirs, 0, margin, err_msg=where, strict=True)
    else:
        assert ours == theirs, where


def check_litert(script, *arguments):
    assert_same(*(list(script(module, *arguments)) for module in (pinnace.tflite, litert)))


def check_onnx_runtime(script, *arguments):
    assert_same(*(list(script(module, *arguments)) for module in (pinnace.onnx, onnxruntime)))


def raised_by(function, *arguments, **keywords):
    try:
        function(*arguments, **keywords)
    except Exception as error:
        return type(error)
    pytest.fail("nothing was raised")


def sample(details, seed=0):
    values = np.random.default_rng(seed).random(details["shape"])
    return (values if details["dtype"] == np.float32 else 127 * values).astype(details["dtype"])


# LiteRT's default delegate rounds integers differently from its own reference kernels.
def classify(tflite, path, resolver):
    interpreter = tflite.Interpreter(
        model_path=str(path),
        num_threads=2,
        experimental_op_resolver_type=tflite.OpResolverType[resolver],
    )
    yield interpreter.get_input_details()
    interpreter.allocate_tensors()
    yield interpreter.get_signature_list()
    for seed in range(2):
        for details in interpreter.get_input_details():
            interpreter.set_tensor(details["index"], sample(details, seed))
        interpreter.invoke()
        yield interpreter.get_output_details()
        yield [interpreter.get_tensor(each["index"]) for each in interpreter.get_output_details()]


@pytest.mark.parametrize(
    ("name", "resolver"),
    [
        ("mobilenet_v1_025_128_uint8", "BUILTIN_REF"),
        ("mediapipe_hand_landmark_lite_fp16", "AUTO"),
        ("deeplabv3_257_float", "AUTO"),
    ],
)
def test_details_and_results_of_published_models(corpus, name, resolver):
    check_litert(classify, corpus / "tflite" / f"{name}.tflite", resolver)


def test_tensor_gives_the_memory_itself():
    def script(tflite):
        interpreter = tflite.Interpreter(model_content=doubling())
        interpreter.allocate_tensors()
        x, y = (interpreter.tensor(index) for index in range(2))
        for value in range(3):
            x().fill(value)
            interpreter.invoke()
            yield y().copy(), interpreter.get_tensor(0)

    check_litert(script)


def test_resizing():
    def script(tflite):
        interpreter = tflite.Interpreter(model_content=doubling())
        yield raised_by(interpreter.resize_tensor_input, 0, [2, 4], strict=True)
        for shape in [2, 3], [5, 3], [2, 7], [2, 3, 4], [0, 3], [2, 3]:
            interpreter.resize_tensor_input(0, shape)
            yield raised_by(interpreter.invoke)
            interpreter.allocate_tensors()
            [details] = interpreter.get_input_details()
            yield details, interpreter.get_output_details()
            interpreter.set_tensor(0, sample(details))
            interpreter.invoke()
            yield interpreter.get_tensor(1)

    check_litert(script)


def test_batch_that_the_model_fixes_can_be_resized():
    def script(tflite):
        file = File()
        x, weights = file.input(np.float32, (1, 3)), file.constant(X)
        y = file.tensor(np.float32, (1, 2))
        file.node("FULLY_CONNECTED", [x, weights, -1], [y], options("FullyConnected"))
        file.output(y)
        interpreter = tflite.Interpreter(model_content=bytes(file))
        interpreter.resize_tensor_input(x, np.int32([2, 3]))
        interpreter.allocate_tensors()
        interpreter.set_tensor(x, X)
        interpreter.invoke()
        yield interpreter.get_output_details(), interpreter.get_tensor(y)

    check_litert(script)


def test_signature_runners(corpus):
    def script(tflite):
        interpreter = tflite.Interpreter(str(corpus / "tflite" / "multi_signature_toy.tflite"))
        yield (signatures := interpreter.get_signature_list())
        yield raised_by(interpreter.get_signature_runner)
        yield raised_by(interpreter.get_signature_runner, "absent")
        runners = [interpreter.get_signature_runner(key) for key in signatures]
        for length in 1, 4, 2:
            for runner in runners:
                x = np.arange(1, length + 1, dtype=np.float32)
                yield runner(**dict.fromkeys(runner.get_input_details(), x))
                yield runner.get_input_details(), runner.get_output_details()
        yield raised_by(runners[0], absent=X)

    check_litert(script)


def test_variables_last_until_they_are_reset(corpus):
    def script(tflite):
        interpreter = tflite.Interpreter(str(corpus / "tflite" / "mnist_lstm_float.tflite"))
        interpreter.allocate_tensors()
        [given], [taken] = interpreter.get_input_details(), interpreter.get_output_details()
        results = []
        for resets in False, True, False:
            interpreter.set_tensor(given["index"], sample(given))
            interpreter.invoke()
            results.append(interpreter.get_tensor(taken["index"]))
            if resets:
                interpreter.reset_all_variables()
        assert (results[0] == results[2]).all()
        assert (results[0] != results[1]).any()
        yield results

    check_litert(script)


def test_misuse_raises_what_litert_raises():
    def script(tflite):
        yield raised_by(tflite.Interpreter)
        yield raised_by(tflite.Interpreter, "absent.tflite")
        yield raised_by(tflite.Interpreter, model_content=b"not a model")
        yield raised_by(tflite.Interpreter, str(DIGITS), num_threads=0)
        interpreter = tflite.Interpreter(model_content=doubling())
        yield raised_by(interpreter.invoke)
        yield raised_by(interpreter.set_tensor, 0, X[:1])
        interpreter.allocate_tensors()
        yield raised_by(interpreter.set_tensor, 0, X)
        yield raised_by(interpreter.set_tensor, 0, X[:1].astype(float))
        yield raised_by(interpreter.get_tensor, 99)

    check_litert(script)


@pytest.fixture
def model(tmp_path):
    graph = Graph()
    x, count = graph.input(np.float32, ["batch", 3], "x"), graph.input(np.int64, [], "count")
    graph.output(graph.node("MatMul", x, graph.constant(X.T)), graph.node("Neg", count))
    proto = onnx.shape_inference.infer_shapes(graph.model())
    proto.producer_name, proto.domain, proto.model_version = "maker", "org.example", 3
    proto.doc_string, proto.graph.doc_string = "a model", "a graph"
    onnx.helper.set_model_props(proto, {"names": "cat, café"})
    onnx.save(proto, tmp_path / "model.onnx")
    return tmp_path / "model.onnx"


FEED = {"x": X, "count": np.array(4)}


def described(session):
    ports = [*session.get_inputs(), *session.get_outputs()]
    about = session.get_modelmeta()
    fields = ["producer_name", "graph_name", "domain", "description", "graph_description"]
    fields += ["version", "custom_metadata_map"]
    return [(each.name, each.type, each.shape) for each in ports], [
        getattr(about, f) for f in fields
    ]


@pytest.mark.parametrize("source", [str, Path, Path.read_bytes])
def test_session_is_described_and_runs(model, source):
    def script(ort):
        session = ort.InferenceSession(source(model), providers=["CPUExecutionProvider"])
        yield described(session), session.get_providers()
        yield session.run(None, FEED)
        yield session.run([each.name for each in session.get_outputs()][::-1], FEED)
        yield session.run([], {**FEED, "x": [[1, 2, 3]]})
        yield session.run(None, {**FEED, "x": np.asfortranarray(X)[::-1]})
        yield raised_by(session.run, None, {"x": X})
        for feed in {"x": X.astype(float)}, {"x": X.T}, {"other": X}:
            assert raised_by(session.run, None, {**FEED, **feed})
        assert raised_by(session.run, ["absent"], FEED)

    check_onnx_runtime(script)


@pytest.mark.parametrize("name", ["yolox_nano", "silero_vad"])
def test_published_session_is_described(corpus, name):
    check_onnx_runtime(
        lambda ort: described(ort.InferenceSession(corpus / "onnx" / f"{name}.onnx"))
    )


def test_common_session_options(model, tmp_path):
    def script(ort):
        chosen = ort.SessionOptions()
        yield chosen.intra_op_num_threads, int(chosen.graph_optimization_level)
        chosen.intra_op_num_threads, chosen.inter_op_num_threads = 2, 1
        chosen.graph_optimization_level = ort.GraphOptimizationLevel.ORT_ENABLE_BASIC
        chosen.execution_mode = ort.ExecutionMode.ORT_SEQUENTIAL
        chosen.log_severity_level, chosen.enable_mem_pattern = 3, False
        chosen.enable_profiling, chosen.profile_file_prefix = True, str(tmp_path / ort.__name__)
        chosen.add_session_config_entry("session.intra_op.allow_spinning", "0")
        chosen.add_free_dimension_override_by_name("batch", 2)
        yield raised_by(setattr, chosen, "misspelt", 1)
        session = ort.InferenceSession(model, sess_options=chosen)
        yield described(session), session.run(None, FEED)
        yield session.get_session_options().intra_op_num_threads
        assert json.loads(Path(session.end_profiling()).read_text())

    check_onnx_runtime(script)


def test_runs_may_be_asynchronous_or_terminated(model):
    def script(ort):
        chosen, ended, seen = ort.SessionOptions(), threading.Event(), []
        chosen.intra_op_num_threads = 2
        session = ort.InferenceSession(model, chosen)
        session.run_async(None, FEED, lambda *given: (seen.append(given), ended.set()), "mine")
        assert ended.wait(PATIENCE)
        yield seen
        stopper = ort.RunOptions()
        stopper.terminate = True
        with pytest.raises(Exception, match="terminate"):
            session.run(None, FEED, stopper)
        stopper.terminate = False
        yield session.run(None, FEED, stopper)

    check_onnx_runtime(script)
