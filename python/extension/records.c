#include "native.h"

#include <string.h>

/* Makes the Python value for `items[index]`. */
typedef PyObject *item_maker(const module_state *module, const void *items, size_t index);

static PyObject *tuple_of(const module_state *module, const void *items, size_t count,
                          item_maker *make) {
    PyObject *tuple = PyTuple_New((Py_ssize_t)count);
    for (size_t i = 0; tuple && i < count; i++) {
        PyObject *item = make(module, items, i);
        if (!item || PyTuple_SetItem(tuple, (Py_ssize_t)i, item) < 0) Py_CLEAR(tuple);
    }
    return tuple;
}

/* A name from a model may be any bytes. Escaping keeps different names different. */
static PyObject *name_record(const char *name) {
    if (!name) Py_RETURN_NONE;
    return PyUnicode_DecodeUTF8(name, (Py_ssize_t)strlen(name), "surrogateescape");
}

static PyObject *dimension_item(const module_state *Py_UNUSED(module), const void *items,
                                size_t index) {
    return PyLong_FromLongLong(((const int64_t *)items)[index]);
}

PyObject *shape_record(const pnn_shape *shape) {
    if (!shape || shape->rank == PNN_OPEN) Py_RETURN_NONE;
    return tuple_of(NULL, shape->dims, (size_t)shape->rank, dimension_item);
}

static PyObject *scale_item(const module_state *Py_UNUSED(module), const void *items,
                            size_t index) {
    return PyFloat_FromDouble(((const float *)items)[index]);
}

static PyObject *zero_point_item(const module_state *Py_UNUSED(module), const void *items,
                                 size_t index) {
    return PyLong_FromLong(((const int32_t *)items)[index]);
}

static PyObject *quantization_record(const module_state *module,
                                     const pnn_quantization *quantization) {
    size_t count = quantization->count;
    if (count == 0) Py_RETURN_NONE;
    return PyObject_CallMethod(module->records, "Quantization", "NNN",
                               tuple_of(module, quantization->scales, count, scale_item),
                               tuple_of(module, quantization->zero_points, count, zero_point_item),
                               count > 1 ? PyLong_FromLong(quantization->axis)
                                         : Py_NewRef(Py_None));
}

static PyObject *name_item(const module_state *Py_UNUSED(module), const void *items, size_t index) {
    return name_record(((const char *const *)items)[index]);
}

static PyObject *dimension_names_record(const pnn_tensor_info *tensor) {
    for (int axis = 0; tensor->dimension_names && axis < tensor->shape.rank; axis++)
        if (tensor->dimension_names[axis])
            return tuple_of(NULL, tensor->dimension_names, (size_t)tensor->shape.rank, name_item);
    Py_RETURN_NONE;
}

static PyObject *tensor_item(const module_state *module, const void *items, size_t index) {
    const pnn_tensor_info *tensor = ((const pnn_tensor_info *const *)items)[index];
    const char *type =
        tensor->type == PNN_TYPE_UNKNOWN
            ? "void"
            : pnn_type_name(tensor->type == PNN_BFLOAT16 ? PNN_UINT16 : tensor->type);
    PyObject *dtype = PyObject_CallMethod(module->numpy, "dtype", "s", type);
    if (!dtype) return NULL;
    PyObject *quantization = quantization_record(module, &tensor->quantization);
    return PyObject_CallMethod(module->records, "TensorInfo", "NNNNNN", name_record(tensor->name),
                               dtype, shape_record(&tensor->shape), quantization,
                               shape_record(tensor->default_shape), dimension_names_record(tensor));
}

static PyObject *node_item(const module_state *module, const void *items, size_t index) {
    const pnn_node_info *node = ((const pnn_node_info *const *)items)[index];
    return PyObject_CallMethod(module->records, "Node", "NNKN", name_record(node->name),
                               name_record(node->origin), (unsigned long long)node->origin_index,
                               name_record(node->backend));
}

PyObject *entry_record(const module_state *module, const pnn_entry_info *entry) {
    PyObject *inputs = tuple_of(module, entry->inputs, entry->input_count, tensor_item);
    PyObject *outputs =
        inputs ? tuple_of(module, entry->outputs, entry->output_count, tensor_item) : NULL;
    PyObject *nodes = outputs ? tuple_of(module, entry->nodes, entry->node_count, node_item) : NULL;
    return PyObject_CallMethod(module->records, "Entry", "NNNN", name_record(entry->name), inputs,
                               outputs, nodes);
}

static PyObject *property_item(const module_state *Py_UNUSED(module), const void *items,
                               size_t index) {
    const pnn_property *property = (const pnn_property *)items + index;
    return Py_BuildValue("NN", name_record(property->key), name_record(property->value));
}

static PyObject *port_record(const module_state *module, const pnn_port_metadata *port) {
    size_t rank = port->shape.rank > 0 ? (size_t)port->shape.rank : 0;
    return PyObject_CallMethod(module->records, "PortMetadata", "NKNNNNNNNIN",
                               name_record(port->origin), (unsigned long long)port->origin_index,
                               shape_record(&port->saved_shape), shape_record(&port->shape),
                               tuple_of(module, port->dimension_names, rank, name_item),
                               name_record(port->title), name_record(port->description),
                               tuple_of(module, port->mean, port->mean_count, scale_item),
                               tuple_of(module, port->deviation, port->deviation_count, scale_item),
                               port->sample_rate, name_record(port->label_file));
}

typedef struct model_entry {
    const pnn_model *model;
    size_t index;
} model_entry;

