/* The first stage of planning: copies a segment's nodes into the plan's graph, inferring each
 * shape, folding what is known, inlining the branches that are decided and unrolling the loops. */
#ifndef PNN_PLAN_EXPANSION_H
#define PNN_PLAN_EXPANSION_H

#include "plan/plan.h"

/* Sets the plan's graph, forms, origins and end. Its arena must be empty. */
PNN_CHECKED pnn_status pnn_expand(pnn_plan *plan, const pnn_plan_key *key, pnn_arena *temporary,
                                  pnn_error *error);

/* ---- What its parts share ---- */

typedef struct pnn_expansion {
    pnn_plan *plan;
    const pnn_plan_key *key;
    pnn_arena *temporary;
    pnn_error *error;
    bool *was_read; /* For each input of a request: whether any attempt has read it. */
    size_t open_loops;
    size_t bytes_before_loops; /* In the arena, when the outermost open loop began. */
    size_t looped_nodes;       /* Met in unrolled loops so far. */
    size_t looped_work;        /* Of the nodes that were folded in them. */
    bool is_blocked;           /* By a value that only running can give. */
} pnn_expansion;

/* Makes a tensor of the plan's graph a constant, by reading inputs if need be, or else sets
 * `is_blocked`. */
PNN_CHECKED pnn_status pnn_demand_value(pnn_expansion *expansion, pnn_tensor *tensor);

#endif
