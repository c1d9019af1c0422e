/* The steps and kernels for src/ops/signal/. */
#ifndef PNN_CPU_FAMILIES_SIGNAL_H
#define PNN_CPU_FAMILIES_SIGNAL_H

#include "backends/cpu/families/common.h"

/* clang-format off */
#define PNN_SIGNAL_KERNELS(X)

#define PNN_SIGNAL_STEPS(X)
/* clang-format on */

#endif
