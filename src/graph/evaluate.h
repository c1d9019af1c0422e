/* Applying an operator's descriptor to a node. */
#ifndef PNN_GRAPH_EVALUATE_H
#define PNN_GRAPH_EVALUATE_H

#include "graph/graph.h"

/* For messages about a shape that is not valid. */
#define PNN_SHAPE_LIMITS "the limits are 2147483647 for a dimension, and under 2^59 elements"

/* Sets the outputs' shapes as far as they can be known. Where the inputs do not say enough, the
 * ranks are open. The message names the node. */
PNN_CHECKED pnn_status pnn_node_infer(pnn_node *node, pnn_error *error);

void pnn_node_open_outputs(const pnn_node *node);

/* Passes on the outcome of inferring or folding the node. In a body, a fault is put off until a
 * plan reaches the node, and the result is PNN_OK. */
PNN_CHECKED pnn_status pnn_defer_fault(const pnn_graph *graph, pnn_node *node, pnn_status status,
                                       const char *message, pnn_error *error);

static inline bool pnn_node_can_fold(const pnn_node *node) {
    return !(node->op->flags & PNN_OP_OPAQUE) && !node->bodies[0];
}

/* NULL if the node has a definition, or else the reason. */
const char *pnn_node_check(const pnn_node *node);

/* If the tensor is a constant that lies misaligned in its file, moves it to `arena`. */
PNN_CHECKED pnn_status pnn_tensor_align(pnn_tensor *tensor, pnn_arena *arena, pnn_error *error);

/* Infers the node's shapes. If its inputs are all known too, computes its outputs as constants in
 * `arena`, and sets `folded`: the caller then drops the node. */
PNN_CHECKED pnn_status pnn_node_fold(pnn_node *node, pnn_arena *arena, bool *folded,
                                     pnn_error *error);

#endif
