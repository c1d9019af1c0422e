/* What the arguments of several families' kernels are made of. */
#ifndef PNN_CPU_FAMILIES_COMMON_H
#define PNN_CPU_FAMILIES_COMMON_H

#include "ops/rules.h"

#define PNN_MAX_LANES 16

/* How to read 8-bit elements of either type: (byte ^ flip) - offset is the centred value. */
typedef struct pnn_byte_input {
    int32_t flip;
    int32_t offset;
} pnn_byte_input;

/* How to write them: a centred value plus the zero point, clamped to the range. */
typedef struct pnn_byte_output {
    int32_t zero_point;
    pnn_range range;
} pnn_byte_output;

#endif
