/* The steps and kernels for src/ops/search/. */
#ifndef PNN_CPU_FAMILIES_SEARCH_H
#define PNN_CPU_FAMILIES_SEARCH_H

#include "backends/cpu/families/common.h"

/* clang-format off */
#define PNN_SEARCH_KERNELS(X)

#define PNN_SEARCH_STEPS(X)
/* clang-format on */

#endif
