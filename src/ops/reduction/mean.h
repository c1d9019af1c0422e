#ifndef PNN_OPS_MEAN_H
#define PNN_OPS_MEAN_H

#include "ops/fixed_point.h"
#include "ops/rules.h"

/* Bit i is set if axis i is reduced. Needs the input's rank and the axes' elements. */
unsigned pnn_mean_axes(const pnn_node *node);

/* What takes the sum of `count` centred 8-bit elements to the output's scale. */
pnn_multiplier pnn_mean_multiplier(const pnn_node *node, size_t count);

#endif
