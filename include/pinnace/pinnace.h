/* Pinnace: runs neural networks directly on the caller's memory.
 *
 *     file --load--> model --prepare--> network --> context --run(request)
 *
 * Rules that hold for every function:
 *   - One that can fail returns a status and explains it in `error`, which may be NULL. A failed
 *     call leaves its objects usable, and sets the handle that it would have made to NULL.
 *   - Objects hold references to what they need, so they may be released in any order. Releasing
 *     NULL does nothing.
 *   - An options struct begins with its own size, and zero in any other field means the default.
 *     A NULL options pointer means all defaults. Options are read during the call only.
 *   - Names come from model files. They end in NUL but may hold any other bytes.
 */
#ifndef PINNACE_PINNACE_H
#define PINNACE_PINNACE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define PNN_API __attribute__((visibility("default")))
#define PNN_CHECKED __attribute__((warn_unused_result))

#define PNN_VERSION "0.1.0"

/* The version of the library in use, which may be newer than PNN_VERSION. */
PNN_API const char *pnn_version(void);

/* ---- Errors ---------------------------------------------------------------------------------- */

typedef enum pnn_status {
    PNN_OK = 0,
    PNN_INVALID_ARGUMENT = 1, /* The call broke a rule in these headers. */
    PNN_BAD_MODEL = 2,        /* The model is damaged, inconsistent or of another format. */
    PNN_UNSUPPORTED = 3,      /* The model is valid, but the chosen backends cannot run it. */
    PNN_OUT_OF_MEMORY = 4,
    PNN_LIMIT_EXCEEDED = 5,
    PNN_SYSTEM_ERROR = 6,     /* The operating system refused a file, a mapping or a thread. */
    PNN_BUSY = 7,             /* The context or the request is in another call. */
    PNN_OUTPUT_TOO_SMALL = 8, /* The report gives the shapes and lengths needed. */
    PNN_COPY_FORBIDDEN = 9,   /* The run needs a copy, and the request forbids them. */
    PNN_BACKEND_FAILED = 10
} pnn_status;

/* A few words for a status, such as "bad model". */
PNN_API const char *pnn_status_name(pnn_status status);

/* The caller's room for a message, so that reporting an error never allocates:
 *
 *     char text[256];
 *     pnn_error error = {text, sizeof text, 0};
 *
 * A message is one line with no control characters. It is written only on failure, and cut to fit
 * as snprintf would; `length` is that of the whole message. */
typedef struct pnn_error {
    char *text;
    size_t capacity;
    size_t length;
} pnn_error;

/* ---- Tensors --------------------------------------------------------------------------------- */

typedef enum pnn_type {
    PNN_TYPE_UNKNOWN = 0, /* In a model: a type that Pinnace cannot hold, such as a string. */
    PNN_FLOAT32 = 1,
    PNN_FLOAT16 = 2,
    PNN_FLOAT64 = 3,
    PNN_INT8 = 4,
    PNN_UINT8 = 5,
    PNN_INT16 = 6,
    PNN_UINT16 = 7,
    PNN_INT32 = 8,
    PNN_UINT32 = 9,
    PNN_INT64 = 10,
    PNN_UINT64 = 11,
    PNN_BOOL = 12,
    PNN_COMPLEX64 = 13
} pnn_type;

/* NumPy's name for the type, such as "float32", or "unknown". */
PNN_API const char *pnn_type_name(pnn_type type);

/* Bytes in one element, or 0 for an unknown type. */
PNN_API size_t pnn_type_size(pnn_type type);

#define PNN_MAX_RANK 8

/* A dimension or a rank that is not known until the inputs are. */
#define PNN_OPEN (-1)

/* Elements lie densely, with the last dimension varying fastest. */
typedef struct pnn_shape {
    int32_t rank;
    int64_t dims[PNN_MAX_RANK];
} pnn_shape;

