#include "running.h"

#include <stdlib.h>
#include <string.h>

saved_report *saved_report_create(const network_object *network) {
    size_t most = 0;
    for (size_t i = 0; i < network->entry_count; i++)
        most = Py_MAX(most, network->entries[i].info->output_count);
    saved_report *saved = PyMem_Calloc(1, sizeof *saved + most * sizeof(pnn_shape));
    if (!saved) return (saved_report *)PyErr_NoMemory();
    saved->entry = network->entries;
    saved->report.output_shapes = saved->shapes;
    for (Py_ssize_t i = 0; i < saved->entry->outputs.count; i++)
        saved->shapes[i] = saved->entry->outputs.tensors[i]->shape;
    return saved;
}

static bool is_left(const binder *self, Py_ssize_t output) {
    return self->slots[self->entry->outputs.first + output].is_left_in_context;
}

void binder_save_report(const binder *self, saved_report *saved) {
    const pnn_report *report = pnn_request_report(self->handle);
    for (Py_ssize_t i = 0; i < self->entry->outputs.count; i++)
        saved->shapes[i] = report->output_shapes[i];
    saved->entry = self->entry;
    saved->report = *report;
    saved->report.output_shapes = saved->shapes;
    for (Py_ssize_t i = 0; i < self->entry->outputs.count; i++)
        if (is_left(self, i)) saved->report.bytes_copied += report->output_lengths[i];
}

bool binder_copy_left(const binder *self, void **copies) {
    const pnn_report *report = pnn_request_report(self->handle);
    for (Py_ssize_t i = 0; i < self->entry->outputs.count; i++) {
        size_t bytes = report->output_lengths[i];
        if (!is_left(self, i) || bytes == 0) continue;
        copies[i] = malloc(bytes);
        if (!copies[i]) return false;
        memcpy(copies[i], report->outputs[i], bytes);
    }
    return true;
}

static PyObject *new_array(const module_state *module, PyObject *record, const pnn_shape *shape,
                           const void *elements) {
    PyObject *array = PyObject_CallFunction(module->numpy_empty, "NN", shape_record(shape),
                                            PyObject_GetAttrString(record, "dtype"));
    Py_buffer view;
    if (!array || PyObject_GetBuffer(array, &view, PyBUF_CONTIG) < 0) {
        Py_XDECREF(array);
        return NULL;
    }
    if (view.len) memcpy(view.buf, elements, (size_t)view.len);
    PyBuffer_Release(&view);
    return array;
}

bool fill_left(const module_state *module, PyObject *records, PyObject *names,
               const pnn_shape *shapes, const void *const *elements, PyObject *named) {
    for (Py_ssize_t i = 0; i < PyTuple_Size(names); i++) {
        PyObject *name = PyTuple_GetItem(names, i);
        if (PyDict_GetItem(named, name) != Py_None) continue;
        PyObject *array = new_array(module, PyTuple_GetItem(records, i), &shapes[i], elements[i]);
        bool is_set = array && PyDict_SetItem(named, name, array) == 0;
        Py_XDECREF(array);
        if (!is_set) return false;
    }
    return true;
}
