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

/* What the added elements show. */
typedef enum pnn_margin {
    PNN_MARGIN_FILLED,
    PNN_MARGIN_REFLECTED,
    PNN_MARGIN_REFLECTED_WITH_EDGE,
    PNN_MARGIN_EDGE,
    PNN_MARGIN_WRAPPED
} pnn_margin;

pnn_margin pnn_node_margin(const pnn_node *node);

/* The element shown at a position that may lie before or after an axis of `size` elements. In a
 * filled margin, it stays outside. */
static inline int64_t pnn_margin_source(pnn_margin margin, int64_t position, int64_t size) {
    if (margin == PNN_MARGIN_FILLED || (position >= 0 && position < size)) return position;
    if (margin == PNN_MARGIN_EDGE) return position < 0 ? 0 : size - 1;
    if (margin == PNN_MARGIN_WRAPPED) return (position % size + size) % size;
    bool repeats_edge = margin == PNN_MARGIN_REFLECTED_WITH_EDGE;
    return position < 0 ? -position - repeats_edge : 2 * (size - 1) - position + repeats_edge;
}

#endif
