#include "native.h"

/* Reads the model from `source`: a path as a str, or the model's own bytes. */
static bool load_model(const module_state *module, PyObject *source, pnn_model **model) {
    outcome result;
    if (PyUnicode_Check(source)) {
        PyObject *path;
        if (!PyUnicode_FSConverter(source, &path)) return false;
        const char *text = PyBytes_AsString(path);
        PyThreadState *thread = PyEval_SaveThread();
        ATTEMPT(&result, pnn_model_load(text, NULL, model, &result.error));
        PyEval_RestoreThread(thread);
        Py_DECREF(path);
    } else {
        Py_buffer data;
        if (PyObject_GetBuffer(source, &data, PyBUF_SIMPLE) < 0) return false;
        /* Another thread could change any other kind of buffer while it is being read. */
        pnn_model_options options = {.size = sizeof options,
                                     .borrow_memory = PyBytes_CheckExact(source)};
        PyThreadState *thread = PyEval_SaveThread();
        ATTEMPT(&result,
                pnn_model_load_memory(data.buf, (size_t)data.len, &options, model, &result.error));
        PyEval_RestoreThread(thread);
        PyBuffer_Release(&data);
    }
    return succeeded(module, &result);
}

static bool prepare(network_object *self, PyObject *source, const char *backends) {
    pnn_model *model = NULL;
    if (!load_model(self->module, source, &model)) return false;
    pnn_network_options options = {.size = sizeof options, .backends = backends};
    outcome result;
    PyThreadState *thread = PyEval_SaveThread();
    ATTEMPT(&result, pnn_network_prepare(model, &options, &self->handle, &result.error));
    pnn_model_release(model);
    PyEval_RestoreThread(thread);
    return succeeded(self->module, &result);
}

static bool start_pool(network_object *self, Py_ssize_t threads) {
    if (threads == 1) return true;
    if (threads < 0) {
        return raise_error(self->module, PNN_INVALID_ARGUMENT,
                           "threads must be positive, or 0 for automatic, not %zd", threads);
    }
    pnn_pool_options options = {.size = sizeof options, .threads = (size_t)threads};
    outcome result;
    ATTEMPT(&result, pnn_pool_create(&options, &self->pool, &result.error));
    return succeeded(self->module, &result);
}

static bool describe_side(const module_state *module, const char *noun,
                          const pnn_tensor_info *const *tensors, size_t count, entry_side *side) {
    *side = (entry_side){.noun = noun, .count = (Py_ssize_t)count, .tensors = tensors};
    side->records = tensor_records(module, tensors, count);
    side->names = side->records ? PyTuple_New(side->count) : NULL;
    if (!side->names) return false;
    for (Py_ssize_t i = 0; i < side->count; i++) {
        PyObject *name = PyObject_GetAttrString(PyTuple_GetItem(side->records, i), "name");
        if (!name || PyTuple_SetItem(side->names, i, name) < 0) return false;
    }
    return true;
}

static bool describe(network_object *self) {
    const module_state *module = self->module;
    const pnn_entry_info *entry = pnn_network_entry(self->handle, 0);
    return describe_side(module, "input", entry->inputs, entry->input_count, &self->inputs) &&
           describe_side(module, "output", entry->outputs, entry->output_count, &self->outputs);
}

PyObject *network_load(PyObject *module, PyObject *arguments) {
    PyObject *source;
    Py_ssize_t threads;
    const char *backends;
    if (!PyArg_ParseTuple(arguments, "Onz:load", &source, &threads, &backends)) return NULL;

    const module_state *state = PyModule_GetState(module);
    PyTypeObject *type = (PyTypeObject *)state->network_type;
    network_object *self = (network_object *)PyType_GenericAlloc(type, 0);
    if (!self) return NULL;
    self->module = state;
    if (prepare(self, source, backends) && describe(self) && start_pool(self, threads)) {
        return &self->base;
    }
    Py_DECREF(&self->base);
    return NULL;
}

