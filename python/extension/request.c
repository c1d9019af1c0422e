#include "running.h"

PyObject *request_create(PyObject *network, PyObject *arguments) {
    network_object *owner = (network_object *)network;
    PyObject *name;
    int forbid_copies;
    if (!PyArg_ParseTuple(arguments, "Op:request", &name, &forbid_copies)) return NULL;
    const entry_point *entry = network_check_open(owner) ? network_find_entry(owner, name) : NULL;
    if (!entry) return NULL;
    request_object *self =
        allocate_object(owner->module->request_type, owner->module->request_type);
    if (!self) return NULL;
    self->network = (network_object *)Py_NewRef(network);
    self->binder = binder_create(owner, entry, forbid_copies);
    if (self->binder) return &self->base;
    Py_DECREF(&self->base);
    return NULL;
}

static void request_deallocate(PyObject *object) {
    request_object *self = (request_object *)object;
    PyObject_GC_UnTrack(object);
    binder_release(self->binder);
    Py_DECREF(&self->network->base);
    free_object(object);
}

/* The arrays are left out: the collector must not clear one that the library has an address in. */
static int request_traverse(PyObject *object, visitproc visit, void *arg) {
    Py_VISIT(Py_TYPE(object));
    Py_VISIT(((request_object *)object)->network);
    return 0;
}

static bool claim(request_object *self) {
    if (atomic_load_explicit(&self->busy, memory_order_acquire)) {
        return raise_error(self->network->module, PNN_BUSY,
                           "the request is in a run that has not ended");
    }
    atomic_store_explicit(&self->busy, true, memory_order_relaxed);
    return true;
}

request_object *request_claim(const network_object *network, PyObject *object) {
    request_object *self = (request_object *)object;
    if (!Py_IS_TYPE(object, (PyTypeObject *)network->module->request_type)) {
        PyErr_Format(PyExc_TypeError, "a pinnace.Request is needed, not %R", Py_TYPE(object));
        return NULL;
    }
    if (self->network != network) {
        raise_error(network->module, PNN_INVALID_ARGUMENT, "the request is of another network");
        return NULL;
    }
    return claim(self) ? self : NULL;
}

static PyObject *bind(request_object *self, const entry_side *side, PyObject *given) {
    if (!claim(self)) return NULL;
    bool is_bound = binder_bind(self->binder, side, given, NULL);
    self->busy = false;
    return is_bound ? Py_NewRef(Py_None) : NULL;
}

static PyObject *request_bind_inputs(PyObject *object, PyObject *given) {
    request_object *self = (request_object *)object;
    return bind(self, &self->binder->entry->inputs, given);
}

static PyObject *request_bind_outputs(PyObject *object, PyObject *given) {
    request_object *self = (request_object *)object;
    return bind(self, &self->binder->entry->outputs, given);
}

static PyObject *request_outputs(PyObject *object, void *Py_UNUSED(closure)) {
    request_object *self = (request_object *)object;
    if (!claim(self)) return NULL;
    PyObject *named = binder_outputs(self->binder, NULL);
    self->busy = false;
    network_deliver(self->network);
    return named;
}

static PyObject *request_report(PyObject *object, void *Py_UNUSED(closure)) {
    request_object *self = (request_object *)object;
    if (!claim(self)) return NULL;
    PyObject *report =
        report_record(self->network->module, pnn_request_report(self->binder->handle),
                      self->binder->entry->outputs.names);
    self->busy = false;
    return report;
}

static PyMethodDef request_methods[] = {
    {"bind_inputs", request_bind_inputs, METH_O,
     "bind_inputs($self, inputs, /)\n--\n\n"
     "Binds a list of all the inputs, or a dict of some. On failure nothing changes."},
    {"bind_outputs", request_bind_outputs, METH_O,
     "bind_outputs($self, outputs, /)\n--\n\nAs bind_inputs."},
    {0},
};

static PyGetSetDef request_properties[] = {
    {.name = "outputs",
     .get = request_outputs,
     .doc = "The arrays that a run writes: those bound, and those that the request holds."},
    {.name = "report", .get = request_report, .doc = "What the last run did."},
    {0},
};

static PyType_Slot request_slots[] = {
    {Py_tp_doc, "An entry point bound to arrays, from Network.request. One run at a time."},
    {Py_tp_dealloc, request_deallocate},
    {Py_tp_traverse, request_traverse},
    {Py_tp_methods, request_methods},
    {Py_tp_getset, request_properties},
    {0},
};

PyType_Spec request_spec = {
    .name = "pinnace.Request",
    .basicsize = sizeof(request_object),
    .flags = SEALED | Py_TPFLAGS_HAVE_GC,
    .slots = request_slots,
};
