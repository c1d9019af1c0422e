#include "running.h"

PyObject *context_create(PyObject *network, PyObject *arguments) {
    network_object *owner = (network_object *)network;
    if (!network_check_open(owner)) return NULL;
    pnn_context_options options = {.size = sizeof options};
    PyObject *type;
    int profile, lock_memory, dump_tensors, flush_denormals;
    if (!PyArg_ParseTuple(arguments, "OO&ppO&pp:context", &type, as_pool, &options.pool, &profile,
                          &lock_memory, as_text, &options.dump_folder, &dump_tensors,
                          &flush_denormals)) {
        return NULL;
    }
    if (!options.pool) options.pool = owner->pool;
    options.profile = profile;
    options.lock_memory = lock_memory;
    options.dump_tensors = dump_tensors;
    options.flush_denormals = flush_denormals;
    context_object *self = allocate_object(type, owner->module->context_type);
    if (!self) return NULL;
    self->network = (network_object *)Py_NewRef(network);
    self->runner = runner_create(owner, &options);
    if (self->runner) return &self->base;
    Py_DECREF(&self->base);
    return NULL;
}

static void context_deallocate(PyObject *object) {
    context_object *self = (context_object *)object;
    PyObject_GC_UnTrack(object);
    runner_release(self->runner);
    Py_XDECREF(self->supplied);
    memory_deliver(self->network->module);
    Py_DECREF(&self->network->base);
    free_object(object);
}

static int context_traverse(PyObject *object, visitproc visit, void *arg) {
    Py_VISIT(Py_TYPE(object));
    Py_VISIT(((context_object *)object)->network);
    return 0;
}

bool context_refuse(const context_object *self) {
    return raise_error(self->network->module, PNN_BUSY,
                       "the context is in another call; give each thread its own, or use "
                       "Network.run");
}

/* The library has its own flag, but a run is several of its calls, and ours must span them. */
static bool claim(context_object *self) {
    if (self->busy) return context_refuse(self);
    if (atomic_load(&self->submitted)) {
        return raise_error(self->network->module, PNN_BUSY,
                           "the context has a submitted run that has not ended");
    }
    self->busy = true;
    return true;
}

/* Ends a claim, and passes `returned` on. */
static PyObject *finish(context_object *self, PyObject *returned) {
    self->busy = false;
    network_deliver(self->network);
    return returned;
}

static PyObject *none_if_succeeded(const context_object *self, outcome *result) {
    return succeeded(self->network->module, result) ? Py_NewRef(Py_None) : NULL;
}

static PyObject *context_run(PyObject *object, PyObject *const *values, Py_ssize_t count,
                             PyObject *names) {
    context_object *self = (context_object *)object;
    run_call call;
    if (!parse_run_call(values, count, names, &call) || !claim(self)) return NULL;
    return finish(self, runner_run(self->runner, &call));
}

typedef PyObject *request_action(context_object *self, pnn_request *request);

/* `given` is a request, or None for the one that the context runs arrays with. */
static PyObject *with_request(PyObject *object, PyObject *given, request_action *act) {
    context_object *self = (context_object *)object;
    if (!claim(self)) return NULL;
    if (given == Py_None) {
        binder *own = runner_binder(self->runner);
        if (own) binder_bind_remains(own);
        return finish(self, own ? act(self, own->handle) : NULL);
    }
    request_object *request = request_claim(self->network, given);
    if (!request) return finish(self, NULL);
    PyObject *returned = act(self, request->binder->handle);
    request->busy = false;
    return finish(self, returned);
}

static PyObject *plan(context_object *self, pnn_request *request) {
    const pnn_plan_info *info = NULL;
    outcome result;
    ATTEMPT_WITHOUT_GIL(&result,
                        pnn_context_plan(self->runner->handle, request, &info, &result.error));
    if (!succeeded(self->network->module, &result)) return NULL;
    PyObject *record = plan_record(self->network->module, info);
    if (!record) return NULL;
    const pnn_step_time *times = pnn_context_profile(self->runner->handle);
    return Py_BuildValue("NN", record,
                         times ? time_records(times, info->step_count) : Py_NewRef(Py_None));
}

static PyObject *allocate(context_object *self, pnn_request *request) {
    outcome result;
    ATTEMPT_WITHOUT_GIL(&result,
                        pnn_context_allocate(self->runner->handle, request, &result.error));
    return none_if_succeeded(self, &result);
}

static PyObject *warm_up(context_object *self, pnn_request *request) {
    outcome result;
    ATTEMPT_WITHOUT_GIL(&result, pnn_context_warm_up(self->runner->handle, request, &result.error));
    return none_if_succeeded(self, &result);
}

static PyObject *context_plan(PyObject *object, PyObject *request) {
    return with_request(object, request, plan);
}

static PyObject *context_allocate(PyObject *object, PyObject *request) {
    return with_request(object, request, allocate);
}

static PyObject *context_warm_up(PyObject *object, PyObject *request) {
    return with_request(object, request, warm_up);
}

/* Supplies `memory`, or frees the working memory if that is NULL. */
static PyObject *replace_memory(context_object *self, PyObject *memory) {
    if (!claim(self)) return NULL;
    pnn_context *handle = self->runner->handle;
    pnn_buffer *buffer = memory ? memory_handle(memory) : NULL;
    outcome result;
    ATTEMPT_WITHOUT_GIL(&result, buffer ? pnn_context_supply(handle, buffer, &result.error)
                                        : pnn_context_free(handle, &result.error));
    PyObject *replaced = NULL;
    if (result.status == PNN_OK) {
        replaced = self->supplied;
        self->supplied = Py_XNewRef(memory);
    }
    PyObject *returned = finish(self, none_if_succeeded(self, &result));
    Py_XDECREF(replaced);
    return returned;
}

