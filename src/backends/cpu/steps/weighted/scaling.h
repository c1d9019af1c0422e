/* The constants that take a weighted node's integer sums to its outputs. They lie in a block that
 * holds no pointers. Place `i` in it is for the channel i % channels, so that a product may give
 * several pixels' channels in one row. */
#ifndef PNN_CPU_STEPS_SCALING_H
#define PNN_CPU_STEPS_SCALING_H

#include "backends/cpu/cpu.h"

/* A multiple of PNN_ALIGNMENT, and 0 for a node with float32 weights. */
size_t pnn_scaling_bytes(const pnn_node *node, size_t places);

/* `block` must be zeroed. `biases` is the node's input 2, or NULL. */
void pnn_scaling_fill(const pnn_node *node, const void *biases, size_t channels, size_t places,
                      void *block);

/* Without `row_scales`. */
pnn_requantization pnn_scaling_open(const pnn_node *node, size_t places, const void *block);

/* Makes place `count` the first. */
void pnn_scaling_skip(pnn_requantization *how, size_t count);

#endif
