/* What the operators share whose second input lists axes of their first. */
#ifndef PNN_OPS_REDUCE_H
#define PNN_OPS_REDUCE_H

#include "ops/fixed_point.h"
#include "ops/reduction/combine.h"

/* Output i is made from the inputs at `reduced`, which begins at point i of `kept`. */
typedef struct pnn_reduction {
    pnn_lattice kept;
    pnn_lattice reduced;
} pnn_reduction;

/* The shape rule: the axes go, or become 1. */
PNN_CHECKED pnn_status pnn_infer_reduction(const pnn_node *node, pnn_error *error);

/* For a shape rule that takes exactly one axis. */
PNN_CHECKED pnn_status pnn_resolve_axis_operand(const pnn_node *node, int *axis, pnn_error *error);

/* These need known shapes, which the shape rule has accepted. */
pnn_reduction pnn_node_reduction(const pnn_node *node);
uint64_t pnn_reduction_depth(const pnn_node *node);

/* For a quantised `reduce_sum` or `mean`: what takes the sum of the centred elements to the
 * output's scale. */
pnn_multiplier pnn_sum_multiplier(const pnn_node *node);

#endif
