/* For operators that map each row along the last axis to a row. A unit of work is one row. */
#ifndef PNN_OPS_ROWS_H
#define PNN_OPS_ROWS_H

#include "ops/rules.h"

static inline pnn_status pnn_infer_rows(const pnn_node *node, pnn_error *error) {
    if (pnn_input(node, 0)->shape.rank == 0)
        return pnn_fail(error, PNN_BAD_MODEL, "a scalar has no last axis");
    return pnn_infer_same_shape(node, error);
}

static inline size_t pnn_row_count(const pnn_node *node) {
    const pnn_shape *shape = &pnn_output(node)->shape;
    return (size_t)pnn_shape_product(shape, 0, shape->rank - 1);
}

static inline size_t pnn_row_length(const pnn_node *node) {
    const pnn_shape *shape = &pnn_output(node)->shape;
    return (size_t)shape->dims[shape->rank - 1];
}

/* Whether the quantised output has this zero point and, to within a hundredth, this scale. */
static inline bool pnn_output_is_encoded(const pnn_node *node, float scale, int32_t zero_point) {
    const pnn_tensor_info *output = pnn_output(node);
    return fabsf(pnn_scale(output, 0) / scale - 1) <= 0.01F &&
           pnn_zero_point(output, 0) == zero_point;
}

#endif
