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

/* Now, on CLOCK_MONOTONIC. Deadlines are times on this clock, and 0 means none. */
PNN_API uint64_t pnn_now_ns(void);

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
    PNN_BACKEND_FAILED = 10,
    PNN_CANCELLED = 11,
    PNN_DEADLINE_MISSED = 12, /* For `deadline_ns`. */
    PNN_START_MISSED = 13,    /* For `start_deadline_ns`. */
    PNN_TIMED_OUT = 14,       /* For `timeout_ns`. */
    PNN_SUPERSEDED = 15,      /* A newer submission of the same stream took its place. */
    PNN_QUEUE_FULL = 16,
    PNN_WAIT_FAILED = 17,    /* A descriptor that the run waited on reported an error. */
    PNN_PENDING = 18,        /* From pnn_fence_wait: the run has not ended yet. */
    PNN_LOOP_TIMED_OUT = 19, /* For `loop_timeout_ns`. */
    PNN_BAD_VALUE = 20,      /* An operator has no result for a value, such as a wild index. */
    PNN_INPUT_NEEDED = 21    /* From planning: an input that it must read is not bound. */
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
    PNN_COMPLEX64 = 13,
    PNN_INT4 = 14, /* For constants only. Two lie in each byte, the first in its low half. */
    PNN_BFLOAT16 = 15
} pnn_type;

/* NumPy's name for the type, such as "float32", or "unknown". */
PNN_API const char *pnn_type_name(pnn_type type);

/* Bytes in one element, rounded up, or 0 for an unknown type. */
PNN_API size_t pnn_type_size(pnn_type type);

#define PNN_MAX_RANK 10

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
    /* For an input: NULL, or for each dimension its name, such as "batch", or NULL. */
    const char *const *dimension_names;
} pnn_tensor_info;

/* Writes a tensor as a NumPy .npy file. */
PNN_API PNN_CHECKED pnn_status pnn_write_npy(const char *path, pnn_type type,
                                             const pnn_shape *shape, const void *data,
                                             pnn_error *error);

/* ---- Environment: what would otherwise be global. Optional; safe from any thread. ------------ */

typedef struct pnn_environment pnn_environment;
/* See backend.h. */
typedef struct pnn_backend pnn_backend;
typedef struct pnn_custom_operator pnn_custom_operator;

/* Both functions may be called from any thread. `allocate` returns memory aligned to `alignment`,
 * a power of two, or NULL. `release` gets the same `bytes` back. */
typedef struct pnn_allocator {
    void *user;
    void *(*allocate)(void *user, size_t bytes, size_t alignment);
    void (*release)(void *user, void *memory, size_t bytes);
} pnn_allocator;

typedef enum pnn_log_level {
    PNN_LOG_WARNING = 1, /* Something is amiss, though no call fails for it. */
    PNN_LOG_INFO = 2     /* A choice that was made, such as a node's backend or a new plan. */
} pnn_log_level;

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
    /* May be called from any thread, but never by a run whose context is allocated for it. */
    void (*log)(void *user, pnn_log_level level, const char *message);
    void *log_user;
    /* Operators that models may name. They are copied, but what they point to must outlive the
     * environment. */
    const pnn_custom_operator *const *operators;
    size_t operator_count;
} pnn_environment_options;

PNN_API PNN_CHECKED pnn_status pnn_environment_create(const pnn_environment_options *options,
                                                      pnn_environment **environment,
                                                      pnn_error *error);
PNN_API void pnn_environment_release(pnn_environment *environment);

typedef struct pnn_backend_info {
    const char *name;
    const char *device; /* What it runs on, such as "avx2". */
} pnn_backend_info;

/* Opens one backend now, rather than when a network first names it in `backends`. What `info`
 * receives lives as long as the environment. */
PNN_API PNN_CHECKED pnn_status pnn_environment_open(pnn_environment *environment,
                                                    const char *backend,
                                                    const pnn_backend_info **info,
                                                    pnn_error *error);

