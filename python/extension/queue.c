#include "queue.h"

#include <semaphore.h>
#include <string.h>
#include <unistd.h>

typedef struct queue_object {
    PyObject base;
    module_state *module;
    pnn_queue *handle; /* Released, and NULL, once the last user has finished. */
    size_t users;      /* `serve`, and each call of `close` that has let go of the GIL. */
    pid_t process;
    bool is_shut;
    size_t unfinished; /* Submissions that `serve` has yet to take. */
    mailbox endings;
    sem_t news; /* Posted for each ending, and for shutting. */
} queue_object;

PyObject *queue_create(PyObject *module, PyObject *arguments) {
    Py_ssize_t threads, depth;
    pnn_thread_options scheduling;
    if (!PyArg_ParseTuple(arguments, "nnO&:Queue", &threads, &depth, as_scheduling, &scheduling))
        return NULL;
    module_state *state = PyModule_GetState(module);
    queue_object *self = allocate_object(state->queue_type, state->queue_type);
    if (!self) return NULL;
    self->module = state;
    self->users = 1;
    self->process = getpid();
    sem_init(&self->news, 0, 0);
    pnn_queue_options options = {.size = sizeof options,
                                 .threads = (size_t)threads,
                                 .depth = (size_t)depth,
                                 .scheduling = &scheduling};
    outcome result;
    ATTEMPT_WITHOUT_GIL(&result, pnn_queue_create(&options, &self->handle, &result.error));
    if (succeeded(state, &result)) return &self->base;
    Py_DECREF(&self->base);
    return NULL;
}

/* Submissions keep their queue, so it has none. */
static void queue_deallocate(PyObject *object) {
    queue_object *self = (queue_object *)object;
    pnn_queue_release(self->handle);
    sem_destroy(&self->news);
    free_object(object);
}

/* Has no GIL, and may be on any thread. */
static void post_ending(void *user, pnn_status status, const char *message) {
    fence_object *fence = user;
    submission *run = &fence->run;
    queue_object *queue = run->queue;
    if (status == PNN_OK && !binder_copy_left(run->request->binder, fence->copies)) {
        status = PNN_OUT_OF_MEMORY;
        message = pnn_status_name(status);
    }
    fence->status = status;
    fence->message = status == PNN_OK ? NULL : strdup(message);
    binder_save_report(run->request->binder, fence->report);
    run->request->busy = false;
    run->context->submitted--;
    mailbox_post(&queue->endings, &run->link);
    sem_post(&queue->news);
}

static void submission_release(submission *run) {
    Py_CLEAR(run->callback);
    Py_CLEAR(run->request);
    Py_CLEAR(run->context);
    Py_CLEAR(run->queue);
    Py_DECREF(&run->fence->base);
}

/* The library's handles for a tuple of fences. Free them with PyMem_Free. */
static pnn_fence **fence_handles(const module_state *module, PyObject *fences) {
    pnn_fence **handles = PyMem_Calloc((size_t)PyTuple_Size(fences), sizeof(pnn_fence *));
    if (!handles) return (pnn_fence **)PyErr_NoMemory();
    for (Py_ssize_t i = 0; i < PyTuple_Size(fences); i++) {
        fence_object *fence;
        if (!PyArg_Parse(PyTuple_GetItem(fences, i), "O!", module->fence_type, &fence) ||
            !fence_check_process(fence)) {
            PyMem_Free(handles);
            return NULL;
        }
        handles[i] = fence->handle;
    }
    return handles;
}

/* Keeps the GIL from its checks to its counts, so that neither shutting the queue nor a call of the
 * context can come between. */
static bool enqueue(queue_object *self, fence_object *fence, const pnn_submit_options *options) {
    context_object *context = fence->run.context;
    if (self->process != fence->process) {
        return raise_error(self->module, PNN_INVALID_ARGUMENT,
                           "the queue belongs to the parent process");
    }
    if (self->is_shut)
        return raise_error(self->module, PNN_INVALID_ARGUMENT, "the queue is closed");
    if (context->busy) return context_refuse(context);
    context->submitted++;
    outcome result;
    ATTEMPT(&result, pnn_queue_submit(self->handle, context->runner->handle,
                                      fence->run.request->binder->handle, options, &fence->handle,
                                      &result.error));
    if (result.status == PNN_OK) {
        self->unfinished++;
    } else {
        context->submitted--;
    }
    return succeeded(self->module, &result);
}

/* The request must be claimed. On success, the run's end gives it back. */
static PyObject *start(queue_object *self, context_object *context, request_object *request,
                       PyObject *callback, pnn_submit_options *options) {
    fence_object *fence = allocate_object(self->module->fence_type, self->module->fence_type);
    if (!fence) return NULL;
    fence->module = self->module;
    fence->process = getpid();
    fence->run = (submission){.fence = (fence_object *)Py_NewRef(&fence->base),
                              .queue = (queue_object *)Py_NewRef(&self->base),
                              .context = (context_object *)Py_NewRef(&context->base),
                              .request = (request_object *)Py_NewRef(&request->base),
                              .callback = Py_NewRef(callback)};
    fence->output_names = Py_NewRef(request->binder->entry->outputs.names);
    fence->output_records = Py_NewRef(request->binder->entry->outputs.records);
    fence->copies = PyMem_Calloc((size_t)request->binder->entry->outputs.count, sizeof(void *));
    fence->report =
        fence->copies ? saved_report_create(context->network) : (saved_report *)PyErr_NoMemory();
    fence->outputs = fence->report ? binder_outputs(request->binder, NULL) : NULL;
    options->ended = post_ending;
    options->user = fence;
    if (fence->outputs && enqueue(self, fence, options)) return &fence->base;
    submission_release(&fence->run);
    Py_DECREF(&fence->base);
    return NULL;
}

