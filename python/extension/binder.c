#include "running.h"

#include <string.h>

static Py_ssize_t slot_count(const entry_point *entry) {
    return entry->inputs.count + entry->outputs.count;
}

binder *binder_create(network_object *network, const entry_point *entry, bool forbid_copies) {
    size_t count = (size_t)slot_count(entry);
    size_t each_bytes =
        sizeof(slot) + sizeof(held_array *) + sizeof(pnn_binding) + 2 * sizeof(held_array);
    binder *self = PyMem_Calloc(1, sizeof *self + count * each_bytes);
    if (!self) return (binder *)PyErr_NoMemory();
    self->network = network;
    network->users++;
    self->entry = entry;
    self->forbid_copies = forbid_copies;
    self->staged = (held_array **)(self->slots + count);
    self->bindings = (pnn_binding *)(self->staged + count);
    held_array *room = (held_array *)(self->bindings + count);
    for (size_t i = 0; i < count; i++) {
        self->slots[i].held = room++;
        self->staged[i] = room++;
    }

    pnn_request_options options = {
        .size = sizeof options, .entry = entry->info->name, .forbid_copies = forbid_copies};
    outcome result;
    ATTEMPT(&result, pnn_request_create(network->handle, &options, &self->handle, &result.error));
    if (succeeded(network->module, &result)) return self;
    binder_release(self);
    return NULL;
}

void binder_release(binder *self) {
    if (!self) return;
    pnn_request_release(self->handle);
    for (Py_ssize_t i = 0; i < slot_count(self->entry); i++) {
        let_go(self->slots[i].held);
        Py_XDECREF(self->slots[i].empty_arguments);
    }
    network_end_use(self->network);
    PyMem_Free(self);
}

static pnn_status bind_side(binder *self, const entry_side *side, size_t count, pnn_error *error) {
    return side == &self->entry->inputs
               ? pnn_request_bind_inputs(self->handle, self->bindings, count, error)
               : pnn_request_bind_outputs(self->handle, self->bindings, count, error);
}

static bool same_shape(const pnn_shape *one, const pnn_shape *other) {
    if (one->rank != other->rank) return false;
    for (int32_t axis = 0; axis < one->rank; axis++) {
        if (one->dims[axis] != other->dims[axis]) return false;
    }
    return true;
}

/* Copies `shape` to `known`, and says whether that changed it. */
static bool update_shape(pnn_shape *known, const pnn_shape *shape) {
    if (same_shape(known, shape)) return false;
    *known = *shape;
    return true;
}

/* A slot's array describes its binding even after it has been let go. Leaving that binding as it
 * is saves the library checking the request again. */
static bool same_binding(const held_array *bound, const held_array *staged) {
    return bound->view.buf == staged->view.buf && bound->type == staged->type &&
           bound->row_stride == staged->row_stride && bound->buffer == staged->buffer &&
           same_shape(&bound->shape, &staged->shape);
}

/* Binds what is staged, and leaves there what it replaced. */
static bool bind_staged(binder *self, const entry_side *side, bool is_given, size_t *bytes_copied) {
    const module_state *module = self->network->module;
    bool are_inputs = side == &self->entry->inputs;
    held_array **staged = self->staged + side->first;
    size_t count = 0;
    for (Py_ssize_t i = 0; i < side->count; i++) {
        if (!staged[i]->array) continue;
        bool is_held = are_inputs ? hold_input(module, side, i, staged[i], bytes_copied)
                                  : hold_output(module, side, i, staged[i]);
        if (!is_held) return false;
        if (!same_binding(self->slots[side->first + i].held, staged[i]))
            fill_binding(&self->bindings[count++], i, staged[i]);
    }
    if (count > 0) {
        outcome result;
        ATTEMPT(&result, bind_side(self, side, count, &result.error));
        if (!succeeded(module, &result)) return false;
    }
    for (Py_ssize_t index = 0; index < side->count; index++) {
        if (!staged[index]->array) continue;
        slot *bound = self->slots + side->first + index;
        held_array *replaced = bound->held;
        bound->held = staged[index];
        staged[index] = replaced;
        bound->is_given = is_given;
        bound->is_left_in_context = false;
        if (are_inputs && update_shape(&bound->known_shape, &bound->held->shape)) {
            self->has_new_shapes = true;
            self->is_complete = false;
        }
    }
    return true;
}

static void unstage(binder *self, const entry_side *side) {
    for (Py_ssize_t i = 0; i < side->count; i++) let_go(self->staged[side->first + i]);
}

bool binder_bind(binder *self, const entry_side *side, PyObject *given, size_t *bytes_copied) {
    bool is_bound = take_arrays(self->network->module, side, given, self->staged + side->first) &&
                    bind_staged(self, side, true, bytes_copied);
    unstage(self, side);
    return is_bound;
}

/* Asking for the current plan again is too quick to be worth waiting for the GIL afterwards. */
static bool plan_outputs(binder *self, pnn_context *context) {
    runner *borrowed = context ? NULL : runner_borrow(self->network);
    if (borrowed) context = borrowed->handle;
    if (!context) return false;
    outcome result;
    const pnn_plan_info *plan = NULL;
    PyThreadState *thread = self->has_new_shapes ? PyEval_SaveThread() : NULL;
    ATTEMPT(&result, pnn_context_plan(context, self->handle, &plan, &result.error));
    if (plan && plan->shapes_vary) self->shapes_vary = true;
    if (thread) PyEval_RestoreThread(thread);
    self->has_new_shapes = false;
    if (borrowed) runner_give_back(borrowed);
    return succeeded(self->network->module, &result);
}

