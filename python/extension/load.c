#include "native.h"

/* Reads the model from `source`: a path as a str, or the model's own bytes. */
static bool load_model(const module_state *module, PyObject *source, pnn_model_options options,
                       pnn_model **model) {
    outcome result;
    if (PyUnicode_Check(source)) {
        PyObject *path;
        if (!PyUnicode_FSConverter(source, &path)) return false;
        const char *text = PyBytes_AsString(path);
        ATTEMPT_WITHOUT_GIL(&result, pnn_model_load(text, &options, model, &result.error));
        Py_DECREF(path);
    } else {
        Py_buffer data;
        if (PyObject_GetBuffer(source, &data, PyBUF_SIMPLE) < 0) return false;
        /* Another thread could change any other kind of buffer while it is being read. */
        options.borrow_memory = PyBytes_CheckExact(source);
        ATTEMPT_WITHOUT_GIL(&result, pnn_model_load_memory(data.buf, (size_t)data.len, &options,
                                                           model, &result.error));
        PyBuffer_Release(&data);
    }
    return succeeded(module, &result);
}

PyObject *describe_model(PyObject *module, PyObject *arguments) {
    PyObject *source;
    pnn_model_options reading = {.size = sizeof reading};
    if (!PyArg_ParseTuple(arguments, "OO&:describe", &source, as_text, &reading.data_folder))
        return NULL;
    const module_state *state = PyModule_GetState(module);
    pnn_model *model = NULL;
    if (!load_model(state, source, reading, &model)) return NULL;
    PyObject *entries = PyList_New(0);
    for (size_t i = 0; entries && pnn_model_entry(model, i); i++) {
        PyObject *entry = entry_record(state, pnn_model_entry(model, i));
        if (!entry || PyList_Append(entries, entry) < 0) Py_CLEAR(entries);
        Py_XDECREF(entry);
    }
    PyObject *both = entries ? Py_BuildValue("NN", entries, metadata_record(state, model)) : NULL;
    pnn_model_release(model);
    return both;
}

static bool prepare(network_object *self, PyObject *source, pnn_model_options reading,
                    size_t memory_limit, const pnn_network_options *options) {
    pnn_environment_options surroundings = {.size = sizeof surroundings,
                                            .memory_limit = memory_limit,
                                            .log = self->log ? network_post_message : NULL,
                                            .log_user = self};
    pnn_environment *environment = NULL;
    outcome result;
    ATTEMPT(&result, pnn_environment_create(&surroundings, &environment, &result.error));
    pnn_model *model = NULL;
    reading.environment = environment;
    bool is_loaded =
        succeeded(self->module, &result) && load_model(self->module, source, reading, &model);
    pnn_environment_release(environment);
    if (!is_loaded) return false;
    ATTEMPT_WITHOUT_GIL(&result, pnn_network_prepare(model, options, &self->handle, &result.error));
    pnn_model_release(model);
    return succeeded(self->module, &result);
}

/* `field` is that of the entry point's record. */
static bool name_side(entry_side *side, PyObject *record, const char *field) {
    side->records = PyObject_GetAttrString(record, field);
    side->names = side->records ? PyTuple_New(side->count) : NULL;
    if (!side->names) return false;
    for (Py_ssize_t i = 0; i < side->count; i++) {
        PyObject *name = PyObject_GetAttrString(PyTuple_GetItem(side->records, i), "name");
        if (!name || PyTuple_SetItem(side->names, i, name) < 0) return false;
    }
    return true;
}

static bool describe_entry(const module_state *module, const pnn_entry_info *info,
                           entry_point *entry) {
    entry->info = info;
    entry->inputs = (entry_side){
        .noun = "input", .count = (Py_ssize_t)info->input_count, .tensors = info->inputs};
    entry->outputs = (entry_side){.noun = "output",
                                  .first = entry->inputs.count,
                                  .count = (Py_ssize_t)info->output_count,
                                  .tensors = info->outputs};
    /* The nodes may be many, and can wait until they are asked for. */
    pnn_entry_info outline = *info;
    outline.node_count = 0;
    PyObject *record = entry_record(module, &outline);
    if (!record) return false;
    entry->name = PyObject_GetAttrString(record, "name");
    bool is_named = entry->name && name_side(&entry->inputs, record, "inputs") &&
                    name_side(&entry->outputs, record, "outputs");
    Py_DECREF(record);
    return is_named;
}

static bool describe_entries(network_object *self) {
    size_t count = 0;
    while (pnn_network_entry(self->handle, count)) count++;
    self->entries = PyMem_Calloc(count, sizeof *self->entries);
    if (!self->entries) {
        PyErr_NoMemory();
        return false;
    }
    self->entry_count = count;
    for (size_t i = 0; i < count; i++) {
        if (!describe_entry(self->module, pnn_network_entry(self->handle, i), &self->entries[i]))
            return false;
    }
    return true;
}

