#ifndef PNN_OPS_MOVEMENT_PAD_H
#define PNN_OPS_MOVEMENT_PAD_H

#include "ops/movement/movement.h"

/* Elements added before and after an axis. Both need the amounts to be known. */
static inline int64_t pnn_pad_before(const pnn_node *node, int axis) {
    return pnn_shape_operand(node, 1, 2 * (size_t)axis);
}

static inline int64_t pnn_pad_after(const pnn_node *node, int axis) {
    return pnn_shape_operand(node, 1, 2 * (size_t)axis + 1);
}

/* Fails unless the second input has two amounts for each axis of the first, none negative. */
PNN_CHECKED pnn_status pnn_require_amounts(const pnn_node *node, pnn_error *error);

/* Where a mirror shows a position that may lie before or after an axis of `size` elements. */
static inline int64_t pnn_mirror(int64_t position, int64_t size, bool repeats_edge) {
    if (position < 0) return -position - repeats_edge;
    return position < size ? position : 2 * (size - 1) - position + repeats_edge;
}

#endif
