#include "running.h"

#include <string.h>

/* The type for a format of the struct module. The width comes from `itemsize`, because "l" is 4 or
 * 8 bytes according to its prefix. */
static pnn_type element_type(const char *format, Py_ssize_t itemsize) {
    static const pnn_type signed_types[] = {
        [1] = PNN_INT8, [2] = PNN_INT16, [4] = PNN_INT32, [8] = PNN_INT64};
    static const pnn_type unsigned_types[] = {
        [1] = PNN_UINT8, [2] = PNN_UINT16, [4] = PNN_UINT32, [8] = PNN_UINT64};
    static const pnn_type float_types[] = {[2] = PNN_FLOAT16, [4] = PNN_FLOAT32, [8] = PNN_FLOAT64};

    bool is_native_order = PY_LITTLE_ENDIAN ? *format == '<' : *format == '>' || *format == '!';
    if (*format == '@' || *format == '=' || is_native_order) format++;
    if (!format[0] || format[1])
        return strcmp(format, "Zf") == 0 ? PNN_COMPLEX64 : PNN_TYPE_UNKNOWN;
    if (itemsize > 8) return PNN_TYPE_UNKNOWN;
    switch (*format) {
    case 'e':
    case 'f':
    case 'd': return float_types[itemsize];
    case 'b':
    case 'h':
    case 'i':
    case 'l':
    case 'q':
    case 'n': return signed_types[itemsize];
    case 'B':
    case 'H':
    case 'I':
    case 'L':
    case 'Q':
    case 'N': return unsigned_types[itemsize];
    case '?': return PNN_BOOL;
    default: return PNN_TYPE_UNKNOWN;
    }
}

static PyObject *name_at(const entry_side *side, Py_ssize_t index) {
    return PyTuple_GetItem(side->names, index);
}

/* Follows views to what owns their bytes, which may be imported memory. */
static bool find_buffer(const module_state *module, PyObject *array, pnn_buffer **buffer) {
    PyObject *owner = Py_NewRef(array);
    while (owner) {
        PyObject *view = owner;
        if (PyMemoryView_Check(view)) {
            owner = PyObject_GetAttrString(view, "obj");
        } else if (PyObject_TypeCheck(view, (PyTypeObject *)module->numpy_array_type)) {
            owner = PyObject_GetAttr(view, module->base_name);
        } else {
            *buffer =
                Py_IS_TYPE(view, (PyTypeObject *)module->memory_type) ? memory_handle(view) : NULL;
            Py_DECREF(view);
            return true;
        }
        Py_DECREF(view);
    }
    return false;
}

/* NumPy wraps a DLPack tensor without a copy, and the view then keeps that wrapper. */
static bool view_dlpack(const module_state *module, const entry_side *side, Py_ssize_t index,
                        PyObject *tensor, Py_buffer *view) {
    PyObject *array = PyObject_CallMethod(module->numpy, "from_dlpack", "(O)", tensor);
    bool is_viewed = array && PyObject_GetBuffer(array, view, PyBUF_RECORDS_RO) == 0;
    Py_XDECREF(array);
    if (is_viewed || PyErr_ExceptionMatches(PyExc_MemoryError) ||
        !PyErr_ExceptionMatches(PyExc_Exception))
        return is_viewed;
    PyObject *type, *reason, *traceback;
    PyErr_Fetch(&type, &reason, &traceback);
    PyErr_NormalizeException(&type, &reason, &traceback);
    raise_error(module, PNN_INVALID_ARGUMENT, "%s %R cannot be shared by DLPack: %S", side->noun,
                name_at(side, index), reason);
    Py_XDECREF(type);
    Py_XDECREF(reason);
    Py_XDECREF(traceback);
    return false;
}

static bool take_view(const module_state *module, const entry_side *side, Py_ssize_t index,
                      PyObject *array, Py_buffer *view) {
    if (PyObject_GetBuffer(array, view, PyBUF_RECORDS_RO) == 0) return true;
    if (PyErr_ExceptionMatches(PyExc_MemoryError)) return false;
    PyErr_Clear();
    if (!PyObject_CheckBuffer(array) && PyObject_HasAttrString(array, "__dlpack__"))
        return view_dlpack(module, side, index, array, view);
    return raise_error(module, PNN_INVALID_ARGUMENT,
                       "%s %R must be an array of %s, and this %R is not", side->noun,
                       name_at(side, index), pnn_type_name(side->tensors[index]->type),
                       Py_TYPE(array));
}

/* Whether the type and the shape suit the model is for the library to say. */
static bool hold(const module_state *module, const entry_side *side, Py_ssize_t index,
                 PyObject *array, held_array *held) {
    Py_buffer *view = &held->view;
    if (!take_view(module, side, index, array, view)) return false;
    const char *format = view->format ? view->format : "B";
    held->type = element_type(format, view->itemsize);
    /* NumPy has no bfloat16, so it is given as its bits. */
    if (held->type == PNN_UINT16 && side->tensors[index]->type == PNN_BFLOAT16)
        held->type = PNN_BFLOAT16;
    if (held->type == PNN_TYPE_UNKNOWN) {
        return raise_error(module, PNN_INVALID_ARGUMENT,
                           "%s %R must be %s in this machine's byte order, not format '%s'",
                           side->noun, name_at(side, index),
                           pnn_type_name(side->tensors[index]->type), format);
    }
    if (view->ndim > PNN_MAX_RANK) {
        return raise_error(module, PNN_INVALID_ARGUMENT, "%s %R has rank %d, and the limit is %d",
                           side->noun, name_at(side, index), view->ndim, PNN_MAX_RANK);
    }
    held->shape = (pnn_shape){.rank = view->ndim};
    for (int axis = 0; axis < view->ndim; axis++) held->shape.dims[axis] = view->shape[axis];
    held->length = (size_t)view->len;
    held->row_stride = 0;
    held->buffer = NULL;
    return module->memory_count == 0 || find_buffer(module, array, &held->buffer);
}

