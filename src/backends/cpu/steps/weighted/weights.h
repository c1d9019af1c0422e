/* Reading and packing the constants of convolutions and fully connected nodes. */
#ifndef PNN_CPU_STEPS_WEIGHTS_H
#define PNN_CPU_STEPS_WEIGHTS_H

#include "backends/cpu/cpu.h"

/* NULL if the weights and any bias are constants, or else the reason for refusing the node. */
const char *pnn_cpu_check_constant_weights(const pnn_node *node);

/* The input's channels, or PNN_OPEN. */
int64_t pnn_cpu_input_channels(const pnn_node *node);

/* A float32 node's bias, which is 0 where there is none. */
float pnn_cpu_float_bias(const pnn_node *node, size_t channel);

/* Allocates the node's packed block, absorbs its constants, and gives the room for `weight_bytes`
 * of weights. The block begins with `form`, for a packer that has several, and for an 8-bit node
 * with the requantisation, which this fills in. */
PNN_CHECKED pnn_status pnn_cpu_begin_packing(const pnn_node *node, size_t channels, size_t form,
                                             size_t weight_bytes, pnn_packer *packer,
                                             void **weights, pnn_error *error);

size_t pnn_cpu_packed_form(const pnn_node *node);

/* Returns the packed weights, and for an 8-bit node fills in `requantization`. */
const void *pnn_cpu_packed_weights(const pnn_node *node, size_t channels,
                                   pnn_requantization *requantization);

#endif
