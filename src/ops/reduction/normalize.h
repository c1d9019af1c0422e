#ifndef PNN_OPS_NORMALIZE_H
#define PNN_OPS_NORMALIZE_H

#include "ops/fixed_point.h"
#include "ops/rules.h"

/* What takes a centred 8-bit element to the centred output of l2_normalize, given the sum of the
 * squares of its row. */
typedef struct pnn_l2_scaling {
    int32_t factor; /* Applied first, and exactly. */
    pnn_multiplier multiplier;
} pnn_l2_scaling;

pnn_l2_scaling pnn_l2_scaling_of(pnn_type type, uint64_t sum_of_squares);

#endif
