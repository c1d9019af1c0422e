/* For the rules of operators with several outputs, or with operands of fixed shapes. */
#ifndef PNN_OPS_SEARCH_OPERANDS_H
#define PNN_OPS_SEARCH_OPERANDS_H

#include "ops/rules.h"

static inline pnn_tensor_info *pnn_nth_output(const pnn_node *node, size_t index) {
    return &node->outputs[index]->info;
}

/* A dimension that is open, in the input or in `pattern`, agrees with any. */
PNN_CHECKED pnn_status pnn_require_pattern(const pnn_node *node, size_t input, pnn_shape pattern,
                                           pnn_error *error);

/* The input has one element, at any rank. */
PNN_CHECKED pnn_status pnn_require_one_element(const pnn_node *node, size_t input,
                                               pnn_error *error);

/* Reads `count` elements of a shape operand, each of which must be fit to be a dimension. The
 * operand must have `total`. */
PNN_CHECKED pnn_status pnn_read_dimensions(const pnn_node *node, size_t input, size_t total,
                                           size_t count, int64_t *dims, pnn_error *error);

static inline pnn_status pnn_read_dimension(const pnn_node *node, size_t input, int64_t *size,
                                            pnn_error *error) {
    return pnn_read_dimensions(node, input, 1, 1, size, error);
}

#endif