/* Opens every device of every backend that can be found by name, and calls `found` with what to
 * write for it in `backends`, such as "opencl:1". It gets either `info`, or else the reason why
 * that cannot be opened. The texts last for the call. */
PNN_API PNN_CHECKED pnn_status pnn_environment_survey(pnn_environment *environment,
                                                      void (*found)(void *user, const char *backend,
                                                                    const pnn_backend_info *info,
                                                                    const char *failure),
                                                      void *user, pnn_error *error);

/* ---- Model: verified graphs and their constants. Immutable. ---------------------------------- */

typedef struct pnn_model pnn_model;

typedef struct pnn_model_options {
    size_t size;
    pnn_environment *environment; /* Networks inherit it from their model. */
    /* Use memory where it lies. It must then stay unchanged until the model is released. */
    bool borrow_memory;
    /* Where an ONNX model's external data lies. The default is the file's own folder; a model in
     * memory has none. */
    const char *data_folder;
    /* Chooses the numbers that an ONNX model's random operators draw. ONNX leaves those to each
     * runtime, and the library has no entropy of its own, so with 0 such nodes are refused. */
    uint64_t random_seed;
} pnn_model_options;

/* Maps a TFLite or ONNX file, which must not be rewritten in place until the model is released. A
 * model with unsupported nodes loads; preparing it lists them. */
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
    /* Its own, then those of its branches and loops. In a network, those left after folding and
     * fusion. */
    const pnn_node_info *const *nodes;
} pnn_entry_info;

/* Entry 0 always exists, and is the default. Returns NULL past the last. */
PNN_API const pnn_entry_info *pnn_model_entry(const pnn_model *model, size_t index);

/* A value that lasts from one run to the next, and that the entry points share. Each context has
 * its own; together they are its state. `default_shape` is that of the first value. Returns NULL
 * past the last. */
PNN_API const pnn_tensor_info *pnn_model_variable(const pnn_model *model, size_t index);

/* ---- Network: a model prepared for its backends. Safe from any thread; owns none. ------------ */

typedef struct pnn_network pnn_network;

typedef enum pnn_priority {
    PNN_PRIORITY_DEFAULT = 0, /* For a submission, its network's; for a network, medium. */
    PNN_PRIORITY_LOW = 1,
    PNN_PRIORITY_MEDIUM = 2,
    PNN_PRIORITY_HIGH = 3
} pnn_priority;

/* Resizes an input: the network takes this shape for it, whatever the model declares. Open
 * dimensions are then set by each binding, and by default are the model's own, or else 1. */
typedef struct pnn_input_shape {
    size_t size;
    const char *name; /* Every entry point's input of this name is resized. */
    pnn_shape shape;
} pnn_input_shape;

/* Has an output feed an input on the next run. The two become one variable, with the input's name,
 * and are no longer bound. It starts as zeros. */
typedef struct pnn_state_pair {
    size_t size;
    const char *input; /* In every entry point that has both. */
    const char *output;
    const pnn_shape *first_shape; /* The default is the input's default shape. */
} pnn_state_pair;

typedef struct pnn_network_options {
    size_t size;
    /* Names separated by commas, each with an optional argument after a colon. A node goes to the
     * first backend that claims it. The default is "cpu,reference". The argument of "cpu" caps
     * its instruction set, as in "cpu:portable"; without one, the variable PINNACE_ISA does.
     *
     * A name with a slash is the path of a plug-in. Any other that is not built in or given to the
     * environment is the plug-in pinnace-backends/NAME.so, in this library's folder. */
    const char *backends;
    pnn_priority priority;
    uint64_t deadline_ns; /* For preparing. It is checked between stages, and between nodes as they
                             are packed. */
    /* Where packed weights are saved, and later mapped from. The folder is made if need be. No
     * trouble with it makes preparing fail, and its files may be deleted at any time. */
    const char *cache_folder;
    /* Stands for the model's weights in the cache's key, which saves reading them. The caller then
     * answers for changing it when they change. */
    const void *cache_token;
    size_t cache_token_length;
    const pnn_input_shape *input_shapes;
    size_t input_shape_count;
    const pnn_state_pair *state_pairs;
    size_t state_pair_count;
    /* In place of `cache_folder`: a file that is open for reading and writing, and holds one
     * network's cache. It is read rather than mapped, and on a miss it is rewritten. */
    const int *cache_descriptor;
} pnn_network_options;

