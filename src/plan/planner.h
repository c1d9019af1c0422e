/* What the stages of planning share. */
#ifndef PNN_PLAN_PLANNER_H
#define PNN_PLAN_PLANNER_H

#include "plan/plan.h"

/* One of the places where a tensor's elements lie during a run. */
typedef struct pnn_replica {
    struct pnn_replica *next;
    pnn_location location; /* An offset in an arena is not known until memory is planned. */
    size_t bytes;
    bool is_written;
    bool is_held; /* It outlasts the run. */
    size_t last_step;
    struct pnn_block *block;
} pnn_replica;

/* One for each tensor. A view's storage is that of its owner. */
typedef struct pnn_storage {
    struct pnn_storage *owner;
    bool is_binding;    /* It is an input, or an output that is not held. */
    pnn_replica dense;  /* In ordinary memory. Those in devices' memory follow it. */
    pnn_replica *input; /* An input's binding, if it is padded or misaligned and so not `dense`. */
} pnn_storage;

struct pnn_planner {
    pnn_plan *plan;
    pnn_arena temporary;
    pnn_storage *storage;
    size_t step_capacity;
    pnn_replica **replicas;   /* One for each slot so far, or NULL. */
    pnn_replica **held;       /* One for each output, or NULL. */
    const pnn_device *device; /* Whose steps are being added, and in which space. */
    size_t space;
};

static inline pnn_storage *pnn_storage_of(const pnn_planner *planner, const pnn_tensor *tensor) {
    return planner->storage[tensor->index].owner;
}

static inline pnn_location pnn_in_binding(size_t binding) {
    return (pnn_location){.kind = PNN_IN_BINDING, .binding = binding};
}

PNN_CHECKED pnn_status pnn_new_replica(pnn_planner *planner, pnn_location location, size_t bytes,
                                       pnn_replica **replica, pnn_error *error);

/* Says where the constants, inputs and outputs lie, and leaves in the graph only the nodes that a
 * backend must compute. */
PNN_CHECKED pnn_status pnn_plan_storage(pnn_planner *planner, pnn_error *error);

/* Gives the replica that the next step will write, in the current space. */
PNN_CHECKED pnn_status pnn_replica_to_write(pnn_planner *planner, const pnn_tensor *tensor,
                                            pnn_replica **replica, pnn_error *error);

/* Gives a replica that the next step can read, first adding any steps that it takes to make one. */
PNN_CHECKED pnn_status pnn_replica_to_read(pnn_planner *planner, const pnn_tensor *tensor,
                                           bool may_be_strided, pnn_replica **replica,
                                           pnn_error *error);

/* Adds the steps that bring each output to its binding, if it is not there. */
PNN_CHECKED pnn_status pnn_plan_outputs(pnn_planner *planner, pnn_error *error);

/* Has the backends turn the nodes into steps. */
PNN_CHECKED pnn_status pnn_plan_steps(pnn_planner *planner, pnn_error *error);

/* Appends a step whose operands lie in these replicas. */
PNN_CHECKED pnn_status pnn_append_step(pnn_planner *planner, enum pnn_step_kind kind,
                                       const pnn_step_spec *spec, pnn_replica *const *replicas,
                                       pnn_error *error);

/* Gives each replica in an arena, and each step's scratch, its offset. */
PNN_CHECKED pnn_status pnn_plan_memory(pnn_planner *planner, pnn_error *error);

/* Fills in the slots, and chains those of each binding. */
PNN_CHECKED pnn_status pnn_plan_slots(pnn_planner *planner, pnn_error *error);

#endif
