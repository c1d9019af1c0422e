/* Recognising patterns, from their last node backward. Each function takes NULL for "no match so
 * far", so they can be nested. */
#ifndef PNN_PASSES_MATCH_H
#define PNN_PASSES_MATCH_H

#include "ops/rules.h"

/* The tensor's writer, if that is a sound node of this operator. */
pnn_node *pnn_writer(const pnn_tensor *tensor, const pnn_op *op);

/* The same, if the tensor also has only one use. */
pnn_node *pnn_sole_writer(const pnn_tensor *tensor, const pnn_op *op);

/* The writer of a tensor that is not NULL, if that is a sound node with no other output. */
pnn_node *pnn_any_writer(const pnn_tensor *tensor);

static inline pnn_tensor *pnn_operand(const pnn_node *node, size_t index) {
    return node && index < node->input_count ? node->inputs[index] : NULL;
}

/* Whether the node's own clamp, if it has one, lets everything through. */
bool pnn_is_unclamped(const pnn_node *node);

/* Whether the tensor is an unquantised constant of one element, which is then put in `number`. Its
 * rank may still raise that of what it is broadcast with. */
bool pnn_match_scalar(const pnn_tensor *tensor, double *number);

/* An order of axes: axis i of the result is axis `axes[i]` of the source. */
typedef struct pnn_order {
    int rank;
    int64_t axes[PNN_MAX_RANK];
} pnn_order;

/* Whether the node is a transpose by a constant, of an input whose rank is known, and whose
 * one scale and zero point, if any, the result has too. */
bool pnn_match_transpose(const pnn_node *node, pnn_order *order);

/* Whether it is such a transpose, and only swaps the last two axes. */
bool pnn_swaps_last_axes(const pnn_node *node);

#endif
