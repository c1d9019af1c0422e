/* The steps and kernels for src/ops/movement/. */
#ifndef PNN_CPU_FAMILIES_MOVEMENT_H
#define PNN_CPU_FAMILIES_MOVEMENT_H

#include "backends/cpu/families/common.h"

/* clang-format off */
#define PNN_MOVEMENT_KERNELS(X)

#define PNN_MOVEMENT_STEPS(X) X(concatenate) X(pad)
/* clang-format on */

#endif
