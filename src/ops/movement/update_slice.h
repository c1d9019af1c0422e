#ifndef PNN_OPS_MOVEMENT_UPDATE_SLICE_H
#define PNN_OPS_MOVEMENT_UPDATE_SLICE_H

#include "ops/movement/movement.h"

/* Where the update begins on an axis: at the given start, moved so that all of it fits. */
static inline int64_t pnn_update_start(const pnn_node *node, const void *starts, int axis) {
    return pnn_clamp(pnn_load_integer(pnn_input(node, 2)->type, starts, (size_t)axis), 0,
                     pnn_input(node, 0)->shape.dims[axis] - pnn_input(node, 1)->shape.dims[axis]);
}

#endif
