#include "native.h"

#include <math.h>

int as_nanoseconds(PyObject *seconds, void *nanoseconds) {
    double value = seconds == Py_None ? INFINITY : PyFloat_AsDouble(seconds) * 1e9;
    if (PyErr_Occurred()) return 0;
    if (isnan(value)) {
        PyErr_SetString(PyExc_ValueError, "a time cannot be NaN");
        return 0;
    }
    /* That is 146 years, and leaves room to add one time to another. */
    *(uint64_t *)nanoseconds = value >= 0x1p62 ? 0 : (uint64_t)fmax(value, 1);
    return 1;
}

int as_nanoseconds_or_ever(PyObject *seconds, void *nanoseconds) {
    uint64_t *result = nanoseconds;
    if (!as_nanoseconds(seconds, result)) return 0;
    if (seconds != Py_None && *result == 0) *result = UINT64_MAX;
    return 1;
}

int as_text(PyObject *bytes, void *text) {
    *(char **)text = NULL;
    return bytes == Py_None || PyBytes_AsStringAndSize(bytes, text, NULL) == 0;
}

int as_scheduling(PyObject *tuple, void *options) {
    PyObject *cpus;
    int policy, priority;
    if (!PyArg_ParseTuple(tuple, "Sii", &cpus, &policy, &priority)) return 0;
    *(pnn_thread_options *)options =
        (pnn_thread_options){.size = sizeof(pnn_thread_options),
                             .cpus = (const void *)PyBytes_AsString(cpus),
                             .cpu_count = (size_t)PyBytes_Size(cpus) / sizeof(int),
                             .policy = (pnn_policy)policy,
                             .priority = priority};
    return 1;
}

static const char pool_name[] = "pnn_pool";

int as_pool(PyObject *capsule, void *pool) {
    *(pnn_pool **)pool = capsule == Py_None ? NULL : PyCapsule_GetPointer(capsule, pool_name);
    return !PyErr_Occurred();
}

static void pool_destroy(PyObject *capsule) {
    pnn_pool_release(PyCapsule_GetPointer(capsule, pool_name));
}

PyObject *pool_create(PyObject *module, PyObject *arguments) {
    Py_ssize_t threads;
    pnn_thread_options scheduling;
    if (!PyArg_ParseTuple(arguments, "nO&:Pool", &threads, as_scheduling, &scheduling)) return NULL;
    pnn_pool_options options = {
        .size = sizeof options, .threads = (size_t)threads, .scheduling = &scheduling};
    pnn_pool *pool = NULL;
    outcome result;
    ATTEMPT_WITHOUT_GIL(&result, pnn_pool_create(&options, &pool, &result.error));
    if (!succeeded(PyModule_GetState(module), &result)) return NULL;
    PyObject *capsule = PyCapsule_New(pool, pool_name, pool_destroy);
    if (capsule) return Py_BuildValue("Nn", capsule, (Py_ssize_t)pnn_pool_threads(pool));
    pnn_pool_release(pool);
    return NULL;
}