/* From a tuple of dimensions, or None. */
static bool read_shape(const module_state *module, PyObject *dims, pnn_shape *shape) {
    Py_ssize_t rank = dims == Py_None ? PNN_OPEN : PyTuple_Size(dims);
    if (rank > PNN_MAX_RANK) {
        raise_error(module, PNN_LIMIT_EXCEEDED, "rank %zd passes the limit of %d", rank,
                    PNN_MAX_RANK);
        return false;
    }
    shape->rank = (int32_t)rank;
    for (Py_ssize_t axis = 0; !PyErr_Occurred() && axis < rank; axis++)
        shape->dims[axis] = PyLong_AsLongLong(PyTuple_GetItem(dims, axis));
    return !PyErr_Occurred();
}

/* From a tuple of (name as bytes, shape). Free the result with PyMem_Free. */
static pnn_input_shape *read_shapes(const module_state *module, PyObject *rows) {
    pnn_input_shape *shapes = PyMem_Calloc((size_t)PyTuple_Size(rows), sizeof *shapes);
    if (!shapes) return (pnn_input_shape *)PyErr_NoMemory();
    for (Py_ssize_t i = 0; i < PyTuple_Size(rows); i++) {
        PyObject *dims;
        shapes[i].size = sizeof *shapes;
        if (PyArg_ParseTuple(PyTuple_GetItem(rows, i), "yO", &shapes[i].name, &dims) &&
            read_shape(module, dims, &shapes[i].shape))
            continue;
        PyMem_Free(shapes);
        return NULL;
    }
    return shapes;
}

/* The same from a tuple of (input, output, first shape or None). The shapes follow the pairs. */
static pnn_state_pair *read_states(const module_state *module, PyObject *rows) {
    Py_ssize_t count = PyTuple_Size(rows);
    pnn_state_pair *pairs = PyMem_Calloc((size_t)count, sizeof *pairs + sizeof(pnn_shape));
    if (!pairs) return (pnn_state_pair *)PyErr_NoMemory();
    pnn_shape *shapes = (void *)(pairs + count);
    for (Py_ssize_t i = 0; i < count; i++) {
        PyObject *dims;
        if (!PyArg_ParseTuple(PyTuple_GetItem(rows, i), "yyO", &pairs[i].input, &pairs[i].output,
                              &dims) ||
            !read_shape(module, dims, &shapes[i])) {
            PyMem_Free(pairs);
            return NULL;
        }
        pairs[i].size = sizeof *pairs;
        pairs[i].first_shape = dims == Py_None ? NULL : &shapes[i];
    }
    return pairs;
}

PyObject *load_network(PyObject *module, PyObject *arguments) {
    pnn_network_options options = {.size = sizeof options};
    PyObject *type, *source, *pool, *log, *shape_rows, *state_rows;
    pnn_model_options reading = {.size = sizeof reading};
    unsigned long long random_seed;
    int priority;
    Py_ssize_t token_length, memory_limit;
    if (!PyArg_ParseTuple(arguments, "OOOO&iO&O&z#nOO!O!O&K:load", &type, &source, &pool, as_text,
                          &options.backends, &priority, as_nanoseconds, &options.deadline_ns,
                          as_text, &options.cache_folder, &options.cache_token, &token_length,
                          &memory_limit, &log, &PyTuple_Type, &shape_rows, &PyTuple_Type,
                          &state_rows, as_text, &reading.data_folder, &random_seed)) {
        return NULL;
    }
    reading.random_seed = random_seed;
    options.priority = (pnn_priority)priority;
    options.cache_token_length = (size_t)token_length;

    module_state *state = PyModule_GetState(module);
    network_object *self = allocate_object(type, state->network_type);
    if (!self) return NULL;
    self->module = state;
    self->pool_capsule = Py_NewRef(pool);
    self->log = log == Py_None ? NULL : Py_NewRef(log);
    pnn_input_shape *shapes = read_shapes(state, shape_rows);
    pnn_state_pair *states = shapes ? read_states(state, state_rows) : NULL;
    options.input_shapes = shapes;
    options.input_shape_count = (size_t)PyTuple_Size(shape_rows);
    options.state_pairs = states;
    options.state_pair_count = (size_t)PyTuple_Size(state_rows);
    bool is_ready = states && as_pool(pool, &self->pool) &&
                    prepare(self, source, reading, (size_t)memory_limit, &options) &&
                    describe_entries(self);
    PyMem_Free(shapes);
    PyMem_Free(states);
    network_deliver(self);
    if (is_ready) return &self->base;
    Py_DECREF(&self->base);
    return NULL;
}
