#include "native.h"

#include <stdarg.h>

void mailbox_post(mailbox *box, notice *item) {
    item->next = atomic_load(&box->newest);
    while (!atomic_compare_exchange_weak(&box->newest, &item->next, item)) {
    }
}

notice *mailbox_take(mailbox *box) {
    if (!box->oldest && atomic_load(&box->newest)) {
        for (notice *item = atomic_exchange(&box->newest, NULL), *older; item; item = older) {
            older = item->next;
            item->next = box->oldest;
            box->oldest = item;
        }
    }
    notice *taken = box->oldest;
    if (taken) box->oldest = taken->next;
    return taken;
}

void call_back(PyObject *callback, const char *format, ...) {
    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    va_list list;
    va_start(list, format);
    PyObject *arguments = Py_VaBuildValue(format, list);
    va_end(list);
    PyObject *returned = arguments ? PyObject_CallObject(callback, arguments) : NULL;
    if (!returned) PyErr_WriteUnraisable(callback);
    Py_XDECREF(returned);
    Py_XDECREF(arguments);
    PyErr_Restore(type, value, traceback);
}
