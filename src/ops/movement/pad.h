#ifndef PNN_OPS_PAD_H
#define PNN_OPS_PAD_H

#include "ops/rules.h"

/* Elements added before and after an axis. Both need the amounts to be known. */
static inline int64_t pnn_pad_before(const pnn_node *node, int axis) {
    return pnn_shape_operand(node, 1, 2 * (size_t)axis);
}

static inline int64_t pnn_pad_after(const pnn_node *node, int axis) {
    return pnn_shape_operand(node, 1, 2 * (size_t)axis + 1);
}

/* Fails unless the second input has two amounts for each axis of the first, none negative. */
PNN_CHECKED pnn_status pnn_require_amounts(const pnn_node *node, pnn_error *error);

/* Every byte of the added elements. */
static inline uint8_t pnn_pad_byte(const pnn_node *node) {
    return (uint8_t)pnn_zero_point(pnn_output(node), 0);
}

#endif
