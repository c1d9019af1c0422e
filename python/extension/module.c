#include "queue.h"

void *allocate_object(PyObject *type, PyObject *base) {
    if (PyType_Check(type) && PyType_IsSubtype((PyTypeObject *)type, (PyTypeObject *)base)) {
        return PyType_GenericAlloc((PyTypeObject *)type, 0);
    }
    return PyErr_Format(PyExc_TypeError, "%R is not a subclass of %R", type, base);
}

void free_object(PyObject *object) {
    PyTypeObject *type = Py_TYPE(object);
    (PyType_IS_GC(type) ? PyObject_GC_Del : PyObject_Free)(object);
    Py_DECREF(type);
}

static bool add_type(PyObject *module, PyType_Spec *spec, PyObject **type) {
    *type = PyType_FromModuleAndSpec(module, spec, NULL);
    return *type && PyModule_AddType(module, (PyTypeObject *)*type) == 0;
}

static bool import_names(module_state *state) {
    state->records = PyImport_ImportModule("pinnace._records");
    if (!state->records) return false;
    state->numpy = PyImport_ImportModule("numpy");
    if (!state->numpy) return false;
    state->numpy_empty = PyObject_GetAttrString(state->numpy, "empty");
    if (!state->numpy_empty) return false;
    state->numpy_array_type = PyObject_GetAttrString(state->numpy, "ndarray");
    if (!state->numpy_array_type) return false;
    state->base_name = PyUnicode_InternFromString("base");
    return state->base_name != NULL;
}

static int module_execute(PyObject *module) {
    module_state *state = PyModule_GetState(module);
    bool is_ready = import_names(state) && add_type(module, &network_spec, &state->network_type) &&
                    add_type(module, &context_spec, &state->context_type) &&
                    add_type(module, &request_spec, &state->request_type) &&
                    add_type(module, &memory_spec, &state->memory_type) &&
                    add_type(module, &queue_spec, &state->queue_type) &&
                    add_type(module, &fence_spec, &state->fence_type);
    return is_ready ? PyModule_AddStringConstant(module, "version", pnn_version()) : -1;
}

/* A list of the state's references that ends in NULL. */
#define REFERENCES(state)                                                                          \
    (PyObject * *[]) {                                                                             \
        &(state)->records, &(state)->numpy, &(state)->numpy_empty, &(state)->numpy_array_type,     \
            &(state)->base_name, &(state)->network_type, &(state)->context_type,                   \
            &(state)->request_type, &(state)->memory_type, &(state)->queue_type,                   \
            &(state)->fence_type, NULL                                                             \
    }

static int module_traverse(PyObject *module, visitproc visit, void *arg) {
    module_state *state = PyModule_GetState(module);
    for (PyObject ***each = REFERENCES(state); *each; each++) Py_VISIT(**each);
    return 0;
}

static int module_clear(PyObject *module) {
    module_state *state = PyModule_GetState(module);
    for (PyObject ***each = REFERENCES(state); *each; each++) Py_CLEAR(**each);
    return 0;
}

static void module_free(void *module) { module_clear(module); }

static PyMethodDef module_functions[] = {
    {"load", load_network, METH_VARARGS, "The work of pinnace.load."},
    {"describe", describe_model, METH_VARARGS, "The work of pinnace.describe."},
    {"pool", pool_create, METH_VARARGS, "The work of pinnace.Pool."},
    {"queue", queue_create, METH_VARARGS, "The work of pinnace.Queue."},
    {"import_memory", memory_from_object, METH_VARARGS, "The work of pinnace.Buffer."},
    {"import_descriptor", memory_from_descriptor, METH_VARARGS, "The work of pinnace.Buffer."},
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
