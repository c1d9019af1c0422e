#include "native.h"

void free_object(PyObject *object) {
    PyTypeObject *type = Py_TYPE(object);
    PyObject_Free(object);
    Py_DECREF(type);
}

static PyObject *add_type(PyObject *module, PyType_Spec *spec) {
    PyObject *type = PyType_FromModuleAndSpec(module, spec, NULL);
    if (type && PyModule_AddType(module, (PyTypeObject *)type) < 0) Py_CLEAR(type);
    return type;
}

static int module_execute(PyObject *module) {
    module_state *state = PyModule_GetState(module);
    state->records = PyImport_ImportModule("pinnace._records");
    if (!state->records) return -1;
    state->numpy = PyImport_ImportModule("numpy");
    if (!state->numpy) return -1;
    state->numpy_empty = PyObject_GetAttrString(state->numpy, "empty");
    if (!state->numpy_empty) return -1;
    state->network_type = add_type(module, &network_spec);
    if (!state->network_type) return -1;
    state->context_type = add_type(module, &context_spec);
    if (!state->context_type) return -1;
    return PyModule_AddStringConstant(module, "version", pnn_version());
}

static int module_traverse(PyObject *module, visitproc visit, void *arg) {
    module_state *state = PyModule_GetState(module);
    Py_VISIT(state->records);
    Py_VISIT(state->numpy);
    Py_VISIT(state->numpy_empty);
    Py_VISIT(state->network_type);
    Py_VISIT(state->context_type);
    return 0;
}

static int module_clear(PyObject *module) {
    module_state *state = PyModule_GetState(module);
    Py_CLEAR(state->records);
    Py_CLEAR(state->numpy);
    Py_CLEAR(state->numpy_empty);
    Py_CLEAR(state->network_type);
    Py_CLEAR(state->context_type);
    return 0;
}

static void module_free(void *module) { module_clear(module); }

static PyMethodDef module_functions[] = {
    {"load", network_load, METH_VARARGS, "The work of pinnace.load."},
    {0},
};

static PyModuleDef_Slot module_slots[] = {{Py_mod_exec, module_execute}, {0}};

static PyModuleDef module_definition = {
    .m_base = PyModuleDef_HEAD_INIT,
    .m_name = "pinnace._native",
    .m_size = sizeof(module_state),
    .m_methods = module_functions,
    .m_slots = module_slots,
    .m_traverse = module_traverse,
    .m_clear = module_clear,
    .m_free = module_free,
};

PyMODINIT_FUNC PyInit__native(void);
PyMODINIT_FUNC PyInit__native(void) { return PyModuleDef_Init(&module_definition); }
