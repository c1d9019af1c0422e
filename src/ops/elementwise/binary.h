#ifndef PNN_OPS_BINARY_H
#define PNN_OPS_BINARY_H

#include "ops/fixed_point.h"
#include "ops/rules.h"

/* 8-bit terms are raised by this many bits, brought to a common scale, added, and brought to the
 * output's. */
#define PNN_SUM_HEADROOM 20

typedef struct pnn_sum_multipliers {
    pnn_multiplier inputs[2];
    pnn_multiplier output;
} pnn_sum_multipliers;

/* For an 8-bit add or subtract. */
pnn_sum_multipliers pnn_sum_multipliers_of(const pnn_node *node);

/* What takes the product of the two centred 8-bit inputs to the output's scale. */
pnn_multiplier pnn_product_multiplier(const pnn_node *node);

#endif
