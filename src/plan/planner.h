/* What the stages of planning share. */
#ifndef PNN_PLAN_PLANNER_H
#define PNN_PLAN_PLANNER_H

#include "plan/plan.h"

/* One for each tensor, then one for each output that may need a copy. A view's memory is that of
 * its owner, and only owners use the rest. */
typedef struct pnn_storage {
    struct pnn_storage *owner;
    pnn_location location; /* An offset in the arena is not yet known. */
    bool is_written;
    size_t last_step;
    struct pnn_block *block;
} pnn_storage;

struct pnn_planner {
    pnn_plan *plan;
    pnn_arena temporary;
    pnn_storage *storage;
    const pnn_device *device; /* Whose steps are being added. */
};

static inline pnn_storage *pnn_storage_of(const pnn_planner *planner, const pnn_tensor *tensor) {
    return planner->storage[tensor->index].owner;
}

/* Has the backends turn the nodes into steps, and adds a copy for each output that cannot be
 * written in place. */
PNN_CHECKED pnn_status pnn_plan_steps(pnn_planner *planner, pnn_error *error);

/* Gives each intermediate tensor and each step's scratch an offset in the arena. */
PNN_CHECKED pnn_status pnn_plan_memory(pnn_planner *planner, pnn_error *error);

/* Fills in the slots, and chains those of each binding. */
PNN_CHECKED pnn_status pnn_plan_slots(pnn_planner *planner, pnn_error *error);

#endif