static PyObject *queue_submit(PyObject *object, PyObject *arguments) {
    queue_object *self = (queue_object *)object;
    pnn_run_options run = {.size = sizeof run};
    context_object *context;
    PyObject *given, *fences, *descriptors, *callback;
    int priority, replace, timed;
    if (!PyArg_ParseTuple(arguments, "O!OipO!SOO&O&O&pO&O&:submit", self->module->context_type,
                          &context, &given, &priority, &replace, &PyTuple_Type, &fences,
                          &descriptors, &callback, as_nanoseconds, &run.deadline_ns, as_nanoseconds,
                          &run.start_deadline_ns, as_nanoseconds, &run.timeout_ns, &timed,
                          as_nanoseconds, &run.keep_awake_ns, as_nanoseconds_or_ever,
                          &run.loop_timeout_ns)) {
        return NULL;
    }
    run.timed = timed;
    pnn_fence **handles = fence_handles(self->module, fences);
    if (!handles) return NULL;
    pnn_submit_options options = {.size = sizeof options,
                                  .run = &run,
                                  .priority = (pnn_priority)priority,
                                  .replace = replace,
                                  .fences = handles,
                                  .fence_count = (size_t)PyTuple_Size(fences),
                                  .descriptors = (const void *)PyBytes_AsString(descriptors),
                                  .descriptor_count =
                                      (size_t)PyBytes_Size(descriptors) / sizeof(int)};
    request_object *request = request_claim(context->network, given);
    PyObject *fence = request ? start(self, context, request, callback, &options) : NULL;
    if (request && !fence) request->busy = false;
    PyMem_Free(handles);
    network_deliver(context->network);
    return fence;
}

static void finish(queue_object *self, submission *run) {
    fence_object *fence = run->fence;
    /* The fence signals just after its ending is posted, and needs no GIL for that. */
    fence->is_done = pnn_fence_wait(fence->handle, 1, NULL) != PNN_PENDING;
    if (!fence->is_done) {
        PyThreadState *thread = PyEval_SaveThread();
        pnn_status status = pnn_fence_wait(fence->handle, 0, NULL);
        PyEval_RestoreThread(thread);
        fence->is_done = status != PNN_PENDING;
    }
    network_deliver(run->context->network);
    if (run->callback != Py_None) call_back(run->callback, "(O)", fence);
    submission_release(run);
    self->unfinished--;
}

static void stop_using(queue_object *self) {
    if (--self->users > 0) return;
    pnn_queue *handle = self->handle;
    self->handle = NULL;
    PyThreadState *thread = PyEval_SaveThread();
    pnn_queue_release(handle);
    PyEval_RestoreThread(thread);
    memory_deliver(self->module);
}

static PyObject *queue_serve(PyObject *object, PyObject *Py_UNUSED(nothing)) {
    queue_object *self = (queue_object *)object;
    while (!self->is_shut || self->unfinished > 0) {
        /* One post may stand for several endings, and a signal may end the wait for none. */
        PyThreadState *thread = PyEval_SaveThread();
        sem_wait(&self->news);
        PyEval_RestoreThread(thread);
        for (submission *run; (run = (submission *)mailbox_take(&self->endings));) {
            finish(self, run);
            if (self->process != getpid()) Py_RETURN_NONE; /* The callback forked. */
        }
    }
    stop_using(self);
    Py_RETURN_NONE;
}

static PyObject *queue_shut(PyObject *object, PyObject *Py_UNUSED(nothing)) {
    queue_object *self = (queue_object *)object;
    if (!self->is_shut) sem_post(&self->news);
    self->is_shut = true;
    Py_RETURN_NONE;
}

static PyObject *queue_close(PyObject *object, PyObject *cancel) {
    queue_object *self = (queue_object *)object;
    if (!self->handle || self->process != getpid()) Py_RETURN_NONE;
    self->users++;
    PyThreadState *thread = PyEval_SaveThread();
    pnn_queue_close(self->handle, cancel == Py_True ? PNN_CLOSE_CANCEL : PNN_CLOSE_DRAIN);
    PyEval_RestoreThread(thread);
    stop_using(self);
    Py_RETURN_NONE;
}

static PyMethodDef queue_methods[] = {
    {"submit", queue_submit, METH_VARARGS, "The work of pinnace.Queue.submit."},
    {"serve", queue_serve, METH_NOARGS,
     "Finishes runs as they end, until the queue is shut and has none. Call it once."},
    {"shut", queue_shut, METH_NOARGS, "Refuses new submissions. It never waits."},
    {"close", queue_close, METH_O, "Waits for the runs, but not for their callbacks."},
    {0},
};

static PyType_Slot queue_slots[] = {
    {Py_tp_doc, "What a pinnace.Queue shares with the thread that makes its callbacks."},
    {Py_tp_dealloc, queue_deallocate},
    {Py_tp_methods, queue_methods},
    {0},
};

PyType_Spec queue_spec = {
    .name = "pinnace._native.Queue",
    .basicsize = sizeof(queue_object),
    .flags = SEALED,
    .slots = queue_slots,
};
