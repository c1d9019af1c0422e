#include "running.h"

static bool parse_fully(PyObject *arguments, PyObject *keywords, run_call *call) {
    static char *names[] = {"inputs",  "outputs", "entry",      "deadline",     "start_deadline",
                            "timeout", "timed",   "keep_awake", "loop_timeout", NULL};
    pnn_run_options *options = &call->options;
    int timed = false;
    bool is_parsed = PyArg_ParseTupleAndKeywords(
        arguments, keywords, "O|O$OO&O&O&pO&O&:run", names, &call->inputs, &call->outputs,
        &call->entry, as_nanoseconds, &options->deadline_ns, as_nanoseconds,
        &options->start_deadline_ns, as_nanoseconds, &options->timeout_ns, &timed, as_nanoseconds,
        &options->keep_awake_ns, as_nanoseconds_or_ever, &options->loop_timeout_ns);
    options->timed = timed;
    call->has_options = true;
    return is_parsed;
}

/* Python's parser would be a fifth of a small run, so the usual calls go around it. */
bool parse_run_call(PyObject *const *values, Py_ssize_t count, PyObject *names, run_call *call) {
    *call = (run_call){.outputs = Py_None, .entry = Py_None, .options.size = sizeof call->options};
    Py_ssize_t named = names ? PyTuple_Size(names) : 0;
    if (named == 0
            ? count == 1 || count == 2
            : count == 1 && named == 1 &&
                  PyUnicode_CompareWithASCIIString(PyTuple_GetItem(names, 0), "outputs") == 0) {
        call->inputs = values[0];
        if (count + named == 2) call->outputs = values[1];
        return true;
    }
    PyObject *arguments = PyTuple_New(count);
    PyObject *keywords = arguments ? PyDict_New() : NULL;
    bool is_parsed = keywords != NULL;
    for (Py_ssize_t i = 0; is_parsed && i < count + named; i++) {
        is_parsed = 0 == (i < count ? PyTuple_SetItem(arguments, i, Py_NewRef(values[i]))
                                    : PyDict_SetItem(keywords, PyTuple_GetItem(names, i - count),
                                                     values[i]));
    }
    is_parsed = is_parsed && parse_fully(arguments, keywords, call);
    Py_XDECREF(arguments);
    Py_XDECREF(keywords);
    return is_parsed;
}

runner *runner_create(network_object *network, const pnn_context_options *options) {
    runner *self = PyMem_Calloc(1, sizeof *self + network->entry_count * sizeof(binder *));
    if (!self) return (runner *)PyErr_NoMemory();
    self->network = network;
    network->users++;
    self->entry = network->entries;
    self->report = saved_report_create(network);
    if (self->report) {
        outcome result;
        ATTEMPT(&result,
                pnn_context_create(network->handle, options, &self->handle, &result.error));
        if (succeeded(network->module, &result)) return self;
    }
    runner_release(self);
    return NULL;
}

void runner_release(runner *self) {
    if (!self) return;
    pnn_context_release(self->handle);
    for (size_t i = 0; i < self->network->entry_count; i++) binder_release(self->binders[i]);
    PyMem_Free(self->report);
    network_end_use(self->network);
    PyMem_Free(self);
}

runner *runner_borrow(network_object *network) {
    runner *top = network->idle;
    if (!top) {
        pnn_context_options options = {.size = sizeof options, .pool = network->pool};
        return runner_create(network, &options);
    }
    network->idle = top->next;
    return top;
}

void runner_give_back(runner *self) {
    if (self->network->is_closed) {
        runner_release(self);
        return;
    }
    /* Whoever borrows it next is another stream. It is idle, so this cannot fail. */
    if (pnn_network_variable(self->network->handle, 0))
        (void)!pnn_context_reset(self->handle, NULL);
    self->next = self->network->idle;
    self->network->idle = self;
}

binder *runner_binder(runner *self) {
    binder **kept = &self->binders[self->entry - self->network->entries];
    if (!*kept) *kept = binder_create(self->network, self->entry, false);
    return *kept;
}

static PyObject *execute(runner *self, binder *bound, const run_call *call) {
    const pnn_run_options *options = call->has_options ? &call->options : NULL;
    PyObject *named = binder_outputs(bound, self->handle);
    if (!named) return NULL;
    outcome result;
    ATTEMPT_WITHOUT_GIL(&result, pnn_run(self->handle, bound->handle, options, &result.error));
    binder_save_report(bound, self->report);
    const module_state *module = self->network->module;
    const entry_side *side = &bound->entry->outputs;
    if (!succeeded(module, &result) ||
        (bound->shapes_vary && !fill_left(module, side->records, side->names, self->report->shapes,
                                          self->report->report.outputs, named)))
        Py_CLEAR(named);
    return named;
}

static PyObject *run_arrays(runner *self, const run_call *call) {
    const entry_point *entry = network_find_entry(self->network, call->entry);
    if (!entry) return NULL;
    self->entry = entry;
    binder *own = runner_binder(self);
    if (!own) return NULL;
    size_t bytes_copied = 0;
    bool is_bound =
        binder_bind(own, &entry->inputs, call->inputs, &bytes_copied) &&
        (call->outputs == Py_None || binder_bind(own, &entry->outputs, call->outputs, NULL));
    PyObject *named = is_bound ? execute(self, own, call) : NULL;
    self->report->report.bytes_copied += bytes_copied;
    binder_clear(own);
    return named;
}

static PyObject *run_request(runner *self, const run_call *call) {
    if (call->outputs != Py_None || call->entry != Py_None) {
        raise_error(self->network->module, PNN_INVALID_ARGUMENT,
                    "a request has its own outputs and entry point");
        return NULL;
    }
    request_object *request = request_claim(self->network, call->inputs);
    if (!request) return NULL;
    PyObject *named = execute(self, request->binder, call);
    atomic_store_explicit(&request->busy, false, memory_order_release);
    return named;
}

PyObject *runner_run(runner *self, const run_call *call) {
    bool is_request = Py_IS_TYPE(call->inputs, (PyTypeObject *)self->network->module->request_type);
    PyObject *named = is_request ? run_request(self, call) : run_arrays(self, call);
    if (!named) self->report->report.bytes_copied = 0;
    return named;
}