/* Stages a new array for the output, unless it has one of this shape. */
static bool stage_output(binder *self, Py_ssize_t index, const pnn_shape *shape) {
    const entry_side *side = &self->entry->outputs;
    slot *output = &self->slots[side->first + index];
    if (output->held->array && same_shape(&output->held->shape, shape)) return true;
    if (update_shape(&output->known_shape, shape)) Py_CLEAR(output->empty_arguments);
    if (!output->empty_arguments) {
        PyObject *record = PyTuple_GetItem(side->records, index);
        output->empty_arguments =
            Py_BuildValue("NN", shape_record(shape), PyObject_GetAttrString(record, "dtype"));
        if (!output->empty_arguments) return false;
    }
    PyObject *made =
        PyObject_Call(self->network->module->numpy_empty, output->empty_arguments, NULL);
    self->staged[side->first + index]->array = made;
    return made != NULL;
}

static bool leave_in_context(binder *self, Py_ssize_t index) {
    const entry_side *side = &self->entry->outputs;
    slot *output = &self->slots[side->first + index];
    if (output->is_left_in_context) return true;
    if (self->forbid_copies)
        return raise_error(
            self->network->module, PNN_COPY_FORBIDDEN,
            "the shape of output %R depends on values, so it needs a copy, which is forbidden",
            PyTuple_GetItem(side->names, index));
    pnn_binding binding = {.size = sizeof binding, .index = (size_t)index, .held = true};
    outcome result;
    ATTEMPT(&result, pnn_request_bind_outputs(self->handle, &binding, 1, &result.error));
    if (!succeeded(self->network->module, &result)) return false;
    let_go(output->held);
    *output->held = (held_array){0};
    output->is_left_in_context = true;
    return true;
}

static bool stage_outputs(binder *self, pnn_context *context) {
    const entry_side *side = &self->entry->outputs;
    bool is_planned = false;
    for (Py_ssize_t i = 0; i < side->count; i++) {
        if (self->slots[side->first + i].is_given) continue;
        const pnn_shape *shape = &side->tensors[i]->shape;
        if (pnn_shape_elements(shape) < 0) {
            if (!is_planned && !self->shapes_vary && !plan_outputs(self, context)) return false;
            is_planned = true;
            if (self->shapes_vary) {
                if (!leave_in_context(self, i)) return false;
                continue;
            }
            shape = &pnn_request_report(self->handle)->output_shapes[i];
        }
        if (!stage_output(self, i, shape)) return false;
    }
    return true;
}

static bool complete(binder *self, pnn_context *context) {
    const entry_point *entry = self->entry;
    for (Py_ssize_t i = 0; i < entry->inputs.count; i++) {
        if (self->slots[i].held->array) continue;
        return raise_error(self->network->module, PNN_INVALID_ARGUMENT, "input %R is missing",
                           PyTuple_GetItem(entry->inputs.names, i));
    }
    self->is_complete =
        stage_outputs(self, context) && bind_staged(self, &entry->outputs, false, NULL);
    unstage(self, &entry->outputs);
    return self->is_complete;
}

PyObject *binder_outputs(binder *self, pnn_context *context) {
    if (!self->is_complete && !complete(self, context)) return NULL;
    const entry_side *side = &self->entry->outputs;
    PyObject *named = PyDict_New();
    for (Py_ssize_t i = 0; named && i < side->count; i++) {
        PyObject *array = self->slots[side->first + i].held->array;
        if (PyDict_SetItem(named, PyTuple_GetItem(side->names, i), array ? array : Py_None) < 0)
            Py_CLEAR(named);
    }
    return named;
}

static bool may_be_read(const held_array *input) {
    return input->type != PNN_TYPE_UNKNOWN && !input->row_stride &&
           pnn_shape_elements(&input->shape) <= PNN_MAX_DECIDING_ELEMENTS;
}

/* They keep the array's misalignment, which is part of a plan's key. */
static void *remains_of(slot *input) {
    return (char *)input->remains + (uintptr_t)input->held->view.buf % sizeof(uint64_t);
}

/* The request keeps the addresses of arrays that have been let go. That is safe because a run
 * starts only when every slot has an array again, and planning only after binder_bind_remains. It
 * would also keep their buffers, so it is given their bare addresses instead. If that failed, a
 * buffer would only be released later. */
static void clear_side(binder *self, const entry_side *side) {
    for (Py_ssize_t i = 0; i < side->count; i++) {
        slot *each = &self->slots[side->first + i];
        if (side == &self->entry->inputs && each->held->array && each->held->length &&
            may_be_read(each->held))
            memcpy(remains_of(each), each->held->view.buf, each->held->length);
        if (each->held->buffer) {
            each->held->buffer = NULL;
            fill_binding(self->bindings, i, each->held);
            (void)bind_side(self, side, 1, NULL);
        }
        each->is_given = false;
        let_go(each->held);
    }
}

void binder_clear(binder *self) {
    self->is_complete = false;
    clear_side(self, &self->entry->inputs);
    clear_side(self, &self->entry->outputs);
}

void binder_bind_remains(binder *self) {
    const entry_side *side = &self->entry->inputs;
    for (Py_ssize_t i = 0; i < side->count; i++) {
        slot *input = &self->slots[i];
        if (input->held->array || !may_be_read(input->held)) continue;
        input->held->view.buf = remains_of(input);
        fill_binding(self->bindings, i, input->held);
        (void)bind_side(self, side, 1, NULL);
    }
}
