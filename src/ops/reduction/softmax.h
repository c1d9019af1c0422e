/* 8-bit softmax is defined in fixed point. An element's output is
 * pnn_rescale(exponentials[largest - element], pnn_softmax_reciprocal(sum)) above the lowest. */
#ifndef PNN_OPS_SOFTMAX_H
#define PNN_OPS_SOFTMAX_H

#include "ops/fixed_point.h"
#include "ops/rules.h"

/* The sum is of the exponentials, each after a rounding shift by this many bits. */
#define PNN_SOFTMAX_SUM_BITS 12

/* In Q31, for each number of steps below the row's largest element. */
void pnn_softmax_exponentials(const pnn_node *node, int32_t exponentials[256]);

/* Its exponent may be below -31. */
pnn_multiplier pnn_softmax_reciprocal(uint64_t sum);

#endif
