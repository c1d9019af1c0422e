/* What kernels for `top_k` share. A line is the elements along the axis, and is a unit of work. */
#ifndef PNN_OPS_SEARCH_TOP_K_H
#define PNN_OPS_SEARCH_TOP_K_H

#include "ops/search/ranking.h"

/* Sorts a line's shortlist, and writes both outputs from it. The line's elements are `stride`
 * apart in the input and in the outputs, and begin at `source` and at `target`. */
void pnn_top_k_write(const pnn_call *call, pnn_shortlist *list, size_t source, size_t target,
                     size_t stride);

#endif
