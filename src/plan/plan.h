/* A plan: the flat list of steps that runs one entry point at one set of input shapes. It is
 * immutable, and shared by contexts. Bindings are numbered inputs first, then outputs. */
#ifndef PNN_PLAN_PLAN_H
#define PNN_PLAN_PLAN_H

#include "graph/graph.h"

typedef struct pnn_plan_key {
    const pnn_graph *graph; /* The network's, which must outlive the plan. */
    size_t threads;
    const pnn_shape *input_shapes;
} pnn_plan_key;

/* Where a slot's operand lies. */
typedef struct pnn_location {
    enum { PNN_NOWHERE, PNN_IN_CONSTANT, PNN_IN_ARENA, PNN_IN_BINDING } kind;
    union {
        const void *constant;
        size_t offset;
        size_t binding;
    };
} pnn_location;

typedef struct pnn_step {
    pnn_step_info info;
    pnn_step_spec spec; /* Pointing to the plan's copies. */
    const pnn_device *device;
    size_t first_slot;
    size_t threads; /* 1, or the plan's. */
    size_t grain;
    size_t scratch_offset; /* In the arena; each thread's follows the last's. */
    size_t scratch_stride;
} pnn_step;

typedef struct pnn_slot {
    size_t step;
    pnn_location location;
    size_t next; /* The next slot that lies in the same binding, or PNN_NO_SLOT. */
} pnn_slot;

#define PNN_NO_SLOT SIZE_MAX

typedef struct pnn_plan {
    pnn_references references;
    pnn_arena arena;
    pnn_plan_key key;
    pnn_graph graph;
    pnn_plan_info info;
    pnn_step *steps;
    pnn_slot *slots; /* Every step's, one step after another. */
    size_t slot_count;
    size_t *binding_slots; /* For each binding, the first of its slots. */
    pnn_shape *output_shapes;
    size_t *output_lengths;
    const char *first_copied_output; /* A name, or NULL. */
} pnn_plan;

/* A shape rule that these input shapes break gives PNN_INVALID_ARGUMENT. */
PNN_CHECKED pnn_status pnn_plan_create(const pnn_environment *environment, const pnn_plan_key *key,
                                       pnn_plan **plan, pnn_error *error);
void pnn_plan_release(pnn_plan *plan);

bool pnn_plan_matches(const pnn_plan *plan, const pnn_plan_key *key);

#endif
