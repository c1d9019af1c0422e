#include "queue.h"

#include <stdlib.h>
#include <unistd.h>

/* The library's wait is not cut short by a signal, so this is how long Ctrl-C may go unseen. */
enum { SIGNAL_CHECK_NS = 50000000 };

#define WITH_KEYWORDS(function)                                                                    \
    (PyCFunction)(void (*)(void))(function), METH_VARARGS | METH_KEYWORDS

static void free_copies(fence_object *self) {
    for (Py_ssize_t i = 0; self->copies && i < PyTuple_Size(self->output_names); i++)
        free(self->copies[i]);
    PyMem_Free(self->copies);
}

static void fence_deallocate(PyObject *object) {
    fence_object *self = (fence_object *)object;
    pnn_fence_release(self->handle);
    free_copies(self);
    Py_XDECREF(self->output_records);
    Py_XDECREF(self->outputs);
    Py_XDECREF(self->output_names);
    free(self->message);
    PyMem_Free(self->report);
    free_object(object);
}

bool fence_check_process(const fence_object *self) {
    return self->process == getpid() || raise_error(self->module, PNN_INVALID_ARGUMENT,
                                                    "the fence belongs to the parent process");
}

/* Only looks. */
static bool refresh(fence_object *self) {
    if (self->is_done) return true;
    if (!fence_check_process(self)) return false;
    self->is_done = pnn_fence_wait(self->handle, 1, NULL) != PNN_PENDING;
    return true;
}

/* Takes the arguments (timeout=None). Afterwards `is_done` says whether the run ended in time. */
static bool wait_for_end(fence_object *self, PyObject *arguments, PyObject *keywords) {
    static char *names[] = {"timeout", NULL};
    uint64_t timeout_ns = 0;
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "|O&", names, as_nanoseconds,
                                     &timeout_ns) ||
        !refresh(self)) {
        return false;
    }
    uint64_t deadline_ns = timeout_ns ? pnn_now_ns() + timeout_ns : UINT64_MAX;
    for (uint64_t now; !self->is_done && (now = pnn_now_ns()) < deadline_ns;) {
        PyThreadState *thread = PyEval_SaveThread();
        pnn_status status =
            pnn_fence_wait(self->handle, Py_MIN(deadline_ns, now + SIGNAL_CHECK_NS), NULL);
        PyEval_RestoreThread(thread);
        self->is_done |= status != PNN_PENDING;
        if (PyErr_CheckSignals() < 0) return false;
    }
    return true;
}

static PyObject *fence_wait(PyObject *object, PyObject *arguments, PyObject *keywords) {
    fence_object *self = (fence_object *)object;
    return wait_for_end(self, arguments, keywords) ? PyBool_FromLong(self->is_done) : NULL;
}

static PyObject *fence_exception(PyObject *object, PyObject *arguments, PyObject *keywords) {
    fence_object *self = (fence_object *)object;
    if (!wait_for_end(self, arguments, keywords)) return NULL;
    if (!self->is_done) return PyErr_Format(PyExc_TimeoutError, "the run has not ended yet");
    if (self->status == PNN_OK) Py_RETURN_NONE;
    return error_record(self->module, self->status,
                        self->message ? self->message : pnn_status_name(self->status));
}

static PyObject *fence_result(PyObject *object, PyObject *arguments, PyObject *keywords) {
    PyObject *error = fence_exception(object, arguments, keywords);
    if (!error) return NULL;
    if (error != Py_None) PyErr_SetObject((PyObject *)Py_TYPE(error), error);
    Py_DECREF(error);
    fence_object *self = (fence_object *)object;
    if (PyErr_Occurred()) return NULL;
    /* Once the dict is the caller's, a None in it means nothing. */
    self->is_filled =
        self->is_filled ||
        fill_left(self->module, self->output_records, self->output_names, self->report->shapes,
                  (const void *const *)self->copies, self->outputs);
    return self->is_filled ? Py_NewRef(self->outputs) : NULL;
}

static PyObject *fence_done(PyObject *object, PyObject *Py_UNUSED(nothing)) {
    fence_object *self = (fence_object *)object;
    return refresh(self) ? PyBool_FromLong(self->is_done) : NULL;
}

static PyObject *fence_cancel(PyObject *object, PyObject *Py_UNUSED(nothing)) {
    fence_object *self = (fence_object *)object;
    if (!fence_check_process(self)) return NULL;
    pnn_fence_cancel(self->handle);
    Py_RETURN_NONE;
}

static PyObject *fence_fileno(PyObject *object, PyObject *Py_UNUSED(nothing)) {
    fence_object *self = (fence_object *)object;
    if (!fence_check_process(self)) return NULL;
    int descriptor = -1;
    outcome result;
    ATTEMPT(&result, pnn_fence_descriptor(self->handle, &descriptor, &result.error));
    return succeeded(self->module, &result) ? PyLong_FromLong(descriptor) : NULL;
}

static PyObject *fence_report(PyObject *object, void *Py_UNUSED(closure)) {
    fence_object *self = (fence_object *)object;
    if (!refresh(self)) return NULL;
    if (self->is_done)
        return report_record(self->module, &self->report->report, self->output_names);
    raise_error(self->module, PNN_PENDING, "the run has not ended yet");
    return NULL;
}

static PyObject *fence_await(PyObject *object) {
    PyObject *helper = PyImport_ImportModule("pinnace._awaiting");
    PyObject *steps = helper ? PyObject_CallMethod(helper, "steps_of", "(O)", object) : NULL;
    Py_XDECREF(helper);
    return steps;
}

static PyMethodDef fence_methods[] = {
    {"wait", WITH_KEYWORDS(fence_wait),
     "wait($self, /, timeout=None)\n--\n\n"
     "Waits until the run ends, however it ends, or for `timeout` seconds. Returns done()."},
    {"result", WITH_KEYWORDS(fence_result),
     "result($self, /, timeout=None)\n--\n\n"
     "Waits, and returns the dict of outputs. Raises the run's error, or TimeoutError."},
    {"exception", WITH_KEYWORDS(fence_exception),
     "exception($self, /, timeout=None)\n--\n\n"
     "Waits, and returns the run's error or None. Raises TimeoutError."},
    {"done", fence_done, METH_NOARGS, "done($self, /)\n--\n\nWhether the run has ended."},
    {"cancel", fence_cancel, METH_NOARGS,
     "cancel($self, /)\n--\n\nMakes the run end with CANCELLED, unless it ends first. Does not "
     "wait."},
    {"fileno", fence_fileno, METH_NOARGS,
     "fileno($self, /)\n--\n\n"
     "A descriptor that is readable once the run ends. It is the fence's: do not read or close "
     "it."},
    {0},
};

static PyGetSetDef fence_properties[] = {
    {.name = "report", .get = fence_report, .doc = "What the run did, once it has ended."},
    {0},
};

static PyType_Slot fence_slots[] = {
    {Py_tp_doc, "The end of one submitted run, from Queue.submit. Safe from any thread."},
    {Py_tp_dealloc, fence_deallocate},
    {Py_am_await, fence_await},
    {Py_tp_methods, fence_methods},
    {Py_tp_getset, fence_properties},
    {0},
};

PyType_Spec fence_spec = {
    .name = "pinnace.Fence",
    .basicsize = sizeof(fence_object),
    .flags = SEALED,
    .slots = fence_slots,
};