/* The number of elements, or -1 if the shape is open or the number would overflow. */
PNN_API int64_t pnn_shape_elements(const pnn_shape *shape);

/* real = scale * (stored - zero_point) */
typedef struct pnn_quantization {
    size_t count; /* 0 if not quantised, 1 for the whole tensor, else one per index along `axis`. */
    int32_t axis;
    const float *scales;
    const int32_t *zero_points;
} pnn_quantization;

typedef struct pnn_tensor_info {
    size_t size;
    const char *name;
    pnn_type type;
    pnn_shape shape;
    pnn_quantization quantization;
    /* For an input: the shape that it has when its binding gives none. It equals `shape` where
     * that is not open. The builder accepts NULL, and then takes open dimensions as 1. */
    const pnn_shape *default_shape;
} pnn_tensor_info;

/* ---- Environment: what would otherwise be global. Optional; safe from any thread. ------------ */

typedef struct pnn_environment pnn_environment;
typedef struct pnn_backend pnn_backend; /* See backend.h. */

/* Both functions may be called from any thread. `allocate` returns memory aligned to `alignment`,
 * a power of two, or NULL. `release` gets the same `bytes` back. */
typedef struct pnn_allocator {
    void *user;
    void *(*allocate)(void *user, size_t bytes, size_t alignment);
    void (*release)(void *user, void *memory, size_t bytes);
} pnn_allocator;

typedef struct pnn_environment_options {
    size_t size;
    /* For everything made with this environment, and everything made from those objects. */
    const pnn_allocator *allocator;
    /* The most that one model, network or context may ask for. The default is what the machine or
     * its cgroup has. */
    size_t memory_limit;
    /* Backends to offer beside the built-in ones. The tables must outlive the environment. */
    const pnn_backend *const *backends;
    size_t backend_count;
} pnn_environment_options;

PNN_API PNN_CHECKED pnn_status pnn_environment_create(const pnn_environment_options *options,
                                                      pnn_environment **environment,
                                                      pnn_error *error);
PNN_API void pnn_environment_release(pnn_environment *environment);

/* ---- Model: verified graphs and their constants. Immutable. ---------------------------------- */

typedef struct pnn_model pnn_model;

typedef struct pnn_model_options {
    size_t size;
    pnn_environment *environment; /* Networks inherit it from their model. */
    /* Use memory where it lies. It must then stay unchanged until the model is released. */
    bool borrow_memory;
} pnn_model_options;

/* Maps a TFLite file, which must not be rewritten in place until the model is released. A model
 * with unsupported nodes loads; preparing it lists them. */
PNN_API PNN_CHECKED pnn_status pnn_model_load(const char *path, const pnn_model_options *options,
                                              pnn_model **model, pnn_error *error);
PNN_API PNN_CHECKED pnn_status pnn_model_load_memory(const void *data, size_t length,
                                                     const pnn_model_options *options,
                                                     pnn_model **model, pnn_error *error);
PNN_API void pnn_model_release(pnn_model *model);

typedef struct pnn_node_info {
    const char *name;    /* Pinnace's operator, such as "convolution". */
    const char *origin;  /* What the file calls it, such as "CONV_2D". */
    size_t origin_index; /* Its position in the file's graph. */
    /* In a network, the backend that runs it. NULL in a model, and for a node that planning
     * resolves without running anything, such as a reshape. */
    const char *backend;
} pnn_node_info;

/* An entry point. It and all that it points to live as long as the model or network. */
typedef struct pnn_entry_info {
    const char *name;
    size_t input_count;
    const pnn_tensor_info *const *inputs;
    size_t output_count;
    const pnn_tensor_info *const *outputs;
    size_t node_count;
    const pnn_node_info *const *nodes; /* In a network, those left after folding and fusion. */
} pnn_entry_info;

/* Entry 0 always exists, and is the default. Returns NULL past the last. */
PNN_API const pnn_entry_info *pnn_model_entry(const pnn_model *model, size_t index);

