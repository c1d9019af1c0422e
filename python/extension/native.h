/* What the files of pinnace._native share.
 *
 * A function that returns false or NULL has set a Python exception. All need the GIL unless they
 * say otherwise; it is also what guards a network's idle runners and the claiming of an object.
 *
 * The library's callbacks never enter Python: they only post to a mailbox, which a Python thread
 * empties. So no thread of the library waits for the GIL or meets an interpreter that is closing,
 * and no Python code runs under the library's locks. */
#ifndef PINNACE_PYTHON_NATIVE_H
#define PINNACE_PYTHON_NATIVE_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <pinnace/metadata.h>
#include <stdatomic.h>

/* ---- mailbox.c ------------------------------------------------------------------------------- */

/* Part of whatever is posted. */
typedef struct notice {
    struct notice *next;
} notice;

/* First in, first out. It has no lock that a fork could leave held. Zeros are an empty one. */
typedef struct mailbox {
    _Atomic(notice *) newest;
    notice *oldest;
} mailbox;

/* Safe from any thread, without the GIL. */
void mailbox_post(mailbox *box, notice *item);

/* Gives NULL, with no exception, if there is nothing. */
notice *mailbox_take(mailbox *box);

/* Calls with arguments as for Py_BuildValue, in brackets. What the callback raises goes to
 * sys.unraisablehook, and an exception that was already set is kept. */
void call_back(PyObject *callback, const char *format, ...);

/* ---- module.c -------------------------------------------------------------------------------- */

typedef struct module_state {
    PyObject *records; /* The module pinnace._records. */
    PyObject *numpy;
    PyObject *numpy_empty;
    PyObject *numpy_array_type;
    PyObject *base_name; /* "base" */
    PyObject *network_type;
    PyObject *context_type;
    PyObject *request_type;
    PyObject *memory_type;
    PyObject *queue_type;
    PyObject *fence_type;
    size_t memory_count; /* While it is 0, no array needs to be traced to its owner. */
    mailbox released;    /* Memory that the library has finished with. */
} module_state;

/* A zeroed instance of `type`, which must be `base` or a subclass. */
void *allocate_object(PyObject *type, PyObject *base);

/* The last thing that an object's tp_dealloc does. */
void free_object(PyObject *object);

#define SEALED (Py_TPFLAGS_IMMUTABLETYPE | Py_TPFLAGS_DISALLOW_INSTANTIATION)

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

/* The same, for a thread that has the GIL and lets go of it meanwhile. */
#define ATTEMPT_WITHOUT_GIL(result, call)                                                          \
    do {                                                                                           \
        PyThreadState *saved_thread = PyEval_SaveThread();                                         \
        ATTEMPT(result, call)                                                                      \
        PyEval_RestoreThread(saved_thread);                                                        \
    } while (0)

void outcome_start(outcome *result);
bool outcome_needs_retry(outcome *result, pnn_status status);

/* Ends an attempt, and raises pinnace.Error if it failed. */
bool succeeded(const module_state *module, outcome *result);

/* Raises pinnace.Error, with a message as for PyUnicode_FromFormat. Returns false. */
bool raise_error(const module_state *module, pnn_status status, const char *format, ...);

/* A message from the library, as a str and as a pinnace.Error. */
PyObject *message_text(const char *message);
PyObject *error_record(const module_state *module, pnn_status status, const char *message);

/* ---- options.c: converters for the "O&" of PyArg_ParseTuple, and pools ----------------------- */

/* Seconds to a uint64_t: 0 for None or infinity, and otherwise at least 1. */
int as_nanoseconds(PyObject *seconds, void *nanoseconds);

/* The same, but UINT64_MAX for infinity. */
int as_nanoseconds_or_ever(PyObject *seconds, void *nanoseconds);

/* Bytes or None to a `const char *`, which lasts as long as the bytes. */
int as_text(PyObject *bytes, void *text);

/* (processors as the bytes of an array of int, policy, priority) to a pnn_thread_options. */
int as_scheduling(PyObject *tuple, void *options);

/* A capsule from `pool_create`, or None, to a `pnn_pool *`. */
int as_pool(PyObject *capsule, void *pool);

/* _native.pool(threads, scheduling) gives the capsule and its number of threads. */
PyObject *pool_create(PyObject *module, PyObject *arguments);

/* ---- records.c: the library's descriptions as Python values ---------------------------------- */

PyObject *shape_record(const pnn_shape *shape);
PyObject *entry_record(const module_state *module, const pnn_entry_info *entry);

/* The fields of a pinnace.Metadata, whether there is an archive, and for each entry point two
 * tuples of pinnace.PortMetadata. */
PyObject *metadata_record(const module_state *module, const pnn_model *model);

PyObject *variable_records(const module_state *module, const pnn_network *network);
PyObject *backend_records(const module_state *module, const pnn_network *network);
PyObject *cache_record(const module_state *module, const pnn_cache_report *cache);
PyObject *plan_record(const module_state *module, const pnn_plan_info *plan);
PyObject *time_records(const pnn_step_time *times, size_t count);

/* `names` are the outputs'. */
PyObject *report_record(const module_state *module, const pnn_report *report, PyObject *names);

/* ---- network.c and load.c -------------------------------------------------------------------- */

/* The inputs, or the outputs, of an entry point. */
typedef struct entry_side {
    const char *noun; /* "input" or "output". */
    Py_ssize_t first; /* Its place in a list of the inputs and then the outputs. */
    Py_ssize_t count;
    const pnn_tensor_info *const *tensors;
    PyObject *records; /* Tuples of pinnace.TensorInfo, */
    PyObject *names;   /* and of their names. */
} entry_side;

typedef struct entry_point {
    const pnn_entry_info *info;
    PyObject *name;
    entry_side inputs;
    entry_side outputs;
} entry_point;

typedef struct network_object {
    PyObject base;
    module_state *module;
    pnn_network *handle; /* NULL once it is closed and has no users. */
    size_t users;        /* Runners and binders, idle ones included. */
    bool is_closed;
    PyObject *pool_capsule;
    pnn_pool *pool; /* NULL for one thread. */
    entry_point *entries;
    size_t entry_count;
    struct runner *idle; /* What the network has finished with, latest first. */
    PyObject *log;       /* NULL if there is none. */
    mailbox messages;
} network_object;

extern PyType_Spec network_spec;

/* Raises an error if the network is closed. */
bool network_check_open(const network_object *network);

/* Ends a runner's or a binder's use, which began by raising `users`. */
void network_end_use(network_object *network);

/* By name, or the default for None. */
const entry_point *network_find_entry(const network_object *network, PyObject *name);

/* The `log` of pnn_environment_options. */
void network_post_message(void *network, pnn_log_level level, const char *message);

/* Makes the callbacks that the library has asked for. Follows each call that may log. */
void network_deliver(network_object *network);

/* _native.load and _native.describe */
PyObject *load_network(PyObject *module, PyObject *arguments);
PyObject *describe_model(PyObject *module, PyObject *arguments);

/* ---- memory.c: a pnn_buffer, which exports its bytes to the arrays that keep it alive -------- */

extern PyType_Spec memory_spec;

/* _native.import_memory and _native.import_descriptor */
PyObject *memory_from_object(PyObject *module, PyObject *arguments);
PyObject *memory_from_descriptor(PyObject *module, PyObject *arguments);

pnn_buffer *memory_handle(PyObject *memory);

/* Gives back what the library has finished with, and tells the owners. */
void memory_deliver(module_state *module);

#endif