/* Rewrites the graphs, places their nodes and packs the weights. The network keeps no pointer
 * into the model. PNN_UNSUPPORTED lists every node that no backend claims, so the message may be
 * long. */
PNN_API PNN_CHECKED pnn_status pnn_network_prepare(const pnn_model *model,
                                                   const pnn_network_options *options,
                                                   pnn_network **network, pnn_error *error);
PNN_API void pnn_network_release(pnn_network *network);

/* As pnn_model_entry and pnn_model_variable. */
PNN_API const pnn_entry_info *pnn_network_entry(const pnn_network *network, size_t index);
PNN_API const pnn_tensor_info *pnn_network_variable(const pnn_network *network, size_t index);

/* Bytes of packed weights and other constants, which all of the network's contexts share. */
PNN_API size_t pnn_network_weight_bytes(const pnn_network *network);

typedef enum pnn_cache_result {
    PNN_CACHE_UNUSED = 0, /* There is no cache, or one of the backends cannot be cached. */
    PNN_CACHE_HIT = 1,
    PNN_CACHE_ABSENT = 2, /* A miss: there was no file for this key. */
    PNN_CACHE_INVALID = 3 /* A miss: the file was stale, damaged or unreadable. */
} pnn_cache_result;

typedef struct pnn_cache_report {
    pnn_cache_result result;
    bool saved;       /* After a miss, whether this call wrote the file. The log says why not. */
    const char *path; /* NULL if unused, and for a descriptor. */
} pnn_cache_report;

/* What preparing did with the cache. It lives as long as the network. */
PNN_API const pnn_cache_report *pnn_network_cache(const pnn_network *network);

/* The network's backends, in order. Returns NULL past the last. */
PNN_API const pnn_backend_info *pnn_network_backend(const pnn_network *network, size_t index);

/* Times that backend's float32 multiply-adds per second on one thread, which takes some tens of
 * milliseconds. Returns 0 if it has no such measure. */
PNN_API double pnn_network_measure_peak(const pnn_network *network, size_t index);

/* ---- Pool: threads that split a single run. Shared by any contexts and networks. ------------- */

typedef struct pnn_pool pnn_pool;

typedef enum pnn_policy {
    PNN_POLICY_INHERIT = 0, /* That of the thread that makes the pool or queue. */
    PNN_POLICY_OTHER = 1,   /* The rest are Linux's SCHED_OTHER and so on. */
    PNN_POLICY_BATCH = 2,
    PNN_POLICY_IDLE = 3,
    PNN_POLICY_FIFO = 4,
    PNN_POLICY_ROUND_ROBIN = 5
} pnn_policy;

/* How the threads of a pool or a queue are scheduled. What the system refuses is an error. */
typedef struct pnn_thread_options {
    size_t size;
    const int *cpus; /* The processors that they may run on. The default is inherited. */
    size_t cpu_count;
    pnn_policy policy;
    int priority; /* For FIFO and ROUND_ROBIN. */
} pnn_thread_options;

typedef struct pnn_pool_options {
    size_t size;
    pnn_environment *environment;
    /* Threads that work on a run, counting the one that calls pnn_run; at most 1024. The default
     * is what the affinity mask and the cgroup's CPU quota allow. */
    size_t threads;
    const pnn_thread_options *scheduling;
} pnn_pool_options;

/* Starts the threads. They sleep when they have had no work for a moment. After a fork, the child
 * may go on using the pool, without its threads, and may release it. */
PNN_API PNN_CHECKED pnn_status pnn_pool_create(const pnn_pool_options *options, pnn_pool **pool,
                                               pnn_error *error);
PNN_API void pnn_pool_release(pnn_pool *pool);
PNN_API size_t pnn_pool_threads(const pnn_pool *pool);

