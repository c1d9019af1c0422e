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

/* Takes the reference to `message`, which is NULL if making it failed. */
static void raise_message(const module_state *module, pnn_status status, PyObject *message) {
    if (!message) return;
    PyObject *error = PyObject_CallMethod(module->records, "Error", "Oi", message, (int)status);
    Py_DECREF(message);
    if (!error) return;
    PyErr_SetObject((PyObject *)Py_TYPE(error), error);
    Py_DECREF(error);
}

bool succeeded(const module_state *module, outcome *result) {
    char *text = result->error.text;
    if (result->status != PNN_OK) {
        raise_message(module, result->status,
                      PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "backslashreplace"));
    }
    if (text != result->room) free(text);
    return result->status == PNN_OK;
}

bool raise_error(const module_state *module, pnn_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    raise_message(module, status, PyUnicode_FromFormatV(format, arguments));
    va_end(arguments);
    return false;
}
