/* Inputs that broadcast to the output, as NumPy's do. */
#ifndef PNN_OPS_ELEMENTWISE_BROADCAST_H
#define PNN_OPS_ELEMENTWISE_BROADCAST_H

#include "ops/rules.h"

#define PNN_MAX_BROADCAST_INPUTS 3

pnn_status pnn_infer_broadcast(const pnn_node *node, pnn_error *error);

/* A walk over the output's elements in order. Axes of size 1 are left out, and neighbours that
 * every input steps through alike are merged. What is left is listed from the innermost outward,
 * and followed by sizes of 1. */
typedef struct pnn_broadcast {
    int rank;
    size_t sizes[PNN_MAX_RANK];
    size_t strides[PNN_MAX_BROADCAST_INPUTS][PNN_MAX_RANK];
} pnn_broadcast;

pnn_broadcast pnn_node_broadcast(const pnn_node *node);

/* The element of an input that goes into the output's element `index`. */
static inline size_t pnn_broadcast_index(const pnn_broadcast *walk, size_t input, size_t index) {
    size_t found = 0;
    int axis = 0;
    for (; index >= walk->sizes[axis]; index /= walk->sizes[axis++])
        found += index % walk->sizes[axis] * walk->strides[input][axis];
    return found + index * walk->strides[input][axis];
}

#endif