/* ---- Buffer: memory imported once and bound many times. Any thread, any network. ------------- */

typedef struct pnn_buffer pnn_buffer;

typedef struct pnn_buffer_options {
    size_t size;
    pnn_environment *environment;
    bool read_only; /* A descriptor that cannot be written is read-only in any case. */
    /* Called once the buffer is released, nothing has it bound, and every backend has unimported
     * it, on the thread that let go last. Not called if importing fails. */
    void (*released)(void *user);
    void *user;
} pnn_buffer_options;

/* The memory stays the caller's, and must last until `released` is called. */
PNN_API PNN_CHECKED pnn_status pnn_buffer_import_memory(void *data, size_t length,
                                                        const pnn_buffer_options *options,
                                                        pnn_buffer **buffer, pnn_error *error);

/* Maps `length` bytes of a memfd, a file or a dma-buf, from `offset`; a length of 0 takes the rest.
 * The descriptor is duplicated, so the caller may close it, but the file must not shrink. Runs put
 * a dma-buf's sync calls around their access, and flush what they write to a file on a disk.
 * PNN_INVALID_ARGUMENT if the range passes the end of the file. */
PNN_API PNN_CHECKED pnn_status pnn_buffer_import_descriptor(int descriptor, uint64_t offset,
                                                            size_t length,
                                                            const pnn_buffer_options *options,
                                                            pnn_buffer **buffer, pnn_error *error);
PNN_API void pnn_buffer_release(pnn_buffer *buffer);

typedef struct pnn_buffer_info {
    void *data; /* Where it lies in this process. */
    size_t length;
    bool read_only;
    int descriptor;  /* The buffer's own duplicate, or -1. */
    uint64_t offset; /* In the descriptor. */
    bool is_dma_buf;
} pnn_buffer_info;

/* It lives as long as the buffer. */
PNN_API const pnn_buffer_info *pnn_buffer_describe(const pnn_buffer *buffer);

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

/* Where one input or output lies: at `data`, in a `buffer`, or `held`. The memory is used in place,
 * at any address that is a multiple of the element's size; any other costs a counted copy. Nothing
 * outside the tensor is read or written, and an input is never written. */
typedef struct pnn_binding {
    size_t size;
    const char *name; /* If NULL, `index` chooses. */
    size_t index;
    union {
        void *data;
        const void *const_data; /* The same pointer, for inputs. */
    };
    /* In bytes. An output may be longer than its tensor, and so may an input that gives `shape` or
     * `row_stride`. In a buffer, 0 offers all that follows `offset`, however much that is. */
    size_t length;
    /* For an input, sets the dimensions that the model leaves open. For an output, checked if
     * given. */
    const pnn_shape *shape;
    pnn_buffer *buffer; /* The request keeps it until it is bound to something else. */
    size_t offset;
    /* For an input [batch, height, width, channels]: bytes from one row to the next, also across
     * images. Convolutions and pools read such rows in place; other nodes cost one counted copy. */
    size_t row_stride;
    pnn_type type; /* Checked if given. */
    /* For an output: leave it in the context's working memory. The report says where. */
    bool held;
} pnn_binding;

/* Binds some of the inputs or outputs; the others keep what they had. On failure nothing changes.
 * These never allocate, so a real-time thread may bind new addresses before every run. */
PNN_API PNN_CHECKED pnn_status pnn_request_bind_inputs(pnn_request *request,
                                                       const pnn_binding *bindings, size_t count,
                                                       pnn_error *error);
PNN_API PNN_CHECKED pnn_status pnn_request_bind_outputs(pnn_request *request,
                                                        const pnn_binding *bindings, size_t count,
                                                        pnn_error *error);

/* Forgets every binding, and so lets go of the buffers. */
PNN_API PNN_CHECKED pnn_status pnn_request_unbind(pnn_request *request, pnn_error *error);

