#include "native.h"

/* What the owner lent. The library may keep it for a moment after the last array has gone. */
typedef struct loan {
    notice link;
    mailbox *home;
    Py_buffer view; /* Zeros for a descriptor. */
    PyObject *callback;
} loan;

typedef struct memory_object {
    PyObject base;
    module_state *module;
    pnn_buffer *handle;
} memory_object;

static void post_loan(void *user) {
    loan *lent = user;
    mailbox_post(lent->home, &lent->link);
}

static void loan_destroy(loan *lent) {
    PyBuffer_Release(&lent->view);
    Py_DECREF(lent->callback);
    PyMem_Free(lent);
}

void memory_deliver(module_state *module) {
    for (loan *lent; (lent = (loan *)mailbox_take(&module->released));) {
        /* First, so that the callback can close or resize what it lent. */
        PyBuffer_Release(&lent->view);
        if (lent->callback != Py_None) call_back(lent->callback, "()");
        loan_destroy(lent);
    }
}

static loan *loan_create(module_state *module, PyObject *callback) {
    loan *lent = PyMem_Calloc(1, sizeof *lent);
    if (!lent) return (loan *)PyErr_NoMemory();
    lent->home = &module->released;
    lent->callback = Py_NewRef(callback);
    return lent;
}

static pnn_buffer_options options_for(loan *lent, bool read_only) {
    return (pnn_buffer_options){.size = sizeof(pnn_buffer_options),
                                .read_only = read_only,
                                .released = post_loan,
                                .user = lent};
}

/* Takes the loan, and the handle if importing made one. */
static PyObject *finish_import(module_state *module, loan *lent, pnn_buffer *handle,
                               outcome *result) {
    if (!succeeded(module, result)) {
        loan_destroy(lent);
        return NULL;
    }
    memory_object *self = allocate_object(module->memory_type, module->memory_type);
    if (!self) {
        pnn_buffer_release(handle);
        return NULL;
    }
    self->module = module;
    self->handle = handle;
    module->memory_count++;
    return &self->base;
}

PyObject *memory_from_object(PyObject *module, PyObject *arguments) {
    PyObject *source, *callback;
    int read_only;
    if (!PyArg_ParseTuple(arguments, "OpO:Buffer", &source, &read_only, &callback)) return NULL;
    module_state *state = PyModule_GetState(module);
    loan *lent = loan_create(state, callback);
    if (!lent) return NULL;
    Py_buffer *view = &lent->view;
    if (PyObject_GetBuffer(source, view, PyBUF_STRIDES) < 0 ||
        (!PyBuffer_IsContiguous(view, 'C') &&
         !raise_error(state, PNN_INVALID_ARGUMENT, "a buffer's memory must be C-contiguous"))) {
        loan_destroy(lent);
        return NULL;
    }
    pnn_buffer_options options = options_for(lent, read_only || view->readonly);
    pnn_buffer *handle = NULL;
    outcome result;
    ATTEMPT(&result, pnn_buffer_import_memory(view->buf, (size_t)view->len, &options, &handle,
                                              &result.error));
    return finish_import(state, lent, handle, &result);
}

PyObject *memory_from_descriptor(PyObject *module, PyObject *arguments) {
    PyObject *file, *callback;
    long long offset;
    Py_ssize_t length;
    int read_only;
    if (!PyArg_ParseTuple(arguments, "OLnpO:from_descriptor", &file, &offset, &length, &read_only,
                          &callback)) {
        return NULL;
    }
    int descriptor = PyObject_AsFileDescriptor(file);
    if (descriptor < 0) return NULL;
    module_state *state = PyModule_GetState(module);
    loan *lent = loan_create(state, callback);
    if (!lent) return NULL;
    pnn_buffer_options options = options_for(lent, read_only);
    pnn_buffer *handle = NULL;
    outcome result;
    ATTEMPT_WITHOUT_GIL(&result,
                        pnn_buffer_import_descriptor(descriptor, (uint64_t)offset, (size_t)length,
                                                     &options, &handle, &result.error));
    return finish_import(state, lent, handle, &result);
}

pnn_buffer *memory_handle(PyObject *memory) { return ((memory_object *)memory)->handle; }

static void memory_deallocate(PyObject *object) {
    memory_object *self = (memory_object *)object;
    self->module->memory_count--;
    pnn_buffer_release(self->handle);
    memory_deliver(self->module);
    free_object(object);
}

static int memory_export(PyObject *object, Py_buffer *view, int flags) {
    const pnn_buffer_info *info = pnn_buffer_describe(memory_handle(object));
    return PyBuffer_FillInfo(view, object, info->data, (Py_ssize_t)info->length, info->read_only,
                             flags);
}

static PyObject *memory_describe(PyObject *object, PyObject *Py_UNUSED(nothing)) {
    const pnn_buffer_info *info = pnn_buffer_describe(memory_handle(object));
    return Py_BuildValue("nNN", (Py_ssize_t)info->length, PyBool_FromLong(info->read_only),
                         PyBool_FromLong(info->is_dma_buf));
}

static PyMethodDef memory_methods[] = {
    {"describe", memory_describe, METH_NOARGS, "(length, read_only, is_dma_buf)"},
    {0},
};

static PyType_Slot memory_slots[] = {
    {Py_tp_doc, "What a pinnace.Buffer and its arrays keep alive."},
    {Py_tp_dealloc, memory_deallocate},
    {Py_tp_methods, memory_methods},
    {Py_bf_getbuffer, memory_export},
    {0},
};

PyType_Spec memory_spec = {
    .name = "pinnace._native.Memory",
    .basicsize = sizeof(memory_object),
    .flags = SEALED,
    .slots = memory_slots,
};
