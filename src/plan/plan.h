/* A plan: the flat list of steps that runs one entry point on bindings of one form. It is
 * immutable, and shared by contexts. Bindings are numbered inputs first, then outputs. */
#ifndef PNN_PLAN_PLAN_H
#define PNN_PLAN_PLAN_H

#include "graph/graph.h"

/* Ordinary memory, which is space 0, and one for each of a network's backends. */
#define PNN_MAX_DEVICES 8
#define PNN_MAX_SPACES (1 + PNN_MAX_DEVICES)

/* All that a plan depends on in a binding. */
typedef struct pnn_form {
    pnn_shape shape;   /* Of an input. */
    size_t row_stride; /* In bytes, or 0 if the rows are not padded. */
    bool misaligned;
    bool held;
} pnn_form;

typedef struct pnn_plan_key {
    const pnn_graph *graph; /* The network's, which must outlive the plan. */
    size_t threads;
    bool unfused; /* Every tensor is written out. */
    const pnn_form *forms;
} pnn_plan_key;

/* Where a slot's operand lies. */
typedef struct pnn_location {
    enum {
        PNN_NOWHERE,
        PNN_IN_CONSTANT,
        PNN_IN_ARENA,
        PNN_IN_BINDING,
        /* A binding as a device sees it: in its import if it has one, or else in the arena. */
        PNN_IN_MIRROR
    } kind;
    size_t space;
    size_t offset;
    size_t binding;
    const void *constant;
} pnn_location;

typedef struct pnn_step {
    /* An upload or a download has two slots, from and to, and no `execute`. */
    enum pnn_step_kind { PNN_COMPUTE, PNN_COPY, PNN_UPLOAD, PNN_DOWNLOAD } kind;
    bool moves_binding; /* It uploads an input or downloads an output. */
    pnn_step_info info;
    pnn_step_spec spec; /* Pointing to the plan's copies. */
    const pnn_device *device;
    size_t first_slot;
    size_t threads; /* 1, or the plan's. */
    size_t grain;   /* As in pnn_job. */
    size_t longest;
    size_t scratch_offset; /* In the arena; each thread's follows the last's. */
    size_t scratch_stride;
} pnn_step;

typedef struct pnn_slot {
    size_t step;
    pnn_location location;
    size_t next; /* The next slot that follows the same binding, or PNN_NO_SLOT. */
} pnn_slot;

#define PNN_NO_SLOT SIZE_MAX

typedef struct pnn_space {
    const pnn_device *device; /* NULL for ordinary memory. */
    size_t arena_bytes;
} pnn_space;

typedef struct pnn_planned_binding {
    size_t first_slot;
    bool is_copied;     /* By a "copy" step. */
    size_t held_offset; /* In the arena. */
} pnn_planned_binding;

typedef struct pnn_plan {
    pnn_references references;
    pnn_arena arena;
    pnn_plan_key key;
    pnn_graph graph;
    pnn_plan_info info;
    pnn_step *steps;
    pnn_slot *slots; /* Every step's, one step after another. */
    size_t slot_count;
    pnn_planned_binding *bindings;
    pnn_space spaces[PNN_MAX_SPACES];
    size_t space_count;
    pnn_shape *output_shapes;
    size_t *output_lengths;
} pnn_plan;

/* A shape rule that these input shapes break gives PNN_INVALID_ARGUMENT. */
PNN_CHECKED pnn_status pnn_plan_create(const pnn_environment *environment, const pnn_plan_key *key,
                                       pnn_plan **plan, pnn_error *error);
void pnn_plan_release(pnn_plan *plan);

bool pnn_plan_matches(const pnn_plan *plan, const pnn_plan_key *key);

static inline size_t pnn_binding_count(const pnn_graph *graph) {
    return graph->input_count + graph->output_count;
}

static inline const pnn_port *pnn_binding_port(const pnn_graph *graph, size_t binding) {
    return binding < graph->input_count ? &graph->inputs[binding]
                                        : &graph->outputs[binding - graph->input_count];
}

#endif