static PyObject *context_supply(PyObject *object, PyObject *arguments) {
    context_object *self = (context_object *)object;
    PyObject *memory;
    if (!PyArg_ParseTuple(arguments, "O!:supply", self->network->module->memory_type, &memory))
        return NULL;
    return replace_memory(self, memory);
}

static PyObject *context_free(PyObject *object, PyObject *Py_UNUSED(nothing)) {
    return replace_memory((context_object *)object, NULL);
}

static PyObject *context_reset(PyObject *object, PyObject *Py_UNUSED(nothing)) {
    context_object *self = (context_object *)object;
    if (!claim(self)) return NULL;
    outcome result;
    ATTEMPT_WITHOUT_GIL(&result, pnn_context_reset(self->runner->handle, &result.error));
    return finish(self, none_if_succeeded(self, &result));
}

static bool save_into(const context_object *self, char *bytes, size_t *length) {
    outcome result;
    ATTEMPT_WITHOUT_GIL(
        &result, pnn_context_save(self->runner->handle, bytes, *length, length, &result.error));
    return succeeded(self->network->module, &result);
}

static PyObject *context_save(PyObject *object, PyObject *Py_UNUSED(nothing)) {
    context_object *self = (context_object *)object;
    if (!claim(self)) return NULL;
    size_t length = 0;
    PyObject *saved =
        save_into(self, NULL, &length) ? PyBytes_FromStringAndSize(NULL, (Py_ssize_t)length) : NULL;
    if (saved && !save_into(self, PyBytes_AsString(saved), &length)) Py_CLEAR(saved);
    return finish(self, saved);
}

static PyObject *context_restore(PyObject *object, PyObject *arguments) {
    context_object *self = (context_object *)object;
    Py_buffer saved;
    if (!PyArg_ParseTuple(arguments, "y*:restore", &saved)) return NULL;
    PyObject *returned = NULL;
    if (claim(self)) {
        outcome result;
        ATTEMPT(&result, pnn_context_restore(self->runner->handle, saved.buf, (size_t)saved.len,
                                             &result.error));
        returned = finish(self, none_if_succeeded(self, &result));
    }
    PyBuffer_Release(&saved);
    return returned;
}

static PyObject *context_cancel(PyObject *object, PyObject *Py_UNUSED(nothing)) {
    pnn_context_cancel(((context_object *)object)->runner->handle);
    Py_RETURN_NONE;
}

static PyObject *context_write_trace(PyObject *object, PyObject *arguments) {
    context_object *self = (context_object *)object;
    const char *path;
    if (!PyArg_ParseTuple(arguments, "y:write_trace", &path) || !claim(self)) return NULL;
    outcome result;
    ATTEMPT_WITHOUT_GIL(&result,
                        pnn_context_write_trace(self->runner->handle, path, &result.error));
    return finish(self, none_if_succeeded(self, &result));
}

static PyObject *context_report(PyObject *object, void *Py_UNUSED(closure)) {
    const context_object *self = (context_object *)object;
    const saved_report *saved = self->runner->report;
    return report_record(self->network->module, &saved->report, saved->entry->outputs.names);
}

static PyObject *context_network(PyObject *object, void *Py_UNUSED(closure)) {
    return Py_NewRef(&((context_object *)object)->network->base);
}

static PyMethodDef context_methods[] = {
    {RUN_METHOD(context_run), RUN_SIGNATURE "As Network.run, in this context and with its state."},
    {"reset", context_reset, METH_NOARGS,
     "reset($self, /)\n--\n\nGives every variable its first value again."},
    {"save", context_save, METH_NOARGS,
     "save($self, /)\n--\n\nThe state, as bytes that any context of this model can restore."},
    {"restore", context_restore, METH_VARARGS,
     "restore($self, saved, /)\n--\n\nTakes a state from `save`. On failure nothing changes."},
    {"free", context_free, METH_NOARGS,
     "free($self, /)\n--\n\n"
     "Frees the working memory, or lets go of what was supplied. The context stays usable."},
    {"cancel", context_cancel, METH_NOARGS,
     "cancel($self, /)\n--\n\nStops the current run, if there is one. Safe from any thread."},
    {"_plan", context_plan, METH_O, "(plan, the last run's times or None)"},
    {"_allocate", context_allocate, METH_O, NULL},
    {"_warm_up", context_warm_up, METH_O, NULL},
    {"_supply", context_supply, METH_VARARGS, NULL},
    {"_write_trace", context_write_trace, METH_VARARGS, NULL},
    {0},
};

static PyGetSetDef context_properties[] = {
    {.name = "report", .get = context_report, .doc = "What the last call of `run` did."},
    {.name = "network", .get = context_network, .doc = "The network that made the context."},
    {0},
};

static PyType_Slot context_slots[] = {
    {Py_tp_doc, "The base of pinnace.Context."}, {Py_tp_dealloc, context_deallocate},
    {Py_tp_traverse, context_traverse},          {Py_tp_methods, context_methods},
    {Py_tp_getset, context_properties},          {0},
};

PyType_Spec context_spec = {
    .name = "pinnace._native.Context",
    .basicsize = sizeof(context_object),
    .flags = SEALED | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC,
    .slots = context_slots,
};
