/* A step is a list of launches, with one wait at its end. */
#ifndef PNN_OPENCL_STEP_H
#define PNN_OPENCL_STEP_H

#include "launch.h"

/* A step's configuration. Its slots are each launch's three inputs, and then each one's output. */
typedef struct launch_list {
    const launch *launches;
    size_t count;
} launch_list;

static inline size_t slot_of(const launch_list *list, size_t index, size_t operand) {
    return operand == OUTPUT ? list->count * OUTPUT + index : index * OUTPUT + operand;
}

/* Gives a step the functions that run such a list. */
void set_step_functions(pnn_step_spec *spec);

#endif
