/* From arrays to a run. The rules at the top of native.h hold here too. */
#ifndef PINNACE_PYTHON_RUNNING_H
#define PINNACE_PYTHON_RUNNING_H

#include "native.h"

/* ---- array.c: Python arrays as bindings ------------------------------------------------------ */

/* An array, held so that it can neither move nor be freed while the library uses it. */
typedef struct held_array {
    PyObject *array; /* NULL if there is none. */
    Py_buffer view;
    pnn_type type;
    pnn_shape shape;
    size_t length;
    size_t row_stride;
    pnn_buffer *buffer; /* The one that the array is a view of, or NULL. */
} held_array;

/* Fills in the rest of `held` from its `array`. An input whose strides the library cannot follow is
 * copied and counted in `bytes_copied`, or refused if that is NULL. */
bool hold_input(const module_state *module, const entry_side *side, Py_ssize_t index,
                held_array *held, size_t *bytes_copied);
bool hold_output(const module_state *module, const entry_side *side, Py_ssize_t index,
                 held_array *held);

/* Right whether or not holding succeeded. */
void let_go(held_array *held);

/* Sets the fields that the package uses. The others must be zero already. */
void fill_binding(pnn_binding *binding, Py_ssize_t index, const held_array *held);

/* Sets each `array` from the caller's dict or list. A dict may leave some unset. */
bool take_arrays(const module_state *module, const entry_side *side, PyObject *given,
                 held_array *const *held);

/* ---- binder.c: a pnn_request, and the arrays that it is bound to. One call at a time. -------- */

/* One input or output. */
typedef struct slot {
    held_array *held;
    bool is_given; /* By the caller. Other outputs are made here. */
    /* For an input, its shape when last bound. For an output, the one in `empty_arguments`. */
    pnn_shape known_shape;
    PyObject *empty_arguments; /* (shape, dtype), kept so that making an output is one call. */
    /* For an output whose shape only a run can tell: the context holds it, and it is copied out. */
    bool is_left_in_context;
    /* For an input that is small enough for planning to read: its elements, once it is let go. */
    uint64_t remains[PNN_MAX_DECIDING_ELEMENTS + 1];
} slot;

typedef struct binder {
    network_object *network;
    const entry_point *entry;
    pnn_request *handle;
    bool is_complete; /* Everything is bound, and the outputs made here have the right shapes. */
    bool has_new_shapes;
    bool forbid_copies;
    bool shapes_vary;      /* Some plan has said so. */
    held_array **staged;   /* One for each slot: what will take its place if binding succeeds. */
    pnn_binding *bindings; /* One for each slot. */
    slot slots[];          /* The inputs, then the outputs. */
} binder;

/* The network must outlive it. */
binder *binder_create(network_object *network, const entry_point *entry, bool forbid_copies);
void binder_release(binder *self);

/* Binds a dict of some, or a list of all. On failure nothing changes. `bytes_copied` is as for
 * `hold_input`. */
bool binder_bind(binder *self, const entry_side *side, PyObject *given, size_t *bytes_copied);

/* Makes the outputs that were not given, planning in `context` if it must, or in an idle one if
 * that is NULL. Returns a new dict of all the outputs, with None for those that are left in the
 * context. */
PyObject *binder_outputs(binder *self, pnn_context *context);

/* Lets go of every array. The shapes stay. */
void binder_clear(binder *self);

/* Binds each input that has been let go, and that planning might read, to its remains. */
void binder_bind_remains(binder *self);

/* ---- results.c: what a run leaves behind ----------------------------------------------------- */

/* A run's report, which outlasts the request's next run. */
typedef struct saved_report {
    const entry_point *entry;
    pnn_report report;
    pnn_shape shapes[];
} saved_report;

/* Has room for any of the network's entry points. Free it with PyMem_Free. */
saved_report *saved_report_create(const network_object *network);

/* Needs no GIL. */
void binder_save_report(const binder *self, saved_report *saved);

/* After a run that succeeded, copies the outputs that are left in its context to memory from
 * malloc, each into its place in `copies`. Needs no GIL, and sets no exception. */
bool binder_copy_left(const binder *self, void **copies);

/* Replaces each None in `named` with a new array of that output's `elements`. `records` and `names`
 * are those of the outputs. */
bool fill_left(const module_state *module, PyObject *records, PyObject *names,
               const pnn_shape *shapes, const void *const *elements, PyObject *named);

/* ---- request.c ------------------------------------------------------------------------------- */

typedef struct request_object {
    PyObject base;
    network_object *network;
    binder *binder;
    /* The library has its own flag, but a run is several of its calls, and ours must span them. The
     * end of a submitted run clears it without the GIL. */
    atomic_bool busy;
} request_object;

extern PyType_Spec request_spec;

/* Network._request(entry, forbid_copies) */
PyObject *request_create(PyObject *network, PyObject *arguments);

/* Sets `busy`, once `object` is known to be an idle request of this network. */
request_object *request_claim(const network_object *network, PyObject *object);

/* ---- runner.c: a pnn_context, and what it needs to run on arrays. One call at a time. -------- */

typedef struct runner {
    struct runner *next; /* Among the idle. */
    network_object *network;
    pnn_context *handle;
    saved_report *report;
    const entry_point *entry; /* The last that was run on arrays. */
    binder *binders[];        /* One for each entry point, made when it is first needed. */
} runner;

/* The arguments of a `run` method. */
typedef struct run_call {
    PyObject *inputs;  /* Or a request. */
    PyObject *outputs; /* None, or arrays for some or all of them. */
    PyObject *entry;
    bool has_options;
    pnn_run_options options;
} run_call;

#define RUN_SIGNATURE                                                                              \
    "run($self, /, inputs, outputs=None, *, entry=None, deadline=None, start_deadline=None, "      \
    "timeout=None, timed=False, keep_awake=None, loop_timeout=None)\n--\n\n"

#define RUN_METHOD(function)                                                                       \
    "run", (PyCFunction)(void (*)(void))(function), METH_FASTCALL | METH_KEYWORDS

/* From the arguments of such a method, which `call` borrows. */
bool parse_run_call(PyObject *const *values, Py_ssize_t count, PyObject *names, run_call *call);

/* The network must outlive it. */
runner *runner_create(network_object *network, const pnn_context_options *options);
void runner_release(runner *self);

/* One of the network's own, which the caller has alone until it gives it back. */
runner *runner_borrow(network_object *network);
void runner_give_back(runner *self);

/* For the entry point that was last run on arrays. */
binder *runner_binder(runner *self);

/* Returns the dict of outputs. */
PyObject *runner_run(runner *self, const run_call *call);

/* ---- context.c ------------------------------------------------------------------------------- */

typedef struct context_object {
    PyObject base;
    network_object *network;
    runner *runner;
    PyObject *supplied;      /* The memory, or NULL. */
    bool busy;               /* In a call. */
    atomic_size_t submitted; /* Runs that have not ended. */
} context_object;

extern PyType_Spec context_spec;

/* Network._context(type, pool, profile, lock_memory, dump_folder, dump_tensors, flush_denormals) */
PyObject *context_create(PyObject *network, PyObject *arguments);

/* Raises the error for a context that is in another call. Returns false. */
bool context_refuse(const context_object *self);

#endif