typedef struct pnn_report {
    size_t bytes_copied; /* Bytes of inputs and outputs that could not be used in place. */
    /* One for each output. Set by pnn_context_plan, and by a run that gets as far as planning. A
     * shape that depends on what the run computes is open, with length 0, until the run's last
     * step. */
    const pnn_shape *output_shapes;
    const size_t *output_lengths;
    /* Where each output is, after a run that succeeded. A held one lasts until the next call that
     * uses the context's working memory. */
    const void *const *outputs;
    size_t bytes_transferred; /* Of other tensors, to and from backends' own memory. */
    /* Zero unless the run was `timed`. */
    uint64_t device_ns;       /* In the backends' steps. */
    uint64_t runtime_ns;      /* From start to end, which includes that; less any time yielded. */
    uint64_t since_fences_ns; /* To the end, from when it had nothing left to wait on. */
    uint64_t since_submit_ns; /* To the end, from submission. For pnn_run, both are runtime_ns. */
} pnn_report;

/* What the last run did. The pointer lives as long as the request. */
PNN_API const pnn_report *pnn_request_report(const pnn_request *request);

/* ---- Context: one stream's memory and state. One call at a time; a second gets PNN_BUSY. ----- */

typedef struct pnn_context pnn_context;

typedef struct pnn_context_options {
    size_t size;
    pnn_pool *pool; /* Without one, a run stays on the calling thread. */
    bool profile;   /* Time every step; see pnn_context_profile. */
    /* Has pnn_context_allocate lock the working memory and the network's weights in RAM. */
    bool lock_memory;
    /* Writes each run's inputs and outputs to this folder as .npy, making it if need be. A file
     * that cannot be written fails the run. */
    const char *dump_folder;
    bool dump_tensors; /* Also those between the nodes, which are then not fused into one step. */
    /* Called during a run with each tensor that a node has computed, which keeps the nodes from
     * being fused too. What it is given lasts for the call. It must not use the context. */
    void (*observe)(void *user, const pnn_node_info *node, const pnn_tensor_info *tensor,
                    const void *data);
    void *observe_user;
    /* Its kernels take denormal floats as zero and give zero for them, since some processors are
     * many times slower on those. Every thread that works on a run does so, and gets its own mode
     * back. Otherwise, and for rounding, a run has the mode of the thread that starts it. */
    bool flush_denormals;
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

/* The steps that run an entry point at one set of input shapes, strides and alignments. Where a
 * shape, a branch or a loop depends on what the run computes, the last step is "continue": it plans
 * and runs the rest piece by piece, and is not real-time. */
typedef struct pnn_plan_info {
    size_t arena_bytes;  /* Working memory: intermediate tensors, and every thread's scratch. */
    size_t bytes_copied; /* By its "copy" steps, on every run. */
    size_t step_count;
    const pnn_step_info *const *steps;
    /* NULL if the plan is real-time (see pnn_context_allocate), else the first step that is not. */
    const pnn_step_info *not_real_time;
    /* Other values in the inputs or in the state may give the outputs other shapes. Such outputs
     * are best held, or given room for the largest. */
    bool shapes_vary;
} pnn_plan_info;

#define PNN_MAX_DECIDING_ELEMENTS 64

/* Plans for the request's input shapes, taking an unbound input at its default shape, and puts
 * the outputs' shapes in the request's report. An input whose values decide a shape or a branch is
 * read, so it must be bound. It has at most PNN_MAX_DECIDING_ELEMENTS. `plan` may be NULL; what it
 * receives lives until the context is released or is given other shapes. Running does all this when
 * it must. */
PNN_API PNN_CHECKED pnn_status pnn_context_plan(pnn_context *context, pnn_request *request,
                                                const pnn_plan_info **plan, pnn_error *error);

/* Plans, then allocates and touches all that running needs. After this, a run of a real-time plan
 * at these shapes, without a pool, makes no allocation, lock, system call or page fault of its
 * own. Calling it again does nothing more; without it, the first run allocates. */
PNN_API PNN_CHECKED pnn_status pnn_context_allocate(pnn_context *context, pnn_request *request,
                                                    pnn_error *error);

/* Frees the working memory, and lets go of any that was supplied. The context stays usable, keeps
 * its state, and allocates again when it must. Calling it again does nothing. */
PNN_API PNN_CHECKED pnn_status pnn_context_free(pnn_context *context, pnn_error *error);

/* Replaces the context's own working memory with a writable buffer that is aligned to 64 bytes and
 * is not a dma-buf. A plan whose `arena_bytes` do not fit is then refused. Contexts of any networks
 * may share one buffer; they run in turn, and one that comes out of turn gets PNN_BUSY. A queue
 * takes turns for its own submissions. */
PNN_API PNN_CHECKED pnn_status pnn_context_supply(pnn_context *context, pnn_buffer *memory,
                                                  pnn_error *error);

/* Allocates, and then runs the request's plan once on zeros, so that caches are warm and devices
 * ready. The request need not be bound, its memory is not written, and the state is not changed. A
 * "continue" step is left out. */
PNN_API PNN_CHECKED pnn_status pnn_context_warm_up(pnn_context *context, pnn_request *request,
                                                   pnn_error *error);

/* Gives every variable its first value again. This never allocates. */
PNN_API PNN_CHECKED pnn_status pnn_context_reset(pnn_context *context, pnn_error *error);

/* Writes the state to `bytes`, and sets `length` to how much that takes. If `capacity` is less, it
 * writes nothing and returns PNN_OUTPUT_TOO_SMALL; a NULL `bytes` only asks. This never allocates.
 */
PNN_API PNN_CHECKED pnn_status pnn_context_save(pnn_context *context, void *bytes, size_t capacity,
                                                size_t *length, pnn_error *error);

/* Takes what pnn_context_save wrote for this model, with any backends, on any machine, and in this
 * or an earlier version. On failure the state is as it was. It allocates only for a variable that
 * is larger than it has been. */
PNN_API PNN_CHECKED pnn_status pnn_context_restore(pnn_context *context, const void *bytes,
                                                   size_t length, pnn_error *error);

/* Deadlines are honoured before the start and, about every 0.1 ms, during the run; a unit of a
 * step's work, such as an output row, runs to its end. A run that is stopped leaves junk in its
 * outputs. Only a run that succeeds changes the state. */
typedef struct pnn_run_options {
    size_t size;
    uint64_t deadline_ns;       /* To end by. */
    uint64_t start_deadline_ns; /* To start by. Once started, it may take as long as it needs. */
    uint64_t timeout_ns;        /* A time to end within, once it has nothing left to wait on. */
    bool timed;                 /* Fill in the report's times. */
    /* For a burst of runs: the pool spins this long afterwards, rather than sleep between frames.
     */
    uint64_t keep_awake_ns;
    /* How long one loop may take, unless it is short enough for planning to unroll. The default is
     * 10 seconds, and UINT64_MAX is for ever. */
    uint64_t loop_timeout_ns;
} pnn_run_options;

/* Computes the request's outputs. Every input and output must be bound, and no output may overlap
 * another binding. The request is checked before anything is written, and not again until it is
 * bound anew. */
PNN_API PNN_CHECKED pnn_status pnn_run(pnn_context *context, pnn_request *request,
                                       const pnn_run_options *options, pnn_error *error);

/* Makes the context's current run, if it has one, end with PNN_CANCELLED. Later runs are not
 * affected. Safe from any thread, and from a signal handler. A submission that is paused learns of
 * it only when a thread is next free; pnn_fence_cancel is prompt. */
PNN_API void pnn_context_cancel(pnn_context *context);

typedef struct pnn_step_time {
    uint64_t start_ns; /* On CLOCK_MONOTONIC. */
    uint64_t duration_ns;
} pnn_step_time;

/* The last run's times, one for each step of its plan, or NULL if the context does not profile or
 * has no plan. They live until the context's next call. */
PNN_API const pnn_step_time *pnn_context_profile(const pnn_context *context);

/* Writes those times in the Chrome trace format, which Perfetto opens. */
PNN_API PNN_CHECKED pnn_status pnn_context_write_trace(pnn_context *context, const char *path,
                                                       pnn_error *error);

/* ---- Fence: the end of one submitted run. Safe from any thread. ------------------------------ */

typedef struct pnn_fence pnn_fence;

/* Waits until the run ends, and returns its status and message; or returns PNN_PENDING at
 * `deadline_ns`. With a deadline in the past, such as 1, it only looks. */
PNN_API PNN_CHECKED pnn_status pnn_fence_wait(pnn_fence *fence, uint64_t deadline_ns,
                                              pnn_error *error);

/* Gives a descriptor that `poll` reports as readable from when the run ends, however it ends. It
 * belongs to the fence: do not read or close it, but duplicate it to keep it. */
PNN_API PNN_CHECKED pnn_status pnn_fence_descriptor(pnn_fence *fence, int *descriptor,
                                                    pnn_error *error);

/* Makes the run end with PNN_CANCELLED, unless it ends first. It does not wait for that. */
PNN_API void pnn_fence_cancel(pnn_fence *fence);

/* The run goes on. */
PNN_API void pnn_fence_release(pnn_fence *fence);

/* ---- Queue: threads that run submitted requests, of any networks. Safe from any thread. ------ */

typedef struct pnn_queue pnn_queue;

typedef struct pnn_queue_options {
    size_t size;
    pnn_environment *environment;
    size_t threads; /* Runs at a time. The default is as for a pool. */
    size_t depth;   /* Submissions that have not ended, running ones included. The default is 64. */
    const pnn_thread_options *scheduling;
} pnn_queue_options;

/* Starts the threads, and one more that watches descriptors and deadlines. All sleep when idle.
 * After a fork, the child can only release the queue; its runs and fences stay the parent's. */
PNN_API PNN_CHECKED pnn_status pnn_queue_create(const pnn_queue_options *options, pnn_queue **queue,
                                                pnn_error *error);

typedef enum pnn_closing { PNN_CLOSE_DRAIN = 0, PNN_CLOSE_CANCEL = 1 } pnn_closing;

/* Refuses new submissions, and returns when all others have ended. Releasing a queue closes it with
 * PNN_CLOSE_CANCEL. Neither may be called from one of the queue's own callbacks. */
PNN_API void pnn_queue_close(pnn_queue *queue, pnn_closing how);
PNN_API void pnn_queue_release(pnn_queue *queue);

typedef struct pnn_submit_options {
    size_t size;
    const pnn_run_options *run;
    /* Higher priorities go first, and a running one yields to them between steps. A lower one gets
     * a turn of 1 ms after being passed over 8 times, and rises to the priority of a run that waits
     * for it. */
    pnn_priority priority;
    /* Take the place of this context's last submission, if that has not started. It then ends with
     * PNN_SUPERSEDED. */
    bool replace;
    /* The run waits for all of these, holding no thread. If a fence's run fails, this one ends with
     * the same status. */
    pnn_fence *const *fences;
    size_t fence_count;
    /* Anything that `poll` can report as readable, such as a sync_file or an eventfd. They are
     * duplicated, and never read. */
    const int *descriptors;
    size_t descriptor_count;
    /* Called once when the run ends, however it ends: after its request is free again and before
     * its fence signals. It runs on a thread of the queue, or on one that cancels or replaces the
     * run. It may submit. */
    void (*ended)(void *user, pnn_status status, const char *message);
    void *user;
} pnn_submit_options;

/* Queues a run, and never waits for one. Runs of one context keep their order. Until the run ends,
 * the request is busy and its memory must stay valid. `fence` may be NULL. If this call fails,
 * nothing was queued or replaced, and `ended` is not called. With NULL for both `context` and
 * `request`, the submission only waits, takes its turn and ends. */
PNN_API PNN_CHECKED pnn_status pnn_queue_submit(pnn_queue *queue, pnn_context *context,
                                                pnn_request *request,
                                                const pnn_submit_options *options,
                                                pnn_fence **fence, pnn_error *error);

#ifdef __cplusplus
}
#endif
#endif
