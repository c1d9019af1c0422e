/* Packing the weights of placed nodes. */
#ifndef PNN_PLAN_PACKING_H
#define PNN_PLAN_PACKING_H

#include "plan/weights.h"

/* Has the node's backend, if it has one, pack it into `weights`. */
PNN_CHECKED pnn_status pnn_pack_node(pnn_node *node, pnn_weights *weights, pnn_error *error);

/* Forgets the elements of the constants that every reader has absorbed. */
PNN_CHECKED pnn_status pnn_forget_absorbed(pnn_graph *graph, pnn_arena *temporary,
                                           pnn_error *error);

#endif
