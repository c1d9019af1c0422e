#include "running.h"

#include <stdlib.h>
#include <string.h>

typedef struct log_message {
    notice link;
    int level; /* As the logging module numbers them. */
    char text[];
} log_message;

void network_post_message(void *network, pnn_log_level level, const char *message) {
    size_t bytes = strlen(message) + 1;
    log_message *posted = malloc(sizeof *posted + bytes);
    if (!posted) return;
    posted->level = level == PNN_LOG_WARNING ? 30 : 20;
    memcpy(posted->text, message, bytes);
    mailbox_post(&((network_object *)network)->messages, &posted->link);
}

static PyObject *as_message(void *text) { return message_text(text); }

void network_deliver(network_object *network) {
    for (log_message *each; (each = (log_message *)mailbox_take(&network->messages)); free(each)) {
        if (network->log) call_back(network->log, "(iO&)", each->level, as_message, each->text);
    }
    memory_deliver(network->module);
}

bool network_check_open(const network_object *network) {
    return !network->is_closed ||
           raise_error(network->module, PNN_INVALID_ARGUMENT, "the network has been closed");
}

void network_end_use(network_object *network) {
    if (--network->users > 0 || !network->is_closed) return;
    pnn_network_release(network->handle);
    network->handle = NULL;
    network->pool = NULL;
    Py_CLEAR(network->pool_capsule);
}

static PyObject *network_close(PyObject *object, PyObject *Py_UNUSED(nothing)) {
    network_object *self = (network_object *)object;
    self->is_closed = true;
    self->users++;
    while (self->idle) runner_release(runner_borrow(self));
    network_end_use(self);
    network_deliver(self);
    Py_RETURN_NONE;
}

const entry_point *network_find_entry(const network_object *network, PyObject *name) {
    if (name == Py_None) return network->entries;
    for (size_t i = 0; PyUnicode_Check(name) && i < network->entry_count; i++) {
        if (PyUnicode_Compare(name, network->entries[i].name) == 0) return &network->entries[i];
    }
    PyObject *names = PyList_New(0);
    for (size_t i = 0; names && i < network->entry_count; i++) {
        if (PyList_Append(names, network->entries[i].name) < 0) Py_CLEAR(names);
    }
    if (!names) return NULL;
    raise_error(network->module, PNN_INVALID_ARGUMENT,
                "there is no entry point %R; the model has %R", name, names);
    Py_DECREF(names);
    return NULL;
}

static void network_deallocate(PyObject *object) {
    network_object *self = (network_object *)object;
    PyObject_GC_UnTrack(object);
    while (self->idle) runner_release(runner_borrow(self));
    for (size_t i = 0; i < self->entry_count; i++) {
        entry_point *entry = &self->entries[i];
        Py_XDECREF(entry->name);
        Py_XDECREF(entry->inputs.records);
        Py_XDECREF(entry->inputs.names);
        Py_XDECREF(entry->outputs.records);
        Py_XDECREF(entry->outputs.names);
    }
    PyMem_Free(self->entries);
    pnn_network_release(self->handle);
    Py_XDECREF(self->pool_capsule);
    Py_CLEAR(self->log);
    network_deliver(self);
    free_object(object);
}

/* The type is left out. It keeps the module's state, which deallocating needs, and the collector
 * could otherwise clear it first when Python exits. */
static int network_traverse(PyObject *object, visitproc visit, void *arg) {
    Py_VISIT(((network_object *)object)->log);
    return 0;
}

static int network_clear(PyObject *object) {
    Py_CLEAR(((network_object *)object)->log);
    return 0;
}

static PyObject *network_run(PyObject *object, PyObject *const *values, Py_ssize_t count,
                             PyObject *names) {
    network_object *self = (network_object *)object;
    run_call call;
    if (!parse_run_call(values, count, names, &call) || !network_check_open(self)) return NULL;
    runner *borrowed = runner_borrow(self);
    if (!borrowed) return NULL;
    PyObject *named = runner_run(borrowed, &call);
    runner_give_back(borrowed);
    network_deliver(self);
    return named;
}

static PyObject *network_measure_peak(PyObject *object, PyObject *arguments) {
    Py_ssize_t index;
    network_object *self = (network_object *)object;
    if (!PyArg_ParseTuple(arguments, "n", &index) || !network_check_open(self)) return NULL;
    self->users++;
    PyThreadState *thread = PyEval_SaveThread();
    double peak = pnn_network_measure_peak(self->handle, (size_t)index);
    PyEval_RestoreThread(thread);
    network_end_use(self);
    return PyFloat_FromDouble(peak);
}

