/* Extends the runtime with a backend, or with a custom operator. The built-in backends are tables
 * of this same kind.
 *
 *     open      once for each environment and argument
 *     claim     when a network is prepared: does it run this node?
 *     pack      then: put the node's weights in the form that its kernel reads
 *     save      then, for a cache: hand over compiled code, which `restore` gets at a later start
 *     plan      for each set of input shapes: turn nodes into steps
 *     create    for each context: a step's execution data
 *     update    when an operand of the step moves
 *     execute   on every run
 *
 * A backend either works on ordinary memory or has memory of its own, to and from which the plan
 * moves tensors.
 *
 * Any of these may be called from several threads at once, for different networks or contexts.
 */
#ifndef PINNACE_BACKEND_H
#define PINNACE_BACKEND_H

#include <pinnace/builder.h>
#include <pinnace/pinnace.h>

#ifdef __cplusplus
extern "C" {
#endif

#define PNN_BACKEND_VERSION 1

/* Of packed weights, step configurations, scratch and intermediate tensors. */
#define PNN_ALIGNMENT 64

/* Writes a message to `error`, which may be NULL, and returns `status`. */
PNN_API PNN_CHECKED __attribute__((format(printf, 3, 4))) pnn_status pnn_fail(pnn_error *error,
                                                                              pnn_status status,
                                                                              const char *format,
                                                                              ...);

/* Copies a caller's struct, which begins with its size and may be NULL, older or newer, into the
 * callee's version of it. Fields that the caller lacks are zero. Fails if the size is not set, or
 * if a field that this version lacks is. */
PNN_API PNN_CHECKED pnn_status pnn_read_sized(void *ours, size_t our_size, const void *theirs,
                                              const char *what, pnn_error *error);

/* ---- The graph ------------------------------------------------------------------------------- */

/* Those given to `claim` and `pack` last for the call, and may have open shapes. Those given to
 * `plan` last as long as its steps, and have none. */
typedef struct pnn_node pnn_node;
typedef struct pnn_tensor pnn_tensor;

/* The graph behind a model's or a network's entry point, for tools. Each index is into the list of
 * that name, and past its end gives NULL. All of it lasts as long as the entry point. */
PNN_API const pnn_node *pnn_entry_node(const pnn_entry_info *entry, size_t index);
PNN_API const pnn_tensor *pnn_entry_input(const pnn_entry_info *entry, size_t index);
PNN_API const pnn_tensor *pnn_entry_output(const pnn_entry_info *entry, size_t index);

/* For such a node that is a branch or a loop, one of its bodies. NULL past the last. */
PNN_API const pnn_entry_info *pnn_node_body(const pnn_node *node, size_t index);

PNN_API const pnn_node_info *pnn_node_describe(const pnn_node *node);

/* Rises in the order of execution, without gaps among the nodes given to `plan`. */
PNN_API size_t pnn_node_position(const pnn_node *node);

PNN_API size_t pnn_node_input_count(const pnn_node *node);
PNN_API size_t pnn_node_output_count(const pnn_node *node);

/* NULL for an operand that is left out or past the last. */
PNN_API const pnn_tensor *pnn_node_input(const pnn_node *node, size_t index);
PNN_API const pnn_tensor *pnn_node_output(const pnn_node *node, size_t index);

/* An attribute, with its default filled in and its range verified. NULL if the operator has none
 * of that name. */
PNN_API const pnn_attribute *pnn_node_attribute(const pnn_node *node, const char *name);

/* What `pack` made for the node, or NULL. */
PNN_API const void *pnn_node_packed(const pnn_node *node);

/* For a backend with its own memory: what `allocate` gave for that block, which is uploaded once
 * for each network. NULL before `plan`. */
PNN_API void *pnn_node_uploaded(const pnn_node *node);

/* By the operator's definition, at the planned shapes. 0 for one that has none. */
PNN_API uint64_t pnn_node_multiply_adds(const pnn_node *node);

/* If the node maps each byte of one 8-bit input to a byte of its output, and its other inputs are
 * single constants, returns true and gives that input's index. A `table` that is not NULL is
 * filled by the reference kernel. */
PNN_API bool pnn_node_tabulate(const pnn_node *node, size_t *input, uint8_t table[256]);

PNN_API const pnn_tensor_info *pnn_tensor_describe(const pnn_tensor *tensor);

/* A constant's elements. NULL for other tensors, and after `pack` for a constant that it
 * absorbed. */
PNN_API const void *pnn_tensor_constant(const pnn_tensor *tensor);

/* For an input whose rows are padded, the elements from one row to the next. Otherwise 0. It holds
 * only for a step that names the input in `strided_inputs`. */
PNN_API size_t pnn_tensor_row_stride(const pnn_tensor *tensor);

/* The node that computes the tensor, or NULL. */
PNN_API const pnn_node *pnn_tensor_writer(const pnn_tensor *tensor);

/* How many operands and outputs name the tensor. A step may leave out a tensor whose every use is
 * its own. */
PNN_API size_t pnn_tensor_uses(const pnn_tensor *tensor);

/* ---- The operators' definitions, where a backend must match them exactly --------------------- */

/* A factor as PNN_ROUND_TWICE takes it: mantissa * 2^(exponent - 31). */
typedef struct pnn_fixed_point {
    int32_t mantissa;
    int32_t exponent; /* From -31 to 31. */
} pnn_fixed_point;

PNN_API pnn_fixed_point pnn_fixed_point_of(double factor);

/* For a quantised output: the lowest and the highest stored value that the node's clamp allows. */
PNN_API void pnn_node_stored_bounds(const pnn_node *node, int32_t bounds[2]);

/* For an 8-bit softmax: the Q31 exponential of an element that is each number of steps below the
 * largest. */
PNN_API void pnn_node_exponentials(const pnn_node *node, int32_t table[256]);

/* For a planned node with a window: the padding before its first or second spatial axis. */
PNN_API int64_t pnn_node_padding(const pnn_node *node, int axis);

/* Nested loops over a tensor's elements, the outermost first. */
typedef struct pnn_loops {
    int64_t first;
    int32_t count;
    int64_t sizes[2 * PNN_MAX_RANK];
    int64_t strides[2 * PNN_MAX_RANK]; /* They may be zero or negative. */
} pnn_loops;

/* For a slice, transpose, repeat or other rearrangement, gives the fewest loops over the first
 * input that meet the output's elements in order. False for other nodes, and while a shape or an
 * operand is unknown. */
PNN_API bool pnn_node_loops(const pnn_node *node, pnn_loops *loops);

/* ---- Custom operators ------------------------------------------------------------------------ */

/* What runs the nodes "custom" whose attribute "name" is this operator's; their attribute "options"
 * has the bytes that the model gives them. It takes the place of any that a reader knows by that
 * name. Its nodes belong to the backend `reference`. Both functions may be called from several
 * threads at once. */
struct pnn_custom_operator {
    size_t size;
    const char *name;
    void *user;
    /* Checks the node, and sets the shape of each output, of which there are at most 32. It may ask
     * for scratch. It is called whenever the inputs' shapes become known, perhaps more than once.
     * Without it, the outputs have the shapes that the model declares. */
    pnn_status (*plan)(void *user, const pnn_node *node, pnn_shape *output_shapes,
                       size_t *scratch_bytes, pnn_error *error);
    /* Writes every element of the outputs. An input that is left out is NULL. */
    pnn_status (*compute)(void *user, const pnn_node *node, const void *const *inputs,
                          void *const *outputs, void *scratch, pnn_error *error);
    bool real_time; /* `compute` makes no allocation, lock or system call. */
};

/* ---- Packing --------------------------------------------------------------------------------- */

typedef struct pnn_packer pnn_packer;

/* Gives the node's one block of packed weights, zeroed. It must hold no pointers, and be right at
 * every input shape. */
PNN_API PNN_CHECKED pnn_status pnn_packer_allocate(pnn_packer *packer, size_t bytes, void **packed,
                                                   pnn_error *error);

/* Says that the block replaces this constant input, so the network need not keep both. */
PNN_API void pnn_packer_absorb(pnn_packer *packer, size_t input);

/* ---- Steps ----------------------------------------------------------------------------------- */

/* Part of a step's work: the units from `begin` up to `end`. Tasks of one step may run at the same
 * time, in any order; the results must not depend on how the units were divided. */
typedef struct pnn_task {
    const void *config;
    void *data;         /* From `create`, or NULL. */
    void *const *slots; /* Each operand's address. Only outputs may be written. */
    void *scratch;      /* This thread's own. */
    bool resumed;       /* Scratch is as this thread's last task of the step left it; else junk. */
    size_t begin;
    size_t end;
    /* NULL unless the run is timed and the step is not shared by threads. What the step adds here,
     * from its device's clock, stands for its time in reports and profiles. */
    uint64_t *device_ns;
} pnn_task;

typedef struct pnn_step_spec {
    size_t size;
    const char *name; /* Must outlive the backend's device. */
    const pnn_node *const *nodes;
    size_t node_count;
    /* The slots: inputs, then outputs. An input may be NULL, and then so is its address. */
    const pnn_tensor *const *operands;
    size_t input_count;
    size_t output_count;
    /* Bit i says that input i may lie at the same address as the first output. */
    uint32_t in_place_inputs;
    /* Bit i says that input i is read at its pnn_tensor_row_stride. Other inputs are made dense. */
    uint32_t strided_inputs;
    /* Copied into the plan, which contexts share. It may point to packed weights and to nodes, but
     * never to an operand. */
    const void *config;
    size_t config_bytes;
    size_t scratch_bytes; /* For each thread. */
    size_t units;         /* Pieces of work that tasks may divide. The default is 1. */
    uint64_t cost_ns;     /* A rough time on one thread; short steps are not divided. */
    bool real_time;       /* `update` and `execute` make no allocation, lock or system call. */
    pnn_status (*execute)(const pnn_task *task, pnn_error *error);

    /* Optional: a step whose slots are all the execution data that it needs leaves these NULL.
     * An operand lies at `offset` in `memory`, which is an address or, for a backend with its own
     * memory, what `allocate` or `import` gave. Its slot is the sum of the two. */
    pnn_status (*create)(void *device, const void *config, void **data, pnn_error *error);
    void (*update)(void *data, size_t slot, void *memory, size_t offset);
    void (*destroy)(void *data);

    /* Optional, for a step that is a sequence of kernels: for each slot, the number of the kernel
     * that uses it. A tensor then has a slot for each use, may be an input after it is an output,
     * and may be written in parts. Its memory is reused after its last kernel, and nothing is
     * computed in place. */
    const uint32_t *stages;
} pnn_step_spec;

typedef struct pnn_planner pnn_planner;

/* How many threads may share a step of this plan. */
PNN_API size_t pnn_planner_threads(const pnn_planner *planner);

/* Zeroed memory that lasts as long as the plan. */
PNN_API PNN_CHECKED pnn_status pnn_planner_allocate(pnn_planner *planner, size_t bytes,
                                                    void **memory, pnn_error *error);

/* Appends a step. Its inputs must be there by then. */
PNN_API PNN_CHECKED pnn_status pnn_planner_add_step(pnn_planner *planner, const pnn_step_spec *spec,
                                                    pnn_error *error);

/* ---- The table ------------------------------------------------------------------------------- */

/* Memory that is a backend's own. Its steps' operands all lie there; their scratch does not. A
 * constant operand is uploaded once for each plan. Each function has finished when it returns. */
typedef struct pnn_memory_space {
    size_t size;
    pnn_status (*allocate)(void *device, size_t bytes, void **memory, pnn_error *error);
    void (*release)(void *device, void *memory);
    pnn_status (*upload)(void *device, void *memory, size_t offset, const void *from, size_t bytes,
                         pnn_error *error);
    pnn_status (*download)(void *device, void *memory, size_t offset, void *to, size_t bytes,
                           pnn_error *error);

    /* Optional. Makes a buffer usable in place, or returns NULL to have its bindings copied. It is
     * asked once for each buffer, and `unimport` follows the buffer's last use. A run holds a
     * dma-buf open for the processor, with DMA_BUF_SYNC_READ if it is read-only and otherwise
     * DMA_BUF_SYNC_RW. A step must end that access while a device uses it, and start it again. */
    void *(*import)(void *device, const pnn_buffer_info *buffer);
    void (*unimport)(void *device, void *memory);
    /* Optional. Takes the place of `upload` or `download` for a range of an import: makes the
     * processor's writes visible to the device, or the device's to the processor. */
    pnn_status (*sync)(void *device, void *memory, size_t offset, size_t bytes, bool to_device,
                       pnn_error *error);

    /* Optional. A stream, such as a command queue, serves one thread at a time, and each context
     * has its own. `create`, `upload`, `download` and `sync` then get a stream in place of the
     * device. */
    pnn_status (*open_stream)(void *device, void **stream, pnn_error *error);
    void (*close_stream)(void *stream);
} pnn_memory_space;

/* Consecutive nodes that a backend has claimed, in a graph that it shares with others. */
typedef struct pnn_fragment {
    uint64_t work;           /* About how many multiply-adds or elements they take. */
    uint64_t crossing_bytes; /* Of the tensors that enter and leave, other than constants. */
} pnn_fragment;

/* `claim` and `plan` are required. */
struct pnn_backend {
    size_t size;
    uint32_t version; /* PNN_BACKEND_VERSION */
    const char *name;

    /* `argument` is what followed the colon in the list of backends, or "". The allocator outlives
     * the device. */
    pnn_status (*open)(const char *argument, const pnn_allocator *allocator, void **device,
                       pnn_error *error);
    void (*close)(void *device);
    const char *(*describe)(void *device);
    double (*measure_peak)(void *device);

    /* Returns NULL to claim the node, or else the reason, which must outlive the device. It is
     * asked only about nodes whose types and quantisation the operator defines. */
    const char *(*claim)(void *device, const pnn_node *node);

    pnn_status (*pack)(void *device, const pnn_node *node, pnn_packer *packer, pnn_error *error);

    /* Adds steps that compute `nodes`: consecutive nodes that it claimed, none of them with only
     * empty outputs. */
    pnn_status (*plan)(void *device, const pnn_node *const *nodes, size_t count,
                       pnn_planner *planner, pnn_error *error);

    const pnn_memory_space *memory; /* NULL for ordinary memory. */

    /* Packed weights are cached under this, the backend's argument and what `describe` says. Change
     * it whenever `pack` changes. At 0, a backend that packs is not cached. */
    uint32_t packing_version;

    /* The rest are optional. */

    /* The argument that opens each device of this machine, or NULL past the last. It must outlive
     * `device`, which is the default one. */
    const char *(*list)(void *device, size_t index);

    /* If not, and later backends other than `reference` claim all of its nodes, they get them. It
     * is not asked while a shape is open. */
    bool (*is_worthwhile)(void *device, const pnn_fragment *fragment);

    /* When a cache is written: compiles what all of the network's nodes on this backend need, into
     * one block. On a hit, `restore` gets that block. It lasts for the call. */
    pnn_status (*save)(void *device, const pnn_node *const *nodes, size_t count, pnn_packer *packer,
                       pnn_error *error);
    void (*restore)(void *device, const void *saved, size_t bytes);
};

/* A plug-in is a shared object that defines this. It need not link to libpinnace: the functions in
 * these headers are there when it is loaded. */
PNN_API extern const pnn_backend pnn_plugin;

#ifdef __cplusplus
}
#endif
#endif
