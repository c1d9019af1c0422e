#include "native.h"

#include <string.h>

/* The type for a format of the struct module. The width comes from `itemsize`, because "l" is 4 or
 * 8 bytes according to its prefix. */
static pnn_type element_type(const char *format, Py_ssize_t itemsize) {
    static const pnn_type signed_types[] = {
        [1] = PNN_INT8, [2] = PNN_INT16, [4] = PNN_INT32, [8] = PNN_INT64};
    static const pnn_type unsigned_types[] = {
        [1] = PNN_UINT8, [2] = PNN_UINT16, [4] = PNN_UINT32, [8] = PNN_UINT64};
    static const pnn_type float_types[] = {[2] = PNN_FLOAT16, [4] = PNN_FLOAT32, [8] = PNN_FLOAT64};

    format += strspn(format, PY_LITTLE_ENDIAN ? "@=<" : "@=>!");
    if (strcmp(format, "Zf") == 0) return PNN_COMPLEX64;
    if (strlen(format) != 1 || itemsize > 8) return PNN_TYPE_UNKNOWN;
    if (strchr("efd", *format)) return float_types[itemsize];
    if (strchr("bhilqn", *format)) return signed_types[itemsize];
    if (strchr("BHILQN", *format)) return unsigned_types[itemsize];
    return *format == '?' ? PNN_BOOL : PNN_TYPE_UNKNOWN;
}

/* Whether the type and the shape suit the model is for the library to say. */
static bool hold(const module_state *module, const entry_side *side, Py_ssize_t index,
                 PyObject *array, held_array *held) {
    PyObject *name = PyTuple_GetItem(side->names, index);
    Py_buffer *view = &held->view;
    if (PyObject_GetBuffer(array, view, PyBUF_RECORDS_RO) < 0) {
        if (PyErr_ExceptionMatches(PyExc_MemoryError)) return false;
        PyErr_Clear();
        return raise_error(module, PNN_INVALID_ARGUMENT,
                           "%s %R must be an array of %s, and this %R is not", side->noun, name,
                           pnn_type_name(side->tensors[index]->type), Py_TYPE(array));
    }
    const char *format = view->format ? view->format : "B";
    held->type = element_type(format, view->itemsize);
    if (held->type == PNN_TYPE_UNKNOWN) {
        return raise_error(module, PNN_INVALID_ARGUMENT,
                           "%s %R must be %s in this machine's byte order, not format '%s'",
                           side->noun, name, pnn_type_name(side->tensors[index]->type), format);
    }
    if (view->ndim > PNN_MAX_RANK) {
        return raise_error(module, PNN_INVALID_ARGUMENT, "%s %R has rank %d, and the limit is %d",
                           side->noun, name, view->ndim, PNN_MAX_RANK);
    }
    held->shape = (pnn_shape){.rank = view->ndim};
    for (int axis = 0; axis < view->ndim; axis++) held->shape.dims[axis] = view->shape[axis];
    return true;
}

static bool usable_in_place(const Py_buffer *view) {
    return PyBuffer_IsContiguous(view, 'C') && (uintptr_t)view->buf % (size_t)view->itemsize == 0;
}

bool hold_input(const network_object *network, Py_ssize_t index, PyObject *array, held_array *held,
                size_t *bytes_copied) {
    const module_state *module = network->module;
    if (!hold(module, &network->inputs, index, array, held)) return false;
    if (usable_in_place(&held->view)) return true;

    PyBuffer_Release(&held->view);
    PyObject *strided = PyObject_CallMethod(module->numpy, "asarray", "(O)", array);
    if (!strided) return false;
    PyObject *dense = PyObject_CallMethod(strided, "copy", "s", "C");
    Py_DECREF(strided);
    if (!dense) return false;
    bool is_held = hold(module, &network->inputs, index, dense, held);
    Py_DECREF(dense);
    if (is_held) *bytes_copied += (size_t)held->view.len;
    return is_held;
}

bool hold_output(const network_object *network, Py_ssize_t index, PyObject *array,
                 held_array *held) {
    if (!hold(network->module, &network->outputs, index, array, held)) return false;
    if (!held->view.readonly && usable_in_place(&held->view)) return true;
    return raise_error(network->module, PNN_INVALID_ARGUMENT, "output %R must be %s",
                       PyTuple_GetItem(network->outputs.names, index),
                       held->view.readonly ? "writable" : "C-contiguous and aligned");
}