/* Making records runs Python, in which another thread could close the network. */
static PyObject *while_open(PyObject *object, PyObject *(*make)(const network_object *self)) {
    network_object *self = (network_object *)object;
    if (!network_check_open(self)) return NULL;
    self->users++;
    PyObject *made = make(self);
    network_end_use(self);
    return made;
}

static PyObject *make_entries(const network_object *self) {
    PyObject *entries = PyList_New((Py_ssize_t)self->entry_count);
    for (size_t i = 0; entries && i < self->entry_count; i++) {
        PyObject *entry = entry_record(self->module, self->entries[i].info);
        if (!entry || PyList_SetItem(entries, (Py_ssize_t)i, entry) < 0) Py_CLEAR(entries);
    }
    return entries;
}

static PyObject *network_entries(PyObject *object, PyObject *Py_UNUSED(nothing)) {
    return while_open(object, make_entries);
}

static PyObject *network_inputs(PyObject *object, void *Py_UNUSED(closure)) {
    return Py_NewRef(((network_object *)object)->entries->inputs.records);
}

static PyObject *network_outputs(PyObject *object, void *Py_UNUSED(closure)) {
    return Py_NewRef(((network_object *)object)->entries->outputs.records);
}

static PyObject *make_backends(const network_object *self) {
    return backend_records(self->module, self->handle);
}

static PyObject *make_variables(const network_object *self) {
    return variable_records(self->module, self->handle);
}

static PyObject *make_cache(const network_object *self) {
    return cache_record(self->module, pnn_network_cache(self->handle));
}

static PyObject *network_backends(PyObject *object, void *Py_UNUSED(closure)) {
    return while_open(object, make_backends);
}

static PyObject *network_variables(PyObject *object, void *Py_UNUSED(closure)) {
    return while_open(object, make_variables);
}

static PyObject *network_cache(PyObject *object, void *Py_UNUSED(closure)) {
    return while_open(object, make_cache);
}

static PyObject *network_weight_bytes(PyObject *object, void *Py_UNUSED(closure)) {
    return PyLong_FromSize_t(pnn_network_weight_bytes(((network_object *)object)->handle));
}

static PyObject *network_threads(PyObject *object, void *Py_UNUSED(closure)) {
    const pnn_pool *pool = ((network_object *)object)->pool;
    return PyLong_FromSize_t(pool ? pnn_pool_threads(pool) : 1);
}

static PyMethodDef network_methods[] = {
    {RUN_METHOD(network_run), RUN_SIGNATURE
     "Runs a request, or a dict or a list of arrays. Returns a dict of the outputs, in the "
     "model's\n"
     "order. `outputs` is a list of all the arrays to write or a dict of some; the rest are "
     "made.\n\n"
     "A model with variables starts from their first values; a Context keeps them between runs.\n"
     "Deadlines are times on time.monotonic's clock; the other times are in seconds."},
    {"close", network_close, METH_NOARGS, NULL},
    {"_context", context_create, METH_VARARGS, NULL},
    {"_request", request_create, METH_VARARGS, NULL},
    {"_entries", network_entries, METH_NOARGS, NULL},
    {"_measure_peak", network_measure_peak, METH_VARARGS, NULL},
    {0},
};

static PyGetSetDef network_properties[] = {
    {.name = "inputs", .get = network_inputs, .doc = "The default entry point's, in order."},
    {.name = "outputs", .get = network_outputs, .doc = "The default entry point's, in order."},
    {.name = "variables", .get = network_variables, .doc = "What a context keeps between runs."},
    {.name = "backends", .get = network_backends, .doc = "The backends, in order of preference."},
    {.name = "cache", .get = network_cache, .doc = "What loading did with the cache."},
    {.name = "weight_bytes", .get = network_weight_bytes, .doc = "Shared by all contexts."},
    {.name = "threads", .get = network_threads, .doc = "How many threads work on one run."},
    {0},
};

static PyType_Slot network_slots[] = {
    {Py_tp_doc, "The base of pinnace.Network."},
    {Py_tp_dealloc, network_deallocate},
    {Py_tp_traverse, network_traverse},
    {Py_tp_clear, network_clear},
    {Py_tp_methods, network_methods},
    {Py_tp_getset, network_properties},
    {0},
};

PyType_Spec network_spec = {
    .name = "pinnace._native.Network",
    .basicsize = sizeof(network_object),
    .flags = SEALED | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC,
    .slots = network_slots,
};
