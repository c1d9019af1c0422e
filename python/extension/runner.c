#include "native.h"

#include <string.h>

/* One input or output. */
typedef struct slot {
    held_array held;
    PyObject *array; /* During a run: what the caller gave, or the output made for the caller. */
    /* For an input, its shape when last planned. For an output, the one in `empty_arguments`. */
    pnn_shape known_shape;
    PyObject *empty_arguments; /* (shape, dtype), kept so that making an output is one call. */
} slot;

struct runner {
    runner *next;
    const network_object *network;
    pnn_context *context;
    pnn_request *request;
    size_t bytes_copied;
    Py_ssize_t slot_count;
    pnn_binding *bindings; /* One for each slot. */
    slot slots[];          /* The inputs, then the outputs. */
};

runner *runner_create(const network_object *network) {
    size_t count = (size_t)(network->inputs.count + network->outputs.count);
    runner *self = PyMem_Calloc(1, sizeof *self + count * (sizeof(slot) + sizeof(pnn_binding)));
    if (!self) return (runner *)PyErr_NoMemory();
    self->network = network;
    self->slot_count = (Py_ssize_t)count;
    self->bindings = (pnn_binding *)(self->slots + count);

    pnn_context_options options = {.size = sizeof options, .pool = network->pool};
    outcome result;
    ATTEMPT(&result, pnn_context_create(network->handle, &options, &self->context, &result.error));
    if (succeeded(network->module, &result)) {
        ATTEMPT(&result, pnn_request_create(network->handle, NULL, &self->request, &result.error));
        if (succeeded(network->module, &result)) return self;
    }
    runner_release(self);
    return NULL;
}

void runner_release(runner *self) {
    if (!self) return;
    for (Py_ssize_t i = 0; i < self->slot_count; i++) Py_XDECREF(self->slots[i].empty_arguments);
    pnn_request_release(self->request);
    pnn_context_release(self->context);
    PyMem_Free(self);
}

void runner_push(runner **stack, runner *self) {
    self->next = *stack;
    *stack = self;
}

runner *runner_pop(runner **stack) {
    runner *top = *stack;
    if (top) *stack = top->next;
    return top;
}

