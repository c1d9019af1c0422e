/* Submitted runs. The rules at the top of native.h hold here too. */
#ifndef PINNACE_PYTHON_QUEUE_H
#define PINNACE_PYTHON_QUEUE_H

#include "running.h"

/* What a submitted run keeps alive. Its queue owns a reference to the fence until the run has ended
 * and the callback is over. The collector sees none of this, so it cannot take any away. */
typedef struct submission {
    notice link;
    struct fence_object *fence;
    struct queue_object *queue;
    context_object *context;
    request_object *request;
    PyObject *callback;
} submission;

typedef struct fence_object {
    PyObject base;
    module_state *module;
    pnn_fence *handle;
    pid_t process;
    bool is_done; /* The handle has been seen to signal. */
    submission run;
    PyObject *outputs;
    bool is_filled; /* From `copies`. */
    PyObject *output_names;
    PyObject *output_records;
    /* Written when the run ends, before the handle signals. */
    pnn_status status;
    char *message;
    saved_report *report;
    void **copies; /* Of the outputs that were left in the context. */
} fence_object;

extern PyType_Spec fence_spec;
extern PyType_Spec queue_spec;

/* Fails in a process that was forked from the one that made the fence. */
bool fence_check_process(const fence_object *self);

/* _native.queue(threads, depth, scheduling) */
PyObject *queue_create(PyObject *module, PyObject *arguments);

#endif
