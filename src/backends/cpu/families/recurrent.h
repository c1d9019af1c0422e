/* The steps and kernels for src/ops/recurrent/. */
#ifndef PNN_CPU_FAMILIES_RECURRENT_H
#define PNN_CPU_FAMILIES_RECURRENT_H

#include "backends/cpu/families/common.h"

/* clang-format off */
#define PNN_RECURRENT_KERNELS(X)

#define PNN_RECURRENT_STEPS(X)
/* clang-format on */

#endif