static PyObject *input_port_item(const module_state *module, const void *owner, size_t index) {
    const model_entry *entry = owner;
    const char *name = pnn_model_entry(entry->model, entry->index)->inputs[index]->name;
    return port_record(module, pnn_model_input_metadata(entry->model, entry->index, name));
}

static PyObject *output_port_item(const module_state *module, const void *owner, size_t index) {
    const model_entry *entry = owner;
    const char *name = pnn_model_entry(entry->model, entry->index)->outputs[index]->name;
    return port_record(module, pnn_model_output_metadata(entry->model, entry->index, name));
}

static PyObject *ports_item(const module_state *module, const void *model, size_t index) {
    const pnn_entry_info *entry = pnn_model_entry(model, index);
    model_entry owner = {model, index};
    PyObject *inputs = tuple_of(module, &owner, entry->input_count, input_port_item);
    if (!inputs) return NULL;
    return Py_BuildValue("NN", inputs,
                         tuple_of(module, &owner, entry->output_count, output_port_item));
}

PyObject *metadata_record(const module_state *module, const pnn_model *model) {
    const pnn_metadata *about = pnn_model_metadata(model);
    size_t entry_count = 0;
    while (pnn_model_entry(model, entry_count)) entry_count++;
    PyObject *ports = tuple_of(module, model, entry_count, ports_item);
    if (!ports) return NULL;
    const char *texts[] = {about->format,      about->name,
                           about->description, about->graph_description,
                           about->version,     about->author,
                           about->license,     about->domain,
                           about->producer,    about->producer_version,
                           about->fault};
    return Py_BuildValue("NNNNN", tuple_of(module, texts, sizeof texts / sizeof *texts, name_item),
                         PyBool_FromLong(about->names_entries),
                         tuple_of(module, about->properties, about->property_count, property_item),
                         PyBool_FromLong(about->archive != NULL), ports);
}

static PyObject *variable_item(const module_state *module, const void *network, size_t index) {
    const pnn_tensor_info *variable = pnn_network_variable(network, index);
    return tensor_item(module, &variable, 0);
}

PyObject *variable_records(const module_state *module, const pnn_network *network) {
    size_t count = 0;
    while (pnn_network_variable(network, count)) count++;
    return tuple_of(module, network, count, variable_item);
}

static PyObject *backend_item(const module_state *module, const void *network, size_t index) {
    const pnn_backend_info *backend = pnn_network_backend(network, index);
    return PyObject_CallMethod(module->records, "Backend", "NN", name_record(backend->name),
                               name_record(backend->device));
}

PyObject *backend_records(const module_state *module, const pnn_network *network) {
    size_t count = 0;
    while (pnn_network_backend(network, count)) count++;
    return tuple_of(module, network, count, backend_item);
}

static PyObject *step_item(const module_state *module, const void *items, size_t index) {
    const pnn_step_info *step = ((const pnn_step_info *const *)items)[index];
    PyObject *nodes = tuple_of(module, step->nodes, step->node_count, node_item);
    if (!nodes) return NULL;
    return PyObject_CallMethod(module->records, "Step", "NNNNK", name_record(step->name),
                               name_record(step->backend), nodes, shape_record(&step->shape),
                               (unsigned long long)step->multiply_adds);
}

PyObject *plan_record(const module_state *module, const pnn_plan_info *plan) {
    PyObject *steps = tuple_of(module, plan->steps, plan->step_count, step_item);
    if (!steps) return NULL;
    PyObject *not_real_time = Py_None;
    for (size_t i = 0; i < plan->step_count; i++) {
        if (plan->steps[i] == plan->not_real_time)
            not_real_time = PyTuple_GetItem(steps, (Py_ssize_t)i);
    }
    return PyObject_CallMethod(module->records, "Plan", "KKNOO",
                               (unsigned long long)plan->arena_bytes,
                               (unsigned long long)plan->bytes_copied, steps, not_real_time,
                               plan->shapes_vary ? Py_True : Py_False);
}

PyObject *cache_record(const module_state *module, const pnn_cache_report *cache) {
    return PyObject_CallMethod(module->records, "cache_report", "iiy", (int)cache->result,
                               (int)cache->saved, cache->path);
}

static double seconds(uint64_t nanoseconds) { return (double)nanoseconds / 1e9; }

static PyObject *time_item(const module_state *Py_UNUSED(module), const void *items, size_t index) {
    const pnn_step_time *time = (const pnn_step_time *)items + index;
    return Py_BuildValue("dd", seconds(time->start_ns), seconds(time->duration_ns));
}

PyObject *time_records(const pnn_step_time *times, size_t count) {
    return tuple_of(NULL, times, count, time_item);
}

PyObject *report_record(const module_state *module, const pnn_report *report, PyObject *names) {
    PyObject *shapes = PyDict_New();
    for (Py_ssize_t i = 0; shapes && i < PyTuple_Size(names); i++) {
        PyObject *shape = shape_record(&report->output_shapes[i]);
        if (!shape || PyDict_SetItem(shapes, PyTuple_GetItem(names, i), shape) < 0)
            Py_CLEAR(shapes);
        Py_XDECREF(shape);
    }
    if (!shapes) return NULL;
    return PyObject_CallMethod(module->records, "Report", "KKNdddd",
                               (unsigned long long)report->bytes_copied,
                               (unsigned long long)report->bytes_transferred, shapes,
                               seconds(report->device_ns), seconds(report->runtime_ns),
                               seconds(report->since_fences_ns), seconds(report->since_submit_ns));
}