/* Recognises images [batch, height, width, channels] whose only gaps are equal ones between rows.
 * The stride of an axis of length 1 means nothing. */
static bool find_row_stride(held_array *held) {
    const Py_buffer *view = &held->view;
    if (view->ndim != 4 || !view->strides) return false;
    const Py_ssize_t *shape = view->shape;
    const Py_ssize_t *strides = view->strides;
    Py_ssize_t pixel_bytes = shape[3] * view->itemsize;
    Py_ssize_t row_bytes = shape[2] * pixel_bytes;
    Py_ssize_t stride = strides[shape[1] > 1 ? 1 : 0];
    if ((shape[3] > 1 && strides[3] != view->itemsize) ||
        (shape[2] > 1 && strides[2] != pixel_bytes) ||
        (shape[0] > 1 && strides[0] != shape[1] * stride) || stride < row_bytes) {
        return false;
    }
    held->row_stride = (size_t)stride;
    held->length = (size_t)((shape[0] * shape[1] - 1) * stride + row_bytes);
    return true;
}

bool hold_input(const module_state *module, const entry_side *side, Py_ssize_t index,
                held_array *held, size_t *bytes_copied) {
    if (!hold(module, side, index, held->array, held)) return false;
    if (PyBuffer_IsContiguous(&held->view, 'C') || find_row_stride(held)) return true;
    if (!bytes_copied) {
        return raise_error(
            module, PNN_INVALID_ARGUMENT,
            "input %R must be C-contiguous, or images with padded rows, to be bound to a request",
            name_at(side, index));
    }
    PyObject *strided = PyObject_CallMethod(module->numpy, "asarray", "(O)", held->view.obj);
    PyBuffer_Release(&held->view);
    if (!strided) return false;
    PyObject *dense = PyObject_CallMethod(strided, "copy", "s", "C");
    Py_DECREF(strided);
    if (!dense) return false;
    bool is_held = hold(module, side, index, dense, held);
    Py_DECREF(dense);
    if (is_held) *bytes_copied += held->length;
    return is_held;
}

bool hold_output(const module_state *module, const entry_side *side, Py_ssize_t index,
                 held_array *held) {
    if (!hold(module, side, index, held->array, held)) return false;
    if (!held->view.readonly && PyBuffer_IsContiguous(&held->view, 'C')) return true;
    return raise_error(module, PNN_INVALID_ARGUMENT, "output %R must be %s", name_at(side, index),
                       held->view.readonly ? "writable" : "C-contiguous");
}

void let_go(held_array *held) {
    if (!held->array) return;
    held->buffer = NULL;
    PyBuffer_Release(&held->view);
    Py_CLEAR(held->array);
}

void fill_binding(pnn_binding *binding, Py_ssize_t index, const held_array *held) {
    char *start = held->buffer ? pnn_buffer_describe(held->buffer)->data : NULL;
    binding->size = sizeof *binding;
    binding->index = (size_t)index;
    binding->data = held->buffer ? NULL : held->view.buf;
    binding->length = held->length;
    binding->type = held->type;
    binding->shape = &held->shape;
    binding->buffer = held->buffer;
    binding->offset = held->buffer ? (size_t)((char *)held->view.buf - start) : 0;
    binding->row_stride = held->row_stride;
}

static bool take_from_dict(const module_state *module, const entry_side *side, PyObject *given,
                           held_array *const *held) {
    Py_ssize_t found = 0;
    for (Py_ssize_t i = 0; i < side->count; i++) {
        held[i]->array =
            Py_XNewRef(PyDict_GetItemWithError(given, PyTuple_GetItem(side->names, i)));
        if (!held[i]->array && PyErr_Occurred()) return false;
        found += held[i]->array != NULL;
    }
    PyObject *key;
    for (Py_ssize_t at = 0; found < PyDict_Size(given) && PyDict_Next(given, &at, &key, NULL);) {
        Py_INCREF(key);
        int known = PySequence_Contains(side->names, key);
        if (known == 0) {
            raise_error(module, PNN_INVALID_ARGUMENT, "the model has no %s %R; its %ss are %R",
                        side->noun, key, side->noun, side->names);
        }
        Py_DECREF(key);
        if (known <= 0) return false;
    }
    return true;
}

bool take_arrays(const module_state *module, const entry_side *side, PyObject *given,
                 held_array *const *held) {
    if (PyDict_Check(given)) return take_from_dict(module, side, given, held);
    if (!PyList_Check(given) && !PyTuple_Check(given)) {
        return raise_error(module, PNN_INVALID_ARGUMENT,
                           "the %ss must be a dict or a list of arrays, not %R", side->noun,
                           Py_TYPE(given));
    }
    Py_ssize_t count = PySequence_Size(given);
    if (count < 0) return false;
    if (count != side->count) {
        return raise_error(module, PNN_INVALID_ARGUMENT,
                           "the list of %ss has %zd, but the model has %zd: %R", side->noun, count,
                           side->count, side->names);
    }
    for (Py_ssize_t i = 0; i < count; i++) {
        held[i]->array = PySequence_GetItem(given, i);
        if (!held[i]->array) return false;
    }
    return true;
}
