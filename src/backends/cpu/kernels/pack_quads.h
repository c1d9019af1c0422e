/* Packing quads, for exact products even from an instruction that saturates. AVX2 sums each two
 * products of a uint8 and an int8 in an int16, which holds them only if the two weights add up to
 * at most 128 either way.
 *
 * Trained weights seldom pass that. Where they do, the second leaves the panel for a spill, which
 * is one more vector of weights for the same four inputs. The spills follow the last panel: an
 * offset in bytes to the first of each vector of channels, one to the end, and then the spills
 * themselves. */
#ifndef PNN_KERNELS_PACK_QUADS_H
#define PNN_KERNELS_PACK_QUADS_H

#include "backends/cpu/kernels/kernel.h"

typedef struct spill {
    uint32_t run;
    uint32_t position; /* In the run. */
    int32_t weights[LANES];
} spill;

size_t KERNEL(measure_spills)(const pnn_weight_rows *rows);
void KERNEL(pack_quads)(const pnn_weight_rows *rows, size_t run_length, pnn_weight_form form,
                        void *packed);

#endif
