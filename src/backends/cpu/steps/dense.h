/* Convolutions and fully connected nodes, as matrix products. */
#ifndef PNN_CPU_STEPS_DENSE_H
#define PNN_CPU_STEPS_DENSE_H

#include "backends/cpu/steps/weights.h"

/* An output's inputs, as runs that each lie together: a row of the window, or with dilation one of
 * its pixels. With three channels, a 3x3 window is three runs of nine. */
typedef struct pnn_dense_layout {
    size_t channels;
    size_t runs;
    size_t runs_in_row;
    size_t run_length;
    size_t padded_run_length;
} pnn_dense_layout;

pnn_dense_layout pnn_dense_layout_of(const pnn_node *node);

pnn_status pnn_dense_pack(const pnn_kernels *kernels, const pnn_node *node, pnn_packer *packer,
                          pnn_error *error);

#endif