static void network_deallocate(PyObject *object) {
    network_object *self = (network_object *)object;
    while (self->idle) runner_release(runner_pop(&self->idle));
    Py_XDECREF(self->inputs.records);
    Py_XDECREF(self->inputs.names);
    Py_XDECREF(self->outputs.records);
    Py_XDECREF(self->outputs.names);
    pnn_network_release(self->handle);
    pnn_pool_release(self->pool);
    free_object(object);
}

static PyObject *network_run(PyObject *object, PyObject *arguments, PyObject *keywords) {
    static char *names[] = {"inputs", NULL};
    network_object *self = (network_object *)object;
    PyObject *inputs;
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "O:run", names, &inputs)) return NULL;
    runner *borrowed = self->idle ? runner_pop(&self->idle) : runner_create(self);
    if (!borrowed) return NULL;
    PyObject *named = runner_run(borrowed, inputs, Py_None);
    runner_push(&self->idle, borrowed);
    return named;
}

static PyObject *network_context(PyObject *object, PyObject *Py_UNUSED(nothing)) {
    return context_create((network_object *)object);
}

static PyObject *network_inputs(PyObject *object, void *Py_UNUSED(closure)) {
    return Py_NewRef(((network_object *)object)->inputs.records);
}

static PyObject *network_outputs(PyObject *object, void *Py_UNUSED(closure)) {
    return Py_NewRef(((network_object *)object)->outputs.records);
}

static PyObject *network_nodes(PyObject *object, void *Py_UNUSED(closure)) {
    const network_object *self = (network_object *)object;
    const pnn_entry_info *entry = pnn_network_entry(self->handle, 0);
    return node_records(self->module, entry->nodes, entry->node_count);
}

static PyObject *network_backends(PyObject *object, void *Py_UNUSED(closure)) {
    const network_object *self = (network_object *)object;
    return backend_records(self->module, self->handle);
}

static PyObject *network_weight_bytes(PyObject *object, void *Py_UNUSED(closure)) {
    return PyLong_FromSize_t(pnn_network_weight_bytes(((network_object *)object)->handle));
}

static PyObject *network_threads(PyObject *object, void *Py_UNUSED(closure)) {
    const pnn_pool *pool = ((network_object *)object)->pool;
    return PyLong_FromSize_t(pool ? pnn_pool_threads(pool) : 1);
}

static PyMethodDef network_methods[] = {
    {"run", (PyCFunction)(void (*)(void))network_run, METH_VARARGS | METH_KEYWORDS,
     "run($self, /, inputs)\n--\n\n"
     "Runs on a dict or a list of arrays, and returns a dict of new arrays in the model's order."},
    {"context", network_context, METH_NOARGS,
     "context($self, /)\n--\n\nMakes a context, which adds working memory but no weights."},
    {0},
};

static PyGetSetDef network_properties[] = {
    {.name = "inputs", .get = network_inputs, .doc = "The inputs, in the model's order."},
    {.name = "outputs", .get = network_outputs, .doc = "The outputs, in the model's order."},
    {.name = "nodes", .get = network_nodes, .doc = "The nodes left after folding and fusion."},
    {.name = "backends", .get = network_backends, .doc = "The backends, in order of preference."},
    {.name = "weight_bytes", .get = network_weight_bytes, .doc = "Shared by all contexts."},
    {.name = "threads", .get = network_threads, .doc = "How many threads work on one run."},
    {0},
};

static PyType_Slot network_slots[] = {
    {Py_tp_doc, "A prepared model, from pinnace.load. Safe from any thread."},
    {Py_tp_dealloc, network_deallocate},
    {Py_tp_methods, network_methods},
    {Py_tp_getset, network_properties},
    {0},
};

PyType_Spec network_spec = {
    .name = "pinnace.Network",
    .basicsize = sizeof(network_object),
    .flags = Py_TPFLAGS_IMMUTABLETYPE | Py_TPFLAGS_DISALLOW_INSTANTIATION,
    .slots = network_slots,
};
