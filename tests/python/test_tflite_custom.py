"""A custom node goes to the operator that is registered under its name, through the C API."""

import ctypes
from ctypes import byref, c_bool, c_char_p, c_float, c_int, c_int64, c_size_t, c_void_p

import pytest

from tflite_files import File

Plan = ctypes.CFUNCTYPE(c_int, *[c_void_p] * 5)
Compute = ctypes.CFUNCTYPE(c_int, *[c_void_p] * 6)


def structure(**fields):
    return type("Structure", (ctypes.Structure,), {"_fields_": list(fields.items())})


Attribute = structure(
    name=c_char_p,
    integer=c_int64,
    real=c_float,
    integers=c_void_p,
    count=c_size_t,
    text=c_char_p,
    bytes=c_void_p,
)
Operator = structure(
    size=c_size_t, name=c_char_p, user=c_void_p, plan=Plan, compute=Compute, real_time=c_bool
)
EnvironmentOptions = structure(
    size=c_size_t,
    allocator=c_void_p,
    memory_limit=c_size_t,
    backends=c_void_p,
    backend_count=c_size_t,
    log=c_void_p,
    log_user=c_void_p,
    operators=ctypes.POINTER(ctypes.POINTER(Operator)),
    operator_count=c_size_t,
)
ModelOptions = structure(size=c_size_t, environment=c_void_p)


def options_seen(library, content, name):
    """Prepares a file with one operator registered. Returns what that was given, or None."""
    seen = set()

    def plan(_user, node, shapes, *_):
        c_int.from_address(shapes).value = 0  # The rank.
        attribute = library.pnn_node_attribute(c_void_p(node), b"options").contents
        seen.add(ctypes.string_at(attribute.bytes, attribute.count))
        return 0

    operator = Operator(ctypes.sizeof(Operator), name, None, Plan(plan), Compute(lambda *_: 0))
    options = EnvironmentOptions(ctypes.sizeof(EnvironmentOptions), operator_count=1)
    options.operators = ctypes.pointer(ctypes.pointer(operator))
    environment, model, network = c_void_p(), c_void_p(), c_void_p()
    assert library.pnn_environment_create(byref(options), byref(environment), None) == 0
    loading = ModelOptions(ctypes.sizeof(ModelOptions), environment)
    length = c_size_t(len(content))
    assert library.pnn_model_load_memory(content, length, byref(loading), byref(model), None) == 0
    status = library.pnn_network_prepare(model, None, byref(network), None)
    library.pnn_network_release(network)
    library.pnn_model_release(model)
    library.pnn_environment_release(environment)
    return seen if status == 0 else None


@pytest.mark.parametrize("name", ["Blur", "TFLite_Detection_PostProcess"])
def test_registered_operator_gets_the_node_even_if_the_reader_has_its_own(command, name):
    library = ctypes.CDLL(str(command.with_name("libpinnace.so")))
    library.pnn_node_attribute.restype = ctypes.POINTER(Attribute)
    file = File()
    file.output(result := file.tensor("float32", (2, 3)))
    file.node(name, [file.input("float32", (4,)), -1], [result], b"\0any\xffbytes")
    assert options_seen(library, bytes(file), name.encode()) == {b"\0any\xffbytes"}
    assert options_seen(library, bytes(file), b"Other") is None