/* ---- Network: a model prepared for its backends. Safe from any thread; owns none. ------------ */

typedef struct pnn_network pnn_network;

typedef struct pnn_network_options {
    size_t size;
    /* Names separated by commas, each with an optional argument after a colon. A node goes to the
     * first backend that claims it. The default is "cpu,reference". The argument of "cpu" caps
     * its instruction set, as in "cpu:portable"; without one, the variable PINNACE_ISA does. */
    const char *backends;
} pnn_network_options;

/* Rewrites the graphs, places their nodes and packs the weights. The network keeps no pointer
 * into the model. PNN_UNSUPPORTED lists every node that no backend claims, so the message may be
 * long. */
PNN_API PNN_CHECKED pnn_status pnn_network_prepare(const pnn_model *model,
                                                   const pnn_network_options *options,
                                                   pnn_network **network, pnn_error *error);
PNN_API void pnn_network_release(pnn_network *network);

/* As pnn_model_entry. */
PNN_API const pnn_entry_info *pnn_network_entry(const pnn_network *network, size_t index);

/* Bytes of packed weights and other constants, which all of the network's contexts share. */
PNN_API size_t pnn_network_weight_bytes(const pnn_network *network);

typedef struct pnn_backend_info {
    const char *name;
    const char *device; /* What it runs on, such as "avx2". */
} pnn_backend_info;

/* The network's backends, in order. Returns NULL past the last. */
PNN_API const pnn_backend_info *pnn_network_backend(const pnn_network *network, size_t index);

/* Times that backend's float32 multiply-adds per second on one thread, which takes some tens of
 * milliseconds. Returns 0 if it has no such measure. */
PNN_API double pnn_network_measure_peak(const pnn_network *network, size_t index);

/* ---- Pool: threads that split a single run. Shared by any contexts and networks. ------------- */

typedef struct pnn_pool pnn_pool;

typedef struct pnn_pool_options {
    size_t size;
    pnn_environment *environment;
    /* Threads that work on a run, counting the one that calls pnn_run; at most 1024. The default
     * is what the affinity mask and the cgroup's CPU quota allow. */
    size_t threads;
} pnn_pool_options;

/* Starts the threads. They sleep when they have had no work for a moment. After a fork, the child
 * may go on using the pool, without its threads, and may release it. */
PNN_API PNN_CHECKED pnn_status pnn_pool_create(const pnn_pool_options *options, pnn_pool **pool,
                                               pnn_error *error);
PNN_API void pnn_pool_release(pnn_pool *pool);
PNN_API size_t pnn_pool_threads(const pnn_pool *pool);

/* ---- Request: an entry point, bound to memory. One call at a time. --------------------------- */

typedef struct pnn_request pnn_request;

typedef struct pnn_request_options {
    size_t size;
    const char *entry;  /* The default is entry 0. */
    bool forbid_copies; /* Fail with PNN_COPY_FORBIDDEN rather than copy an input or an output. */
} pnn_request_options;

PNN_API PNN_CHECKED pnn_status pnn_request_create(pnn_network *network,
                                                  const pnn_request_options *options,
                                                  pnn_request **request, pnn_error *error);
PNN_API void pnn_request_release(pnn_request *request);

/* Where one input or output lies. The memory is used in place, at any address that is a multiple
 * of the element's size. Nothing outside the tensor is read or written, and an input is never
 * written. */
typedef struct pnn_binding {
    size_t size;
    const char *name; /* If NULL, `index` chooses. */
    size_t index;
    union {
        void *data;
        const void *const_data; /* The same pointer, for inputs. */
    };
    /* In bytes. An output may be longer than its tensor, and so may an input that gives `shape`. */
    size_t length;
    pnn_type type; /* Checked if given. */
    /* For an input, sets the dimensions that the model leaves open. For an output, checked if
     * given. */
    const pnn_shape *shape;
} pnn_binding;