static bool take_from_dict(const module_state *module, const entry_side *side, PyObject *given,
                           slot *slots) {
    Py_ssize_t found = 0;
    for (Py_ssize_t i = 0; i < side->count; i++) {
        slots[i].array =
            Py_XNewRef(PyDict_GetItemWithError(given, PyTuple_GetItem(side->names, i)));
        if (!slots[i].array && PyErr_Occurred()) return false;
        found += slots[i].array != NULL;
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

/* Sets each slot's `array` from the caller's dict or list. A dict may leave some unset. */
static bool take_arrays(const module_state *module, const entry_side *side, PyObject *given,
                        slot *slots) {
    if (PyDict_Check(given)) return take_from_dict(module, side, given, slots);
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
        slots[i].array = PySequence_GetItem(given, i);
        if (!slots[i].array) return false;
    }
    return true;
}

static pnn_binding binding_for(Py_ssize_t index, const held_array *held) {
    return (pnn_binding){.size = sizeof(pnn_binding),
                         .index = (size_t)index,
                         .data = held->view.buf,
                         .length = (size_t)held->view.len,
                         .type = held->type,
                         .shape = &held->shape};
}

static bool bind_inputs(runner *self, size_t *bytes_copied) {
    const network_object *network = self->network;
    for (Py_ssize_t i = 0; i < network->inputs.count; i++) {
        slot *input = &self->slots[i];
        if (!input->array) {
            return raise_error(network->module, PNN_INVALID_ARGUMENT, "input %R is missing",
                               PyTuple_GetItem(network->inputs.names, i));
        }
        if (!hold_input(network, i, input->array, &input->held, bytes_copied)) return false;
        self->bindings[i] = binding_for(i, &input->held);
    }
    outcome result;
    ATTEMPT(&result, pnn_request_bind_inputs(self->request, self->bindings,
                                             (size_t)network->inputs.count, &result.error));
    return succeeded(network->module, &result);
}

/* Copies `shape` to `known`, and says whether that changed it. */
static bool update_shape(pnn_shape *known, const pnn_shape *shape) {
    size_t bytes = (size_t)shape->rank * sizeof *shape->dims;
    if (known->rank == shape->rank && memcmp(known->dims, shape->dims, bytes) == 0) return false;
    *known = *shape;
    return true;
}

/* Asking for the current plan again is too quick to be worth waiting for the GIL afterwards. */
static bool plan_outputs(runner *self) {
    bool new_shapes = false;
    for (Py_ssize_t i = 0; i < self->network->inputs.count; i++) {
        new_shapes |= update_shape(&self->slots[i].known_shape, &self->slots[i].held.shape);
    }
    outcome result;
    PyThreadState *thread = new_shapes ? PyEval_SaveThread() : NULL;
    ATTEMPT(&result, pnn_context_plan(self->context, self->request, NULL, &result.error));
    if (thread) PyEval_RestoreThread(thread);
    return succeeded(self->network->module, &result);
}

static PyObject *make_output(runner *self, Py_ssize_t index, slot *output) {
    const pnn_shape *shape = &pnn_request_report(self->request)->output_shapes[index];
    if (update_shape(&output->known_shape, shape)) Py_CLEAR(output->empty_arguments);
    if (!output->empty_arguments) {
        PyObject *record = PyTuple_GetItem(self->network->outputs.records, index);
        output->empty_arguments =
            Py_BuildValue("NN", shape_record(shape), PyObject_GetAttrString(record, "dtype"));
        if (!output->empty_arguments) return NULL;
    }
    return PyObject_Call(self->network->module->numpy_empty, output->empty_arguments, NULL);
}

/* Makes the outputs that the caller did not give, and puts all of them in `named`. */
static bool bind_outputs(runner *self, PyObject *named) {
    const network_object *network = self->network;
    bool planned = false;
    for (Py_ssize_t i = 0; i < network->outputs.count; i++) {
        slot *output = &self->slots[network->inputs.count + i];
        if (!output->array) {
            if (!planned && !plan_outputs(self)) return false;
            planned = true;
            output->array = make_output(self, i, output);
        }
        if (!output->array || !hold_output(network, i, output->array, &output->held) ||
            PyDict_SetItem(named, PyTuple_GetItem(network->outputs.names, i), output->array) < 0) {
            return false;
        }
        self->bindings[i] = binding_for(i, &output->held);
    }
    outcome result;
    ATTEMPT(&result, pnn_request_bind_outputs(self->request, self->bindings,
                                              (size_t)network->outputs.count, &result.error));
    return succeeded(network->module, &result);
}

static bool execute(runner *self) {
    outcome result;
    PyThreadState *thread = PyEval_SaveThread();
    ATTEMPT(&result, pnn_run(self->context, self->request, &result.error));
    PyEval_RestoreThread(thread);
    return succeeded(self->network->module, &result);
}

/* The request keeps the addresses of arrays that have been let go. That is safe because a run
 * starts only after binding every one anew. */
PyObject *runner_run(runner *self, PyObject *inputs, PyObject *outputs) {
    const network_object *network = self->network;
    slot *output_slots = self->slots + network->inputs.count;
    size_t bytes_copied = 0;
    PyObject *named = PyDict_New();
    bool ran = named && take_arrays(network->module, &network->inputs, inputs, self->slots) &&
               (outputs == Py_None ||
                take_arrays(network->module, &network->outputs, outputs, output_slots)) &&
               bind_inputs(self, &bytes_copied) && bind_outputs(self, named) && execute(self);
    self->bytes_copied = ran ? bytes_copied + pnn_request_report(self->request)->bytes_copied : 0;
    for (Py_ssize_t i = 0; i < self->slot_count; i++) {
        PyBuffer_Release(&self->slots[i].held.view);
        Py_CLEAR(self->slots[i].array);
    }
    if (!ran) Py_CLEAR(named);
    return named;
}

PyObject *runner_report(const runner *self) {
    return PyObject_CallMethod(self->network->module->records, "Report", "K",
                               (unsigned long long)self->bytes_copied);
}

PyObject *runner_plan(runner *self) {
    const pnn_plan_info *plan = NULL;
    outcome result;
    PyThreadState *thread = PyEval_SaveThread();
    ATTEMPT(&result, pnn_context_plan(self->context, self->request, &plan, &result.error));
    PyEval_RestoreThread(thread);
    const module_state *module = self->network->module;
    return succeeded(module, &result) ? plan_record(module, plan) : NULL;
}
