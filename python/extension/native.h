/* What the files of pinnace._native share.
 *
 * A function that returns false or NULL has set a Python exception. All need the GIL unless they
 * say otherwise; it is also what guards a network's idle runners and a context's busy flag. */
#ifndef PINNACE_PYTHON_NATIVE_H
#define PINNACE_PYTHON_NATIVE_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <pinnace/pinnace.h>

/* ---- module.c -------------------------------------------------------------------------------- */

typedef struct module_state {
    PyObject *records; /* The module pinnace._records. */
    PyObject *numpy;
    PyObject *numpy_empty;
    PyObject *network_type;
    PyObject *context_type;
} module_state;

/* The last thing that an object's tp_dealloc does. */
void free_object(PyObject *object);

/* ---- error.c --------------------------------------------------------------------------------- */

/* How a call into the library ended. */
typedef struct outcome {
    pnn_status status;
    pnn_error error;
    char room[512]; /* Longer messages go on the heap. */
} outcome;

/* Makes `call`, which must report to `(result)->error`. A failed call changes nothing, so one whose
 * message was cut is made again with more room. Needs no GIL. Follow it with `succeeded`. */
#define ATTEMPT(result, call)                                                                      \
    for (outcome_start(result); outcome_needs_retry((result), (call));) {                          \
    }

void outcome_start(outcome *result);
bool outcome_needs_retry(outcome *result, pnn_status status);

/* Ends an attempt, and raises pinnace.Error if it failed. */
bool succeeded(const module_state *module, outcome *result);

/* Raises pinnace.Error, with a message as for PyUnicode_FromFormat. Returns false. */
bool raise_error(const module_state *module, pnn_status status, const char *format, ...);

/* ---- records.c: the library's descriptions as Python values ---------------------------------- */

PyObject *shape_record(const pnn_shape *shape);
PyObject *tensor_records(const module_state *module, const pnn_tensor_info *const *tensors,
                         size_t count);
PyObject *node_records(const module_state *module, const pnn_node_info *const *nodes, size_t count);
PyObject *backend_records(const module_state *module, const pnn_network *network);
PyObject *plan_record(const module_state *module, const pnn_plan_info *plan);

/* ---- network.c ------------------------------------------------------------------------------- */

/* The inputs, or the outputs, of an entry point. */
typedef struct entry_side {
    const char *noun; /* "input" or "output". */
    Py_ssize_t count;
    const pnn_tensor_info *const *tensors;
    PyObject *records; /* Tuples of pinnace.TensorInfo, */
    PyObject *names;   /* and of their names. */
} entry_side;

typedef struct network_object {
    PyObject base;
    const module_state *module;
    pnn_network *handle;
    pnn_pool *pool; /* NULL for one thread. */
    entry_side inputs;
    entry_side outputs;
    struct runner *idle; /* What Network.run has finished with, latest first. */
} network_object;

extern PyType_Spec network_spec;

/* _native.load(source, threads, backends) */
PyObject *network_load(PyObject *module, PyObject *arguments);

/* ---- array.c: Python arrays as bindings ------------------------------------------------------ */

/* An array, held so that it can neither move nor be freed while the library uses it. */
typedef struct held_array {
    Py_buffer view; /* Let go with PyBuffer_Release, which is also right after a failure. */
    pnn_type type;
    pnn_shape shape;
} held_array;

/* Holds `array` as input `index`. One that the library cannot read in place is copied, and its
 * length added to `bytes_copied`. */
bool hold_input(const network_object *network, Py_ssize_t index, PyObject *array, held_array *held,
                size_t *bytes_copied);
bool hold_output(const network_object *network, Py_ssize_t index, PyObject *array,
                 held_array *held);

/* ---- runner.c: a context and a request, which run on Python arrays. One call at a time. ------ */

typedef struct runner runner;

/* The network must outlive it. */
runner *runner_create(const network_object *network);
void runner_release(runner *self);

/* `outputs` is None, or gives arrays for some or all of them. Returns the dict of outputs. */
PyObject *runner_run(runner *self, PyObject *inputs, PyObject *outputs);
PyObject *runner_report(const runner *self);
PyObject *runner_plan(runner *self);

/* A stack of runners, linked through themselves. Popping an empty one gives NULL. */
void runner_push(runner **stack, runner *self);
runner *runner_pop(runner **stack);

/* ---- context.c ------------------------------------------------------------------------------- */

extern PyType_Spec context_spec;

PyObject *context_create(network_object *network);

#endif