/* Binds some of the inputs or outputs; the others keep what they had. On failure nothing changes.
 * These never allocate, so a real-time thread may bind new addresses before every run. */
PNN_API PNN_CHECKED pnn_status pnn_request_bind_inputs(pnn_request *request,
                                                       const pnn_binding *bindings, size_t count,
                                                       pnn_error *error);
PNN_API PNN_CHECKED pnn_status pnn_request_bind_outputs(pnn_request *request,
                                                        const pnn_binding *bindings, size_t count,
                                                        pnn_error *error);

typedef struct pnn_report {
    size_t bytes_copied; /* Bytes of inputs and outputs that could not be used in place. */
    /* One for each output. Set by pnn_context_plan, and by a run that gets as far as planning. */
    const pnn_shape *output_shapes;
    const size_t *output_lengths;
} pnn_report;

/* What the last run did. The pointer lives as long as the request. */
PNN_API const pnn_report *pnn_request_report(const pnn_request *request);

/* ---- Context: one stream's working memory. One call at a time; a second gets PNN_BUSY. ------- */

typedef struct pnn_context pnn_context;

typedef struct pnn_context_options {
    size_t size;
    pnn_pool *pool; /* Without one, a run stays on the calling thread. */
    bool profile;   /* Time every step; see pnn_context_profile. */
} pnn_context_options;

PNN_API PNN_CHECKED pnn_status pnn_context_create(pnn_network *network,
                                                  const pnn_context_options *options,
                                                  pnn_context **context, pnn_error *error);
PNN_API void pnn_context_release(pnn_context *context);

typedef struct pnn_step_info {
    const char *name;    /* The kernel, such as "convolution", or "copy" for a counted copy. */
    const char *backend; /* NULL for the runtime's own steps. */
    size_t node_count;
    const pnn_node_info *const *nodes; /* The nodes that it computes. */
    pnn_shape shape;                   /* Of its first output. */
    uint64_t multiply_adds;
} pnn_step_info;

/* The steps that run an entry point at one set of input shapes. */
typedef struct pnn_plan_info {
    size_t arena_bytes;  /* Working memory: intermediate tensors, and every thread's scratch. */
    size_t bytes_copied; /* By its "copy" steps, on every run. */
    size_t step_count;
    const pnn_step_info *const *steps;
    /* NULL if the plan is real-time (see pnn_context_allocate), else the first step that is not. */
    const pnn_step_info *not_real_time;
} pnn_plan_info;

/* Plans for the request's input shapes, taking an unbound input at its default shape, and puts
 * the outputs' shapes in the request's report. `plan` may be NULL; what it receives lives until
 * the context is released or is given other shapes. Running does all this when it must. */
PNN_API PNN_CHECKED pnn_status pnn_context_plan(pnn_context *context, pnn_request *request,
                                                const pnn_plan_info **plan, pnn_error *error);

/* Plans, then allocates and touches all that running needs. After this, a run of a real-time plan
 * at these shapes, without a pool, makes no allocation, lock, system call or page fault of its
 * own. Calling it again does nothing more; without it, the first run allocates. */
PNN_API PNN_CHECKED pnn_status pnn_context_allocate(pnn_context *context, pnn_request *request,
                                                    pnn_error *error);

/* Computes the request's outputs. Every input and output must be bound, and no output may overlap
 * another binding; the request is checked before anything is written. */
PNN_API PNN_CHECKED pnn_status pnn_run(pnn_context *context, pnn_request *request,
                                       pnn_error *error);

typedef struct pnn_step_time {
    uint64_t start_ns; /* On CLOCK_MONOTONIC. */
    uint64_t duration_ns;
} pnn_step_time;

/* The last run's times, one for each step of its plan, or NULL if the context does not profile or
 * has no plan. They live until the context's next call. */
PNN_API const pnn_step_time *pnn_context_profile(const pnn_context *context);

#ifdef __cplusplus
}
#endif
#endif
