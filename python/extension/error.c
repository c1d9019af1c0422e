#include "native.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

void outcome_start(outcome *result) {
    result->error = (pnn_error){result->room, sizeof result->room, 0};
}

bool outcome_needs_retry(outcome *result, pnn_status status) {
    pnn_error *error = &result->error;
    result->status = status;
    if (status == PNN_OK || error->length < error->capacity || error->text != result->room) {
        return false;
    }
    char *larger = malloc(error->length + 1);
    if (larger) *error = (pnn_error){larger, error->length + 1, 0};
    return larger != NULL;
}

PyObject *message_text(const char *message) {
    return PyUnicode_DecodeUTF8(message, (Py_ssize_t)strlen(message), "backslashreplace");
}

/* Takes the reference to `text`, which is NULL if making it failed. */
static PyObject *error_from_text(const module_state *module, pnn_status status, PyObject *text) {
    return text ? PyObject_CallMethod(module->records, "Error", "Ni", text, (int)status) : NULL;
}

PyObject *error_record(const module_state *module, pnn_status status, const char *message) {
    return error_from_text(module, status, message_text(message));
}

/* Likewise takes `error`. */
static void raise_record(PyObject *error) {
    if (!error) return;
    PyErr_SetObject((PyObject *)Py_TYPE(error), error);
    Py_DECREF(error);
}

bool succeeded(const module_state *module, outcome *result) {
    char *text = result->error.text;
    if (result->status != PNN_OK) raise_record(error_record(module, result->status, text));
    if (text != result->room) free(text);
    return result->status == PNN_OK;
}

bool raise_error(const module_state *module, pnn_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    raise_record(error_from_text(module, status, PyUnicode_FromFormatV(format, arguments)));
    va_end(arguments);
    return false;
}
